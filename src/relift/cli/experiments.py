"""The commands for experiments and agents.

A command's parameters have the names of its Python function's, so `**locals()` passes them all on.
"""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import relift
from relift.cli.options import Overwrite, Seed, SettingsFile
from relift.experiments.builtin import BUILT_IN
from relift.tasks.families import FAMILIES
from relift.transfer.methods import METHODS

app = typer.Typer()

_METHODS = f"Methods: {', '.join(METHODS)}."
_EXAMPLES = ", ".join(f"{name}:{family.example}" for name, family in FAMILIES.items())
_TASKS = f"Such as {_EXAMPLES}, or your own module:function."
TaskName = Annotated[str, Argument(help=_TASKS)]
What = Annotated[str, Argument(help="A knowledge file, a trained agent's folder, or random.")]
Server = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Play the task on a running rcssserver.")
]


@app.command(epilog=_METHODS)
def run(
    experiment: Annotated[str, Argument(help=f"A TOML file, or one of {', '.join(BUILT_IN)}.")],
    out: Annotated[Path, Option(help="The result folder. Runs that it holds are kept.")],
    methods: Annotated[str | None, Option(metavar="A,B", help="The methods to compare.")] = None,
    runs: Annotated[int | None, Option(help="Runs of each method, in all.")] = None,
    sources: Annotated[int | None, Option(help="Source agents to spread the runs over.")] = None,
    episodes: Annotated[int | None, Option(help="Training episodes in the target.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same curves.")] = None,
    jobs: Annotated[int | None, Option(help="Processes to use.", show_default="every core")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    server: Server = None,
) -> None:
    """Compare methods on the whole road from a source task to a target."""
    print(relift.run(**locals()))


@app.command(epilog=_METHODS)
def train(
    task: Annotated[list[str], Argument(help=f"{_TASKS} Several sizes are learned together.")],
    out: Annotated[Path, Option(help="The folder for the agent and its curve.")],
    episodes: Annotated[
        int | None,
        Option(
            help="Training episodes in all.",
            show_default="until it levels off, or the task's usual number",
        ),
    ] = None,
    seed: Seed = 0,
    from_: Annotated[
        list[Path] | None,
        Option("--from", metavar="KNOWLEDGE", help="A file to start from. Repeat it for several."),
    ] = None,
    method: Annotated[
        str | None,
        Option(help="How to learn.", show_default="auto with --from, or else auto-scratch"),
    ] = None,
    settings: SettingsFile = None,
    server: Server = None,
    overwrite: Overwrite = False,
) -> None:
    """Train one agent on one or more sizes of a task, and compare it with random play."""
    print(relift.train(**locals()))


@app.command(epilog=_METHODS)
def distill(
    source: Annotated[Path, Argument(help="A trained agent's folder, or episodes in CSV.")],
    out: Annotated[Path, Option(help="The knowledge file to write.")],
    method: Annotated[str, Option(help="The method whose knowledge to make.")] = "auto",
    task: Annotated[
        str | None, Option(help="The source's task.", show_default="the one that it names")
    ] = None,
    seed: Seed = 0,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw rules from a trained agent."""
    print(relift.distill(**locals()))


@app.command()
def evaluate(
    what: What,
    task: TaskName,
    episodes: Annotated[int, Option(help="Greedy episodes to play.")] = 1000,
    seed: Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    server: Server = None,
) -> None:
    """Give the greedy score of knowledge, an agent or random play."""
    result = relift.evaluate(what, task, episodes, seed=seed, server=server)
    print(json.dumps(dataclasses.asdict(result)) if as_json else result)


@app.command()
def show(
    knowledge: Annotated[Path, Argument(help="A knowledge file.")],
    other: Annotated[Path | None, Argument(help="A second file, to compare it with.")] = None,
) -> None:
    """Print the rules in a knowledge file, or compare two files."""
    print(relift.show(knowledge, other))


@app.command()
def explain(
    what: What,
    task: TaskName,
    steps: Annotated[int, Option(help="The most steps to follow.")] = 10,
    seed: Seed = 0,
) -> None:
    """Follow one episode, and say why each action was chosen."""
    print(relift.explain(what, task, steps=steps, seed=seed))


@app.command()
def report(folder: Annotated[Path, Argument(help="The --out folder of run or train.")]) -> None:
    """Rebuild the report and plots from a folder's finished runs."""
    print(relift.report(folder))
