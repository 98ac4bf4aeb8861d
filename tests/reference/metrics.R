# yardstick's answers on many small samples, chosen to reach its edge cases, and on its own example data.
# Where tidymod departs from yardstick, the expected value comes from the definition or from repeated rows.
source("freeze.R")
set.seed(2718)

# Weights in 32nds add up exactly, so that no answer hangs on whether rounding left a zero.
weights_for <- function(n, style) {
  switch(style, NULL, if (n == 1) 2 else sample(5:96, n, TRUE) / 32, as.double(sample(0:3, n, TRUE) + (seq_len(n) == 1)))
}
with_gaps <- function(data) {
  for (column in sample(names(data), 2)) data[[column]][sample(nrow(data), 1)] <- NA
  data
}

numeric_sample <- function(n, weights, twist) {
  truth <- round(rexp(n) * 5, 1) + 0.1
  data <- tibble(truth = truth, estimate = round(abs(truth + rnorm(n, sd = 2)), 2) + 0.01)
  data$w <- weights_for(n, weights)
  switch(twist,
    plain = data,
    counts = mutate(data, truth = round(truth / 3), estimate = round(estimate / 3)),
    negative = mutate(data, truth = truth - 4, estimate = estimate - 4.005),
    flat_truth = mutate(data, truth = 2),
    flat_estimate = mutate(data, estimate = 2),
    perfect = mutate(data, estimate = truth),
    shifted = mutate(data, estimate = truth + 10),
    gaps = with_gaps(data),
    empty = mutate(data, truth = NA_real_)
  )
}

class_sample <- function(k, n, weights, twist) {
  levels <- c("c", "a", "d", "b")[seq_len(k)]
  draw <- function(from) factor(from[sample.int(length(from), n, TRUE)], levels)
  truth <- draw(switch(twist, no_first = levels[-1], no_last = , neither = levels[-k], levels))
  estimate <- switch(twist,
    never_first = draw(levels[-1]), never_last = , neither = draw(levels[-k]), perfect = truth,
    wrong = factor(levels[as.integer(truth) %% k + 1], levels), draw(levels)
  )
  raw <- matrix(sample(if (twist == "ties") 0:2 else 1:500, n * k, TRUE), n) + (col(matrix(0, n, k)) == as.integer(estimate))
  probabilities <- as_tibble(round(raw / rowSums(raw), 4), .name_repair = ~ paste0("p", seq_len(k)))
  data <- tibble(truth, estimate, probabilities[seq_len(if (k == 2) 1 else k)])
  data$w <- weights_for(n, weights)
  switch(twist, gaps = with_gaps(data), empty = mutate(data, truth = factor(NA, levels)), data)
}

call_of <- function(name, ...) list(name = name, options = list(...))
each <- function(names, ...) lapply(names, call_of, ...)
numeric_names <- c(
  "ccc", "huber_loss", "huber_loss_pseudo", "iic", "mae", "mape", "mase", "mpe", "msd", "poisson_log_loss",
  "rmse", "rpd", "rpiq", "rsq", "rsq_trad", "smape"
)
averaged <- c(
  "bal_accuracy", "detection_prevalence", "f_meas", "j_index", "npv", "ppv", "precision", "recall", "sens",
  "sensitivity", "spec", "specificity"
)
ranked <- c("roc_auc", "pr_auc", "average_precision", "gain_capture")
costs <- tibble(truth = c("c", "a", "a"), estimate = c("a", "c", "a"), cost = c(2, 5, 0.5))
numeric_calls <- c(
  each(numeric_names), each("ccc", bias = TRUE), each(c("huber_loss", "huber_loss_pseudo"), delta = 2.5),
  each("mase", m = 2), each("mase", mae_train = 0.7), each("rmse", na_rm = FALSE)
)
shared_calls <- c(
  each(c("accuracy", "kap", "mcc", averaged, ranked, "brier_class", "mn_log_loss", "classification_cost")),
  each(averaged, estimator = "micro"), each(averaged, estimator = "macro_weighted"),
  each("kap", weighting = "linear"), each("kap", weighting = "quadratic"), each("f_meas", beta = 2),
  each("mn_log_loss", sum = TRUE), each("classification_cost", costs = costs),
  each(c("accuracy", "roc_auc"), na_rm = FALSE)
)
binary_calls <- c(
  shared_calls, each(averaged, estimator = "macro"), each(c("ppv", "npv"), prevalence = 0.2),
  each(c(averaged, ranked, "mn_log_loss"), event_level = "second"),
  each("classification_cost", costs = costs, event_level = "second")
)
multiclass_calls <- c(
  shared_calls, each(c("roc_aunp", "roc_aunu")), each("roc_auc", estimator = "macro"),
  each(ranked, estimator = "macro_weighted"), each(c("ppv", "npv"), prevalence = 0.2),
  each(c("ppv", "npv"), prevalence = 0.2, estimator = "micro")
)

