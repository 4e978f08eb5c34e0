"""Playing a trained agent against random play, on the same seeds and within a budget of steps."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.play import turns
from relift.core.policy import Policy, random_policy
from relift.core.task import Task
from relift.experiments.records import SizeVerdict
from relift.experiments.verdict import LONGEST_EPISODE

SHARE, FREE_STEPS = 0.1, 500
"""The two players together take this share of the training's steps, or so many if that is more."""
FEWEST, MOST = 4, 200
"""The episodes of each player."""
CONFIDENCE = 0.975
"""Of the one-sided paired t-test. With many episodes it asks for two standard errors."""


class Trained(NamedTuple):
    """How many training episodes one size had, and the range of their total rewards."""

    episodes: int
    lowest: float
    highest: float


def judge(task: Task, policy: Policy, trained: Trained, rng: np.random.Generator) -> SizeVerdict:
    from scipy.special import stdtrit  # Every command that loads an agent imports this module.

    players, count = (policy, random_policy(task)), 0
    played, wanted = np.empty((2, 4, 0)), FEWEST
    while count < wanted:
        # Few episodes say little of the cost of the rest, so their number grows in stages.
        seeds = rng.integers(2**63, size=min(wanted - count, 3 * count or FEWEST, task.max_games))
        played = np.dstack([played, [_tests(task, player, seeds, rng) for player in players]])
        scores, totals, steps, cut = played.swapaxes(0, 1)
        count += len(seeds)
        wanted = FEWEST if cut.any() else _affordable(steps.mean(axis=1), trained.episodes)
    gains = scores[0] - scores[1]
    is_ahead = gains.mean() > stdtrit(count - 1, CONFIDENCE) * _standard_error(gains)
    # An agent that always scored the same did find a reward, if random play can score less.
    is_flat = math.isclose(trained.highest, min(trained.lowest, totals[1].min()))
    return SizeVerdict(
        task=task.name,
        episodes=count,
        score=scores[0].mean(),
        standard_error=_standard_error(scores[0]),
        random_score=scores[1].mean(),
        random_error=_standard_error(scores[1]),
        beats_random=bool(is_ahead) and not math.isclose(*scores.mean(axis=1)),
        only_reward=trained.highest if is_flat else None,
        unended=int(cut.sum()),
    )


def _tests(task: Task, policy: Policy, seeds: Ints, rng: np.random.Generator) -> Floats:
    """Four rows: each test's score, total reward and steps, and whether it had to be cut."""
    games = task.start(seeds, test=True)
    totals, steps, going = np.zeros((3, len(seeds)))
    for turn in islice(turns(games, len(seeds), policy, rng), LONGEST_EPISODE):
        totals[turn.games] += turn.outcome.rewards
        steps[turn.games] += 1
        going[turn.games] = ~(turn.outcome.terminated | turn.outcome.truncated)
    return np.array([games.scores(totals), totals, steps, going])


def _affordable(lengths: Floats, trained: int) -> int:
    """The episodes for each player, given the mean length of each one's.

    Training leads from the one player to the other, so its episodes' length is put between theirs.
    """
    budget = max(SHARE * trained * math.sqrt(lengths.prod()), FREE_STEPS)
    return min(max(int(budget / lengths.sum()), FEWEST), MOST)


def _standard_error(scores: Floats) -> float:
    return float(scores.std(ddof=1) / math.sqrt(len(scores)))
