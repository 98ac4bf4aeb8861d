# dials' parameters, the defaults that steps and models give them, and grids after a seed.
source("freeze.R")
source("parameter_defaults.R")
made <- lapply(set_names(getNamespaceExports("dials")), function(name) {
  suppressWarnings(tryCatch(getExportedValue("dials", name)(), error = function(e) NULL))
})
catalog <- lapply(keep(made, inherits, "param"), describe)

retired <- c("step_bagimpute", "step_knnimpute", "step_meanimpute", "step_rollimpute", "step_nnmf")
methods <- setdiff(ls(asNamespace("recipes"), pattern = "^tunable.step_"), paste0("tunable.", retired))
steps <- lapply(methods, function(method) defaults(get(method, asNamespace("recipes"))(list(id = "a"))))
engines <- list(
  linear_reg = "glmnet", logistic_reg = "glmnet", multinom_reg = "glmnet", multinom_reg = "nnet", mars = "earth",
  decision_tree = "rpart", rand_forest = "ranger", boost_tree = "xgboost", nearest_neighbor = "kknn",
  svm_linear = "kernlab", svm_poly = "kernlab", svm_rbf = "kernlab", mlp = "nnet", mlp = "keras"
)
models <- imap(engines, function(engine, model) defaults(tunable(set_engine(get(model)(), engine)), engine))

sets <- list(
  mixed = parameters(penalty(), neighbors(), weight_func(), batch_size(), prune(), dropout()),
  narrow = parameters(list(a = degree_int(), b = prod_degree(), c = cost(c(-1, 1)))),
  listed = parameters(value_set(penalty(), c(-1, -5, -3)), value_set(trees(), c(50, 10)), regularization_factor()),
  pair = parameters(conditional_min_criterion(), num_hash())
)
grids <- lapply(sets, function(set) {
  set.seed(11)
  list(
    regular = grid_regular(set), uneven = grid_regular(set, levels = rep_len(c(4, 2), nrow(set))),
    random = grid_random(set, size = 25), raw = grid_random(set, size = 4, original = FALSE),
    single = grid_space_filling(set, size = 1), filled = grid_space_filling(set, size = 20),
    maximin = grid_space_filling(set, size = 13, type = "max_min_l2"),
    uniform = grid_space_filling(set, size = 100, type = "uniform"),
    latin = grid_space_filling(set, size = 15, type = "latin_hypercube"),
    entropy = grid_space_filling(set, size = 10, type = "max_entropy", iter = 50), after = runif(1)
  )
})
set.seed(3)
finalized <- lapply(list(mtry(), mtry_long(), min_n(), sample_size(), rbf_sigma(), num_comp(c(1, 4))), function(p) {
  describe(finalize(p, mtcars))
})
freeze(list(catalog = catalog, defaults = unname(do.call(c, c(steps, models))), grids = grids, finalized = finalized), "grids")
