"""`add_rowindex`."""

import numpy as np
import pandas as pd

from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext
from tidymod.dsl.aliases import Frame, FrameResult
from tidymod.dsl.pipe import verb


@verb(*FRAME_TYPES)
def add_rowindex(x: Frame) -> FrameResult:
    """Add the column `.row`, which holds each row's zero-based position.

    It matches the `.row` of `collect_predictions`, so it is the key that joins saved predictions to the
    resampled data. Groups and the frame's index do not affect it.

    Parameters
    ----------
    x : DataFrame
        The frame.

    Returns
    -------
    DataFrame
        `x` with `.row` as its last column, or in place of an existing `.row`.

    See Also
    --------
    collect_predictions, row_number

    Examples
    --------
    >>> tibble(name=["a", "b"]) >> add_rowindex()
      name  .row
    0    a     0
    1    b     1

    """
    verb_context = VerbContext(x, argument="x")
    verb_context.update_columns({".row": pd.Series(np.arange(verb_context.row_count))})
    return verb_context.build_aligned_result()
