# The default seeds and ids that steps draw after set.seed(1).
source("freeze.R")
start <- recipe(mpg ~ ., mtcars)
drawn <- function(name, field) {
  set.seed(1)
  step <- get(name)(start, cyl)$steps[[1]]
  list(step[[field]][[1]], step$id)
}
fields <- c(step_ica = "seed", step_nnmf_sparse = "seed", step_impute_bag = "seed_val")
freeze(Map(drawn, names(fields), fields), "steps_seeds")
