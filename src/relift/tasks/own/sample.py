"""What a sample of states shows: which names are predicates or functions, and of which objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.logic.names import placeholders
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode
from relift.logic.tables import Facts
from relift.logic.terms import Clause, Key, Term, arguments, make
from relift.tasks.own.atoms import places_by_key

Objects = list[tuple[Term, ...]]
"""The distinct arguments that a name was seen with."""


class Function(NamedTuple):
    objects: Objects
    values: Floats

    @property
    def is_binary(self) -> bool:
        return bool(np.isin(self.values, (0, 1)).all())


class StateSample:
    """The predicates, functions and actions of a task, and the objects that each was seen with.

    `queue(m1, 3)` is the function `queue(m1)` if no state gives m1 two numbers. Where a fact ends
    in several, as `at(robot, 3, 4)` does, each is a function: `at_arg2(robot)`, `at_arg3(robot)`.
    """

    def __init__(self, actions: Sequence[Term], features: Sequence[Term], values: Floats) -> None:
        self.actions = objects_by_key(actions)
        self.predicates: dict[Key, Objects] = {}
        self.functions = {
            key: Function([arguments(features[i]) for i in at], np.unique(values[:, at]))
            for key, at in places_by_key(features).items()
        }
        self.rules: list[Clause] = []

    def add(self, facts: Facts) -> None:
        for key, rows in sorted(facts.items()):
            self._add(key, _distinct(rows))

    def _add(self, key: Key, rows: Floats) -> None:
        name, arity = key
        count = arity
        while count and _holds_values(rows[:, : count + 1], last=count == arity):
            count -= 1
        if count == arity or (arity == 1 and self._acts_on_all(rows[:, 1])):
            self.predicates[key] = _objects(rows[:, 1:])
        args = placeholders(arity)
        for place in range(count, arity):
            function = name if count == arity - 1 else f"{name}_arg{place + 1}"
            objects = _objects(rows[:, 1 : 1 + count])
            self.functions[function, count] = Function(objects, np.unique(rows[:, 1 + place]))
            if function != name:
                head = make(function, *args[:count], args[place])
                self.rules.append(Clause(head, (make(name, *args),)))

    def _acts_on_all(self, numbers: Floats) -> bool:
        """Whether these numbers may be objects, as 2 is in `broken(2)` beside `repair(2)`."""
        named = {thing for rows in self.actions.values() for row in rows for thing in row}
        return named.issuperset(numbers.tolist())


def objects_by_key(atoms: Sequence[Term]) -> dict[Key, Objects]:
    return {key: [arguments(atoms[i]) for i in at] for key, at in places_by_key(atoms).items()}


def _holds_values(rows: Floats, last: bool) -> bool:
    """Whether the final column has numbers that the state and the other columns determine."""
    column = rows[:, -1]
    if (column >= FIRST_SYMBOL).any() or not (last or np.ptp(column)):
        return False
    return len(_distinct(rows[:, :-1])) == len(rows)


def _objects(codes: Floats) -> Objects:
    return sorted({tuple(map(decode, row)) for row in _distinct(codes)}, key=str)


def _distinct(rows: Floats) -> Floats:
    """As `np.unique(rows, axis=0)`, and several times faster."""
    rows = rows[np.lexsort(rows.T[::-1])] if rows.size else rows
    return np.delete(rows, 1 + np.flatnonzero((rows[1:] == rows[:-1]).all(axis=1)), axis=0)
