# The rows that themis 1.1.0 gives for each balancing step under a fixed seed.
source("freeze.R")
library(themis)
stopifnot(packageVersion("themis") == "1.1.0")
set.seed(7)

data <- tibble(
  row = 0:89, x1 = round(rnorm(90), 6), x2 = round(runif(90), 6), w = sample(1:4, 90, TRUE),
  class = factor(sample(rep(c("b", "c", "a"), c(53, 12, 25))), c("b", "c", "a"))
)

run_step <- function(name, ratio, seed, weighted = FALSE, ...) {
  training <- if (weighted) mutate(data, w = frequency_weights(w)) else select(data, -w)
  if (name == "step_smote") training$row <- NULL
  options <- list(ratio, seed = seed, ...)
  names(options)[1] <- if (name == "step_downsample") "under_ratio" else "over_ratio"
  steps <- exec(name, recipe(class ~ ., training), "class", !!!options)
  baked <- bake(prep(steps), NULL)
  list(name = name, options = options, weighted = weighted, baked = select(baked, any_of(c("row", "x1", "x2", "class"))))
}

cases <- expand_grid(name = c("step_downsample", "step_upsample"), ratio = c(1, 0.3, 0.5, 0.9, 1.3, 2.9), weighted = c(FALSE, TRUE))
smote_cases <- tibble(name = "step_smote", ratio = c(1, 0.3, 0.5, 0.9, 1.5), neighbors = c(5, 2, 1, 3, 5))
freeze(list(
  data = data,
  cases = c(pmap(mutate(cases, seed = row_number()), run_step), pmap(mutate(smote_cases, seed = row_number()), run_step))
), "balancing")
