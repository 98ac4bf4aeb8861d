# tune's compute_metrics() and int_pctl(), and fairness metrics in resampling.
source("freeze.R")
control <- control_grid(save_pred = TRUE)
seeded_intervals <- function(...) {
  set.seed(2)
  intervals <- suppressWarnings(int_pctl(..., times = 40))
  list(intervals = intervals, next_draw = runif(1))
}
answers <- list()

set.seed(1)
final <- last_fit(linear_reg(), mpg ~ wt, initial_split(mtcars, 0.5))
answers$last_fit_intervals <- seeded_intervals(final)
answers$last_fit_replicates <- seeded_intervals(final, alpha = 0.2, keep_replicates = TRUE)
answers$last_fit_metrics <- compute_metrics(final, metric_set(rsq, mae))

set.seed(1)
folds <- vfold_cv(mtcars, 3, repeats = 2)
flow <- workflow(step_poly(recipe(mpg ~ wt, mtcars), wt, degree = tune()), linear_reg())
tuned <- tune_grid(flow, folds, grid = tibble(degree = c(2, 1, 3)), control = control)
answers$grid_intervals <- seeded_intervals(tuned, metrics = metric_set(rsq, mae))
answers$grid_one_candidate <- seeded_intervals(tuned, parameters = tibble(degree = 2))
# compute_metrics() pools the folds of each repeat, so the reference for repeats is direct scoring.
direct <- tune_grid(flow, folds, grid = tibble(degree = c(2, 1, 3)), metrics = metric_set(rsq, mae))
answers$repeated_metrics <- collect_metrics(direct)
set.seed(1)
tuned <- tune_grid(flow, vfold_cv(mtcars, 3), grid = tibble(degree = c(2, 1, 3)), control = control)
answers$grid_metrics <- compute_metrics(tuned, metric_set(rsq, mae))
answers$grid_split_metrics <- compute_metrics(tuned, metric_set(rsq, mae), summarize = FALSE)
many <- tune_grid(
  nearest_neighbor(mode = "regression", neighbors = tune()), mpg ~ qsec + wt, folds,
  grid = tibble(neighbors = 1:12), control = control
)
answers$many_candidates <- seeded_intervals(many, metrics = metric_set(mae))

set.seed(1)
folds <- vfold_cv(two_class_dat, 3, repeats = 2)
metric_sets <- list(
  both = metric_set(accuracy, roc_auc), class = metric_set(sens), prob = metric_set(brier_class)
)
for (name in names(metric_sets)) {
  resampled <- fit_resamples(logistic_reg(), Class ~ ., folds, metrics = metric_sets[[name]], control = control)
  answers[[paste0("intervals_", name)]] <- seeded_intervals(resampled)
}
resampled <- fit_resamples(logistic_reg(), Class ~ ., folds, control = control)
event_metrics <- metric_set(sens, average_precision)
answers$second_event_intervals <- seeded_intervals(resampled, metrics = event_metrics, event_level = "second")
set.seed(1)
resampled <- fit_resamples(logistic_reg(), Class ~ ., vfold_cv(two_class_dat, 3), control = control)
answers$second_event_metrics <- compute_metrics(resampled, event_metrics, event_level = "second")
set.seed(1)
final <- last_fit(logistic_reg(), Class ~ ., initial_split(two_class_dat))
answers$last_fit_class_intervals <- seeded_intervals(final)

set.seed(1)
folds <- vfold_cv(attrition, 2)
fairness_sets <- list(
  two_columns = metric_set(accuracy, demographic_parity(MaritalStatus), demographic_parity(Gender), roc_auc),
  first = metric_set(equal_opportunity(Gender), accuracy)
)
for (name in names(fairness_sets)) {
  resampled <- fit_resamples(
    logistic_reg(), Attrition ~ Age + OverTime + JobLevel, folds, metrics = fairness_sets[[name]]
  )
  answers[[paste0("fairness_", name)]] <- list(
    summary = collect_metrics(resampled),
    splits = collect_metrics(resampled, summarize = FALSE),
    wide = collect_metrics(resampled, type = "wide")
  )
}
freeze(answers, "recomputed_metrics")
