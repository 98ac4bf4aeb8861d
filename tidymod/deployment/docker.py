"""`vetiver_write_docker`, the files that build a container for a model's HTTP API."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tidymod.core.errors import ArgumentError, MissingExtraError, format_list
from tidymod.core.validation import check_bool, check_integer, check_string, import_extra
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.pipe import verb
from tidymod.serialization.api import save_model

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_SOURCE_DIRECTORY_NAME = "tidymod_source"
_OUTPUT_NAMES = ("Dockerfile", "vetiver_requirements.txt", "model.tidymod", _SOURCE_DIRECTORY_NAME)
_DOCKERFILE = """\
FROM python:{python_version}-slim
# xgboost and lightgbm need OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
COPY vetiver_requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps --requirement /tmp/vetiver_requirements.txt
RUN useradd --create-home --uid 10001 model
WORKDIR /home/model
COPY --chown=model tidymod_source tidymod
COPY --chown=model model.tidymod .
USER 10001
# The first request then does not wait for numba.
RUN {compile_command}
EXPOSE {port}
CMD {command}
"""


def _list_pinned_requirements(requirement_texts: Iterable[str]) -> list[str]:
    """Return `name==version` for the installed requirements and for all that they depend on."""
    from importlib.metadata import PackageNotFoundError, distribution

    requirement_type = import_extra("packaging.requirements", "deploy").Requirement
    pending, visited, versions = [requirement_type(text) for text in requirement_texts], set(), {}
    while pending:
        requirement = pending.pop()
        try:
            installed = distribution(requirement.name)
        except PackageNotFoundError:
            raise MissingExtraError(
                f"The container needs {requirement.name}, which is not installed."
            ) from None
        versions[installed.name] = installed.version
        for extra in {"", *requirement.extras}:
            if (installed.name, extra) not in visited:
                visited.add((installed.name, extra))
                dependencies = map(requirement_type, installed.requires or ())
                pending += [
                    x for x in dependencies if x.marker is None or x.marker.evaluate({"extra": extra})
                ]
    del versions["tidymod"]  # its source is copied, so the container runs exactly this release
    return [f"{name}=={versions[name]}" for name in sorted(versions, key=str.lower)]


def _copy_package(destination: Path) -> None:
    # Engines are imported by listing a directory, so a module of an earlier release must not remain.
    if destination.exists():
        shutil.rmtree(destination)
    shutil.copytree(_PACKAGE_DIRECTORY, destination, ignore=shutil.ignore_patterns("__pycache__", "*.pyi"))


@verb(VetiverModel)
def vetiver_write_docker(
    vetiver_model: VetiverModel,
    path: str | os.PathLike[str] = ".",
    *,
    port: int = 8000,
    type: str | None = None,
    additional_pkgs: Sequence[str] = (),
    trust: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the files that build a container for a model's HTTP API.

    It writes a Dockerfile, the model, a copy of tidymod, and a requirements file that pins every library to
    its installed version. `docker build path` builds the image, which runs as an unprivileged user. The
    build compiles the numerical code that the model predicts with, for the building machine's processor.

    Parameters
    ----------
    vetiver_model : VetiverModel
        The result of `vetiver_model` or `vetiver_pin_read`.
    path : str or path-like, default "."
        The output directory. It is created if necessary.
    port : int, default 8000
        The port on which the container listens.
    type : str or None, default None
        The type of prediction, as in `predict`.
    additional_pkgs : list of str, default ()
        Other installed packages that the model needs.
    trust : bool, default False
        Whether the container loads the model with `trust=True`, which one with your own code needs.
    overwrite : bool, default False
        Whether to replace existing files.

    Returns
    -------
    pathlib.Path
        The path of the Dockerfile.

    See Also
    --------
    vetiver_api

    Examples
    --------
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> dockerfile = fitted >> vetiver_model("cars") >> vetiver_write_docker("container")
    >>> sorted(path.name for path in dockerfile.parent.iterdir())
    ['Dockerfile', 'model.tidymod', 'tidymod_source', 'vetiver_requirements.txt']
    """
    directory = Path(path).expanduser()
    existing_names = [name for name in _OUTPUT_NAMES if (directory / name).exists()]
    if existing_names and not check_bool("overwrite", overwrite):
        raise ArgumentError(
            f"{str(directory)!r} already has {format_list(existing_names)}. Pass overwrite=True."
        )
    command = ["python", "-m", "tidymod", "serve", "model.tidymod", "--host", "0.0.0.0"]
    command += ["--port", str(check_integer("port", port, 1, 65535))]
    model_options = [] if type is None else ["--type", check_string("type", type)]
    if check_bool("trust", trust):
        model_options.append("--trust")
    compile_command = ["python", "-m", "tidymod", "compile", "model.tidymod"]
    extra_names = [additional_pkgs] if isinstance(additional_pkgs, str) else additional_pkgs
    libraries = vetiver_model.library_versions.keys() - {"python"}
    requirements = _list_pinned_requirements(["tidymod[deploy]", *libraries, *extra_names])

    directory.mkdir(parents=True, exist_ok=True)
    save_model(vetiver_model, directory / "model.tidymod")
    _copy_package(directory / _SOURCE_DIRECTORY_NAME)
    (directory / "vetiver_requirements.txt").write_text("\n".join(requirements) + "\n", encoding="utf-8")
    python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    dockerfile = _DOCKERFILE.format(
        python_version=python_version,
        port=port,
        command=json.dumps(command + model_options),
        compile_command=json.dumps(compile_command + model_options),
    )
    (directory / "Dockerfile").write_text(dockerfile, encoding="utf-8")
    return directory / "Dockerfile"
