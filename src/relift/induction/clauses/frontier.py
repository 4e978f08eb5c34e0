"""The clauses of one search: those that wait to be refined, and the winners so far.

The winners are Gleaner's (Goadrich, Oliphant and Shavlik 2006): in each bin of recall, the clause
with the greatest precision times recall. With no bins, the one winner has the best score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Floats, Ints
from relift.induction.clauses.coverage import LITERAL, THRESHOLD, Bits
from relift.jit import inner_kernel, lean_kernel
from relift.logic.store import mix

LENGTH, BOUND, FRESH, BODY = range(4)
ONLY_FRESH = 2
POSITIVES, NEGATIVES, SCORE, PRIORITY = range(4)
RANDOM_SHARE = 0.5
"""How often a randomised search refines a random waiting clause in place of the best."""


class Aim(NamedTuple):
    """What a search looks for."""

    formula: Floats
    """The score: the ratio of two rows of factors, as `scores.formula` gives them."""
    prunes: bool
    """Whether to drop a clause that could not have the best score even with no negatives."""
    breadth_first: bool
    nodes: int
    bins: int
    all_positives: float
    min_positives: float
    min_precision: float
    noise: float
    complete: int
    """The mask of all the head's variables."""
    is_refereed: bool
    """Whether the search pauses at each promising clause, for a `Referee` to judge it."""


class SearchTree(NamedTuple):
    """A row for each clause: first the winners, then the root, and then its refinements."""

    steps: Ints
    """The LITERAL of the bottom clause, and its THRESHOLD, at each position of the body."""
    nodes: Ints
    """The body's LENGTH and the mask of head variables that are BOUND. Then whether its last
    literal has FRESH variables (ONLY_FRESH if that is all it does), and any BODY variables."""
    values: Floats
    """The weight of the POSITIVES and NEGATIVES covered, the SCORE and the PRIORITY."""
    covers: Bits
    heap: Ints
    seen: Bits
    """A hash set of the bodies met, whatever the order of their literals."""


@lean_kernel
def score(aim: Aim, positives: float, negatives: float, length: int) -> float:
    f = aim.formula
    above = f[0, 0] * positives + f[0, 1] * negatives + f[0, 2] * length + f[0, 3]
    below = f[1, 0] * positives + f[1, 1] * negatives + f[1, 2] * length + f[1, 3]
    if f.shape[1] > 4:
        root = (positives + negatives) ** 0.5
        above, below = above + f[0, 4] * root, below + f[1, 4] * root
    return above / below


@inner_kernel
def offer(
    tree: SearchTree, aim: Aim, node: int, levels: NDArray[np.uint8], first_level: int
) -> None:
    """Score a node, and let it compete."""
    positives, negatives = tree.values[node, POSITIVES], tree.values[node, NEGATIVES]
    tree.values[node, SCORE] = score(aim, positives, negatives, tree.nodes[node, LENGTH])
    compete(tree, aim, node, levels, first_level)


@inner_kernel
def compete(
    tree: SearchTree, aim: Aim, node: int, levels: NDArray[np.uint8], first_level: int
) -> None:
    """Keep a scored node in place of any winner that it beats."""
    values, length = tree.values, tree.nodes[node, LENGTH]
    positives, negatives = values[node, POSITIVES], values[node, NEGATIVES]
    if not (
        positives >= aim.min_positives
        and negatives <= aim.noise
        and positives / (positives + negatives) >= aim.min_precision
        and tree.nodes[node, BOUND] == aim.complete
    ):
        return
    winner, merit = 0, values[node, SCORE]
    if aim.bins:
        winner = min(int(aim.bins * positives / aim.all_positives), aim.bins - 1)
        merit = positives * positives / (positives + negatives)
    rival = (values[winner, SCORE], values[winner, POSITIVES], -tree.nodes[winner, LENGTH])
    if (merit, positives, -length) > rival:
        keep(tree, node, winner, levels, first_level)
        values[winner, SCORE] = merit


@inner_kernel
def keep(
    tree: SearchTree, node: int, row: int, levels: NDArray[np.uint8], first_level: int
) -> None:
    """Copy a node to a row. If it ends in a function, whose levels start at `first_level`, keep
    only the examples that pass its threshold."""
    length = tree.nodes[row, LENGTH] = tree.nodes[node, LENGTH]
    for step in range(length):
        for field in (LITERAL, THRESHOLD):
            tree.steps[row, step, field] = tree.steps[node, step, field]
    for side in range(2):
        tree.values[row, side] = tree.values[node, side]
    threshold = tree.steps[node, length - 1, THRESHOLD]
    for word in range(tree.covers.shape[1]):
        kept = tree.covers[node, word]
        if kept and first_level >= 0:
            passed, start = np.uint64(0), np.uint64(first_level + 64 * word)
            for bit in range(64):
                passed |= np.uint64(levels[start + np.uint64(bit)] > threshold) << np.uint64(bit)
            kept &= passed
        tree.covers[row, word] = kept


@inner_kernel
def is_new(tree: SearchTree, node: int) -> bool:
    """Whether this is the first time that the search meets these literals, in any order."""
    key, mask = np.uint64(0), len(tree.seen) - 1
    for step in range(tree.nodes[node, LENGTH]):
        literal = mix(np.uint64(1), float(tree.steps[node, step, LITERAL]))
        key += mix(literal, float(tree.steps[node, step, THRESHOLD]))
    key |= np.uint64(1)
    slot = np.int64(key >> np.uint64(32)) & mask
    while tree.seen[slot]:
        if tree.seen[slot] == key:
            return False
        slot = (slot + 1) & mask
    tree.seen[slot] = key
    return True


@inner_kernel
def push(tree: SearchTree, waiting: int, node: int, breadth_first: bool) -> None:
    """Put a node in the heap at position `waiting`, and let it rise."""
    while waiting and _precedes(tree, node, tree.heap[(waiting - 1) // 2], breadth_first):
        tree.heap[waiting] = tree.heap[(waiting - 1) // 2]
        waiting = (waiting - 1) // 2
    tree.heap[waiting] = node


@inner_kernel
def pop(tree: SearchTree, aim: Aim, waiting: int, draw: float) -> tuple[int, int]:
    """The next node to refine, or -1, and how many still wait."""
    for left in range(waiting - 1, -1, -1):
        place = int(draw / RANDOM_SHARE * (left + 1)) if draw < RANDOM_SHARE else 0
        node = tree.heap[place]
        while 2 * place + 1 < left:
            child = 2 * place + 1
            if child + 1 < left:
                child += _precedes(tree, tree.heap[child + 1], tree.heap[child], aim.breadth_first)
            tree.heap[place], place = tree.heap[child], child
        if place < left:
            push(tree, place, tree.heap[left], aim.breadth_first)
        hope = score(aim, tree.values[node, POSITIVES], 0.0, tree.nodes[node, LENGTH] + 1)
        if not aim.prunes or hope > tree.values[0, SCORE]:
            return node, left
    return -1, 0


@inner_kernel
def _precedes(tree: SearchTree, node: int, other: int, breadth_first: bool) -> bool:
    if breadth_first and tree.nodes[node, LENGTH] != tree.nodes[other, LENGTH]:
        return tree.nodes[node, LENGTH] < tree.nodes[other, LENGTH]
    mine, theirs = tree.values[node, PRIORITY], tree.values[other, PRIORITY]
    return mine > theirs or (mine == theirs and node < other)
