"""Cluster models: their invariants, invalid input, searches, plots and files."""

import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist, pdist

import tidymod as tm
from tidymod.models.engines import clustering

RNG = np.random.default_rng(1)
BLOBS = pd.DataFrame(
    RNG.normal(size=(90, 2)) + np.tile([[0, 0], [9, 0], [0, 9]], (30, 1)), columns=["a", "b"]
)
SPECS = {"k_means": tm.k_means() >> tm.set_engine("stats", nstart=25), "hier_clust": tm.hier_clust()}
METRICS = tm.cluster_metric_set(tm.silhouette_avg, tm.sse_within_total, tm.sse_total, tm.sse_ratio)
GRID = {"num_clusters": [2, 3, 4, 6]}


@pytest.fixture(params=SPECS)
def spec(request):
    tm.set_seed(1)
    return SPECS[request.param] >> tm.set_args(num_clusters=3)


def make_folds(**options):
    tm.set_seed(1)
    return tm.vfold_cv(BLOBS, v=5, **options)


def fit_tree(**arguments):
    return tm.hier_clust(**arguments) >> tm.fit("~ .", BLOBS)


def test_every_interface_finds_the_clusters(spec):
    data = BLOBS.assign(y=np.nan)
    fits = [
        tm.fit_xy(spec, BLOBS),
        tm.fit(spec, "y ~ .", data),
        tm.workflow("~ a + b", spec) >> tm.fit(data),
        tm.workflow(tm.recipe("y ~ .", data), spec) >> tm.fit(data),
        tm.workflow(tm.workflow_variables([], ["a", "b"]), spec) >> tm.fit(data),
    ]
    for fitted in fits:
        assert tm.extract_cluster_assignment(fitted)[".cluster"].cat.codes.tolist() == [0, 1, 2] * 30
        assert tm.augment(fitted, BLOBS)[".pred_cluster"].cat.codes.tolist() == [0, 1, 2] * 30


def test_training_sums_are_sums_of_squares(spec):
    fitted = tm.fit_xy(spec, BLOBS)
    within = (BLOBS - BLOBS.groupby(np.arange(90) % 3).transform("mean")) ** 2
    assert tm.sse_within_total_vec(fitted) == pytest.approx(within.sum(axis=None))
    assert tm.sse_total_vec(fitted) == pytest.approx(BLOBS.var().sum() * 89)
    assert_frame_equal(tm.sse_ratio(fitted), tm.sse_ratio(fitted, BLOBS, dist_fun=cdist))
    assert tm.extract_fit_summary(fitted)["n_members"].tolist() == [30, 30, 30]
    assert_frame_equal(tm.silhouette(fitted, dists=pdist(BLOBS)), tm.silhouette(fitted, BLOBS))


def test_rows_without_a_cluster_are_not_scored(spec):
    fitted, incomplete = tm.fit_xy(spec, BLOBS), BLOBS.assign(a=BLOBS["a"].mask(BLOBS.index < 4))
    assert_frame_equal(METRICS(fitted, incomplete), METRICS(fitted, BLOBS.iloc[4:]))
    predicted = tm.predict(fitted, incomplete.head(2), prefix="C")[".pred_cluster"]
    assert predicted.isna().all()
    assert predicted.cat.categories.tolist() == ["C1", "C2", "C3"]


@pytest.mark.parametrize("method", ["ward.D", "ward.D2"])
def test_ward_prediction_minimizes_the_added_sum_of_squares(method):
    fitted = tm.hier_clust(num_clusters=2, linkage_method=method) >> tm.fit(
        "~ x", tm.tibble(x=[0] * 9 + [10])
    )
    # The costs are 0.9 x^2 and 0.5 (10 - x)^2, which are equal at 4.27.
    assert tm.predict(fitted, tm.tibble(x=[4.2, 4.3]))[".pred_cluster"].cat.codes.tolist() == [0, 1]


def test_cut_can_change_after_the_fit():
    fitted = fit_tree(num_clusters=2)
    height = tm.extract_fit_engine(fitted)[-4, 2]
    assert_frame_equal(
        tm.predict(fitted, BLOBS, cut_height=height), tm.predict(fit_tree(num_clusters=4), BLOBS)
    )
    assert_frame_equal(
        tm.extract_centroids(fitted, num_clusters=4), tm.extract_centroids(fit_tree(cut_height=height))
    )


@pytest.mark.parametrize("count", [1, 3])
def test_one_cluster_and_one_for_each_row_are_defined(spec, count):
    fitted = spec >> tm.set_args(num_clusters=count) >> tm.fit_xy(BLOBS.head(3))
    assert tm.sse_ratio_vec(fitted) == pytest.approx(1 if count == 1 else 0)
    assert np.isnan(tm.silhouette_avg_vec(fitted, BLOBS.head(3)))


