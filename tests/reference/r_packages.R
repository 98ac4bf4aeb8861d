# Writes an .RData file and the small installed packages that the tests of load_data() and load_variables() read.
directory <- "../datasets/files"
my.frame <- data.frame(value = c(1.5, NA), group = factor(c("a", "b"), c("b", "a")))
fit <- 2.5
weights <- c(a = 1, b = 2)
save(my.frame, fit, weights, file = file.path(directory, "workspace.RData"))

for (package in c("plain", "gzip", "bzip", "xz")) {
  data_directory <- file.path(directory, "library", package, "data")
  dir.create(data_directory, recursive = TRUE, showWarnings = FALSE)
  writeLines(paste("Package:", package), file.path(data_directory, "..", "DESCRIPTION"))
  scores <- my.frame[rep(1:2, 200), ]
  rownames(scores) <- NULL
  attr(scores, "problems") <- new.env(parent = emptyenv()) # as in a frame that readr made
  if (package == "plain") {
    save(scores, file = file.path(data_directory, "scores.rda"))
  } else {
    compression <- list(gzip = TRUE, bzip = 2L, xz = 3L)[[package]]
    tools:::makeLazyLoadDB(list(fit = fit, scores = scores), file.path(data_directory, "Rdata"), compress = compression)
  }
}
