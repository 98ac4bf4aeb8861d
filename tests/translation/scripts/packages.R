suppressPackageStartupMessages({
  library(stringr)
  library(forcats)
  library(lubridate)
  library(readr)
  library(janitor)
})
d <- tibble(
  g = c("a", "b", "a", NA, "b"), x = c(1, 2, NA, 4, 2), y = c(4, 3, 2, 1, 3),
  s = c("ab c-1", "É, $5 «e»-22", NA, "fg-3-x", "plain"),
  f = factor(c("u", "v", "u", "w", "v"), levels = c("w", "u", "z", "v")),
  t = as.Date(c("2020-01-31", "2021-03-01", NA, "2020-12-31", "2023-01-01"))
)
n2 <- select(d, g, x, y)

# Row-wise frames
n2 %>% rowwise() %>% mutate(z = sum(c_across(x:y)), m = mean(c(x, y), na.rm = TRUE)) %>% ungroup()
n2 %>% rowwise() %>% mutate(z = max(x, y), w = z * 2, k = paste(g, w), one = 1) %>% ungroup() %>% mutate(s = sum(y))
n2 %>% rowwise() %>% filter(max(x, y) > 3) %>% ungroup()
by_row <- n2 %>% rowwise() %>% select(x, y)
transmute(by_row, z = min(x, y))
by_row %>% mutate(v = list(c(x, y)), total = sum(v)) %>% select(-v)
by_row %>% pivot_longer(everything()) %>% mutate(z = sum(value, na.rm = TRUE))
n2 %>% unite("u", g, x) %>% rowwise() %>% separate(u, c("a", "b")) %>% mutate(z = sum(y))
n2 %>% rowwise() %>% unite("u", g, x) %>% mutate(z = sum(y))
n2 %>% rowwise() %>% drop_na() %>% distinct() %>% arrange(y) %>% mutate(z = sum(y))
n2 %>% mutate(z = rowSums(across(c(x, y))), w = rowMeans(pick(x, y), na.rm = TRUE))

# Scoped verbs
n2 %>% summarise_at(vars(x, y), list(m = mean, s = sd), na.rm = TRUE)
n2 %>% group_by(g) %>% summarise_if(is.numeric, list(low = min, high = ~ max(.x) + 1))
n2 %>% group_by(g) %>% summarise_all(list(low = min, high = max))
n2 %>% mutate_at(vars(x), list(root = sqrt))
n2 %>% mutate_if(is.numeric, list(root = sqrt, twice = ~ .x * 2))
suppressWarnings(n2 %>% summarise_at(c("x", "y"), funs(min, max(., na.rm = TRUE))))
n2 %>% summarise(across(where(is.numeric), list(mean = mean, sd = sd), na.rm = TRUE))
n2 %>% filter_all(any_vars(is.na(.)))
n2 %>% filter_at(vars(x, y), all_vars(. > 1))
n2 %>% filter_if(is.numeric, ~ .x > 1)
n2 %>% arrange_at(vars(y, x))
n2 %>% distinct_at(vars(g))
n2 %>% group_by_if(is.character) %>% tally()
n2 %>% rename_if(is.numeric, toupper)

# Groups and rows
d %>% count(f, .drop = FALSE)
d %>% count(f, .drop = FALSE, sort = TRUE)
d %>% count(g, .drop = FALSE)
n2 %>% group_by(g) %>% group_modify(~ head(.x, 1))
n2 %>% group_by(g) %>% do(tail(., 1))
n2 %>% group_by(g) %>% group_map(~ sum(.x$y)) %>% unlist()
n2 %>% group_by(g) %>% group_size()
n2 %>% group_by(g) %>% mutate(i = 1:n())
n2 %>% slice(2:n())
n2 %>% slice(c(1, n()))
n2 %>% slice(-n())
n2 %>% top_frac(0.5, y)
n2 %>% filter_out(x > 1)
n2 %>% mutate(run = consecutive_id(c("a", "a", NA, NA, "a")))
n2 %>% select(2:last_col())
set.seed(1)
n2 %>% sample_frac(0.7)
union(n2, n2[1:2, ])
intersect(n2, n2[2:4, ])
setdiff(n2, n2[3:4, ])
union_all(n2, n2[1, ])
d %>% select(y) %>% add_rowindex() %>% filter(y < 4) %>% pull(.row)