def test_resampled_metrics_equal_those_of_separate_fits(spec):
    folds = make_folds()
    results = tm.fit_resamples(spec, "~ .", folds, metrics=METRICS)
    for split, actual in zip(folds["splits"], results[".metrics"], strict=True):
        expected = METRICS(tm.fit_xy(spec, tm.analysis(split)), tm.assessment(split))
        assert_frame_equal(actual[expected.columns], expected)


@pytest.mark.parametrize("grid", [GRID, {"cut_height": [2.0, 5.0, 7.0]}])
def test_one_tree_serves_every_cut(grid):
    spec = tm.hier_clust(**dict.fromkeys(grid, tm.tune()))
    with patch.object(clustering, "build_tree", wraps=clustering.build_tree) as build_tree:
        results = tm.tune_cluster(
            spec, "~ .", make_folds(), grid=grid, control=tm.control_grid(allow_par=False)
        )
    assert build_tree.call_count == 5
    best = tm.select_best(results, metric="sse_within_total")
    separate = tm.fit_resamples(tm.finalize_model_tidyclust(spec, best), "~ .", make_folds())
    assert tm.collect_metrics(results)["mean"].min() == pytest.approx(
        tm.collect_metrics(separate)["mean"].min()
    )


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize(
    "search", ["tune_cluster", "tune_race_anova", "tune_race_win_loss", "tune_bayes", "tune_sim_anneal"]
)
def test_every_search_selects_three_clusters(search):
    workflow = tm.workflow("~ .", SPECS["k_means"] >> tm.set_args(num_clusters=tm.tune()))
    options = {"grid": GRID}
    if search in ("tune_bayes", "tune_sim_anneal"):
        options = {"initial": tm.tune_grid(workflow, make_folds(), grid=GRID, metrics=METRICS), "iter": 2}
    results = getattr(tm, search)(workflow, make_folds(), metrics=METRICS, **options)
    best = tm.select_best(results, metric="silhouette_avg")
    assert tm.extract_spec_parsnip(tm.finalize_workflow_tidyclust(workflow, best)).args == {"num_clusters": 3}


def test_workflow_set_ranks_cluster_models():
    models = {"two": tm.k_means(num_clusters=2), "three": tm.hier_clust(num_clusters=3)}
    results = tm.workflow_set({"raw": "~ ."}, models) >> tm.workflow_map(
        "tune_cluster", resamples=make_folds(), metrics=METRICS
    )
    assert tm.rank_results(results, rank_metric="silhouette_avg")["wflow_id"].iloc[0] == "raw_three"


def test_saved_predictions_have_cluster_labels(spec):
    control = tm.control_resamples(save_pred=True)
    results = tm.fit_resamples(spec, "~ .", make_folds(), control=control)
    assert tm.collect_predictions(results).columns.tolist() == [".pred_cluster", "id", ".row", ".config"]
    assert tm.augment(results)[".pred_cluster"].notna().all()
    with pytest.raises(tm.TidymodError, match="cannot be pooled across resamples"):
        tm.int_pctl(results)
    with pytest.raises(tm.TidymodError, match="cannot be averaged"):
        tm.augment(tm.fit_resamples(spec, "~ .", make_folds(repeats=2), control=control))
    last = tm.last_fit(spec, "~ .", tm.initial_split(BLOBS))
    assert len(tm.extract_centroids(tm.extract_workflow(last))) == 3


def test_saved_fit_keeps_its_clusters(spec, tmp_path):
    fitted = tm.workflow(tm.recipe("~ .", BLOBS) >> tm.step_pca("a", "b", num_comp=2), spec) >> tm.fit(BLOBS)
    tm.save_model(fitted, tmp_path / "model")
    loaded = tm.load_model(tmp_path / "model")
    assert_frame_equal(tm.tidy(loaded), tm.tidy(fitted))
    assert_frame_equal(pickle.loads(pickle.dumps(METRICS))(loaded, BLOBS), METRICS(fitted, BLOBS))


def test_plots_show_the_clusters():
    plot = tm.autoplot(fit_tree(), num_clusters=3)
    assert len(plot.data) == 3 * 89
    assert plot.data["Cluster"].isna().sum() == 3  # the two highest merges, and the branch between them
    fitted = tm.fit_xy(tm.k_means(num_clusters=3), BLOBS)
    assert (
        tm.autoplot(fitted).data["mean"].tolist() == tm.tidy(fitted)[["a", "b"]].to_numpy().ravel().tolist()
    )


