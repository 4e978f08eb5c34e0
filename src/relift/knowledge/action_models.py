"""One action's bins and rules in an MLN Q-function, and their evaluation in a task."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats
from relift.core.actions import Choices
from relift.core.cases import matching
from relift.core.task import Task
from relift.errors import Location, located
from relift.knowledge.action_rules import ActionRules, check_action
from relift.knowledge.stored_examples import StoredExamples
from relift.knowledge.syntax import weighted_text
from relift.logic.states import States
from relift.logic.terms import Clause, Struct, Term, make_list
from relift.logic.writer import clause_text
from relift.mln.values import BinnedValue, BinTable

EXACTLY, AT_LEAST, AT_MOST = "", "atLeast", "atMost"
_COMPARISONS = {EXACTLY: np.equal, AT_LEAST: np.greater_equal, AT_MOST: np.less_equal}


class Span(NamedTuple):
    """The bins that a rule weighs on: `0.6` alone, `atLeast(0.6)` or `atMost(0.6)`."""

    level: float
    side: str = EXACTLY

    def holds(self, levels: Floats) -> Bools:
        return _COMPARISONS[self.side](levels, self.level)


class LevelRule(NamedTuple):
    weight: float
    span: Span
    clause: Clause
    """Its head is the action."""

    def __str__(self) -> str:
        level, side = self.span
        named = level if side == EXACTLY else Struct(side, (level,))
        head = Struct("levelOfQvalue", (self.clause.head, named))
        return weighted_text(self.weight, head, self.clause.body)


@dataclass
class Bin:
    rules: list[LevelRule] = field(default_factory=list)
    examples: StoredExamples | None = None


class ActionModel(NamedTuple):
    action: Term
    bins: dict[float, Bin]
    """By level."""
    where: Location | None = None

    @property
    def rules(self) -> list[LevelRule]:
        return [rule for one in self.bins.values() for rule in one.rules]

    def lines(self) -> list[str]:
        bins = Clause(Struct("bins", (self.action, make_list(self.bins))))
        return [clause_text(bins), *map(str, self.rules)]


class CompiledModel(NamedTuple):
    model: ActionModel
    rules: ActionRules
    value: BinnedValue

    @classmethod
    def of(cls, task: Task, model: ActionModel) -> "CompiledModel":
        with located(model.where):
            check_action(task, model.action)
        return cls(model, ActionRules(task, [rule.clause for rule in model.rules]), _value(model))

    def reweighted(self, weights: Iterable[float]) -> "CompiledModel":
        """The same rules, which need not be compiled again, with a new weight for each."""
        fresh = iter(weights)
        bins = {
            level: Bin([rule._replace(weight=next(fresh)) for rule in one.rules], one.examples)
            for level, one in self.model.bins.items()
        }
        model = self.model._replace(bins=bins)
        return CompiledModel(model, self.rules, _value(model))


class MlnValues:
    """The Q-function of Table 4 of the MLN paper. An action with no bins gets the lowest value."""

    def __init__(self, parts: list[CompiledModel]) -> None:
        self.parts = parts
        self._least = min(part.value.least for part in parts)

    @classmethod
    def of(cls, task: Task, models: Iterable[ActionModel]) -> "MlnValues":
        return cls([CompiledModel.of(task, model) for model in models])

    def __call__(self, states: States, choices: Choices, optimism: float = 0.0) -> Floats:
        values = np.full(len(choices.states), self._least)
        for model, rules, value in self.parts:
            if len(places := matching(model.action, choices)):
                values[places] = value(rules.table(states, choices.rows(places)), optimism)
        return values

    def fired(self, state: States, choice: Choices) -> Iterator[tuple[float, str]]:
        for model, rules, _ in self.parts:
            for rule in compress(model.rules, rules.table(state, choice)[0]):
                yield rule.weight, str(rule)


def _value(model: ActionModel) -> BinnedValue:
    return BinnedValue([_table(model, level) for level in model.bins])


def _table(model: ActionModel, level: float) -> BinTable:
    one, levels = model.bins[level], np.array(list(model.bins))
    rows = [rule.weight * rule.span.holds(levels) for rule in one.rules]
    weights = np.reshape(rows, (len(rows), len(levels)))
    if not one.examples:
        return BinTable(weights, np.zeros((len(weights), 1)), np.array([level]))
    signs = one.examples.signs([rule.clause for rule in one.rules])
    return BinTable(weights, signs, one.examples.values)
