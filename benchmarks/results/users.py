"""Time to threshold on the two examples of users' tasks."""

import tempfile

import relift
from benchmarks.measure import print_table
from relift.experiments.results import estimate_text

SEED, RUNS = 1000, 10
EXAMPLES = [
    {
        "source": "examples.machines:task:size=3",
        "target": "examples.machines:task:size=8",
        "methods": ["scratch", "auto-scratch", "mln-policy", "auto"],
        "sources": 5,
        "source_episodes": 1000,
        "episodes": 1000,
    },
    {
        "source": "examples.fetch:task:size=5,objects=2",
        "target": "examples.fetch:task:size=8,objects=3",
        "methods": ["scratch", "auto-scratch", "auto"],
        "sources": 5,
        "source_episodes": 800,
        "episodes": 450,
    },
]
MEASURES = ["time_to_threshold", "regret", "final_level"]


def main() -> None:
    for experiment in EXAMPLES:
        with tempfile.TemporaryDirectory() as folder:
            found = relift.run(experiment, folder, runs=RUNS, seed=SEED, jobs=1)
        rows = (
            [method, *(estimate_text(name, found[method].measures[name]) for name in MEASURES)]
            for method in experiment["methods"]
        )
        header = [
            f"{experiment['target']}, {RUNS} runs",
            "Time to threshold",
            "Regret",
            "Final level",
        ]
        print_table(header, rows)