attempt <- function(code) tryCatch(suppressWarnings(code), error = function(e) NULL)
# Whole-number weights count rows. A missing weight makes its row incomplete.
repeat_rows <- function(data) {
  if (is.null(data[["w"]]) || any(data$w %% 1 != 0, na.rm = TRUE)) return(data)
  if (anyNA(data$w)) data$truth[is.na(data$w)] <- NA
  select(data[rep(seq_len(nrow(data)), coalesce(data$w, 1)), ], -w)
}
call_yardstick <- function(name, truth, estimate, weights, options) {
  attempt(do.call(paste0(name, "_vec"), c(list(truth, estimate, case_weights = weights), options)))
}

# yardstick's area, with each tie of events and other rows integrated numerically instead of by a trapezoid.
integrate_pr_ties <- function(area, is_event, scores, weights) {
  counts <- rowsum(cbind(weights * is_event, weights), -scores)
  before <- c(0, 0)
  for (index in seq_len(nrow(counts))) {
    tie <- counts[index, ]
    if (tie[1] > 0 && tie[1] < tie[2]) {
      precision <- function(t) (before[1] + t * tie[1]) / (before[2] + t * tie[2])
      trapezoid <- ((if (index == 1) 1 else precision(0)) + precision(1)) / 2
      area <- area + tie[1] / sum(counts[, 1]) * (integrate(precision, 0, 1, rel.tol = 1e-12)$value - trapezoid)
    }
    before <- before + tie
  }
  area
}

# The one-against-rest values of yardstick, averaged over the levels that have one.
average_defined <- function(name, truth, estimate, weights, options) {
  values <- map_dbl(seq_len(nlevels(truth)), function(level) {
    binarize <- function(x) factor(as.integer(x) == level, c(TRUE, FALSE))
    column <- if (is.matrix(estimate)) estimate[, level] else binarize(estimate)
    compute_expected(name, binarize(truth), column, weights, options[setdiff(names(options), c("estimator", "event_level"))]) %||% NA
  })
  sizes <- tapply(weights %||% rep(1, length(truth)), truth, sum, default = 0)
  weighted.mean(values, if (identical(options$estimator, "macro_weighted")) sizes else sizes^0, na.rm = TRUE)
}

compute_expected <- function(name, truth, estimate, weights, options) {
  if (isFALSE(options$na_rm) && !all(complete.cases(truth, estimate, weights))) return(NA)
  complete <- complete.cases(truth, estimate, weights)
  truth <- truth[complete]
  estimate <- vctrs::vec_slice(estimate, complete)
  weights <- weights[complete]
  row_weights <- weights %||% rep(1, length(truth))
  if (name == "brier_class" && !is.null(weights)) {
    indicators <- outer(as.integer(truth), seq_len(nlevels(truth)), "==")
    return(weighted.mean(rowSums((indicators - if (is.matrix(estimate)) estimate else cbind(estimate, 1 - estimate))^2) / 2, weights))
  }
  if (name == "roc_aunu") return(average_defined("roc_auc", truth, estimate, weights, list()))
  is_hand_till <- name == "roc_auc" && is.null(options$estimator) && is.null(weights)
  is_macro <- startsWith(options$estimator %||% if (nlevels(truth) > 2 && !is_hand_till) "macro" else "", "macro")
  if (is_macro && name %in% c(ranked, "bal_accuracy", "ppv", "npv")) return(average_defined(name, truth, estimate, weights, options))
  value <- call_yardstick(name, truth, estimate, weights, options)
  if (!name %in% c("pr_auc", "average_precision", "gain_capture")) return(value)
  is_event <- as.integer(truth) == 1 + identical(options$event_level, "second")
  if (!any(is_event)) return(NA)
  if (name == "pr_auc") integrate_pr_ties(value, is_event, estimate, row_weights) else value
}

answer <- function(data, calls) {
  rows <- repeat_rows(data)
  probabilities <- if (is.factor(rows$truth) && nlevels(rows$truth) > 2) as.matrix(rows[grep("^p", names(rows))]) else rows[["p1"]]
  values <- vapply(calls, function(call) {
    estimate <- if (inherits(get(call$name), "prob_metric")) probabilities else rows$estimate
    value <- compute_expected(call$name, rows$truth, estimate, rows[["w"]], call$options)
    if (is.null(value)) "error" else if (is.na(value)) "nan" else sprintf("%.13g", value)
  }, "")
  list(data = data, values = values)
}
curves <- function(data) {
  rows <- repeat_rows(data)
  weights <- if ("w" %in% names(rows)) quote(w)
  found <- lapply(c(roc_curve = roc_curve, pr_curve = pr_curve, gain_curve = gain_curve, lift_curve = lift_curve), function(curve) {
    attempt(curve(rows, truth, starts_with("p"), case_weights = !!weights))
  })
  # Rows tied at the highest probability have one precision, from recall 0 on.
  found$pr_curve <- mutate(found$pr_curve, precision = if_else(.threshold == Inf & lead(recall) > 0, lead(precision), precision, missing = precision))
  list(data = data, curves = found)
}

