"""One action's Q-value, from the rules that a state satisfies (MLN paper, Tables 4 and 5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats

STATES_AT_A_TIME = 1024


class BinTable(NamedTuple):
    """One bin's rules and training examples, as arrays."""

    weights: Floats
    """What each rule (rows) adds to the score of each of the action's bins (columns)."""
    signs: Floats
    """For each rule (rows) and example (columns): 1 if satisfied, -1 if not, and 0 if unknown."""
    values: Floats
    """Each example's Q-value. There is at least one."""


class BinnedValue:
    """One action's value. `holds` has a row per state and a column per rule, bin after bin."""

    def __init__(self, bins: Sequence[BinTable]) -> None:
        rules = np.cumsum([0, *(len(table.weights) for table in bins)])
        examples = np.cumsum([0, *(len(table.values) for table in bins)])
        self._weights = np.concatenate([table.weights for table in bins])
        self._signs = np.zeros((rules[-1], examples[-1]), np.float32)
        for b, table in enumerate(bins):
            self._signs[rules[b] : rules[b + 1], examples[b] : examples[b + 1]] = table.signs
        self._values = np.concatenate([table.values for table in bins])
        self.least = float(self._values.min())
        self._starts, self._sizes = examples[:-1], np.diff(examples)

    def probabilities(self, holds: Bools) -> Floats:
        """For each state (rows), the probability that its Q-value lies in each bin."""
        scores = np.einsum("sr,rb->sb", holds, self._weights)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def nearest_values(self, holds: Bools) -> Floats:
        """In each bin, the mean Q-value of the examples that are most similar to each state."""
        similarity = np.where(holds, np.float32(1), np.float32(-1)) @ self._signs
        best = np.maximum.reduceat(similarity, self._starts, axis=1)
        nearest = similarity == np.repeat(best, self._sizes, axis=1)
        totals = np.add.reduceat(nearest * self._values, self._starts, axis=1)
        return totals / np.add.reduceat(nearest, self._starts, axis=1)

    def __call__(self, holds: Bools, optimism: float = 0.0) -> Floats:
        """The expected value, plus `optimism` times its standard deviation over the bins."""
        values = np.empty(len(holds))
        for start in range(0, len(holds), STATES_AT_A_TIME):
            part = slice(start, start + STATES_AT_A_TIME)
            chances, worth = self.probabilities(holds[part]), self.nearest_values(holds[part])
            values[part] = (chances * worth).sum(axis=1)
            if optimism:
                variance = (chances * (worth - values[part, None]) ** 2).sum(axis=1)
                values[part] += optimism * np.sqrt(variance)
        return values
