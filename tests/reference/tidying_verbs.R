# Needs the "latest" R environment, with janitor. tests/dataframes/test_tidying_verbs.py ports each line.
source("freeze.R")
library(forcats)
library(tibble)
set.seed(5)
add_missing <- function(x, count = 4) replace(x, sample(length(x), count), NA)
d <- tibble(
  id = 1:30, g = add_missing(sample(c("b", "a", "C"), 30, TRUE)),
  f = add_missing(factor(sample(c("lo", "mid", "hi", "top"), 30, TRUE, 4:1), c("lo", "none", "mid", "hi", "top"))),
  k = sample(3L, 30, TRUE), x = add_missing(round(rnorm(30), 1), 12), y = round(runif(30, 1, 9), 2),
  b = add_missing(runif(30) > 0.5), day = as.Date("2020-01-01") + sample(90, 30),
  s = rep(c("a-b", "a", "e_b c", NA, "", "-a", "a-", "1.5,2", "x--y", "q r"), 3),
  t = rep(c("1_T_1.5_ _NA", "2_F_NA_a_", NA), 10)
)
small <- d |> slice(1:8) |> select(g, f, k, x, id)
by_g <- group_by(d, g)
probabilities <- c(0.1, 0.5)

cases <- suppressWarnings(list(
  separate = separate(d, s, c("p", "q"), extra = "drop", fill = "right"),
  separate_merge = separate(by_g, s, c("p", "q"), extra = "merge", fill = "left", remove = FALSE),
  separate_offsets = separate(d, s, c("p", NA, "k"), sep = c(1, -1)),
  separate_convert = separate(d, t, paste0("t", 1:5), sep = "(_)", convert = TRUE),
  separate_date = separate(group_by(d, day, g), day, c("year", "month", "day"), convert = TRUE),
  separate_rows = separate_rows(by_g, s),
  separate_rows_parallel = separate_rows(d, t, f, y, sep = "_"),
  unite = unite(by_g, "z", x, f, b, day, k),
  unite_na_rm = unite(group_by(d, g, k), "z", s, g, sep = ", ", na.rm = TRUE),
  unite_keep = unite(d, "k", y, k, remove = FALSE),
  fill = fill(d, x, g, f, b),
  fill_grouped = fill(by_g, x, s, .direction = "updown"),
  fill_by = fill(d, x, .by = k, .direction = "up"),
  complete = complete(small, k, g, fill = list(x = 0, id = -1L)),
  complete_factor = complete(small, f, fill = list(x = 0), explicit = FALSE),
  complete_nesting = complete(small, nesting(f, g), k),
  complete_values = complete(small, k = c(5L, 2L, 2L)),
  complete_grouped = complete(group_by(small, g), f, k = 2:4),
  complete_expression = complete(group_by(small, g), id = min(id):max(id)),
  complete_nothing = complete(small, fill = list(x = 0)),
  crossing = crossing(g = d$g, k = 2:1),
  reframe = reframe(d, p = probabilities, q = unname(quantile(y, probabilities)), z = q * 2, n = n()),
  reframe_grouped = reframe(by_g, p = probabilities, q = unname(quantile(y, probabilities)), z = q * 2, n = n()),
  reframe_rows = reframe(d, m = mean(y), centered = y - m, .by = c(k, g)),
  reframe_empty_groups = reframe(by_g, id = id[y > 8], n = n()),
  reframe_frame = reframe(by_g, tibble(low = sort(y)[1:2], one = 1)),
  reframe_across = reframe(by_g, across(c(y, id), range)),
  pick_sum = mutate(group_by(d, k), z = rowSums(pick(where(is.numeric)), na.rm = TRUE)),
  pick_count = count(d, pick(k, starts_with("g"))),
  pick_arrange = arrange(d, pick(k, y)),
  pick_rank = transmute(by_g, r = dense_rank(pick(k, b)), n = n_distinct(pick(k, b))),
  pick_filter = filter(by_g, rowSums(pick(k, y)) > 7),
  join_by = left_join(small, tibble(k = 1:2, key = "a", z = 3:4), join_by(k, g == key)),
  percent_rank = transmute(by_g, x = percent_rank(x), k = percent_rank(desc(k))),
  enframe = enframe(c(a = 1, b = 2), "term"),
  enframe_unnamed = enframe(c(5, 6), value = "v"),
  add_column = add_column(group_by(small, g), z = 1:8, w = z + 1, .after = "f"),
  add_column_frame = add_column(small, tibble(z = "a"), .before = 1),
  add_row = add_row(small, k = 8:9, f = "new", .before = 2),
  add_row_frame = add_row(small, small[1, 1:3], .after = 1),
  add_row_empty = add_row(select(d, id, f, b, day)),
  list_rbind = list_rbind(list(small[1:2, 1:2], NULL, small[3, 2:3]), names_to = "part"),
  list_rbind_named = list_rbind(list(u = small, v = small), names_to = "part"),
  as_factor = transmute(d, g = as_factor(g), f = as_factor(f), k = as_factor(k)),
  as_factor_grouped = transmute(group_by(d, k), g = as_factor(g)),
  lump = transmute(
    d, a = fct_lump(f), b = fct_lump(f, 2), c = fct_lump(f, prop = 0.2), e = fct_lump_prop(f, -0.2),
    h = fct_lump_prop(g, 0.28, w = y), i = fct_lump_min(f, 5, other_level = "rare"),
    j = fct_lump_n(t, 1, ties.method = "last"), l = fct_lump_n(t, 1, ties.method = "first"), m = fct_lump(f, w = y^3)
  ),
  collapse = transmute(
    by_g, a = fct_collapse(f, z = c("top", "mid")), b = fct_collapse(f, z = "top", y = "mid", other_level = "O"),
    c = fct_other(f, keep = c("hi", "lo", "absent")), e = fct_other(f, drop = "mid", other_level = "lo"),
    h = fct_na_value_to_level(f, "unknown"), i = fct_na_value_to_level(f, "lo")
  ),
  clean_names = janitor::clean_names(group_by(rename(small, `Größe %` = g, myID = id, `2 x` = x, K = f), myID))
))
freeze(list(d = d, frames = cases, groups = lapply(cases, function(x) I(group_vars(x)))), "tidying_verbs")
