# Needs the "latest" R environment with baguette, bonsai, discrim, rules, xrf and randomForest, and the libraries of "current" for klaR and LiblineaR.
# Usage: Rscript model_addons.R <seeded, spread or rules> <library directory of "current">
source("freeze.R")
.libPaths(c(.libPaths(), commandArgs(TRUE)[-1]))
suppressPackageStartupMessages({ library(baguette); library(bonsai); library(discrim); library(rules) })

# Every fifth row is a test row.
datasets <- list(
  concrete = list("compressive_strength ~ .", modeldata::concrete),
  ames = list("Sale_Price ~ Gr_Liv_Area + Bldg_Type + Year_Built + Central_Air + Latitude + Longitude", mutate(modeldata::ames[1:600, ], Sale_Price = as.double(Sale_Price))),
  two_class_dat = list("Class ~ .", modeldata::two_class_dat),
  iris = list("Species ~ .", iris)
)

split_rows <- function(name) {
  data <- as.data.frame(datasets[[name]][[2]])
  is_test <- seq_len(nrow(data)) %% 5 == 0
  list(formula = as.formula(datasets[[name]][[1]]), train = data[!is_test, ], test = data[is_test, ])
}

fit_case <- function(case, seed, use_workflow = FALSE) {
  rows <- split_rows(case$data)
  engine_args <- case$engine_args
  if (!is.null(engine_args$control)) engine_args$control <- do.call(rpart::rpart.control, engine_args$control)
  spec <- do.call(set_engine, c(list(do.call(case$model, c(list(mode = case$mode), case$args)), case$engine), engine_args))
  set.seed(seed)
  suppressWarnings(if (use_workflow) fit(workflow(rows$formula, spec), rows$train) else fit(spec, rows$formula, rows$train))
}

predict_case <- function(fitted, case) {
  type <- if (case$mode == "regression") "numeric" else "prob"
  unname(as.matrix(predict(fitted, split_rows(case$data)$test, type = type)))
}

make_case <- function(model, engine, data, args = list(), engine_args = list()) {
  mode <- if (data %in% c("concrete", "ames")) "regression" else "classification"
  list(model = model, engine = engine, data = data, formula = datasets[[data]][[1]], row_count = nrow(datasets[[data]][[2]]),
       mode = mode, args = args, engine_args = engine_args)
}

run_seeded <- function(...) {
  case <- make_case(...)
  fitted <- fit_case(case, 7)
  case$predictions <- predict_case(fitted, case)
  if (case$mode == "classification") case$classes <- as.character(predict(fitted, split_rows(case$data)$test)[[1]])
  if (case$engine == "lightgbm") case$workflow_predictions <- predict_case(fit_case(case, 7, TRUE), case)
  if (case$engine == "LiblineaR") case$tidy <- tidy(fitted)
  if (case$model == "bag_mars") case$importance <- var_imp(fitted$fit)
  case
}

# The mean prediction over seeds, and the largest root mean squared distance of one seed from the others' mean.
run_spread <- function(...) {
  case <- make_case(...)
  fits <- lapply(1:5, \(seed) fit_case(case, seed))
  runs <- lapply(fits, predict_case, case)
  case$predictions <- Reduce(`+`, runs) / 5
  case$spread <- max(sapply(runs, \(run) sqrt(mean((run - case$predictions)^2)))) * 5 / 4
  if (case$engine == "randomForest") case$importance <- rowMeans(sapply(fits, \(f) f$fit$importance[, 1]))
  case
}

# xrf interpolates along glmnet's path, so its lasso is also solved tightly at the penalty itself.
run_rules <- function(...) {
  case <- make_case("rule_fit", "xrf", ...)
  fitted <- fit_case(case, 7)
  case$predictions <- predict_case(fitted, case)
  case$rule_ids <- unique(fitted$fit$rules$rule_id)
  path <- fitted$fit$glm$model$glmnet.fit
  penalty <- case$args$penalty
  fitted$fit$glm$model$glmnet.fit <- glmnet::glmnet(
    eval(path$call$x), eval(path$call$y), family = path$call$family,
    lambda = penalty * c(16, 8, 4, 2, 1), control = list(thresh = 1e-18, maxit = 1e6)
  )
  case$tight_predictions <- predict_case(fitted, case)
  case$tidy <- tidy(fitted, penalty = penalty)
  case
}

