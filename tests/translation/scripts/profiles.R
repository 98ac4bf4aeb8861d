library(tidymodels)

d <- tibble(
  g = factor(c("b", "a", "b", NA, "c", "a", "b", "b")),
  x = c(1, 2.5, NA, 4, 40, 3, 2, -30),
  constant = 1,
  text = c("u", "v", "u", "u", NA, "w", "v", "u")
)

# Summaries of one column
fivenum(d$x)
fivenum(c(4, 1, 3, 2, 8, 6))
boxplot.stats(d$x)$out
as.data.frame(contrasts(d$g))

# Summaries of a frame
sapply(d, is.na) |> colSums()
sapply(d, unique)$text
rare <- tibble(a = c(rep(0, 39), 1), b = 1:40, c = "k", e = c(rep(0, 38), 1, 1), f = NA)
caret::nearZeroVar(rare)
caret::nearZeroVar(rare, freqCut = 10, names = TRUE)
d %>% select(x, constant) %>% replace(is.na(.), 0)

# A column that is assigned to a grouped frame ignores the groups, and keeps them.
grouped <- d |> group_by(g)
grouped$centred <- grouped$x - mean(grouped$x, na.rm = TRUE)
grouped$position <- 1:8
grouped$text <- NULL
grouped |> summarise(total = sum(centred), first = min(position))

# Assignments inside wrappers
suppressWarnings(count <- nrow(d))
invisible(suppressMessages(twice <- 2 * count))
suppressWarnings({
  half <- count / 2
  half + twice
})
remove(half)

# Text
as.character(glue::glue("\nRows: {count}\n"))
as.character(glue::glue("
    Rows:
      {count} \\
    in all

    end
    "))
strrep("=", 5)
basename(c("a/b.csv", "c/d/", "e"))
tools::file_path_sans_ext(c("a/b.csv", "c.tar.gz", "e"))

# Draws that R computes from normal and uniform draws
set.seed(3, sample.kind = "Rejection")
rlnorm(3, 1, 0.5)
rweibull(3, 2, 10)
d |> mutate(draw = rlnorm(n())) |> pull(draw)

# Files
list.files(pattern = "^awkward")
list.files(".", pattern = "*ward.csv", full.names = TRUE)
readLines("decimal_commas.csv")
packages <- c("stats", "utils")
packages[!(packages %in% installed.packages()[, "Package"])] |> length()
packages %in% rownames(installed.packages())
length(setdiff(packages, rownames(installed.packages())))

# NA makes a column, where NULL removes one.
e <- tibble(a = 1:3, empty = NA)
e$label <- NA
e$label[e$a > 1] <- "high"
e[["score"]] <- NA
e$score[2] <- 2.5
e[, "flag"] <- NA
e
e |> mutate(b = NA, a = NULL, label = NA_character_) |> names()
e |> transmute(b = NA) |> is.na() |> colSums()
e |> summarise(b = NA, n = n()) |> names()
e |> tibble::add_column(b = NA) |> names()

# The lm inside a parsnip fit
model <- linear_reg() |> fit(mpg ~ wt, mtcars)
residuals(model$fit)
model |> extract_fit_engine() |> fitted()
mtcars |> mutate(error = extract_fit_engine(model) |> stats::residuals()) |> pull(error)
mtcars |> arrange(wt) |> mutate(error = resid(model$fit)) |> pull(error)

mapply(function(a, b) a * b, 1:3, c(2, NA, 4))
mapply(function(a, b) paste(a, b), 1:2, c("u", "v"), SIMPLIFY = FALSE)[[2]]

# Frames and NA as named columns
data.frame(a = 1:2, empty = NA)
cbind(e, other = NA) |> names()
data.frame(y = mtcars$mpg, prediction = predict(model, mtcars))
cbind(interval = predict(model, mtcars, type = "conf_int"), y = mtcars$mpg)

read.csv2("decimal_commas.csv")
read.table("decimal_commas.csv", header = TRUE, sep = ";", dec = ",")