numeric_twists <- c("plain", "counts", "negative", "flat_truth", "flat_estimate", "perfect", "shifted", "gaps", "empty")
class_twists <- c("plain", "ties", "no_first", "no_last", "never_first", "never_last", "neither", "perfect", "wrong", "gaps", "empty")
numeric_samples <- pmap(expand_grid(n = c(1, 2, 7, 24), weights = 1:3, twist = numeric_twists), numeric_sample)
class_samples <- function(k, n) pmap(expand_grid(k = k, n = n, weights = 1:3, twist = class_twists), class_sample)

hpc <- mutate(yardstick::hpc_cv, w = seq_along(obs) %% 3 + 1, site = c("x", "y", "z")[seq_along(obs) %% 7 %% 3 + 1])
folds <- group_by(hpc, Resample)
two <- mutate(two_class_example, site = c("x", "y", "z")[seq_along(truth) %% 7 %% 3 + 1])
mixed <- metric_set(roc_auc, accuracy, brier_class, sens, kap, mcc, mn_log_loss, pr_auc, classification_cost)
fair <- metric_set(sens, demographic_parity(site), equal_opportunity(site), equalized_odds(site), roc_auc)
spread <- new_groupwise_metric(accuracy, "spread", function(x) sd(x$.estimate))
table <- conf_mat(hpc, obs, pred)

freeze(list(
  families = list(
    numeric = list(calls = numeric_calls, samples = parallel::mclapply(numeric_samples, answer, numeric_calls)),
    binary = list(calls = binary_calls, samples = parallel::mclapply(class_samples(2, c(1, 4, 20)), answer, binary_calls)),
    multiclass = list(
      calls = multiclass_calls,
      samples = parallel::mclapply(c(class_samples(3, c(1, 5)), class_samples(4, 24)), answer, multiclass_calls)
    )
  ),
  curves = lapply(class_samples(2:3, 9), curves),
  directions = lapply(set_names(unique(map_chr(c(numeric_calls, multiclass_calls), "name"))), function(name) {
    list(direction = attr(get(name), "direction"), arguments = names(formals(paste0(name, "_vec"))))
  }),
  frames = list(
    grouped = mixed(folds, obs, VF:L, estimate = pred),
    weighted = mixed(repeat_rows(folds), obs, VF:L, estimate = pred),
    micro = mixed(hpc, obs, VF:L, estimate = pred, estimator = "micro"),
    macro_weighted = mixed(hpc, obs, VF:L, estimate = pred, estimator = "macro_weighted"),
    binary = mixed(two, truth, Class1, estimate = predicted),
    two_keys = metric_set(rmse, rsq)(group_by(hpc, site, obs), VF, `F`),
    aunp = roc_aunp(hpc, obs, VF:L),
    aunu_two = roc_aunu(two, truth, Class1, Class2),
    hand_till_two = roc_auc(two, truth, Class1, Class2, estimator = "hand_till"),
    usual_classes = metrics(folds, obs, pred, VF:L),
    usual_numbers = metrics(hpc, VF, M),
    tweaked = metric_set(metric_tweak("f2", f_meas, beta = 2), metric_tweak("micro", sens, estimator = "micro"))(hpc, obs, estimate = pred),
    fair = fair(two, truth, Class1, estimate = predicted),
    fair_grouped = equal_opportunity(site)(folds, obs, pred),
    fair_second = equal_opportunity(site)(two, truth, predicted, event_level = "second"),
    spread = spread(Resample)(hpc, obs, pred),
    table = tidy(table),
    table_weighted = tidy(conf_mat(hpc, obs, pred, case_weights = w)),
    table_summary = summary(table),
    table_summary_micro = summary(table, estimator = "micro", beta = 2),
    table_summary_second = summary(conf_mat(two, truth, predicted), prevalence = 0.3, event_level = "second"),
    grouped_curve = ungroup(roc_curve(group_by(mutate(hpc, across(VF:L, ~ round(.x, 1))), site), obs, VF:L)),
    second_curve = pr_curve(head(two, 30), truth, Class2, event_level = "second")
  ),
  printed = list(table = capture.output(print(table)), set = capture.output(print(metric_set(rmse, huber_loss, msd))))
), "metrics")
