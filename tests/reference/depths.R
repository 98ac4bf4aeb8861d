# Needs ddalpha. conda-forge's installable build (1.3.4) comes with R 3.4, so this does not use freeze.R.
suppressPackageStartupMessages(library(ddalpha))
set.seed(3)
data <- round(matrix(rexp(75), 25) %*% matrix(c(1, 0.5, 0, 0, 2, 1, 1, 0, 3), 3), 3)
new <- rbind(data[1:2, ], round(data[3:12, ] / 2 + data[13:22, ] / 2, 3), c(9, -1, 4))
case <- function(metric, ...) {
  list(metric = metric, options = list(...), depth = get(paste0("depth.", metric))(new, data, ...))
}
cases <- list(
  case("Mahalanobis"), case("spatial"), case("spatial", mah.estimate = "none"), case("zonoid"),
  case("potential"), case("potential", kernel = "EDKernel", kernel.bandwidth = 0.5),
  case("potential", kernel = "EKernel"), case("simplicialVolume", exact = TRUE)
)
answers <- list(data = data, new = new, cases = cases, halfspace = depth.halfspace(new, data, exact = TRUE))
file <- gzfile("answers/depths.json.gz", "w")
writeLines(jsonlite::toJSON(answers, auto_unbox = TRUE, digits = 14), file)
close(file)
