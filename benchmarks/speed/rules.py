"""The clause search beside Aleph, with the same files and settings.

Aleph's learning time is that of `induce`, after it has consulted the files. Ours is given both from
the point where the facts are in tables, and from the point where they are only parsed.
"""

import logging
import time

import numpy as np

import relift
from benchmarks.aleph import ABSENT, SETS, aleph_file, induce
from benchmarks.measure import cpu_seconds, print_table
from benchmarks.process import command_cost
from relift.formats.aleph.learner import TheoryLearner
from relift.formats.aleph.reading import read_problem
from relift.induction.clauses.language import Language
from relift.induction.clauses.rulesets import select_ruleset
from relift.induction.clauses.search import ClauseSearch
from relift.logic.query import Bindings
from relift.logic.states import States


def learn(name: str) -> tuple[float, float, int]:
    """The CPU seconds to load and to learn, and the clauses tested."""
    stem, settings = SETS[name]
    problem = read_problem(stem)
    atoms, labels = problem.examples(stem)
    with problem.at_work():
        start = time.process_time()
        learner = TheoryLearner(problem, atoms, labels, settings)
        loaded = time.process_time()
        learner.theory(np.ones(len(atoms), np.bool_), 0)
        return loaded - start, time.process_time() - loaded, learner.tested


def glean_seconds(size: int) -> float:
    """One action's share of a distillation, on 3-on-2 BreakAway's vocabulary and random values."""
    task, rng = relift.load_task("breakaway:3v2"), np.random.default_rng(0)
    values = rng.uniform(0, 40, (size, len(task.world.columns)))
    states = States(task.world, size, values=values)
    bins = (values[:, :3].sum(axis=1) // 15).astype(int)

    def glean() -> None:
        search = ClauseSearch(Language(task.vocabulary, states, Bindings.of(np.arange(size)), {}))
        for labels in bins == np.arange(8)[:, None]:
            select_ruleset(search.glean(labels, rng), labels)

    return cpu_seconds(glean)


def main() -> None:
    logging.getLogger("relift").setLevel(logging.ERROR)
    if not aleph_file():
        print(ABSENT)
    learn("alzheimer_amine")
    rows = []
    for name, (stem, settings) in SETS.items():
        load, seconds, clauses = learn(name)
        options = [f"--set={setting}={value}" for setting, value in settings.items()]
        whole = command_cost("rules", stem, *options).cpu_seconds
        rows.append([name, "Relift", f"{load:.3f}", f"{seconds:.3f}", f"{clauses:,}"])
        rows[-1] += [f"{clauses / seconds:,.0f}", f"{whole:.2f}"]
        if aleph_file():
            peer = induce(name)
            rate = peer.clauses / peer.seconds
            rows.append(
                ["", "Aleph", "", f"{peer.seconds:.2f}", f"{peer.clauses:,}", f"{rate:,.0f}"]
            )
            rows[-1].append(f"{peer.process_seconds:.2f}")
            ratios = [
                f"{ratio / seconds:.0f}x ({ratio / (seconds + load):.0f}x with loading)"
                for ratio in (peer.seconds, clauses / rate)
            ]
            faster = f"{peer.process_seconds / whole:.1f}x"
            rows.append(["", "Ratio", "", ratios[0], "", ratios[1], faster])
    header = ["Set", "Learner", "Load (s)", "Learn (s)", "Clauses tested", "Clauses a second"]
    print_table([*header, "Whole process (s)"], rows)
    rows = [[f"{size:,}", f"{glean_seconds(size):.3f}"] for size in (1000, 10_000)]
    print_table(["Examples", "Gleaner and selection for 8 bins, with thresholds (s)"], rows)
