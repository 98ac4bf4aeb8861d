# Needs the latest R environment, with DALEX and xgboost.
source("freeze.R")

homes <- as.data.frame(transmute(Sacramento, price = log10(price), type, beds, sqft, latitude))
model <- lm(price ~ type * latitude + beds * log(sqft), homes)
linear <- DALEX::explain(model, homes[-1], homes$price, label = "lm", verbose = FALSE)
plain <- function(x) data.frame(lapply(x, function(v) if (is.factor(v)) as.character(v) else v), check.names = FALSE)
accumulate_profile <- function(...) {
  set.seed(7)
  plain(DALEX::model_profile(linear, ..., type = "accumulated")$agr_profiles)
}
leave_out <- function(...) lapply(leave_var_out_formulas(..., data = mtcars), function(x) labels(terms(x, data = mtcars)))

cars <- as.matrix(mtcars[c("wt", "hp", "qsec")])
boosted <- fit(boost_tree("regression", trees = 5), mpg ~ wt + hp + qsec, mtcars)

freeze(list(
  tree_shap = unname(predict(extract_fit_engine(boosted), cars, predcontrib = TRUE)),
  accumulated = accumulate_profile(c("latitude", "beds"), N = 50, grid_points = 6),
  span = accumulate_profile("latitude", N = 50, grid_points = 6, span = 0.1),
  grouped = accumulate_profile("latitude", N = 300, groups = "type", grid_points = 4),
  categories = accumulate_profile("type", N = NULL),
  formulas = list(
    dot = leave_out(mpg ~ .), interactions = leave_out(mpg ~ (wt + hp + cyl)^2),
    functions = leave_out(mpg ~ wt + log(hp) + I(wt^2) + wt:cyl, full_model = FALSE)
  )
), "result_tools")
