# Needs the "latest" R environment with censored. Cox fits, censoring weights, survival metrics and survfit.
source("freeze.R")
suppressPackageStartupMessages(library(censored))

simulate <- function(seed, n, censoring_rate, digits) {
  set.seed(seed)
  data <- tibble(
    dose = round(rnorm(n), 2), z = round(runif(n, 10, 90)), kind = factor(sample(c("a", "b", "c"), n, TRUE)),
    site = factor(sample(c("n", "s"), n, TRUE)), count = sample(1:4, n, TRUE), share = round(runif(n, 0.2, 2), 2)
  )
  event <- rexp(n, exp(0.7 * data$dose + 0.5 * (data$kind == "b") + (data$site == "s")) / 10)
  censoring <- rexp(n, censoring_rate)
  mutate(data, time = round(pmin(event, censoring), digits) + 0.5, status = as.numeric(event <= censoring))
}
frames <- list(tied = simulate(1, 60, 0.05, 0), censored = simulate(2, 90, 0.8, 1), distinct = simulate(3, 40, 0.01, 6))
add_surv <- function(data) mutate(data, surv = Surv(time, status))
flatten <- function(data) unnest(data[".pred"], .pred)
times <- c(2.5, 0.5, 1, 4.2, 60)
all_metrics <- metric_set(brier_survival, concordance_survival, brier_survival_integrated, roc_auc_survival)

fit_cox <- function(formula, data, weights = NULL, ...) {
  fitted <- proportional_hazards() |> set_engine("survival", ...) |> fit(as.formula(formula), data, case_weights = weights)
  new_data <- head(data, 6)
  list(
    tidy = tidy(fitted, conf.int = TRUE), glance = glance(fitted$fit),
    vectors = bind_cols(predict(fitted, new_data, type = "time"), predict(fitted, new_data, type = "linear_pred")),
    survival = flatten(predict(fitted, new_data, type = "survival", eval_time = times))
  )
}

run_case <- function(data) {
  data <- add_surv(data)
  training <- head(data, -15)
  weighted <- proportional_hazards() |> fit(surv ~ dose, training, case_weights = frequency_weights(training$count))
  scored <- augment(fit(proportional_hazards(), surv ~ dose + kind, training), data, eval_time = times)
  set.seed(4)
  folds <- vfold_cv(data, 3)
  cox <- workflow() |> add_variables(surv, c(dose, z, site)) |> add_model(proportional_hazards(), formula = surv ~ dose + z + strata(site))
  resampled <- fit_resamples(cox, folds, metrics = all_metrics, eval_time = times, control = control_resamples(save_pred = TRUE))
  tuned <- workflow(recipe(surv ~ dose + z, data) |> step_normalize(z), survival_reg(dist = tune())) |>
    tune_grid(folds, grid = tibble(dist = c("weibull", "lognormal")), metrics = all_metrics, eval_time = times[1:2])
  list(
    cox = list(
      plain = fit_cox("surv ~ dose + z + kind", data),
      strata = fit_cox("surv ~ dose + kind + strata(site)", data),
      breslow = fit_cox("surv ~ dose + z", data, ties = "breslow"),
      counts = fit_cox("surv ~ dose + z + strata(site)", data, frequency_weights(data$count)),
      shares = fit_cox("surv ~ dose + z + strata(site)", data, importance_weights(data$share)),
      offset = fit_cox("surv ~ dose + offset(share)", data)
    ),
    weights = flatten(tail(scored, 15)),
    frequency_weights = flatten(augment(weighted, tail(data, 8), eval_time = times)),
    metrics = all_metrics(scored, surv, .pred, estimate = .pred_time),
    weighted_metrics = all_metrics(scored, surv, .pred, estimate = .pred_time, case_weights = share),
    grouped_metrics = all_metrics(group_by(scored, site), surv, .pred, estimate = .pred_time),
    curve = roc_curve_survival(tail(scored, 25), surv, .pred),
    resampled = collect_metrics(resampled),
    resampled_by_fold = collect_metrics(resampled, summarize = FALSE),
    saved = flatten(head(collect_predictions(resampled), 5)),
    tuned = collect_metrics(tuned),
    tuned_wide = collect_metrics(tuned, type = "wide"),
    best = show_best(tuned, metric = "brier_survival", eval_time = 0.5),
    survfit = list(
      groups = tidy(survfit(surv ~ site, data)),
      counts = tidy(survfit(surv ~ 1, data, weights = count, conf.type = "log-log", conf.int = 0.9)),
      shares = tidy(survfit(surv ~ 1, data, weights = share, conf.type = "plain"))
    ),
    survfit_glance = glance(survfit(surv ~ 1, data))
  )
}
freeze(lapply(frames, function(data) c(list(data = data), run_case(data))), "survival")
