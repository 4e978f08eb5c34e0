"""From conjunctions to the machine's programs.

A query runs in the order written, as in Prolog. The body of a background rule is reordered, as in
Datalog: a test waits for its variables, and joins follow the variables that are already bound.
"""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from relift.errors import ReliftError, located
from relift.logic import machine as m
from relift.logic.goals import (
    AGGREGATE,
    ARITHMETIC,
    BUILT_IN,
    COMPARISONS,
    IDENTITIES,
    NEGATIONS,
    as_relation,
    exported,
)
from relift.logic.joins import Agenda, tests_first
from relift.logic.relations import MAX_ARITY, Definition, Index, Observed, Relation, Unfolded
from relift.logic.symbols import encode
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    arguments,
    conjuncts,
    key_of,
    key_text,
    negation,
    operands,
    variables,
)
from relift.logic.writer import term_text

MAX_GOALS = 20_000
"""The most goals that one conjunction may unfold to."""

Bound = dict[Var, int]
"""The register of each variable that has a value."""


class Unbound(ReliftError):
    """A goal needs a value that nothing gives it."""


class _Context(NamedTuple):
    later: Container[Var]
    """The variables that are read after the goal in hand."""
    awaited: frozenset[Var] | None
    """In a background rule, the variables that a negation must wait for. None in a query."""

    def before(self, goal: Term) -> "_Context":
        return _Context(Agenda([goal], later=self.later), self.awaited)

    def inside(self, goal: Term, later: Sequence[Var] = ()) -> "_Context":
        """For the goal of a negation or an aggregate, whose own variables are awaited too."""
        awaited = None if self.awaited is None else self.awaited.union(exported(goal))
        return _Context(frozenset(later), awaited)


