# Idioms of whole analyses, which join several topics.
d <- readr::read_csv("patients.csv", show_col_types = FALSE)
d %>% select(id, group, weight) %>% gather(key, value, -id)
d %>% transmute(id, group = factor(group), heavy = weight > 70) %>% gather(key, value, -id)
d %>% transmute(id, a = factor(group), b = rev(a)) %>% gather(key, value, -id)
d %>% transmute(id, a = factor(group), b = factor(id)) %>% gather(key, value, -id)
average_present <- function(x) {
  x <- x[!is.na(x)]
  sum(x) / length(x)
}
average_present(d$weight)
average_present(c(1, NA, 4))
centered <- recipe(mpg ~ wt + hp, data = mtcars) %>% step_center(wt, id = "center") %>% prep(data = mtcars[1:5, ])
tidy(centered, n = 1)
candidates <- workflow_set(list(light = mpg ~ wt, both = mpg ~ wt + hp), list(lm = linear_reg()))
candidates <- candidates %>% mutate(fit = map(info, ~ fit(.x$workflow[[1]], mtcars)))
candidates %>% mutate(terms = map(fit, tidy)) %>% select(wflow_id, terms) %>% unnest(terms)
tidy(candidates$fit[[2]])
count_days <- function(dates, origin) as.numeric(difftime(dates, origin, units = "days"))
d %>% mutate(age = round(count_days(seen, "2020-01-01")))
report <- linear_reg() %>% fit(mpg ~ wt + hp, data = mtcars) %>% extract_fit_engine() %>% summary()
as_tibble(coef(report), rownames = "term")
as_tibble(coef(summary(glm(am ~ wt, family = binomial, data = mtcars))), rownames = "term")
set.seed(1)
scored <- fit_resamples(linear_reg(), mpg ~ wt, vfold_cv(mtcars, 2), control = control_resamples(extract = tidy))
scored$.extracts[[2]][[1]][[1]]
map_dfr(scored$.extracts, ~ .x[[1]][[1]])
get_first <- function(x) x[[1]]
get_first(c("one", "two"))
get_first(d)
set.seed(2)
folds <- vfold_cv(mtcars, 2)
held_out <- collect_predictions(fit_resamples(linear_reg(), mpg ~ wt, folds, control = control_resamples(save_pred = TRUE)))
mtcars %>% slice(held_out$.row[1:3]) %>% select(wt)
held_out[[".row"]]
held_out %>% arrange(.row) %>% filter(.row <= 3) %>% transmute(.pred, position = .row)
held_out %>% left_join(mtcars %>% transmute(hp, .row = row_number()), by = ".row") %>% select(.pred, hp)
held_out %>% left_join(add_rowindex(mtcars) %>% select(.row, hp), by = ".row") %>% select(.pred, hp)
