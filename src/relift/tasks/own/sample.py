"""What a sample of states shows: which names are predicates or functions, and of which objects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.logic.names import placeholders
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode
from relift.logic.tables import Facts
from relift.logic.terms import Clause, Key, Term, arguments, key_of, make

Objects = list[tuple[Term, ...]]
"""The distinct arguments that a name was seen with."""


class Function(NamedTuple):
    objects: Objects
    values: Floats


class StateSample:
    """A fact's last arguments are values if they are numbers that the others determine.

    Where there are several, as in `at(robot, 3, 4)`, each gets a function of its own:
    `at_arg2(robot)` and `at_arg3(robot)`.
    """

    def __init__(self, actions: Sequence[Term], features: Sequence[Term], values: Floats) -> None:
        self.actions = {key: [arguments(actions[i]) for i in at] for key, at in _places(actions)}
        self.predicates: dict[Key, Objects] = {}
        self.functions = {
            key: Function([arguments(features[i]) for i in at], np.unique(values[:, at]))
            for key, at in _places(features)
        }
        self.rules: list[Clause] = []

    def add(self, facts: Facts) -> None:
        for key, rows in sorted(facts.items()):
            self._add(key, np.unique(rows, axis=0))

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


def _places(atoms: Sequence[Term]) -> Iterable[tuple[Key, list[int]]]:
    places = defaultdict(list)
    for place, atom in enumerate(atoms):
        places[key_of(atom)].append(place)
    return places.items()


def _holds_values(rows: Floats, last: bool) -> bool:
    """Whether the final column has numbers that the state and the other columns determine."""
    column = rows[:, -1]
    if (column >= FIRST_SYMBOL).any() or not (last or np.ptp(column)):
        return False
    return len(np.unique(rows[:, :-1], axis=0)) == len(rows)


def _objects(codes: Floats) -> Objects:
    return sorted({tuple(map(decode, row)) for row in np.unique(codes, axis=0)}, key=str)
