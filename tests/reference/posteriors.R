# rstanarm's posteriors: the models behind perf_mod(), the stan engines and step_lencode_bayes().
source("freeze.R")
suppressPackageStartupMessages(library(rstanarm))

summarise_draws <- function(draws) {
  over <- function(f, ...) unname(apply(draws, 2, f, ...))
  tibble(
    term = colnames(draws), mean = over(mean), median = over(median), sd = over(sd), mad = over(mad),
    lower = over(quantile, 0.05), upper = over(quantile, 0.95),
    ess = over(function(x) min(posterior::ess_bulk(matrix(x, ncol = 4)), posterior::ess_tail(matrix(x, ncol = 4))))
  )
}

set.seed(1)
scores <- function(ids, means, between, within) {
  shared <- rnorm(nrow(ids), sd = between)
  bind_cols(ids, map(means, \(m) signif(m + shared + rnorm(nrow(ids), sd = within), 6)))
}
folds <- tibble(id = sprintf("Fold%02d", 1:10))
rsq <- scores(folds, c(forest = 0.83, basic = 0.79, interact = 0.793, splines = 0.8), 0.03, 0.008)
rmse <- scores(folds, c(forest = 27500, basic = 30000, splines = 29000), 3000, 900)
repeated <- scores(crossing(id = paste0("Repeat", 1:3), id2 = paste0("Fold", 1:5)), c(a = 0.8, b = 0.81), 0.02, 0.01)
gaps <- rsq
gaps$basic[c(2, 7)] <- NA

compare <- function(wide, formula = statistic ~ model + (1 | id), forward = identity, back = identity, ...) {
  long <- pivot_longer(wide, -starts_with("id"), names_to = "model", values_to = "statistic")
  fit <- stan_glmer(formula, mutate(long, statistic = forward(statistic)), iter = 5000, seed = 1, refresh = 0, ...)
  new <- distinct(long, model, .keep_all = TRUE) |> mutate(statistic = 0)
  means <- back(posterior_epred(fit, new, re.form = NA))
  colnames(means) <- new$model
  summarise_draws(cbind(means, difference = means[, 1] - means[, 2], as.matrix(fit, pars = "sigma")))
}
at_mean <- function() list(gamma = array(29000), aux_unscaled = 0.3)
comparisons <- list(
  rsq = compare(rsq),
  rsq_cauchy = compare(rsq, prior_intercept = student_t(df = 1)),
  rmse = compare(rmse),
  rmse_cauchy = compare(rmse, prior_intercept = student_t(df = 1), init = at_mean),
  tight = compare(rsq, prior = normal(0, 0.004), prior_intercept = normal(0.75, 0.02), prior_aux = exponential(500)),
  logit = compare(rsq, forward = qlogis, back = plogis),
  gaps = compare(gaps),
  repeated = compare(repeated, statistic ~ model + (1 | id2 / id)),
  hetero = compare(rsq[1:3], statistic ~ model + (model + 0 | id), adapt_delta = 0.99)
)

n <- 72
rows <- tibble(x = round(rnorm(n, 50, 10), 2), k = factor(sample(c("a", "b", "c"), n, TRUE)), t = round(rnorm(n), 2),
               g = factor(sample(LETTERS[1:8], n, TRUE)), h = factor(sample(letters[1:5], n, TRUE)),
               w = sample(1:3, n, TRUE), exposure = round(runif(n, 1, 3), 2)) |>
  mutate(eta = (x - 50) / 12 + (k == "b") + rnorm(8)[g] * 0.8 + t * rnorm(8, sd = 0.4)[g] + rnorm(5, sd = 0.3)[h],
         y = round(200 + 30 * (eta + rnorm(n)), 2), count = rpois(n, exposure * exp(eta / 2)),
         class = factor(ifelse(runif(n) < plogis(eta), "yes", "no")), eta = NULL)
new <- head(rows, 4)
engine <- function(spec, formula, ...) {
  fitted <- fit(set_engine(spec, "stan", iter = 4000, seed = 1, ...), formula, rows)
  types <- c(if (spec$mode == "regression") "numeric" else "prob", "conf_int", "pred_int")
  predicted <- map(set_names(types), \(type) {
    if (endsWith(type, "int")) predict(fitted, new, type, level = 0.9, std_error = TRUE) else predict(fitted, new, type)
  })
  c(list(draws = summarise_draws(as.matrix(fitted$fit))), predicted)
}
direct <- function(fitter, ...) {
  fit <- fitter(..., data = rows, iter = 4000, seed = 1, refresh = 0)
  expected <- posterior_epred(fit, new, offset = if (length(fit$offset)) head(fit$offset, 4))
  list(draws = summarise_draws(as.matrix(fit)), expected = summarise_draws(expected))
}
engines <- list(
  linear = engine(linear_reg(), y ~ x + k),
  heavy = engine(linear_reg(), y ~ x + k, prior = student_t(3, 0, 2), prior_aux = cauchy(0, 5)),
  logistic = engine(logistic_reg(), class ~ x + k),
  poisson = direct(stan_glm, count ~ x + k + offset(log(exposure)), family = poisson()),
  probit = direct(stan_glm, class ~ x + k, family = binomial("probit")),
  slopes = direct(stan_glmer, y ~ x + (t | g) + (1 | h)),
  logistic_groups = direct(stan_glmer, class ~ x + (1 | g), family = binomial()),
  poisson_slopes = direct(stan_glmer, count ~ x + (t | g), family = poisson())
)
encode_levels <- function(...) coef(stan_glmer(..., data = rows, iter = 4000, seed = 1, refresh = 0))$g[[1]]
encodings <- list(y = encode_levels(y ~ (1 | g)), class = -encode_levels(class ~ (1 | g), family = binomial()))

data <- list(rsq = rsq, rmse = rmse, repeated = repeated, gaps = gaps, rows = rows)
freeze(list(data = data, comparisons = comparisons, engines = engines, encodings = encodings), "posteriors")
