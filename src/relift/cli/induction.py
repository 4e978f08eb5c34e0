"""`relift rules` and `relift tree`."""

from pathlib import Path
from typing import Annotated

import typer

import relift
from relift.cli.options import OutFile, Overwrite, Seed
from relift.errors import ReliftError
from relift.logic.terms import Term

app = typer.Typer()

Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Replace a setting, such as noise=5 or minimal_cases=5."
    ),
]


@app.command()
def rules(
    stem: Annotated[Path, typer.Argument(help="STEM.b, STEM.f and STEM.n, or one .pl file.")],
    out: OutFile = None,
    changes: Changes = None,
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
    from relift.api.rules import InterruptedSearch, Theory

    def show(theory: Theory) -> None:
        print(f"{theory.summary}\nWritten to {out}" if out else str(theory).rstrip())

    try:
        theory = relift.rules(
            stem,
            out,
            settings=_settings(changes),
            train=train,
            test=test,
            folds=int(folds) if folds and folds.isdecimal() else folds,
            curve=curve,
            seed=seed,
            overwrite=overwrite,
        )
    except InterruptedSearch as stop:
        show(stop.theory)
        raise
    show(theory)


@app.command()
def tree(
    stem: Annotated[
        Path, typer.Argument(help="ACE's STEM.s, .kb and .bg, or Aleph's STEM.b, .f and .n.")
    ],
    out: OutFile = None,
    changes: Changes = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate in so many folds.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Learn a first-order decision tree from ACE's or Aleph's files."""
    settings = _settings(changes)
    learned = relift.tree(stem, out, settings=settings, folds=folds, seed=seed, overwrite=overwrite)
    print(f"{learned.summary}\nWritten to {out}" if out else str(learned).rstrip())


def _settings(changes: list[str] | None) -> dict[str, Term]:
    """The settings that `--set NAME=VALUE` options give."""
    from relift.logic.reader import read_term

    settings = {}
    for change in changes or ():
        name, _, value = change.partition("=")
        if not value:
            raise ReliftError(f"--set takes NAME=VALUE, not {change}")
        settings[name.strip()] = read_term(value, f"--set {name}")
    return settings
