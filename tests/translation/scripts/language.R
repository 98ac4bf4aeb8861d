# Operators, indexing, functions and control flow.
x <- c(10, 20, 30, 40)
x[2]
x[-1]
x[c(1, 3)]
x[2:3]
x[-(1:2)]
dropped <- -c(1, 4)
x[dropped]
x[x > 15]
x * 2 + 1
-7 %/% 2
-7 %% 3
-2^2
2^-(1:2)
5:1
x[[3]]
x[2] <- 2.5
x
ages <- c(ann = 31, bob = 42)
ages["bob"]
ages[[1]]
ages * 2
settings <- list(size = 3, label = "a")
settings$size
settings$extra <- 5
settings[["extra"]]
3 %in% x
!(10 %in% x)
d <- tibble(a = c(1, NA, 3), g = c("u", "v", "u"), `b c` = c(TRUE, FALSE, NA))
d$a != 1
d$a[d$a > 1]
d$a[2:3] - d$a[1:2]
d[2:3, c("a", "g")]
d[-1, ]
d[, -2]
d[["g"]]
d[[1]]
d[d$g == "u", ]
d$high <- d$a > 2
d$a[d$g == "v"] <- 0
d$g <- NULL
d
mtcars[1:2, 1:3]
scale_by <- function(values, factor = 2) {
  result <- values * factor
  if (factor > 10) {
    return(0)
  } else if (factor > 2) result <- result + 1
  result
}
scale_by(c(1, 2))
scale_by(fac = 3, 1:3)
scale_by(1, 11)
(\(v) v + 1)(2)
total = 0
squares <- list()
for (i in 1:5) {
  if (i == 2) next
  total <- total + i
  squares[[i - (i > 2)]] <- i^2
}
total
while (total > 3) total <- total - 4
total
a <- 100
hp <- 1
limit <- 1
d %>% mutate(z = a + limit, w = !!a, v = .env$a + .data$a)
d %>% mutate(z = 1, z = z + 1) %>% select(y = z, a, 2)
d |> inner_join(d[1:2, 1:2], y = _, by = c("a", "b c")) |> select(-c(high, `b c`))
d %>% bind_rows(d, d) %>% filter(a > 0 & !high) %>% .$a
summarize_by <- function(data, column) data %>% group_by({{ column }}) %>% summarize(n = n())
summarize_by(mtcars, cyl)
mtcars %>% group_by(am) %>% summarize(z = scale_by(first(wt)), across(hp:drat, ~ last(.x) / 2))
"it's \"quoted\"\n\u00e9 \\d"
r"-(a\b)")-"
set.seed(3)
folds <- vfold_cv(mtcars, v = 3)
assessment(folds$splits[[2]])
recipe(mpg ~ ., data = mtcars) %>%
  step_normalize(all_predictors(), -c(am, vs)) %>%
  step_interact(~ hp:wt) %>%
  workflow(linear_reg()) %>%
  fit(mtcars) %>%
  augment(new_data = mtcars) %>%
  rmse(truth = mpg, .pred)
