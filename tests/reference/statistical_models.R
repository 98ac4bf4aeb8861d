# Needs the "latest" environment, with mgcv, plsmod, mixOmics, multilevelmod, lme4, gee and MASS.
# gam, pls, glmer, gee, rlm, nls and binomial counts. Each case records its own call.
options(rgl.useNULL = TRUE)
source("freeze.R")
suppressPackageStartupMessages({library(plsmod); library(multilevelmod); library(mgcv)})

set.seed(7)
n <- 300
sim <- data.frame(
  a = runif(n), b = rnorm(n, 50, 10), c = rexp(n), d = runif(n, -1, 1), w = runif(n, 0.3, 3), k = sample(1:3, n, TRUE),
  f = factor(sample(c("u", "v", "w"), n, TRUE)), o = ordered(sample(c("lo", "mid", "hi"), n, TRUE), c("lo", "mid", "hi")),
  g = factor(sort(sample(sprintf("g%02d", 1:30), n, TRUE))), h = factor(sample(letters[1:8], n, TRUE)),
  subject = factor(rep(1:60, each = 5)), panel = rep(1:75, rep(3:5, 25)), trials = sample(c(0, 3:12), n, TRUE)
)
signal <- with(sim, sin(6 * a) + ((b - 50) / 15)^2 - 0.4 + (f == "v") * cos(3 * d))
grouped <- with(sim, d - 0.3 * c + rnorm(30, 0, 0.9)[g] + rnorm(30, 0, 0.9)[g] * d + rnorm(8, 0, 0.6)[h])
sim <- within(sim, {
  y <- signal + rnorm(n, 0, 0.5)
  two <- factor(ifelse(1.5 * signal + rlogis(n) > 0, "yes", "no"))
  count <- rpois(n, w * exp(0.5 * signal))
  hits <- rbinom(n, trials, plogis(signal))
  event <- factor(ifelse(grouped + rlogis(n) > 0, "yes", "no"))
  visits <- rpois(n, w * exp(0.6 * grouped))
  score <- grouped + rnorm(60)[subject] + rt(n, 3)
  growth <- 8 * c / (0.7 + c) + (f == "v") + rnorm(n, 0, 0.4)
})
sim <- as.data.frame(lapply(sim, function(v) if (is.double(v)) signif(v, 5) else v))
set.seed(8)
large <- data.frame(a = runif(2500), d = runif(2500))
large$y <- sin(6 * large$a) * large$d + rnorm(2500)
sets <- list(
  sim = sim, large = large, mtcars = mtcars, iris = iris, concrete = as.data.frame(concrete),
  cells = as.data.frame(cells)[1:400, 2:30], two_class_dat = as.data.frame(two_class_dat)
)
shown <- c(1, 5, 12, 20, 26)
get_rows <- function(data) sets[[data]][shown, ]
flatten <- function(frame) as.data.frame(lapply(frame, function(v) if (is.factor(v)) v else as.vector(unclass(v))), check.names = FALSE)
fit_case <- function(spec, data, formula, weights) {
  fit(spec, as.formula(formula), sets[[data]], case_weights = if (!is.null(weights)) importance_weights(sets[[data]][[weights]]))
}

