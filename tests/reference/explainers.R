# Needs an R with DALEX: micromamba create -p DIR -c conda-forge r-dalex r-jsonlite r-tidymodels
source("freeze.R")

homes <- as.data.frame(transmute(Sacramento, price = log10(price), type, beds, sqft, latitude))
model <- lm(price ~ type * latitude + beds * log(sqft), homes)
linear <- DALEX::explain(model, homes[-1], homes$price, label = "lm", verbose = FALSE)
pairs <- as.data.frame(two_class_dat)
logistic <- DALEX::explain(glm(Class ~ A * B, binomial, pairs), pairs[1:2], as.numeric(pairs$Class == "Class2"),
  label = "glm", verbose = FALSE)
seeded <- function(result) {
  set.seed(7)
  result
}
plain <- function(x) data.frame(lapply(x, function(v) if (is.factor(v)) as.character(v) else v), check.names = FALSE)

freeze(lapply(list(
  break_down = DALEX::predict_parts(linear, homes[120, ]),
  ordered = DALEX::predict_parts(linear, homes[120, ], order = c("beds", "type", "latitude", "sqft")),
  shap = seeded(DALEX::predict_parts(linear, homes[120, ], type = "shap", B = 6)),
  sampled = seeded(DALEX::predict_parts(logistic, pairs[5, ], N = 100)),
  parts = seeded(DALEX::model_parts(linear)),
  ratio = seeded(DALEX::model_parts(linear, type = "ratio", N = 200, B = 3,
    variable_groups = list(size = c("beds", "sqft"), place = "latitude"))),
  auc = seeded(DALEX::model_parts(logistic, B = 2)),
  profile = DALEX::predict_profile(linear, homes[1:2, ], variables = c("latitude", "beds"), grid_points = 7),
  partial = seeded(DALEX::model_profile(linear, c("latitude", "beds"), N = 50, grid_points = 11))$agr_profiles,
  grouped = seeded(DALEX::model_profile(linear, "latitude", N = 300, groups = "type", grid_points = 5))$agr_profiles,
  categories = seeded(DALEX::model_profile(linear, "type"))$agr_profiles
), plain), "explainers")
