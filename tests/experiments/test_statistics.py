import numpy as np
import pytest
from scipy import stats

from relift.experiments import measures
from relift.experiments.measures import Curve
from relift.experiments.statistics import Bootstrap, improvement, resample_weights

EPISODES = np.arange(1, 7)


def sample(levels, sources, name="method"):
    return Bootstrap(name, Curve(EPISODES, np.outer(levels, np.ones(6))), np.array(sources))


def test_independent_runs_get_the_plain_bootstrap_interval():
    levels = np.random.default_rng(0).normal(size=40)
    runs = sample(levels, [0] * 40)
    theirs = stats.bootstrap((levels,), np.mean, method="percentile", rng=1).confidence_interval
    ours = runs.estimate(measures.area(runs))
    assert ours == pytest.approx((levels.mean(), *theirs), abs=0.04)


def test_copies_of_a_source_do_not_narrow_the_interval():
    levels = np.random.default_rng(0).normal(size=8)
    once = sample(levels, range(1, 9))
    copied = sample(np.repeat(levels, 25), np.repeat(range(1, 9), 25))
    narrow, wide = (runs.estimate(measures.area(runs)) for runs in (copied, once))
    assert narrow == pytest.approx(wide, abs=0.05)


def test_weights_match_drawing_sources_and_then_runs():
    rng = np.random.default_rng(0)
    sources = np.array([1, 2, 3, 1, 2, 1, 1])
    levels = rng.normal(size=7) + sources
    groups = [levels[sources == source] for source in (1, 2, 3)]
    naive = [
        np.concatenate([rng.choice(groups[i], len(groups[i])) for i in rng.integers(3, size=3)])
        for _ in range(1000)
    ]
    ours = resample_weights(sources, rng) @ levels
    assert stats.ks_2samp(ours, [draw.mean() for draw in naive]).pvalue > 0.01


def test_improvement_is_the_mann_whitney_statistic():
    ours, theirs = [1, 2, 2, 5, 7], [0, 2, 3, 6]
    expected = stats.mannwhitneyu(ours, theirs).statistic / 20
    runs = sample(ours, [0] * 5)
    found = runs.estimate(improvement(runs, sample(theirs, [0] * 4, "scratch")))
    assert found.low < found.value == pytest.approx(expected)


def test_a_jump_start_carries_the_uncertainty_of_scratch_too():
    levels = np.random.default_rng(0).normal(size=30)
    runs = sample([1, 1], [0, 0])
    found = runs.estimate(measures.jump_start(runs, sample(levels, [0] * 30)))
    assert found.value == pytest.approx(1 - levels.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * stats.sem(levels), rel=0.15)


def test_one_run_has_no_interval():
    runs = sample([3], [1])
    value, *ends = runs.estimate(measures.area(runs))
    assert value == 3
    assert np.isnan(ends).all()