# `default` has mgcv's own stopping rule, and the other answers a tight one.
gam_case <- function(data, formula, mode = "regression", family = NULL, method = "GCV.Cp", select = FALSE, gamma = 1, weights = NULL) {
  spec <- gen_additive_mod(mode, !!select, !!gamma) |> set_engine("mgcv", method = !!method)
  if (!is.null(family)) spec <- set_args(spec, family = !!family)
  control <- gam.control(epsilon = 1e-12, mgcv.tol = 1e-13, newton = list(conv.tol = 1e-11))
  tight <- suppressWarnings(fit_case(set_args(spec, control = !!control), data, formula, weights))
  list(
    data = data, formula = formula, mode = mode, family = family, method = method, select = select, gamma = gamma, weights = weights,
    default = as.vector(predict(fit_case(spec, data, formula, weights)$fit, get_rows(data))),
    link = as.vector(predict(tight$fit, get_rows(data))), criterion = unname(tight$fit$gcv.ubre),
    conf_int = flatten(predict(tight, get_rows(data), "conf_int", std_error = TRUE)),
    tidy = tidy(tight), parametric = tidy(tight, parametric = TRUE, conf.int = TRUE), glance = glance(tight)
  )
}
gams <- list(
  gam_case("mtcars", "mpg ~ s(wt) + s(hp, k = 5) + am"),
  gam_case("mtcars", "mpg ~ s(disp, bs = 'cr', k = 6) + s(qsec) + factor(cyl)", method = "REML"),
  gam_case("sim", "y ~ s(a, bs = 'cr') + s(b, k = 20) + s(c) + f", method = "REML", select = TRUE, gamma = 1.5),
  gam_case("sim", "y ~ s(a) + s(b, bs = 'cr') + f + s(d, by = f)", gamma = 1.4, weights = "w"),
  gam_case("sim", "y ~ s(a) + s(b, by = c) + o + s(d, by = o, k = 5)", method = "REML", weights = "w"),
  gam_case("sim", "y ~ s(a, d) + s(b, k = 5, fx = TRUE)"),
  gam_case("sim", "y ~ s(a, d, k = 20) + s(b, m = 3)", method = "REML", select = TRUE),
  gam_case("sim", "y ~ s(a, c, d, k = 40) + offset(b / 100)"),
  gam_case("sim", "y ~ s(a) + s(d) + s(a, d, k = 15)", method = "REML"),
  gam_case("sim", "two ~ s(a) + s(b) + f", "classification"),
  gam_case("sim", "two ~ s(a) + s(b, bs = 'cr') + s(c)", "classification", method = "REML", select = TRUE),
  gam_case("sim", "two ~ s(a) + s(d, by = f, k = 5) + f", "classification", gamma = 2, weights = "k"),
  gam_case("two_class_dat", "Class ~ s(A) + s(B)", "classification", method = "REML", gamma = 0.7),
  gam_case("sim", "count ~ s(a) + s(b) + offset(log(w))", family = "poisson"),
  gam_case("sim", "count ~ s(a, d) + s(b) + f", family = "poisson", method = "REML"),
  gam_case("sim", "y ~ a + f"),
  gam_case("large", "y ~ s(a) + s(d)", select = TRUE),
  gam_case("large", "y ~ s(a, d)", method = "REML")
)

# mgcv's GCV score has rounding error when a smoothing parameter is huge. A QR decomposition of mgcv's own basis,
# stacked below the root of each penalty, does not.
solve_stably <- function(setup, log_sp) {
  roots <- lapply(order(-log_sp), function(index) {
    parts <- eigen(setup$S[[index]], symmetric = TRUE)
    kept <- seq_len(setup$rank[index])
    root <- matrix(0, length(kept), ncol(setup$X))
    root[, setup$off[index] - 1 + seq_along(parts$values)] <- t(parts$vectors[, kept]) * sqrt(parts$values[kept] * exp(log_sp[index]))
    root
  })
  basis <- tail(qr.Q(qr(rbind(do.call(rbind, roots), setup$X), LAPACK = TRUE)), setup$n)
  link <- drop(basis %*% crossprod(basis, setup$y))
  list(criterion = setup$n * sum((setup$y - link)^2) / (setup$n - sum(basis^2))^2, df = sum(basis^2), link = unname(link[shown]))
}
gam_limit_case <- function(data, formula, select = FALSE) {
  setup <- gam(as.formula(formula), data = sets[[data]], select = select, fit = FALSE)
  tight <- gam(G = setup, control = gam.control(epsilon = 1e-12, mgcv.tol = 1e-13))
  start <- log(gam(G = setup)$sp)
  is_finite <- abs(start) < 10
  solve_at <- function(values) solve_stably(setup, replace(30 * sign(start), is_finite, values))
  compute_score <- function(values) log(solve_at(values)$criterion)
  compute_gradient <- function(values) apply(1e-3 * diag(length(values)), 1, \(step) compute_score(values + step) - compute_score(values - step)) / 2e-3
  values <- start[is_finite]
  for (step in 1:6) values <- values - solve(optimHess(values, compute_score, compute_gradient), compute_gradient(values))
  list(
    data = data, formula = formula, select = select, minimum = solve_at(values),
    reported_criterion = unname(tight$gcv.ubre), recomputed_criterion = solve_stably(setup, log(tight$sp))$criterion
  )
}
gam_limits <- list(
  gam_limit_case("concrete", "compressive_strength ~ s(cement) + s(log(age), k = 6) + s(water, bs = 'cr') + fly_ash"),
  gam_limit_case("sim", "y ~ s(a) + s(b) + s(c) + f", select = TRUE)
)

