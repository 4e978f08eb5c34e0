"""The two kinds of agent that `auto` saved in format 1. They act and teach, and learn no more."""

from pathlib import Path
from typing import Self

import numpy as np

from relift.agents import archive
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.sarsa.learner import FEWEST_WEIGHTS, Sarsa
from relift.agents.sarsa.saved import Learned
from relift.agents.sarsa.tiles import TiledModels
from relift.arrays import Floats
from relift.core.agent import Standalone
from relift.core.play import play
from relift.core.policy import Policy, ratings_of
from relift.core.source import Teacher
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge
from relift.logic.states import States

KNOWLEDGE, COST = "knowledge.pl", "pull.npz"
LARGEST_SHORTFALL = 3.0


class GuidedSarsa(Sarsa):
    """SARSA's values, less a `cost` for each `typical` shortfall under the knowledge."""

    kind = "guided"

    def __init__(self, task: Task, knowledge: Knowledge, typical: float, cost: float) -> None:
        super().__init__(task, FEWEST_WEIGHTS, np.random.default_rng(0))
        self.knowledge, self._typical, self._cost = knowledge, typical, cost
        self._rate = knowledge.q(task) or ratings_of(knowledge.policy(task), self.rng)

    def acting_on(self, model: TiledModels, rate: float = 0.0) -> EpsilonGreedy:
        def values(states: States) -> Floats:
            mask = self.task.mask(states)
            ratings = np.zeros(mask.shape)
            ratings[mask] = self._rate(states, self.task.legal(states))
            shortfalls = (best_values(ratings, mask)[:, None] - ratings) * mask / self._typical
            costs = np.minimum(shortfalls, LARGEST_SHORTFALL) * self._cost
            return model(self.feature_values(states)) - costs

        return EpsilonGreedy(self.task, values, rate)

    def on(self, task: Task) -> Self:
        return type(self)(task, self.knowledge, self._typical, self._cost).having(self.learned)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.knowledge.save(folder / KNOWLEDGE, overwrite=True)
        archive.save_tree(folder / COST, {"typical": self._typical, "cost": self._cost})

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        with archive.opened_tree(folder / COST) as tree:
            typical, cost = float(tree["typical"]), float(tree["cost"])
        agent = cls(task, load_knowledge(folder / KNOWLEDGE), typical, cost)
        return agent.having(Learned.load(folder, agent.task))


class Follower(Standalone):
    """It does as its knowledge says."""

    kind = "follower"

    def __init__(self, task: Task, knowledge: Knowledge) -> None:
        self.task, self.knowledge, self._policy = task, knowledge, knowledge.policy(task)
        self._rng = np.random.default_rng(0)

    def learn(self, episodes: int) -> Floats:
        return play(self.task, self._policy, episodes, self._rng).scores

    def policy(self) -> Policy:
        return self._policy

    def teacher(self, progress: float = 1.0) -> Teacher:
        return Teacher(self.task, self._policy, self.knowledge.q(self.task))

    def on(self, task: Task) -> Self:
        return type(self)(task, self.knowledge)

    def save(self, folder: Path) -> None:
        self.knowledge.save(folder / KNOWLEDGE, overwrite=True)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        return cls(task, load_knowledge(folder / KNOWLEDGE))
