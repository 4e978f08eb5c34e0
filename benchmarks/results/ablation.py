"""What each device of the default learner is worth, as the share of a good policy's gain."""

from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numpy as np

import relift
from benchmarks.measure import print_table
from benchmarks.suite import SUITE

SEEDS = range(2000, 2003)
TASKS = {
    "breakaway:3v2": (600, 0.02, 0.66),
    "blocks:on:5-15": (150, 0.0, 1.0),
    "cartpole": (150, 21, 500),
    "doorkey": (250, 0.0, 0.91),
    "taxi": (600, -183, 8.0),
}
"""Each task's episodes, and the scores of random play and of a good policy."""
VARIANTS = {
    "The defaults": ({}, {}),
    "No bonus for new states": ({"curiosity": 0}, {}),
    "Full steps before the first reward": ({}, {"learner.CAUTION": 1}),
    "One update after each early batch": ({}, {"learner.REPEATS": 1}),
    "No forgetting of the scores": ({"decay": 0.001}, {}),
    "A replay buffer of 1,000 steps": ({"replay": 1000}, {}),
    "Atoms alone": ({"features": 0}, {"learner.BROAD": 0}),
    "No tiles in the policy": ({}, {"learner.PENALTIES": (600.0, 1e9)}),
}


def main():
    print(f"The mean of the learning curve, over {len(SEEDS)} seeds.\n")
    print_table(["Variant", *TASKS], (row(name, *VARIANTS[name]) for name in VARIANTS))


def row(name, settings, constants):
    with ExitStack() as changed:
        for constant, value in constants.items():
            changed.enter_context(patch(f"relift.agents.actor_critic.{constant}", value))
        return name, *(f"{share(task, settings):.0%}" for task in TASKS)


def share(name, settings):
    (episodes, low, high), given = TASKS[name], {"actor_critic": settings}
    runs = [relift.train(task(name), episodes, seed=seed, settings=given) for seed in SEEDS]
    return (np.mean([run.curve.scores for run in runs]) - low) / (high - low)


@cache
def task(name):
    return SUITE[name].task() if name in SUITE else relift.load_task(name)
