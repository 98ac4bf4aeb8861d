"""Versions of a model on a `pins` board."""

import datetime
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_string, import_extra, make_argument_error
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.pipe import verb
from tidymod.serialization.api import load_model, save_model

_FILE_NAME = "model.tidymod"


@runtime_checkable
class Board(Protocol):
    """A board of the `pins` package. It is described by a method, because `pins` is optional."""

    def pin_upload(self, paths: Any, name: Any = None) -> Any: ...


@contextmanager
def convert_pins_errors() -> Iterator[None]:
    """Raise the errors of `pins` for a name or a version as tidymod's own."""
    try:
        yield
    except (import_extra("pins.errors", "deploy").PinsError, ValueError) as error:
        raise ArgumentError(f"The board rejected the pin: {error}") from error


def wait_for_new_version(board: Any, name: str) -> None:
    """Wait out the second of the last version, because `pins` sorts the versions of one second by hash."""
    if board.pin_exists(name):
        created = board.pin_meta(name).version.created.replace(microsecond=0)
        # `pins` stamps versions with the local time.
        remaining_seconds = 1 - (datetime.datetime.now() - created).total_seconds()
        if 0 < remaining_seconds <= 1:
            time.sleep(remaining_seconds)


@verb(Board)
def vetiver_pin_write(board: Board, vetiver_model: VetiverModel) -> str:
    """Store a new version of a model on a board.

    The pin is named after the model. It is a file in the format of `save_model`, never a pickle, so the
    board needs no `allow_pickle_read`. Writing the same model again adds no version.

    Parameters
    ----------
    board : pins board
        The board, such as `pins.board_folder("models")` or `pins.board_s3(...)`.
    vetiver_model : VetiverModel
        The result of `vetiver_model`.

    Returns
    -------
    str
        The pin's version. `board.pin_versions(name)` lists all of them.

    See Also
    --------
    vetiver_pin_read

    Examples
    --------
    >>> import pins
    >>> board = pins.board_folder("models")
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> version = board >> vetiver_pin_write(vetiver_model(fitted, "cars"))
    >>> board.pin_list()
    ['cars']
    """
    if not isinstance(vetiver_model, VetiverModel):
        raise make_argument_error("vetiver_model", "the result of vetiver_model()", vetiver_model)
    return _upload_model(board, vetiver_model.replace(version=None))


def _upload_model(board: Any, model: VetiverModel) -> str:
    if model.versioned not in (None, board.versioned):
        raise ArgumentError(
            f"The model has versioned={model.versioned}, but the board has versioned={board.versioned}."
        )
    with tempfile.TemporaryDirectory() as directory:
        path = save_model(model, Path(directory) / _FILE_NAME)
        with convert_pins_errors():
            wait_for_new_version(board, model.model_name)
            pin = board.pin_upload(str(path), model.model_name, model.description, metadata=model.metadata)
    return pin.version.version


@verb(Board)
def vetiver_pin_read(
    board: Board, name: str, version: str | None = None, trust: bool = False
) -> VetiverModel:
    """Read a version of a model from a board.

    It reads the pins of `vetiver_pin_write`, and not those of R's or Python's vetiver package.

    Parameters
    ----------
    board : pins board
        The board that holds the pin.
    name : str
        The model's name.
    version : str or None, default None
        A version from `board.pin_versions(name)`. With None it is the latest.
    trust : bool, default False
        Whether the model may hold your own code, as in `load_model`.

    Returns
    -------
    VetiverModel
        The model, whose attribute `version` is the pin's.

    See Also
    --------
    vetiver_pin_write

    Examples
    --------
    >>> import pins
    >>> board = pins.board_folder("models")
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> version = vetiver_pin_write(board, vetiver_model(fitted, "cars"))
    >>> board >> vetiver_pin_read("cars", version) >> predict(tibble(wt=[3]))
           .pred
    0  21.251711
    """
    path, version = _download_model(board, check_string("name", name), version)
    model = load_model(path, trust=trust)
    if not isinstance(model, VetiverModel):
        raise DataError(f"The pin {name!r} holds a {type(model).__name__}, not a model from vetiver_model().")
    return model.replace(version=version)


def _download_model(board: Any, name: str, version: str | None) -> tuple[str, str]:
    with convert_pins_errors():
        pin = board.pin_meta(name, version)
    if pin.file != _FILE_NAME:
        raise DataError(f"The pin {name!r} has the type {pin.type!r}; vetiver_pin_write() did not write it.")
    return board.pin_download(name, pin.version.version)[0], pin.version.version
