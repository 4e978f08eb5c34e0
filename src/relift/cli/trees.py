"""`relift tree`."""

from pathlib import Path
from typing import Annotated

import typer

import relift
from relift.cli.options import OutFile, Overwrite, Seed, parse_changes

app = typer.Typer()


@app.command()
def tree(
    stem: Annotated[
        Path, typer.Argument(help="ACE's STEM.s, .kb and .bg, or Aleph's STEM.b, .f and .n.")
    ],
    out: OutFile = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Replace a setting: minimal_cases=5."),
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate in so many folds.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Learn a first-order decision tree from ACE's or Aleph's files."""
    settings = parse_changes(changes or [])
    learned = relift.tree(stem, out, settings=settings, folds=folds, seed=seed, overwrite=overwrite)
    print(f"{learned.summary}\nWritten to {out}" if out else str(learned).rstrip())
