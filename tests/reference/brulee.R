# Needs the "latest" R environment with brulee 1.3.1 and torch 0.17.0 on the library path.
source("freeze.R")
library(brulee)

formulas <- c(
  concrete = "compressive_strength ~ .",
  two_class_dat = "Class ~ .",
  hpc_data = "class ~ compounds + input_fields + iterations + num_pending + hour"
)

# Of the first 600 rows, every third is a test row. Returns the predictions after each of `seeds`.
predict_case <- function(name, model, args, engine_args, seeds) {
  data <- as.data.frame(getExportedValue("modeldata", name))[1:600, ]
  is_test <- seq_len(600) %% 3 == 0
  mode <- if (name == "concrete") "regression" else "classification"
  spec <- do.call(set_engine, c(list(do.call(model, c(list(mode = mode), args)), "brulee"), engine_args))
  preprocessor <- recipe(as.formula(formulas[[name]]), data) |> step_normalize(all_predictors())
  lapply(seeds, function(seed) {
    set.seed(seed)
    fitted <- fit(workflow(preprocessor, spec), data[!is_test, ])
    list(predictions = predict(fitted, data[is_test, ], type = if (mode == "regression") "numeric" else "prob"),
         truth = data[[all.vars(as.formula(formulas[[name]]))[1]]][is_test])
  })
}

describe_case <- function(name, model, args, engine_args) {
  list(data = name, formula = formulas[[name]], model = model, args = args, engine_args = engine_args)
}

# Without validation rows, a linear model converges to an optimum that does not depend on the seed.
run_optimum <- function(name, model, ..., engine_args = list()) {
  engine_args <- c(engine_args, validation = 0)
  result <- predict_case(name, model, list(...), engine_args, 1)[[1]]
  c(describe_case(name, model, list(...), engine_args), list(predictions = result$predictions[1:20, ]))
}

# The test error, which is the RMSE or the Brier score, after each of 15 seeds.
run_spread <- function(name, model, ..., engine_args = list()) {
  errors <- sapply(predict_case(name, model, list(...), engine_args, 1:15), function(result) {
    if (is.numeric(result$truth)) return(rmse_vec(result$truth, result$predictions$.pred))
    sum((as.matrix(result$predictions) - model.matrix(~ 0 + result$truth))^2) / length(result$truth) / 2
  })
  c(describe_case(name, model, list(...), engine_args), list(errors = errors))
}

freeze(list(
  optima = list(
    run_optimum("concrete", "linear_reg"),
    run_optimum("concrete", "linear_reg", penalty = 0.3),
    run_optimum("concrete", "linear_reg", penalty = 0.3, mixture = 0.5),
    run_optimum("concrete", "linear_reg", penalty = 0.1, mixture = 1),
    run_optimum("two_class_dat", "logistic_reg"),
    run_optimum("two_class_dat", "logistic_reg", penalty = 0.1),
    run_optimum("two_class_dat", "logistic_reg", penalty = 0.01, mixture = 0.5),
    run_optimum("two_class_dat", "logistic_reg", penalty = 0.01, engine_args = list(class_weights = 3)),
    run_optimum("hpc_data", "multinom_reg", penalty = 0.05),
    run_optimum("hpc_data", "multinom_reg", penalty = 0.01, engine_args = list(class_weights = 4))
  ),
  spreads = list(
    run_spread("concrete", "linear_reg"),
    run_spread("two_class_dat", "logistic_reg"),
    run_spread("two_class_dat", "logistic_reg", engine_args = list(optimizer = "SGD", learn_rate = 0.1)),
    run_spread("hpc_data", "multinom_reg"),
    run_spread("concrete", "mlp"),
    run_spread("concrete", "mlp", hidden_units = 10, activation = "tanh", penalty = 0.01, learn_rate = 0.1),
    run_spread("concrete", "mlp", hidden_units = 10, dropout = 0.2, epochs = 30),
    run_spread("concrete", "mlp", hidden_units = 10, epochs = 20,
               engine_args = list(optimizer = "SGD", batch_size = 32L, momentum = 0.5)),
    run_spread("concrete", "mlp", hidden_units = 10, epochs = 20, activation = "elu",
               engine_args = list(optimizer = "ADAMw", batch_size = 64L)),
    run_spread("two_class_dat", "mlp"),
    run_spread("two_class_dat", "mlp", hidden_units = 8, epochs = 10,
               engine_args = list(optimizer = "RMSprop", batch_size = 64L, rate_schedule = "decay_time")),
    run_spread("hpc_data", "mlp", hidden_units = 8, epochs = 30, activation = "sigmoid"),
    run_spread("hpc_data", "mlp", hidden_units = 8, epochs = 10, learn_rate = 0.05,
               engine_args = list(optimizer = "Adagrad", batch_size = 64L))
  )
), "brulee")