def test_prcomp_limits_its_rank_and_matches_columns_by_name():
    data = BLOBS.assign(c=BLOBS["a"] + BLOBS["b"])
    assert tm.prcomp(data, tol=1e-8).rotation.shape == (3, 2)
    result = tm.prcomp(data, rank=1)
    assert_frame_equal(tm.predict(result, data[["c", "b", "a"]]), result.x)
    assert tm.summary(result).loc["Cumulative Proportion", "PC2"] == 1


def test_kmeans_starts_from_given_centers():
    assert tm.kmeans(BLOBS, BLOBS.iloc[[2, 1, 0]][["b", "a"]]).cluster.tolist() == [3, 2, 1] * 30
    assert tm.kmeans([1, 2, 10], centers=[10, 1]).cluster.tolist() == [2, 2, 1]


INVALID_CALLS = {
    "3 clusters from 2 distinct rows": lambda: tm.fit_xy(tm.k_means(num_clusters=3), BLOBS.iloc[[0, 1] * 5]),
    "cannot be cut into 91 clusters": lambda: fit_tree(num_clusters=91),
    "needs `num_clusters`": lambda: tm.fit_xy(tm.k_means(), BLOBS),
    "has no cut": lambda: tm.predict(fit_tree(), BLOBS),
    "at most 20,000 rows": lambda: tm.fit_xy(tm.hier_clust(), np.zeros((20_001, 1))),
    "largest allowed magnitude": lambda: tm.fit_xy(tm.hier_clust(), BLOBS * 1e200),
    "cannot use missing values": lambda: tm.fit_xy(tm.hier_clust(), BLOBS.mask(BLOBS > 9)),
    "applies to a tree": lambda: tm.extract_centroids(
        tm.fit_xy(tm.k_means(num_clusters=2), BLOBS), cut_height=1
    ),
    "fit of a cluster model": lambda: tm.sse_total(tm.lm("a ~ b", BLOBS)),
    "needs `new_data`": lambda: tm.silhouette_avg(fit_tree(num_clusters=2)),
    "must be cluster metrics": lambda: tm.cluster_metric_set(tm.rmse),
    "do not apply to a partition": lambda: tm.fit_resamples(
        tm.hier_clust(), "~ .", make_folds(), metrics=tm.rmse
    ),
    "must have an outcome": lambda: tm.workflow("~ a", tm.linear_reg()) >> tm.fit(BLOBS),
    "needs one outcome": lambda: tm.fit_xy(tm.linear_reg(), BLOBS),
    "column 'Species' holds": lambda: tm.kmeans(tm.load_data("iris"), 2),
    "have the scale 0": lambda: tm.prcomp(BLOBS.assign(c=0.1), scale=True),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_call_names_the_cause(message):
    with pytest.raises(tm.TidymodError, match=message):
        INVALID_CALLS[message]()


@pytest.mark.parametrize("search", [tm.tune_cluster, tm.tune_race_win_loss])
def test_compute_metrics_equals_a_search_with_those_metrics(search):
    spec, folds = tm.hier_clust(num_clusters=tm.tune()), tm.vfold_cv(BLOBS, v=4)

    def run_search(metrics):
        tm.set_seed(1)
        control = tm.control_grid if search is tm.tune_cluster else tm.control_race
        return search(spec, "~ .", folds, grid=GRID, metrics=metrics, control=control(save_pred=True))

    actual = tm.compute_metrics(run_search(tm.silhouette_avg), METRICS)
    assert_frame_equal(actual, tm.collect_metrics(run_search(METRICS)))


def test_scoring_analysis_rows_keeps_split_labels():
    flow = tm.workflow("~ .", tm.hier_clust(num_clusters=tm.tune()))
    results = tm.tune_cluster(flow, make_folds(), grid=GRID, score_on="analysis")
    assert [split.labels["id"] for split in results["splits"]] == results["id"].tolist()


def test_saved_kmeans_result_gives_the_same_tables(tmp_path):
    clusters = tm.kmeans(BLOBS, 3)
    loaded = tm.load_model(tm.save_model(clusters, tmp_path / "clusters.tidymod"))
    assert_frame_equal(tm.glance(loaded), tm.glance(clusters))
    assert_frame_equal(tm.augment(loaded, BLOBS), tm.augment(clusters, BLOBS))


def test_saved_prcomp_result_predicts_and_omits_training_scores(tmp_path):
    components = tm.prcomp(BLOBS, scale=True)
    loaded = tm.load_model(tm.save_model(components, tmp_path / "components.tidymod"))
    assert_frame_equal(tm.predict(loaded, BLOBS), tm.predict(components, BLOBS))
    assert_frame_equal(tm.tidy(loaded, "rotation"), tm.tidy(components, "rotation"))
    with pytest.raises(tm.TidymodError, match="scores were not kept"):
        tm.tidy(loaded)
