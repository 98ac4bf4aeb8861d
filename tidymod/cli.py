"""The `tidymod` command."""

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tidymod.core.errors import ArgumentError, TidymodError, redirect_warnings
from tidymod.core.validation import drop_none_values, import_extra
from tidymod.deployment.file_prediction import predict_file
from tidymod.deployment.prototype import DEPLOYABLE_TYPES
from tidymod.deployment.server import vetiver_api
from tidymod.deployment.versioned_model import VetiverModel, vetiver_model
from tidymod.serialization.api import load_model
from tidymod.serialization.archive import get_package_version
from tidymod.translation.files import translate_path


def _load_versioned_model(arguments: argparse.Namespace) -> VetiverModel:
    model = load_model(arguments.model, trust=arguments.trust)
    if isinstance(model, DEPLOYABLE_TYPES):
        return vetiver_model(model, arguments.model.stem)
    if not isinstance(model, VetiverModel):
        raise ArgumentError(f"{str(arguments.model)!r} holds a {type(model).__name__}, which is not a model.")
    return model


def _get_prediction_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return drop_none_values(
        {name: getattr(arguments, name) for name in ("type", "scale", "level", "eval_time")}
    )


def _serve_model(arguments: argparse.Namespace) -> None:
    uvicorn = import_extra("uvicorn", "deploy")
    options = _get_prediction_options(arguments)
    app = vetiver_api(_load_versioned_model(arguments), max_body_bytes=arguments.max_body_bytes, **options)
    uvicorn.run(app, host=arguments.host, port=arguments.port, access_log=False)


def _predict_file(arguments: argparse.Namespace) -> None:
    output_path = arguments.output
    if output_path.exists() and output_path.samefile(arguments.input):
        raise ArgumentError("The output is the input file. Choose another output.")
    if output_path.exists() and not arguments.overwrite:
        raise ArgumentError(f"{str(output_path)!r} exists. Pass --overwrite to replace it.")
    model, options = _load_versioned_model(arguments), _get_prediction_options(arguments)
    with redirect_warnings(lambda message: print(f"warning: {message}", file=sys.stderr)):
        row_count = predict_file(model, arguments.input, output_path, arguments.keep, **options)
    print(f"Wrote {row_count:,} rows to {output_path}.", file=sys.stderr)


def _translate_path(arguments: argparse.Namespace) -> None:
    translate_path(
        arguments.input, arguments.output, arguments.overwrite, lambda line: print(line, file=sys.stderr)
    )


def _compile_kernels(arguments: argparse.Namespace) -> None:
    from tidymod.warm_up import compile_all_kernels, compile_model_kernels

    options = _get_prediction_options(arguments)
    if arguments.model is not None:
        compile_model_kernels(_load_versioned_model(arguments), options)
    elif options or arguments.trust:
        raise ArgumentError("The options of `compile` apply to a model. Pass its file, or omit them.")
    else:
        compile_all_kernels()


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tidymod", description="R's tidymodels for Python.")
    parser.add_argument("--version", action="version", version=get_package_version() or "not installed")
    commands = parser.add_subparsers(required=True, metavar="command")
    options = argparse.ArgumentParser(add_help=False)
    options.add_argument("--trust", action="store_true", help="load a model that holds your own code")
    options.add_argument("--type", help="the type of prediction, such as prob")
    options.add_argument("--scale", choices=("transformed", "original"), help="the scale of the outcome")
    options.add_argument("--level", type=float, help="the level of an interval")
    options.add_argument("--eval-time", type=float, nargs="+", help="the times of survival probabilities")
    model = argparse.ArgumentParser(add_help=False, parents=[options])
    model.add_argument("model", type=Path, help="a file that save_model() wrote")

    serve = commands.add_parser("serve", parents=[model], help="serve a model's predictions over HTTP")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, default=8000, help="the port (default: %(default)s)")
    serve.add_argument(
        "--max-body-bytes", type=int, default=10_000_000, help="the largest request (default: %(default)s)"
    )
    serve.set_defaults(run_command=_serve_model)

    predict = commands.add_parser("predict", parents=[model], help="predict the rows of a file of any size")
    predict.add_argument("input", type=Path, help="a .parquet or .csv file")
    predict.add_argument("output", type=Path, help="the .parquet or .csv file to write")
    predict.add_argument("--keep", nargs="+", default=[], metavar="COLUMN", help="input columns to copy")
    predict.add_argument("--overwrite", action="store_true", help="replace an existing output file")
    predict.set_defaults(run_command=_predict_file)

    translate = commands.add_parser("translate", help="translate R scripts and documents to Python")
    translate.add_argument("input", type=Path, help="a .R, .Rmd or .qmd file, or a directory of them")
    translate.add_argument(
        "-o", "--output", type=Path, help="the file or directory to write (default: beside the input)"
    )
    translate.add_argument("--overwrite", action="store_true", help="replace existing output files")
    translate.set_defaults(run_command=_translate_path)

    compiler = commands.add_parser("compile", parents=[options], help="compile the numerical code in advance")
    compiler.add_argument(
        "model", type=Path, nargs="?", help="compile only what this saved model predicts with"
    )
    compiler.set_defaults(run_command=_compile_kernels)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, and return its exit status."""
    gc.freeze()  # spares each collection, and the exit, from traversing the imported modules
    arguments = _build_parser().parse_args(argv)
    try:
        arguments.run_command(arguments)
    except (TidymodError, OSError) as error:
        print(f"tidymod: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
