library(dplyr)
library(stringr)
library(fs)
library(e1071)
library(zoo)

packages <- c("dplyr", "stats")
checks <- lapply(packages, function(name) {
  if (!require(name, character.only = TRUE)) install.packages(name)
})
length(checks)
if (require(dplyr)) 1 else 2
Sys.setenv(TIDYMOD_TEST_VALUE = "a b")
Sys.getenv("TIDYMOD_TEST_VALUE")

compute_factorial <- function(n) if (n <= 1) 1 else n * Recall(n - 1)
compute_factorial(5)
get_method <- function(method = c("mean", "median")) {
  method <- match.arg(method)
  method
}
get_method()
get_method("median")
get_label <- function(model, rows) {
  call <- match.call()
  paste(as.character(call$rows), deparse(substitute(model)), nrow(rows))
}
get_label(packages, rows = mtcars)
get_label(packages, iris)

as.character(path("a", "b", ext = "csv"))
unname(file_exists(path(".", "patients.csv")))
as.character(path_ext_remove(path_file("a/b.c.csv")))
path_ext("a/b.csv")
tools::file_ext("a/b")
as.character(path_dir("a/b.csv"))
file.size("row_names.csv")
jsonlite::fromJSON('[{"a": 1, "b": "x"}, {"a": null, "b": "y"}, {"a": 2.5}]')
readr::read_file("records.json") |> jsonlite::fromJSON() |> tidyr::unnest(items)
jsonlite::fromJSON("records.json")$id

read.csv("row_names.csv", row.names = 1)
read.csv("row_names.csv", col.names = c("a", "b c", "d"), as.is = FALSE)
rownames(read.csv("row_names.csv", row.names = "X", stringsAsFactors = TRUE))
read.csv("row_names.csv", check.names = FALSE, row.names = 1, fileEncoding = "UTF-8-BOM")

d <- tibble(g = c("a", "a", "a", "b", "b", "b", "b"), x = c(1, 2, 7, 3, NA, 4, 9), y = c(2, 5, 3, 8, 1, 1, 6))
skewness(d$y)
kurtosis(d$x, na.rm = TRUE)
d |> group_by(g) |> summarise(s = skewness(x), k = e1071::kurtosis(x, na.rm = TRUE))
d |> mutate(a = scales::rescale(x), b = scales::rescale(x * 0), c = scales::rescale(y, to = c(-1, 3)))
scales::rescale(d$x)
ModelMetrics::rmse(d$y, rev(d$y))
ModelMetrics::mae(d$y, rev(d$y))
d |> mutate(a = rollmean(x, 2, fill = NA), b = rollmean(y, 3, NA, align = "left"))
d |> group_by(g) |> mutate(a = rollmeanr(y, 2, fill = NA)) |> ungroup()
rollmean(d$y, 4, fill = NA)
combn(4, 2)
combn(c("a", "b", "c"), 2, simplify = FALSE)[[2]]
str_detect(c("Mr. A", "Mrs B", NA), coll("Mr."))
d |> select(which(colSums(is.na(d)) > 0))
d %>% select(-which(colSums(is.na(.)) > 0))
positions <- c(3, 1)
d |> select(all_of(positions))
library(ranger)
forest <- ranger(Species ~ ., iris, num.trees = 50, importance = "impurity", seed = 1)
as.character(predict(forest, data = iris[c(1, 60, 145), ])$predictions)
names(importance(forest))
forest <- ranger(Species ~ ., data = iris, num.trees = 50, probability = TRUE)
colnames(predict(forest, iris)$predictions)
forest <- ranger(mpg ~ ., data = mtcars, num.trees = 50, mtry = 3)
length(predict(forest, mtcars)$predictions)
forest$mtry
length(packages[!(packages %in% installed.packages()[, "Package"])])
length(setdiff(packages, rownames(installed.packages())))
list.files(".", "*_names.csv")
dir(pattern = "^row_n", full.names = TRUE)
readLines("row_names.csv")
set.seed(1)
rlnorm(3, 1, 2)
rweibull(2, 2, 3)

call_count <- 0
seen <- tibble(x = 1)
record_call <- function(name) {
  if (call_count < 2) call_count <<- call_count + 1
  seen <<- bind_rows(seen, tibble(x = call_count, name = name))
  invisible(NULL)
}
for (name in c("a", "b", "c")) record_call(name)
call_count
seen |> select(x, name)

records <- tibble(id = 1:3, item = list(list(a = 1, b = "x"), list(b = "y"), NULL), last = 4:6)
tidyr::unnest_wider(records, item)
poly(c(1, 2, 4, 7, 8), 3)
poly(1:3, 2, raw = TRUE)
rlang::is_empty(positions)

library(tidymodels)
parts <- initial_split(mtcars)
dim(parts)
fitted <- fit(workflow(recipe(mpg ~ wt, mtcars), linear_reg()), mtcars, control = control_workflow())
fitted$pre$actions$recipe$recipe |> prep() |> bake(NULL)
tidy(fitted$pre$mold$blueprint$recipe |> step_log(wt))$type
model <- fit(fitted$fit$actions$model$spec, mpg ~ hp, mtcars, control = control_parsnip(verbosity = 0))
tidy(model)
model <- fit(linear_reg(), mpg ~ hp, mtcars)
tidy(fit(model[["spec"]], mpg ~ wt, mtcars))

shown <- d %>% filter(y > 2) %>% glimpse() %>% select(g, y) %>% print()
shown
d %>% group_by(g) %>% print() %>% summarise(total = sum(y))
d %>% head(3) %T>% print() %>% nrow()
texts <- tibble(text = c("Smith, A, B", "none", NA, ",é"))
texts |> mutate(start = str_locate(text, ", ?")[, 1], end = str_locate(text, ", ?")[, "end"])
str_locate(texts$text, "n")[, 2]
iris |> head(60) |> group_by(Species, .drop = FALSE) |> summarise(n = n()) |> mutate(n = n + 1)
head(iris) %>% group_by(Species, .drop = FALSE) %>% tally()
label_rows <- function(rows) {
  label <- gsub("s$", "", deparse(substitute(rows)))
  head(rows, 2) |> mutate(source = label)
}
label_rows(iris)
