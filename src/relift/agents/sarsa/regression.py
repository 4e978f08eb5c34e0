"""Support-vector regression on tiles, with a squared loss and a squared penalty.

    minimise  penalty |w|^2  +  sum over examples of  cost * distance(w . x, [low, high])^2

An example with a target has the epsilon tube as its interval, and a one-sided constraint has an
infinite end. A prior is subtracted from both ends, so that only the residual is learned. Models
share an example by each taking a copy of its row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relift.agents.sarsa.kernels import Codes, minimise
from relift.arrays import Bools, Floats, Ints


class Rows(NamedTuple):
    """Examples, each with the interval that its prediction should lie in."""

    codes: Codes
    bounds: Floats
    """Three rows: the low ends, the high ends and the costs."""

    @classmethod
    def between(
        cls, codes: Codes, low: Floats | float, high: Floats | float, cost: Floats | float = 1.0
    ) -> "Rows":
        bounds = np.empty((3, len(codes)))
        bounds[0], bounds[1], bounds[2] = low, high, cost
        return cls(codes, bounds)

    @classmethod
    def near(
        cls, codes: Codes, targets: Floats, epsilon: float, cost: Floats | float = 1.0
    ) -> "Rows":
        return cls.between(codes, targets - epsilon, targets + epsilon, cost)

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        codes, bounds = zip(*parts, strict=True)
        return cls(np.concatenate(codes), np.concatenate(bounds, axis=1))

    def less(self, prior: Floats | float) -> "Rows":
        """What is left to learn when a prior's values are added to the predictions."""
        low, high, cost = self.bounds
        return Rows.between(self.codes, low - prior, high - prior, cost)

    def take(self, which: Ints | Bools) -> "Rows":
        places = np.arange(len(self.codes))[which]
        return Rows(self.codes.take(places, axis=0), self.bounds.take(places, axis=1))


def fit(rows: Rows, penalty: float, start: Floats, tolerance: float = 1e-3) -> Floats:
    """The weights, by feature and tile. The search sets out from those of `start`.

    Their objective is proven to exceed the least by no more than the share `tolerance` of it.
    """
    size, (features, tiles) = len(rows.codes), start.shape
    if rows.codes.shape[1] != features or rows.codes.max(initial=0) > tiles:
        raise ValueError(f"expected codes of {features} features with {tiles} tiles each")
    if not rows.bounds[2].any() or (rows.bounds[0].max() <= 0 <= rows.bounds[1].min()):
        return np.zeros_like(start)
    weights = np.array(start, np.float64, order="C")
    codes, bounds = map(np.ascontiguousarray, rows)
    room = np.empty((features, tiles + 1)), np.empty((3, size)), np.zeros((4, start.size))
    minimise(codes, bounds, float(penalty), tolerance, weights.ravel(), *room)
    return weights