# Recoding
d %>% transmute(a = recode(g, a = "x", b = "x"), b = recode(g, a = 1, b = 0), c = recode(g, a = "k", .missing = "none"))
d %>% transmute(a = recode(y, `1` = "one", `2` = "two", .default = "other"), b = recode(x, `1` = 10))
d %>% transmute(a = recode(f, u = "x", v = "x"), b = recode(f, u = "U", .default = "rest"), c = recode(f, u = 1, v = 2, w = 3, z = 4))
d %>% transmute(a = recode_factor(g, b = "B"), b = recode_factor(f, v = "V", u = "U"), c = recode_factor(x, `4` = "d", `2` = "b", `1` = "a", .ordered = TRUE))
d %>% transmute(a = fct_reorder(fct_drop(f), y, .fun = sum, .desc = TRUE), b = fct_reorder(f, y, function(v) -max(v)))
d %>% transmute(a = fct_relabel(f, toupper), b = fct_relabel(f, ~ str_replace(.x, "[uv]", "k")), c = fct_relevel(f, rev))
d %>% transmute(a = fct_inseq(as.character(y * 4)), b = fct(g), c = fct_lump_lowfreq(fct_drop(f)))
fct_count(d$f)

# tidyr
d %>% select(s, y) %>% extract(s, c("a", "b"), "(.*)-(\\d+)")
d %>% select(s, y) %>% extract(s, "a", "(\\d)", remove = FALSE)
d %>% select(s, y) %>% separate_wider_delim(s, "-", names = c("a", "b"), too_few = "align_start", too_many = "merge")
d %>% select(s, y) %>% separate_longer_delim(s, "-")
d %>% transmute(y, p = str_split(s, "-")) %>% unnest_longer(p)
n2 %>% uncount(y)
d %>% expand(g, f)
n2 %>% filter(y != 3) %>% complete(y = full_seq(y, 1))
n2 %>% gather(k, v, y, x, factor_key = TRUE)

# Text
pattern <- "[:punct:]|[:digit:]"
d %>% transmute(a = str_remove_all(s, pattern), b = gsub("[[:punct:]]", "", s), c = str_extract(s, "[[:upper:]]"))
d %>% filter(str_detect(s, "[[:punct:]][[:digit:]]{2}")) %>% select(s)
d %>% transmute(a = str_count(s, "\\p{L}"), b = str_detect(s, paste(c("ab", "fg"), collapse = "|")), c = str_remove_all(s, "[:digit:]"))
str_remove_all("a.b$", "[[:punct:]]")
d %>% transmute(a = word(s, 1), b = word(s, -1), c = str_split_i(s, "-", 2), d = str_match(s, "(\\w+)-(\\d)")[, 3])
d %>% transmute(a = str_split_fixed(s, "-", 2)[, 2], b = str_split(s, "-", simplify = TRUE)[, 1], c = str_split(s, "-", simplify = TRUE)[, 2])
map_chr(c("a_b", "c_d"), ~ str_split(.x, "_", simplify = TRUE)[2])
d %>% transmute(a = str_trunc(s, 6), b = str_dup(g, 2), c = str_replace_na(g, "none"), d = str_to_sentence(s), e = str_trim(s, side = "left"))
d %>% transmute(a = str_replace_all(s, c("a" = "b", "b" = "c")), b = str_extract(s, "-(\\d)", group = 1), c = str_wrap(s, 40))
d %>% group_by(f) %>% summarise(a = str_c(g, collapse = "+"), b = str_flatten_comma(g))
str_which(d$s, "a")
str_sort(c("b", "A", "a"))
parse_double(c("1.5", NA))

# Dates
d %>% transmute(a = wday(t, week_start = 1), b = wday(t, label = TRUE, week_start = 1), c = month(t, label = FALSE), d = months(t))
d %>% transmute(a = isoweek(t), b = isoyear(t), c = epiweek(t), d = semester(t), e = leap_year(t))
d %>% transmute(a = ceiling_date(t, "month"), b = floor_date(t, "week", week_start = 1), c = floor_date(t, "week"), d = ceiling_date(t, "week")) %>% mutate_all(as.character)
d %>% transmute(a = make_date(2020, x, 30), b = t %m+% months(1), c = t + days(y), d = as.Date(y, origin = "2000-01-01"), e = ym(202000 + y)) %>% mutate_all(as.character)
d %>% transmute(a = time_length(interval(t, ymd("2024-01-01")), "weeks"), b = hour(as_datetime("2020-01-01 13:00:00")))
minute(as.POSIXct(c("1/2/2020 10:30", "bad"), format = "%d/%m/%Y %H:%M", tz = "UTC"))
as.character(seq(as.Date("2020-01-15"), as.Date("2020-06-01"), by = "2 months"))

