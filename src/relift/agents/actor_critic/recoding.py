"""Choosing features and tiles anew from the steps so far, and carrying the weights over."""

import numpy as np

from relift.agents.actor_critic.experience import Steps
from relift.agents.actor_critic.linear import Coded, Contrasts
from relift.arrays import Floats, Singles
from relift.core.task import Task
from relift.features.selection import SelectionData
from relift.logic.states import States

SAMPLE_STATES, SAMPLE_CHOICES, FEWEST_STATES = 500, 2500, 10
HOPELESS = -10
"""Scores that trail the best by more are all alike."""
MAX_CASES = 20
"""State features are chosen for the scores of at most this many cases."""


def no_evidence(task: Task, states: States) -> SelectionData:
    choices = task.legal(states)
    return SelectionData(states, choices, np.empty((len(states), 0)), choices.actions[:, :0])


def gather_evidence(
    task: Task,
    steps: Steps,
    scores: Singles,
    values: Floats,
    errors: Floats,
    rng: np.random.Generator,
) -> SelectionData:
    """A sample in which features should explain the policy, the returns and the sampled advantages.

    The last shows what the present features miss.
    """
    coded, size = steps.coded, len(steps.times)
    wanted = min(SAMPLE_STATES, SAMPLE_CHOICES * size / len(scores))
    kept = rng.permutation(size) < max(wanted, FEWEST_STATES)
    rows, states = np.repeat(kept, coded.counts), steps.states.take(np.flatnonzero(kept))
    choices = task.legal(states)
    best = np.repeat(np.maximum.reduceat(scores, coded.starts), coded.counts)
    trailing, sampled = np.maximum(scores - best, HOPELESS)[rows], np.zeros(len(scores))
    sampled[coded.starts + steps.taken] = errors
    by_case = np.zeros((len(states), MAX_CASES + 1))
    by_case[choices.states, np.minimum(coded.cases[rows], MAX_CASES)] = trailing
    of_states = np.column_stack([(values + errors)[kept], by_case[:, :-1]])
    return SelectionData(states, choices, of_states, np.column_stack([trailing, sampled[rows]]))


def pairwise(coded: Coded, scores: Singles, rng: np.random.Generator) -> Singles:
    """A mix for each state of an action that the policy draws, less the runner-up or any other."""
    size, starts = len(coded.counts), coded.starts
    owners = np.repeat(np.arange(size), coded.counts)
    order = np.lexsort((-rng.gumbel(scores), owners))
    ranks = 1 + rng.integers(np.maximum(coded.counts - 1, 1)) * rng.integers(2, size=size)
    mix = np.zeros(len(scores), np.float32)
    mix[order[starts]] += 1
    mix[order[starts + np.minimum(ranks, coded.counts - 1)]] -= 1
    return mix


def imitating(coded: Coded, mix: Singles, targets: Singles) -> Contrasts:
    """Examples whose differences are those of some `targets` for the same choices."""
    return Contrasts(coded, mix, np.add.reduceat(mix * targets, coded.starts, dtype=np.float64))
