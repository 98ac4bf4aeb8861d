import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recipes.parity import load_step_data
from tests.reference.frozen import load_r_results
from tidymod import *
from tidymod.plan.compiler import Plan
from tidymod.plan.execution_state import ASSESSMENT, TRAINING, PartitionRows
from tidymod.plan.executor import PreparedPlan
from tidymod.plan.nodes import PipelineSpec

NUMERIC_COLUMNS = ["x1", "x2", "x3", "pos", "count"]


@pytest.fixture
def train():
    return load_step_data()[0]


@pytest.fixture
def new():
    return load_step_data()[1]


def prep_steps(data, steps, formula="y ~ ."):
    return prep(recipe(formula, data=data) >> steps)


def bake_new_columns(data, steps, new_data, prefix):
    return bake(prep_steps(data, steps), new_data, starts_with(prefix, ignore_case=False)).to_numpy()


def assert_same_up_to_sign(actual, expected, tolerance=1e-8):
    np.testing.assert_allclose(actual * np.sign((actual * expected).sum(axis=0)), expected, atol=tolerance)


def make_normal_data(row_count, column_count, seed=0):
    x = np.random.default_rng(seed).normal(size=(row_count, column_count + 1)) * np.arange(
        1, column_count + 2
    )
    return pd.DataFrame(x, columns=["y", *(f"v{k}" for k in range(column_count))])


def test_pca_tidy_variances_match_component_variances(train):
    prepped = prep_steps(train, step_normalize(NUMERIC_COLUMNS) >> step_pca(NUMERIC_COLUMNS))
    table = tidy(prepped, number=2, type="variance")
    variances = juice(prepped, starts_with("PC")).var().to_numpy()
    expected = [variances, variances.cumsum(), variances * 20, variances.cumsum() * 20]
    np.testing.assert_allclose(table["value"], np.concatenate(expected))
    assert table["terms"].unique().tolist()[::3] == ["variance", "cumulative percent variance"]
    assert table["component"].tolist() == [1, 2, 3, 4, 5] * 4


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(2, 30), st.integers(1, 12))
def test_full_pca_preserves_row_norms(row_count, column_count):
    data = make_normal_data(row_count, column_count)
    scores = bake_new_columns(data, step_pca(all_predictors(), num_comp=99), data, "PC")
    assert scores.shape == (row_count, min(row_count, column_count))
    np.testing.assert_allclose((scores**2).sum(axis=1), (data.drop(columns="y") ** 2).sum(axis=1))


@pytest.mark.parametrize(
    "make_step",
    [
        lambda count: step_pca(NUMERIC_COLUMNS, num_comp=count),
        lambda count: step_pls(NUMERIC_COLUMNS, outcome="class", num_comp=count, predictor_prop=0.6),
        lambda count: step_kpca_rbf(NUMERIC_COLUMNS, num_comp=count),
        lambda count: step_isomap(NUMERIC_COLUMNS, num_terms=count, neighbors=10),
    ],
)
def test_component_counts_share_one_fit(train, make_step):
    recipes = [recipe("y ~ .", data=train) >> make_step(count) for count in (2, 0, 4, 1)]
    branches = [PipelineSpec(candidate.source, candidate.steps) for candidate in recipes]
    (source,) = Plan(branches).root.children.values()
    assert sorted(len(fit.members) for fit in source.fit_groups) == [1, 3]
    shared, separate = (
        PreparedPlan(Plan(branches, optimise), train).run_split(
            {TRAINING: PartitionRows(np.arange(60)), ASSESSMENT: PartitionRows(np.arange(60, 80))}
        )
        for optimise in (True, False)
    )
    for index in range(4):
        pd.testing.assert_frame_equal(
            *(
                run[index].value.execution_state.partitions[ASSESSMENT].table.to_frame()
                for run in (shared, separate)
            )
        )


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("outcome", [["y"], ["y", "unit"], ["shop"]])
def test_pls_matches_sklearn(train, new, outcome, scale):
    from sklearn.cross_decomposition import PLSRegression

    reference = PLSRegression(3, scale=scale, tol=1e-26, max_iter=5000)
    reference.fit(train[NUMERIC_COLUMNS], pd.get_dummies(train[outcome]).astype(float))
    prepped = prep_steps(
        train, step_pls(NUMERIC_COLUMNS, outcome=outcome, num_comp=3, options={"scale": scale})
    )
    actual = bake(prepped, new[NUMERIC_COLUMNS], starts_with("PLS")).to_numpy()
    assert_same_up_to_sign(actual, reference.transform(new[NUMERIC_COLUMNS]))
    assert_same_up_to_sign(tidy(prepped, number=1)["value"].to_numpy().reshape(5, 3), reference.x_rotations_)


