"""`filter_parameters`, which removes candidates from tuning results."""

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.data.factor_levels import to_label_list
from tidymod.data.pandas_interop import (
    build_frame,
    get_column_arrays,
    get_column_indices,
    make_object_array,
    read_column_arrays,
)
from tidymod.dataframes.rows import filter as filter_rows
from tidymod.dataframes.verb_context import assign_range_index
from tidymod.dsl.aliases import Expression
from tidymod.dsl.pipe import verb
from tidymod.models.spec import ParameterValues
from tidymod.tuning.collecting import filter_by_parameters
from tidymod.tuning.results import TuneResults

_CANDIDATE_COLUMNS = (".metrics", ".predictions", ".extracts")


def _filter_cell(cell: pd.DataFrame | None, configs: list[str]) -> pd.DataFrame | None:
    if cell is None:
        return None
    return assign_range_index(cell.take(np.flatnonzero(cell[".config"].array.isin(configs))))


def _list_candidates(metric_cells: np.ndarray, parameter_ids: tuple[str, ...]) -> pd.DataFrame:
    """Return the parameters and `.config` of each candidate that has metrics."""
    frames, listed_configs = [], set[str]()
    for cell in metric_cells:
        row_by_config = {config: row for row, config in enumerate(to_label_list(cell[".config"].array))}
        if new_rows := sorted(row for config, row in row_by_config.items() if config not in listed_configs):
            index_by_name = get_column_indices(cell)
            arrays = read_column_arrays(
                cell, {name: index_by_name[name] for name in (*parameter_ids, ".config")}
            )
            frames.append(build_frame({name: array.take(new_rows) for name, array in arrays.items()}))
            listed_configs.update(row_by_config)
    if not frames:
        raise UsageError("These results have no rows left.")
    return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)


@verb(TuneResults)
def filter_parameters(
    x: TuneResults, *conditions: Expression, parameters: ParameterValues | None = None
) -> TuneResults:
    """Keep only some candidates of tuning results.

    The other candidates' metrics, saved predictions and extracts are removed. Use it to rank or plot part of
    a grid, or to free the memory of predictions that are no longer needed.

    Parameters
    ----------
    x : TuneResults
        The results of a search.
    *conditions : expression
        Conditions on the tuning parameters or `.config`, such as `_.penalty < 0.1`. All must hold.
    parameters : DataFrame or dict, optional
        The candidates to keep, as from `select_best`. It may have several rows, and only some parameters.

    Returns
    -------
    TuneResults
        The results of the remaining candidates, of which there must be at least one.

    See Also
    --------
    show_best, collect_predictions

    Examples
    --------
    >>> set_seed(1)
    >>> folds, spec = vfold_cv(load_data("mtcars"), v=3), nearest_neighbor("regression", neighbors=tune())
    >>> results = tune_grid(spec, "mpg ~ wt", folds, grid=tibble(neighbors=[1, 3, 5]), metrics=rmse)
    >>> results >> filter_parameters(_.neighbors > 1) >> collect_metrics() >> select("neighbors", ".metric")
       neighbors .metric
    0          3    rmse
    1          5    rmse

    """
    if not x.metadata.parameter_ids:
        raise UsageError("filter_parameters() needs the results of tuning, but no parameter was tuned.")
    if any(isinstance(condition, pd.DataFrame | dict) for condition in conditions):
        raise ArgumentError("Pass a frame or dict of candidates by name, as `parameters=`.")
    columns = {name: array.copy() for name, array in get_column_arrays(x).items()}
    candidates = _list_candidates(columns[".metrics"], x.metadata.parameter_ids)
    candidates = filter_rows(filter_by_parameters(x, candidates, parameters), *conditions)
    if not (configs := to_label_list(candidates[".config"].array)):
        raise ArgumentError("No candidate meets the conditions of filter_parameters().")
    for name in columns.keys() & _CANDIDATE_COLUMNS:
        columns[name] = make_object_array([_filter_cell(cell, configs) for cell in columns[name]])
    config_set = set(configs)
    metadata = x.metadata._replace(
        unscored={key: value for key, value in x.metadata.unscored.items() if key[1] in config_set},
        retained={key: value for key, value in x.metadata.retained.items() if key[1] in config_set},
    )
    return TuneResults.build(build_frame(columns, x.index), metadata)
