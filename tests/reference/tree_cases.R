# The data and the fitting that trees.R and tree_extensions.R share.
source("freeze.R")

ames <- mutate(ames, Sale_Price = log10(Sale_Price))
# These are not shipped with tidymod, so the answers hold up to 500 rows of each.
unshipped <- lapply(
  list(hpc_data = hpc_data, car_prices = car_prices, mlc_churn = mlc_churn, scat = scat, biomass = biomass[-1]),
  function(data) data[unique(round(seq(1, nrow(data), length.out = 500))), ] |> mutate(across(where(is.character), factor))
)
sets <- list(
  ames = list(ames, "Sale_Price ~ Neighborhood + Gr_Liv_Area + Year_Built + Bldg_Type + Latitude + Longitude"),
  concrete = list(concrete, "compressive_strength ~ ."),
  mtcars = list(mtcars, "mpg ~ ."),
  credit_data = list(credit_data, "Status ~ ."),
  attrition = list(attrition, "MaritalStatus ~ ."),
  penguins = list(penguins, "species ~ ."),
  Sacramento = list(Sacramento, "price ~ city + beds + baths + sqft + type"),
  iris = list(iris, "Species ~ ."),
  two_class_dat = list(two_class_dat, "Class ~ ."),
  hpc_data = list(unshipped$hpc_data, "class ~ ."),
  car_prices = list(unshipped$car_prices, "Price ~ ."),
  mlc_churn = list(unshipped$mlc_churn, "churn ~ ."),
  scat = list(unshipped$scat, "Species ~ ."),
  biomass = list(unshipped$biomass, "HHV ~ .")
)

# Every fourth row is held out. `holes` blanks a different seventh of each predictor.
divide <- function(name, holes = FALSE) {
  data <- as.data.frame(sets[[name]][[1]])
  formula <- as.formula(sets[[name]][[2]])
  outcome <- all.vars(formula)[[1]]
  position <- seq_len(nrow(data)) - 1
  if (holes) for (j in which(names(data) != outcome)) data[[j]][(position + j - 1) %% 7 == 0] <- NA
  train <- data[position %% 4 != 0, ]
  list(
    train = train, test = head(data[position %% 4 == 0, ], 120), formula = formula, outcome = outcome,
    weights = (seq_len(nrow(train)) - 1) %% 5 / 2, mode = if (is.factor(data[[outcome]])) "classification" else "regression"
  )
}

fit_case <- function(model, engine, case, set) {
  spec <- do.call(set_engine, c(list(do.call(model, c(list(mode = set$mode), case$main)), engine), case$options))
  weights <- if (isTRUE(case$weighted)) importance_weights(set$weights)
  if (!is.null(case$seed)) set.seed(case$seed)
  columns <- attr(terms(set$formula, data = set$train), "term.labels")
  # A formula drops incomplete rows before most engines see them, and fit_xy() does not.
  if (isTRUE(case$xy)) return(fit_xy(spec, set$train[columns], set$train[[set$outcome]], case_weights = weights))
  fit(spec, set$formula, set$train, case_weights = weights)
}

predictions <- function(fit, set) {
  if (set$mode == "regression") return(predict(fit, set$test))
  bind_cols(predict(fit, set$test), predict(fit, set$test, type = "prob"))
}
