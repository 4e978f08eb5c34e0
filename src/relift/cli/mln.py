"""`relift mln learn` and `relift mln infer`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import relift
from relift.cli.options import OutFile, Overwrite, Seed

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Markov Logic Networks in Alchemy's files.")
app.add_typer(group, name="mln")

Model = Annotated[Path, typer.Argument(help="An .mln file.")]
Evidence = Annotated[list[Path], typer.Argument(help="The .db files of one database.")]
Query = Annotated[
    str, typer.Option("--query", "-q", help="The predicates to predict, separated by commas.")
]


@group.command()
def learn(
    model: Model,
    evidence: Evidence,
    query: Query,
    out: OutFile = None,
    prior_std: Annotated[float, typer.Option(help="The width of each weight's prior.")] = 2.0,
    overwrite: Overwrite = False,
) -> None:
    """Learn the weights of a model's formulas."""
    learned = relift.mln.learn(model, evidence, query, out, prior_std, overwrite)
    summary = f"{len(learned.weights)} weights, objective {learned.objective:.4f}"
    if out:
        print(f"{summary}; written to {out}")
    else:
        print(learned, end="")
        logging.getLogger("relift").info(summary)


@group.command()
def infer(
    model: Model,
    evidence: Evidence,
    query: Query,
    out: OutFile = None,
    overwrite: Overwrite = False,
    samples: Annotated[
        int | None, typer.Option(help="MC-SAT's samples. By default, a few seconds' worth.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Give the probability of each unknown query atom."""
    from relift.formats.alchemy import commands

    found = commands.infer(model, evidence, query, out, overwrite, samples=samples, seed=seed)
    if out:
        print(f"{len(found)} probabilities; written to {out}")
    else:
        print(commands.results_text(found), end="")
