"""Tables 2, 4 and 5, against their pseudocode."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

from relift.mln.values import BinnedValue, BinTable
from relift.transfer.mln.bins import bin_dividers


def naive_dividers(values, width):
    clusters = [[value] for value in sorted(values)]
    while True:
        midpoints = [(cluster[0] + cluster[-1]) / 2 for cluster in clusters]
        gaps = [b - a for a, b in pairwise(midpoints)]
        if not gaps or min(gaps) >= width:
            return [(a + b) / 2 for a, b in pairwise(midpoints)]
        closest = gaps.index(min(gaps))
        clusters[closest] += clusters.pop(closest + 1)


@pytest.mark.parametrize("seed", range(20))
def test_bins_follow_table_2(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=rng.integers(1, 150)) * 10 - 30).round(rng.integers(3))
    width = rng.choice([0.5, 3, 10, 1000])
    assert bin_dividers(values, width).tolist() == naive_dividers(values, width)


def test_values_follow_tables_4_and_5():
    rng = np.random.default_rng(0)
    bins = [
        BinTable(
            rng.normal(size=(rules, 4)), rng.choice([-1.0, 1], (rules, size)), rng.random(size)
        )
        for rules, size in [(3, 6), (0, 1), (5, 20), (1, 2)]
    ]
    holds = rng.random((1100, 9)) < 0.4
    found = BinnedValue(bins)(holds)
    hopeful = BinnedValue(bins)(holds, optimism=2)
    for row in [*range(40), 1099]:
        scores, values = np.zeros(4), []
        for table, satisfied in zip(bins, np.split(holds[row], [3, 3, 8]), strict=True):
            scores += table.weights[satisfied].sum(axis=0)
            similarity = np.where(satisfied, 1, -1) @ table.signs
            values.append(table.values[similarity == similarity.max()].mean())
        assert found[row] == pytest.approx(softmax(scores) @ values)
        variance = np.cov(values, aweights=softmax(scores), ddof=0)
        assert hopeful[row] == pytest.approx(found[row] + 2 * variance**0.5)
