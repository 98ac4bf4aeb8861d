# MARS, nearest neighbours, support vectors, networks, naive Bayes and discriminant analysis.
# The discrim package is not used: its engines are called as it calls them.
# Beyond the usual packages, this needs LiblineaR and naivebayes.
source("freeze.R")

problem <- function(data, formula) {
  data <- as.data.frame(na.omit(data[all.vars(terms(formula, data = data))]))
  held <- seq_len(nrow(data)) %% 4 == 0
  list(formula = formula, train = data[!held, ], test = head(data[held, ], 40), weights = seq_len(sum(!held)) %% 3 + 1)
}
problems <- list(
  income = problem(attrition, MonthlyIncome ~ Age + TotalWorkingYears + DailyRate + Department + Education + OverTime),
  riders = problem(Chicago[3001:4200, ], ridership ~ Austin + Belmont + Harlem + temp + humidity + wind),
  bills = problem(penguins, bill_depth_mm ~ bill_length_mm + island + flipper_length_mm + body_mass_g + sex),
  leaves = problem(attrition[1:600, ], Attrition ~ Age + MonthlyIncome + MaritalStatus + DailyRate + OverTime),
  iris = problem(iris, Species ~ .),
  homes = problem(Sacramento, type ~ sqft + price + latitude + longitude),
  islands = problem(penguins, island ~ bill_length_mm + sex + bill_depth_mm + body_mass_g),
  # The solvers were not developed on these.
  rates = problem(
    mutate(attrition, OverTime = OverTime == "Yes"),
    HourlyRate ~ JobSatisfaction + MonthlyRate + WorkLifeBalance + OverTime + DailyRate + Gender
  ),
  debts = problem(credit_data[1:900, ], Amount ~ Price + Time + Job + Age + Records + Income),
  widths = problem(cells[1:700, ], fiber_width_ch_1 ~ area_ch_1 + perim_ch_1 + length_ch_1 + entropy_inten_ch_1 + class),
  loans = problem(credit_data[1001:1900, ], Status ~ Seniority + Income + Records + Amount + Price + Job),
  roles = problem(attrition, JobRole ~ MonthlyIncome + Age + TotalWorkingYears + DailyRate + Gender),
  grades = problem(attrition[1:800, ], Education ~ MonthlyIncome + Age + DailyRate + MaritalStatus)
)
numeric_problems <- c("income", "riders", "bills", "rates", "debts", "widths")
class_problems <- c("leaves", "iris", "homes", "islands", "loans", "roles")

predictions <- function(fitted, p) {
  if (is.numeric(p$train[[1]])) return(predict(fitted, p$test))
  bind_cols(predict(fitted, p$test), predict(fitted, p$test, type = "prob"))
}
with_mode <- function(spec, p) set_mode(spec, if (is.numeric(p$train[[1]])) "regression" else "classification")
through_parsnip <- function(spec, names = c(numeric_problems, class_problems), weighted = FALSE) {
  lapply(problems[names], function(p) {
    set.seed(11)
    weights <- if (weighted) importance_weights(p$weights)
    predictions(fit(with_mode(spec, p), p$formula, p$train, case_weights = weights), p)
  })
}
through_workflow <- function(spec, names) {
  lapply(problems[names], function(p) predictions(fit(workflow(p$formula, with_mode(spec, p)), p$train), p))
}
# `probabilities` gives a matrix with a column for each class.
directly <- function(probabilities, names = class_problems) {
  lapply(problems[names], function(p) {
    set.seed(11)
    classes <- levels(p$train[[1]])
    found <- suppressWarnings(probabilities(p))
    if (NCOL(found) == 1) found <- cbind(1 - found, found)
    colnames(found) <- paste0(".pred_", classes)
    bind_cols(tibble(.pred_class = factor(classes[max.col(found, "first")], classes, ordered = is.ordered(p$train[[1]]))), as_tibble(found))
  })
}
bayes <- function(...) function(p) predict(klaR::NaiveBayes(p$train[-1], p$train[[1]], ...), p$test[-1])$posterior
flexible <- function(...) {
  function(p) predict(mda::fda(p$formula, p$train, method = earth::earth, ...), p$test, type = "posterior")
}
two_class <- c(numeric_problems, "leaves", "loans")
untied <- c(numeric_problems, setdiff(class_problems, "iris"), "grades")
kernels <- c("rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank")

