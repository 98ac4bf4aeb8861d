# Needs the "latest" R environment, with readr. Writes the files that tests/datasets/test_files.py reads.
source("freeze.R")
get_path <- function(name) file.path("../datasets/files", name)
latin1 <- iconv("café", "UTF-8", "latin1")
frame <- tibble(
  number = c(1.5, NA, Inf), integer = c(1L, NA, 3L), descending = 3:1, flag = c(TRUE, NA, FALSE),
  text = c(latin1, NA, "日本"), deferred = as.character(c(1L, NA, 3L)),
  factor = factor(c("b", NA, "é"), c("é", "unused", "b")), ordered = ordered(c("lo", "hi", "lo"), c("lo", "hi")),
  date = as.Date(c("1960-02-29", NA, "2020-01-01")),
  time = as.POSIXct(c("2020-07-01 12:00:00.5", NA, "2020-01-01 00:00:00"), tz = "America/New_York")
)
saveRDS(frame, get_path("tibble.rds"))
saveRDS(as.data.frame(frame), get_path("version_2.rds"), version = 2, compress = "xz")
saveRDS(group_by(frame, ordered), get_path("grouped.rds"), compress = "bzip2")
saveRDS(frame[0, ], get_path("empty.rds"), compress = FALSE)
saveRDS(
  tibble(
    scaled = scale(c(1, 3)), matrix = cbind(a = 1:2, b = 3:4), duration = as.difftime(c(90, NA), units = "mins"),
    cells = list(1:2, NULL), frames = list(tibble(x = 1), tibble(x = 2:3))
  ),
  get_path("special_columns.rds")
)
cars <- head(mtcars, 3)
model <- lm(mpg ~ wt, cars)
save(cars, model, frame, file = get_path("several.RData"))
save(cars, model, file = get_path("single.rda"))
save(model, file = get_path("model.RData"))
saveRDS(model, get_path("model.rds"))

text <- paste0(
  "a,a,,grouped,date,time,text, padded ,empty,special,whole,flag\n",
  "T,true,007,\"1,234\",2020-01-02,2020-01-02 03:04,None,\" y \",,Inf,1,TRUE\n\n",
  "F,False,010,\"2,000.5\",2020/01/03,2020-01-02T03:04:05+01:00,NA,\"a,b\",,-1e-3, 2 ,\n",
  "t,TRUE,1,NA,,2020-01-05,N/A,é ,NA,.5,3,FALSE\n"
)
read_text <- function(...) suppressMessages(readr::read_csv(I(text), ...)) |> mutate(across(where(is.POSIXct), format))
is.POSIXct <- function(x) inherits(x, "POSIXct")
saveRDS(suppressMessages(readr::read_csv(I(text))), get_path("readr.rds"))
freeze(list(frame = frame, text = text, tables = list(
  default = read_text(), na = read_text(na = c("", "NA", "None", "2")), n_max = read_text(n_max = 1),
  skip = read_text(skip = 1, col_names = FALSE), names = read_text(skip = 1, col_names = c("u", "v"))
)), "data_files")
