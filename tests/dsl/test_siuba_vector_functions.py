"""siuba's vector functions and `_.shape` work in both siuba's and tidymod's verbs."""

import pandas as pd
import pytest

import tidymod as tm
from tidymod import _

DATA = pd.DataFrame({"g": ["a", "b", "a"], "x": [3, 1, 2]}, index=[7, 8, 9])


@pytest.mark.parametrize("library_name", ["siuba", "tidymod"])
def test_vector_functions_work_in_verbs(library_name):
    from siuba.dply.vector import desc, lag, n, ntile, row_number

    library = pytest.importorskip(library_name)
    columns = {"previous": lag(_.x, default=0), "number": row_number(_), "size": n(_), "rows": _.shape[0]}
    ungrouped = DATA >> library.mutate(**columns, half=ntile(_.x, 2))
    assert ungrouped.iloc[:, 2:].to_numpy().tolist() == [[0, 1, 3, 3, 2], [3, 2, 3, 3, 1], [1, 3, 3, 3, 1]]
    grouped = DATA >> library.group_by(_.g) >> library.mutate(**columns) >> tm.ungroup()
    assert grouped[list(columns)].to_numpy().tolist() == [[0, 1, 2, 2], [0, 1, 1, 1], [3, 2, 2, 2]]
    assert (DATA >> library.arrange(desc(_.x)))["x"].tolist() == [3, 2, 1]


def test_column_named_shape_takes_precedence():
    assert tm.mutate(DATA.assign(shape=[4, 5, 6]), z=_.shape + 1)["z"].tolist() == [5, 6, 7]
