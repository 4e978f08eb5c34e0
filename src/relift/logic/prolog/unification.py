"""Terms at run time, whose variables are cells that can be bound and unbound."""

from itertools import count, islice
from typing import Any, TypeAlias

from relift.errors import ReliftError
from relift.logic.terms import NIL, Struct, Term, Var

Live: TypeAlias = Any
"""A term with a `Cell` in place of each `Var`."""
Trail: TypeAlias = "list[Cell]"
"""The cells that have been bound, in order."""

MAX_SIZE = 1_000_000
"""The most parts in a term, and the most letters in an atom that is made."""
MAX_ANSWER = 30_000
"""The most parts in an answer. Python hashes a term by recursion, with no check on its depth."""

_CONSTANTS = frozenset((str, int, float))
_clock = count()
tick = _clock.__next__
"""A clock that counts work: each goal called, variable made and compound term walked over."""


def spend(ticks: int) -> None:
    next(islice(_clock, ticks, ticks), None)


class Thrown(ReliftError):
    """An exception that `catch/3` can catch. Any other error ends the whole proof."""

    ball: Live

    @classmethod
    def of(cls, ball: Live, cause: str) -> "Thrown":
        error = cls(cause)
        error.ball = instantiate(ball, {})
        return error


class Cell:
    __slots__ = ("age", "value")

    def __init__(self) -> None:
        self.value: Live = None
        self.age = tick()


def walk(term: Live) -> Live:
    while type(term) is Cell and term.value is not None:
        term = term.value
    return term


def unify(left: Live, right: Live, trail: Trail) -> bool:
    """As in Prolog, there is no check that a variable occurs in the term that it is bound to."""
    pending = [(left, right)]
    for left, right in pending:
        left, right = walk(left), walk(right)
        if left is right:
            continue
        if type(right) is Cell and (type(left) is not Cell or left.age < right.age):
            left, right = right, left
        if type(left) is Cell:
            left.value = right
            trail.append(left)
        elif type(left) is not type(right):
            return False
        elif type(left) is not Struct:
            if left != right:
                return False
        elif left.name != right.name or len(left.args) != len(right.args):
            return False
        else:
            pending += zip(left.args, right.args, strict=True)
            check_size(len(pending))
    return True


def undo(trail: Trail, size: int) -> None:
    while len(trail) > size:
        trail.pop().value = None


def check_size(size: int) -> None:
    """Count a step of a walk over a term, and stop if the term is cyclic or too large."""
    tick()
    if size > MAX_SIZE:
        raise RecursionError


def instantiate(term: Term, cells: dict[Any, Live]) -> Live:
    """A copy of a term in which each variable is its entry of `cells`, or else a new cell."""
    return _rebuild(term, cells, False, tick() + MAX_SIZE)


def resolve(term: Live) -> Term:
    """The term that a live one stands for now."""
    return _rebuild(term, {}, True, tick() + MAX_ANSWER)


def _rebuild(term: Live, replaced: dict[Any, Live], to_names: bool, deadline: int) -> Live:
    """Loops on the last argument, so that a long list needs no deep recursion."""
    spine = []
    while type(term := walk(term)) is Struct:
        if tick() > deadline:
            raise RecursionError
        name, (*first, term) = term
        for place, arg in enumerate(first):
            if type(arg) is Var and arg in replaced:
                first[place] = replaced[arg]
            elif type(arg) not in _CONSTANTS:
                first[place] = _rebuild(arg, replaced, to_names, deadline)
        spine.append((name, first))
    if type(term) not in _CONSTANTS:
        if term not in replaced:
            replaced[term] = Var(f"_#{len(replaced)}") if to_names else Cell()
        term = replaced[term]
    for name, first in reversed(spine):
        term = tuple.__new__(Struct, (name, (*first, term)))
    return term


def parts(term: Live) -> list[Live]:
    """The term and all that it contains, from left to right."""
    found, pending = [], [term]
    while pending:
        found.append(term := walk(pending.pop()))
        if type(term) is Struct:
            pending += term.args[::-1]
            check_size(len(found))
    return found


def order_key(term: Live) -> list[tuple[Any, ...]]:
    """Sorts terms in Prolog's standard order."""
    keys: list[tuple[Any, ...]] = []
    for part in parts(term):
        if type(part) is Cell:
            keys.append((0, part.age))
        elif type(part) is Struct:
            keys.append((3, len(part.args), part.name))
        else:
            keys.append(
                (2, part != NIL, part) if type(part) is str else (1, part, type(part) is int)
            )
    return keys
