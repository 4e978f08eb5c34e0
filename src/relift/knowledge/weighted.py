"""Rules with weights, as a kind of knowledge and as a policy."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress, groupby
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from relift.arrays import Bools, Floats
from relift.core.actions import Choices
from relift.core.policy import Greedy, QFunction, Reasons
from relift.core.task import Task
from relift.errors import ReliftError, located
from relift.knowledge.action_rules import ActionRules, renamed
from relift.knowledge.base import Knowledge
from relift.logic.states import States
from relift.logic.terms import Clause
from relift.logic.writer import comment

Rule = TypeVar("Rule", bound=tuple[float, Clause])
"""A weight, and a clause whose head is an action. It prints as it is written in a file."""

Fired = Callable[[States, Choices], Iterable[tuple[float, str]]]
"""The weight and text of each rule that holds for a single choice."""


class WeightedPolicy(Greedy):
    """The action of the highest value. Its reasons are the rules that fired, heaviest first."""

    def __init__(self, task: Task, q: QFunction, fired: Fired) -> None:
        super().__init__(task, q)
        self._fired = fired

    def reasons(self, state: States, action: Floats) -> Reasons:
        fired = sorted(self._fired(state, Choices.only(action)), key=lambda rule: -abs(rule[0]))
        return super().reasons(state, action)._replace(rules=tuple(text for _, text in fired))


@dataclass(frozen=True, repr=False)
class WeightedRules(Knowledge, Generic[Rule]):
    """The base of the kinds of knowledge that are a list of weighted rules for actions."""

    guide: ClassVar[str]
    formulas: tuple[Rule, ...]

    @staticmethod
    @abstractmethod
    def read_rule(clause: Clause) -> Rule: ...

    @staticmethod
    @abstractmethod
    def combine(holds: Bools, weights: Floats) -> Floats:
        """The value of each choice (rows), from the rules that hold for it."""

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        if not clauses:
            raise ReliftError("this file has no rules")
        rules = []
        for clause in clauses:
            with located(clause.where):
                rules.append(cls.read_rule(clause))
        return cls(tuple(rules))

    def body(self) -> str:
        groups = groupby(self.formulas, lambda rule: renamed(rule[1]).head)
        parts = ("\n".join(map(str, rules)) for _, rules in groups)
        return "\n\n".join([comment(self.guide), *parts])

    def rules(self) -> list[str]:
        return list(map(str, self.formulas))

    def q(self, task: Task) -> QFunction:
        return self.policy(task).q

    def policy(self, task: Task) -> WeightedPolicy:
        compiled = ActionRules(task, [clause for _, clause in self.formulas])
        weights = np.array([weight for weight, _ in self.formulas])

        def q(states: States, choices: Choices) -> Floats:
            return self.combine(compiled.table(states, choices), weights)

        def fired(state: States, choice: Choices) -> list[tuple[float, str]]:
            holding = compress(self.formulas, compiled.table(state, choice)[0])
            return [(rule[0], str(rule)) for rule in holding]

        return WeightedPolicy(task, q, fired)
