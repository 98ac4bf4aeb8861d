# Whole analyses, each seeded once: splits, recipes, folds, tuning and the last fit.
source("freeze.R")
data(ames, Sacramento, credit_data, penguins, package = "modeldata")

analyse <- function(seed, data, strata, build, model, grid, metric) {
  set.seed(seed)
  split <- initial_split(data, prop = 0.7, strata = all_of(strata))
  rec <- build(training(split))
  folds <- vfold_cv(training(split), v = 3, repeats = 2)
  wflow <- workflow(rec, model)
  tuned <- tune_grid(wflow, folds, grid = grid, control = control_grid(save_pred = TRUE))
  best <- select_best(tuned, metric = metric)
  final <- last_fit(finalize_workflow(wflow, best), split)
  list(
    metrics = collect_metrics(tuned),
    by_split = collect_metrics(tuned, summarize = FALSE),
    averaged = head(arrange(collect_predictions(tuned, summarize = TRUE, parameters = best), .row), 40),
    best = best,
    one_std_err = select_by_one_std_err(tuned, deg_free, metric = metric),
    pct_loss = select_by_pct_loss(tuned, deg_free, metric = metric, limit = 1),
    final = collect_metrics(final),
    predictions = head(collect_predictions(final), 40),
    coefficients = tidy(extract_workflow(final)),
    baked = head(bake(extract_recipe(final), testing(split)), 15),
    next_draw = runif(1)
  )
}

as_text <- function(data) mutate(data, across(where(is.factor), as.character))
homes <- function(train) {
  recipe(price ~ city + type + beds + sqft + latitude, train) |>
    step_log(sqft) |>
    step_other(city, threshold = 0.03) |>
    step_dummy(all_nominal_predictors()) |>
    step_interact(~ sqft:starts_with("type_")) |>
    step_ns(latitude, deg_free = tune()) |>
    step_normalize(all_numeric_predictors())
}
loans <- function(train) {
  recipe(Status ~ Seniority + Age + Records + Amount + Marital, train) |>
    step_other(Marital, threshold = 0.1) |>
    step_dummy(all_nominal_predictors()) |>
    step_ns(Age, Amount, deg_free = tune())
}
credit <- drop_na(credit_data, Marital)
sizes <- tibble(deg_free = c(6, 2, 4))

set.seed(8)
folds <- vfold_cv(drop_na(penguins), v = 4)
set <- workflow_set(
  list(short = body_mass_g ~ bill_length_mm, long = body_mass_g ~ species * sex + log(flipper_length_mm)),
  list(lm = linear_reg(), glm = linear_reg(engine = "glm") |> set_engine("glm", family = stats::Gamma("log")))
) |> workflow_map("fit_resamples", resamples = folds)

freeze(list(
  homes = analyse(31, Sacramento, "price", homes, linear_reg(), sizes, "rmse"),
  homes_text = analyse(32, as_text(Sacramento), "price", homes, linear_reg(), sizes, "rsq"),
  loans = analyse(33, credit, "Status", loans, logistic_reg(), sizes, "roc_auc"),
  loans_text = analyse(34, as_text(credit), "Status", loans, logistic_reg(), sizes, "brier_class"),
  ranks = rank_results(set),
  set_metrics = collect_metrics(set),
  formula_terms = tidy(fit(extract_workflow(set, "long_lm"), penguins))
), "workflows")
