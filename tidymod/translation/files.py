"""Translates files and directories, and reports what is left to do."""

import os
from collections.abc import Callable
from pathlib import Path

from tidymod.core.atomic_files import open_atomically
from tidymod.core.errors import ArgumentError, DataError, TidymodError, format_count, format_list
from tidymod.translation.api import translate_text
from tidymod.translation.results import TranslatedCode
from tidymod.translation.source_files import read_source

_OUTPUT_SUFFIXES = {".r": ".py", ".rmd": ".qmd", ".qmd": ".qmd"}
_LIBRARY_DIRECTORIES = ("renv", "packrat")  # installed R packages, not the user's code


def _get_output_suffix(input_path: Path) -> str:
    return _OUTPUT_SUFFIXES[input_path.suffix.lower()]


def _list_sources(directory: Path, output_directory: Path) -> list[Path]:
    paths, excluded_directory = [], output_directory.resolve()
    for parent, directory_names, file_names in directory.walk():
        directory_names[:] = [
            name
            for name in directory_names
            if not name.startswith(".")
            and name not in _LIBRARY_DIRECTORIES
            and (parent / name).resolve() != excluded_directory
        ]
        paths += [parent / name for name in file_names if not name.startswith(".")]
    return sorted(path for path in paths if path.suffix.lower() in _OUTPUT_SUFFIXES and path.is_file())


def _map_directory(directory: Path, output_directory: Path | None) -> dict[Path, Path]:
    output_directory = output_directory or Path(f"{os.path.abspath(directory)}_python")
    if output_directory.is_file():
        raise ArgumentError(f"The output {str(output_directory)!r} is not a directory.")
    sources = _list_sources(directory, output_directory)
    if not sources:
        raise ArgumentError(f"{str(directory)!r} has no .R, .Rmd or .qmd file.")
    return {
        path: output_directory / path.relative_to(directory).with_suffix(_get_output_suffix(path))
        for path in sources
    }


def _map_file(input_path: Path, output_path: Path | None) -> dict[Path, Path]:
    if input_path.suffix.lower() not in _OUTPUT_SUFFIXES or not input_path.is_file():
        raise ArgumentError(f"{str(input_path)!r} is not a .R, .Rmd or .qmd file, or a directory.")
    suffix = _get_output_suffix(input_path)
    if output_path is None:
        stem = f"{input_path.stem}_python" if input_path.suffix.lower() == suffix else input_path.stem
        output_path = input_path.with_name(stem + suffix)
    elif output_path.is_dir():
        output_path /= input_path.stem + suffix
    elif output_path.suffix.lower() != suffix:
        raise ArgumentError(
            f"The output for {str(input_path)!r} must be a {suffix} file or an existing directory."
        )
    return {input_path: output_path}


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_outputs(output_paths: dict[Path, Path], overwrite: bool) -> None:
    input_ids = set(map(_get_file_id, output_paths))
    inputs_by_output: dict[str, Path] = {}
    for input_path, output_path in output_paths.items():
        name = repr(str(output_path))
        # Many file systems ignore case.
        first_input = inputs_by_output.setdefault(str(output_path).casefold(), input_path)
        if first_input is not input_path:
            raise ArgumentError(
                f"{str(first_input)!r} and {str(input_path)!r} both translate to {name}. Rename one."
            )
        if output_path.exists() and _get_file_id(output_path) in input_ids:
            raise ArgumentError(f"The output {name} is an input file. Choose another output.")
        if output_path.exists(follow_symlinks=False) and not overwrite:
            raise ArgumentError(f"{name} exists. Pass --overwrite to replace it.")


def _translate_file(input_path: Path, output_path: Path) -> TranslatedCode:
    code = translate_text(read_source(input_path), input_path.suffix.lower() != ".r", input_path.resolve())
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with open_atomically(output_path) as file:
        file.write(code.encode(errors="backslashreplace"))
    return code


def translate_path(
    input_path: Path, output_path: Path | None, overwrite: bool, report: Callable[[str], None]
) -> None:
    """Translate a file or a directory, and pass each line of the report to `report`.

    No file is written unless every output path is free. A file that fails does not stop the others, but
    causes an error at the end.
    """
    if not input_path.exists():
        raise ArgumentError(f"{str(input_path)!r} does not exist.")
    output_paths = (_map_directory if input_path.is_dir() else _map_file)(input_path, output_path)
    _check_outputs(output_paths, overwrite)
    results: dict[Path, TranslatedCode] = {}
    failures = []
    for path, destination in output_paths.items():
        try:
            results[path] = _translate_file(path, destination)
        except (TidymodError, OSError) as error:
            failures.append(f"{path}: {error}")
    for path, code in results.items():
        for item in code.untranslated:
            report(f"{path}:{item.line}: {item.reason}")
        if code.undefined_names:
            report(f"{path}: note: define {format_list(code.undefined_names)} before the script runs")
    if results:
        report(_format_summary(list(results.values()), [output_paths[path] for path in results]))
    if failures:
        raise DataError("\n".join([f"Could not translate {format_count(len(failures), 'file')}.", *failures]))


def _format_summary(codes: list[TranslatedCode], paths: list[Path]) -> str:
    files = (
        str(paths[0]) if len(paths) == 1 else f"{len(paths):,} files to {os.path.commonpath(paths) or '.'}"
    )
    translated_count = sum(code.translated_count for code in codes)
    statements = format_count(sum(code.statement_count for code in codes), "statement")
    remaining = format_count(sum(len(code.untranslated) for code in codes), "item")
    return f"Wrote {files}. Translated {translated_count:,} of {statements}; {remaining} left to do."
