"""Small changes to a clause: a literal fewer, a threshold moved or rounded, a negation undone."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from relift.induction.thresholds import with_digits
from relift.logic.goals import NEGATIONS, without
from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    arguments,
    conjuncts,
    key_of,
    negation,
    variables,
)

_OPPOSITE = {">": "=<", "<": ">=", "=": "\\=", "==": "\\==", "\\==": "=="}


def literals_in(clause: Clause) -> int:
    """How many there are to read, in the head, the body and its negations."""

    def count(goal: Term) -> int:
        return sum(map(count, conjuncts(arguments(goal)[0]))) if key_of(goal) in NEGATIONS else 1

    return 1 + sum(map(count, clause.body))


def unnegated(clause: Clause) -> Clause:
    """With `X =< 3` for `\\+ X > 3`, wherever the test has no variable of its own."""
    head = set(variables(clause.head))

    def plain(goal: Term) -> Term:
        match goal:
            case Struct("\\+", (Struct(name, sides),)) if name in _OPPOSITE:
                if head.issuperset(variables(*sides)):
                    return Struct(_OPPOSITE[name], sides)
        return goal

    return clause._replace(body=tuple(map(plain, clause.body)))


def neighbours(clause: Clause, rng: np.random.Generator) -> Iterator[Clause]:
    """One goal, picked at random, left out or with its thresholds moved."""
    if clause.body:
        place, factor = int(rng.integers(len(clause.body))), rng.lognormal(0, 0.15)
        yield from _without(clause, place)
        yield from _with_thresholds(clause, place, lambda at: with_digits(at * factor, 3))


def simplifications(clause: Clause) -> Iterator[Clause]:
    """Each way to leave out a goal or some digits, the boldest first."""
    places = range(len(clause.body))
    for place in places:
        yield from _without(clause, place)
    for digits in (1, 2, 3):
        for place in places:
            yield from _with_thresholds(clause, place, partial(with_digits, digits=digits))


def _without(clause: Clause, place: int) -> Iterator[Clause]:
    if (shorter := without(clause.body, place, [clause.head])) is not None:
        yield clause._replace(body=shorter)


def _with_thresholds(
    clause: Clause, place: int, change: Callable[[float], float]
) -> Iterator[Clause]:
    def changed(goal: Term) -> Term:
        match goal:
            case Struct(">" | "<" | "=<" | ">=" as name, (side, int(at) | float(at))):
                return Struct(name, (side, change(at)))
            case Struct("\\+", (inner,)):
                return negation([changed(part) for part in conjuncts(inner)])
        return goal

    before, goal, after = clause.body[:place], clause.body[place], clause.body[place + 1 :]
    if (new := changed(goal)) != goal:
        yield clause._replace(body=(*before, new, *after))
