# corrr's verbs. Needs the `current` R environment.
source("freeze.R")
library(corrr)

cars <- correlate(mtcars, quiet = TRUE)
mixtures <- correlate(modeldata::concrete, quiet = TRUE)
homes <- correlate(select(modeldata::ames, where(is.numeric)), quiet = TRUE)
as_text <- function(x) mutate(as.data.frame(unclass(x)), across(everything(), as.character))
get_orders <- function(x) {
  methods <- c("PC", "PCA", "PCA_angle", "HC", "OLO", "Identity", "Reverse")
  orders <- function(absolute) lapply(setNames(nm = methods), function(m) tryCatch(rearrange(x, m, absolute)$term, error = conditionMessage))
  list(absolute = orders(TRUE), signed = orders(FALSE))
}

freeze(list(
  shave = shave(cars),
  shave_lower = shave(cars, upper = FALSE),
  stretch = stretch(cars),
  stretch_shaved = stretch(shave(cars), na.rm = TRUE),
  stretch_unique = stretch(cars, remove.dups = TRUE),
  focus = focus(cars, wt, mpg),
  focus_mirror = focus(cars, wt, mpg, starts_with("d"), mirror = TRUE),
  rearrange = rearrange(cars),
  fashion = as_text(fashion(shave(cars))),
  fashion_options = as_text(fashion(cars, decimals = 3, leading_zeros = TRUE, na_print = "-")),
  orders = list(mtcars = get_orders(cars), concrete = get_orders(mixtures), ames = get_orders(homes))
), "correlations")
