# Shared by the scripts here. Run each from this folder: Rscript <script>.R
suppressPackageStartupMessages(library(tidymodels))
icuSetCollate(locale = "en_US")

# Frames keep their column order, types and levels, so that tests can compare all three.
encode <- function(x) {
  if (is.data.frame(x)) {
    list(.frame = unname(Map(encode_column, names(x), x)), rows = nrow(x))
  } else if (is.list(x)) {
    lapply(x, encode)
  } else {
    x
  }
}

encode_column <- function(name, x) {
  type <- if (inherits(x, "POSIXct")) "datetime" else if (is.list(x)) "list" else class(x)[[1]]
  values <- switch(type,
    datetime = format(x, "%Y-%m-%d %H:%M:%OS6", tz = "UTC"),
    Date = , factor = , ordered = as.character(x),
    list = lapply(unname(x), encode),
    as.vector(unclass(x))
  )
  if (is.double(values)) values <- lapply(values, function(v) if (is.infinite(v)) as.character(v) else if (is.na(v)) NULL else v)
  list(name = name, type = type, levels = I(as.character(levels(x))), values = I(values))
}

freeze <- function(answers, name) {
  file <- gzfile(file.path("answers", paste0(name, ".json.gz")), "w")
  on.exit(close(file))
  writeLines(jsonlite::toJSON(encode(answers), auto_unbox = TRUE, digits = I(15), na = "null", null = "null"), file)
}
