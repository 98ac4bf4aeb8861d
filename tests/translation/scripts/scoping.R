# Lazy arguments, control flow, lookups and replacement, with missing values.
library(tidyverse)
d <- tibble(a = c(1, NA, 3, 4), g = factor(c("0", "1", NA, "1")), s = c("x", "y", "x", "z"), u = c(TRUE, TRUE, FALSE, TRUE))
kind <- "b"
size <- switch(kind, a = , b = { half <- 2; half * 2 }, stop("unknown kind"))
size
steps <- 0
tryCatch({ steps <- steps + 1; stop("failed") }, error = function(e) e$message, finally = { steps <- steps + 10 }) -> text
text
steps
outcome <- try(stop("failed"), silent = TRUE)
inherits(outcome, "try-error")
shift <- function(x, by = x * 2) x + by
c(shift(1), shift(1, 5))
choose_first <- function(x, y) if (missing(y)) x else y
c(choose_first(1), choose_first(1, 2))
count_by <- function(data, column) {
  quoted <- enquo(column)
  data %>% group_by(!!quoted) %>% summarise(!!paste0("n_", quo_name(quoted)) := n())
}
count_by(d, s)
double_column <- function(data, column) mutate(data, {{ column }} := {{ column }} * 2, "old_{{ column }}" := {{ column }} / 2)
double_column(d, a)
increment <- function(data, name) {
  column <- sym(name)
  mutate(data, !!column := !!column + 1)
}
increment(d, "a")
limit <- 2
raise_limit <- function() {
  limit <- limit + 1
  limit
}
c(raise_limit(), limit)
read_column <- function(data, name) data[[name]]
read_column(d, "a")
take_rows <- function(data, rows) data[rows, ]
take_rows(d, c(3, 1))
take_rows(d, d$u)
drop_rows <- function(data, rows) data[-rows, ]
drop_rows(d, c(3, 1))
nrow(d[-which(d$s == "none"), ])
c(exists("d"), exists("absent"))
assign("stored", 5)
get("stored")
NULL %||% 3
`%out%` <- Negate(`%in%`)
d %>% filter(s %out% c("x", "y"))
means <- list()
for (name in c("a", "u")) means[[name]] <- mean(d[[name]], na.rm = TRUE)
means$u
stacked <- NULL
for (i in 1:nrow(d)) stacked <- rbind(stacked, d[i, c("a", "s")])
stacked
d$g == 1
d$g != 1
d$u + d$u
values <- c(1, NA, 3)
is_large <- values > 2
is_large
values[2] > 2
e <- d
e$a[c(1, 2)] <- NA
e$a[is.na(e$a)] <- c(0.5, 1.5)
e[c("s", "g")] <- lapply(e[c("s", "g")], as.factor)
colnames(e)[1:2] <- c("first", "second")
e
m <- matrix(0, 2, 2)
m[1, 2] <- 3.5
m[2, ] <- c(1, 2)
m
c("a", 1, TRUE)
forward <- function(...) shift(...)
forward(1, by = 3)
scores <- data.frame(k = integer(), error = numeric())
for (k in c(1, 3)) scores[k, ] <- c(k, k / 2)
scores
numbers <- tibble(p = c(1, 2, 4), q = c(2, 2, 5), r = 1)
numbers[, 1:2] <- scale(numbers[, 1:2])
numbers[c("r")] <- NULL
numbers
attach(numbers)
numbers <- head(numbers, 1)
mean(q * p)
coef(lm(q ~ p))
detach(numbers)
c(d$g, d$g)
c(factor("b"), factor("a"))
positions <- which(d$u)
slice(d, positions)
position <- sum(d$u) - 1
c(nth(d$s, position), d$s[position])
select(d, position + 1)
d %>% mutate(level = factor(s, ordered = TRUE)) %>% filter(level > "x")
