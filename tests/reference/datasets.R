# Writes the files that load_data() reads, and freezes what R sees in each data set.
source("freeze.R")

homes <- list(
  modeldata = c(
    "ad_data", "ames", "attrition", "cells", "Chicago", "concrete", "credit_data", "deliveries", "hpc_cv",
    "leaf_id_flavia", "meats", "parabolic", "penguins", "Sacramento", "solubility_test", "tate_text", "two_class_dat",
    "bivariate_test", "bivariate_train", "bivariate_val", "hotel_rates", "hpc_data", "taxi"
  ),
  forested = c("forested", "forested_ga"), # conda-forge lacks this package; install simonpcouch/forested from GitHub
  yardstick = "two_class_example", pscl = "bioChemists", nlme = "Orthodont",
  palmerpenguins = c(palmer_penguins = "penguins"), # modeldata has other data of that name
  survival = c("lung", "ovarian"),
  datasets = c("iris", "mtcars", "ChickWeight", "trees")
)

# A line of JSON that describes the columns, then each column as little-endian doubles or 32-bit integers.
export <- function(x, name) {
  file <- gzfile(file.path("../../tidymod/datasets/data", paste0(name, ".gz")), "wb", compression = 9)
  on.exit(close(file))
  types <- vapply(x, function(column) class(column)[[1]], "")
  x <- lapply(x, function(column) if (is.character(column)) factor(column) else column)
  columns <- Map(function(name, type, column) {
    list(name = name, type = type, levels = I(as.character(levels(column))))
  }, names(x), types, x)
  writeLines(jsonlite::toJSON(list(rows = length(x[[1]]), columns = unname(columns)), auto_unbox = TRUE), file)
  for (j in seq_along(x)) {
    writeBin(if (types[[j]] == "numeric") as.double(x[[j]]) else as.integer(x[[j]]), file, endian = "little")
  }
}

seen <- list()
for (package in names(homes)) {
  for (r_name in homes[[package]]) {
    name <- c(names(which(homes[[package]] == r_name)), r_name)[[1]]
    x <- as.data.frame(as.list(getExportedValue(package, r_name)), check.names = FALSE)
    export(x, name)
    rows <- unique(c(round(seq(1, nrow(x), length.out = 8)), head(which(!complete.cases(x)), 4)))
    seen[[name]] <- list(
      n = nrow(x), rows = rows - 1, sample = x[rows, ], missing = unname(colSums(is.na(x))),
      third = sprintf("%a", as.double(Filter(is.numeric, x)[[1]][[3]]))
    )
  }
}
export(data.frame(station = modeldata::stations), "stations")
freeze(list(frames = seen, stations = modeldata::stations), "datasets")
