"""Breadth-first search over the steps of a ground problem, with each state as a bitset.

A literal is coded as twice its atom's number, plus 1 if it is positive.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Ints
from relift.jit import lean_kernel

Bits = NDArray[np.uint64]
PARENT, STEP = range(2)


class StepArrays(NamedTuple):
    """Ragged lists, each as its values and the offsets where an owner's values start."""

    need_starts: Ints
    needs: Ints
    effect_starts: Ints
    effects: Ints
    """Within a step, the deletions come first."""
    condition_starts: Ints
    conditions: Ints


@lean_kernel
def search(
    steps: StepArrays, usable: Ints, kept: Bits, goal: int, states: Bits, links: Ints, seen: Ints
) -> int:
    """Search from `states[0]` with the `usable` steps, forgetting the atoms that are not `kept`.

    Gives the place of the first state where the goal holds, or minus the number of states that
    were made. `links` gets each one's PARENT and STEP. `seen` is an empty hash table.
    """
    size, parent = 1, 0
    while parent < size:
        for step in usable:
            first, stop = steps.need_starts[step], steps.need_starts[step + 1]
            if not _all_hold(states, parent, steps.needs, first, stop):
                continue
            if size == len(states):
                return -size
            _apply(steps, step, kept, states, parent, size)
            links[size, PARENT], links[size, STEP] = parent, step
            if _holds(states, size, goal):
                return size
            size += _is_new(states, size, seen)
        parent += 1
    return -size


@lean_kernel
def _holds(states: Bits, state: int, literal: int) -> bool:
    word = states[state, literal >> 7] >> np.uint64(literal >> 1 & 63)
    return word & np.uint64(1) == np.uint64(literal & 1)


@lean_kernel
def _all_hold(states: Bits, state: int, literals: Ints, first: int, stop: int) -> bool:
    while first < stop and _holds(states, state, literals[first]):
        first += 1
    return first == stop


@lean_kernel
def _apply(steps: StepArrays, step: int, kept: Bits, states: Bits, old: int, new: int) -> None:
    for word in range(len(kept)):
        states[new, word] = states[old, word] & kept[word]
    for effect in range(steps.effect_starts[step], steps.effect_starts[step + 1]):
        first, stop = steps.condition_starts[effect], steps.condition_starts[effect + 1]
        if _all_hold(states, old, steps.conditions, first, stop):
            literal = steps.effects[effect]
            word, bit = literal >> 7, np.uint64(1) << np.uint64(literal >> 1 & 63)
            if literal & 1:
                states[new, word] |= bit & kept[word]
            else:
                states[new, word] &= ~bit


@lean_kernel
def _is_new(states: Bits, state: int, seen: Ints) -> bool:
    digest = np.uint64(0)
    for word in range(states.shape[1]):
        digest = (digest ^ digest >> np.uint64(29) ^ states[state, word]) * np.uint64(
            0x9E3779B97F4A7C15
        )
    digest = (digest ^ digest >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    slot = np.int64(digest >> np.uint64(33)) & (len(seen) - 1)
    while seen[slot]:
        word = 0
        while word < states.shape[1] and states[seen[slot], word] == states[state, word]:
            word += 1
        if word == states.shape[1]:
            return False
        slot = (slot + 1) & (len(seen) - 1)
    seen[slot] = state
    return True
