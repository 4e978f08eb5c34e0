"""The methods on BreakAway, from 2-on-1 to 3-on-2: ten sources, and five runs of each."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import relift
from benchmarks.measure import print_table
from relift.experiments.results import HEADINGS, estimate_text

TASKS = {"source": "breakaway:2v1", "target": "breakaway:3v2"}
FIGURE_2 = ["scratch", "mln-q", "macro", "value-function"]
OTHERS = ["mln-policy", "advice", "policy-reuse", "q-bonus", "guidance", "auto-scratch", "auto"]
MEASURES = ["jump_start", "regret", "final_level", "time_to_threshold"]


def run(methods, out):
    return relift.run(
        TASKS, out, methods=methods, runs=50, sources=10, episodes=3000, seed=6000, jobs=1
    )


def played_alone(out, method):
    """The mean score of a method's knowledge files on each task, with no further learning."""
    files = sorted(Path(out, "knowledge").glob(f"{method}-[0-9]*"))
    for task in TASKS.values():
        scores = [relift.evaluate(file, task, 400, seed=6000).score for file in files]
        yield f"{np.mean(scores):.2f}" if scores else ""


def main():
    with TemporaryDirectory() as out:
        comparison = run(FIGURE_2 + OTHERS, out)
        rows = []
        for method in FIGURE_2 + OTHERS:
            found = comparison[method].measures
            figures = [estimate_text(key, found[key]) if key in found else "" for key in MEASURES]
            rows.append([method, *figures, *played_alone(out, method)])
    header = ["Method", *map(HEADINGS.get, MEASURES), "knowledge on 2v1", "knowledge on 3v2"]
    print_table(header, rows)
