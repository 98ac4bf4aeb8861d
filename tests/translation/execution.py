"""Runs translated R code in the tests."""

from tidymod import translate_r


def run_translation(source):
    """Translate all of `source`, run it, and return its variables."""
    code, namespace = translate_r(source), {"__name__": "__main__"}
    assert code.untranslated == ()
    exec(code, namespace)
    return namespace
