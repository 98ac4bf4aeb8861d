"""siuba's verbs, for which importing tidymod registers working implementations."""

import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import _, group_vars, mutate, ungroup

siuba = pytest.importorskip("siuba")  # after tidymod, which supplies what its import needs
pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = load_r_results("verbs")
DATA, OTHER = REFERENCE["inputs"]["d"], REFERENCE["inputs"]["other"]
BY_G, BY_F_AND_K = DATA >> siuba.group_by(_.g), DATA >> siuba.group_by(_.f, _.k)
CASES = {
    "select_grouped": lambda: BY_F_AND_K >> siuba.select(_.y),
    "rename": lambda: BY_G >> siuba.rename(key="g", **{"a b": "x"}),
    "filter_grouped": lambda: BY_G >> siuba.filter(_.y > _.y.mean(), _.y.count() > 3),
    "mutate_across": lambda: BY_G >> siuba.mutate(siuba.across(_[_.x, _.y], siuba.Fx - siuba.Fx.mean())),
    "summarize_two": lambda: BY_F_AND_K >> siuba.summarize(y=_.y.sum(), half=_.y / 2),
    "arrange_ignores_groups": lambda: BY_G >> siuba.arrange(_.y),
    "distinct_grouped": lambda: BY_G >> siuba.distinct(big=_.y > 5),
    "count": lambda: DATA >> siuba.count(_.f),
    "count_weighted": lambda: BY_G >> siuba.count(_.k, wt=_.x, name="total"),
    "group_add": lambda: BY_G >> siuba.group_by(_.b, add=True) >> siuba.count(),
    "add_count": lambda: BY_G >> siuba.add_count(),
    "top_n": lambda: BY_G >> siuba.top_n(2, _.y),
    "nest_unnest": lambda: DATA >> siuba.nest(-_.g) >> siuba.unnest(),
    "semi_join": lambda: BY_G >> siuba.semi_join(_, OTHER, on="g"),
}


@pytest.mark.parametrize("name", CASES)
def test_siuba_verb_result_matches_dplyr(name):
    assert_matches_r(ungroup(CASES[name]()), REFERENCE["frames"][name])


def test_other_verbs_keep_groups():
    assert group_vars(BY_G >> siuba.head(2)) == ["g"]
    assert group_vars(BY_G >> siuba.left_join(_, OTHER, on="g")) == ["g"]
    assert ungroup(BY_G >> siuba.gather("key", "value", _.x, _.y)).shape == (48, 8)


def test_spread_expand_and_complete_fill_missing_combinations():
    sparse = pd.DataFrame({"a": [2, 1, 1], "b": ["y", "y", "x"], "v": [1, None, 3]})
    wide = sparse.dropna() >> siuba.spread(_.b, _.v, fill=0)
    assert wide.to_dict("list") == {"a": [1, 2], "x": [3, 0], "y": [0, 1]}
    assert (sparse >> siuba.expand(_.a, _.b)).to_dict("list") == {"a": [1, 1, 2, 2], "b": list("xyxy")}
    assert (sparse >> siuba.complete(_.a, _.b, fill={"v": 0}))["v"].tolist() == [3, 0, 0, 1]
    implicit = sparse >> siuba.complete(_.a, _.b, fill={"v": 0}, explicit=False)
    assert implicit["v"].fillna(-1).tolist() == [3, -1, 0, 1]


def test_tidymod_and_siuba_verbs_compose_in_either_order():
    siuba_verb, tidymod_verb = siuba.filter(_.k == 1), mutate(z=_.y * 2)
    pd.testing.assert_frame_equal(DATA >> (siuba_verb >> tidymod_verb), DATA >> (tidymod_verb >> siuba_verb))
