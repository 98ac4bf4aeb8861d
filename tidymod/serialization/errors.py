"""Errors raised by `save_model` and `load_model`."""

from tidymod.core.errors import TidymodError


class SaveError(TidymodError, ValueError):
    """An object cannot be serialized, or the file cannot be written."""


class LoadError(TidymodError, ValueError):
    """A file is missing, corrupt, in another format, or from a later release."""


class UntrustedError(LoadError):
    """A file uses code outside the allowlist, and the caller did not pass `trust=True`."""
