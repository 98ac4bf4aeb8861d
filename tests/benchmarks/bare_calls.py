"""Library calls equivalent to step_arrange and to the steps whose R packages are not installed.

Each takes the frame and the selected columns and, like `prep` and `bake`, fits once and transforms twice. A
step that is skipped on new data transforms once.
"""

import warnings

import numpy as np


def _fit_and_transform_twice(transformer, x, y=None):
    return transformer.fit_transform(x, y), transformer.transform(x)


def _sort_rows(data, columns):
    return [data.sort_values(["shop", "gappy"], kind="stable") for _ in range(2)]


def _hash_features(data, columns):
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(32, input_type="string")
    return [hasher.transform([text] for text in data[name].dropna()).toarray() for name in columns * 2]


def _encode_targets(data, columns):
    from sklearn.preprocessing import TargetEncoder

    encoder = TargetEncoder(smooth=0.0).fit(data[columns], data["y"])
    return [encoder.transform(data[columns]) for _ in range(2)]


def _fit_mixed_models(data, columns):
    from statsmodels.regression.mixed_linear_model import MixedLM

    ones = np.ones((len(data), 1))
    with warnings.catch_warnings(action="ignore"):
        return [MixedLM(data["y"], ones, data[name].cat.codes).fit() for name in columns]


def _sample_posteriors(data, columns):
    import pymc as pm

    for name in columns:
        codes = data[name].cat.codes.to_numpy(int) + 1
        with pm.Model():
            effects = pm.Normal("effects", shape=int(codes.max()) + 1) * pm.Exponential("spread", 1)
            mean = pm.Normal("mean", data["y"].mean(), 10) + effects[codes]
            pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=data["y"])
            pm.sample(500, tune=500, chains=1, random_seed=1, quiet=True, compute_convergence_checks=False)


def _downsample_rows(data, columns):
    return data.groupby(columns).sample(data[columns[0]].value_counts().min(), random_state=1)


def _upsample_rows(data, columns):
    return data.groupby(columns).sample(data[columns[0]].value_counts().max(), replace=True, random_state=1)


def _find_neighbors(data, columns):
    from sklearn.neighbors import NearestNeighbors

    classes = data[columns[0]]
    minority_groups = data[classes != classes.mode()[0]].groupby(columns)[["x1", "x2", "count"]]
    return [NearestNeighbors().fit(rows).kneighbors() for _, rows in minority_groups]


def _run_isomap(data, columns):
    from sklearn.manifold import Isomap

    return _fit_and_transform_twice(Isomap(n_neighbors=10, n_components=5), data[columns])


def _run_pls(data, columns):
    from sklearn.cross_decomposition import PLSRegression

    return _fit_and_transform_twice(PLSRegression(2), data[columns], data["y"])


def _scale_columns(data, columns):
    from sklearn.preprocessing import StandardScaler

    return _fit_and_transform_twice(StandardScaler(), data[columns])


def _run_umap(data, columns):
    from umap import UMAP

    model = UMAP(n_epochs=20, min_dist=0.01, random_state=1, compatibility_layout=True)
    return _fit_and_transform_twice(model, data[columns], data["class"].cat.codes.to_numpy())


BARE_CALLS = {
    "step_arrange": _sort_rows,
    "step_downsample": _downsample_rows,
    "step_dummy_hash": _hash_features,
    "step_isomap": _run_isomap,
    "step_lencode_bayes": _sample_posteriors,
    "step_lencode_glm": _encode_targets,
    "step_lencode_mixed": _fit_mixed_models,
    "step_pls": _run_pls,
    "step_sklearn": _scale_columns,
    "step_smote": _find_neighbors,
    "step_umap": _run_umap,
    "step_upsample": _upsample_rows,
}
