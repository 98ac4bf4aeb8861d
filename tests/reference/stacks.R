# Needs the second R, which has stacks. The candidates are deterministic, so both sides blend the same columns.
source("freeze.R")
library(stacks)

stack_of <- function(data, formula, first, mode, ...) {
  set.seed(11)
  split <- initial_split(data)
  folds <- vfold_cv(training(split), v = 4, repeats = 2)
  rec <- recipe(formula, training(split)) |> step_normalize(all_predictors())
  knn <- nearest_neighbor(mode, neighbors = tune())
  tree <- decision_tree(mode, tree_depth = tune())
  tuned <- function(spec, grid) tune_grid(workflow(rec, spec), folds, grid = grid, control = control_stack_grid())
  candidates <- stacks() |>
    add_candidates(fit_resamples(workflow(rec, first), folds, control = control_stack_resamples()), "plain") |>
    add_candidates(tuned(knn, tibble(neighbors = c(3, 9, 25))), "knn") |>
    add_candidates(tuned(tree, tibble(tree_depth = c(1, 3))), "tree")
  set.seed(12)
  stack <- fit_members(blend_predictions(candidates, ...))
  type <- if (mode == "regression") "numeric" else "prob"
  # glmnet as stacks calls it stops early, and interpolates along its own path. This is its converged answer.
  y <- stack$data_stack[[1]]
  exact <- glmnet::glmnet(as.matrix(stack$data_stack[-1]), y,
    if (is.numeric(y)) "gaussian" else if (nlevels(y) == 2) "binomial" else "multinomial",
    alpha = stack$penalty$mixture, lambda = stack$penalty$penalty, thresh = 1e-18, maxit = 1e7,
    lower.limits = if (isFALSE(list(...)$non_negative)) -Inf else 0
  )
  list(
    exact = unlist(lapply(c(coef(exact)), as.vector), use.names = FALSE),
    columns = head(as_tibble(candidates), 20), penalty = stack$penalty$penalty, mixture = stack$penalty$mixture,
    metrics = select(stack$metrics, penalty, mixture, .metric, mean, n, std_err),
    parameters = collect_parameters(stack, "knn"), predicted = predict(stack, testing(split), type),
    members = head(predict(stack, testing(split), members = TRUE), 5)
  )
}

# The ripples part neighbours at equal distances, whose order would depend on rounding.
sacramento <- transmute(Sacramento, price = log10(price), sqft = sqft + sin(row_number()), latitude, longitude)
birds <- na.omit(select(penguins, species, bill_length_mm, body_mass_g)) |>
  mutate(body_mass_g = body_mass_g + sin(row_number()))
converged <- multinom_reg(penalty = 0.05) |> set_engine("glmnet", path_values = c(0.1, 0.05), thresh = 1e-18)
freeze(list(
  regression = stack_of(sacramento, price ~ ., linear_reg(), "regression"),
  mixed = stack_of(sacramento, price ~ ., linear_reg(), "regression",
    penalty = c(0.01, 0.03), mixture = c(0.5, 1), non_negative = FALSE, times = 10),
  two = stack_of(two_class_dat, Class ~ ., logistic_reg(), "classification"),
  many = stack_of(birds, species ~ ., converged, "classification",
    penalty = c(0.003, 0.03), metric = metric_set(mn_log_loss), times = 10)
), "stacks")
