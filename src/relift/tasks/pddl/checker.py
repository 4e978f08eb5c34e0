"""Checking a plan on plain sets of facts. It shares no code with the simulator or the engine."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from relift.errors import Location, ReliftError
from relift.logic.terms import (
    Struct,
    Term,
    Var,
    arguments,
    conjuncts,
    key_of,
    matched,
    operands,
    substitute,
)
from relift.tasks.pddl.limits import MAX_TESTS, over
from relift.tasks.pddl.model import TOTAL_COST, Domain, Problem, condition_text, in_order, pddl_text

Binding = dict[Var, Term]


class Verdict(NamedTuple):
    fault: str | None
    """What is wrong with the plan, or None if it is valid."""
    cost: float
    """Its `total-cost`, or its length in a domain without costs."""


def check_plan(domain: Domain, problem: Problem, plan: Sequence[Term]) -> Verdict:
    state = PlainState(domain, problem)
    for number, action in enumerate(plan, 1):
        if fault := state.apply(action):
            return Verdict(f"step {number}, {pddl_text(action)}: {fault}", state.cost)
    unmet = state.unmet_goals()
    return Verdict(f"the goal {unmet[0]} is not met" if unmet else None, state.cost)


class PlainState:
    def __init__(self, domain: Domain, problem: Problem) -> None:
        self.facts = {*problem.static, *problem.start, *problem.typing}
        self._index: dict[tuple[Term, ...], dict[Term, None]] = {}
        """The facts under each of their labels. It is made when a quantifier first needs it."""
        self._domain = domain
        self._problem = problem
        self._priced = any(schema.costs for schema in domain.schemas.values())
        self.cost = problem.values.get(TOTAL_COST, 0.0) if self._priced else 0.0
        self._begin_work(problem.where)

    def apply(self, action: Term) -> str | None:
        """Take an action, or else say why it cannot be taken."""
        name, arity = key_of(action)
        schema = self._domain.schemas.get(name)
        if schema is None or len(schema.parameters) != arity:
            return "the domain has no such action"
        binding: Binding = dict(zip(schema.parameters, arguments(action), strict=True))
        self._begin_work(schema.where)
        costs = [substitute(cost, binding) for cost in schema.costs] if self._priced else [1.0]
        for cost in costs:
            if not isinstance(cost, float) and cost not in self._problem.values:
                return f"its cost {pddl_text(cost)} has no value"
        if not self._holds((*schema.typing, *schema.precondition), binding):
            return "its precondition does not hold"
        changes = [
            (substitute(effect.literal.atom, solution), effect.literal.positive)
            for effect in schema.effects
            for solution in self.solutions(effect.condition, binding)
        ]
        for atom, added in sorted(changes, key=lambda change: change[1]):
            self._set(atom, added)
        for cost in costs:
            self.cost += cost if isinstance(cost, float) else self._problem.values[cost]
        return None

    def _begin_work(self, where: Location | None) -> None:
        """Count tests afresh, for the formulas at some place."""
        self._tests, self._where = 0, where

    def unmet_goals(self) -> list[str]:
        self._begin_work(self._problem.where)
        goals = [*(literal.goal for literal in self._problem.goals), *self._problem.other_goals]
        unmet = [goal for goal in goals if not self._holds([goal], {})]
        return list(map(condition_text, unmet))

    def _holds(self, goals: Sequence[Term], binding: Binding) -> bool:
        return next(self.solutions(goals, binding), None) is not None

    def solutions(self, goals: Sequence[Term], binding: Binding) -> Iterator[Binding]:
        """Each way for some goals to hold, when they are run in order."""
        for position, goal in enumerate(goals):
            self._count()
            args = arguments(goal)
            if not any(isinstance(arg, Var) and arg not in binding for arg in args):
                if self._is_true(goal, binding):
                    continue
                return
            pattern = substitute(goal, binding)
            for fact in self._candidates(pattern):
                self._count()
                if (values := matched(pattern, fact)) is not None:
                    yield from self.solutions(goals[position + 1 :], binding | values)
            return
        yield binding

    def _count(self) -> None:
        self._tests += 1
        if self._tests > MAX_TESTS:
            raise ReliftError(over("cases of its quantifiers to test", MAX_TESTS), self._where)

    def _candidates(self, pattern: Term) -> Collection[Term]:
        if not self._index:
            for fact in in_order(self.facts):
                self._file(fact, True)
        return min((self._index.get(label, {}) for label in _labels(pattern)), key=len)

    def _set(self, atom: Term, holds: bool) -> None:
        (self.facts.add if holds else self.facts.discard)(atom)
        if self._index:
            self._file(atom, holds)

    def _file(self, atom: Term, holds: bool) -> None:
        for label in _labels(atom):
            self._index.setdefault(label, {})[atom] = None
            if not holds:
                del self._index[label][atom]

    def _is_true(self, goal: Term, binding: Binding) -> bool:
        match goal:
            case Struct("\\+", (inner,)):
                return not self._holds(conjuncts(inner), binding)
            case Struct(";" | ","):
                return any(self._holds(conjuncts(part), binding) for part in operands(goal, ";"))
            case Struct("==" | "\\==" as sign, (left, right)):
                return (substitute(left, binding) == substitute(right, binding)) == (sign == "==")
        return substitute(goal, binding) in self.facts


def _labels(atom: Term) -> list[tuple[Term, ...]]:
    """An atom's predicate, alone and with each argument that has a value."""
    name, args = key_of(atom)[0], arguments(atom)
    return [(name,), *((name, n, arg) for n, arg in enumerate(args) if not isinstance(arg, Var))]
