"""Bins for Q-values, by hierarchical clustering (Table 2)."""

import heapq

import numpy as np

from relift.arrays import Floats


def bin_dividers(values: Floats, width: float) -> Floats:
    """Join the closest neighbouring clusters until all midpoints are `width` apart.

    The dividers lie halfway between the final midpoints, in rising order.
    """
    points = np.unique(values).tolist()
    # A cluster is a run of the sorted points. Each of its ends knows where the other is.
    last_of = {place: place for place in range(len(points))}
    first_of = dict(last_of)

    def midpoint(first: int) -> float:
        return (points[first] + points[last_of[first]]) / 2

    def gap_before(first: int) -> tuple[float, int]:
        return midpoint(first) - midpoint(first_of[first - 1]), first

    gaps = sorted(map(gap_before, range(1, len(points))))
    while gaps and gaps[0][0] < width:
        gap, right = heapq.heappop(gaps)
        if right in last_of and (gap, right) == gap_before(right):
            first, last = first_of.pop(right - 1), last_of.pop(right)
            last_of[first], first_of[last] = last, first
            for neighbour in (first, last + 1):
                if 0 < neighbour < len(points):
                    heapq.heappush(gaps, gap_before(neighbour))
    midpoints = np.array([midpoint(first) for first in sorted(last_of)])
    return (midpoints[:-1] + midpoints[1:]) / 2
