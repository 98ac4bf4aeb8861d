"""The selectors of tidyselect and recipes."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    MAX_LIST_LENGTH,
    check_bool,
    check_choice,
    check_integer,
    check_max_length,
    check_string,
    make_argument_error,
)
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dsl.selector_nodes import (
    AttributeSelector,
    LastColumnSelector,
    NameSelector,
    PatternSelector,
    PredicateSelector,
    Selector,
)

__all__ = [
    "starts_with", "ends_with", "contains", "matches", "num_range", "all_of", "any_of", "one_of",
    "everything", "last_col", "where", "has_role", "has_type", "all_outcomes", "all_predictors",
    "all_numeric", "all_numeric_predictors", "all_double", "all_double_predictors", "all_integer",
    "all_integer_predictors", "all_logical", "all_logical_predictors", "all_nominal",
    "all_nominal_predictors", "all_string", "all_string_predictors", "all_factor", "all_factor_predictors",
    "all_ordered", "all_ordered_predictors", "all_unordered", "all_unordered_predictors", "all_date",
    "all_date_predictors", "all_datetime", "all_datetime_predictors",
]  # fmt: skip


def _to_strings(value: Any) -> tuple[str, ...]:
    if isinstance(value, str | int):
        return (str(value),)
    if not isinstance(value, Iterable):
        raise make_argument_error("match", "a string or a list of strings", value)
    return tuple(map(str, value))


def _make_literal_selector(name: str, template: str, match: Any, ignore_case: bool) -> Selector:
    patterns = tuple(template.format(re.escape(text)) for text in _to_strings(match))
    return PatternSelector(patterns, check_bool("ignore_case", ignore_case), f"{name}({match!r})")


def starts_with(match: str | Iterable[str], ignore_case: bool = True) -> Selector:
    """Select the columns whose names start with a literal text.

    Parameters
    ----------
    {dataframes.match}

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    ends_with, contains, matches

    Examples
    --------
    >>> list(load_data("iris") >> select(starts_with("petal")))
    ['Petal.Length', 'Petal.Width']
    """
    return _make_literal_selector("starts_with", "^{}", match, ignore_case)


def ends_with(match: str | Iterable[str], ignore_case: bool = True) -> Selector:
    """Select the columns whose names end with a literal text.

    Parameters
    ----------
    {dataframes.match}

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    starts_with, contains, matches

    Examples
    --------
    >>> list(load_data("penguins") >> select(ends_with("_mm")))
    ['bill_length_mm', 'bill_depth_mm', 'flipper_length_mm']
    """
    return _make_literal_selector("ends_with", r"{}\Z", match, ignore_case)


def contains(match: str | Iterable[str], ignore_case: bool = True) -> Selector:
    """Select the columns whose names contain a literal text.

    Parameters
    ----------
    {dataframes.match}

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    starts_with, ends_with, matches

    Examples
    --------
    >>> list(load_data("penguins") >> select(contains("length")))
    ['bill_length_mm', 'flipper_length_mm']
    """
    return _make_literal_selector("contains", "{}", match, ignore_case)


def matches(match: str | Iterable[str], ignore_case: bool = True) -> Selector:
    """Select the columns whose names match a regular expression.

    The pattern has the syntax of Python's `re`, and may match anywhere in a name.

    Parameters
    ----------
    {dataframes.match}

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    contains, num_range

    Examples
    --------
    >>> list(load_data("mtcars") >> select(matches("^.p|^d")))
    ['mpg', 'disp', 'hp', 'drat']
    """
    patterns = _to_strings(match)
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ArgumentError(f"matches(): {pattern!r} is not a regular expression: {error}.") from None
    return PatternSelector(patterns, check_bool("ignore_case", ignore_case), f"matches({match!r})")


def num_range(prefix: str, range: Iterable[int], suffix: str = "", width: int | None = None) -> Selector:
    """Select numbered columns, such as x1, x2 and x3.

    Names that are not in the data are ignored.

    Parameters
    ----------
    prefix : str
        The text before the number.
    range : iterable of int
        The numbers, in order. Python's `range(1, 4)` is R's `1:3`.
    suffix : str, default ""
        The text after the number.
    width : int, optional
        The number of digits, to which the numbers are padded with zeros.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    matches, any_of

    Examples
    --------
    >>> list(tibble(x01=1, x02=2, x03=3) >> select(num_range("x", range(1, 3), width=2)))
    ['x01', 'x02']
    """
    prefix, suffix = check_string("prefix", prefix), check_string("suffix", suffix)
    check_max_length("range", range, MAX_LIST_LENGTH)
    return NameSelector(tuple(f"{prefix}{str(number).zfill(width or 0)}{suffix}" for number in range), False)


def all_of(x: str | Iterable[str]) -> Selector:
    """Select the columns named in a list, each of which must exist.

    Unlike a plain list, the result can be negated or combined with other selectors.

    Parameters
    ----------
    x : str or list of str
        The names.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    any_of

    Examples
    --------
    >>> list(load_data("iris") >> select(-all_of(["Sepal.Length", "Sepal.Width"])))
    ['Petal.Length', 'Petal.Width', 'Species']
    """
    return NameSelector(_to_strings(x))


def any_of(x: str | Iterable[str]) -> Selector:
    """Select the columns named in a list, ignoring names that are not in the data.

    Use it in a recipe when an earlier step may remove some of the columns.

    Parameters
    ----------
    x : str or list of str
        The names.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_of

    Examples
    --------
    >>> list(load_data("mtcars") >> select(any_of(["mpg", "price"])))
    ['mpg']
    """
    return NameSelector(_to_strings(x), required=False)


def one_of(*names: str | Iterable[str]) -> Selector:
    """Select columns by name, each of which must exist.

    It is `all_of` for names that are given as separate arguments.

    Parameters
    ----------
    *names : str or list of str
        The names, singly or in lists.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_of, any_of

    Examples
    --------
    >>> list(load_data("mtcars") >> select(one_of("wt", ["mpg", "hp"])))
    ['wt', 'mpg', 'hp']
    """
    return NameSelector(tuple(text for name in names for text in _to_strings(name)))


def everything() -> Selector:
    """Select all columns.

    After other selections, it adds the remaining columns. In a recipe it includes the outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_predictors, last_col

    Examples
    --------
    >>> list(tibble(a=1, b=2, c=3) >> select(_.c, everything()))
    ['c', 'a', 'b']
    """
    return AttributeSelector(None, None, "everything()")


def last_col(offset: int = 0) -> Selector:
    """Select the last column, or one counted from the end.

    Parameters
    ----------
    offset : int, default 0
        The number of columns to skip from the end.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    everything

    Examples
    --------
    >>> list(load_data("iris") >> select(last_col()))
    ['Species']
    """
    return LastColumnSelector(check_integer("offset", offset, 0))


def where(fn: Callable[[pd.Series], bool]) -> Selector:
    """Select the columns for which a function returns True.

    In a recipe, the function sees the training rows.

    Parameters
    ----------
    fn : callable
        A function that takes a column as a Series and returns True or False, such as
        `pd.api.types.is_numeric_dtype`.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    has_type, all_numeric

    Examples
    --------
    >>> list(load_data("mtcars") >> select(where(lambda column: column.nunique() == 2)))
    ['vs', 'am']
    """
    if not callable(fn):
        raise make_argument_error("fn", "a function of one column", fn)
    return PredicateSelector(fn)


def has_role(match: str | Iterable[str] = "predictor") -> Selector:
    """Select the columns of a recipe that have a role.

    The columns of a plain frame have no roles.

    Parameters
    ----------
    match : str or list of str, default "predictor"
        The role, or several roles of which a column needs one.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    update_role, all_predictors, all_outcomes

    Examples
    --------
    >>> data = tibble(y=[1, 2], x=[3, 4], key=[7, 8])
    >>> rec = recipe("y ~ .", data=data) >> update_role(_.key, new_role="id")
    >>> list(rec >> prep() >> juice(has_role("id")))
    ['key']
    """
    return AttributeSelector(None, _to_strings(match), f"has_role({match!r})")


def has_type(match: str | Iterable[str] = "numeric") -> Selector:
    """Select the columns of a type.

    Parameters
    ----------
    match : str or list of str, default "numeric"
        One or more of "numeric", "double", "integer", "logical", "nominal", "string", "factor", "ordered",
        "unordered", "date", "datetime" and "other", or a name that a registered column type declares.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_numeric, all_nominal, where

    Examples
    --------
    >>> list(load_data("penguins") >> select(has_type("factor")))
    ['species', 'island', 'sex']
    """
    type_names = sorted(
        {name for column_type in COLUMN_TYPES.values() for name in column_type.selector_types}
    )
    types = tuple(check_choice("match", text, type_names) for text in _to_strings(match))
    return AttributeSelector(types, None, f"has_type({match!r})")


def all_outcomes() -> Selector:
    """Select the outcomes of a recipe.

    New data usually lack the outcomes, so see the `skip` argument of a step that selects them.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_predictors, has_role

    Examples
    --------
    >>> list(recipe("mpg ~ wt + hp", data=load_data("mtcars")) >> prep() >> juice(all_outcomes()))
    ['mpg']
    """
    return AttributeSelector(None, ("outcome",), "all_outcomes()")


def all_predictors() -> Selector:
    """Select the predictors of a recipe.

    A step resolves it when the step is trained, so it includes the predictors that earlier steps have made.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_numeric_predictors, all_nominal_predictors, all_outcomes

    Examples
    --------
    >>> list(recipe("mpg ~ wt + hp", data=load_data("mtcars")) >> prep() >> juice(all_predictors()))
    ['wt', 'hp']
    """
    return AttributeSelector(None, ("predictor",), "all_predictors()")


def _make_type_selector(kind: str, predictors_only: bool = False) -> Selector:
    if predictors_only:
        return AttributeSelector((kind,), ("predictor",), f"all_{kind}_predictors()")
    return AttributeSelector((kind,), None, f"all_{kind}()")


def all_numeric() -> Selector:
    """Select the columns that hold numbers.

    These are integers, floats and timedeltas, but not True and False. In a recipe, columns of every role are
    selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_numeric_predictors, all_double, all_integer

    Examples
    --------
    >>> data = tibble(y=1.5, x=2, z="a")
    >>> list(data >> select(all_numeric()))
    ['y', 'x']
    """
    return _make_type_selector("numeric")


def all_numeric_predictors() -> Selector:
    """Select the predictors of a recipe that hold numbers.

    It is `all_numeric() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_numeric, all_predictors

    Examples
    --------
    >>> data = tibble(y=1.5, x=2, z="a")
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_numeric_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("numeric", predictors_only=True)


def all_double() -> Selector:
    """Select the columns that hold floating-point numbers.

    Timedeltas count too. pandas stores integers as floats if a value is missing, unless their dtype is
    nullable. In a recipe, columns of every role are selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_double_predictors, all_numeric, all_integer

    Examples
    --------
    >>> data = tibble(y=1.5, x=2.5, z=3)
    >>> list(data >> select(all_double()))
    ['y', 'x']
    """
    return _make_type_selector("double")


def all_double_predictors() -> Selector:
    """Select the predictors of a recipe that hold floating-point numbers.

    It is `all_double() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_double, all_predictors

    Examples
    --------
    >>> data = tibble(y=1.5, x=2.5, z=3)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_double_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("double", predictors_only=True)