pls_case <- function(data, formula, mode, num_comp = NULL, predictor_prop = NULL, scale = TRUE) {
  spec <- parsnip::pls(mode, !!predictor_prop, !!num_comp) |> set_engine("mixOmics", scale = !!scale, tol = 1e-20, max.iter = 1000)
  fitted <- fit_case(spec, data, formula, NULL)
  answer <- list(
    data = data, formula = formula, mode = mode, num_comp = num_comp, predictor_prop = predictor_prop, scale = scale,
    values = predict(fitted, get_rows(data), if (mode == "regression") "numeric" else "prob"),
    classes = if (mode != "regression") as.integer(predict(fitted, sets[[data]])$.pred_class)
  )
  class(fitted$fit) <- "mixo_spls" # the class that plsmod expects, which mixOmics 6.3 does not set
  c(answer, list(tidy = tidy(fitted$fit)))
}
partial <- list(
  pls_case("mtcars", "mpg ~ .", "regression"), pls_case("mtcars", "mpg ~ .", "regression", 3, 0.5),
  pls_case("sim", "y ~ a + b + c + d + f", "regression", 2, scale = FALSE),
  pls_case("iris", "Species ~ .", "classification", 2), pls_case("iris", "Species ~ .", "classification", 3, 0.6),
  pls_case("cells", "class ~ .", "classification", 4, 0.3)
)

glmer_case <- function(model, formula, weights = NULL) {
  control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = list(rhoend = 1e-10))
  fitted <- fit_case(get(model)() |> set_engine("glmer", control = !!control), "sim", formula, weights)
  default <- fit_case(get(model)(engine = "glmer"), "sim", formula, weights)
  components <- as.data.frame(lme4::VarCorr(fitted$fit), order = "lower.tri")
  list(
    model = model, formula = formula, weights = weights, fixed = unname(coef(summary(fitted$fit))), ran_pars = I(components$sdcor),
    default = unname(lme4::fixef(default$fit)), link = unname(predict(fitted$fit, get_rows("sim"))),
    values = predict(fitted, get_rows("sim"), if (model == "logistic_reg") "prob" else "numeric"),
    glance = c(logLik(fitted$fit), AIC(fitted$fit), BIC(fitted$fit), deviance(fitted$fit), df.residual(fitted$fit))
  )
}
mixed <- list(
  glmer_case("logistic_reg", "event ~ d + c + (1 | g)"), glmer_case("logistic_reg", "event ~ d + f + (d | g) + (1 | h)"),
  glmer_case("logistic_reg", "event ~ d + (d || g)", "k"), glmer_case("poisson_reg", "visits ~ d + c + offset(log(w)) + (d | g)"),
  glmer_case("poisson_reg", "visits ~ d + (1 | g) + (1 | h) + (1 | subject)"), glmer_case("poisson_reg", "visits ~ d + (1 | g / f)", "k")
)

gee_case <- function(model, formula, corstr, Mv = 1) {
  invisible(capture.output(fitted <- suppressMessages(fit_case(get(model)() |> set_engine("gee", corstr = !!corstr, Mv = !!Mv), "sim", formula, NULL))))
  list(
    model = model, formula = formula, corstr = corstr, Mv = Mv, estimate = unname(coef(fitted$fit)),
    naive = unname(sqrt(diag(fitted$fit$naive.variance))), robust = unname(sqrt(diag(fitted$fit$robust.variance))),
    scale = fitted$fit$scale, correlation = fitted$fit$working.correlation[1, ],
    values = predict(fitted, get_rows("sim"), if (model == "logistic_reg") "prob" else "numeric")
  )
}
marginal <- list(
  gee_case("linear_reg", "score ~ d + f + id_var(g)", "independence"), gee_case("linear_reg", "score ~ d + f + id_var(g)", "exchangeable"),
  gee_case("linear_reg", "score ~ d + c + id_var(g)", "AR-M"), gee_case("linear_reg", "score ~ d + id_var(subject)", "AR-M", 2),
  gee_case("linear_reg", "score ~ d + id_var(panel)", "stat_M_dep", 2), gee_case("linear_reg", "score ~ d + id_var(subject)", "unstructured"),
  gee_case("logistic_reg", "event ~ d + c + id_var(g)", "exchangeable"), gee_case("poisson_reg", "visits ~ d + id_var(g)", "AR-M"),
  gee_case("poisson_reg", "visits ~ d + c + id_var(panel)", "unstructured")
)

