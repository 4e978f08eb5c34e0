"""Background rules that compare objects, and that mean the same however many there are.

A rule costs nothing until a query calls it, so every size of a task has them all. Only the modes,
which say what learners try, depend on what the sample showed.
"""

from typing import NamedTuple

from relift.logic.names import placeholders
from relift.logic.terms import Clause, Key, Struct, Term, Var, declaration, make

VALUE, OTHER, RESULT = Var("Value"), Var("Other"), Var("Result")


class Derived(NamedTuple):
    name: str
    numeric: bool
    rules: list[Clause]


def extremes(function: Key, place: int, among: str) -> list[Derived]:
    """Compare the objects at one place while the other arguments stay the same.

    For `queue(M)`, these are the predicates `highest_queue(M)` and `lowest_queue(M)`, and the
    functions `queue_below_highest(M)` and `queue_above_lowest(M)`. `among`, unless it is empty,
    names a predicate that the objects must satisfy to take part.
    """
    name, arity = function
    args = placeholders(arity)
    others = args[:place] + args[place + 1 :]
    holds: tuple[Term, ...] = (make(name, *args, VALUE),)
    stem = name if place == arity - 1 else f"{name}_arg{place + 1}"
    if among:
        holds, stem = (*holds, make(among, args[place])), f"{among}_{stem}"

    derived = []
    for word, best, side, gap in (
        ("highest", "max", "below", make("-", OTHER, VALUE)),
        ("lowest", "min", "above", make("-", VALUE, OTHER)),
    ):
        bound = f"{best} {stem}"
        find = (make(bound, *others, OTHER), *holds)
        rules = [
            declaration("table", make(bound, *others, best)),
            Clause(make(bound, *others, VALUE), holds),
            Clause(make(f"{word}_{stem}", *args), (*find, make("=:=", VALUE, OTHER))),
        ]
        derived.append(Derived(f"{word}_{stem}", False, rules))
        if not among:
            derived.append(_function(f"{stem}_{side}_{word}", args, find, gap))
    return derived


def magnitude(function: Key) -> Derived:
    """`abs_offset(X)`, whose lowest is the nearest where `offset(X)` has a sign."""
    name, args = function[0], placeholders(function[1])
    return _function(f"abs_{name}", args, (make(name, *args, VALUE),), make("abs", VALUE))


def difference(name: str) -> Derived:
    """`x_minus(A, B)` is `x(A) - x(B)`."""
    first, second = args = placeholders(2)
    body = (make(name, first, VALUE), make(name, second, OTHER), Struct("\\==", (first, second)))
    return _function(f"{name}_minus", args, body, make("-", VALUE, OTHER))


def own_difference(first: str, second: str, arity: int) -> Derived:
    """`goal_minus_position`, or `price_minus_worth(X)`: two functions of the same arguments."""
    args = placeholders(arity)
    body = (make(first, *args, VALUE), make(second, *args, OTHER))
    return _function(f"{first}_minus_{second}", args, body, make("-", VALUE, OTHER))


def disagreement(first: str, second: str) -> Derived:
    """`lit_unlike_wanted(X)`: one of two predicates holds of X, and the other does not."""
    name, (thing,) = f"{first}_unlike_{second}", placeholders(1)
    rules = [
        Clause(make(name, thing), (make(holds, thing), make("\\+", make(fails, thing))))
        for holds, fails in ((first, second), (second, first))
    ]
    return Derived(name, False, rules)


def _function(name: str, args: list[Var], body: tuple[Term, ...], result: Term) -> Derived:
    rule = Clause(make(name, *args, RESULT), (*body, make("is", RESULT, result)))
    return Derived(name, True, [rule])
