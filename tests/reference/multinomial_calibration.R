# probably's smooth multinomial calibration. Needs the `latest` environment, with probably and mgcv.
source("freeze.R")
set.seed(3)
simulate_predictions <- function(row_count, class_count, power) {
  links <- matrix(rnorm(row_count * class_count, sd = 1.2), row_count)
  class <- apply(exp(links), 1, function(p) sample(class_count, 1, prob = p))
  predicted <- round(prop.table(exp(power * links + rnorm(length(links), sd = 0.4)), 1), 5)
  colnames(predicted) <- paste0(".pred_", letters[1:class_count])
  data <- data.frame(truth = factor(letters[class]), predicted)
  calibrated <- probably::cal_apply(data, probably::cal_estimate_multinomial(data, truth))
  list(predicted = unname(predicted), class = class, calibrated = round(unname(as.matrix(calibrated[-1])), 7))
}
freeze(
  list(simulate_predictions(150, 3, 1), simulate_predictions(300, 3, 2), simulate_predictions(200, 4, 2)),
  "multinomial_calibration"
)