cases <- list(
  mars = through_parsnip(mars(), two_class),
  mars_degree_2 = through_parsnip(mars(prod_degree = 2), two_class),
  mars_weighted = through_parsnip(mars(), c("bills", "leaves", "debts", "widths", "loans"), weighted = TRUE),
  mars_few_terms = through_parsnip(mars(num_terms = 4, prod_degree = 2), two_class),
  mars_none = through_parsnip(mars(num_terms = 6, prune_method = "none"), two_class),
  mars_forward = through_parsnip(mars(num_terms = 6, prod_degree = 2, prune_method = "forward"), numeric_problems),
  mars_exhaustive = through_parsnip(mars(num_terms = 6, prod_degree = 2, prune_method = "exhaustive"), numeric_problems),
  mars_seqrep = through_parsnip(mars(num_terms = 6, prod_degree = 2, prune_method = "seqrep"), numeric_problems),
  mars_options = through_parsnip(
    mars(prod_degree = 3) |>
      set_engine("earth", nk = 31, thresh = 1e-4, minspan = 9, endspan = 4, penalty = 1, fast.k = 12, fast.beta = 0),
    numeric_problems
  ),
  mars_newvar = through_parsnip(mars() |> set_engine("earth", newvar.penalty = 0.2), numeric_problems),
  knn = through_parsnip(nearest_neighbor(), untied),
  knn_manhattan = through_parsnip(nearest_neighbor(neighbors = 12, weight_func = "cos", dist_power = 1), untied),
  knn_power = through_parsnip(nearest_neighbor(neighbors = 9, weight_func = "inv", dist_power = 1.4), untied),
  knn_workflow = through_workflow(nearest_neighbor(neighbors = 8), untied),
  svm_linear = through_parsnip(svm_linear(engine = "kernlab", cost = 0.5)),
  svm_poly = through_parsnip(svm_poly(cost = 2, degree = 2, scale_factor = 0.1)),
  svm_rbf = through_parsnip(svm_rbf()),
  svm_rbf_given = through_parsnip(svm_rbf(cost = 4, rbf_sigma = 0.05, margin = 0.2), numeric_problems),
  svm_workflow = through_workflow(svm_rbf(rbf_sigma = 0.1), setdiff(numeric_problems, "rates")),
  mlp = through_parsnip(mlp(hidden_units = 3, penalty = 0.1, epochs = 15), numeric_problems),
  mlp_skip = through_parsnip(mlp(epochs = 12) |> set_engine("nnet", skip = TRUE, rang = 0.001), numeric_problems),
  # parsnip applies softmax to nnet's probabilities a second time, so nnet is asked itself.
  mlp_classes = directly(function(p) {
    predict(nnet::nnet(p$formula, p$train, size = 3, decay = 0.1, maxit = 15, trace = FALSE), p$test)
  }),
  # parsnip passes no weights to nnet, and garbles multinom's probabilities for two classes.
  mlp_weighted = directly(function(p) {
    arguments <- list(p$formula, p$train, p$weights, size = 2, decay = 0.1, maxit = 15, trace = FALSE)
    predict(do.call(nnet::nnet, arguments), p$test)
  }, c("iris", "loans")),
  multinom = through_parsnip(multinom_reg(), c("iris", "islands", "roles", "homes")),
  multinom_penalty = through_parsnip(multinom_reg(penalty = 0.5), c("iris", "islands")),
  multinom_weighted = directly(function(p) {
    predict(do.call(nnet::multinom, list(p$formula, p$train, p$weights, decay = 0.2, trace = FALSE)), p$test, "probs")
  }, c("islands", "leaves", "loans")),
  svm_cost_of_bad = through_parsnip(
    svm_rbf(rbf_sigma = 0.1) |> set_engine("kernlab", class.weights = c(bad = 3, good = 1)), "loans"
  ),
  svm_unscaled = through_parsnip(
    svm_poly(degree = 2, scale_factor = 0.05) |> set_engine("kernlab", scaled = FALSE), "iris"
  ),
  fda_weighted = directly(function(p) {
    fitted <- do.call(mda::fda, list(p$formula, p$train, p$weights, method = earth::earth))
    predict(fitted, p$test, type = "posterior")
  }, c("islands", "loans")),
  naive_bayes = directly(bayes(usekernel = TRUE), c("leaves", "iris", "islands", "loans", "grades")),
  naive_bayes_smooth = directly(bayes(usekernel = TRUE, adjust = 1.5, fL = 2), c("leaves", "iris", "islands")),
  naive_bayes_normal = directly(bayes(usekernel = FALSE)),
  naivebayes = directly(function(p) {
    fitted <- naivebayes::naive_bayes(p$train[-1], p$train[[1]], usekernel = TRUE, adjust = 1.2, laplace = 1)
    predict(fitted, p$test[-1], type = "prob")
  }, c("leaves", "iris", "islands", "loans", "grades")),
  liblinear = through_parsnip(svm_linear(), "riders"),
  # parsnip's `cost` never reaches LiblineaR, so that is asked itself.
  liblinear_cost = lapply(problems[c("riders", "bills")], function(p) {
    columns <- function(data) model.matrix(p$formula, data)[, -1]
    fitted <- LiblineaR::LiblineaR(columns(p$train), p$train[[1]], 11, 0.02, 1e-10, svr_eps = 0.5, bias = 2)
    tibble(.pred = predict(fitted, columns(p$test))$predictions)
  }),
  liblinear_classes = lapply(problems["iris"], function(p) {
    predict(fit(svm_linear("classification"), p$formula, p$train), p$test)
  }),
  lda = directly(function(p) predict(MASS::lda(p$formula, p$train), p$test)$posterior),
  lda_prior = directly(function(p) predict(MASS::lda(p$formula, p$train, prior = c(0.2, 0.3, 0.5)), p$test)$posterior, "iris"),
  qda = directly(function(p) predict(MASS::qda(p$formula, p$train), p$test)$posterior),
  rda = directly(function(p) predict(klaR::rda(p$formula, p$train, lambda = 0.4, gamma = 0.2), p$test)$posterior),
  fda = directly(flexible()),
  fda_degree_2 = directly(flexible(degree = 2, nprune = 6))
)
for (kernel in kernels) {
  cases[[paste0("knn_", kernel)]] <- through_parsnip(nearest_neighbor(neighbors = 7, weight_func = kernel), "riders")
}

