import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tidymod import *

pytestmark = pytest.mark.filterwarnings("error")
DATA = tibble(g=[1, 2, 1, 3, 2, 1], x=np.arange(6.0), s=list("abcdef"))
OTHER = tibble(x=[9.0], s=["z"])


@pytest.fixture
def nested():
    return nest(DATA, _by=_.g)


def test_frames_in_cells_print_as_labels(nested):
    assert repr(nested).splitlines()[1:3] == ["0  1  <frame [3 x 2]>", "1  2  <frame [2 x 2]>"]
    assert "&lt;frame [3 x 2]&gt;" in nested._repr_html_()
    assert "<frame [3 x 2]>" in repr(group_by(nested, _.g))
    assert "<frame [1 x 2]>" in repr(mutate(nested, data=map_list(_.data, lambda frame: frame.head(1))))
    assert "<frame [1 x 2]>" in repr(tibble(data=[OTHER, None]))


def test_cells_are_plain_frames_however_they_are_read(nested):
    column = nested["data"]
    cells = [column[0], column.tolist()[0], column.to_numpy()[0], column.astype(object)[0]]
    cells += [next(nested.itertuples()).data, column.map(lambda frame: frame)[0]]
    assert all(cell is cells[0] for cell in cells)
    assert type(cells[0]) is pd.DataFrame
    assert_frame_equal(cells[0], tibble(x=[0.0, 2.0, 5.0], s=list("acf")))
    assert column.map(len).tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    "transform",
    [
        lambda frame: frame,
        lambda frame: arrange(frame, desc(_.g)) >> filter(_.g != 2),
        lambda frame: left_join(tibble(g=[3, 7, 3, 1]), frame, by="g"),
        lambda frame: bind_rows(frame, nest(DATA.tail(2), _by=_.g)),
    ],
)
@pytest.mark.parametrize("keep_empty", [False, True])
def test_unnest_equals_unnest_of_an_object_column(nested, transform, keep_empty):
    column_of_objects = nest(DATA, _by=_.g).astype({"data": object})
    assert_frame_equal(
        unnest(transform(nested), keep_empty=keep_empty),
        unnest(transform(column_of_objects), keep_empty=keep_empty),
    )


def test_printing_does_not_count_as_reading_the_cells(nested):
    repr(nested)
    assert nested["data"].array.stack_unread_cells()[1].tolist() == [3, 2, 1]


def test_unnest_sees_edited_and_replaced_cells(nested):
    nested["data"][0].loc[0, "x"] = -1
    nested.at[1, "data"] = OTHER
    nested.loc[2, "data"] = None
    assert unnest(nested)["x"].tolist() == [-1, 2, 5, 9]


def test_cells_do_not_follow_edits_of_the_input_array():
    values = np.arange(4.0)
    nested = nest(pd.DataFrame({"g": [1, 1, 2, 2], "x": values}, copy=False), _by=_.g)
    values[:] = -1
    assert unnest(nested)["x"].tolist() == [0, 1, 2, 3]
    assert nested["data"][0]["x"].tolist() == [0, 1]


def test_a_pickle_holds_only_the_remaining_cells(nested):
    secret = nest(tibble(g=[1, 2], s=["kept", "secret"]), _by=_.g) >> filter(_.g == 1)
    assert b"secret" not in pickle.dumps(secret)
    assert pickle.loads(pickle.dumps(nested)).equals(nested)
    assert copy.deepcopy(nested).equals(nested)


def test_a_recipe_with_a_nested_column_is_saved(nested, tmp_path):
    save_model(prep(recipe(nested) >> step_mutate(k=_.g + 1)), tmp_path / "recipe.tidymod")
    baked = bake(load_model(tmp_path / "recipe.tidymod"), nested)
    assert_frame_equal(unnest(baked.drop(columns="k")), unnest(nested))
