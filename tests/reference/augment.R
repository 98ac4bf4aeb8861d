# broom's augment() of lm and glm. Each case records its own call.
source("freeze.R")

set.seed(19)
n <- 40
sim <- data.frame(
  a = rnorm(n, 3), b = runif(n, 1, 50), f = factor(sample(c("u", "v", "w"), n, TRUE)), w = runif(n, 0.2, 3),
  incomplete = replace(rnorm(n), c(3, 17), NA), singleton = c(1, rep(0, n - 1))
)
signal <- with(sim, 0.6 * (a - 3) - 0.02 * (b - 25) + 0.5 * (f == "u"))
sim <- within(sim, {
  y <- 20 + 2 * signal + rnorm(n)
  two <- factor(ifelse(signal + rlogis(n) > 0, "yes", "no"))
  count <- rpois(n, exp(1 + 0.3 * signal))
  twice <- 2 * a
})

case <- function(formula, family = NULL, weights = NULL, rows = "model frame", ...) {
  arguments <- list(formula = as.formula(formula), data = sim, weights = if (!is.null(weights)) sim[[weights]])
  model <- if (is.null(family)) do.call(lm, arguments) else do.call(glm, c(arguments, family = family))
  data <- switch(rows, data = list(data = sim), newdata = list(newdata = sim[1:6, ]))
  result <- suppressWarnings(do.call(broom::augment, c(list(model), data, list(...))))
  result <- as.data.frame(lapply(result, function(x) if (is.factor(x)) x else as.vector(x)), check.names = FALSE)
  list(formula = formula, family = family, weights = weights, rows = rows, options = list(...), result = result[names(result) != ".rownames"])
}

cases <- list(
  case("y ~ a + f"), case("log(y) ~ I(a^2) + b:f"), case("y ~ a + incomplete"), case("y ~ a + twice + b"), case("y ~ 0 + a"),
  case("y ~ a + singleton"), case("y ~ a + offset(b)", weights = "w"), case("y ~ a * f", rows = "data", se_fit = TRUE),
  case("y ~ a", interval = "confidence", conf.level = 0.8), case("y ~ a", weights = "w", interval = "prediction"),
  case("log(y) ~ f + incomplete", rows = "newdata", interval = "prediction", se_fit = TRUE),
  case("two ~ a + f", "binomial"), case("two ~ a + b", "binomial", type.predict = "response", se_fit = TRUE),
  case("two ~ a + incomplete", "binomial", rows = "newdata", type.predict = "response"),
  case("count ~ a + offset(log(b))", "poisson", type.residuals = "pearson"), case("count ~ a + f", "quasipoisson", "w", se_fit = TRUE),
  case("y ~ a + b", "Gamma", rows = "data", type.predict = "response", se_fit = TRUE), case("y ~ a + incomplete", "gaussian")
)
freeze(list(data = sim, cases = cases), "augment")
