"""Proofs by a recursive theory. Calls of the target are tabled, so left recursion ends too."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import lru_cache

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
    substitute,
    variables,
)
from relift.logic.writer import clause_text

MAX_DEPTH = 100_000
"""How deep a finished theory may recurse."""

MEMO_SIZE = 1 << 17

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
        self._plain = extended(background, [c for c in clauses if not is_recursive(c)])
        # The clauses of a search share most of their literals, and so most of this work.
        memo = lru_cache(MEMO_SIZE)
        self._plain_answers, self._variables = memo(self._interpret), memo(variables)
        self._call, self._bindings, self._answer = memo(_call), memo(_bindings), memo(_answer)

    def answers(self, call: Term) -> list[Term]:
        """The ground answers to a call."""
        table = self._solve([call := _variant(call)], self._recursive)
        return [answer for answer in table[call] if not variables(answer)]

    def _interpret(self, call: Term) -> list[Term]:
        if key_of(call) == self._target and not self._plain.knows(self._target):
            return []
        return list(map(_variant, self._plain.answers(call, call, None if variables(call) else 1)))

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
            table[call] = dict.fromkeys(self._plain_answers(call))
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
            if len(known) < (MAX_RECALL if self._variables(current) else 1):
                found = [a for c in clauses for a in self._derive(c, current, look_up)]
                if new := {answer: None for answer in found if answer not in known}:
                    known |= new
                    waiting += callers[current]
        return table

    def _derive(
        self, clause: Clause, call: Term, look_up: Callable[[Term], Iterable[Term]]
    ) -> Iterator[Term]:
        """The answers to a call by one clause, with the target's answers from `look_up`."""
        given = self._bindings(clause.head, call)
        rows = [] if given is None else [given]
        for step, literal in enumerate(clause.body):
            answers = look_up if key_of(literal) == self._target else self._plain_answers
            names, longer = self._variables(literal), []
            for row in rows:
                goal, variant = self._call(literal, tuple(map(row.get, names)))
                try:
                    found = answers(variant)
                except ReliftError:
                    # An unfinished clause gives itself unbound outputs. Its refinements may not.
                    if not set(variables(goal)) & set(variables(*clause.body[:step])):
                        raise
                    found = [goal]
                longer += [row | (self._bindings(goal, answer) or {}) for answer in found]
            rows = longer
        names = self._variables(clause.head)
        for row in rows:
            if answer := self._answer(call, self._call(clause.head, tuple(map(row.get, names)))[0]):
                yield answer


def _call(literal: Term, values: tuple[Term | None, ...]) -> tuple[Term, Term]:
    """A literal with values for some of its variables, and the call that this makes."""
    pairs = zip(variables(literal), values, strict=True)
    goal = substitute(literal, {name: value for name, value in pairs if value is not None})
    return goal, _variant(goal)


def _answer(call: Term, proved: Term) -> Term | None:
    outputs = _bindings(call, proved)
    return None if outputs is None else _variant(substitute(call, outputs))


def _bindings(pattern: Term, term: Term) -> Values | None:
    values: Values = {}
    return values if _bind(pattern, term, values) else None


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
