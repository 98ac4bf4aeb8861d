# Functions that pass on arguments, computed names, error handlers, formulas with variables, and replacement.
library(tidymodels)
if (!require("purrr")) install.packages("purrr")
d <- tibble(g = c("a", "a", "b", "b", "c"), h = c("u", "v", "u", "u", "v"), x = c(1, NA, 3, 4, 5), y = c(2, 4, 6, 8, 10))
count_by <- function(data, ...) data %>% group_by(...) %>% summarise(n = n(), .groups = "drop")
count_by(d, g, h)
count_by(d, is_large = y > 5)
pick_columns <- function(data, ...) select(data, ...)
pick_columns(d, -g, -h)
pick_columns(d, starts_with("x"), new.name = y)
keys <- c("g", "h")
d %>% count(!!!syms(keys))
d %>% rename(!!!c(first = "g"))
name <- "z"
d %>% mutate(!!name := x * 2, w = z + 1)
d %>% summarise("mean_{name}" := mean(y), !!sym(name) := max(y))
d %>% rename(!!name := y)
tibble::as_tibble_col(c(1, 2), "v")
d %>% slice(1, 3, 20)
take_rows <- function(data, rows) slice(data, rows)
take_rows(d, c(2, 1))
d %>% rename_all(paste0, "_1")
grouped <- d %>% summarise(y = sum(y), .by = c(g, h)) %>% group_by(across(c(g, h))) %>% summarise(y = sum(y))
grouped$y
kept <- d %>% group_by(g) %>% summarise(y = sum(y), .groups = "keep")
kept$y
d[, "y"]
mtcars[, "hp"]
(mtcars %>% filter(hp > 200))[, 1]
nested <- d %>% nest(.by = g) %>% mutate(top = map(data, ~ .x[1, ]), first_y = map_dbl(top, ~ .x$y[1]))
nested$first_y
nested$top[[2]][, "y"]
get_second <- function(x) x[[2]]
get_second(list(1, 7))
drop_first <- function(x) x[-1]
drop_first(d$y)
# Replacement.
e <- d
e[2, "x"] <- 9
e[e$y > 7, 4] <- 0
e$y[1:2] <- -1
e
d
e <- d %>% select(x, y)
e[is.na(e)] <- 0
e
v <- c(1, 2)
v[4] <- 7
v
v[c(1, 3)] <- 5
v
# Blocks and handlers.
check_sign <- function(x) {
  if (x < 0) stop("negative: ", x)
  sqrt(x)
}
tryCatch(check_sign(4), error = function(e) -1)
result <- tryCatch({
  root <- check_sign(-4)
  root + 1
}, error = function(e) {
  return(conditionMessage(e))
})
result
map_dbl(c(4, -1), possibly(check_sign, NA_real_))
size <- if (nrow(d) > 2) {
  half <- nrow(d) / 2
  half + 1
} else 0
size
pmap_dbl(list(1:2, 3:4, 5:6), function(a, b, k) a + b * k)
d %>% mutate(s = pmap_dbl(list(x, y, y), ~ ..1 + ..2 * ..3))
pmap_dbl(d %>% select(y, x), function(x, y) x - y)
imap_chr(c(a = "p", b = "q"), ~ paste(.y, .x))
d %>% select_if(negate(is.numeric))
do.call(rbind, lapply(1:2, function(i) tibble(i = i)))
do.call("paste", list("a", "b", sep = "-"))
Reduce(function(a, b) a * b, 1:4)
set.seed(1)
replicate(3, mean(rnorm(2)))
# Formulas.
degree <- 2
center <- -3
knots <- c(100, 150)
unname(coef(lm(mpg ~ poly(hp, degree = degree) + I((wt - center)^2), data = mtcars)))
unname(coef(lm(mpg ~ splines::ns(hp, knots = knots), data = mtcars)))
fit_degree <- function(power) lm(mpg ~ poly(hp, power), data = mtcars)
unname(predict(fit_degree(3), head(mtcars)))
unname(coef(lm(reformulate(c("hp", "wt"), "mpg"), data = mtcars)))
unname(coef(lm(as.formula(paste("mpg ~", "hp")), data = mtcars)))
base_formula <- mpg ~ hp + wt
tidy(lm(update(base_formula, log(.) ~ . - hp + qsec), data = mtcars))
# Numbers as text.
d %>% mutate(a = scales::percent(x / 7, accuracy = 0.1), b = scales::dollar(-y * 1000, 1), k = scales::comma(y * 999, 0.01))
format(1234567.891, big.mark = ",")
format(0.012345, digits = 2)
format(1234.5678, digits = 2)
format(round(2.5, 2), nsmall = 2)
p <- c(0.04, NA, 0.01, 0.04, 0.6)
p.adjust(p)
p.adjust(p, "BH")
p.adjust(p, "bonferroni")
d %>% mutate(q = p.adjust(x / 100))
binom.test(3, 10)$conf.int[1]
binom.test(3, 10, p = 0.2)$p.value
tidy(binom.test(3, 10))
extendrange(d$x)
rep.int(1:2, 2)
names0(10)
month.abb
# Data sets from ggplot2 and R.
diamonds %>% group_by(cut, color) %>% summarise(price = mean(price), .groups = "drop")
head(mpg)
head(msleep)
head(txhousing)
head(midwest)
head(faithful)
diamonds %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
mpg %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
msleep %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
txhousing %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
midwest %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
faithful %>% summarise(across(where(is.numeric), ~ sum(.x, na.rm = TRUE)))
# Other helpers.
head(tibble(iris))
glue::glue_collapse(keys, "+") == "g+h"
timeDate::listHolidays("^GBS")
unlist(Map(function(a, b) a + b, 1:2, 3:4))
Filter(function(x) x > 1, 1:3)
pmap_dfr(list(1:2, c("a", "b")), function(i, label) tibble(i = i, label = label))
map_dbl(loo_cv(d[1:2, ])$splits, ~ nrow(bake(prepper(.x, recipe(~y, d)), new_data = NULL)))
