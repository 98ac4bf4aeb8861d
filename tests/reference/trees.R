# Freezes the predictions of rpart, xgboost and Cubist, and how ranger and bagged trees vary by seed.
source("tree_cases.R")

rpart_cases <- list(
  list(data = "ames"), list(data = "mtcars"), list(data = "penguins"), list(data = "credit_data"),
  list(data = "ames", main = list(min_n = 2, cost_complexity = 0)),
  list(data = "ames", main = list(cost_complexity = 0.001), holes = TRUE, weighted = TRUE),
  list(data = "concrete", main = list(min_n = 5, cost_complexity = 1e-5, tree_depth = 9)),
  list(data = "Sacramento", main = list(cost_complexity = 0.001)),
  list(data = "credit_data", main = list(min_n = 6, cost_complexity = 0.001), weighted = TRUE),
  list(data = "attrition", main = list(min_n = 4, cost_complexity = 0.002), holes = TRUE),
  list(data = "penguins", main = list(min_n = 2), holes = TRUE, options = list(usesurrogate = 1, maxsurrogate = 1)),
  list(data = "penguins", holes = TRUE, options = list(usesurrogate = 0)),
  list(data = "credit_data", holes = TRUE, options = list(surrogatestyle = 1, minbucket = 15)),
  list(data = "credit_data", options = list(parms = list(split = "information", prior = c(0.6, 0.4)))),
  list(data = "iris", options = list(parms = list(loss = rbind(c(0, 1, 1), c(1, 0, 9), c(2, 1, 0))))),
  list(data = "iris", options = list(cost = c(1, 1, 4, 2))),
  list(data = "hpc_data"), list(data = "car_prices"), list(data = "scat"), list(data = "biomass"),
  list(data = "hpc_data", main = list(cost_complexity = 0.001, min_n = 8), holes = TRUE, weighted = TRUE),
  list(data = "car_prices", main = list(cost_complexity = 1e-4, min_n = 4), holes = TRUE),
  list(data = "mlc_churn", main = list(cost_complexity = 0.002, tree_depth = 8), weighted = TRUE),
  list(data = "scat", main = list(min_n = 3, cost_complexity = 0)),
  list(data = "biomass", seed = 7, options = list(xval = 10)),
  list(data = "scat", seed = 8, options = list(xval = 5))
)
rpart_answers <- lapply(rpart_cases, function(case) {
  set <- divide(case$data, isTRUE(case$holes))
  fit <- fit_case("decision_tree", "rpart", case, set)
  c(case, list(
    predictions = predictions(fit, set), importance = as.list(fit$fit$variable.importance),
    cptable = head(as.data.frame(fit$fit$cptable[, if (is.null(case$seed)) 1:3 else 1:5]), 5), printed = if (length(case) == 1) capture.output(fit$fit)
  ))
})

xgboost_cases <- list(
  list(data = "ames"), list(data = "iris"), list(data = "attrition", main = list(trees = 5)),
  list(data = "concrete", main = list(trees = 60, tree_depth = 3, learn_rate = 0.1, min_n = 8, loss_reduction = 2)),
  list(data = "concrete", weighted = TRUE, options = list(lambda = 5, alpha = 2)),
  list(data = "two_class_dat", options = list(scale_pos_weight = 3)),
  list(data = "two_class_dat", options = list(scale_pos_weight = 3, event_level = "second")),
  list(data = "mtcars", main = list(trees = 50, stop_iter = 2, loss_reduction = 5)),
  list(data = "hpc_data", weighted = TRUE), list(data = "scat"), list(data = "concrete", holes = TRUE, xy = TRUE),
  list(data = "car_prices", seed = 2, main = list(mtry = 4, sample_size = 0.6)),
  list(data = "mlc_churn", seed = 3, main = list(mtry = 0.5), options = list(counts = FALSE, colsample_bytree = 0.7)),
  list(data = "biomass", seed = 4, main = list(trees = 80, stop_iter = 3), options = list(validation = 0.2)),
  list(data = "mlc_churn", seed = 5, weighted = TRUE, main = list(trees = 80, stop_iter = 4), options = list(validation = 0.3)),
  list(data = "car_prices", options = list(objective = "count:poisson", tree_method = "exact"))
)
xgboost_answers <- lapply(xgboost_cases, function(case) {
  set <- divide(case$data, isTRUE(case$holes))
  fit <- fit_case("boost_tree", "xgboost", case, set)
  gains <- xgboost::xgb.importance(model = fit$fit)
  c(case, list(predictions = predictions(fit, set), importance = as.list(setNames(gains$Gain, gains$Feature))))
})

