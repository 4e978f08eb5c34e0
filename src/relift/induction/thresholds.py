"""The thresholds that functions are compared with. Each is as short as its job allows."""

import math

import numpy as np

from relift.arrays import Floats

MAX_THRESHOLDS = 47


def round_thresholds(values: Floats) -> Floats:
    """Rising numbers `t`, each of which splits the values differently by `value > t`.

    Each is the number with the fewest digits between two neighbouring quantiles. The quantiles lie
    closer together in the tails, where rules about rare cases need them.
    """
    if not len(values):
        return values
    shares = np.sin(np.linspace(0, np.pi / 2, MAX_THRESHOLDS + 1)) ** 2
    ordered, distinct = np.sort(values), np.unique(values)
    if len(distinct) > MAX_THRESHOLDS:
        distinct = np.unique(ordered[np.rint(shares * (len(ordered) - 1)).astype(np.int64)])
    bounds = distinct.tolist()
    return np.array(list(map(_shortest, bounds[:-1], bounds[1:])))


def threshold_between(below: float, above: float) -> float:
    """A number with few digits near the middle of two values. `below` may be minus infinity."""
    below = above - max(1, abs(above)) if math.isinf(below) else below
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    rounded = (round(middle, digits) for digits in range(17))
    return next((t for t in rounded if abs(t - middle) <= slack and below < t < above), below)


def with_digits(number: float, digits: int) -> float:
    """A threshold with so many significant digits, as an `int` if it is whole."""
    rounded = float(f"{number:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded


def _shortest(low: float, high: float) -> float:
    """The roundest number from `low` up to, but not including, `high`."""
    digits = -math.floor(math.log10(high - low))
    for places in (digits - 1, digits, digits + 1):
        for step in (5, 1) if places >= digits else (1,):
            unit = step * 10.0**-places
            number = round(math.ceil(low / unit - 1e-9) * unit, places)
            if low <= number < high:
                return number
    return low
