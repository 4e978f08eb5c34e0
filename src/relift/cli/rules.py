"""`relift rules`."""

from pathlib import Path
from typing import Annotated

import typer

import relift
from relift.cli.options import OutFile, Overwrite, Seed, parse_changes

app = typer.Typer()


@app.command()
def rules(
    stem: Annotated[Path, typer.Argument(help="STEM.b, STEM.f and STEM.n, or one .pl file.")],
    out: OutFile = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Replace a setting, such as noise=5."),
    ] = None,
    train: Annotated[Path | None, typer.Option(help="The stem of other training examples.")] = None,
    test: Annotated[Path | None, typer.Option(help="The stem of a test set's .f and .n.")] = None,
    folds: Annotated[
        str | None, typer.Option(help="Cross-validate: a number of folds, or a folder of them.")
    ] = None,
    curve: Annotated[
        Path | None, typer.Option(help="A CSV file for Gleaner's precision-recall curve.")
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Learn Prolog clauses from Aleph's files."""
    theory = relift.rules(
        stem,
        out,
        settings=parse_changes(changes or []),
        train=train,
        test=test,
        folds=int(folds) if folds and folds.isdecimal() else folds,
        curve=curve,
        seed=seed,
        overwrite=overwrite,
    )
    print(f"{theory.summary}\nWritten to {out}" if out else str(theory).rstrip())