def test_sparse_pls_soft_thresholds_the_correlations(train):
    prepped = prep_steps(train, step_pls(NUMERIC_COLUMNS, outcome="y", num_comp=3, predictor_prop=0.4))
    correlations = train[NUMERIC_COLUMNS].corrwith(train["y"]).to_numpy()
    weights = np.sign(correlations) * np.maximum(np.abs(correlations) - np.sort(np.abs(correlations))[2], 0)
    np.testing.assert_allclose(
        tidy(prepped, number=1)["value"][::3], weights / np.linalg.norm(weights), atol=1e-12
    )
    np.testing.assert_allclose(juice(prepped, starts_with("PLS")).corr(), np.eye(3), atol=1e-10)


@pytest.mark.parametrize("options", [None, {"row.norm": True}, {"alg.typ": "deflation"}])
def test_ica_separates_mixed_signals(options):
    rng = np.random.default_rng(1)
    sources = np.column_stack([rng.laplace(size=2000), rng.uniform(size=2000)])
    data = pd.DataFrame(sources @ [[1, 2], [-3, 4]], columns=["a", "b"]).assign(y=0.0)
    components = bake_new_columns(data, step_ica("a", "b", options=options, seed=1), data, "IC")
    assert np.abs(np.corrcoef(sources.T, components.T)[:2, 2:]).max(axis=1).min() > 0.99


def test_default_seed_is_drawn_before_id_as_in_r(train):
    for name, expected in load_r_results("steps_seeds").items():
        set_seed(1)
        (step,) = (recipe("y ~ .", data=train) >> globals()[name]("x1")).steps
        assert [step.seed, step.id] == expected


def test_kernel_pca_on_many_rows_matches_sklearn():
    from sklearn.decomposition import KernelPCA

    data = make_normal_data(400, 3)
    x, options = data.drop(columns="y"), {"kernel": "tanhdot", "kpar": {"scale": 0.01, "offset": 0}}
    for step, reference in [
        (step_kpca_rbf(all_predictors(), num_comp=3, sigma=0.05), KernelPCA(3, kernel="rbf", gamma=0.05)),
        (
            step_kpca(all_predictors(), num_comp=3, options=options),
            KernelPCA(3, kernel="sigmoid", gamma=0.01, coef0=0),
        ),
    ]:
        expected = reference.fit(x[:300]).transform(x[300:]) * np.sqrt(300)  # kernlab's scale
        assert_same_up_to_sign(bake_new_columns(data[:300], step, data[300:], "kPC"), expected)


def test_isomap_matches_sklearn(train, new):
    from sklearn.manifold import Isomap

    reference = Isomap(n_neighbors=7, n_components=3).fit(train[NUMERIC_COLUMNS])
    for rows in (new, train):
        actual = bake_new_columns(
            train, step_isomap(NUMERIC_COLUMNS, num_terms=3, neighbors=7), rows, "Isomap"
        )
        assert_same_up_to_sign(actual, reference.transform(rows[NUMERIC_COLUMNS]))


@pytest.mark.filterwarnings("ignore:The number of connected components", "ignore:Changing the sparsity")
def test_isomap_on_disconnected_graph_matches_sklearn(train, new):
    from sklearn.manifold import Isomap

    with pytest.warns(TidymodWarning, match="connected components, which were joined"):
        actual = bake_new_columns(
            train, step_isomap(NUMERIC_COLUMNS, num_terms=2, neighbors=1), new, "Isomap"
        )
    assert_same_up_to_sign(
        actual, Isomap(n_neighbors=1).fit(train[NUMERIC_COLUMNS]).transform(new[NUMERIC_COLUMNS])
    )


@pytest.mark.parametrize("case", load_r_results("depths")["cases"], ids=lambda case: case["metric"])
def test_depths_match_ddalpha(case):
    np.testing.assert_allclose(
        compute_depths(case["metric"], case["options"] or None), case["depth"], atol=1e-8
    )


def compute_depths(metric, options):
    train, new = (
        pd.DataFrame(load_r_results("depths")[part], columns=list("abc")) for part in ("data", "new")
    )
    steps = step_depth("a", "b", "c", class_="y", metric=metric, options=options)
    return bake_new_columns(train.assign(y="only"), steps, new, "depth_")[:, 0]


