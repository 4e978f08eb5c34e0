"""Exact inference, where the evidence leaves the query atoms in independent blocks.

Exactly one alternative of each block is true. The bins of one Q-value are a block, and so are the
legal actions of one state. A free-standing atom is a block of two: itself and its negation. An
alternative's score is the weighted count of the formulas that it makes true.
"""

import numpy as np

from relift.arrays import Floats
from relift.segments import Segments


class Blocks(Segments):
    """Which block each alternative is in, from a sorted array of block labels."""

    def log_probabilities(self, scores: Floats) -> Floats:
        shifted = scores - self.greatest(scores)
        return shifted - np.log(self.total(np.exp(shifted)))

    def probabilities(self, scores: Floats) -> Floats:
        """The probability that each alternative is the true one of its block."""
        odds = np.exp(scores - self.greatest(scores))
        return odds / self.total(odds)
