"""The functions that mark a column as case weights."""

from tidymod.data.case_weights import FrequencyArray, ImportanceArray, mark_as_weights
from tidymod.dsl.aliases import ColumnResult, Vector
from tidymod.dsl.siuba_adapter import Symbolic, accept_expressions


@accept_expressions
def importance_weights(x: Symbolic | Vector) -> ColumnResult:
    """Mark a column as importance weights.

    Importance weights say how much each row should influence a fit, for example to favour recent rows. They
    apply to model fits and supervised steps, but not to unsupervised steps or to metrics. A recipe gives such
    a column the role "case_weights".

    Parameters
    ----------
    x : expression or array-like
        Finite numbers that are at least 0, with none missing.

    Returns
    -------
    Series or ExtensionArray
        The weights, in a dtype that survives slicing and splitting. A Series keeps its index, and an
        expression gives an expression.

    See Also
    --------
    frequency_weights, add_case_weights

    Examples
    --------
    >>> tibble(age=[0, 1]) >> mutate(w=importance_weights(0.5 ** _.age)) >> pull(_.w)
    0    1.0
    1    0.5
    Name: w, dtype: importance_weights
    """
    return mark_as_weights(x, ImportanceArray)


@accept_expressions
def frequency_weights(x: Symbolic | Vector) -> ColumnResult:
    """Mark a column as frequency weights.

    Frequency weights say how many times each row occurs, as in a table of counts. They apply to model fits,
    to steps that use weights, and to metrics. A recipe gives such a column the role "case_weights".

    Parameters
    ----------
    x : expression or array-like
        Whole numbers that are at least 0, with none missing.

    Returns
    -------
    Series or ExtensionArray
        The weights, in a dtype that survives slicing and splitting. A Series keeps its index, and an
        expression gives an expression.

    See Also
    --------
    importance_weights, add_case_weights

    Examples
    --------
    >>> tibble(n=[3, 1]) >> mutate(n=frequency_weights(_.n)) >> pull(_.n)
    0    3.0
    1    1.0
    Name: n, dtype: frequency_weights
    """
    return mark_as_weights(x, FrequencyArray)
