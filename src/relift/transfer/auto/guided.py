"""Knowledge as a lasting prior on which action is better, with only the residual learned.

    Q(s, a) = tiles(s, a) - strength * shortfall(s, a)

The shortfall is how far the knowledge rates an action below its favourite in that state. How good
the state itself is does not carry over to a harder task, so the tiles learn that. An action that
the knowledge passed over looks no worse than the knowledge says until it has been tried, while the
favourite must live up to its results. The learner therefore explores down the knowledge's ranking.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from relift.agents import archive
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.replay import ReplayBuffer
from relift.agents.sarsa.learner import FEWEST_WEIGHTS, Sarsa, SarsaSettings
from relift.agents.sarsa.regression import Rows
from relift.agents.sarsa.saved import Learned
from relift.agents.sarsa.tiles import TiledModels, Tiles
from relift.arrays import Floats, Ints
from relift.core.play import Episodes
from relift.core.policy import ratings_of
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge
from relift.logic.states import States

CURIOSITY = 3.0
"""The worth, in typical shortfalls, of a state whose advice has not come up before."""
SOFTNESS = 0.1
"""Until the first reward, an action is e times less likely for each such share of a shortfall."""
FARTHEST = 3.0
"""No shortfall counts for more than this many typical ones."""


class ShortfallCost(NamedTuple):
    """How shortfalls are turned into the task's own units of value."""

    typical: float = 1.0
    """The median shortfall, among those above 0."""
    cost: float = 1.0
    """The value that a typical shortfall takes away."""

    def __call__(self, shortfalls: Floats) -> Floats:
        return np.minimum(shortfalls / self.typical, FARTHEST) * self.cost


class GuidedSarsa(Sarsa):
    kind = "guided"
    checkpointed = (*Sarsa.checkpointed, "shortfall_cost", "_taken", "_ahead")

    def __init__(
        self,
        task: Task,
        knowledge: Knowledge,
        strength: float,
        settings: SarsaSettings,
        rng: np.random.Generator,
    ) -> None:
        """`strength` is a typical shortfall's cost, in standard deviations of the targets."""
        super().__init__(task, settings, rng, sharing=True)
        self.knowledge = knowledge
        self.shortfall_cost = ShortfallCost()
        self._strength = strength
        self._rate = knowledge.q(task) or ratings_of(knowledge.policy(task), rng)
        self.shortfalls = lru_cache(maxsize=1)(self._shortfalls)
        """A teacher that averages several snapshots asks each of them about the same states."""
        self._taken = np.empty(0)
        """For each example, the shortfall of its action."""
        self._ahead = np.empty((0, len(self.task.actions)))
        """For each example, the shortfall of every action in the next state."""

    def explorer(self) -> EpsilonGreedy:
        """Near ties are worth trying until the first reward. Random actions mostly are not."""
        greedy = self.acting_on(self.model, self.exploration_rate)
        if self._is_rewarded:
            return greedy

        def noisy(states: States) -> Floats:
            values = greedy.values(states)
            return values + self.rng.gumbel(0, SOFTNESS, values.shape)

        return EpsilonGreedy(self.task, noisy, greedy.rate)

    def _shortfalls(self, states: States) -> Floats:
        mask = self.task.mask(states)
        ratings = np.zeros(mask.shape)
        ratings[mask] = self._rate(states, self.task.legal(states))
        return (best_values(ratings, mask)[:, None] - ratings) * mask

    def acting_on(self, model: TiledModels, rate: float = 0.0) -> EpsilonGreedy:
        def values(states: States) -> Floats:
            return model(self.feature_values(states)) - self.shortfall_cost(self.shortfalls(states))

        return EpsilonGreedy(self.task, values, rate)

    def absorb(self, episodes: Episodes) -> None:
        shortfalls = self.shortfalls(episodes.states)
        taken = shortfalls[episodes.before, self.task.action_indices(episodes.actions)]
        self._taken = np.concatenate([self._taken, taken])
        self._ahead = np.concatenate([self._ahead, shortfalls[episodes.after]])
        super().absorb(episodes)

    def surviving(self, actions: Ints) -> Ints:
        places = super().surviving(actions)
        self._taken, self._ahead = self._taken[places], self._ahead.take(places, axis=0)
        return places

    def next_values(self, kept: ReplayBuffer, tiled: Floats) -> Floats:
        values = tiled - self.shortfall_cost(self._ahead)
        return values if self._is_rewarded else values + self._novelty(kept)[:, None]

    def _novelty(self, kept: ReplayBuffer) -> Floats:
        """Until the first reward, a state is worth reaching if the advice there is unusual."""
        legal = self.task.mask(kept.states)[kept.after]
        favourites = np.where(legal, self._ahead, np.inf).argmin(axis=1)
        return CURIOSITY / np.sqrt(np.bincount(favourites)[favourites])

    def place_tiles(self, features: Floats) -> Tiles:
        if len(positive := self._ahead[self._ahead > 0]):
            self.shortfall_cost = self.shortfall_cost._replace(typical=float(np.median(positive)))
        return super().place_tiles(features)

    def left_for_tiles(self, rows: Rows, spread: float) -> Rows:
        # Until the first reward the task has no scale, and any cost serves as well as another.
        if self._is_rewarded and spread:
            self.shortfall_cost = self.shortfall_cost._replace(cost=self._strength * spread)
        return rows.less(-self.shortfall_cost(self._taken))

    @property
    def _is_rewarded(self) -> bool:
        return bool(self.replay and self.centre(self.replay).rewards.any())

    def on(self, task: Task) -> Self:
        agent = type(self)(task, self.knowledge, 0.0, FEWEST_WEIGHTS, self.rng)
        agent.shortfall_cost = self.shortfall_cost
        return agent.having(self.learned)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.knowledge.save(folder / "knowledge.pl", overwrite=True)
        archive.save_tree(folder / "pull.npz", self.shortfall_cost._asdict())

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        knowledge = load_knowledge(folder / "knowledge.pl")
        agent = cls(task, knowledge, 0.0, FEWEST_WEIGHTS, np.random.default_rng(0))
        agent.having(Learned.load(folder, agent.task))
        with archive.opened_tree(folder / "pull.npz") as tree:
            agent.shortfall_cost = ShortfallCost(float(tree["typical"]), float(tree["cost"]))
        return agent
