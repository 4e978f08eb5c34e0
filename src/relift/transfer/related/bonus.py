"""A Q-value bonus for the advised action (Taylor and Stone 2007). It acts on choices alone."""

import numpy as np
from pydantic import Field

from relift.agents.fading import Fading
from relift.arrays import Floats, Ints
from relift.core.agent import Learner
from relift.core.policy import Policy, QFunction
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.logic.states import States
from relift.settings import Settings
from relift.transfer.learners import default_learner
from relift.transfer.related.adviser import Adviser
from relift.transfer.wrapper import Helped


class BonusSettings(Fading):
    bonus: float = Field(1.0, ge=0)
    """Its size at the start, as a share of the gap between a state's best and worst Q-value."""


class Favouring(Policy):
    """A learner's exploration, in which each greedy step counts the bonus."""

    def __init__(self, explorer: Policy, q: QFunction, adviser: Adviser, bonus: float) -> None:
        self.explorer = explorer
        self.q = q
        self.adviser = adviser
        self.bonus = bonus

    def begin(self, games: int) -> None:
        self.explorer.begin(games)

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        own = self.explorer.act(states, games, rng)
        choices = self.adviser.task.legal(states)
        values = self.q(states, choices)
        taken, by_state = choices.are(own), choices.by_state()
        behind = by_state.greatest(values) - values
        gaps = by_state.greatest(behind)
        bonuses = self.bonus * np.where(gaps > 0, gaps, 1) * self.adviser(states, choices)
        favoured = choices.actions[choices.best(bonuses - behind, rng)]
        return np.where(behind[taken, None] > 0, own, favoured)


class QBonus(Helped):
    def __init__(self, learner: Learner, adviser: Adviser, settings: BonusSettings) -> None:
        super().__init__(learner)
        self.adviser = adviser
        self.settings = settings

    def explorer(self) -> Policy:
        bonus = self.settings.bonus * self.settings.left(self.episodes)
        if not bonus:
            return super().explorer()
        if not (q := self.teacher().q):
            raise ReliftError("a bonus needs a learner that acts on Q-values")
        return Favouring(super().explorer(), q, self.adviser, bonus)


def add_bonus(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> QBonus:
    learner = default_learner(task, settings, rng)
    return QBonus(learner, Adviser(task, knowledge), settings[BonusSettings])