class Compiler:
    """Gathers conjunctions that share their input registers into one program."""

    def __init__(self, definition: Callable[[Key], Definition], inputs: int) -> None:
        self.needs: dict[Index, None] = {}
        self._definition = definition
        self._code: list[list[int]] = []
        self._starts: list[int] = []
        self._registers = [0.0] * inputs
        self._constants: dict[float, int] = {}
        self._budget = 0

    def add_query(self, inputs: Sequence[Term], body: Sequence[Term], out: Sequence[Term]) -> None:
        self._add(inputs, body, out, 0, None)

    def add_rule(self, rule: Clause, tag: int, inputs: Sequence[Term] = ()) -> None:
        with located(rule.where):
            awaited = _awaited(rule).union(variables(*inputs))
            self._add(inputs, rule.body, arguments(rule.head), tag, awaited)

    def program(self) -> m.Program:
        width = max(map(len, self._code), default=m.OPERANDS)
        rows = [row + [0] * (width - len(row)) for row in self._code]
        return m.Program(
            np.array(rows, np.int32).reshape(-1, width),
            np.array(self._starts, np.int64),
            np.array(self._registers, np.float64),
            np.zeros((len(rows) + 1, 2), np.int64),
        )

    def _add(
        self,
        inputs: Sequence[Term],
        body: Sequence[Term],
        outputs: Sequence[Term],
        tag: int,
        awaited: frozenset[Var] | None,
    ) -> None:
        self._starts.append(len(self._code))
        self._budget = MAX_GOALS
        bound: Bound = {}
        for register, term in enumerate(inputs):
            self._unify(term, register, bound)
        self._conjunction(body, bound, _Context(frozenset(variables(*outputs)), awaited))
        self._emit(m.YIELD, tag, operands=[self._value(term, bound) for term in outputs])

    def _conjunction(self, goals: Sequence[Term], bound: Bound, context: _Context) -> None:
        """Compile goals, and cut back over any whose bindings nothing reads again."""
        cost = None if context.awaited is None else tests_first
        agenda = Agenda(goals, bound, cost, context.later)
        inner = _Context(agenda, context.awaited)
        open_goals: list[tuple[int, list[Var]]] = []
        while agenda:
            start = len(self._code)
            new = self._first_to_compile(agenda.candidates(), bound, inner)
            agenda.take(bound, new)
            open_goals.append((start, new))
            settled = len(self._code)
            while open_goals and not any(variable in agenda for variable in open_goals[-1][1]):
                settled = open_goals.pop()[0]
            if any(row[m.OP] in (m.MATCH, m.TRY) for row in self._code[settled:]):
                self._emit(m.CUT, settled)

    def _first_to_compile(
        self, goals: Iterable[Term], bound: Bound, context: _Context
    ) -> list[Var]:
        """Compile the first goal that can run, and give the variables that it binds."""
        start, known, errors = len(self._code), len(bound), []
        for goal in goals:
            try:
                self._goal(goal, bound, context)
                return list(islice(reversed(bound), len(bound) - known))
            except Unbound as error:
                errors.append(error)
                del self._code[start:]
                while len(bound) > known:
                    bound.popitem()
        raise errors[0]

    def _goal(self, goal: Term, bound: Bound, context: _Context) -> None:
        self._budget -= 1
        if self._budget < 0:
            raise ReliftError(f"these rules unfold to more than the limit of {MAX_GOALS:,} goals")
        key, args = key_of(goal), arguments(goal)
        name = key[0]
        if key not in BUILT_IN:
            self._call(goal, bound, context)
        elif name in COMPARISONS:
            comparison, swapped = COMPARISONS[name]
            sides = [self._evaluate(side, bound) for side in args]
            self._emit(m.TEST, comparison, sides[swapped], sides[not swapped])
        elif name in IDENTITIES:
            self._emit(m.TEST, IDENTITIES[name], *(self._value(side, bound) for side in args))
        elif name == "=":
            known, other = args[::-1] if _is_free(args[0], bound) else args
            self._unify(other, self._value(known, bound), bound)
        elif name == "is":
            self._unify(args[0], self._evaluate(args[1], bound), bound)
        elif name in (",", "true"):
            self._conjunction(conjuncts(goal), bound, context)
        elif name in (";", "->"):
            self._disjunction(goal, bound, context)
        elif name == "once":
            self._goal(Struct("->", (args[0], "true")), bound, context)
        elif name == "forall":
            self._goal(negation([args[0], negation(args[1:])]), bound, context)
        elif key in NEGATIONS:
            self._negation(args[0], bound, context)
        elif key == AGGREGATE:
            self._aggregate(args[0], args[1], args[2], bound, context)
        else:
            self._emit(m.FAIL)

    def _call(self, goal: Term, bound: Bound, context: _Context) -> None:
        args = arguments(goal)
        match self._definition(key_of(goal)):
            case Observed(columns):
                column, value = Var(f"column {len(self._code)}"), self._register()
                self._match(columns, (*args[:-1], column), bound)
                self._emit(m.LOAD, value, bound.pop(column))
                self._unify(args[-1], value, bound)
            case Unfolded(clauses):
                self._either([partial(self._unfold, c, args) for c in clauses], bound, context)
            case relation:
                self._match(relation, args, bound)

    def _match(self, relation: Relation, args: Sequence[Term], bound: Bound) -> None:
        if len(args) > MAX_ARITY:
            limit = f"more arguments than the limit of {MAX_ARITY}"
            raise ReliftError(f"{key_text(relation.key)} has {limit}")
        free = [_is_free(arg, bound) for arg in args]
        pairs = zip(args, free, strict=True)
        registers = [self._register() if new else self._value(arg, bound) for arg, new in pairs]
        mask = sum(1 << column for column, new in enumerate(free) if not new)
        self.needs[Index(relation, mask)] = None
        self._emit(m.MATCH, relation.tag, mask, relation.static, operands=registers)
        for arg, new, register in zip(args, free, registers, strict=True):
            if new:
                self._unify(arg, register, bound)

    def _unfold(self, clause: Clause, args: Sequence[Term], bound: Bound) -> bool:
        inner: Bound = {}
        wanted = []
        for arg, parameter in zip(args, arguments(clause.head), strict=True):
            if _is_free(arg, bound):
                wanted.append((arg, parameter))
            else:
                self._unify(parameter, self._value(arg, bound), inner)
        later = frozenset(variables(*(parameter for _, parameter in wanted)))
        with located(clause.where):
            self._conjunction(clause.body, inner, _Context(later, _awaited(clause)))
            for arg, parameter in wanted:
                self._unify(arg, self._value(parameter, inner), bound)
        return True

    def _disjunction(self, goal: Term, bound: Bound, context: _Context) -> None:
        start = len(self._code)

        def branch(option: Term, inner: Bound) -> bool:
            if key_of(option) == ("->", 2):
                condition, option = arguments(option)
                _wait_for(condition, inner, context, among=context.later)
                self._conjunction(conjuncts(condition), inner, context.before(option))
                self._emit(m.CUT, start)
            self._conjunction(conjuncts(option), inner, context)
            return option not in ("fail", "false")

        self._either([partial(branch, option) for option in operands(goal, ";")], bound, context)

    def _either(
        self, branches: Sequence[Callable[[Bound], bool]], bound: Bound, context: _Context
    ) -> None:
        """Compile alternatives, so that each leaves its results in the same registers.

        A branch compiles itself, and says whether it can ever succeed.
        """
        if len(branches) == 1:
            branches[0](bound)
            return
        results: Bound | None = None
        exits = []
        for branch in branches:
            choice = self._emit(m.TRY)
            if branch(inner := dict(bound)):
                new = [v for v in inner if v not in bound and v in context.later]
                if results is None:
                    results = {variable: self._register() for variable in new}
                if uneven := results.keys() ^ new:
                    name = term_text(min(uneven))
                    raise Unbound(f"{name} gets a value in only some branches of a disjunction")
                for variable, register in results.items():
                    self._emit(m.APPLY, m.COPY, inner[variable], operands=[register])
                exits.append(self._emit(m.JUMP))
            choice[m.A] = len(self._code)
        self._emit(m.FAIL)
        for jump in exits:
            jump[m.A] = len(self._code)
        bound.update(results or {})

    def _negation(self, goal: Term, bound: Bound, context: _Context) -> None:
        _wait_for(goal, bound, context)
        start, choice = len(self._code), self._emit(m.TRY)
        self._conjunction(conjuncts(goal), dict(bound), context.inside(goal))
        self._emit(m.CUT, start)
        self._emit(m.FAIL)
        choice[m.A] = len(self._code)

    def _aggregate(
        self, kind: Term, goal: Term, result: Term, bound: Bound, context: _Context
    ) -> None:
        """`aggregate_all` with `count`, `sum(E)`, `min(E)` or `max(E)`."""
        kind = Struct("sum", (1,)) if kind == "count" else kind
        operators = {("sum", 1): m.ADD, ("min", 1): m.MINIMUM, ("max", 1): m.MAXIMUM}
        if (operator := operators.get(key_of(kind))) is None:
            raise ReliftError(f"{term_text(kind)} is not count, sum(E), min(E) or max(E)")
        _wait_for(goal, bound, context)
        total, initial = self._register(), self._register(0 if operator == m.ADD else math.nan)
        self._emit(m.APPLY, m.COPY, initial, operands=[total])
        choice, inner = self._emit(m.TRY), dict(bound)
        every = context.inside(goal, variables(goal, kind))
        self._conjunction(conjuncts(goal), inner, every)
        term = self._evaluate(arguments(kind)[0], inner)
        self._emit(m.APPLY, operator, total, term, operands=[total])
        self._emit(m.FAIL)
        choice[m.A] = len(self._code)
        self._emit(m.TEST, m.EQUAL, total, total)
        self._unify(result, total, bound)

    def _evaluate(self, expression: Term, bound: Bound) -> int:
        """The register that will hold an arithmetic expression's value."""
        if not isinstance(expression, Struct | str):
            return self._value(expression, bound)
        key = key_of(expression)
        if key not in ARITHMETIC:
            value = Var(f"value {len(self._code)}")
            context = _Context(frozenset([value, *variables(expression)]), None)
            self._call(as_relation(expression, value), bound, context)
            return bound.pop(value)
        args = (0, *arguments(expression)) if key == ("-", 1) else arguments(expression)
        sides, result = [self._evaluate(arg, bound) for arg in args], self._register()
        self._emit(m.APPLY, ARITHMETIC[key], sides[0], sides[-1], operands=[result])
        return result

    def _unify(self, term: Term, register: int, bound: Bound) -> None:
        if isinstance(term, Var) and term not in bound:
            bound[term] = register
        else:
            self._emit(m.TEST, m.SAME, self._value(term, bound), register)

    def _value(self, term: Term, bound: Bound) -> int:
        if isinstance(term, Var):
            if term not in bound:
                raise Unbound(f"nothing gives the variable {term_text(term)} a value")
            return bound[term]
        code = encode(term)
        if code not in self._constants:
            self._constants[code] = self._register(code)
        return self._constants[code]

    def _register(self, content: float = 0.0) -> int:
        self._registers.append(content)
        return len(self._registers) - 1

    def _emit(
        self, op: int, a: int = 0, b: int = 0, c: int = 0, *, operands: Sequence[int] = ()
    ) -> list[int]:
        self._code.append([op, a, b, c, len(operands), *operands])
        return self._code[-1]


def _is_free(term: Term, bound: Bound) -> bool:
    return isinstance(term, Var) and term not in bound


def _awaited(rule: Clause) -> frozenset[Var]:
    return frozenset(variables(rule.head)).union(*map(exported, rule.body))


def _wait_for(
    goal: Term, bound: Bound, context: _Context, among: Container[Var] | None = None
) -> None:
    """Refuse to look inside a goal while a variable that it shares with its rule is free."""
    shared = (context.awaited or frozenset()).intersection(variables(goal))
    if missing := [v for v in shared if v not in bound and (among is None or v in among)]:
        raise Unbound(f"{term_text(min(missing))} has no value where {term_text(goal)} is tested")