def test_sampled_depths_approximate_exact_depths():
    exact = np.array(load_r_results("depths")["halfspace"])
    assert (compute_depths("halfspace", None) >= exact - 1e-12).all()
    # one row
    np.testing.assert_allclose(compute_depths("halfspace", {"num.directions": 20_000}), exact, atol=0.0401)
    sampled, exhaustive = (
        compute_depths("simplicialVolume", {"k": 50_000}),
        compute_depths("simplicialVolume", {"exact": True}),
    )
    np.testing.assert_allclose(sampled, exhaustive, rtol=0.02)


def test_spatial_sign_of_zero_row_is_zero():
    data = pd.DataFrame({"a": [0.0, 3], "b": [0.0, -4], "y": 1.0})
    assert juice(prep_steps(data, step_spatialsign("a", "b")), "a", "b").to_numpy().tolist() == [
        [0, 0],
        [0.6, -0.8],
    ]


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_pca("x1", "gappy"), r"missing or infinite values in 'gappy' \(9 rows\)"),
        (lambda: step_log("count") >> step_pca(NUMERIC_COLUMNS), r"step_log\(\).* first made Inf"),
        (lambda: step_pca("x1", "shop"), "'shop' holds categories"),
        (lambda: step_pca("x1", num_comp=-1), "`num_comp` must be a whole number"),
        (lambda: step_pca("x1", options={"centre": True}), "`options` must be one of"),
        (lambda: step_pca("x2", "x3", prefix="x"), "'x1' are already in the data"),
        (lambda: step_pls(NUMERIC_COLUMNS), "`outcome` must be a column"),
        (lambda: step_pls(all_numeric(), -_.gappy, outcome="y"), "none of those that are to be replaced"),
        (lambda: step_pls(NUMERIC_COLUMNS, outcome="colour"), "classes in 'colour' have missing values"),
        (lambda: step_kpca(NUMERIC_COLUMNS, options={"kernel": "rbf"}), "`kernel` must be one of"),
        (
            lambda: step_classdist(NUMERIC_COLUMNS, class_="shop"),
            "In class 'west', the covariance matrix has no inverse",
        ),
        (lambda: step_depth(NUMERIC_COLUMNS, class_=["shop", "size"]), "must select one column"),
        (lambda: step_depth(NUMERIC_COLUMNS, class_="class", options={"k": 1}), "`options` must be one of"),
        (lambda: step_geodist("x1", "x2", ref_lat=91, ref_lon=0), "`ref_lat` must be a number"),
        (lambda: make_out_of_range_latitude_steps(), "'x2' must hold degrees from -90 to 90"),
    ],
)
def test_extraction_steps_raise_for_invalid_input(train, make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep_steps(train, make_step())


def make_out_of_range_latitude_steps():
    from sklearn.preprocessing import MinMaxScaler

    return step_sklearn(MinMaxScaler((0, 100)), "x2") >> step_geodist("x2", "x1", ref_lat=0, ref_lon=0)


def test_kernel_pca_raises_above_max_row_count():
    with pytest.raises(TidymodError, match="at most 20,000, not 20,001"):
        prep_steps(make_normal_data(20_001, 2), step_kpca_rbf(all_predictors()))


def test_umap_separates_clusters_and_uses_outcome():
    pytest.importorskip("umap")
    from sklearn.neighbors import KNeighborsClassifier

    data = make_normal_data(240, 4).assign(y=["a", "b", "c"] * 80)
    data["v0"] += 60 * (data["y"] == "a")
    accuracy = {}
    for outcome in (None, "y"):
        steps = step_umap(all_predictors(), outcome=outcome, epochs=60, seed=1)
        prepped = prep_steps(data[:200], steps)
        training_embedding, new_embedding = (
            juice(prepped, all_predictors()),
            bake(prepped, data[200:].drop(columns="y")),
        )
        assert list(new_embedding.columns) == ["UMAP1", "UMAP2"]
        pd.testing.assert_frame_equal(
            training_embedding, juice(prep_steps(data[:200], steps), all_predictors())
        )
        classifier = KNeighborsClassifier().fit(training_embedding, data["y"][:200])
        assert ((classifier.predict(new_embedding) == "a") == (data["y"][200:] == "a")).all()
        accuracy[outcome] = classifier.score(training_embedding, data["y"][:200])
    assert accuracy["y"] > accuracy[None] + 0.1
