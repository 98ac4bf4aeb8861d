# Needs the "latest" R environment with bonsai, and R's catboost 1.2.10 on the library path.
source("freeze.R")
library(bonsai)

load_rows <- function(name, rows) as.data.frame(getExportedValue("modeldata", name))[rows, ]
datasets <- list(
  concrete = list("compressive_strength ~ .", load_rows("concrete", 1:300)),
  ames = list("Sale_Price ~ Gr_Liv_Area + Bldg_Type + Neighborhood + Year_Built + Central_Air", load_rows("ames", 1:300)),
  two_class_dat = list("Class ~ .", load_rows("two_class_dat", 1:300)),
  credit_data = list("Status ~ .", load_rows("credit_data", 1:300)),
  penguins = list("species ~ .", load_rows("penguins", 1:344)),
  attrition = list("Attrition ~ Age + Education + JobSatisfaction + OverTime", load_rows("attrition", 1:300))
)

# Every tenth row is a test row. With `weighted`, the training rows have the weights 1, 2, 3, 1, ...
run_case <- function(name, args = list(), engine_args = list(), weighted = FALSE, seed = 7) {
  formula <- datasets[[name]][[1]]
  data <- datasets[[name]][[2]]
  is_test <- seq_len(nrow(data)) %% 10 == 0
  train <- data[!is_test, ]
  mode <- if (name %in% c("concrete", "ames")) "regression" else "classification"
  spec <- do.call(boost_tree, c(list(mode = mode), args))
  spec <- do.call(set_engine, c(list(spec, "catboost"), engine_args))
  model <- workflow(as.formula(formula), spec)
  if (weighted) {
    train$weight <- importance_weights(rep_len(1:3, nrow(train)))
    model <- add_case_weights(model, weight)
  }
  set.seed(seed)
  fitted <- fit(model, train)
  next_draw <- runif(1)
  predictions <- predict(fitted, data[is_test, ], type = if (mode == "regression") "numeric" else "prob")
  list(data = name, formula = formula, row_count = nrow(data), mode = mode, args = args, engine_args = engine_args,
       weighted = weighted, seed = seed, next_draw = next_draw, predictions = predictions)
}

few <- list(trees = 30, learn_rate = 0.2)
freeze(list(
  run_case("two_class_dat"),
  run_case("concrete", few),
  run_case("concrete", list(trees = 250, tree_depth = 3), seed = 8),
  run_case("concrete", c(few, mtry = 0.4, sample_size = 0.6)),
  run_case("concrete", c(few, mtry = 1)),
  run_case("concrete", c(few, min_n = 30), list(grow_policy = "Depthwise")),
  run_case("concrete", c(few, min_n = 10), list(grow_policy = "Lossguide", max_leaves = 6, border_count = 20)),
  run_case("concrete", few, list(random_seed = 4, l2_leaf_reg = 10, random_strength = 3, loss_function = "MAE")),
  run_case("concrete", few, list(bootstrap_type = "Bayesian", bagging_temperature = 3)),
  run_case("concrete", few, weighted = TRUE),
  run_case("concrete", few, list(loss_function = "Poisson")),
  run_case("ames", few),
  run_case("ames", list(trees = 200, tree_depth = 3), seed = 9),
  run_case("ames", few, list(one_hot_max_size = 30)),
  run_case("two_class_dat", c(few, sample_size = 0.5), list(auto_class_weights = "Balanced", leaf_estimation_iterations = 2)),
  run_case("credit_data", few),
  run_case("credit_data", few, weighted = TRUE),
  run_case("attrition", few),
  run_case("penguins", few),
  run_case("penguins", c(few, mtry = 0.5), list(bagging_temperature = 0.3), weighted = TRUE)
), "catboost")
