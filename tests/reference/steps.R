# Runs the cases of one file in tests/recipes/cases/. Start it with: python -m tests.recipes.parity <topic>
source("freeze.R")
source("steps_data.R")
request <- jsonlite::read_json(commandArgs(trailingOnly = TRUE))
for (package in request$packages) suppressPackageStartupMessages(library(package, character.only = TRUE))

data_sets <- c(shared, lapply(request$data, function(code) eval(str2lang(code))))

rounded <- function(frame) mutate(frame, across(where(function(x) is.double(x) && !is.object(x)), function(x) signif(x, 12)))

list_tokens <- function(x) {
  if (!inherits(x, "textrecipes_tokenlist")) return(x)
  lapply(vctrs::field(x, "tokens"), function(tokens) if (length(tokens) == 1 && is.na(tokens)) NULL else I(tokens))
}

# Columns that come through untouched are frozen by name alone, which keeps the file small.
changes <- function(baked, given, rows = nrow(baked)) {
  same <- vapply(names(baked), function(name) identical(baked[[name]], given[[name]]), NA)
  baked[] <- lapply(baked, list_tokens)
  list(names = I(names(baked)), rows = nrow(baked), changed = rounded(head(baked[!same], rows)))
}

answer <- function(case) {
  data <- data_sets[[case$data]]
  start <- recipe(as.formula(case$formula), data = data$train, strings_as_factors = case$strings_as_factors)
  set.seed(1)
  declared <- eval(str2lang(paste("start |>", case$r)))
  trained <- prep(declared)
  last <- length(trained$steps)
  untouched <- prep(start)
  list(
    new = changes(bake(trained, data$new), bake(untouched, data$new)),
    training = changes(bake(trained, NULL), bake(untouched, NULL), request$training_row_count),
    tidy = if (!"tidy" %in% names(case$differs)) rounded(tidy(trained, last)),
    tidy_untrained = rounded(tidy(declared, last))
  )
}

cases <- lapply(request$cases, function(case) {
  tryCatch(suppressMessages(suppressWarnings(answer(case))), error = function(error) {
    message("R fails on ", case$r, ": ", conditionMessage(error))
    list(error = conditionMessage(error))
  })
})
freeze(list(data = data_sets[names(request$data)], cases = cases), paste0("steps_", request$topic))
if (!file.exists("answers/steps_data.json.gz")) freeze(shared, "steps_data")
