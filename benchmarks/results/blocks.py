"""The options paper's experiment, in its own world, a larger one and one with slips."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import relift
from benchmarks.measure import print_table
from relift.experiments.measures import area, final_level, opening_level

RUNS, SEED = 10, 1000
PAPER = ["scratch", "option-given", "option-learned"]
COMPARISONS = [
    ("blocks:on:5-15", [*PAPER, "auto-scratch", "auto"], {}),
    ("blocks:on:5-15", ["scratch"], {"rrl": {"regrow": False}}),
    ("blocks:on:5-15", PAPER[:2], {"rrl": {"rounds": 3}}),
    ("blocks:on:5-15:slip=0.2", PAPER, {}),
    ("blocks:on:30-50", PAPER, {"episodes": 300}),
    ("blocks:on:30-50", ["auto-scratch", "auto"], {"episodes": 100}),
]


def compare(target, methods, sections, out):
    experiment = {"source": "blocks:clear:5-10", "target": target, "source_episodes": 100}
    sizes = {"runs": RUNS, "sources": RUNS, "seed": SEED, "jobs": 1}
    comparison = relift.run(
        experiment | {"episodes": 1000} | sections, out, methods=methods, **sizes
    )
    for method in methods:
        curve, charged = comparison[method].curves.mean(), comparison[method].measures
        figures = [opening_level(curve), area(curve), final_level(curve)]
        figures += [charged["charged_area"].value] if "charged_area" in charged else []
        settings = ", ".join(f"{k} = {v}" for k, v in sections.get("rrl", sections).items())
        yield [target, method, settings, *(f"{float(figure):.3f}" for figure in figures), ""][:7]


def share_optimal(skill, task):
    return relift.evaluate(skill, task, 100, seed=SEED).score


def skills(clear_files):
    for task in ("blocks:clear:5-10", "blocks:clear:100"):
        scores = [share_optimal(file, task) for file in clear_files]
        yield "clear(X), from 100 episodes", task, f"{scores.count(1)} of {len(scores)} at 100%"
    scores = []
    for seed in range(SEED, SEED + RUNS):
        agent = relift.train("blocks:on:5-15", 1000, method="option-given", seed=seed)
        skill = relift.distill(agent, "option-learned", seed=seed)
        scores.append(share_optimal(skill, "blocks:on:100"))
    good = f"{np.sum(np.array(scores) >= 0.95)} of {RUNS} at 95% or more"
    yield "on(A, B), from the agent with the given option", "blocks:on:100", good


def main():
    with TemporaryDirectory() as folder:
        print_table(
            ["Target", "Method", "Settings", "First 100", "Area", "Final", "Area, source charged"],
            (
                row
                for number, comparison in enumerate(COMPARISONS)
                for row in compare(*comparison, Path(folder, str(number)))
            ),
        )
        clear_files = sorted(Path(folder, "0", "knowledge").glob("option-learned-[0-9]*"))
        print_table(["Skill", "Tested on", "Runs by share of optimal tests"], skills(clear_files))
