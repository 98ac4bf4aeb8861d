# The best score that R's iterative searches reach on two problems, for each of ten seeds.
source("freeze.R")
library(finetune)
mixes <- as.data.frame(modeldata::concrete)[seq(1, 1030, by = 3), ]
shapes <- as.data.frame(modeldata::cells)[1:400, 2:10]
problems <- list(
  svm = list(
    spec = svm_rbf(mode = "regression", cost = tune(), rbf_sigma = tune()),
    formula = compressive_strength ~ ., data = mixes, metric = metric_set(rmse)
  ),
  knn = list(
    spec = nearest_neighbor(mode = "classification", neighbors = tune(), dist_power = tune()),
    formula = class ~ ., data = shapes, metric = metric_set(roc_auc)
  )
)
runs <- list()
for (name in names(problems)) {
  problem <- problems[[name]]
  flow <- workflow(problem$formula, problem$spec)
  ranges <- extract_parameter_set_dials(flow)
  if (name == "knn") ranges <- update(ranges, neighbors = neighbors(c(1, 150)))
  set.seed(100)
  folds <- vfold_cv(problem$data, v = 2)
  for (seed in 1:10) {
    set.seed(seed)
    bayes <- tune_bayes(flow, folds, iter = 10, initial = 5, param_info = ranges, metrics = problem$metric)
    set.seed(seed)
    quiet <- control_sim_anneal(verbose_iter = FALSE)
    anneal <- tune_sim_anneal(flow, folds, iter = 20, param_info = ranges, metrics = problem$metric, control = quiet)
    best <- function(results) show_best(results, metric = names(attr(problem$metric, "metrics")), n = 1)$mean
    runs[[length(runs) + 1]] <- data.frame(problem = name, seed = seed, bayes = best(bayes), anneal = best(anneal))
    print(runs[[length(runs)]], digits = 10)
  }
}
freeze(list(runs = bind_rows(runs)), "search_quality")