earth_fit <- fit(mars("regression", prod_degree = 2), problems$income$formula, problems$income$train)$fit
importance <- unclass(earth::evimp(earth_fit, trim = FALSE))
islands <- problems$islands$train
islands_fit <- fit(multinom_reg(), island ~ bill_length_mm + sex, islands)
network_errors <- lapply(problems[c("riders", "widths")], function(p) {
  sapply(1:12, function(seed) {
    set.seed(seed)
    rmse_vec(p$test[[1]], predict(fit(mlp("regression", penalty = 0.1), p$formula, p$train), p$test)$.pred)
  })
})
freeze(
  list(
    network_errors = network_errors,
    cases = cases,
    earth = list(
      coefficients = tibble(term = rownames(earth_fit$coefficients), estimate = c(earth_fit$coefficients)),
      importance = as_tibble(importance[order(importance[, "col"]), c("nsubsets", "gcv", "rss")]),
      printed = capture.output(print(earth_fit))
    ),
    liblinear = tidy(fit(svm_linear("classification"), Class ~ A + B, two_class_dat)),
    multinom = list(
      tidy = tidy(nnet::multinom(island ~ bill_length_mm + sex, islands, trace = FALSE), conf.int = TRUE),
      glance = glance(islands_fit$fit), printed = capture.output(print(islands_fit))
    )
  ),
  "flexible"
)
