"""The shapes of goal that the engine knows, and what each one refers to."""

from collections.abc import Callable, Iterator, Sequence

from relift.logic import machine as m
from relift.logic.terms import Key, Struct, Term, Var, arguments, key_of, make, variables

NEGATIONS = {("\\+", 1), ("not", 1)}
CONTROL = {(",", 2), (";", 2), ("->", 2), ("once", 1), ("forall", 2), *NEGATIONS}
AGGREGATE = ("aggregate_all", 3)
IDENTITIES = {"==": m.SAME, "\\==": m.DIFFERENT, "\\=": m.DIFFERENT}
COMPARISONS = {
    "<": (m.LESS, False),
    ">": (m.LESS, True),
    "=<": (m.AT_MOST, False),
    ">=": (m.AT_MOST, True),
    "=:=": (m.EQUAL, False),
    "=\\=": (m.UNEQUAL, False),
}
"""Each arithmetic comparison's code, and whether its sides are swapped."""
ARITHMETIC = {
    ("+", 2): m.ADD,
    ("-", 2): m.SUBTRACT,
    ("-", 1): m.SUBTRACT,
    ("*", 2): m.MULTIPLY,
    ("/", 2): m.DIVIDE,
    ("//", 2): m.QUOTIENT,
    ("mod", 2): m.MODULO,
    ("min", 2): m.MINIMUM,
    ("max", 2): m.MAXIMUM,
    ("abs", 1): m.ABSOLUTE,
}
BUILT_IN = {
    *CONTROL,
    AGGREGATE,
    *((name, 2) for name in (*IDENTITIES, *COMPARISONS, "=", "is")),
    *((name, 0) for name in ("true", "fail", "false")),
}


def as_relation(application: Term, value: Term) -> Term:
    """`height(X) = H` is the fact `height(X, H)`."""
    return make(key_of(application)[0], *arguments(application), value)


def called(goal: Term) -> Iterator[Key]:
    """The predicates that a goal calls, with those that it uses as functions."""
    return map(key_of, calls(goal))


def calls(goal: Term) -> Iterator[Term]:
    """The atoms in a goal, without built-ins. `height(X) > 2` gives `height(X, _)`."""
    pending = [goal]
    while pending:
        key, args = key_of(goal := pending.pop()), arguments(goal)
        if key in CONTROL:
            pending += args
        elif key == AGGREGATE:
            pending.append(args[1])
            yield from _applied(arguments(args[0]))
        elif key not in BUILT_IN:
            yield goal
        elif key[0] in COMPARISONS or key[0] == "is":
            yield from _applied(args[key[0] == "is" :])


def _applied(expressions: tuple[Term, ...]) -> Iterator[Term]:
    for expression in expressions:
        if isinstance(expression, Struct | str):
            if key_of(expression) in ARITHMETIC:
                yield from _applied(arguments(expression))
            else:
                yield as_relation(expression, Var("_"))


def with_leaves(goal: Term, change: Callable[[Term], Term]) -> Term:
    """A goal with a change made to each plain goal inside its connectives and aggregates."""
    key, args = key_of(goal), arguments(goal)
    if key == AGGREGATE:
        return make(key[0], args[0], with_leaves(args[1], change), args[2])
    return make(key[0], *(with_leaves(a, change) for a in args)) if key in CONTROL else change(goal)


def exported(goal: Term) -> tuple[Var, ...]:
    """The variables that a goal may bind: not those only inside a negation or an aggregate."""
    key, args = key_of(goal), arguments(goal)
    if key in NEGATIONS or key == ("forall", 2):
        return ()
    if key in CONTROL:
        return tuple(variable for arg in args for variable in exported(arg))
    return variables(args[2] if key == AGGREGATE else goal)


def without(body: Sequence[Term], place: int, head: Sequence[Term]) -> tuple[Term, ...] | None:
    """A body without one goal, or None if a later goal uses a variable that it introduces."""
    before, after = body[:place], body[place + 1 :]
    introduced = set(exported(body[place])).difference(variables(*head, *before))
    return (*before, *after) if introduced.isdisjoint(variables(*after)) else None
