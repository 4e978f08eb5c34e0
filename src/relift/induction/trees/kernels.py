"""The inner loops of first-order trees: scoring splits, and sorting examples into leaves.

A row of statistics starts with a COUNT and a WEIGHT. Then comes the weight of each class, or for
regression the weighted SUM of the targets and of their SQUARES.
"""

import math

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.jit import kernel, lean_kernel
from relift.logic.machine import Program, Scene, load_inputs, prove

COUNT, WEIGHT, SUM, SQUARES = range(4)
FIRST_CLASS = 2
GAIN, GAIN_RATIO, VARIANCE = range(3)
QUESTION, YES, NO = range(3)
ROW, BRANCH = range(2)

NEGLIGIBLE = 1e-9
"""Scores that differ by less than this share are equal, so that rounding never picks a test."""


@lean_kernel
def _information(weight: float) -> float:
    return weight * math.log(weight) if weight > 0 else 0.0


@lean_kernel
def split_score(yes: Floats, total: Floats, criterion: int, min_leaf: int) -> float:
    """The information gained, or the squared error removed, by setting some examples apart."""
    both, left = total[WEIGHT], yes[WEIGHT]
    right = both - left
    smaller = min(yes[COUNT], total[COUNT] - yes[COUNT])
    if smaller < min_leaf or min(left, right) <= NEGLIGIBLE * both:
        return 0.0
    if criterion == VARIANCE:
        gap = yes[SUM] / left - (total[SUM] - yes[SUM]) / right
        return gap * gap * left * right / both
    gain = spread = _information(both) - _information(left) - _information(right)
    for k in range(FIRST_CLASS, len(total)):
        gain += _information(yes[k]) + _information(total[k] - yes[k]) - _information(total[k])
    if gain <= NEGLIGIBLE * both:
        return 0.0
    return gain / spread if criterion == GAIN_RATIO else gain


@kernel
def tally(holds: Bools, statistics: Floats) -> Floats:
    """For each test, the sum of the statistics of the examples that pass it."""
    sums = np.zeros((statistics.shape[1], holds.shape[1]))
    for example in range(len(holds)):
        for k in range(statistics.shape[1]):
            amount = statistics[example, k]
            if amount != 0:
                for test in range(holds.shape[1]):
                    sums[k, test] += amount * holds[example, test]
    return sums.T.copy()


@kernel
def split_scores(passed: Floats, total: Floats, criterion: int, min_leaf: int) -> Floats:
    scores = np.empty(len(passed))
    for test in range(len(passed)):
        scores[test] = split_score(passed[test], total, criterion, min_leaf)
    return scores


@kernel
def sweep(
    values: Floats, order: Ints, statistics: Floats, total: Floats, criterion: int, min_leaf: int
) -> Floats:
    """For each measure, its best score and the values just below and above that threshold.

    `order` has a row for each measure, with the examples from its greatest value to its least.
    """
    best = np.zeros((len(order), 3))
    yes = np.empty(len(total))
    for measure in range(len(order)):
        for k in range(len(yes)):
            yes[k] = 0.0
        for rank in range(order.shape[1] - 1):
            example = order[measure, rank]
            for k in range(len(yes)):
                yes[k] += statistics[example, k]
            above, below = values[measure, example], values[measure, order[measure, rank + 1]]
            if below < above:
                score = split_score(yes, total, criterion, min_leaf)
                if score > best[measure, 0] * (1 + NEGLIGIBLE):
                    best[measure, 0], best[measure, 1], best[measure, 2] = score, below, above
    return best


@lean_kernel
def divide(order: Ints, keep: Bools, places: Ints, kept: Ints) -> None:
    """Write each row of `order` without the examples that are not kept, by their new `places`."""
    for measure in range(len(order)):
        rank = size = 0
        while size < kept.shape[1]:
            example = order[measure, rank]
            kept[measure, size] = places[example]
            rank, size = rank + 1, size + keep[example]


@lean_kernel
def descend(
    program: Program,
    scene: Scene,
    nodes: Ints,
    reads: Bools,
    states: Ints,
    inputs: Floats,
    latest: Ints,
    leaves: Ints,
) -> None:
    """Find each example's leaf. A leaf's QUESTION is -1, and its YES is its number.

    `latest` has the ROW that each question was last put to, or -1, and the BRANCH that it took.
    That stands for any row with the same state, and the same inputs where the question `reads`.
    """
    for row in range(len(states)):
        load_inputs(program, inputs, row)
        node = 0
        while nodes[node, QUESTION] >= 0:
            question = nodes[node, QUESTION]
            earlier = latest[question, ROW]
            is_known = earlier >= 0 and states[earlier] == states[row]
            for column in range(inputs.shape[1] * is_known):
                if reads[question, column] and inputs[earlier, column] != inputs[row, column]:
                    is_known = False
            if not is_known:
                found = prove(program, scene, states[row], program.starts[question])
                latest[question, ROW] = row
                latest[question, BRANCH] = YES if found >= 0 else NO
            node = nodes[node, latest[question, BRANCH]]
        leaves[row] = nodes[node, YES]
