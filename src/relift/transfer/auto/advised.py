"""The actor-critic with knowledge as its prior: the policy starts as the knowledge, and improves.

    score(s, a) = learned(s, a) - strength * shortfall(s, a)

The shortfall is how far the knowledge rates an action below its favourite in that state. It is
also a feature, so experience can strengthen the advice, or outweigh it where it misleads.
"""

from pathlib import Path
from typing import Self

import numpy as np

from relift.agents.actor_critic.actor import Actor
from relift.agents.actor_critic.coding import Coding
from relift.agents.actor_critic.learner import ActorCritic
from relift.agents.actor_critic.settings import ActorCriticSettings
from relift.arrays import Floats, Singles
from relift.core.actions import Choices
from relift.core.policy import QFunction, ratings_of
from relift.core.task import Task
from relift.errors import Location, ReliftError
from relift.knowledge.base import Knowledge
from relift.knowledge.candidates import pieces_of
from relift.knowledge.catalog import load_knowledge
from relift.knowledge.options import Options
from relift.logic.states import States

FILE = "knowledge.pl"
NOTED_STATES = 500


class Advised(ActorCritic):
    kind = "advised"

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
        self.advisers(task)

    def advisers(self, task: Task) -> list[QFunction]:
        if task not in self._advisers:
            pieces = pieces_of(self.knowledge)
            self._advisers[task] = [_ratings(piece, task) for piece in pieces]
        return self._advisers[task]

    def prior(self, coding: Coding) -> Singles:
        """Several pieces of knowledge share the strength."""
        weights, pieces = super().prior(coding), len(coding.shortfalls)
        coding.linear.split(weights)[0][:, -pieces:] = self._strength / pieces
        return weights

    def notes(self) -> list[str]:
        """How often the agent's best action is one of each piece's, in the states that it kept."""
        if not self._critic.parts:
            return super().notes()
        kept, rng = self._critic.steps.states, np.random.default_rng(0)
        states = kept.take(np.arange(len(kept))[-NOTED_STATES:])
        choices, advisers = self.task.legal(states), self.advisers(self.task)
        chosen, notes = choices.best(self.policy().q(states, choices), rng), []
        for number, adviser in enumerate(advisers, 1):
            ratings = adviser(states, choices)
            agreement = (ratings == choices.by_state().greatest(ratings))[chosen].mean()
            name = f"candidate {number}" if len(advisers) > 1 else "the knowledge"
            notes.append(f"Does as {name} advises in {agreement:.0%} of its latest states.")
        return notes + super().notes()

    def on(self, task: Task) -> Self:
        agent = type(self)(task, self.knowledge, self._strength, self.settings, self.rng)
        return agent.having(self.actor)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.knowledge.save(folder / FILE, overwrite=True)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        knowledge, actor = load_knowledge(folder / FILE), Actor.load(folder)
        if len(pieces_of(knowledge)) != len(actor.coding.shortfalls):
            cause = "the agent learned with another number of candidates"
            raise ReliftError(cause, Location(str(folder / FILE)))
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
