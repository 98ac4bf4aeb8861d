"""Parity cases for component extraction and embedding steps."""

from tests.recipes.parity import Case
from tidymod import *

NUMERIC_COLUMNS = ["x1", "x2", "x3", "pos", "count"]
R_NUMERIC_COLUMNS = ", ".join(NUMERIC_COLUMNS)
DATA = {
    "short": "halves(select(mixed()$train, x1:count, y)[1:9, ], 4)",
    "new_gaps": "local({d <- mixed(); d$new$x2[c(2, 5)] <- NA; lapply(d, select, x1:count, y)})",
}

CASES = [
    Case(f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 3)", lambda: step_pca(NUMERIC_COLUMNS, num_comp=3)),
    Case(f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 0)", lambda: step_pca(NUMERIC_COLUMNS, num_comp=0)),
    Case("step_pca(x1, x2, prefix = 'axis')", lambda: step_pca("x1", "x2", prefix="axis")),
    Case(f"step_pca({R_NUMERIC_COLUMNS})", lambda: step_pca(NUMERIC_COLUMNS), data="new_gaps"),
    Case(
        f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 2)",
        lambda: step_pca(NUMERIC_COLUMNS, num_comp=2),
        data="short",
    ),
    Case(
        f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 2)",
        lambda: step_pca(NUMERIC_COLUMNS, num_comp=2),
        data="importance",
    ),
    Case(
        f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 2)",
        lambda: step_pca(NUMERIC_COLUMNS, num_comp=2),
        data="frequency",
        signs=True,
        differs={"tidy": "with case weights R labels the components V1, V2, ..."},
    ),
    Case(
        f"step_pca({R_NUMERIC_COLUMNS}, threshold = 0.8, options = list(center = TRUE, scale. = TRUE))",
        lambda: step_pca(NUMERIC_COLUMNS, threshold=0.8, options={"center": True, "scale.": True}),
    ),
    Case(
        f"step_pca({R_NUMERIC_COLUMNS}, num_comp = 2, options = list(scale. = TRUE, tol = 0.5))",
        lambda: step_pca(NUMERIC_COLUMNS, num_comp=2, options={"scale.": True, "tol": 0.5}),
    ),
    Case(
        "step_pca(x1, x2, keep_original_cols = TRUE)", lambda: step_pca("x1", "x2", keep_original_cols=True)
    ),
    Case(
        None,
        lambda: step_pls(NUMERIC_COLUMNS, outcome="y"),
        note="R's mixOmics is not run; equals scikit-learn's PLS",
    ),
    Case(None, lambda: step_pls(NUMERIC_COLUMNS, outcome="class", predictor_prop=0.5)),
    Case(
        f"step_ica({R_NUMERIC_COLUMNS}, num_comp = 3, seed = 7)",
        lambda: step_ica(NUMERIC_COLUMNS, num_comp=3, seed=7),
    ),
    *(
        Case(
            f"step_ica({R_NUMERIC_COLUMNS}, seed = 3, options = list({r_args}), id = 'a')",
            lambda options=options: step_ica(NUMERIC_COLUMNS, seed=3, options=options, id="a"),
        )
        for r_args, options in {
            "method = 'C', fun = 'exp', maxit = 3": {"method": "C", "fun": "exp", "maxit": 3},
            "method = 'C', alg.typ = 'deflation'": {"method": "C", "alg.typ": "deflation"},
            "alpha = 1.5": {"alpha": 1.5},
            "alg.typ = 'deflation', fun = 'exp', maxit = 4": {
                "alg.typ": "deflation",
                "fun": "exp",
                "maxit": 4,
            },
        }.items()
    ),
    Case(f"step_kpca({R_NUMERIC_COLUMNS})", lambda: step_kpca(NUMERIC_COLUMNS), signs=True),
    *(
        Case(
            "step_kpca(x1, x3, unit, num_comp = 3, "
            f"options = list(kernel = '{kernel}', kpar = list({r_args})))",
            lambda options={"kernel": kernel, "kpar": kpar}: step_kpca(
                "x1", "x3", "unit", num_comp=3, options=options
            ),
            signs=True,
        )
        for kernel, r_args, kpar in [
            ("vanilladot", "", {}),
            ("laplacedot", "sigma = 0.3", {"sigma": 0.3}),
            ("anovadot", "degree = 2", {"degree": 2}),
        ]
    ),
    Case(f"step_kpca_poly({R_NUMERIC_COLUMNS})", lambda: step_kpca_poly(NUMERIC_COLUMNS), signs=True),
    Case(
        "step_kpca_poly(x1, x3, num_comp = 4, degree = 3, scale_factor = 0.1, offset = 2)",
        lambda: step_kpca_poly("x1", "x3", num_comp=4, degree=3, scale_factor=0.1, offset=2),
        signs=True,
    ),
    Case(f"step_kpca_rbf({R_NUMERIC_COLUMNS})", lambda: step_kpca_rbf(NUMERIC_COLUMNS), signs=True),
    Case(
        f"step_kpca_rbf({R_NUMERIC_COLUMNS}, num_comp = 10, sigma = 0.01)",
        lambda: step_kpca_rbf(NUMERIC_COLUMNS, num_comp=10, sigma=0.01),
        data="new_gaps",
        signs=True,
    ),
    Case(None, lambda: step_isomap(NUMERIC_COLUMNS, neighbors=10), note="equals scikit-learn's Isomap"),
    Case(
        None,
        lambda: step_umap(NUMERIC_COLUMNS, outcome="class", epochs=20),
        status="in distribution, for unsupervised training rows",
        note="uses umap-learn instead of R's uwot, so the coordinates differ. The comparison is the fraction "
        "of each row's 15 nearest neighbours that the embedding keeps. Without `outcome`, training rows are "
        "within the range of ten R seeds in three settings, and new rows keep fewer: 0.28 to 0.67, against "
        "0.40 to 0.73. With `outcome`, training rows keep 0.38 against 0.28, and new rows 0.08 against 0.28. "
        "New rows differ because R optimizes their positions, and here each is the mean of its neighbours",
    ),
]
