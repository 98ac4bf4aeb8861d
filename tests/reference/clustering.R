# Needs the `latest` R environment with tidyclust, spatialsample and sf.
source("freeze.R")
suppressPackageStartupMessages({library(tidyclust); library(spatialsample)})

set.seed(1)
sets <- list(
  iris = iris[1:4],
  lattice = as.data.frame(matrix(sample(0:4, 360, TRUE), 120)),
  normal = as.data.frame(matrix(round(rnorm(2400), 3), 600))
)
new_rows <- as.data.frame(matrix(round(rnorm(160), 3), 40))
training <- sets$normal[1:60, ]
digits <- function(x) paste(as.integer(x) - 1, collapse = "")

kmeans_cases <- expand.grid(data = names(sets), seed = 1:10, stringsAsFactors = FALSE) |>
  mutate(k = seed, nstart = ifelse(seed %% 3 == 0, 4, 1), iter_max = ifelse(seed == 7, 2, 10)) |>
  crossing(algorithm = c("Hartigan-Wong", "Lloyd", "MacQueen"))
kmeans_results <- pmap(kmeans_cases, function(data, seed, k, nstart, iter_max, algorithm) {
  set.seed(seed)
  result <- suppressWarnings(kmeans(sets[[data]], k, iter_max, nstart, algorithm))
  tibble(codes = digits(result$cluster), within = result$tot.withinss, iter = result$iter, next_draw = runif(1))
})

trees <- map(list(iris = sets$iris, lattice = sets$lattice, normal = training), function(data) {
  map(set_names(values_linkage_method), function(method) {
    tree <- hclust(dist(data), method)
    list(heights = signif(tree$height, 11), order = tree$order - 1, cuts = map_chr(2:10, \(k) digits(cutree(tree, k))))
  })
})

describe_fit <- function(fitted) list(
  assignment = extract_cluster_assignment(fitted), centroids = extract_centroids(fitted),
  predicted = predict(fitted, new_rows), within = sse_within(fitted, new_rows),
  silhouette = silhouette(fitted, new_rows),
  metrics = cluster_metric_set(sse_within_total, sse_total, sse_ratio, silhouette_avg)(fitted, new_rows)
)
normalized <- recipe(~ ., training) |> step_normalize(all_numeric_predictors())
set.seed(2)
fits <- list(k_means = describe_fit(fit(workflow(normalized, k_means(num_clusters = 4)), training)))
for (method in c("single", "complete", "average", "median")) {
  fits[[method]] <- describe_fit(fit(hier_clust(num_clusters = 4, linkage_method = method), ~ ., training))
}

set.seed(3)
tuned <- tune_cluster(
  workflow(normalized, hier_clust(num_clusters = tune())), vfold_cv(training, 3),
  grid = tibble(num_clusters = 2:4), metrics = cluster_metric_set(sse_within_total, sse_total, silhouette_avg)
)

set.seed(4)
clusters <- kmeans(sets$iris, 3)
components <- map(list(tall = sets$iris[1:20, ], short = sets$normal[1:6, ]), function(data) {
  rownames(data) <- NULL
  result <- prcomp(data, scale. = TRUE)
  c(map(set_names(c("u", "v", "d")), \(m) tidy(result, matrix = m)), list(augment = augment(result, data)[-1]))
})

list_rows <- function(resamples) map(resamples$splits, \(s) list(I(sort(s$in_id) - 1), I(sort(complement(s)) - 1)))
set.seed(5)
points <- tibble(x = round(runif(80, -94, -93), 4), y = round(c(runif(40, 42, 42.25), runif(40, 42.42, 43)), 4))
planar <- sf::st_as_sf(points, coords = 1:2)
sphere <- sf::st_as_sf(points, coords = 1:2, crs = "+proj=longlat +datum=WGS84")
schemes <- map(alist(
  kmeans = clustering_cv(points, c(x, y), v = 4, repeats = 2),
  hclust = clustering_cv(points, c(x, y), v = 4, cluster_function = "hclust", method = "average"),
  random = spatial_block_cv(planar, v = 4, repeats = 2),
  snake = spatial_block_cv(planar, "snake", v = 3),
  snake_all = spatial_block_cv(planar, "snake", v = 3, relevant_only = FALSE, n = c(5, 7)),
  continuous = spatial_block_cv(planar, "continuous", v = 3, cellsize = 0.3),
  offset = spatial_block_cv(planar, v = NULL, cellsize = c(0.5, 0.4), offset = c(-94.2, 41.9)),
  margins = spatial_block_cv(planar, v = 5, n = 4, radius = 0.05, buffer = 0.08),
  sphere_blocks = spatial_block_cv(sphere, v = 4, n = 3, buffer = 9000),
  spatial_kmeans = spatial_clustering_cv(planar, v = 5, buffer = 0.1),
  sphere_kmeans = spatial_clustering_cv(sphere, v = 5, radius = 4000, buffer = 9000),
  sphere_hclust = spatial_clustering_cv(sphere, v = 3, cluster_function = "hclust")
), function(call) {
  set.seed(6)
  list_rows(suppressWarnings(eval(call)))
})

freeze(list(
  sets = sets, new_rows = new_rows, kmeans = bind_cols(kmeans_cases, list_rbind(kmeans_results)), trees = trees,
  fits = fits, tuned = collect_metrics(tuned) |> select(-.config), components = components,
  tidiers = list(tidy = tidy(clusters), glance = glance(clusters), augment = augment(clusters, sets$iris)),
  points = points, schemes = schemes
), "clustering")
