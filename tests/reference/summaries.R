# The text that summary() prints for lm and glm fits.
source("freeze.R")
options(useFancyQuotes = TRUE, width = 80)

cars <- mtcars
rownames(cars) <- NULL
cars <- transform(
  cars,
  cylinders = factor(cyl), double_wt = 2 * wt, tiny = mpg * 1e-7, huge = mpg * 1e8,
  gaps = replace(hp, c(2, 9, 20), NA), one_gap = replace(hp, 3, NA), zero_weights = replace(carb, c(1, 5), 0),
  near_line = 3 + 2 * wt + qsec / 1e4, equal_weights = 2,
  a_predictor_whose_name_is_long_enough_to_wrap_the_table = drat
)

cases <- list()
add_case <- function(name, formula, family = NULL, weights = NULL, rows = 32) {
  data <- head(cars, rows)
  call <- if (is.null(family)) call("lm", formula) else call("glm", formula, str2lang(family))
  call$data <- quote(data)
  if (!is.null(weights)) call$weights <- as.name(weights)
  text <- capture.output(print(summary(suppressWarnings(eval(call)))))
  cases[[name]] <<- list(
    formula = deparse1(formula), family = family, weights = weights, rows = rows, text = paste(text, collapse = "\n")
  )
}

add_case("simple", mpg ~ wt)
add_case("all_stars", mpg ~ wt + qsec + am + hp)
add_case("no_stars", qsec ~ 0 + I(drat - 3.6))
add_case("only_dots", mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb)
add_case("interaction", log(mpg) ~ cylinders * wt)
add_case("polynomial", mpg ~ poly(hp, 3))
add_case("intercept_only", mpg ~ 1)
add_case("no_intercept", mpg ~ 0 + cylinders)
add_case("no_coefficients", mpg ~ 0)
add_case("aliased", mpg ~ wt + double_wt + hp)
add_case("weights", mpg ~ wt + hp, weights = "carb")
add_case("equal_weights", mpg ~ wt, weights = "equal_weights")
add_case("zero_weights", mpg ~ wt, weights = "zero_weights")
add_case("omitted", mpg ~ wt + gaps)
add_case("one_omitted", mpg ~ one_gap)
add_case("offset", mpg ~ wt + offset(qsec))
add_case("tiny", tiny ~ wt + disp)
add_case("huge", huge ~ wt + disp)
add_case("mixed_scales", mpg ~ I(disp^2) + I(wt / 1000))
add_case("near_line", near_line ~ wt)
add_case("few_rows", mpg ~ wt, rows = 7)
add_case("few_rows_with_gap", mpg ~ wt + one_gap, rows = 8)
add_case("few_rows_wrapped", mpg ~ wt + hp + disp + drat + qsec + carb + gear + vs + am, rows = 14)
add_case("saturated", mpg ~ wt + qsec, rows = 3)
add_case("long_name", mpg ~ wt + a_predictor_whose_name_is_long_enough_to_wrap_the_table)
add_case("long_call", mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb + I(wt^2) + I(hp^2) + log(disp) + sqrt(qsec) + cyl:disp + hp:drat + wt:qsec + vs:am + gear:carb, weights = "carb")
add_case("binomial", am ~ wt, "binomial")
add_case("probit", vs ~ mpg + gaps, 'binomial(link = "probit")')
add_case("binomial_aliased", am ~ wt + double_wt, "binomial")
add_case("binomial_weights", am ~ wt, "binomial", "carb")
add_case("binomial_no_stars", am ~ qsec, "binomial")
add_case("quasibinomial", vs ~ mpg, "quasibinomial")
add_case("poisson", carb ~ cylinders + hp + offset(log(gear)), "poisson")
add_case("poisson_large", hp ~ wt, "poisson", "hp")
add_case("poisson_zero_weights", gear ~ wt, "poisson", "zero_weights")
add_case("poisson_intercept_only", carb ~ 1, "poisson")
add_case("quasipoisson", hp ~ wt + cylinders, "quasipoisson")
add_case("gaussian", mpg ~ wt + one_gap, "gaussian")
add_case("gaussian_huge", huge ~ wt, "gaussian")
add_case("gaussian_no_intercept", mpg ~ 0 + wt, "gaussian")
add_case("gamma", mpg ~ wt + hp, "Gamma")
add_case("gamma_log", mpg ~ wt, 'Gamma(link = "log")')
add_case("inverse_gaussian", mpg ~ wt, "inverse.gaussian")
add_case("few_df_glm", mpg ~ wt + hp + qsec, "gaussian", rows = 12)
add_case("no_coefficients_glm", am ~ 0, "binomial")
add_case("few_rows_weights", mpg ~ wt, weights = "zero_weights", rows = 8)

# Outcomes and predictors of many magnitudes exercise the choice of decimals and notation.
set.seed(1)
for (index in 1:60) {
  x <- paste0(strrep("x", sample(50, 1)), index)
  y <- paste0("y", index)
  noise <- rnorm(32, sd = 10^runif(1, -3, 1))
  cars[[x]] <- signif(cars$wt * 10^runif(1, -4, 4), 6)
  cars[[y]] <- signif((rnorm(1) + rnorm(1) * cars$wt + noise) * 10^runif(1, -6, 7), 6)
  add_case(y, reformulate(c(x, "qsec"), y), if (index %% 4 == 0) "gaussian")
}

freeze(list(data = cars, cases = cases), "summaries")
