# What the steps of embed and textrecipes rest on, from R's own glm and from text2vec.
source("freeze.R")
set.seed(7)
n <- 900
data <- tibble(
  group = factor(replace(sample(sprintf("g%02d", 1:24), n, TRUE, prob = 0.78^(1:24)), 1:9, NA), sprintf("g%02d", 1:25)),
  y = replace(round(rnorm(n), 3), 8:12, NA),
  class = factor(sample(c("b", "a", "c"), n, TRUE, prob = c(0.6, 0.3, 0.1)), c("b", "a", "c")),
  two = factor(ifelse(class == "b", "yes", "no"), c("yes", "no")),
  x1 = round(rnorm(n), 5), x2 = round(runif(n), 5), w = rep_len(c(1L, 3L, 2L), n)
)

effects <- function(outcome, weights = NULL) {
  classes <- is.factor(data[[outcome]])
  fit <- suppressWarnings(glm(data[[outcome]] ~ 0 + group, if (classes) binomial else gaussian, data, weights))
  values <- coef(fit) * if (classes) -1 else 1
  tibble(level = c(sub("group", "", names(values)), "..new"), value = unname(c(values, mean(values, trim = 0.1))))
}

texts <- c("North_Ames", "a", "b", "a b", "a  a", NA, "", " a", "Zürich", "a much longer level, with words")
hashed <- function(size, signed) {
  tokens <- text2vec::itoken(texts, progressbar = FALSE)
  unname(as.matrix(text2vec::create_dtm(tokens, text2vec::hash_vectorizer(size, signed_hash = signed))))
}

freeze(list(
  data = data,
  effects = list(y = effects("y"), two = effects("two")),
  weighted_effects = list(y = effects("y", data$w), two = effects("two", data$w)),
  texts = texts, signed = hashed(16, TRUE), unsigned = hashed(7, FALSE)
), "step_extensions")