def all_integer() -> Selector:
    """Select the columns that hold integers.

    The dtype decides, so a float column of whole numbers is not selected. In a recipe, columns of every role
    are selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_integer_predictors, all_numeric, all_double

    Examples
    --------
    >>> data = tibble(y=1, x=2, z=3.0)
    >>> list(data >> select(all_integer()))
    ['y', 'x']
    """
    return _make_type_selector("integer")


def all_integer_predictors() -> Selector:
    """Select the predictors of a recipe that hold integers.

    It is `all_integer() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_integer, all_predictors

    Examples
    --------
    >>> data = tibble(y=1, x=2, z=3.0)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_integer_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("integer", predictors_only=True)


def all_logical() -> Selector:
    """Select the columns that hold True and False.

    Such columns are neither numeric nor nominal. In a recipe, columns of every role are selected, including
    outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_logical_predictors, all_numeric, all_nominal

    Examples
    --------
    >>> data = tibble(y=True, x=False, z=1)
    >>> list(data >> select(all_logical()))
    ['y', 'x']
    """
    return _make_type_selector("logical")


def all_logical_predictors() -> Selector:
    """Select the predictors of a recipe that hold True and False.

    It is `all_logical() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_logical, all_predictors

    Examples
    --------
    >>> data = tibble(y=True, x=False, z=1)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_logical_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("logical", predictors_only=True)


def all_nominal() -> Selector:
    """Select the columns that hold text or factors.

    Most models need these columns encoded as numbers, as by `step_dummy`. In a recipe, columns of every role
    are selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_nominal_predictors, all_string, all_factor

    Examples
    --------
    >>> data = tibble(y="a", x=factor(["b"]), z=1)
    >>> list(data >> select(all_nominal()))
    ['y', 'x']
    """
    return _make_type_selector("nominal")


def all_nominal_predictors() -> Selector:
    """Select the predictors of a recipe that hold text or factors.

    It is `all_nominal() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_nominal, all_predictors

    Examples
    --------
    >>> data = tibble(y="a", x=factor(["b"]), z=1)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_nominal_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("nominal", predictors_only=True)


