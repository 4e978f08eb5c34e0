"""Proofs by a recursive theory. Calls of the target are tabled, so left recursion ends too."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache

from relift.errors import ReliftError
from relift.induction.clauses.language import MAX_RECALL
from relift.logic.prolog.database import predicates
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    Var,
    key_of,
    matched,
    substitute,
    variables,
)
from relift.logic.writer import clause_text

MAX_DEPTH = 100_000
"""How deep a finished theory may recurse."""

Values = dict[Var, Term]


def is_recursive(clause: Clause) -> bool:
    return key_of(clause.head) in map(key_of, clause.body)


def extended(interpreter: Interpreter, clauses: Sequence[Clause]) -> Interpreter:
    """An interpreter with some clauses after those that it has."""
    keys = {key_of(clause.head) for clause in clauses} & interpreter.predicates.keys()
    known = [clause for key in keys for clause in interpreter.predicates[key].clauses]
    larger = copy(interpreter)
    larger.predicates = interpreter.predicates | predicates([*known, *clauses])
    return larger


class TabledTheory:
    """The clauses of a target. A call more than `depth` calls from an example has no answers, and
    with no `depth` it is an error to pass MAX_DEPTH."""

    def __init__(
        self, background: Interpreter, target: Key, clauses: Sequence[Clause], depth: int | None
    ) -> None:
        self._target, self._depth = target, depth
        self._recursive = list(filter(is_recursive, clauses))
        plain = extended(background, [clause for clause in clauses if not is_recursive(clause)])

        @cache
        def plain_answers(call: Term) -> list[Term]:
            is_defined = key_of(call) != target or plain.knows(target)
            return plain.answers(call, call, None if variables(call) else 1) if is_defined else []

        self._plain_answers = plain_answers

    def answers(self, call: Term) -> list[Term]:
        return list(self._solve([call := _variant(call)], self._recursive)[call])

    def proves(self, clause: Clause, atoms: Sequence[Term]) -> list[bool]:
        """Whether each atom has a proof that starts with a clause, if that joins the theory."""
        joins = is_recursive(clause) and clause not in self._recursive
        table = self._solve(atoms, self._recursive + [clause] * joins)
        return [any(self._derive(clause, a, lambda call: table.get(call, ()))) for a in atoms]

    def _solve(self, calls: Sequence[Term], clauses: list[Clause]) -> dict[Term, dict[Term, None]]:
        """The answers of some calls and of all that they make. A call is tried again whenever one
        that it made gains an answer."""
        table: dict[Term, dict[Term, None]] = {}
        depths: dict[Term, int] = {}
        callers: dict[Term, dict[Term, None]] = {}
        waiting: deque[Term] = deque()

        def start(call: Term, depth: int) -> None:
            if depth > MAX_DEPTH and not self._depth:
                cause = f"{clause_text(clauses[0])} recurses more than {MAX_DEPTH:,} deep"
                raise ReliftError(cause)
            table[call] = {a: None for a in self._plain_answers(call) if not variables(a)}
            depths[call], callers[call] = depth, {}
            if not self._depth or depth < self._depth:
                waiting.append(call)

        def look_up(call: Term) -> Iterable[Term]:
            if call not in table:
                start(call, depths[current] + 1)
            callers[call][current] = None
            return table[call]

        for call in calls:
            start(call, 0)
        while waiting:
            known = table[current := waiting.popleft()]
            if len(known) < (MAX_RECALL if variables(current) else 1):
                found = [a for c in clauses for a in self._derive(c, current, look_up)]
                if new := {answer: None for answer in found if answer not in known}:
                    known |= new
                    waiting += callers[current]
        return table

    def _derive(
        self, clause: Clause, call: Term, look_up: Callable[[Term], Iterable[Term]]
    ) -> Iterator[Term]:
        """The ground answers to a call by one clause, with the target's answers from `look_up`."""
        given: Values = {}
        rows = [given] if _bind(clause.head, call, given) else []
        for literal in clause.body:
            answers = look_up if key_of(literal) == self._target else self._plain_answers
            longer = []
            for row in rows:
                goal = substitute(literal, row)
                for answer in answers(_variant(goal)):
                    _bind(goal, answer, more := dict(row))
                    longer.append(more)
            rows = longer
        for row in rows:
            answer = substitute(clause.head, row)
            if not variables(answer) and matched(call, answer) is not None:
                yield answer


def _variant(goal: Term) -> Term:
    """Goals that differ only in the names of their variables are one call."""
    names = variables(goal)
    return substitute(goal, {v: Var(f"_#{i}") for i, v in enumerate(names)}) if names else goal


def _bind(pattern: Term, term: Term, values: Values) -> bool:
    """Give a pattern's variables the ground parts of a term. False if the two cannot unify."""
    if isinstance(pattern, Var):
        return bool(variables(term)) or values.setdefault(pattern, term) == term
    if isinstance(pattern, Struct) and isinstance(term, Struct):
        pairs = zip(pattern.args, term.args, strict=False)
        return key_of(pattern) == key_of(term) and all(_bind(*pair, values) for pair in pairs)
    return isinstance(term, Var) or pattern == term
