"""SARSA(lambda) with an MLN as its Q-function, which the MLN paper leaves as future work.

Each batch moves the weights. Now and then, the bins and rules are learned afresh from the target's
own examples. A bin is worth its mean, since stored examples would fall behind the weights.
"""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

from relift.agents.centring import RewardCentre
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.replay import ReplayBuffer, thinned
from relift.arrays import Floats
from relift.core.agent import Learner, Standalone
from relift.core.cases import cases_of, matching, overlap
from relift.core.listed import ListedTask
from relift.core.play import Episodes
from relift.core.policy import Policy
from relift.core.source import Examples, Teacher
from relift.core.task import Task
from relift.errors import ReliftError
from relift.induction.clauses.search import SearchSettings
from relift.knowledge.action_models import ActionModel, Bin, CompiledModel, MlnValues
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge
from relift.knowledge.mln_q import MlnQ
from relift.knowledge.weighted import WeightedPolicy
from relift.logic.states import States
from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights
from relift.settings import Section, Settings
from relift.transfer.mln.distillation import TOLERANCE, MlnSettings, action_models

FILE = "mln.pl"
OPTIMISM_HALF_LIFE = 500
FEWEST_EXAMPLES = 100
"""An action keeps its old rules until it has this many examples."""


class MlnLearnerSettings(Section):
    trace: float = Field(0.7, ge=0, le=1)
    """Lambda."""
    exploration: float = Field(0.025, ge=0, le=1)
    """The share of random actions."""
    step: float = Field(0.3, ge=1e-3, le=1e3)
    """The standard deviation of each batch's prior, whose mean is the present weights."""
    revise_every: int = Field(400, ge=1)
    """The episodes between searches for new bins and rules."""


class MlnLearner(Learner, Standalone):
    kind = "mln"
    checkpointed = ("rng", "episodes", "models", "_kept", "_targets", "_centre")
    task: ListedTask

    def __init__(
        self, task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
    ) -> None:
        if not isinstance(knowledge, MlnQ):
            raise ReliftError(f"mln-only needs mln_q knowledge, but this is {knowledge.kind}")
        if not isinstance(task, ListedTask):
            raise ReliftError(f"mln-only needs a fixed list of actions, and {task.name} has none")
        self.task, self.rng, self.episodes = task, rng, 0
        self._own, self._search = settings[MlnLearnerSettings], settings[SearchSettings]
        self._mln = settings[MlnSettings].model_copy(update={"bin_value": "mean"})
        plain = [
            model._replace(bins={level: Bin(one.rules) for level, one in model.bins.items()})
            for model in knowledge.models
        ]
        self.models = plain
        self._kept: ReplayBuffer | None = None
        self._targets = np.empty(0)
        self._centre = RewardCentre(task.discount)

    @property
    def models(self) -> tuple[ActionModel, ...]:
        return tuple(part.model for part in self._q.parts)

    @models.setter
    def models(self, models: Iterable[ActionModel]) -> None:
        self._q = MlnValues.of(self.task, models)

    def policy(self) -> Policy:
        return WeightedPolicy(self.task, self._q, self._q.fired)

    def explorer(self) -> Policy:
        optimism = self._mln.optimism * 0.5 ** (self.episodes / OPTIMISM_HALF_LIFE)
        values = partial(self._values, optimism=optimism)
        return EpsilonGreedy(self.task, values, self._own.exploration)

    def absorb(self, episodes: Episodes) -> None:
        before, self.episodes = self.episodes, self.episodes + len(episodes)
        new = ReplayBuffer.of(episodes, self.task.discount)
        ahead = new.states.take(new.after)
        best = best_values(self._values(ahead), self.task.mask(ahead))
        self._centre.update(episodes)
        targets = self._centre(new).lambda_returns(best, self._own.trace)
        joined = ReplayBuffer.concatenate([self._kept, new]) if self._kept else new
        actions = self.task.action_indices(joined.taken.actions)
        places = thinned(actions, self._mln.examples, self.rng)
        self._kept, self._targets = joined.take(places), np.append(self._targets, targets)[places]
        if before // self._own.revise_every < self.episodes // self._own.revise_every:
            self._q = MlnValues(self._revised(self._kept.examples(self._targets)))
        else:
            examples = new.examples(targets)
            self._q = MlnValues([self._reweighted(part, examples) for part in self._q.parts])

    def teacher(self, progress: float = 1.0) -> Teacher:
        return Teacher(self.task, self.policy(), self._q)

    def on(self, task: Task) -> Self:
        return type(self)(task, MlnQ(self.models), Settings(), self.rng)

    def save(self, folder: Path) -> None:
        MlnQ(self.models).save(folder / FILE, overwrite=True)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        return cls(task, load_knowledge(folder / FILE), Settings(), np.random.default_rng(0))

    def _values(self, states: States, optimism: float = 0.0) -> Floats:
        mask = self.task.mask(states)
        values = np.zeros(mask.shape)
        values[mask] = self._q(states, self.task.legal(states), optimism)
        return values

    def _reweighted(self, part: CompiledModel, examples: Examples) -> CompiledModel:
        """Each example is labelled with the bin whose level is nearest to its value."""
        from scipy.sparse import csr_array

        states, choices, values = examples
        places, rules = matching(part.model.action, choices), part.model.rules
        if not len(places) or not rules:
            return part
        levels = np.array(list(part.model.bins))
        spans = np.column_stack([rule.span.holds(levels) for rule in rules])
        holds = part.rules.table(states, choices.rows(places))[:, None] & spans
        true = np.eye(len(levels))[abs(values[places, None] - levels).argmin(axis=1)]
        fit = learn_weights(
            csr_array(holds.reshape(-1, len(rules))).astype(np.float64),
            Blocks(places.repeat(len(levels))),
            true.ravel(),
            self._own.step,
            np.array([rule.weight for rule in rules]),
            TOLERANCE,
        )
        return part.reweighted(fit.weights.round(3).tolist())

    def _revised(self, examples: Examples) -> list[CompiledModel]:
        states, choices, values = examples
        ready = np.zeros(len(values), np.bool_)
        for case in cases_of(self.task, choices):
            places = case.select(choices)[0]
            ready[places] = len(places) >= FEWEST_EXAMPLES
        if not ready.any():
            return self._q.parts
        examples = Examples(states, choices.rows(ready), values[ready])
        new = action_models(self.task, examples, self._mln, self._search, self.rng)
        old = [p for p in self._q.parts if not any(overlap(p.model.action, m.action) for m in new)]
        return old + [CompiledModel.of(self.task, model) for model in new]
