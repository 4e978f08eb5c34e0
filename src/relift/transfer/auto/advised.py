"""The actor-critic with knowledge as its prior: the policy starts as the knowledge, and improves.

    score(s, a) = learned(s, a) - strength * shortfall(s, a)

The shortfall is how far the knowledge rates an action below its favourite in that state. A bandit
picks the piece of knowledge that each episode follows, if any, and all episodes teach one learner.
The policy that is learned and saved weighs each piece by its chance of being the best to follow.
"""

from pathlib import Path
from typing import Self

import numpy as np

from relift.agents.actor_critic.actor import Actor
from relift.agents.actor_critic.coding import Coding
from relift.agents.actor_critic.learner import ActorCritic
from relift.agents.actor_critic.linear import Coded
from relift.agents.actor_critic.settings import ActorCriticSettings
from relift.arrays import Floats, Ints, Singles
from relift.core.actions import Choices
from relift.core.policy import QFunction, ratings_of
from relift.core.task import Games, Task
from relift.errors import counted
from relift.knowledge.base import Knowledge
from relift.knowledge.candidates import pieces_of
from relift.knowledge.catalog import load_knowledge
from relift.knowledge.options import Options
from relift.logic.states import States
from relift.transfer.auto.bandit import Bandit

FILE = "knowledge.pl"
NEGLIGIBLE = 0.1
"""The notes call knowledge dropped if its chance of being the best to follow is less."""


class Advised(ActorCritic):
    kind = "advised"
    checkpointed = (*ActorCritic.checkpointed, "_bandit", "_trust", "_followed")

    def __init__(
        self,
        task: Task,
        knowledge: Knowledge,
        strength: float,
        settings: ActorCriticSettings,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(task, settings, rng)
        self.knowledge, self._strength = knowledge, strength
        self._advisers: dict[Task, list[QFunction]] = {}
        self._bandit = Bandit(pieces := len(self.advisers(task)))
        self._trust = self._bandit.chances()[:-1]
        self._followed = np.zeros(pieces, np.int64)
        """How many episodes have followed each piece."""

    def advisers(self, task: Task) -> list[QFunction]:
        if task not in self._advisers:
            pieces = pieces_of(self.knowledge)
            self._advisers[task] = [_ratings(piece, task) for piece in pieces]
        return self._advisers[task]

    def prior(self, coding: Coding) -> Singles:
        weights = super().prior(coding)
        coding.linear.split(weights)[0][:, -len(self._trust) :] = self._strength * self._trust
        return weights

    def notes(self) -> list[str]:
        several, total, notes = len(self._trust) > 1, counted(self.episodes, "episode"), []
        for number, (trust, followed) in enumerate(
            zip(self._trust, self._followed, strict=True), 1
        ):
            name = f"candidate {number}" if several else "the knowledge"
            verb = "Kept" if trust >= NEGLIGIBLE else "Dropped"
            notes.append(f"{verb} {name}, which guided {followed:,} of {total}.")
        return notes + super().notes()

    def _play(self, games: Games, count: int) -> Floats:
        self._arms.append(arms := self._bandit.draw(count, self.rng))
        self._follows = arms[:, None] == np.arange(len(self._trust))
        self._followed = self._followed + self._follows.sum(axis=0)
        return super()._play(games, count)

    def _play_batch(self, episodes: int) -> Floats:
        """The bandit sees the whole batch, also where its games are played one at a time."""
        self._arms: list[Ints] = []
        scores = super()._play_batch(episodes)
        self._bandit.update(np.concatenate(self._arms), scores)
        actor = self._latest
        learned = actor.scores - self.prior(actor.coding)
        self._trust = self._bandit.chances()[:-1]
        self._actor = actor._replace(scores=learned + self.prior(actor.coding))
        return scores

    def _exploring_scores(self, coded: Coded, games: Ints) -> Singles:
        weights = self._strength * (self._follows[games] - self._trust)
        advice = coded.choices.values[:, -len(self._trust) :]
        change = (advice * np.repeat(weights, coded.counts, axis=0)).sum(axis=1, dtype=np.float32)
        return super()._exploring_scores(coded, games) + change

    def on(self, task: Task) -> Self:
        agent = type(self)(task, self.knowledge, self._strength, self.settings, self.rng)
        return agent.having(self.actor)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.knowledge.save(folder / FILE, overwrite=True)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        knowledge, actor = load_knowledge(folder / FILE), Actor.load(folder)
        rng = np.random.default_rng(0)
        return cls(task, knowledge, 0.0, ActorCriticSettings(), rng).having(actor)


def _ratings(knowledge: Knowledge, task: Task) -> QFunction:
    """Knowledge that has no scores gives 1 to the actions that it would start with."""
    if q := knowledge.q(task):
        return q
    if isinstance(knowledge, Options) and not knowledge.can_play(task):
        return knowledge.first_steps(task)
    policy = knowledge.policy(task)

    def ratings(states: States, choices: Choices) -> Floats:
        return ratings_of(policy, np.random.default_rng(0))(states, choices)

    return ratings
