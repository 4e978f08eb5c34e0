"""Estimates with 95% intervals, from a bootstrap that resamples sources and then their runs.

A resample is a weight for each run, so that the resampled mean curves are one matrix product.
"""

from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Ints
from relift.experiments.measures import Curve, area

RESAMPLES = 1000


class Estimate(NamedTuple):
    """A value and its 95% interval. One run gives no interval, so its ends are NaN."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value


def resample_weights(sources: Ints, rng: np.random.Generator) -> Floats:
    """A row of weights, which sum to 1, for each resample. Source 0 stands for independent runs."""
    if not sources.any():
        return _drawn(len(sources), np.full(RESAMPLES, len(sources)), rng) / len(sources)
    groups = [np.flatnonzero(sources == source) for source in np.unique(sources)]
    draws = _drawn(len(groups), np.full(RESAMPLES, len(groups)), rng)
    counts = np.empty((RESAMPLES, len(sources)))
    for group, times in zip(groups, draws.T, strict=True):
        counts[:, group] = _drawn(len(group), times * len(group), rng)
    return counts / counts.sum(axis=1, keepdims=True)


def _drawn(things: int, draws: Ints, rng: np.random.Generator) -> Ints:
    """For each number of draws with replacement, how often each of so many things is drawn."""
    return rng.multinomial(draws, np.full(things, 1 / things))


class Bootstrap:
    """One method's runs, resampled. A measure of it gives the value, then one for each resample."""

    def __init__(self, method: str, runs: Curve, sources: Ints) -> None:
        self.runs = runs
        self.episodes = runs.episodes
        self.size = len(sources)
        self._run_means = runs.averager()
        resamples = resample_weights(sources, np.random.default_rng(list(method.encode())))
        self.weights = np.vstack([np.full(self.size, 1 / self.size), resamples])

    def means(self, starts: Ints, stops: Ints) -> Floats:
        return self.weights @ self._run_means(starts, stops)

    def estimate(self, values: Floats) -> Estimate:
        low, high = interval(values) if self.size > 1 else (np.nan, np.nan)
        return Estimate(float(values[0]), float(low), float(high))


def improvement(method: Bootstrap, scratch: Bootstrap) -> Floats:
    """The probability that a run has more area than a run of scratch. A tie counts half."""
    areas, theirs = area(method.runs), area(scratch.runs)
    order = np.argsort(theirs)
    below = np.pad(np.cumsum(scratch.weights[:, order], axis=1), ((0, 0), (1, 0)))
    beaten, reached = theirs[order].searchsorted(areas), theirs[order].searchsorted(areas, "right")
    return (method.weights * (below[:, beaten] + below[:, reached])).sum(axis=1) / 2


def interval(values: Floats) -> tuple[Floats, Floats]:
    """The middle 95% of the resamples. Its ends are values that occurred, so may be infinite."""
    low, high = np.quantile(values[1:], [0.025, 0.975], axis=0, method="inverted_cdf")
    return low, high
