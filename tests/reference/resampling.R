source("freeze.R")

i <- 1:400
toy <- tibble(
  x = sin(i) * 10, gappy = ifelse(i %% 17 == 0, NA, round(cos(i) * 6)), few = c(10, 9, -1, 9)[i %% 4 + 1],
  text = ifelse(i %% 23 == 0, NA, c("b", "B", "a", "b", "a", "B", "a", "b", "a", "B", "rare")[i %% 11 + 1]),
  flag = i %% 3 == 0, rare = ifelse(i %% 40 == 0, "yes", "no"),
  unit = paste0("u", floor(sqrt(i * 7)) %% 37), side = c("r", "l", "m")[floor(sqrt(i * 7)) %% 37 %% 3 + 1],
  tick = floor(i^1.2 / 3), day = as.Date("2019-11-20") + floor(i^1.2 / 2),
  time = as.POSIXct("2021-03-10", tz = "UTC") + i^1.5 * 200
)
sets <- list(toy = toy, small = toy[1:50, ], ames = ames, attrition = attrition, penguins = penguins,
             zoned = mutate(toy, time = lubridate::with_tz(time, "America/New_York")))

# A weighted sum stands for a long vector of positions, and depends on their order.
digest <- function(rows) c(length(rows), sum(as.numeric(rows - 1) * seq_along(rows)))
describe <- function(x) {
  if (inherits(x, "three_way_split")) {
    return(list(rows = list(digest(sort(x$train_id)), digest(sort(x$val_id)))))
  }
  sides <- function(s) c(digest(s$in_id), digest(if (inherits(s, "perm_split")) integer() else complement(s)))
  if (inherits(x, "rsplit")) return(list(rows = list(sides(x))))
  list(rows = lapply(x$splits, sides), ids = I(do.call(paste, x[grep("^id", names(x))])),
       description = gsub(" +", " ", trimws(pretty(x))))
}
seed <- 0
case <- function(scheme, data, ...) {
  set.seed(seed <<- seed + 1)
  made <- suppressWarnings(do.call(scheme, list(sets[[data]], ...)))
  arguments <- lapply(list(...), function(value) if (identical(value, Inf)) "Inf" else value)
  c(list(scheme = scheme, data = data, seed = seed, arguments = arguments, following = runif(1)), describe(made))
}

cases <- list()
add <- function(...) cases[[length(cases) + 1]] <<- case(...)
strata <- list(
  c("toy", "x"), c("toy", "gappy"), c("toy", "few"), c("toy", "text"), c("toy", "flag"), c("small", "x"),
  c("ames", "Sale_Price"), c("ames", "MS_SubClass"), c("attrition", "JobSatisfaction"), c("penguins", "sex")
)
for (scheme in c("initial_split", "initial_validation_split", "validation_split", "vfold_cv", "mc_cv", "bootstraps")) {
  add(scheme, "toy")
  for (by in strata) add(scheme, by[1], strata = by[2])
  add(scheme, "toy", strata = "rare", pool = 0.1)
  add(scheme, "toy", strata = "x", breaks = 7)
}
add("initial_split", "toy", prop = 0.29)
add("initial_validation_split", "ames", prop = c(0.7, 0.1))
add("vfold_cv", "toy", v = 3, repeats = 10, strata = "text")
add("vfold_cv", "ames", v = 7, repeats = 2)
add("mc_cv", "toy", prop = 2 / 3, times = 3)
add("bootstraps", "toy", times = 10, apparent = TRUE, strata = "flag")
add("permutations", "toy", permute = "x", times = 10, apparent = TRUE)
add("loo_cv", "small")
add("apparent", "small")
for (scheme in c("group_initial_split", "group_initial_validation_split", "group_validation_split", "group_mc_cv", "group_bootstraps")) {
  add(scheme, "toy", group = "unit")
  add(scheme, "toy", group = "unit", strata = "side")
  add(scheme, "ames", group = "Neighborhood")
}
add("group_vfold_cv", "toy", group = "unit")
add("group_vfold_cv", "toy", group = "unit", strata = "side")
for (balance in c("groups", "observations")) {
  add("group_vfold_cv", "ames", group = "Neighborhood", v = 5, balance = balance)
  add("group_vfold_cv", "toy", group = "unit", v = 4, repeats = 3, balance = balance)
  add("group_vfold_cv", "toy", group = "unit", v = 5, repeats = 2, balance = balance, strata = "side")
}
add("initial_time_split", "toy", prop = 0.29, lag = 3)
add("initial_validation_time_split", "small", prop = c(0.55, 0.27))
add("validation_time_split", "toy", prop = 0.8, lag = 2)
add("rolling_origin", "small")
add("rolling_origin", "toy", initial = 100, assess = 30, cumulative = FALSE, skip = 29, lag = 4)
windows <- list(
  list(), list(lookback = 3, assess_start = 2, assess_stop = 5, step = 3, skip = 2),
  list(lookback = Inf, assess_stop = 2), list(lookback = 4, complete = FALSE, assess_stop = Inf)
)
for (window in windows) {
  do.call(add, c(list("sliding_window", "small"), window))
  do.call(add, c(list("sliding_index", "small", index = "tick"), window))
  do.call(add, c(list("sliding_index", "small", index = "day"), window))
  do.call(add, c(list("sliding_period", "toy", index = "day", period = "month"), window))
}
add("sliding_index", "small", index = "time", lookback = 7200, assess_stop = 3600)
for (period in c("year", "quarter", "week", "day", "yweek", "mweek", "yday", "mday")) {
  add("sliding_period", "toy", index = "day", period = period)
  add("sliding_period", "toy", index = "day", period = period, every = 2, origin = as.Date("2001-03-05"))
}
for (period in c("day", "hour", "minute")) {
  add("sliding_period", "zoned", index = "time", period = period, every = if (period == "minute") 500 else 5)
}

tiny <- toy[1:9, c("x", "few")]
set.seed(1)
nested <- nested_cv(toy, vfold_cv(v = 3), bootstraps(times = 2, strata = flag))
three_way <- initial_validation_split(tiny)
freeze(list(
  toy = toy, cases = cases, nested = lapply(nested$inner_resamples, describe),
  validation_data = validation_set(three_way)$splits[[1]]$data,
  tidy_folds = tidy(vfold_cv(tiny, 3, 2)), tidy_boots = tidy(bootstraps(tiny, 2), unique_ind = FALSE),
  tidy_split = tidy(initial_split(tiny)), permuted = analysis(permutations(tiny, x, 1)$splits[[1]]),
  strata = tibble(x = make_strata(toy$x * 1000), gappy = make_strata(toy$gappy), text = make_strata(toy$text))
), "resampling")