tight <- list(epsilon = 1e-8)
groups <- alist(
  seeded = list(
    run_seeded("boost_tree", "lightgbm", "concrete"),
    run_seeded("boost_tree", "lightgbm", "ames", list(trees = 30, tree_depth = 3, min_n = 5, learn_rate = 0.2)),
    run_seeded("boost_tree", "lightgbm", "concrete", list(trees = 30, mtry = 3, sample_size = 0.7, loss_reduction = 1)),
    run_seeded("boost_tree", "lightgbm", "concrete", list(trees = 200, stop_iter = 3), list(validation = 0.2)),
    run_seeded("boost_tree", "lightgbm", "two_class_dat", list(trees = 30), list(num_leaves = 5, lambda_l2 = 1)),
    run_seeded("boost_tree", "lightgbm", "iris", list(trees = 20, min_n = 5)),
    run_seeded("bag_tree", "rpart", "concrete", list(min_n = 60)),
    run_seeded("bag_tree", "rpart", "ames", list(tree_depth = 2), list(times = 5)),
    run_seeded("bag_tree", "rpart", "two_class_dat", list(min_n = 60)),
    run_seeded("bag_tree", "rpart", "two_class_dat", list(min_n = 60, class_cost = 4)),
    run_seeded("bag_tree", "rpart", "iris", list(min_n = 20)),
    run_seeded("bag_mars", "earth", "concrete"),
    run_seeded("bag_mars", "earth", "concrete", list(num_terms = 6, prod_degree = 2, prune_method = "backward"), list(times = 4)),
    run_seeded("bag_mars", "earth", "ames", list(prune_method = "backward"), list(times = 4)),
    run_seeded("bag_mars", "earth", "two_class_dat", list(prune_method = "backward")),
    run_seeded("decision_tree", "rpart", "concrete", list(), list(control = list(minsplit = 30, cp = 0.002, maxdepth = 5))),
    run_seeded("decision_tree", "rpart", "two_class_dat", list(), list(control = list(minbucket = 4, cp = 0.003))),
    run_seeded("logistic_reg", "LiblineaR", "two_class_dat", list(), tight),
    run_seeded("logistic_reg", "LiblineaR", "two_class_dat", list(penalty = 5, mixture = 1), tight),
    run_seeded("logistic_reg", "LiblineaR", "two_class_dat", list(penalty = 0.1, mixture = 0), c(tight, bias = 3)),
    run_seeded("discrim_linear", "MASS", "iris"),
    run_seeded("discrim_quad", "MASS", "two_class_dat"),
    run_seeded("discrim_regularized", "klaR", "iris", list(frac_common_cov = 0.3, frac_identity = 0.1)),
    run_seeded("discrim_flexible", "earth", "two_class_dat", list(num_terms = 5, prod_degree = 2)),
    run_seeded("discrim_flexible", "earth", "iris"),
    run_seeded("naive_Bayes", "klaR", "two_class_dat", list(smoothness = 1.5)),
    run_seeded("naive_Bayes", "naivebayes", "two_class_dat", list(smoothness = 0.8))
  ),
  spread = list(
    run_spread("bag_tree", "rpart", "concrete", list(tree_depth = 8), list(times = 5)),
    run_spread("bag_mlp", "nnet", "two_class_dat", list(hidden_units = 3, penalty = 0.1, epochs = 100), list(times = 5)),
    run_spread("bag_mlp", "nnet", "concrete", list(hidden_units = 3, penalty = 1, epochs = 60), list(times = 5)),
    run_spread("rand_forest", "randomForest", "concrete", list(trees = 100)),
    run_spread("rand_forest", "randomForest", "ames", list(trees = 100, mtry = 3, min_n = 20)),
    run_spread("rand_forest", "randomForest", "iris", list(trees = 100)),
    run_spread("rand_forest", "randomForest", "two_class_dat", list(trees = 100), list(sampsize = c(50, 150))),
    run_spread("rand_forest", "randomForest", "two_class_dat", list(trees = 100, min_n = 30), list(replace = FALSE)),
    run_spread("rand_forest", "randomForest", "two_class_dat", list(trees = 100, min_n = 30)),
    run_spread("rand_forest", "randomForest", "two_class_dat", list(trees = 100), list(classwt = c(1, 4)))
  ),
  rules = list(
    run_rules("concrete", list(trees = 5, tree_depth = 3, penalty = 0.5)),
    run_rules("ames", list(trees = 4, tree_depth = 3, penalty = 1000)),
    run_rules("concrete", list(trees = 4, tree_depth = 2, mtry = 4, sample_size = 0.7, penalty = 0.3)),
    run_rules("two_class_dat", list(trees = 4, tree_depth = 2, penalty = 0.01)),
    run_rules("iris", list(trees = 1, tree_depth = 2, penalty = 0.05))
  )
)
group <- commandArgs(TRUE)[[1]]
freeze(eval(groups[[group]]), paste0("addons_", group))
