# Needs the "latest" R environment: desirability2, embed and filtro.
source("freeze.R")
library(desirability2)
library(embed)
set.seed(1)

x <- c(round(rnorm(12, 5, 2), 2), NA, 3, 5, 8)
functions <- tibble(
  x = x,
  max = d_max(x, 3, 8, scale = 2),
  max_data = d_max(x, use_data = TRUE, missing = 0.2),
  min = d_min(x, 3, 8, scale = 0.5),
  min_data = d_min(x, low = 2, use_data = TRUE),
  target = d_target(x, 3, 5, 8, scale_low = 2, scale_high = 0.3),
  target_data = d_target(x, use_data = TRUE),
  box = d_box(x, 3, 5),
  overall = d_overall(max_data, min, target_data),
  overall_mean = d_overall(max_data, min, box, geometric = FALSE, tolerance = 0.1)
)

set.seed(1)
folds <- vfold_cv(mtcars, 3)
results <- tune_grid(decision_tree("regression", min_n = tune()), mpg ~ ., folds, grid = tibble(min_n = c(2, 5, 10, 20)))
shown <- show_best_desirability(
  results, minimize(rmse), maximize(rsq, scale = 2), target(min_n, low = 1, target = 5, high = 30),
  constrain(rsq + rmse, low = 0, high = 10), n = 3
)

freeze(list(
  functions = functions, shown = shown,
  woe = dictionary(mutate(mtcars, am = factor(am), cyl = factor(cyl)), "am", cyl, Laplace = 1.5),
  ames_scores = filtro::ames_scores_results
), "extension_packages")
