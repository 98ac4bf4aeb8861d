"""Cluster models, their metrics, `kmeans` and `prcomp` give the answers of R and tidyclust."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import leaves_list

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod.rng.stream import runif

R = load_r_results("clustering")
TRAINING, NEW_ROWS = R["sets"]["normal"].head(60), R["new_rows"]
NORMALIZED = tm.recipe("~ .", TRAINING) >> tm.step_normalize(tm.all_numeric_predictors())


def format_codes(codes):
    return "".join(map(str, codes))


@pytest.mark.filterwarnings("ignore:K-means")
@pytest.mark.parametrize(
    "case", R["kmeans"].to_dict("records"), ids=lambda case: "{data}-{seed}-{algorithm}".format(**case)
)
def test_kmeans_equals_r_from_the_same_seed(case):
    tm.set_seed(case["seed"])
    result = tm.kmeans(
        R["sets"][case["data"]], case["k"], case["iter_max"], case["nstart"], case["algorithm"]
    )
    assert format_codes(result.cluster - 1) == case["codes"]
    assert result.tot_withinss == pytest.approx(case["within"], rel=1e-10)
    assert result.iter == case["iter"]
    assert runif(1)[0] == pytest.approx(case["next_draw"])


@pytest.mark.parametrize(
    ("algorithm", "seed", "expected"),
    [
        ("Hartigan-Wong", 1, "2222122211331113331133311"),
        ("Hartigan-Wong", 5, "1111311133223332223322233"),
        ("MacQueen", 1, "3322233222333223311131111"),
        ("MacQueen", 4, "2333322333222112211122111"),
    ],
)
def test_kmeans_selects_the_same_tied_start_as_r(algorithm, seed, expected):
    # The symmetric partitions of a square grid have sums of squares that differ only by rounding.
    grid = np.array([(a, b) for b in range(1, 6) for a in range(1, 6)]) / 10
    tm.set_seed(seed)
    assert format_codes(tm.kmeans(grid, 3, nstart=10, algorithm=algorithm).cluster) == expected


@pytest.mark.parametrize("method", tm.values_linkage_method)
@pytest.mark.parametrize("name", R["trees"])
def test_tree_equals_r_with_ties(name, method):
    data, expected = TRAINING if name == "normal" else R["sets"][name], R["trees"][name][method]
    fitted = tm.hier_clust(linkage_method=method) >> tm.fit("~ .", data)
    linkage = tm.extract_fit_engine(fitted)
    np.testing.assert_allclose(linkage[:, 2], expected["heights"], rtol=1e-9, atol=1e-12)
    assert leaves_list(linkage).tolist() == expected["order"]
    cuts = [tm.extract_cluster_assignment(fitted, num_clusters=count)[".cluster"] for count in range(2, 11)]
    assert [format_codes(cut.cat.codes) for cut in cuts] == expected["cuts"]


@pytest.mark.parametrize("name", R["fits"])
def test_extractors_predictions_and_metrics_equal_tidyclust(name):
    tm.set_seed(2)
    if name == "k_means":
        fitted = tm.workflow(NORMALIZED, tm.k_means(num_clusters=4)) >> tm.fit(TRAINING)
    else:
        fitted = tm.hier_clust(num_clusters=4, linkage_method=name) >> tm.fit("~ .", TRAINING)
    metrics = tm.cluster_metric_set(tm.sse_within_total, tm.sse_total, tm.sse_ratio, tm.silhouette_avg)
    expected = R["fits"][name]
    assert_matches_r(tm.extract_cluster_assignment(fitted), expected["assignment"])
    assert_matches_r(tm.extract_centroids(fitted), expected["centroids"])
    assert_matches_r(tm.predict(fitted, NEW_ROWS), expected["predicted"])
    assert_matches_r(fitted >> metrics(NEW_ROWS), expected["metrics"])
    # R's factors have only the levels that occur.
    within = tm.sse_within(fitted, NEW_ROWS)
    assert_matches_r(within.astype({".cluster": str}), expected["within"].astype({".cluster": str}))
    labels = {"cluster": str, "neighbor": str}
    assert_matches_r(tm.silhouette(fitted, NEW_ROWS).astype(labels), expected["silhouette"].astype(labels))


def test_tune_cluster_on_analysis_rows_equals_tidyclust():
    tm.set_seed(3)
    results = tm.tune_cluster(
        tm.workflow(NORMALIZED, tm.hier_clust(num_clusters=tm.tune())),
        tm.vfold_cv(TRAINING, 3),
        grid={"num_clusters": [2, 3, 4]},
        metrics=tm.cluster_metric_set(tm.sse_within_total, tm.sse_total, tm.silhouette_avg),
        score_on="analysis",
    )
    assert_matches_r(tm.collect_metrics(results).drop(columns=".config"), R["tuned"])


def test_kmeans_tidiers_equal_broom():
    tm.set_seed(4)
    data = R["sets"]["iris"]
    result = data >> tm.kmeans(3)
    assert_matches_r(tm.tidy(result), R["tidiers"]["tidy"])
    assert_matches_r(tm.glance(result), R["tidiers"]["glance"])
    assert_matches_r(tm.augment(result, data), R["tidiers"]["augment"])


@pytest.mark.parametrize("name", R["components"])
def test_prcomp_tidiers_equal_broom_with_signs(name):
    data = R["sets"]["iris"].head(20) if name == "tall" else TRAINING.head(6)
    data, expected = data.set_axis(range(1, len(data) + 1)), R["components"][name]
    result = tm.prcomp(data, scale_=True)
    for matrix in "uvd":
        assert_matches_r(tm.tidy(result, matrix=matrix), expected[matrix])
    assert_matches_r(tm.augment(result, data), expected["augment"])
    assert_matches_r(tm.augment(result, newdata=data), expected["augment"])
