# The curves under probably's calibrators. Needs mgcv and nnet alone: conda-forge's r-mgcv, r-nnet, r-jsonlite.
library(mgcv)
set.seed(8)
grid <- seq(0, 1, by = 0.05)
curves <- lapply(c(40, 150, 600), function(n) {
  x <- round(rbeta(n, 0.8, 0.9), 4)
  event <- rbinom(n, 1, plogis(0.5 + 2 * sin(5 * x) + 3 * (x - 0.5)))
  y <- round(sin(5 * x) + x + rnorm(n, sd = 0.3), 4)
  at <- function(model) as.vector(predict(model, data.frame(x = grid), type = "response"))
  spline <- gam(event ~ s(x), family = binomial)
  list(
    x = x, event = event, y = y, logistic_spline = at(spline), logistic = at(glm(event ~ x, family = binomial)),
    std_error = as.vector(predict(spline, data.frame(x = grid), se.fit = TRUE)$se.fit),
    linear_spline = at(gam(y ~ s(x))), linear = at(lm(y ~ x))
  )
})
shares <- prop.table(matrix(sample(1:50, 600, TRUE), 200), 1)
class <- apply(shares^2, 1, function(p) sample(3, 1, prob = p))
model <- nnet::multinom(factor(class) ~ shares[, 1:2], trace = FALSE, reltol = 1e-14, maxit = 1000)
intervals <- t(sapply(0:10, function(k) suppressWarnings(prop.test(k, 10, conf.level = 0.9))$conf.int))
answers <- list(
  grid = grid, curves = curves, intervals = intervals,
  multinomial = list(shares = shares, class = class, fitted = unname(fitted(model)))
)
file <- gzfile(file.path("answers", "calibrators.json.gz"), "w")
writeLines(jsonlite::toJSON(answers, digits = I(12)), file)
close(file)
