# Freezes what each script in tests/translation/scripts prints. Needs the `latest` environment.
# Rscript translation.R [NAME...] freezes only the named scripts.
source("freeze.R")

run_script <- function(path) {
  statements <- parse(path, keep.source = TRUE, encoding = "UTF-8")
  lines <- vapply(attr(statements, "srcref"), `[[`, integer(1), 1)
  environment <- new.env(parent = globalenv())
  previous_directory <- setwd(dirname(path))
  on.exit(setwd(previous_directory))
  answers <- list()
  for (index in seq_along(statements)) {
    result <- withVisible(eval(statements[[index]], environment))
    value <- result$value
    if (result$visible && is.atomic(value) && !is.null(value)) value <- tibble(value = unname(c(value)))
    if (result$visible && is.data.frame(value)) answers[[as.character(lines[[index]])]] <- as_tibble(value)
  }
  answers
}

script_names <- commandArgs(trailingOnly = TRUE)
if (!length(script_names)) script_names <- sub("[.]R$", "", dir("../translation/scripts", "[.]R$"))
for (name in script_names) {
  freeze(run_script(file.path("../translation/scripts", paste0(name, ".R"))), paste0("translation_", name))
}
