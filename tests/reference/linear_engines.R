# glmnet, lmer, zeroinfl and survreg on example and simulated data. Each case records its own call.
source("freeze.R")
suppressPackageStartupMessages({library(glmnet); library(lme4); library(survival)})
data(Orthodont, package = "nlme")
data(bioChemists, package = "pscl")
plain <- function(x) as.data.frame(lapply(x, function(v) if (is.double(v)) signif(v, 5) else v))

set.seed(41)
n <- 240
sim <- data.frame(
  a = rnorm(n, 3), b = runif(n, 0, 50), c = rexp(n), f = factor(sample(c("u", "v", "w"), n, TRUE)),
  g = factor(sample(sprintf("g%02d", 1:20), n, TRUE)), h = factor(sample(letters[1:7], n, TRUE)),
  w = runif(n, 0.2, 3), k = sample(1:3, n, TRUE), exposure = runif(n, 1, 4), same = 2
)
signal <- with(sim, 0.8 * (a - 3) - 0.03 * (b - 25) + (f == "v"))
by_g <- rnorm(20)[sim$g]
sim <- within(sim, {
  y <- 10 + signal + 1.5 * by_g + rnorm(7)[h] + rnorm(20, 0, 0.6)[g] * a + rnorm(140, 0, 0.7)[g:h] + rnorm(n)
  two <- factor(ifelse(signal + by_g + rlogis(n) > 0, "yes", "no"))
  four <- cut(signal + rlogis(n), c(-Inf, -1, 0.3, 1.5, Inf), c("p", "q", "r", "s"))
  count <- rnbinom(n, 3, mu = exposure * exp(0.4 * signal)) * rbinom(n, 1, plogis(1.8 - c))
  positive <- rgamma(n, 4, 4 / exp(0.4 * signal))
  time <- rweibull(n, 1.5, exp(2 + 0.5 * signal))
  seen <- rbinom(n, 1, 0.7)
  from <- ifelse(k == 1 & seen == 0, NA, time)
  to <- ifelse(k == 2 & seen == 0, NA, time * (1 + (c > 0.5)))
})
sim <- plain(sim)
wide <- as.data.frame(matrix(round(rnorm(30 * 130), 1), 30))
wide$y <- round(wide$V1 - 2 * wide$V2 + wide$V3 + rnorm(30), 2)
sets <- list(
  sim = sim, wide = wide,
  wide_two = transform(wide, y = factor(y > 0, labels = c("low", "high"))),
  wide_three = transform(wide, y = cut(rank(y), 3, c("p", "q", "r")))
)
stored <- sets[1:2]
stored$wide_two <- sets$wide_two["y"]
stored$wide_three <- sets$wide_three["y"]
sets <- c(sets, list(
  Chicago = as.data.frame(Chicago)[1:1500, -50], cells = as.data.frame(cells)[1:600, 2:32], iris = iris, mtcars = mtcars,
  bioChemists = bioChemists, Orthodont = as.data.frame(Orthodont), ovarian = ovarian
))
shown <- c(1, 5, 12, 20, 26)

