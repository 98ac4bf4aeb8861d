# Needs the latest R environment, with probably, betacal and applicable.
source("freeze.R")
suppressPackageStartupMessages({ library(probably); library(applicable) })

set.seed(4)
binary <- slice_sample(segment_logistic, n = 330) |> mutate(half = factor(rep(c("a", "b"), 165)))
multiclass <- hpc_cv |> slice_sample(n = 330) |>
  transmute(obs, .pred_VF = VF, .pred_F = F, .pred_M = M, .pred_L = L)
numeric <- slice_sample(boosting_predictions_oob, n = 330)
calibrate <- function(data, estimate, ...) cal_apply(data[301:330, ], estimate(data[1:300, ], ...))
validate <- function(data, validator, ..., save_pred = FALSE) {
  set.seed(5)
  result <- validator(vfold_cv(data, v = 3), ..., save_pred = save_pred)
  list(columns = names(result), mean = collect_metrics(result), each = collect_metrics(result, summarize = FALSE),
    predictions = if (save_pred) head(collect_predictions(result), 12))
}
set.seed(6)
resampled <- fit_resamples(logistic_reg(), Class ~ A, vfold_cv(two_class_dat, v = 3),
  control = control_resamples(save_pred = TRUE))

concrete_rows <- split(concrete, rep_len(1:3, nrow(concrete)))
linear <- workflow(compressive_strength ~ ., linear_reg())
set.seed(7)
folds <- fit_resamples(linear, vfold_cv(concrete_rows[[1]], v = 5),
  control = control_resamples(save_pred = TRUE, extract = function(x) x))
new_rows <- head(concrete_rows[[3]], 10)
as_text <- function(x) ifelse(is_equivocal(x), "[EQ]", as.character(as.factor(x)))

freeze(list(
  binary = binary, multiclass = multiclass, numeric = numeric,
  logistic = calibrate(binary, cal_estimate_logistic, Class, smooth = FALSE),
  logistic_spline = calibrate(binary, cal_estimate_logistic, Class),
  grouped = calibrate(binary, cal_estimate_logistic, Class, smooth = FALSE, .by = half),
  beta = calibrate(binary, cal_estimate_beta, Class),
  beta_one_shape = calibrate(binary, cal_estimate_beta, Class, shape_params = 1),
  beta_no_location = calibrate(binary, cal_estimate_beta, Class, location_params = 0),
  beta_multiclass = calibrate(multiclass, cal_estimate_beta, obs),
  multinomial = calibrate(multiclass, cal_estimate_multinomial, obs, smooth = FALSE, maxit = 1e4, reltol = 1e-15),
  multinomial_spline = calibrate(multiclass, cal_estimate_multinomial, obs),
  linear = calibrate(numeric, cal_estimate_linear, outcome, smooth = FALSE),
  linear_spline = calibrate(numeric, cal_estimate_linear, outcome),
  isotonic = calibrate(binary, cal_estimate_isotonic, Class),
  isoreg = with(binary, isoreg(.pred_poor, Class == "poor")$yf),
  validate_beta = validate(binary, cal_validate_beta, Class),
  validate_linear = validate(numeric, cal_validate_linear, outcome, smooth = FALSE, save_pred = TRUE),
  validate_classes = validate(binary, cal_validate_logistic, Class, smooth = FALSE,
    metrics = metric_set(roc_auc, mn_log_loss)),
  results_applied = head(cal_apply(resampled, cal_estimate_logistic(resampled, smooth = FALSE)), 12),
  results_validated = collect_metrics(cal_validate_logistic(resampled, smooth = FALSE)),
  thresholds = threshold_perf(two_class_example, truth, Class1, c(0.2, 0.5, 0.9)),
  breaks = cal_plot_breaks(two_class_example, truth, Class1)$data,
  windowed = cal_plot_windowed(two_class_example, truth, Class1)$data,
  curve = cal_plot_logistic(two_class_example, truth, Class1, smooth = FALSE)$data,
  two_class_pred = as_text(make_two_class_pred(two_class_example$Class1, c("Class1", "Class2"), 0.4, buffer = 0.15)),
  class_pred = as_text(with(multiclass, make_class_pred(.pred_VF, .pred_F, .pred_M, .pred_L, levels = levels(obs), min_prob = 0.6))),
  conformal_split = predict(int_conformal_split(fit(linear, concrete_rows[[1]]), concrete_rows[[2]]), new_rows, level = 0.9),
  conformal_cv = predict(int_conformal_cv(folds), new_rows, level = 0.9),
  pca = score(apd_pca(~., concrete_rows[[1]][1:8], threshold = 0.8), new_rows),
  hat_values = score(apd_hat_values(~., concrete_rows[[1]][1:8]), new_rows)
), "probably")
