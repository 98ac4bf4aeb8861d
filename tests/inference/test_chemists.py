"""Seeded results on bioChemists, compared with R's."""

import numpy as np
import pytest

from tidymod import *

chemists = load_data("bioChemists")
specified = chemists >> specify("art ~ fem")
difference = calculate("diff in means", order=["Men", "Women"])


def test_bootstrap_interval_matches_r():
    set_seed(2101)
    distribution = specified >> generate(reps=2000, type="bootstrap") >> difference
    assert distribution["stat"][:3].round(3).tolist() == [0.467, 0.107, 0.467]
    assert get_ci(distribution).round(3).to_dict("records") == [{"lower_ci": 0.158, "upper_ci": 0.653}]


def test_permutation_p_value_matches_r():
    set_seed(2102)
    distribution = (
        specified >> hypothesize(null="independence") >> generate(reps=2000, type="permute") >> difference
    )
    assert distribution["stat"][:3].round(3).tolist() == [0.201, -0.133, 0.109]
    for pending in (
        get_p_value(obs_stat=specified >> difference, direction="two-sided"),
        get_p_value(specified >> difference, "both"),
    ):
        assert (distribution >> pending)["p_value"].item() == pytest.approx(0.002)


def test_reg_intervals_matches_r():
    set_seed(2103)
    actual = reg_intervals("art ~ .", data=chemists, model_fn="glm", family=poisson)
    assert actual["term"].tolist() == ["femWomen", "kid5", "marMarried", "ment", "phd"]
    assert [f"{value:.3g}" for value in actual.iloc[0, 1:4]] == ["-0.358", "-0.226", "-0.0856"]
    assert f"{actual['.lower'][2]:.3g}" == "0.000264"


def test_poisson_rate_ratio_matches_r():
    row = poisson_test([930, 619], T=3) >> tidy()
    np.testing.assert_allclose(
        row[["estimate", "conf.low", "conf.high"]], [[1.502423, 1.355716, 1.665905]], atol=1e-6
    )
    assert f"{row['p.value'].item():.3g}" == "2.73e-15"


def test_likelihood_ratio_test_matches_r():
    full, reduced = (
        fit(poisson_reg(), text, chemists) for text in ("art ~ .", "art ~ ment + kid5 + fem + mar")
    )
    table = anova(extract_fit_engine(reduced), extract_fit_engine(full), test="LRT") >> tidy()
    assert table["term"].tolist() == ["art ~ ment + kid5 + fem + mar", "art ~ fem + mar + kid5 + phd + ment"]
    assert table.loc[1, ["deviance", "p.value"]].tolist() == pytest.approx([0.236, 0.627], abs=5e-4)
