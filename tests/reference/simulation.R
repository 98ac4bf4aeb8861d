# Random draws and modeldata's simulations. Needs the `current` R environment.
source("freeze.R")

# The last uniform shows that a call leaves the stream in the same state.
draw <- function(seed, call) {
  set.seed(seed)
  list(value = call, next_uniform = runif(1))
}
methods <- c("sapp_2014_1", "sapp_2014_2", "van_der_laan_2007_1", "van_der_laan_2007_2", "hooker_2004", "worley_1987")
regressions <- lapply(setNames(nm = methods), function(method) draw(1, sim_regression(4, method, keep_truth = TRUE)))

freeze(c(regressions, list(
  rnorm = draw(2, rnorm(7, c(0, 10), c(1, 0, 3))),
  runif = draw(3, runif(7, c(0, 1, 2), 2)),
  rbinom_small = draw(4, rbinom(200, c(1, 20, 0, 59), c(0.3, 0.9, 0, 1, 0.5))),
  rbinom_large = draw(5, rbinom(1000, c(100, 1000, 1e6, 7), c(0.4, 0.93, 0.5))),
  rbinom_long = draw(77, tail(rbinom(40000, 1e4, 0.3), 20)),
  sample_number = draw(6, sample(10)),
  sample_values = draw(7, sample(letters, 30, replace = TRUE)),
  sample_weights = draw(8, sample(c(2.5, 7, 9, 1), 3, prob = c(1, 5, 2, 2))),
  classification = draw(9, sim_classification(30, keep_truth = TRUE)),
  classification_4 = draw(10, sim_classification(30, intercept = 1, num_linear = 4, keep_truth = TRUE)),
  classification_1 = draw(11, sim_classification(5, num_linear = 1, keep_truth = TRUE)),
  classification_0 = draw(12, sim_classification(5, num_linear = 0)),
  regression_factors = draw(13, sim_regression(8, "van_der_laan_2007_1", std_dev = 2, factors = TRUE)),
  regression_worley = draw(13, sim_regression(8, "worley_1987", std_dev = 0.3, keep_truth = TRUE)),
  noise = draw(14, sim_noise(5, 3)),
  noise_wide = draw(15, sim_noise(5, 12, outcome = "regression")),
  noise_classes = draw(16, sim_noise(20, 2, outcome = "classification", num_classes = 11, cov_param = 0.4)),
  noise_toeplitz = draw(17, sim_noise(5, 6, "toeplitz", cov_param = 0.5)),
  noise_exchangeable = draw(18, sim_noise(5, 4, cov_param = 0.5)),
  logistic = draw(19, sim_logistic(30, ~ 0.1 + 2 * A - 3 * B^2 + abs(A * B), keep_truth = TRUE)),
  logistic_correlated = draw(20, sim_logistic(30, ~ A + B, correlation = -0.7)),
  multinomial = draw(21, sim_multinomial(30, ~ -0.5 + 0.6 * A, ~ ifelse(A > 0 & B > 0, 1, -2), ~ -A * B, 0.3, TRUE))
)), "simulation")
