# finetune's verdicts on tables of scores, and whole races. Needs BradleyTerry2 on R's library path.
source("freeze.R")
library(finetune)
shapes <- as.data.frame(modeldata::cells)[1:300, 2:8]
knn <- nearest_neighbor(mode = "classification", neighbors = tune(), dist_power = tune())
flow <- workflow(class ~ ., knn)

# A finished search of the right shape, whose scores are then overwritten.
shell <- function(v, repeats) {
  grid <- tibble(neighbors = 1:9, dist_power = 2)
  results <- tune_grid(flow, vfold_cv(shapes, v, repeats), grid = grid, metrics = metric_set(roc_auc))
  results$.order <- seq_len(nrow(results))
  results
}
verdicts <- function(results, candidates, gap, shift, digits) {
  means <- rnorm(candidates, sd = gap)
  scores <- round(means + sapply(rnorm(nrow(results), sd = shift), rnorm, n = candidates), digits)
  for (i in seq_len(nrow(results))) {
    results$.metrics[[i]] <- mutate(results$.metrics[[i]][seq_len(candidates), ], .estimate = scores[, i])
  }
  tested <- function(test, alpha) {
    tryCatch(select(arrange(test(results, alpha), .config), neighbors, upper, pass), error = function(e) NULL)
  }
  alpha <- sample(c(0.01, 0.05, 0.2), 1)
  list(
    scores = scores, alpha = alpha, repeated = "id2" %in% names(results),
    anova = tested(finetune:::test_parameters_gls, alpha), win_loss = tested(finetune:::test_parameters_bt, alpha)
  )
}
set.seed(1)
tables <- list()
for (results in list(shell(3, 1), shell(7, 1), shell(3, 2))) {
  for (candidates in c(2, 4, 9)) for (gap in c(0.5, 4)) for (shift in c(0, 2)) for (digits in c(0, 6)) {
    tables[[length(tables) + 1]] <- verdicts(results, candidates, gap, shift, digits)
  }
}

race <- function(method, seed, v, repeats, metric, ...) {
  set.seed(seed)
  folds <- vfold_cv(shapes, v, repeats)
  grid <- crossing(neighbors = c(1, 3, 9, 27, 60), dist_power = c(1, 2))
  results <- get(method)(flow, folds, grid = grid, metrics = metric_set(!!sym(metric)), control = control_race(...))
  list(
    method = method, seed = seed, v = v, repeats = repeats, metric = metric, control = list(...),
    order = select(as_tibble(results), starts_with("id"), .order),
    all = collect_metrics(results, all_configs = TRUE), finished = collect_metrics(results), path = plot_race(results)$data
  )
}
races <- list(
  race("tune_race_anova", 1, 10, 1, "roc_auc", burn_in = 3),
  race("tune_race_anova", 2, 4, 3, "brier_class", alpha = 0.2, burn_in = 2),
  race("tune_race_anova", 3, 12, 1, "brier_class", alpha = 0.4, num_ties = 2, randomize = FALSE),
  race("tune_race_win_loss", 4, 10, 1, "roc_auc", alpha = 0.15),
  race("tune_race_win_loss", 5, 4, 2, "brier_class", alpha = 0.3, num_ties = 1)
)
freeze(list(tables = tables, races = races), "races")
