import numpy as np
import pytest

from relift.experiments import measures
from relift.experiments.measures import Curve


def rising(seed, episodes, every=1, pace=300):
    points = np.arange(every, episodes + 1, every)
    noise = np.random.default_rng(seed).normal(0, 0.2, len(points))
    return Curve(points, 1 - np.exp(-points / pace) + noise)


def naive(curve, scratch, random_level):
    """The four definitions, word for word, on a score for each episode."""
    every = int(curve.episodes[0])
    ours, theirs = (np.repeat(c.scores, every).tolist() for c in (curve, scratch))
    sixth, third = len(ours) // 6, ours[: len(ours) // 3]
    level = np.mean(theirs[-sixth:])
    blocks = [third[start : start + 50] for start in range(0, len(third), 50)]
    goal = random_level + 0.8 * (level - random_level)
    first, window = (50, 250) if len(ours) >= 250 else (sixth, sixth)
    crossings = (n for n in curve.episodes if n >= first and np.mean(ours[:n][-window:]) >= goal)
    return (
        np.mean(ours[-sixth:]),
        np.mean(ours[:100]) - np.mean(theirs[:100]),
        sum(max(0, sum(level - score for score in block)) for block in blocks),
        next(crossings, len(ours) if np.mean(ours[-sixth:]) >= goal else np.inf),
    )


def measured(curve, scratch, random_level):
    return (
        measures.final_level(curve),
        measures.jump_start(curve, scratch),
        measures.regret(curve, scratch),
        measures.time_to_threshold(curve, scratch, random_level),
    )


@pytest.mark.parametrize(("episodes", "every"), [(3000, 1), (1000, 25), (437, 1), (60, 1)])
@pytest.mark.parametrize("pace", [1, 100, 5000])
def test_measures_follow_their_definitions(episodes, every, pace):
    curve, scratch = rising(0, episodes, every, pace), rising(1, episodes, every)
    assert measured(curve, scratch, 0.1) == pytest.approx(naive(curve, scratch, 0.1))


@pytest.mark.parametrize(("episodes", "expected"), [(6, 4), (24, 16), (120, 76), (300, 300)])
def test_a_short_run_reaches_its_own_threshold(episodes, expected):
    curve = Curve(np.arange(1, episodes + 1), np.repeat([0.0, 1], episodes // 2))
    assert measures.time_to_threshold(curve, curve, 0) == expected
    assert measures.time_to_threshold(curve._replace(scores=curve.scores / 2), curve, 0) == np.inf


def test_stacked_curves_are_measured_one_by_one():
    curves = [rising(seed, 900, pace=50) for seed in range(3)]
    scratches = [rising(seed, 900) for seed in range(3, 6)]
    together = measured(Curve.stack(curves), Curve.stack(scratches), 0)
    apart = [measured(*pair, 0) for pair in zip(curves, scratches, strict=True)]
    assert np.transpose(together) == pytest.approx(np.array(apart))


def test_a_block_above_the_level_does_not_pay_for_one_below():
    episodes = np.arange(1, 301)
    curve = Curve(episodes, np.repeat([0.25, 9, 0, 0, 0, 0], 50))
    assert measures.regret(curve, Curve(episodes, np.ones(300))) == 37.5


@pytest.mark.parametrize(("cost", "expected"), [(0, 2.5), (25, 1.5), (60, 0.55), (500, 0)])
def test_a_charged_curve_loses_its_end(cost, expected):
    curve = Curve(np.array([25, 50, 75, 100]), np.array([1.0, 2, 3, 4]))
    assert measures.charged_area(curve, cost, level=0) == pytest.approx(expected)
    assert measures.charged_area(curve, cost, level=1) == pytest.approx(
        expected + min(cost, 100) / 100
    )