net <- function(model, data, formula, mixture, penalty, ..., weights = NULL, link = NULL, path = FALSE) {
  frame <- model.frame(as.formula(formula), sets[[data]])
  x <- model.matrix(as.formula(formula), frame)[, -1]
  offset <- model.offset(frame)
  family <- c(linear_reg = "gaussian", logistic_reg = "binomial", multinom_reg = "multinomial", poisson_reg = "poisson")[[model]]
  if (!is.null(link)) family <- get(link[[1]])(link[[2]])
  run <- function(...) glmnet(
    x, model.response(frame), family, weights = if (!is.null(weights)) sets[[data]][[weights]], offset = offset, alpha = mixture,
    control = list(thresh = 1e-24, maxit = 2e7, epsnr = 1e-15, mxitnr = 500), ...
  )
  fit <- run(lambda = penalty, ...)
  stopifnot(length(fit$lambda) == length(penalty))
  predicted <- predict(fit, x[shown, ], type = "response", newoffset = offset[shown])
  coefficients <- if (is.list(fit$beta)) do.call(rbind, coef(fit)) else coef(fit)
  arguments <- lapply(list(...), function(v) if (any(is.infinite(v))) as.character(v) else v)
  list(
    model = model, data = data, formula = formula, mixture = mixture, penalty = penalty, arguments = arguments,
    weights = weights, link = link, coefficients = t(as.matrix(coefficients)), predicted = predicted, glance = glance(fit)[-2],
    path = if (path) run(...)[c("lambda", "dev.ratio")]
  )
}
small <- c(0.1, 0.02, 1e-3)
rhs <- function(y) paste(y, "~ a + b + c + f + same")
nets <- list(
  chicago_ridge = net("linear_reg", "Chicago", "ridership ~ .", 0, small),
  chicago_mixed = net("linear_reg", "Chicago", "ridership ~ .", 0.4, small),
  chicago_lasso = net("linear_reg", "Chicago", "ridership ~ .", 1, small),
  cars = net("linear_reg", "mtcars", "mpg ~ .", 1, c(9, 1, 0), path = TRUE),
  weighted = net("linear_reg", "sim", rhs("y"), 0.3, small, weights = "w", path = TRUE),
  unscaled = net("linear_reg", "sim", rhs("y"), 0.5, small, standardize = FALSE, path = TRUE),
  origin = net("linear_reg", "sim", rhs("y"), 0.5, small, intercept = FALSE, path = TRUE),
  factors = net("linear_reg", "sim", rhs("y"), 0.5, small, penalty.factor = c(0, 2, Inf, 1, 3, 1), path = TRUE),
  limits = net("linear_reg", "sim", rhs("y"), 0.7, small, lower.limits = 0, upper.limits = 0.5, path = TRUE),
  shifted = net("linear_reg", "sim", "y ~ a + b + offset(c)", 0.5, small, path = TRUE),
  identity = net("linear_reg", "sim", rhs("y"), 0.5, small, link = c("gaussian", "identity")),
  gamma = net("linear_reg", "sim", rhs("positive"), 0.5, small, link = c("Gamma", "log")),
  wide_ridge = net("linear_reg", "wide", "y ~ .", 0, c(5, 0.5), path = TRUE),
  wide_ridge_factors = net("linear_reg", "wide", "y ~ .", 0, c(5, 0.5), penalty.factor = rep(c(0, 1, 2), c(2, 64, 64))),
  wide_mixed = net("linear_reg", "wide", "y ~ .", 0.02, c(1, 0.1), lower.limits = -0.2),
  wide_lasso = net("linear_reg", "wide", "y ~ .", 1, small, path = TRUE),
  cells = net("logistic_reg", "cells", "class ~ .", 0.8, small),
  two = net("logistic_reg", "sim", rhs("two"), 1, small, weights = "w", path = TRUE),
  two_origin = net("logistic_reg", "sim", rhs("two"), 0, small, intercept = FALSE, path = TRUE),
  probit = net("logistic_reg", "sim", rhs("two"), 0.5, small, link = c("binomial", "probit")),
  wide_two = net("logistic_reg", "wide_two", "y ~ .", 0.05, small),
  iris = net("multinom_reg", "iris", "Species ~ .", 1, small[1:2]),
  four = net("multinom_reg", "sim", rhs("four"), 0.6, small, weights = "w", path = TRUE),
  four_lasso = net("multinom_reg", "sim", rhs("four"), 1, small),
  wide_three = net("multinom_reg", "wide_three", "y ~ .", 0.03, small[1:2]),
  wide_three_ridge = net("multinom_reg", "wide_three", "y ~ .", 0, c(2, 0.1)),
  articles = net("poisson_reg", "bioChemists", "art ~ .", 1, small, path = TRUE),
  exposure = net("poisson_reg", "sim", "count ~ a + b + f + offset(log(exposure))", 0.5, small, weights = "w", path = TRUE)
)

with_weights <- function(engine, data, formula, weights, ...) {
  arguments <- list(as.formula(formula), sets[[data]], ...)
  arguments$weights <- if (!is.null(weights)) sets[[data]][[weights]]
  suppressMessages(do.call(engine, arguments))
}
described <- function(fit, data, formula, weights, arguments, ...) list(
  data = data, formula = formula, weights = weights, arguments = arguments, vcov = unname(as.matrix(vcov(fit))),
  logLik = c(logLik(fit)), AIC = AIC(fit), BIC = BIC(fit), ...
)

mixed <- function(data, formula, ..., weights = NULL) {
  tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
  fit <- with_weights(lmer, data, formula, weights, control = tight, ...)
  described(
    fit, data, formula, weights, list(...), fixed = as.list(fixef(fit)), random = as.data.frame(VarCorr(fit)),
    predicted = unname(predict(fit)[shown]), population = unname(predict(fit, re.form = NA)[shown]), singular = isSingular(fit)
  )
}
mixeds <- list(
  slopes = mixed("Orthodont", "distance ~ Sex + (age | Subject)"),
  likelihood = mixed("Orthodont", "distance ~ Sex * age + (1 | Subject)", REML = FALSE),
  weighted = mixed("sim", "y ~ a + b + f + (a | g)", weights = "w"),
  uncorrelated = mixed("sim", "y ~ a + b + (a || g)"),
  crossed = mixed("sim", "y ~ a + b + (1 | h) + (a | g)"),
  crossed_likelihood = mixed("sim", "y ~ a + b + (1 | g:h) + (1 | h) + (a | g)", REML = FALSE),
  nested = mixed("sim", "y ~ a + offset(c) + (1 | g / h)"),
  factor_slopes = mixed("sim", "y ~ a + (0 + f | g)"),
  singular = mixed("sim", "b ~ a + (1 | k)")
)

