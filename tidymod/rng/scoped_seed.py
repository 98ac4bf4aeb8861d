"""`with_seed`, which seeds one computation."""

from collections.abc import Callable

from tidymod.core.validation import check_integer, make_argument_error
from tidymod.rng.stream import MAX_SEED, using_seed


def with_seed[T](seed: int, code: Callable[[], T]) -> T:
    """Call a function with its own seed, and then restore the random stream.

    The function draws what it would after `set_seed(seed)`, and later draws are as if it had not run.

    Parameters
    ----------
    seed : int
        The seed, as for `set_seed`.
    code : callable
        A function without arguments.

    Returns
    -------
    object
        The result of `code`.

    See Also
    --------
    set_seed

    Examples
    --------
    >>> with_seed(123, lambda: sample(range(1, 11), 3)).tolist()
    [3, 10, 2]

    """
    if not callable(code):
        raise make_argument_error("code", "a function without arguments, such as a lambda", code)
    with using_seed(check_integer("seed", seed, -MAX_SEED, MAX_SEED)):
        return code()
