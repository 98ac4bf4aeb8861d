# Needs the "latest" R environment, with quantreg and ranger.
source("freeze.R")

set.seed(1)
data <- tibble(a = round(rnorm(300), 3), b = round(runif(300, 1, 5), 3), kind = factor(sample(letters[1:3], 300, TRUE))) |>
  mutate(y = round(2 * a + (kind == "b") + b * rnorm(300), 3), count = rpois(300, b), w = sample(1:4, 300, TRUE))
levels <- c(0.053, 0.471, 0.813)  # at these levels, the optimum is unique for `y`
spec <- set_mode(linear_reg(engine = "quantreg"), "quantile regression", quantile_levels = levels)
fit_linear <- function(formula, weights = NULL) {
  fitted <- suppressWarnings(fit(spec, formula, data, case_weights = weights))
  singles <- lapply(levels, \(tau) suppressWarnings(do.call(quantreg::rq, list(formula, tau, data, weights = if (!is.null(weights)) data$w))))
  list(
    coefficients = t(coef(fitted$fit)), objective = sapply(singles, \(x) sum((if (is.null(weights)) 1 else data$w) * resid(x) * (x$tau - (resid(x) < 0)))),
    predictions = as_tibble(predict(fitted, data[1:5, ])$.pred_quantile),
    glance = bind_rows(lapply(singles, \(x) mutate(glance(x), logLik = as.numeric(logLik)))),
    tidy = suppressWarnings(bind_rows(lapply(singles, tidy, se.type = "nid")))
  )
}
forests <- simplify2array(lapply(1:10, function(seed) {
  forest <- ranger::ranger(y ~ a + b + kind, data[1:250, ], quantreg = TRUE, seed = seed)
  predict(forest, data[251:300, ], type = "quantiles", quantiles = levels)$predictions
}))
known <- c(0.1, 0.25, 0.5, 0.6, 0.75, 0.9)
values <- t(apply(matrix(round(rexp(36)^2, 3), 6), 1, sort))
targets <- c(0.01, 0.1, 0.2, 0.4, 0.55, 0.8, 0.99)
imputed <- purrr::pmap(expand_grid(count = c(2, 3, 4, 6), middle = c("cubic", "linear")), function(count, middle) {
  quantiles <- hardhat::quantile_pred(values[, 1:count], known[1:count])
  list(count = count, middle = middle, matrix = as.matrix(hardhat::impute_quantiles(quantiles, targets, middle = middle)))
})

freeze(list(
  known = known, values = values, targets = targets, imputed = imputed,
  data = data, levels = levels,
  linear = list(
    plain = fit_linear(y ~ a + b + kind), weighted = fit_linear(y ~ a + b + kind, importance_weights(data$w)),
    no_intercept = fit_linear(y ~ a + b - 1), ties = fit_linear(count ~ kind + round(b))
  ),
  forest = list(mean = apply(forests, 1:2, mean), sd = apply(forests, 1:2, sd))
), "quantile_regression")
