# Needs the "latest" R environment, with censored, glmnet, ranger, pec and ipred.
source("freeze.R")
suppressPackageStartupMessages(library(censored))

simulate <- function(n, seed) {
  set.seed(seed)
  x <- tibble(a = round(rnorm(n), 3), b = round(runif(n, 20, 80)), c = round(rexp(n), 3),
              kind = factor(sample(letters[1:4], n, TRUE)), site = factor(sample(c("u", "v", "w"), n, TRUE)))
  time <- 30 * rexp(n, exp(0.8 * x$a + (x$b - 50) / 40 + (x$kind == "b") - (x$site == "v") / 2))
  limit <- runif(n, 0, 60)
  mutate(x, time = ceiling(pmin(time, limit)), status = as.integer(time <= limit), w = sample(1:3, n, TRUE))
}
train <- simulate(240, 1)
test <- simulate(60, 2)
eval_time <- c(0, 3, 10.5, 25)
penalties <- c(0.2, 0.05, 0.004)
plain <- Surv(time, status) ~ a + b + c + kind
stratified <- Surv(time, status) ~ a + b + c + kind + strata(site)
get_curves <- function(fitted, data = test, ...) {
  t(sapply(predict(fitted, data, type = "survival", eval_time = eval_time, ...)$.pred, \(x) x$.pred_survival))
}

fit_cox <- function(formula, mixture, ties, weights = NULL) {
  spec <- proportional_hazards(penalty = 0.05, mixture = !!mixture)
  fitted <- set_engine(spec, "glmnet", path_values = !!penalties, cox.ties = !!ties, control = list(thresh = 1e-20)) |>
    fit(formula, train, case_weights = weights)
  path <- fit(set_engine(spec, "glmnet", cox.ties = !!ties, control = list(thresh = 1e-16)), formula, train, case_weights = weights)$fit
  list(
    estimates = t(as.matrix(fitted$fit$beta)), survival = get_curves(fitted, test[1:12, ]),
    time = predict(fitted, test[1:12, ])$.pred_time,
    linear_pred = predict(fitted, test[1:12, ], type = "linear_pred")$.pred_linear_pred,
    lambda = path$lambda, dev_ratio = path$dev.ratio, nulldev = path$nulldev
  )
}
cox <- list(
  lasso = fit_cox(plain, 1, "breslow"), efron = fit_cox(plain, 0.5, "efron"), ridge = fit_cox(plain, 0, "breslow"),
  strata = fit_cox(stratified, 0.5, "breslow"), strata_efron = fit_cox(stratified, 1, "efron"),
  weighted = fit_cox(plain, 1, "breslow", importance_weights(train$w)),
  weighted_efron = fit_cox(stratified, 1, "efron", importance_weights(train$w))
)

incomplete <- mutate(train, a = replace(a, seq(3, 240, 9), NA))
fit_tree <- function(data, weights = NULL, ...) {
  fitted <- fit(decision_tree("censored regression", ...), plain, data, case_weights = weights)
  tree <- fitted$fit$rpart
  list(
    nodes = tree$frame[c("n", "dev", "yval")], cp = tree$cptable[, "CP"], importance = as.list(tree$variable.importance),
    survival = get_curves(fitted), time = predict(fitted, test)$.pred_time, exposure = tree$y[, 1]
  )
}
trees <- list(
  default = fit_tree(train), deep = fit_tree(train, cost_complexity = 0.002, min_n = 12, tree_depth = 5),
  incomplete = fit_tree(incomplete), weighted = fit_tree(train, importance_weights(train$w))
)

# The mean and the standard deviation of the predictions over ten seeds.
summarize_seeds <- function(spec) {
  fits <- lapply(1:10, \(seed) { set.seed(seed); fit(spec, plain, train) })
  curves <- simplify2array(lapply(fits, get_curves))
  list(mean = apply(curves, 1:2, mean), sd = apply(curves, 1:2, sd), time = predict(fits[[1]], test)$.pred_time)
}

freeze(list(
  train = train, test = test, eval_time = eval_time, penalties = penalties, cox = cox, trees = trees,
  forest = summarize_seeds(rand_forest("censored regression", trees = 200)),
  bagged = summarize_seeds(bag_tree("censored regression")),
  single_forest_tree = predict(
    ranger::ranger(plain, train, num.trees = 1, mtry = 4, min.node.size = 30, replace = FALSE, sample.fraction = 1), test
  )[c("unique.death.times", "survival")]
), "survival_engines")
