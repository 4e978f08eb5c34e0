"""Learning curves, and the numbers that are read from them.

Give each measure a curve that is averaged over runs. Given several such curves at once, it gives a
number for each, which is how the bootstrap uses it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from relift.arrays import Floats, Ints

OPENING = 100
REGRET_BLOCK = 50
TRAILING_WINDOW = 250
FIRST_CROSSING = 50
THRESHOLD_SHARE = 0.8
POINTS_AT_ONCE = 1000


class Measurable(Protocol):
    """What a measure needs of a curve, or of several curves at once."""

    @property
    def episodes(self) -> Ints: ...

    def means(self, starts: Ints, stops: Ints) -> Floats: ...


class Curve(NamedTuple):
    """Scores after some numbers of training episodes. Each stands for those since the last."""

    episodes: Ints
    scores: Floats
    """The last axis matches `episodes`. Any axis before it counts runs."""

    @classmethod
    def join(cls, pieces: Sequence["Curve"]) -> "Curve":
        """One curve from its consecutive pieces."""
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    @classmethod
    def stack(cls, runs: Sequence["Curve"]) -> "Curve":
        """Several runs of one length, with a row of scores for each."""
        return cls(runs[0].episodes, np.stack([run.scores for run in runs]))

    def mean(self) -> "Curve":
        """The average of stacked runs."""
        return Curve(self.episodes, self.scores.mean(axis=0))

    @property
    def length(self) -> int:
        return int(self.episodes[-1])

    def means(self, starts: Ints, stops: Ints) -> Floats:
        """The mean score of the episodes after each start, up to and including its stop."""
        return self.averager()(starts, stops)

    def averager(self) -> Callable[[Ints, Ints], Floats]:
        """`means`, for asking many times: the running totals are added up only once."""
        running = np.cumsum(self.scores * np.diff(self.episodes, prepend=0), axis=-1)

        def total(counts: Ints) -> Floats:
            points = np.searchsorted(self.episodes, counts)
            surplus = self.episodes[points] - counts
            return running[..., points] - self.scores[..., points] * surplus

        return lambda starts, stops: (total(stops) - total(starts)) / np.maximum(stops - starts, 1)


def area(curve: Measurable) -> Floats:
    """The mean score over all the episodes."""
    return _mean(curve, 0, curve.episodes[-1])


def charged_area(curve: Measurable, cost: int, level: float) -> Floats:
    """The area of a curve that first stays at `level` for `cost` episodes, and so ends sooner."""
    kept = max(curve.episodes[-1] - cost, 0)
    return level + (_mean(curve, 0, kept) - level) * kept / curve.episodes[-1]


def final_level(curve: Measurable) -> Floats:
    """The mean score over the last sixth of the episodes."""
    last = curve.episodes[-1]
    return _mean(curve, last - _sixth(last), last)


def final_error(runs: Curve) -> float:
    """The standard error of the final level of stacked runs, from the spread of its scores."""
    scores = runs.scores[:, runs.episodes > runs.length - _sixth(runs.length)]
    return float(scores.std() / np.sqrt(max(scores.size - 1, 1)))


def opening_level(curve: Measurable) -> Floats:
    """The mean score of the first 100 episodes."""
    return _mean(curve, 0, min(OPENING, curve.episodes[-1]))


def jump_start(curve: Measurable, scratch: Measurable) -> Floats:
    return opening_level(curve) - opening_level(scratch)


def regret(curve: Measurable, reference: Measurable) -> Floats:
    """The score lost below the reference's final level in the first third, in blocks of 50."""
    third = max(curve.episodes[-1] // 3, 1)
    edges = np.array([*range(0, third, REGRET_BLOCK), third])
    level = final_level(reference)[..., None]

    def lost(edges: Ints) -> Floats:
        return np.maximum(level - curve.means(edges[:-1], edges[1:]), 0) @ np.diff(edges)

    firsts = range(0, len(edges) - 1, POINTS_AT_ONCE)
    return np.sum([lost(edges[first : first + POINTS_AT_ONCE + 1]) for first in firsts], axis=0)


def time_to_threshold(curve: Measurable, reference: Measurable, random_level: float) -> Floats:
    """The first episode whose trailing mean is 80% of the way from random to the reference's end.

    The mean is over 250 episodes, or over a sixth of a shorter run. It lags, so a curve whose final
    level is high enough gets there by its last episode. For any other the time may be infinite.
    """
    threshold = random_level + THRESHOLD_SHARE * (final_level(reference) - random_level)
    last = curve.episodes[-1]
    window = TRAILING_WINDOW if last >= TRAILING_WINDOW else _sixth(last)
    times = np.full(np.shape(threshold), np.inf)
    for start in range(0, len(curve.episodes), POINTS_AT_ONCE):
        stops = curve.episodes[start : start + POINTS_AT_ONCE]
        trailing = curve.means(np.maximum(stops - window, 0), stops)
        reached = (trailing >= threshold[..., None]) & (stops >= min(FIRST_CROSSING, window))
        times = np.minimum(times, np.where(reached, stops, np.inf).min(axis=-1))
        if np.isfinite(times).all():
            break
    return np.minimum(times, np.where(final_level(curve) >= threshold, last, np.inf))


def _sixth(episodes: int) -> int:
    return max(episodes // 6, 1)


def _mean(curve: Measurable, start: int, stop: int) -> Floats:
    return curve.means(np.array([start]), np.array([stop])).T[0]
