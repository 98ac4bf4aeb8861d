# Needs the `latest` R environment, with embed and uwot. Freezes step_umap's embeddings for ten seeds.
source("freeze.R")
library(embed)

tables <- list(
  concrete = modeldata::concrete |> rename(y = compressive_strength) |> distinct(across(-y), .keep_all = TRUE),
  cells = modeldata::cells |> select(-case) |> rename(y = class)
)
settings <- list(
  concrete_default = list(table = "concrete"),
  cells_default = list(table = "cells"),
  cells_three_components = list(table = "cells", neighbors = 30, num_comp = 3, min_dist = 0.1),
  cells_supervised = list(table = "cells", outcome = "y")
)

# The mean fraction of each row's 15 nearest training rows that are also nearest in the embedding.
compute_preservation <- function(x, embedding, x_query = NULL, embedding_query = NULL) {
  find_neighbors <- function(rows, query) {
    if (is.null(query)) FNN::get.knn(rows, 15)$nn.index else FNN::get.knnx(rows, query, 15)$nn.index
  }
  expected <- find_neighbors(x, x_query)
  actual <- find_neighbors(embedding, embedding_query)
  mean(vapply(seq_len(nrow(expected)), \(row) mean(actual[row, ] %in% expected[row, ]), 0))
}

measure_setting <- function(table, outcome = NULL, ...) {
  data <- tables[[table]] |> head(800)
  is_new <- seq_len(nrow(data)) %% 4 == 0
  normalized <- recipe(y ~ ., data[!is_new, ]) |> step_zv(all_predictors()) |> step_normalize(all_predictors())
  get_matrix <- function(trained, rows) bake(trained, rows, all_predictors(), composition = "matrix")
  x <- get_matrix(prep(normalized), NULL)
  x_new <- get_matrix(prep(normalized), data[is_new, ])
  measure_seed <- function(seed) {
    set.seed(seed)
    trained <- prep(step_umap(normalized, all_predictors(), outcome = if (!is.null(outcome)) vars(y), ...))
    embedding <- get_matrix(trained, NULL)
    tibble(
      training = compute_preservation(x, embedding),
      new = compute_preservation(x, embedding, x_new, get_matrix(trained, data[is_new, ]))
    )
  }
  bind_rows(lapply(1:10, measure_seed))
}

answers <- lapply(settings, \(setting) do.call(measure_setting, setting))
print(lapply(answers, \(x) sapply(x, range)))
freeze(answers, "umap")
