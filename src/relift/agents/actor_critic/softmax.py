"""A softmax over each state's choices, and draws from it."""

import numpy as np

from relift.arrays import Floats, Ints, Singles
from relift.jit import lean_kernel


def softmax(scores: Singles, counts: Ints) -> Singles:
    """The probability of each choice. `counts` says how many each state has."""
    chances = np.empty_like(scores)
    _softmax(scores, counts, chances)
    return chances


def draw(chances: Singles, counts: Ints, rng: np.random.Generator) -> Ints:
    """For each state, the place of one of its choices among all."""
    rows = np.empty(len(counts), np.int64)
    _draw(chances, counts, rng.random(len(counts)), rows)
    return rows


@lean_kernel
def _softmax(scores: Singles, counts: Ints, chances: Singles) -> None:
    first = 0
    for count in counts:
        top, total = -np.inf, 0.0
        for row in range(first, first + count):
            top = max(top, scores[row])
        for row in range(first, first + count):
            chances[row] = np.exp(scores[row] - top) if scores[row] - top > -20 else 0
            total += chances[row]
        for row in range(first, first + count):
            chances[row] /= total
        first += count


@lean_kernel
def _draw(chances: Singles, counts: Ints, luck: Floats, rows: Ints) -> None:
    first = 0
    for state in range(len(counts)):
        left = luck[state]
        for row in range(first, first + counts[state]):
            if chances[row] and left >= 0:
                rows[state], left = row, left - chances[row]
        first += counts[state]
