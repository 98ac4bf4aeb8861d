library(tidyverse)
d <- tibble(
  x = c(1.5, 2, NA, 10), k = c(1, 2, NA, 4), day = as.Date("2020-01-30") + 0:3,
  g = factor(c("b", "a", NA, "b"), levels = c("b", "a")), text = c("a b", "B,c", NA, "z")
)

is_large <- function(v) v > 2
is_large(d$x)
d %>% mutate(large = is_large(x))
is_equal <- function(a, b) {
  result <- a == b
  result
}
is_equal(d$x, d$k)
is_inside <- function(v) !(v < 2 | v > 5)
is_inside(d$x)
if (is_large(3)) "large" else "small"

c(d$g, iris$Species[1:2])
c(d$x, d$k)

d %>% mutate(later = day + 3, earlier = day - k, reversed = 2 + day)
d %>% filter(day > min(day) + 1)
d %>% filter(day - min(day) > 1)
d %>% mutate(next_month = day %m+% months(1))
tibble(text = "2020-01-01 10:00:00") %>% mutate(minute = minute(as.POSIXct(text, "UTC") + 90))

d %>% janitor::tabyl(text)
d %>% janitor::tabyl(text, g)
d %>% count(text, .drop = FALSE)
formatC(d$x, format = "f", digits = 1)
formatC(d$x, width = 5, format = "f", digits = 1, flag = "0")
scales::percent(d$x, accuracy = 1)
reshape2::melt(as.data.frame(d[c("g", "x", "k")]), id.vars = "g")
density(mtcars$mpg, bw = 2, adjust = 2)$x

data(trees)
coef(lm(Volume ~ Girth, data = trees))
data(ChickWeight)
ChickWeight %>% as_tibble() %>% group_by(Diet) %>% summarise(weight = mean(weight))

d %>% transmute(g = replace(g, is.na(g), "a"), text = replace(text, x > 1.7, "other"))
d %>% transmute(g = fct_relevel(fct_expand(g, "aa"), sort))

keep_large <- function(v) v[v > 1.7]
keep_large(d$x)
find_large <- function(v) {
  large <- v > 1.7
  which(large)
}
find_large(d$x)
large <- d$x > 1.7
d$k[large]

aggregate(x ~ text, as.data.frame(d), mean)
d %>% drop_na() %>% select(g, text, x) %>% spread(g, x)
strsplit("a,,b,", ",")[[1]]

others <- tibble(k = c(4, 1, 7), weight = c(100, 1, 2))
d$total <- others %>% filter(k %in% d$k) %>% pull(weight) %>% sum()
d$total
