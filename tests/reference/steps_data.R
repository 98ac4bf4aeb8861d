# The data sets that the cases in tests/recipes/cases/ share. The step benchmarks enlarge them.
with_gaps <- function(x, every) replace(x, seq(2, length(x), by = every), NA)
halves <- function(data, train = 80) list(train = data[seq_len(train), ], new = data[-seq_len(train), ])

mixed <- function(n = 96) {
  set.seed(4)
  base <- rnorm(n)
  draw <- function(values, prob = NULL) sample(values, n, replace = TRUE, prob = prob)
  data <- tibble(
    x1 = round(base, 3),
    x2 = round(10 + 3 * base + rnorm(n), 3),
    x3 = round(rt(n, 4) - base / 2, 3),
    pos = round(rlnorm(n, 1, 0.8), 3),
    unit = round(runif(n, 0.02, 0.98), 3),
    count = rpois(n, 2),
    gappy = with_gaps(round(rgamma(n, 2) + 0.1, 3), 9),
    shop = factor(draw(c("north", "south", "east side", "west"), c(10, 6, 3, 1)), c("south", "north", "west", "east side")),
    colour = factor(with_gaps(draw(c("red", "green", "blue")), 11)),
    size = ordered(draw(c("small", "medium", "large")), c("small", "medium", "large")),
    word = draw(c("apple pie", "Banana", "cherry, apple", "date")),
    flag = draw(c(TRUE, FALSE)),
    day = with_gaps(as.Date("2019-12-01") + draw(0:800), 13),
    moment = as.POSIXct("2020-02-27", tz = "UTC") + draw(0:9000000),
    class = factor(ifelse(base + rnorm(n) > 0.6, "yes", "no"), c("yes", "no")),
    y = round(20 + 2 * base + rnorm(n), 3)
  )
  # New rows beyond the training range, on either side.
  data[n - 1:0, c("x1", "pos", "gappy")] <- list(c(-4, 4.5), c(0.01, 90), c(0.05, 30))
  halves(data)
}

weighted <- function(kind) {
  data <- mixed()
  lapply(data, function(part) mutate(part, w = kind(rep_len(c(1L, 4L, 2L, 0L, 3L), nrow(part)))))
}

shared <- list(mixed = mixed(), frequency = weighted(frequency_weights), importance = weighted(importance_weights))