rlm_case <- function(data, formula, psi = "huber", weights = NULL, ...) {
  arguments <- list(as.formula(formula), sets[[data]], psi = getExportedValue("MASS", paste0("psi.", psi)), ...)
  if (!is.null(weights)) arguments$weights <- sets[[data]][[weights]]
  fitted <- do.call(MASS::rlm, arguments)
  list(
    data = data, formula = formula, weights = weights, arguments = list(psi = psi, ...),
    tidy = tidy(fitted, conf.int = TRUE), glance = flatten(glance(fitted)), values = unname(predict(fitted, get_rows(data)))
  )
}
robust <- list(
  rlm_case("mtcars", "mpg ~ wt + hp"), rlm_case("sim", "score ~ d + f", "bisquare"), rlm_case("sim", "score ~ d + c", "hampel"),
  rlm_case("sim", "score ~ d + f", weights = "w"), rlm_case("sim", "score ~ d", k = 2, acc = 1e-8),
  rlm_case("sim", "score ~ d", "bisquare", c = 4)
)

nls_case <- function(data, formula, start, weights = NULL, conf.int = TRUE, ...) {
  arguments <- list(as.formula(formula), sets[[data]], start, ...)
  if (!is.null(weights)) arguments$weights <- sets[[data]][[weights]]
  fitted <- do.call(nls, arguments)
  list(
    data = data, formula = formula, start = start, weights = weights, arguments = list(...),
    tidy = tidy(fitted, conf.int = conf.int), glance = glance(fitted), values = predict(fitted, get_rows(data))
  )
}
nonlinear <- list(
  nls_case("mtcars", "mpg ~ k / wt + b", list(k = 1, b = 0)), nls_case("mtcars", "log(mpg) ~ a + b * exp(-r * wt)", list(a = 2, b = 2, r = 0.3), conf.int = FALSE),
  nls_case("sim", "growth ~ top * c / (half + c) + shift * (f == 'v')", list(top = 5, half = 1, shift = 0), "w"),
  nls_case("sim", "growth ~ top * (1 - exp(-rate * c))", list(top = 3, rate = 3)),
  nls_case("sim", "growth ~ top * c / (half + c)", list(top = 5, half = 1), conf.int = FALSE, algorithm = "port", lower = c(0, 0.8))
)

skewed_intervals <- unname(suppressMessages(confint(nls(log(mpg) ~ a + b * exp(-r * wt), mtcars, list(a = 2, b = 2, r = 0.3)))))

counts_case <- function(formula, family, weights = NULL) {
  fitted <- do.call(glm, list(as.formula(formula), family, sim, weights = if (!is.null(weights)) sim[[weights]]))
  list(
    formula = formula, family = family, weights = weights, tidy = suppressMessages(tidy(fitted, conf.int = TRUE)), glance = glance(fitted),
    values = unname(predict(fitted, get_rows("sim"), type = "response"))
  )
}
counts <- list(
  counts_case("cbind(hits, trials - hits) ~ a + f", "binomial"), counts_case("cbind(hits, trials - hits) ~ a + f", "binomial", "k"),
  counts_case("cbind(hits, count) ~ b", "quasibinomial")
)
counts_gam <- as.vector(predict(gam(cbind(hits, trials - hits) ~ s(a) + s(b), binomial, sim, method = "REML"), get_rows("sim"), type = "response"))

freeze(
  list(
    sim = sim, shown = shown - 1, gam = gams, pls = partial, glmer = mixed, gee = marginal, rlm = robust, nls = nonlinear,
    counts = counts, counts_gam = counts_gam, gam_limits = gam_limits, skewed_intervals = skewed_intervals
  ),
  "statistical_models"
)
