import pandas as pd
import pytest
from scipy.stats import trim_mean

import tidymod as tm

DATA = pd.DataFrame({"y": [1.0, 3, 2, 8, 13, 9, 40, 4, 6, 7], "g": ["a", "b"] * 5})


@pytest.mark.parametrize(
    ("formula", "first_row", "stat", "options", "expected"),
    [  # the expected values are those of infer 1.1.0
        ("y ~ NULL", 0, "mean", {"trim": 0.2}, 6.1666666666667),
        ("y ~ NULL", 0, "mean", {"trim": 0.7}, 6.5),
        ("y ~ g", 0, "diff in means", {"trim": 0.2}, 0.66666666666667),
        ("y ~ g", 0, "ratio of means", {"trim": 0.2}, 1.1052631578947),
        ("y ~ g", 0, "t", {"mu": 2}, 0.57474957907917),
        ("y ~ g", 1, "t", {"var_equal": True}, 1.1861377415196),
    ],
)
def test_statistic_with_options_matches_infer(formula, first_row, stat, options, expected):
    order = ["a", "b"] if formula == "y ~ g" else None
    actual = DATA[first_row:] >> tm.specify(formula) >> tm.calculate(stat, order, **options)
    assert actual["stat"].item() == pytest.approx(expected)


@pytest.mark.parametrize("replicate_type", ["bootstrap", "permute"])
def test_each_replicate_is_trimmed(replicate_type):
    tm.set_seed(1)
    specified = pd.concat([DATA] * 3) >> tm.specify("y ~ g")
    if replicate_type == "permute":
        specified = specified >> tm.hypothesize("independence")
    replicates = specified >> tm.generate(reps=8, type=replicate_type)
    means = tm.tidy(replicates).groupby(["g", "replicate"])["y"].agg(trim_mean, 0.2)
    actual = replicates >> tm.calculate("diff in means", ["a", "b"], trim=0.2)
    assert actual["stat"].tolist() == pytest.approx((means["a"] - means["b"]).tolist())


def test_unsupported_uses_of_trim_raise():
    specified = DATA >> tm.specify(response="y")
    with pytest.raises(tm.TidymodError, match="no argument 'trim'"):
        tm.calculate(specified, "sum", trim=0.2)
    with pytest.raises(tm.TidymodError, match="trimmed mean"):
        tm.get_ci(tm.assume(specified, "t"), point_estimate=tm.calculate(specified, "mean", trim=0.2))