# Readers
read_csv("typed.csv", col_types = cols(id = col_character(), size = col_factor(), count = col_integer(), day = col_skip()))
read_csv("typed.csv", col_types = "d_lc-", n_max = 2)
read_csv("typed.csv", col_types = cols_only(size = col_factor(c("S", "M", "L")), count = "d"))
read_csv("typed.csv", col_types = cols(.default = "c"), col_select = c(id, count), trim_ws = TRUE)
vroom::vroom("typed.csv", show_col_types = FALSE) %>% select(-day)
read_csv2("decimal_commas.csv", show_col_types = FALSE)
read_lines("decimal_commas.csv")

# janitor
d %>% tabyl(g)
d %>% tabyl(f)
d %>% drop_na() %>% mutate(f = as.character(f)) %>% tabyl(g, f)
d %>% tabyl(f, g)
n2 %>% get_dupes(y)
n2 %>% mutate(empty = NA, one = 1) %>% remove_empty("cols") %>% remove_constant()
make_clean_names(c("A b", "A b", "%"))

# purrr
map(1:2, ~ c(.x, 0)) %>% list_c()
every(1:3, ~ .x > 1)
some(1:3, ~ .x > 1)
reduce(1:3, `+`, .init = 10)
map_vec(.x = 1:2, .f = ~ .x * 2)
n2 %>% modify_if(is.character, as.factor)
scale_by <- function(value, factor) value * factor
triple <- partial(scale_by, factor = 3)
map_dbl(1:2, triple)

# ggplot2's bins
n2 %>% transmute(a = cut_number(y, 2), b = cut_interval(x, 3), c = cut_interval(y, n = 2, labels = c("low", "high")))

# Other columns in across(), and replace()
n2 %>% mutate(k = 2) %>% mutate(across(c(x, y), ~ .x / y + k), total = sum(y))
n2 %>% mutate(across(x, function(v) v - y, .names = "{.col}_less"))
n2 %>% mutate_at(vars(x), ~ ifelse(is.na(.), y, .))
n2 %>% mutate(across(c(x, y), ~ replace(.x, is.na(.x), 0)), g = replace(g, g == "a", NA))
n2 %>% mutate(y = replace(y, x > 1, median(x, na.rm = TRUE)))
replace(n2$x, n2$x == 2, -1)

# data.table's reader
data.table::fread("typed.csv", data.table = FALSE) %>% select(-day) %>% data.table::copy()
data.table::fread("decimal_commas.csv", sep = ";", nrows = 1) %>% select(name)
vroom::vroom("decimal_commas.csv", col_types = "cc")
n2 %>% slice(2:n(), .by = g) %>% arrange(g, y)
describe <- function(size, limit) if (size > limit) "large" else "small"
n2 %>% rowwise() %>% mutate(size = describe(y, 2), z = if (is.na(x)) y else x + y) %>% ungroup()

d %>% transmute(a = str_sub(s, 1, nchar(s) - 2), b = substr(s, nchar(s) - 1, nchar(s)))
cars <- transmute(mtcars, gears = as.character(gear), am)
cars %>% tabyl(gears) %>% adorn_totals()
d %>% tabyl(g) %>% adorn_pct_formatting()
cars %>% tabyl(gears, am) %>% adorn_totals("row")
cars %>% tabyl(gears, am) %>% adorn_totals("col")
cars %>% tabyl(gears, am) %>% adorn_percentages() %>% adorn_pct_formatting(digits = 2)
cars %>% tabyl(gears, am) %>% adorn_percentages("col")
cars %>% tabyl(gears, am) %>% adorn_percentages("all")
read_delim("typed.csv", delim = ",", escape_double = FALSE, trim_ws = TRUE, col_types = "ccdc_")
