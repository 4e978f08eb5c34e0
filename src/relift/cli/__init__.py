"""The `relift` command. Its modules each have an `app` of commands that parse, call and print."""

import atexit
import gc
import logging
import sys
from typing import Annotated

import typer

from relift.cli import experiments, induction, mln, planning
from relift.errors import ReliftError, users_faults
from relift.experiments.progress import log_to_stderr
from relift.version import VERSION


def main() -> None:
    app = typer.Typer(
        callback=_relift,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in (experiments, mln, planning, induction):
        app.add_typer(module.app)
    log_to_stderr(logging.INFO)
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit takes a third of a second.
    try:
        with users_faults():
            app()
    except (ReliftError, OSError, MemoryError) as error:
        print(f"relift: {_message(error)}", file=sys.stderr)
        sys.exit(2)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"relift {VERSION}")
        raise typer.Exit


def _relift(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Learn a small task, distil it into first-order rules, and start a bigger task from them."""
