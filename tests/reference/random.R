source("freeze.R")

# Each case keeps the ends of its draw and the next uniform, which shows where the stream was left.
case <- function(seed, n, size, replace = FALSE, weights = "none") {
  prob <- switch(weights, none = NULL, distinct = sqrt(seq_len(n)), tied = seq_len(n) %% 4)
  set.seed(seed)
  drawn <- sample.int(n, size, replace, prob)
  list(seed = seed, n = n, size = size, replace = replace, weights = weights,
       head = I(head(drawn, 20)), tail = I(tail(drawn, 20)), following = runif(1))
}
cases <- list(
  case(502, 2930, 5), case(1, 1, 1), case(-7, 10, 10), case(0, 64, 64), case(3, 33000, 1000),
  case(4, 70000, 70000), case(5, 62, 5, TRUE), case(6, 32768, 99, TRUE), case(6, 32769, 1e5, TRUE),
  case(7, 2e7, 20000), case(8, 2147483647, 1), case(8, 5e9, 4, TRUE), case(9, 1, 3, TRUE),
  case(10, 30, 12, FALSE, "distinct"), case(11, 41, 25, FALSE, "tied"), case(12, 41, 99, TRUE, "tied"),
  case(13, 500, 99, TRUE, "distinct"), case(14, 500, 99, TRUE, "tied"), case(15, 500, 1, FALSE, "distinct"),
  case(16, 900, 600, FALSE, "tied")
)
set.seed(20)
freeze(list(cases = cases, runif = runif(5, -1, 3), rnorm = rnorm(5)), "random")
