# Needs the "latest" R environment. The default tuning parameters of every engine, add-on step and adjustment.
source("freeze.R")
source("parameter_defaults.R")

# Returns the tunable() table of each engine. tunable() lists an engine argument only if it is set.
get_engine_tables <- function(engines, packages) {
  for (package in c("parsnip", packages)) suppressPackageStartupMessages(library(package, character.only = TRUE))
  arguments <- list(
    xgboost = c("alpha", "lambda", "scale_pos_weight"), lightgbm = "num_leaves", earth = "nk",
    catboost = c("l2_leaf_reg", "max_leaves"),
    ranger = c("regularization.factor", "regularization.usedepth", "num.random.splits")
  )
  Map(function(model, engine) {
    markers <- sapply(arguments[[engine]], function(name) quote(hardhat::tune()), simplify = FALSE)
    table <- generics::tunable(do.call(set_engine, c(list(get(model)(), engine), markers)))
    # tidymod lacks the split rules that these arguments of ranger configure.
    table[!(engine == "ranger" & table$name %in% c("splitrule", "alpha", "minprop")), ]
  }, names(engines), engines)
}

engines <- c(
  bag_mars = "earth", bag_mlp = "nnet", bag_tree = "rpart", boost_tree = "catboost", boost_tree = "lightgbm",
  boost_tree = "xgboost", cubist_rules = "Cubist", discrim_flexible = "earth", discrim_regularized = "klaR",
  gen_additive_mod = "mgcv", hier_clust = "stats", k_means = "stats", linear_reg = "brulee", linear_reg = "keras",
  logistic_reg = "LiblineaR", logistic_reg = "brulee", mars = "earth", mlp = "brulee", multinom_reg = "brulee",
  naive_Bayes = "klaR", naive_Bayes = "naivebayes", pls = "mixOmics", rand_forest = "randomForest",
  rand_forest = "ranger", rule_fit = "xrf", svm_linear = "LiblineaR"
)
tables <- get_engine_tables(engines, c("baguette", "bonsai", "discrim", "plsmod", "rules", "tidyclust"))
# censored cannot share a process with baguette.
censored_engines <- c(proportional_hazards = "glmnet", survival_reg = "survival")
censored_tables <- callr::r(get_engine_tables, list(censored_engines, "censored"))
models <- Map(defaults, c(tables, censored_tables), c(engines, censored_engines))

get_method_defaults <- function(name) {
  defaults(getS3method("tunable", name, envir = asNamespace("generics"))(list(id = "a")))
}
absent_steps <- paste0("step_", c(
  "cluster_centroids", "discretize_xgb", "embed", "enn", "instance_hardness", "kmeans_smote", "ncl",
  "pca_sparse_bayes", "smogn", "smoten", "svmsmote", "tokenize_bpe"
))
step_methods <- lapply(c("themis", "embed", "textrecipes", "extrasteps", "important"), function(package) {
  ls(asNamespace(package), pattern = "^tunable.step_")
})
steps <- lapply(setdiff(sub("tunable.", "", unlist(step_methods)), absent_steps), get_method_defaults)

invisible(loadNamespace("tailor"))
adjustments <- lapply(
  c("probability_threshold", "equivocal_zone", "numeric_calibration", "probability_calibration", "numeric_range"),
  get_method_defaults
)
freeze(unname(do.call(c, c(models, steps, adjustments))), "tuning_ranges")
