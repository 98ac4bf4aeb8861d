source("freeze.R")
library(tailor)
data(two_class_dat, package = "modeldata")
data(Chicago, package = "modeldata")

cut_at <- function(value) tailor() |> adjust_probability_threshold(value)
flow <- workflow(Class ~ ., logistic_reg(), cut_at(tune()))
set.seed(31)
folds <- vfold_cv(two_class_dat, v = 4)
tuned <- tune_grid(flow, folds, grid = tibble(threshold = c(0.7, 0.2, 0.45)), metrics = metric_set(sens, roc_auc))
fitted <- fit(finalize_workflow(flow, tibble(threshold = 0.8)), two_class_dat)

# The arithmetic of applicable, which is not installed.
train <- as.matrix(Chicago[1:5684, stations])
new <- as.matrix(Chicago[5685:5698, stations])
components <- predict(prcomp(train, scale. = TRUE), new)[, 1:9]

freeze(list(
  tuned = collect_metrics(tuned),
  augmented = augment(fitted, two_class_dat[1:60, ]),
  tidied = tidy(fitted, "tailor"),
  components = as_tibble(components),
  hat_values = unname(rowSums(new %*% solve(crossprod(train)) * new))
), "tailor")
