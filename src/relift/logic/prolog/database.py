"""A program's clauses, indexed on whichever arguments a call has bound."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.resources import files
from operator import itemgetter
from typing import Any

from relift.arrays import Floats
from relift.errors import located
from relift.logic.prolog.primitives import PRIMITIVES
from relift.logic.prolog.unification import Cell, Live
from relift.logic.prolog.values import ValueSet
from relift.logic.reader import read_clauses
from relift.logic.tables import encode_rows
from relift.logic.terms import (
    Clause,
    Key,
    Row,
    Struct,
    Term,
    Var,
    arguments,
    is_ground,
    key_of,
    make,
)

FEW = 2
"""Up to this many clauses are tried in turn, with no index."""
MAX_WILDCARDS = 16
"""An argument is indexed unless more clauses than this have a variable there."""
LIBRARY = "$library "
"""The library calls its predicates with this prefix, so a program's own never replace them."""
CONNECTIVES = {(",", 2), (";", 2), ("|", 2), ("->", 2), ("*->", 2), ("\\+", 1)}


class ClauseIndex:
    """Some clauses. It splits them by an argument when a call first has that one bound."""

    __slots__ = ("_splits", "clauses")

    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self._splits: dict[int, dict[Any, Any]] = {}

    def candidates(self, args: Sequence[Live]) -> list[Clause]:
        """The clauses whose heads may match a call, in order."""
        index = self
        for place, arg in enumerate(args):
            if len(index.clauses) > FEW and type(arg) is not Cell:
                index = index._narrowed(place, arg.name if type(arg) is Struct else arg)
        return index.clauses

    def _narrowed(self, place: int, label: Any) -> "ClauseIndex":
        if place not in self._splits:
            self._splits[place] = self._split(place)
        groups = self._splits[place]
        label = label if label in groups else None
        if type(groups[label]) is list:
            groups[label] = ClauseIndex(groups[label])
        return groups[label]

    def _split(self, place: int) -> dict[Any, Any]:
        """The clauses for each atom, number or functor. Those for `None` match any."""
        groups: dict[Any, list[Clause]] = {None: []}
        for clause in self.clauses:
            arg = clause.head.args[place]  # type: ignore[union-attr]
            if (label := arg.name if type(arg) is Struct else arg) in groups:
                groups[label].append(clause)
            elif type(arg) is not Var:
                groups[label] = [*groups[None], clause]
            elif len(groups[None]) == MAX_WILDCARDS:
                return {None: self.clauses}
            else:
                for clauses in groups.values():
                    clauses.append(clause)
        return groups


class Table:
    """The arguments of some facts."""

    def __init__(self, rows: Sequence[Row], arity: int) -> None:
        self.rows, self.arity = rows, arity
        self.columns = list(zip(*rows, strict=True))
        self.kinds = [set(map(type, column)) for column in self.columns]
        """The Python types in each column."""

    @cached_property
    def codes(self) -> Floats:
        return encode_rows(self.rows, self.arity)

    @cached_property
    def values(self) -> list[ValueSet]:
        """What each column holds."""
        pairs = zip(self.columns, self.kinds, strict=True)
        found = [ValueSet.of(set(c) if kinds <= {str, int} else c) for c, kinds in pairs]
        return found or [ValueSet()] * self.arity

    def terms(self, kind: type[Any]) -> list[Term]:
        """The arguments of one Python type."""
        columns = [c for c, kinds in zip(self.columns, self.kinds, strict=True) if kind in kinds]
        return [term for column in columns for term in column if type(term) is kind]


class Predicate(ClauseIndex):
    def __init__(self, clauses: list[Clause], arity: int) -> None:
        super().__init__(clauses)
        self._arity = arity

    @cached_property
    def table(self) -> Table | None:
        """Its arguments, if it is only ground facts."""
        if any(map(itemgetter(1), self.clauses)):
            return None
        table = Table([arguments(clause.head) for clause in self.clauses], self._arity)
        columns = zip(table.columns, table.kinds, strict=True)
        is_open = not all(is_ground(*column) for column, kinds in columns if kinds & {Var, Struct})
        return None if is_open else table


def predicates(clauses: Iterable[Clause]) -> dict[Key, Predicate]:
    grouped: dict[Key, list[Clause]] = defaultdict(list)
    for clause in clauses:
        if clause.body:
            clause = _with_goals(clause, lambda g: make("call", g) if type(g) is Var else g)
        if type(head := clause.head) is Struct:
            grouped[head.name, len(head.args)].append(clause)
        else:
            with located(clause.where):
                grouped[key_of(head)].append(clause)
    return {key: Predicate(found, key[1]) for key, found in grouped.items()}


@cache
def library() -> dict[Key, Predicate]:
    """Its clauses have no location, so that errors point to the user's own."""
    text = files(__package__).joinpath("library.pl").read_text(encoding="utf-8")
    clauses = [clause._replace(where=None) for clause in read_clauses(text)]
    defined = {key_of(clause.head) for clause in clauses} | PRIMITIVES.keys()

    def qualified(goal: Term) -> Term:
        if type(goal) is Struct and goal.name[0].isalpha() and key_of(goal) in defined:
            return Struct(LIBRARY + goal.name, goal.args)
        return goal

    found = predicates(_with_goals(clause, qualified) for clause in clauses)
    return found | {(LIBRARY + name, arity): own for (name, arity), own in found.items()}


def _with_goals(clause: Clause, change: Callable[[Term], Term]) -> Clause:
    """A clause with a change made to each goal that its connectives join."""

    def changed(goal: Term) -> Term:
        spine = []
        while type(goal) is Struct and key_of(goal) in CONNECTIVES:
            name, (*first, goal) = goal
            spine.append((";" if name == "|" else name, [*map(changed, first)]))
        goal = change(goal)
        for name, first in reversed(spine):
            goal = make(name, *first, goal)
        return goal

    return clause._replace(body=tuple(map(changed, clause.body)))
