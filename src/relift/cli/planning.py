"""`relift skills` and `relift solve`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import relift
from relift.cli.options import Overwrite, Seed, SettingsFile

app = typer.Typer()

Domain = Annotated[Path, Argument(help="A PDDL domain file.")]


@app.command()
def skills(
    domain: Domain,
    problems: Annotated[list[Path], Argument(help="Small problem files, or folders of them.")],
    out: Annotated[Path, Option(help="The knowledge file to write.")],
    from_: Annotated[
        Path | None, Option("--from", metavar="KNOWLEDGE", help="Skills to revise.")
    ] = None,
    seed: Seed = 0,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn options from small PDDL problems."""
    options = relift.skills(**locals()).option_set.options
    print(f"{len(options)} options, {sum(len(o.rules) for o in options)} rules; written to {out}")


@app.command()
def solve(
    knowledge: Annotated[Path, Argument(help="A file of options.")],
    domain: Domain,
    problem: Annotated[Path, Argument(help="A PDDL problem file.")],
    seed: Seed = 0,
) -> None:
    """Follow options through a PDDL problem, and print the plan. Exit 1 if none is found."""
    plan = relift.solve(knowledge, domain, problem, seed=seed)
    if not plan:
        print(f"relift: no plan: {plan.failure}", file=sys.stderr)
        raise typer.Exit(1)
    print(plan, end="")
