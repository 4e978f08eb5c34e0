"""Rules with weights, as a kind of knowledge and as a policy."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress, groupby
from typing import ClassVar, NamedTuple, Self

import numpy as np

from relift.arrays import Bools, Floats
from relift.core.actions import Choices
from relift.core.policy import Greedy, QFunction, Reasons
from relift.core.task import Task
from relift.errors import ReliftError, located
from relift.knowledge.action_rules import ActionRules, renamed
from relift.knowledge.base import Knowledge
from relift.knowledge.syntax import weighted_text
from relift.logic.states import States
from relift.logic.terms import Clause, Struct
from relift.logic.writer import comment

Fired = Callable[[States, Choices], Iterable[tuple[float, str]]]
"""The weight and text of each rule that holds for a single choice."""


class WeightedRule(NamedTuple):
    weight: float
    clause: Clause
    """Its head is the action."""


class WeightedPolicy(Greedy):
    """The action of the highest value. Its reasons are the rules that fired, heaviest first."""

    def __init__(self, task: Task, q: QFunction, fired: Fired) -> None:
        super().__init__(task, q)
        self._fired = fired

    def reasons(self, state: States, action: Floats) -> Reasons:
        fired = sorted(self._fired(state, Choices.only(action)), key=lambda rule: -abs(rule[0]))
        return super().reasons(state, action)._replace(rules=tuple(text for _, text in fired))


@dataclass(frozen=True, repr=False)
class WeightedRules(Knowledge):
    """The base of the kinds of knowledge that are a list of weighted rules for actions."""

    guide: ClassVar[str]
    functor: ClassVar[str]
    """What a file wraps each action in, such as `take`."""
    formulas: tuple[WeightedRule, ...]

    @staticmethod
    @abstractmethod
    def read_rule(clause: Clause) -> WeightedRule: ...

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
        groups = groupby(self.formulas, lambda rule: renamed(rule.clause).head)
        parts = ("\n".join(map(self._rule_text, rules)) for _, rules in groups)
        return "\n\n".join([comment(self.guide), *parts])

    def rules(self) -> list[str]:
        return list(map(self._rule_text, self.formulas))

    def q(self, task: Task) -> QFunction:
        return self.policy(task).q

    def policy(self, task: Task) -> WeightedPolicy:
        compiled = ActionRules(task, [clause for _, clause in self.formulas])
        weights = np.array([weight for weight, _ in self.formulas])

        def q(states: States, choices: Choices) -> Floats:
            return self.combine(compiled.table(states, choices), weights)

        def fired(state: States, choice: Choices) -> list[tuple[float, str]]:
            holding = compress(self.formulas, compiled.table(state, choice)[0])
            return [(rule.weight, self._rule_text(rule)) for rule in holding]

        return WeightedPolicy(task, q, fired)

    def _rule_text(self, rule: WeightedRule) -> str:
        weight, (action, body, _) = rule
        return weighted_text(weight, Struct(self.functor, (action,)), body)