cubist_cases <- list(
  list(data = "concrete", main = list(committees = 5)),
  list(data = "ames", main = list(committees = 2, max_rules = 6), weighted = TRUE),
  list(data = "Sacramento", holes = TRUE, options = list(unbiased = TRUE, extrapolation = 5)),
  list(data = "car_prices", main = list(committees = 3)), list(data = "biomass", holes = TRUE)
)
cubist_answers <- lapply(cubist_cases, function(case) {
  set <- divide(case$data, isTRUE(case$holes))
  columns <- attr(terms(set$formula, data = set$train), "term.labels")
  fit <- Cubist::cubist(
    set$train[columns], set$train[[set$outcome]], committees = case$main$committees %||% 1,
    weights = if (isTRUE(case$weighted)) set$weights + 1,
    control = do.call(Cubist::cubistControl, c(list(rules = case$main$max_rules %||% 100), case$options))
  )
  c(case, list(
    by_neighbors = lapply(c(`0` = 0, `1` = 1, `7` = 7), function(k) predict(fit, set$test[columns], neighbors = k)),
    importance = as.list(with(fit$usage, setNames((Conditions + Model) / 2, Variable)))
  ))
})

spread <- function(runs) list(mean = I(rowMeans(rbind(runs))), sd = I(apply(rbind(runs), 1, sd)))
last_column <- function(x) x[[ncol(x)]]

ranger_cases <- list(
  list(data = "ames", options = list(importance = "impurity")),
  list(data = "concrete", main = list(mtry = 5, min_n = 12), options = list(importance = "permutation")),
  list(data = "iris", options = list(importance = "permutation")),
  list(data = "attrition", options = list(importance = "impurity", max.depth = 4, min.bucket = 10)),
  list(data = "two_class_dat", weighted = TRUE, options = list(importance = "impurity", class.weights = c(1, 3))),
  list(data = "two_class_dat", options = list(importance = "permutation", replace = FALSE, sample.fraction = 0.3)),
  list(data = "concrete", options = list(splitrule = "extratrees", num.random.splits = 2)),
  list(data = "ames", options = list(respect.unordered.factors = "order", always.split.variables = "Year_Built")),
  list(data = "mtcars", options = list(regularization.factor = 0.5, importance = "impurity")),
  list(data = "concrete", options = list(split.select.weights = c(1, 0, 0.1, 0.5, 0.2, 0.1, 0.1, 1))),
  list(data = "concrete", options = list(importance = "impurity_corrected")),
  list(data = "scat", options = list(importance = "impurity")), list(data = "biomass", holes = TRUE, xy = TRUE),
  list(data = "car_prices", weighted = TRUE)
)
ranger_answers <- lapply(ranger_cases, function(case) {
  set <- divide(case$data, isTRUE(case$holes))
  case$main$trees <- 100
  fits <- lapply(1:40, function(seed) {
    set.seed(seed)
    fit_case("rand_forest", "ranger", case, set)
  })
  c(case, list(
    predictions = spread(sapply(fits, function(fit) last_column(suppressWarnings(predictions(fit, set))))),
    error = spread(sapply(fits, function(fit) fit$fit$prediction.error)),
    importance = if (!is.null(case$options$importance)) spread(sapply(fits, function(fit) fit$fit$variable.importance))
  ))
})

# A bag is the mean of rpart trees that are grown in full on bootstrap samples.
bagged_answers <- lapply(c("concrete", "penguins"), function(name) {
  set <- divide(name)
  set.seed(1)
  one_tree <- function() {
    rows <- set$train[sample(nrow(set$train), replace = TRUE), ]
    estimates <- cbind(predict(rpart::rpart(set$formula, rows, cp = 0, minsplit = 2, xval = 0), set$test))
    unname(estimates[, ncol(estimates)])
  }
  list(data = name, predictions = spread(replicate(40, rowMeans(replicate(11, one_tree())))))
})

imputed <- lapply(1:30, function(seed) {
  recipe(Status ~ ., credit_data[1:1500, ]) |>
    step_impute_bag(Income, Home, seed_val = seed) |>
    prep() |>
    bake(mutate(credit_data[1501:1600, ], Income = NA_integer_, Home = replace(Home, TRUE, NA)))
})
impute_answers <- list(
  Income = spread(sapply(imputed, function(x) x$Income)),
  Home = apply(sapply(imputed, function(x) as.character(x$Home)), 1, function(x) names(which.max(table(x))))
)

freeze(list(
  data = unshipped, formulas = lapply(sets, `[[`, 2), rpart = rpart_answers, xgboost = xgboost_answers, cubist = cubist_answers,
  ranger = ranger_answers, bagged = bagged_answers, imputed = impute_answers
), "trees")
