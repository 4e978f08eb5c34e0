"""Q-learning's targets for actions and options: `reward + discount * max Q(after, .)`."""

import math
from dataclasses import replace

import numpy as np

from relift.agents.replay import ReplayBuffer
from relift.agents.rrl.menu import BASELINE, Menu
from relift.agents.rrl.values import TreeQ
from relift.arrays import Floats, Ints
from relift.core.actions import Choices, choices_per_state
from relift.core.play import Episodes
from relift.logic.states import States

SWEEPS = 30
"""The sweeps of value iteration that follow the growth of a tree."""
_USUAL_CHOICES, _USUAL_FACTS = 50, 12


def transitions(episodes: Episodes, menu: Menu, deliberation: int, room: int) -> ReplayBuffer:
    """One for each primitive step, and one for each state that an option passed through.

    An option's reward and discount run to its end, as in section 2.2 of the options paper.
    If the batch has more bulk than there is `room` for, evenly spaced transitions are kept.
    """
    actions = menu.widened(episodes.actions)
    kept = ReplayBuffer.of(replace(episodes, actions=actions), menu.task.discount)
    if calls := episodes.calls:
        earned = np.column_stack([kept.rewards, kept.steps])
        remaining, end = kept.discounts.copy(), kept.after.copy()
        for step in np.flatnonzero(calls.continued)[::-1].tolist():
            earned[step - 1] += kept.discounts[step - 1] * earned[step]
            remaining[step - 1] *= remaining[step]
            end[step - 1] = end[step]
        inside = np.flatnonzero(calls.choices[:, 0] != actions[:, 0])
        kept = ReplayBuffer(
            kept.states,
            kept.offered,
            Choices(
                np.append(episodes.before, episodes.before[inside]),
                np.concatenate([actions, calls.choices[inside]]),
            ),
            np.append(kept.after, end[inside]),
            np.append(kept.rewards, earned[inside, 0]),
            np.append(kept.steps, earned[inside, 1]),
            np.append(kept.discounts, remaining[inside]),
            np.pad(kept.continued, (0, len(inside))),
            np.pad(kept.born, (0, len(inside))),
        )
    if menu.calls:
        kept = replace(kept, discounts=kept.discounts * menu.task.discount**deliberation)
    states = kept.states
    if (size := _bulk(states, len(states) * choices_per_state(menu, states))) > room:
        # A transition that has lost its neighbours has two states to itself.
        kept = kept.take(np.arange(0, len(kept), math.ceil(2 * size / room)))
    return replace(kept, offered=menu(kept.states))


def bulk(kept: ReplayBuffer) -> float:
    """The number of transitions, or of ordinary ones that would take up as much room."""
    return max(len(kept), _bulk(kept.states, len(kept.offered.states)))


def q_targets(kept: ReplayBuffer, q: TreeQ) -> Floats:
    return _backup(kept, kept.offered.states, q(kept.states, kept.offered), _value_range(kept))


def iterate_values(kept: ReplayBuffer, q: TreeQ) -> Floats:
    """Value iteration on `q`'s leaves, with its tests held fixed. Gives the last targets."""
    count, values, limits = len(q.leaves), q.leaf_values.copy(), _value_range(kept)
    pairs = np.sort(kept.offered.states * count + q.leaf_numbers(kept.states, kept.offered))
    owners, reachable = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], count)
    levels = q.baseline_numbers(kept.states)
    own, level = q.leaf_numbers(kept.states, kept.taken), levels[kept.taken.states]
    refits = [(level, own), (own, level)] if BASELINE in q.trees else [(own, level)]
    for _ in range(SWEEPS):
        targets = _backup(kept, owners, values[reachable] + values[levels[owners]], limits)
        for leaves, others in refits:
            errors = np.bincount(leaves, targets - values[leaves] - values[others], count)
            values += errors / np.maximum(np.bincount(leaves, minlength=count), 1)
    q.set_leaf_values(values)
    return targets


def _backup(kept: ReplayBuffer, owners: Ints, values: Floats, limits: Floats) -> Floats:
    best = np.full(len(kept.states), -np.inf)
    np.maximum.at(best, owners, values)
    best[best == -np.inf] = 0
    return kept.rewards + kept.discounts * best[kept.after].clip(*limits)


def _value_range(kept: ReplayBuffer) -> Floats:
    """What these rewards can add up to. A sum of two trees could otherwise run away."""
    steps = 1 / max(1 - kept.discounts.max(), 1 / len(kept))
    return steps * np.array([kept.rewards.min(initial=0), kept.rewards.max(initial=0)])


def _bulk(states: States, choices: float) -> float:
    facts = sum(map(len, states.facts.values()))
    return max(choices / _USUAL_CHOICES, facts / _USUAL_FACTS)
