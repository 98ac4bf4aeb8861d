"""The public translation function."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool
from tidymod.translation.results import TranslatedCode


def translate_r(text: str, *, document: bool = False) -> TranslatedCode:
    """Translate an R script or an R Markdown document to Python.

    The result calls tidymod, pandas, NumPy and plotnine, keeps the comments, and is formatted by ruff.
    The R code is parsed and never run, so R is not needed. A statement with no certain translation stays
    as a comment, followed by a line that raises. The command ``tidymod translate`` does the same for
    files and directories.

    Parameters
    ----------
    text : str
        The R source, of at most 2,000,000 characters.
    document : bool, default False
        Whether `text` is an R Markdown or Quarto document. The result is then a Quarto document with
        Python cells, in which the prose and the chunks of other languages are unchanged. The header,
        chunk options and inline code are converted. Options that only control how knitr caches or prints,
        such as ``cache``, ``message`` and ``comment``, are omitted.

    Returns
    -------
    TranslatedCode
        A string that holds the translation. Its attribute ``untranslated`` lists what is left to do, as
        named tuples of the R ``line``, its ``source`` and the ``reason``. ``statement_count`` and
        ``translated_count`` count the top-level statements. ``undefined_names`` lists the variables that the
        code reads and never assigns, which must exist before it runs, as in R.

    Raises
    ------
    TidymodError
        If `text` is not valid R. The message names the line and the column.

    Examples
    --------
    >>> translate_r("model <- linear_reg(penalty = 0.1) |> set_engine('glmnet')")
    from tidymod import linear_reg, set_engine
    <BLANKLINE>
    model = linear_reg(penalty=0.1) >> set_engine("glmnet")

    >>> code = translate_r("x <- 1; my_package::run(x)")
    >>> [(item.line, item.source) for item in code.untranslated]
    [(1, 'my_package::run(x)')]

    """
    return translate_text(text, check_bool("document", document))


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Syntax trees have no cycles, but their many allocations would start collections of the whole heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_pause_garbage_collection()
def translate_text(text: str, is_document: bool, path: Path | None = None) -> TranslatedCode:
    """Translate `text`. With the `path` of its file, the scripts that it sources are read too."""
    # The rule tables take time to load, which `import tidymod` should not spend.
    from tidymod.translation.formatting import format_script
    from tidymod.translation.r_parser import MAX_SOURCE_LENGTH
    from tidymod.translation.script import ScriptTranslator

    if not isinstance(text, str):
        raise ArgumentError(f"`text` must be R source as a string, not {type(text).__name__}.")
    if len(text) > MAX_SOURCE_LENGTH:
        raise ArgumentError(f"The R source has {len(text):,} characters; the limit is {MAX_SOURCE_LENGTH:,}.")
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    if is_document:
        from tidymod.translation.documents import translate_document

        return translate_document(text, path)
    translator = ScriptTranslator(path)
    translations = translator.translate_code(text.replace("\r\n", "\n"))
    code = "\n".join([translator.format_imports(), "", *(item.code for item in translations)])
    return TranslatedCode.from_statements(format_script(code), [item for item in translations if item.source])