inflated <- function(data, formula, ..., weights = NULL) {
  fit <- with_weights(pscl::zeroinfl, data, formula, weights, reltol = 1e-16, ...)
  described(fit, data, formula, weights, list(...), coefficients = as.list(coef(fit)), theta = fit$theta, predicted = unname(predict(fit)[shown]))
}
inflateds <- list(
  articles = inflated("bioChemists", "art ~ fem + mar + kid5 + ment | fem + mar + kid5 + phd + ment"),
  one_part = inflated("bioChemists", "art ~ ."),
  negbin = inflated("sim", "count ~ a + f + offset(log(exposure)) | c", dist = "negbin"),
  # With weights and "negbin" together, pscl disagrees with its own fit to repeated rows.
  weighted = inflated("sim", "count ~ a + f | c", weights = "k"),
  geometric = inflated("sim", "count ~ a + f | c", dist = "geometric", link = "probit"),
  cloglog = inflated("sim", "count ~ a | c + offset(log(w))", link = "cloglog"),
  cauchit = inflated("sim", "count ~ a + f | 1", link = "cauchit")
)

timed <- function(data, formula, ..., weights = NULL) {
  fit <- with_weights(survreg, data, formula, weights, model = TRUE, control = survreg.control(200, 1e-13), ...)
  rows <- sets[[data]][shown, ]
  eta <- unname(predict(fit, type = "lp")[shown])
  quantiles <- unname(predict(fit, type = "quantile", p = c(0.1, 0.5, 0.8))[shown, ])
  one_scale <- length(fit$scale) == 1
  at <- function(f) sapply(c(2, 15, 400), f, eta, fit$scale, fit$dist, fit$parms)
  described(
    fit, data, formula, weights, list(...), tidy = tidy(fit, conf.int = TRUE), glance = glance(fit)[-1], linear = eta,
    time = unname(predict(fit)[shown]), quantiles = quantiles, cdf = if (one_scale) at(psurvreg), density = if (one_scale) at(dsurvreg)
  )
}
timeds <- c(
  list(
    ovarian = timed("ovarian", "Surv(futime, fustat) ~ age + strata(rx)"),
    two_strata = timed("sim", "Surv(time, seen) ~ a + strata(f, two)", dist = "lognormal", weights = "w"),
    strata_terms = timed("sim", "Surv(time, seen) ~ a + strata(k) + strata(two)"),
    fixed_scale = timed("sim", "Surv(time, seen) ~ a + f", scale = 0.8),
    shifted = timed("sim", "Surv(time, seen == 1) ~ a + offset(log(exposure))"),
    uncensored = timed("sim", "Surv(time) ~ a + b"),
    left = timed("sim", "Surv(time, seen, type = 'left') ~ a + b", dist = "loglogistic"),
    interval = timed("sim", "Surv(from, to, type = 'interval2') ~ a + b"),
    heavy = timed("sim", "Surv(time, seen) ~ a", dist = "t", parms = 7)
  ),
  sapply(names(survreg.distributions), function(dist) timed("sim", "Surv(time, seen) ~ a + b + f", dist = dist), simplify = FALSE)
)

intercepts <- function(fit) as.list(setNames(coef(fit)[[1]][[1]], rownames(coef(fit)[[1]])))
laplace <- glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = list(rhoend = 1e-10))
encodings <- list(
  numeric = intercepts(lmer(y ~ (1 | g), sim)),
  weighted = intercepts(lmer(y ~ (1 | g), sim, weights = k)),
  first_class = intercepts(glmer(two == "no" ~ (1 | g), sim, binomial, laplace)),
  weighted_class = intercepts(glmer(two == "no" ~ (1 | g), sim, binomial, laplace, weights = k))
)

cars <- linear_reg(penalty = 0.1, engine = "glmnet") |> set_engine("glmnet", nlambda = 6, control = list(thresh = 1e-24)) |> fit(mpg ~ ., mtcars)
freeze(list(
  data = stored, shown = shown - 1, glmnet = nets, lmer = mixeds, zeroinfl = inflateds, survival = timeds,
  encodings = encodings, cars_path = tidy(cars$fit)
), "linear_engines")
