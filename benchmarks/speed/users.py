"""What Relift adds to each step of a plain Python environment, and how users' inputs scale."""

import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import relift
from benchmarks.measure import cpu_seconds, print_table
from examples import machines

EPISODES = 500
METHODS = ("scratch", "auto-scratch")


def main() -> None:
    added = [f"Added by {name}" for name in ("random play", *METHODS)]
    print_table(["Machines", "Given as", "Environment, µs a step", *added], _overheads())
    print_table(["Work", "CPU s", "Ten times the size, CPU s"], _growth())


def _overheads():
    steps = EPISODES * machines.SHIFT
    for size in (3, 8, 30):
        for form, task, read in (
            ("named entries", machines.task(size), id),
            ("facts", machines.task_of_facts(size), machines.facts),
        ):
            alone = cpu_seconds(partial(_play_alone, size, read))
            work = [partial(relift.evaluate, "random", task, EPISODES)]
            work += [partial(relift.train, task, EPISODES, method=name) for name in METHODS]
            added = [cpu_seconds(each, 2) - alone for each in work]
            yield size, form, *(f"{seconds / steps * 1e6:.0f}" for seconds in (alone, *added))


def _play_alone(size, read) -> None:
    """The user's own code: the environment, and any function that gives facts."""
    env = machines.Machines(size)
    for seed in range(EPISODES):
        read(env.reset(seed=seed)[0])
        for step in range(machines.SHIFT):
            read(env.step(step % size)[0])


def _growth():
    def work(size):
        yield "make_task, 30 machines", partial(machines.task, 30 * size)
        yield "make_task, 30 machines as facts", partial(machines.task_of_facts, 30 * size)
        yield "Read a CSV file of 10,000 steps", partial(relift.RecordedSource, log(size), small)
        big = machines.task(30 * size)
        yield "100 episodes by rules, 30 machines", partial(relift.evaluate, rules, big, 100)

    def log(size):
        rows = np.random.default_rng(0).integers(2, size=(10_000 * size, 8)).tolist()
        with (path := Path(folder, f"{size}.csv")).open("w") as file:
            names = [f"{name}(m{n})" for name in ("queue", "jammed") for n in (1, 2, 3)]
            numbered = ([step // 20, *row] for step, row in enumerate(rows))
            csv.writer(file).writerows([["episode", *names, "action", "reward"], *numbered])
        return path

    small = machines.task(3)
    rules = relift.distill(relift.train(small, EPISODES, method="scratch"), "mln-policy")
    with tempfile.TemporaryDirectory() as folder:
        for (name, once), (_, tenfold) in zip(work(1), work(10), strict=True):
            yield name, f"{cpu_seconds(once, 2):.3f}", f"{cpu_seconds(tenfold, 2):.3f}"
