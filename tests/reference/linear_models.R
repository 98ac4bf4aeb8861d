# lm and glm through parsnip, with broom's reports. Each case records its own call.
source("freeze.R")
library(splines)
data(bioChemists, package = "pscl")

set.seed(77)
n <- 150
sim <- data.frame(
  a = rnorm(n, 3), b = runif(n, 1, 50), big = round(runif(n, 2e4, 9e4)), i = sample(1:4, n, TRUE),
  f = factor(sample(c("w", "u", "None"), n, TRUE), c("w", "u", "unused", "None")), g = factor(sample(c("p", "q"), n, TRUE)),
  o = ordered(sample(c("low", "mid", "high", "top", "peak"), n, TRUE), c("low", "mid", "high", "top", "peak")),
  text = sample(c("apple", "Banana", "cherry pie", "NA"), n, TRUE), flag = runif(n) > 0.4,
  day = as.Date("2020-01-01") + sample(700, n), w = runif(n, 0.2, 3), k = sample(0:3, n, TRUE), trials = sample(5:20, n, TRUE)
)
signal <- with(sim, 0.6 * (a - 3) - 0.02 * (b - 25) + 0.5 * (f == "u") + 0.2 * (as.integer(o) - 3) + (big - 5e4) / 4e4)
sim <- within(sim, {
  y <- 20 + 2 * signal + rnorm(n)
  two <- factor(ifelse(signal + rlogis(n) > 0, "yes", "no"))
  count <- rpois(n, w * exp(1 + 0.3 * signal))
  positive <- rgamma(n, 8, 8 / exp(1 + 0.2 * signal))
  share <- rbinom(n, trials, plogis(signal)) / trials
  holes <- replace(rnorm(n), c(5, sample(n, 9)), NA)
  gaps <- replace(g, c(12, sample(n, 6)), NA)
  partial <- replace(y, sample(n, 8), NA)
})
rounded <- setdiff(names(sim)[sapply(sim, is.double)], c("day", "share"))
sim[rounded] <- lapply(sim[rounded], signif, 5)
sim$`odd name` <- round(rnorm(n), 2)
sim$`odd kind` <- sim$g[n:1]
sets <- list(sim = sim, mtcars = mtcars, iris = iris, ames = as.data.frame(ames), cells = as.data.frame(cells), bioChemists = bioChemists,
  credit_data = credit_data, penguins = as.data.frame(modeldata::penguins))
shown <- c(1, 4, 5, 12, 20, 26)

attempt <- function(value) tryCatch(suppressWarnings(suppressMessages(value)), error = function(e) NULL)
case <- function(formula, data = "sim", family = NULL, link = NULL, weights = NULL, model = "linear_reg") {
  rows <- sets[[data]]
  spec <- get(model)()
  if (!is.null(family)) spec <- set_engine(spec, "glm")
  given <- if (!is.null(weights)) importance_weights(rows[[weights]])
  fitted <- suppressWarnings(fit(spec, as.formula(formula), rows, case_weights = given))
  if (inherits(fitted$fit, "glm")) {
    # Called directly, since linear_reg() refuses the Poisson family and profiling reads the call again.
    chosen <- do.call(family %||% "binomial", as.list(link))
    fitted$fit <- suppressWarnings(do.call(glm, list(as.formula(formula), chosen, rows, if (!is.null(weights)) rows[[weights]])))
  }
  engine <- fitted$fit
  types <- c(if (model == "logistic_reg") c("class", "prob") else "numeric", if (!inherits(engine, "glm")) "pred_int")
  predicted <- sapply(types, function(type) attempt(predict(fitted, rows[shown, ], type)), simplify = FALSE)
  predicted$conf_int <- attempt(predict(fitted, rows[shown, ], "conf_int", level = 0.9, std_error = TRUE))
  list(
    formula = formula, data = data, family = family, link = link, weights = weights, model = model, predicted = predicted,
    tidy = attempt(tidy(engine)), intervals = attempt(matrix(confint(engine, level = 0.9), ncol = 2)), glance = attempt(glance(engine)),
    vcov = if (length(coef(engine)) < 8) unname(vcov(engine))
  )
}
logistic <- function(formula, ...) case(formula, ..., model = "logistic_reg")

