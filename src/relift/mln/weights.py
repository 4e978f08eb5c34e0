"""Discriminative weight learning, by Lowd and Domingos's (2007) scaled conjugate gradient.

Inference is exact here, so the gradient and the curvature are too, and the optimum is reached.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.mln.inference import Blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_STEPS = 20_000
LONGEST_RUN = 100
"""The most steps between restarts of the conjugate directions with a new preconditioner."""

_Preconditioner = Callable[[Floats], Callable[[Floats], Floats]]
"""Takes each alternative's variance. Gives a function that divides a gradient by the curvature."""


class FittedWeights(NamedTuple):
    weights: Floats
    objective: float
    """The negative conditional log-likelihood, plus the prior's penalty."""


def learn_weights(
    counts: "Floats | csr_array",
    blocks: Blocks,
    observed: Floats,
    prior_std: float = 2.0,
    prior_mean: Floats | None = None,
    tolerance: float = 1e-10,
    pairwise: bool = False,
) -> FittedWeights:
    """The most probable weights under a Gaussian prior.

    `counts` has a row for each alternative, and a column for each formula. `observed` says how
    often each alternative was the true one, so it also expresses example weights and soft labels.
    The objective ends within `tolerance` of its minimum, as a share of its value. With
    `pairwise`, sparse counts are preconditioned by every pair of formulas, and not by each alone.
    """
    mean = np.zeros(counts.shape[1]) if prior_mean is None else prior_mean
    descent = _Descent(counts, blocks, observed, prior_std**-2, mean)
    transposed, renewal = counts.T, 0
    preconditioner = (_pairwise if pairwise else _diagonal)(counts, descent.precision)
    direction = previous = np.zeros_like(mean)
    previous_size = 1.0
    for step in range(MAX_STEPS):
        prior_slope = descent.precision * (descent.weights - mean)
        gradient = transposed @ (descent.expected - observed) + prior_slope
        # The prior makes the objective strongly convex, which bounds what is left to gain.
        left = _dot(gradient, gradient) / (2 * descent.precision)
        if left <= tolerance * max(descent.objective, 1):
            break
        if is_renewed := step == renewal:
            divide = preconditioner(descent.expected * (1 - descent.chances))
            renewal = step + min(step + 2, LONGEST_RUN)
        scaled = divide(gradient)
        momentum = 0.0 if is_renewed else _dot(gradient - previous, scaled) / previous_size
        direction = max(momentum, 0) * direction - scaled
        previous, previous_size = gradient, _dot(gradient, scaled)
        if not descent.advance(direction, _dot(gradient, direction)):
            break
    else:
        logging.getLogger("relift").warning(
            "The weights had not settled after %d steps; a narrower prior would help", MAX_STEPS
        )
    return FittedWeights(descent.weights, float(descent.objective))


def pairs_are_cheap(counts: "csr_array") -> bool:
    """Whether a `pairwise` preconditioner costs no more than some tens of steps."""
    pairs = np.square(np.diff(counts.indptr), dtype=np.float64).sum()
    return bool(pairs + counts.shape[1] ** 3 / 50 < 20 * counts.nnz)


def _diagonal(counts: Any, precision: float) -> _Preconditioner:
    squares = counts.T * counts.T

    def at(variances: Floats) -> Callable[[Floats], Floats]:
        diagonal = squares @ variances + precision
        return lambda gradient: gradient / diagonal

    return at


def _pairwise(counts: Any, precision: float) -> _Preconditioner:
    from scipy.linalg import lapack

    rows, scaled = counts.T.tocsr(), counts.copy()

    def at(variances: Floats) -> Callable[[Floats], Floats]:
        scaled.data = counts.data * variances.repeat(np.diff(counts.indptr))
        curvature = (rows @ scaled).toarray()
        # The factor keeps it definite where the prior is lost in rounding.
        np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-9) + precision)
        factor = lapack.dpotrf(curvature)[0]
        return lambda gradient: lapack.dpotrs(factor, gradient)[0]

    return at


class _Descent:
    """The present weights, and Newton steps from them along a line, within a trust region."""

    def __init__(
        self,
        counts: "Floats | csr_array",
        blocks: Blocks,
        observed: Floats,
        precision: float,
        mean: Floats,
    ) -> None:
        self.precision = precision
        self._counts, self._blocks, self._observed, self._mean = counts, blocks, observed, mean
        self._examples = blocks.total(observed)
        self._damping = 1.0
        self.weights, self._logs = mean, blocks.log_probabilities(counts @ mean)
        self.chances = np.exp(self._logs)
        self.expected = self._examples * self.chances
        self.objective = -_dot(observed, self._logs)

    def advance(self, direction: Floats, slope: float) -> bool:
        """Lower the objective along a direction, unless rounding would hide the gain."""
        change = self._counts @ direction
        change -= self._blocks.total(self.chances * change)
        size = _dot(direction, direction)
        curvature = _dot(self.expected, change**2) + self.precision * size
        while True:
            length = -slope / (curvature + self._damping * size)
            promised = -length * (slope + length * curvature / 2)
            if not promised > np.spacing(self.objective):
                return False
            agreement = self._try(self.weights + length * direction, length * change) / promised
            if agreement > 0.75:
                self._damping /= 2
            elif not agreement > 0.25:
                self._damping = 4 * self._damping + self.precision
            if agreement > 0:
                return True

    def _try(self, weights: Floats, change: Floats) -> float:
        """Move to some weights if they are better, and give the gain. An overflow gains nothing."""
        with np.errstate(all="ignore"):
            logs = self._logs + change
            odds = np.exp(logs)
            totals = self._blocks.total(odds)
            logs -= np.log(totals)
            penalty = self.precision / 2 * np.sum((weights - self._mean) ** 2)
            objective = penalty - _dot(self._observed, logs)
        if (gain := self.objective - objective) > 0:
            self.weights, self._logs, self.objective = weights, logs, objective
            self.chances = odds / totals
            self.expected = self._examples * self.chances
        return gain


def _dot(x: Floats, y: Floats) -> float:
    """Unlike BLAS, this rounds the same way whatever the number of threads."""
    return np.einsum("i,i", x, y)
