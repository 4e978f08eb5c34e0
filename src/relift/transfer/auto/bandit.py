"""Discounted Thompson sampling (Raj and Kalyani 2017) of the advice that an episode follows."""

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.resumable import Resumable

PRECISION = 10.0
"""Of the prior on each arm's effect, which is in standard deviations of a batch's scores."""
HEAD_START = 0.7
"""The effect that knowledge is taken to have at first. It is forgotten as evidence is."""
MEMORY = 0.85
"""The share of the evidence that outlasts a batch."""
DRAWS = 1000


class Bandit(Resumable):
    """An arm for each piece of knowledge, and a last one for following none.

    Arms are compared only within a batch, so that playing later, or an easier size, is no merit.
    """

    checkpointed = ("_gram", "_moments")

    def __init__(self, pieces: int) -> None:
        self._gram = np.zeros((pieces + 1, pieces + 1))
        self._moments = np.append(np.full(pieces, PRECISION * HEAD_START), 0)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """An arm for each of some episodes."""
        covariance = np.linalg.inv(self._gram + PRECISION * np.eye(len(self._gram)))
        effects = rng.multivariate_normal(
            covariance @ self._moments, covariance, count, method="cholesky"
        )
        return effects.argmax(axis=1)

    def chances(self) -> Floats:
        """The probability that each arm is the best."""
        arms = self.draw(DRAWS, np.random.default_rng(0))
        return np.bincount(arms, minlength=len(self._gram)) / DRAWS

    def update(self, arms: Ints, scores: Floats) -> None:
        self._gram, self._moments = MEMORY * self._gram, MEMORY * self._moments
        if np.ptp(scores):
            design = np.eye(len(self._gram))[arms]
            design -= design.mean(axis=0)
            self._gram += design.T @ design
            self._moments += design.T @ (scores - scores.mean()) / scores.std()
