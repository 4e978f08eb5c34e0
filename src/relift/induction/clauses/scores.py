"""Clause scores. Each is a ratio of two sums, so that one kernel computes all.

The sums are of P, N, L, 1 and, in `auto_m`, the root of P + N. P and N are the positives and
negatives that a clause covers, and L is the length of its body.
"""

from typing import Literal

import numpy as np

from relift.arrays import Floats

ScoreName = Literal[
    "f", "coverage", "compression", "precision", "laplace", "mestimate", "auto_m", "wracc"
]
Factors = tuple[float, float, float, float]
Formula = tuple[Factors, Factors]
"""The factors of P, N, L and 1, above the line and below it."""


def formula(
    score: ScoreName | Formula,
    positives: float,
    negatives: float,
    beta: float,
    m: float | None,
    prior: float | None = None,
) -> Floats:
    """A score's factors, for examples with so many positives and negatives in all.

    The `prior` of an m-estimate is by default the positives' share of those examples.
    """
    total = positives + negatives
    share, m = positives / total, total**0.5 if m is None else m
    prior = share if prior is None else prior
    named = {
        "f": ((1 + beta**2, 0, 0, 0), (1, 1, 0, beta**2 * positives)),
        "coverage": ((1, -1, 0, 0), (0, 0, 0, 1)),
        "compression": ((1, -1, -1, 0), (0, 0, 0, 1)),
        "precision": ((1, 0, 0, 0), (1, 1, 0, 0)),
        "laplace": ((1, 0, 0, 1), (1, 1, 0, 2)),
        "mestimate": ((1, 0, 0, m * prior), (1, 1, 0, m)),
        "auto_m": ((1, 0, 0, 0, prior), (1, 1, 0, 0, 1)),
        "wracc": ((1 - share, -share, 0, 0), (0, 0, 0, total)),
    }
    return np.array(named[score] if isinstance(score, str) else score, np.float64)
