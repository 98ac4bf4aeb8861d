# Describes a dials parameter, and the rows of a tunable() table. Shared by grids.R and tuning_ranges.R.
describe <- function(p) {
  ends <- lapply(unname(p$range), function(end) if (is_unknown(end)) "?" else as.character(end))
  list(
    name = names(p$label), label = unname(p$label), type = p$type, range = ends, inclusive = unname(p$inclusive),
    trans = p$trans$name, values = p$values
  )
}

default <- function(call) {
  describe(do.call(getExportedValue(call$pkg, call$fun), call[intersect(c("range", "values"), names(call))]))
}
defaults <- function(table, engine = "") {
  table <- table[!map_lgl(table$call_info, is.null), ]
  pmap(table, function(name, call_info, component, component_id, ...) {
    list(name = name, component = component, component_id = component_id, engine = engine, object = default(call_info))
  })
}
