"""The lifted simulator beside pymimir, and `skills` and `solve` as their inputs grow.

PYMIMIR may name a Python that has pymimir installed.
"""

import os
import random
import subprocess
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import relift
from benchmarks.measure import SHARED_DATA, cpu_seconds, print_table
from benchmarks.scaling import OUTPUT, Call, call, print_scaling
from relift.core.policy import random_policy
from relift.tasks.pddl.task import PddlTask

BLOCKS = SHARED_DATA / "pddl" / "blocksworld"
DOMAIN = BLOCKS / "domain.pddl"

_PYMIMIR = """
import random, sys, time, pymimir
problem = pymimir.Problem(pymimir.Domain(sys.argv[1]), sys.argv[2], mode="lifted")
random.seed(0)
times = []
for _ in range(3):
    state, start = problem.get_initial_state(), time.process_time()
    for _ in range(5000):
        state = random.choice(state.generate_applicable_actions()).apply(state)
    times.append(time.process_time() - start)
print(5000 / min(times))
"""


def write_problem(folder: Path, size: int, seed: int = 0) -> Path:
    rng, blocks = random.Random(size + 1000 * seed), [f"b{number}" for number in range(size)]

    def towers() -> str:
        order = rng.sample(blocks, size)
        cuts = [0, *sorted(rng.sample(range(1, size), round(size**0.5) - 1)), size]
        made = [order[start:stop] for start, stop in pairwise(cuts)]
        facts = [f"(on {high} {low})" for tower in made for low, high in pairwise(tower)]
        return " ".join([*facts, *(f"(on-table {t[0]}) (clear {t[-1]})" for t in made)])

    (file := folder / f"{size}-{seed}.pddl").write_text(
        f"(define (problem p) (:domain blocksworld) (:objects {' '.join(blocks)})"
        f" (:init (arm-empty) {towers()}) (:goal (and {towers()})))"
    )
    return file


def steps_per_second(problem: Path, games: int, steps: int) -> float:
    """A random walk: each step lists the legal actions, picks one and applies it, as the peer's."""
    task = PddlTask.load(DOMAIN, [problem])
    policy, everyone = random_policy(task), np.arange(games)

    def walk() -> None:
        states, rng = task.starts.take(0 * everyone), np.random.default_rng(0)
        for _ in range(steps):
            states = task.open_ended.step(states, policy.act(states, everyone, rng), rng).states

    return games * steps / cpu_seconds(walk)


def simulator_rows(problem: Path):
    peer = None
    if python := os.environ.get("PYMIMIR"):
        peer = float(subprocess.check_output([python, "-c", _PYMIMIR, DOMAIN, problem]))
        yield ["pymimir, lifted", f"{peer:,.0f}", "1.0"]
    else:
        yield ["pymimir", "skipped: PYMIMIR does not name a Python that has it", ""]
    for games, steps in ((1, 1000), (16, 500), (256, 200)):
        rate = steps_per_second(problem, games, steps)
        yield [f"Relift, batch of {games}", f"{rate:,.0f}", f"{rate / peer:.1f}" if peer else ""]


def pairs(folder: Path):
    skills = folder / "skills.pl"
    relift.skills(DOMAIN, BLOCKS / "train", skills)

    def learning(name: str, sizes: list[int]) -> Call:
        (problems := folder / name).mkdir()
        for number, size in enumerate(sizes):
            write_problem(problems, size, number)
        return call("skills", str(DOMAIN), str(problems), out=OUTPUT)

    def solving(problem: Path) -> Call:
        return call("solve", str(skills), str(DOMAIN), str(problem))

    sizes = [3, 4, 4, 5, 5, 6, 6, 7, 8, 10]
    usual = learning("usual", sizes)
    yield "skills", "10 and 100 problems", usual, learning("many", sizes * 10)
    larger = learning("larger", [*sizes[:5], *(10 * size for size in sizes[5:])])
    yield "skills", "up to 10 and 100 blocks", usual, larger
    small, large = (solving(write_problem(folder, size)) for size in (100, 1000))
    yield "solve", "100 and 1,000 blocks", small, large
    yield "solve", "100 and 488 blocks (hard-p30)", small, solving(BLOCKS / "test/hard-p30.pddl")


def main() -> None:
    with TemporaryDirectory() as folder:
        rows = simulator_rows(write_problem(Path(folder), 50))
        print_table(["50 blocks", "Steps per CPU second", "Times the peer"], rows)
        with chdir(folder):
            print_scaling(pairs(Path(folder)))
