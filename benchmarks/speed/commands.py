"""Each command and its Python function, on a usual input and on one about ten times the size."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import relift
from benchmarks.measure import print_table
from benchmarks.process import command_cost
from benchmarks.scaling import OUTPUT, Pair, call, print_scaling

SOCCER, BIG_SOCCER = "breakaway:3v2", "breakaway:8v7"


def pairs() -> Iterator[Pair]:
    train = partial(call, "train", out=OUTPUT, method="scratch")
    usual = train(SOCCER, episodes=3000)
    yield "train", "3,000 and 30,000 games", usual, train(SOCCER, episodes=30_000)
    yield "train", "3v2 and 8v7", usual, train(BIG_SOCCER, episodes=3000)
    small, large = (train(f"blocks:clear:{blocks}", episodes=50) for blocks in (10, 100))
    yield "train", "10 and 100 blocks", small, large
    for method in ("mln-q", "auto"):
        distill = partial(call, "distill", method=method, out=OUTPUT)
        yield f"distill --method {method}", "3v2 and 8v7", distill("3v2"), distill("8v7")
    evaluate = partial(call, "evaluate", "rules.pl")
    usual = evaluate(SOCCER, episodes=1000)
    yield "evaluate", "1,000 and 10,000 games", usual, evaluate(SOCCER, episodes=10_000)
    yield "evaluate", "3v2 and 8v7", usual, evaluate(BIG_SOCCER, episodes=1000)
    towers = [("options.pl", f"blocks:on:{blocks}") for blocks in (100, 1000)]
    small, large = (call("evaluate", *tower, episodes=100) for tower in towers)
    yield "evaluate", "100 and 1,000 blocks", small, large
    small, large = (call("explain", "rules.pl", task) for task in (SOCCER, BIG_SOCCER))
    yield "explain", "3v2 and 8v7", small, large
    yield "explain", "100 and 1,000 blocks", *(call("explain", *tower) for tower in towers)
    yield "show", "200 and 2,000 rules", call("show", "200.pl"), call("show", "2000.pl")
    run = partial(call, "run", "breakaway", out=OUTPUT, methods="scratch", episodes=500, jobs=1)
    yield "run", "2 and 20 runs of 500 games", run(runs=2), run(runs=20)
    yield "report", "25 and 250 runs", call("report", "25"), call("report", "250")


def prepare() -> None:
    """Make the inputs in the current folder, which also compiles what is measured."""
    relift.train(SOCCER, out="3v2", method="scratch")
    relift.train(BIG_SOCCER, out="8v7", method="scratch")
    relift.distill(relift.train("breakaway:2v1", method="scratch"), "mln-q", "rules.pl")
    shutil.copy(Path(relift.__file__).parent / "tasks" / "blocks" / "on.pl", "options.pl")
    relift.train("blocks:clear:5", 50, method="scratch")
    relift.evaluate("options.pl", "blocks:on:5", 1)
    for size in (200, 2000):
        rules = (f"0.5 : bestAction(move(ahead)) :- timeLeft > {n}.\n" for n in range(size))
        Path(f"{size}.pl").write_text("relift(format(1), kind(mln_policy)).\n" + "".join(rules))
    relift.run("breakaway", "one", methods="scratch,mln-q", runs=1, jobs=1)
    for size in (25, 250):
        repeat_runs(Path("one"), Path(str(size)), size)


def repeat_runs(original: Path, copy: Path, size: int) -> None:
    """A report costs the same whatever the scores, so copies stand in for more runs."""
    shutil.copytree(original, copy)
    records = [json.loads(path.read_text()) for path in sorted(original.glob("runs/*/run.json"))]
    for number in range(len(records), size):
        record, run = records[number % len(records)], number // len(records) + 1
        changes = {"run": run, "source": record["source"] and run % 5 + 1, "replays": {}}
        (folder := copy / "runs" / f"{record['method']}-{run}").mkdir()
        (folder / "run.json").write_text(json.dumps(record | changes))


def start_up_rows() -> Iterator[list[str]]:
    for line in (
        "--help",
        "show rules.pl",
        f"evaluate rules.pl {SOCCER} --episodes 100",
        f"explain rules.pl {SOCCER}",
        f"train {SOCCER} --method scratch --episodes 100 --out out --overwrite",
        "report one",
    ):
        seconds, megabytes = min(command_cost(*line.split()) for _ in range(2))
        yield [f"`relift {line}`", f"{seconds:.2f}", f"{megabytes:.0f}"]


def main() -> None:
    logging.getLogger("relift").setLevel(logging.WARNING)
    with TemporaryDirectory() as folder, chdir(folder):
        prepare()
        print_scaling(pairs())
        print_table(["Small command, warm", "CPU s", "Peak MB"], start_up_rows())
