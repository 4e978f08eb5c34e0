"""Which formulas an MLN should keep, judged by a second-order model of its likelihood."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.mln.inference import Blocks


class Curvature(NamedTuple):
    """The slope and curvature of the log posterior, for formulas with these weights."""

    slope: Floats
    hessian: Floats
    weights: Floats

    @classmethod
    def at(
        cls, counts: Floats, blocks: Blocks, observed: Floats, weights: Floats, prior_std: float
    ) -> "Curvature":
        """The arguments are as in `learn_weights`. A formula not yet in use has weight 0."""
        chances = blocks.probabilities(counts @ weights)
        expected = blocks.total(observed) * chances
        means = np.add.reduceat(counts * chances[:, None], blocks.starts)
        examples = np.add.reduceat(observed, blocks.starts)
        scaled, means = counts * np.sqrt(expected)[:, None], means * np.sqrt(examples)[:, None]
        hessian = scaled.T @ scaled - means.T @ means + np.eye(len(weights)) / prior_std**2
        return cls((observed - expected) @ counts - weights / prior_std**2, hessian, weights)

    def best_additions(self, kept: int, costs: Floats, count: int, least_gain: float) -> list[int]:
        """Forward selection, by gain per cost, of up to `count` formulas after those `kept`."""
        slope, hessian = self.slope.copy(), self.hessian.copy()
        chosen: list[int] = []
        for step in range(kept + count):
            formula = step
            if step >= kept:
                worth = slope**2 / np.maximum(hessian.diagonal(), 1e-9) / 2 / costs
                worth[[*range(kept), *chosen]] = -1
                if worth[formula := int(worth.argmax())] < least_gain:
                    break
                chosen.append(formula)
            # Its weight is now free to move, which explains part of what the others offer.
            explained = hessian[formula] / hessian[formula, formula]
            slope -= explained * slope[formula]
            hessian -= np.outer(explained, hessian[formula])
        return chosen

    def survivors(self, costs: Floats, count: int, budget: float, least_gain: float) -> list[int]:
        """Backward elimination, by loss per cost, down to `count` formulas within the `budget`.

        It goes on while a formula is worth less than `least_gain`.
        """
        weights, inverse = self.weights.copy(), np.linalg.inv(self.hessian)
        kept = list(range(len(weights)))
        while len(kept) > 1:
            worth = (weights**2 / 2 / costs)[kept] / inverse.diagonal()[kept]
            if len(kept) <= count and costs[kept].sum() <= budget and worth.min() >= least_gain:
                break
            formula = kept.pop(int(worth.argmin()))
            shift = inverse[formula] / inverse[formula, formula]
            weights -= shift * weights[formula]
            inverse -= np.outer(shift, inverse[formula])
        return kept