def all_string() -> Selector:
    """Select the columns that hold text.

    Factors are not selected. A recipe converts text predictors to factors unless it has
    `strings_as_factors=False`.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_string_predictors, all_nominal, all_factor

    Examples
    --------
    >>> data = tibble(y="a", x="b", z=1)
    >>> list(data >> select(all_string()))
    ['y', 'x']
    """
    return _make_type_selector("string")


def all_string_predictors() -> Selector:
    """Select the predictors of a recipe that hold text.

    It is `all_string() & all_predictors()`. A recipe converts text predictors to factors unless it has
    `strings_as_factors=False`, so `all_nominal_predictors` is usually the better choice.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_string, all_predictors

    Examples
    --------
    >>> data = tibble(y="a", x="b", z=1)
    >>> rec = recipe("y ~ .", data=data, strings_as_factors=False)
    >>> list(rec >> step_rm(all_string_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("string", predictors_only=True)


def all_factor() -> Selector:
    """Select the columns that hold factors.

    These are pandas categoricals, ordered or not. In a recipe, columns of every role are selected, including
    outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_factor_predictors, all_nominal, all_ordered

    Examples
    --------
    >>> data = tibble(y=factor(["a"]), x=factor(["b"]), z=1)
    >>> list(data >> select(all_factor()))
    ['y', 'x']
    """
    return _make_type_selector("factor")


def all_factor_predictors() -> Selector:
    """Select the predictors of a recipe that hold factors.

    It is `all_factor() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_factor, all_predictors

    Examples
    --------
    >>> data = tibble(y=factor(["a"]), x=factor(["b"]), z=1)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_factor_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("factor", predictors_only=True)


def all_ordered() -> Selector:
    """Select the columns that hold ordered factors.

    These are pandas categoricals with `ordered=True`. In a recipe, columns of every role are selected,
    including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_ordered_predictors, all_factor, all_unordered

    Examples
    --------
    >>> grade = factor(["low"], ordered=True)
    >>> data = tibble(y=grade, x=grade, z=factor(["b"]))
    >>> list(data >> select(all_ordered()))
    ['y', 'x']
    """
    return _make_type_selector("ordered")


def all_ordered_predictors() -> Selector:
    """Select the predictors of a recipe that hold ordered factors.

    It is `all_ordered() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_ordered, all_predictors

    Examples
    --------
    >>> grade = factor(["low"], ordered=True)
    >>> data = tibble(y=grade, x=grade, z=factor(["b"]))
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_ordered_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("ordered", predictors_only=True)


