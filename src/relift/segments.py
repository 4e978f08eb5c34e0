"""Sums and extremes over runs of equal labels, such as the actions of each state in a batch."""

import numpy as np

from relift.arrays import Floats, Ints
from relift.jit import inner_kernel, lean_kernel


class Segments:
    """Each method gives, for every row, a figure about all the rows of its segment."""

    def __init__(self, labels: Ints) -> None:
        self.numbers = np.empty(len(labels), np.int64)
        """The segment of each row, counted from 0."""
        starts = np.empty(len(labels), np.int64)
        self.starts = starts[: _split(np.ascontiguousarray(labels, np.int64), self.numbers, starts)]

    def total(self, values: Floats) -> Floats:
        totals = np.array(self._checked(values))
        _spread_totals(totals, self.starts)
        return totals

    def greatest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts).take(self.numbers)

    def least(self, values: Floats) -> Floats:
        return np.minimum.reduceat(values, self.starts).take(self.numbers)

    def best(self, values: Floats, rng: np.random.Generator) -> Ints:
        """For each segment, the row of its greatest value. Ties are broken at random."""
        rows = np.empty(len(self.starts), np.int64)
        _pick(self._checked(values), self.starts, rng.random(len(rows)), rows)
        return rows

    def _checked(self, values: Floats) -> Floats:
        if values.shape != self.numbers.shape:
            raise ValueError(f"expected {len(self.numbers)} values")
        return np.ascontiguousarray(values, np.float64)


@lean_kernel
def _split(labels: Ints, numbers: Ints, starts: Ints) -> int:
    count = 0
    for row in range(len(labels)):
        if row == 0 or labels[row] != labels[row - 1]:
            starts[count] = row
            count += 1
        numbers[row] = count - 1
    return count


@lean_kernel
def _spread_totals(values: Floats, starts: Ints) -> None:
    for segment in range(len(starts)):
        stop, total = starts[segment + 1] if segment + 1 < len(starts) else len(values), 0.0
        for row in range(starts[segment], stop):
            total += values[row]
        for row in range(starts[segment], stop):
            values[row] = total


@lean_kernel
def _pick(values: Floats, starts: Ints, luck: Floats, rows: Ints) -> None:
    for segment in range(len(starts)):
        stop = starts[segment + 1] if segment + 1 < len(starts) else len(values)
        start = starts[segment]
        rows[segment] = start + pick_greatest(values[start:stop], luck[segment])


@inner_kernel
def pick_greatest(values: Floats, luck: float) -> int:
    """The place of the greatest value. `luck`, from 0 to 1, chooses among any that tie."""
    top, ties = -np.inf, 0
    for value in values:
        if value >= top:
            top, ties = value, 1 if value > top else ties + 1
    skips = int(luck * ties)
    for place in range(len(values)):
        if values[place] == top:
            if skips == 0:
                return place
            skips -= 1
    return 0