formulas <- c(
  "y ~ 1", "y ~ a + b + big", "y ~ a - 1", "y ~ 0 + f + g", "y ~ f * g", "y ~ f:g", "y ~ a:f", "y ~ a + a:f", "y ~ f / a", "y ~ g + a %in% g",
  "y ~ (a + b + g)^2", "y ~ a * b * g - a:b:g - b", "y ~ 0 + a:f + g", "y ~ g:f + a + f", "y ~ o", "y ~ o * g", "y ~ 0 + o", "y ~ a:o",
  "y ~ text + flag", "y ~ 0 + flag * a", "y ~ factor(i) + day", "y ~ as.factor(i):a", "y ~ relevel(f, ref = 'u')", "y ~ ordered(i)",
  "y ~ poly(a, 3) + poly(b, degree = 2, raw = TRUE)", "y ~ poly(a, 1) * g", "y ~ ns(a, df = 4) + bs(b, df = 5)", "y ~ ns(a, 2):g",
  "y ~ ns(b, knots = c(10, 30)) + bs(a, degree = 2)", "y ~ splines::ns(a, 1)", "y ~ scale(a) + log(b) + sqrt(big) + I(a^2) + I(a * b / 2)",
  "y ~ I(a > 3) + I(text == 'apple') + log(b, base = 2)", "y ~ pmax(b - 20, 0) + exp(-a)", "y ~ cut(b, c(0, 10, 30, 50))",
  "y ~ cut(b, 3)", "y ~ interaction(g, flag)", "y ~ cut(i, c(1, 2, 4), include.lowest = TRUE) + cut(a, c(-Inf, 3, Inf), right = FALSE)",
  "y ~ cut(b, 2, labels = c('near', 'far'))", "y ~ ns(a, 3) + ns(b, 3) + ns(big, 3) + ns(w, 3) + ns(positive, 2)", "y ~ as.integer(flag) + as.character(i)",
  "y ~ I(big / 1e5) + I(b^0.5) + I(w * 10000) + I(a * 0.00001)", "y ~ ifelse(a > 3, 'high', 'low')", "y ~ factor(i, labels = c('a', 'b', 'c', 'd'))",
  "log10(y) ~ a + f", "I(y / b) ~ a", "partial ~ a + holes + gaps", "y ~ ns(holes, 3)", "y ~ `odd name` * `odd kind`", "y ~ log(`odd name` + 9)",
  "y ~ a + offset(b)", "y ~ 0 + a + offset(b) + offset(log(w))", "y ~ a + I(2 * a) + b", "y ~ a + b + I(a + b) + g + I(g == 'p')"
)
cases <- c(lapply(formulas, case), list(
  case("y ~ a + f", weights = "w"), case("y ~ a + o", weights = "k"), case("y ~ 0 + a + offset(b)", weights = "w"),
  case("mpg ~ .", "mtcars"), case("mpg ~ . - cyl + wt:hp", "mtcars"), case("Sepal.Length ~ .^2", "iris"), case("body_mass_g ~ .", "penguins"),
  case("log10(Sale_Price) ~ Neighborhood + Bldg_Type * log10(Gr_Liv_Area) + Longitude * Latitude + Year_Built", "ames"),
  logistic("two ~ big"), logistic("two ~ a + f * g + o"), logistic("two ~ a + holes + text", weights = "k"), logistic("two ~ 0 + a + offset(b / 50)"),
  logistic("two ~ a + I(2 * a) + b", weights = "w"), logistic("two ~ 1"), logistic("Status ~ .", "credit_data"), logistic("sex ~ .", "penguins"),
  logistic("class ~ area_ch_1 + total_inten_ch_2 + poly(fiber_width_ch_1, 2)", "cells"), logistic("two ~ a + b", family = "quasibinomial"),
  case("art ~ .", "bioChemists", "poisson"), case("art ~ .", "bioChemists", "quasipoisson"),
  case("count ~ a + f + offset(log(w))", family = "poisson", weights = "k"), case("count ~ a + b", family = "poisson", link = "sqrt"),
  case("share ~ a + b", family = "binomial", weights = "trials"), case("y ~ a + f", family = "gaussian", weights = "w"),
  case("y ~ a + f", family = "gaussian", link = "log"), case("y ~ a", family = "gaussian", link = "inverse"),
  case("positive ~ a + b", family = "inverse.gaussian", weights = "w"), case("positive ~ a + g", family = "inverse.gaussian", link = "log")
), lapply(c("probit", "cloglog", "cauchit"), function(link) logistic("two ~ a + b + g", family = "binomial", link = link)),
  lapply(c("inverse", "log", "identity"), function(link) case("positive ~ a + b", family = "Gamma", link = link, weights = "w")))
freeze(list(sim = sim, shown = shown - 1, cases = cases), "linear_models")