def all_unordered() -> Selector:
    """Select the columns that hold text or unordered factors.

    These are the nominal columns whose levels have no order. In a recipe, columns of every role are selected,
    including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_unordered_predictors, all_nominal, all_ordered

    Examples
    --------
    >>> data = tibble(y="a", x="b", z=factor(["c"], ordered=True))
    >>> list(data >> select(all_unordered()))
    ['y', 'x']
    """
    return _make_type_selector("unordered")


def all_unordered_predictors() -> Selector:
    """Select the predictors of a recipe that hold text or unordered factors.

    It is `all_unordered() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_unordered, all_predictors

    Examples
    --------
    >>> data = tibble(y="a", x="b", z=factor(["c"], ordered=True))
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_unordered_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("unordered", predictors_only=True)


def all_date() -> Selector:
    """Select the columns that hold dates.

    These are `datetime.date` objects, or timestamps that have no time zone and are all at midnight. In a
    recipe, columns of every role are selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_date_predictors, all_datetime, step_date

    Examples
    --------
    >>> import pandas as pd
    >>> day = pd.Timestamp("2024-05-01")
    >>> data = tibble(y=day, x=day, z=1)
    >>> list(data >> select(all_date()))
    ['y', 'x']
    """
    return _make_type_selector("date")


def all_date_predictors() -> Selector:
    """Select the predictors of a recipe that hold dates.

    It is `all_date() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_date, all_predictors

    Examples
    --------
    >>> import pandas as pd
    >>> day = pd.Timestamp("2024-05-01")
    >>> data = tibble(y=day, x=day, z=1)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_date_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("date", predictors_only=True)


def all_datetime() -> Selector:
    """Select the columns that hold dates with times.

    These are timestamps that have a time zone or are not all at midnight. In a recipe, columns of every role
    are selected, including outcomes.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_datetime_predictors, all_date, step_time

    Examples
    --------
    >>> import pandas as pd
    >>> noon = pd.Timestamp("2024-05-01 12:00")
    >>> data = tibble(y=noon, x=noon, z=1)
    >>> list(data >> select(all_datetime()))
    ['y', 'x']
    """
    return _make_type_selector("datetime")


def all_datetime_predictors() -> Selector:
    """Select the predictors of a recipe that hold dates with times.

    It is `all_datetime() & all_predictors()`, so it leaves out outcomes and columns with other roles.

    Returns
    -------
    {dataframes.returns_selector}

    See Also
    --------
    all_datetime, all_predictors

    Examples
    --------
    >>> import pandas as pd
    >>> noon = pd.Timestamp("2024-05-01 12:00")
    >>> data = tibble(y=noon, x=noon, z=1)
    >>> list(recipe("y ~ .", data=data) >> step_rm(all_datetime_predictors()) >> prep() >> juice())
    ['z', 'y']
    """
    return _make_type_selector("datetime", predictors_only=True)
