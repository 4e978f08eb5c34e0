"""The types of a task's objects, and its roles: the objects that a rule may name as constants."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from relift.graphs import linked_groups
from relift.logic.modes import FIXED, Mode
from relift.logic.terms import Key, Term

MAX_NUMBERED_ROLES = 32


class Position(NamedTuple):
    """One argument of a predicate, a function or an action."""

    name: str
    arity: int
    place: int
    of_action: bool = False


Rows = Mapping[Key, Sequence[tuple[Term, ...]]]
"""For each name and arity, the distinct tuples of objects that it was seen with."""


def family(thing: Term) -> str | None:
    """What numbered objects have in common: `m` for `m1` and `m2`. A plain word has no family."""
    if not isinstance(thing, str):
        return "number" if isinstance(thing, int | float) else "term"
    if numbered := re.match(r"(\D*?)[_ -]?\d", thing):
        return numbered[1] or "number"
    return "letter" if len(thing) == 1 else None


class ObjectTypes:
    """Objects that share a position or a family share a type.

    Unless a declaration names it, a type is named after the family at its first position in
    alphabetical order, or else after that position. So its name does not depend on the size.
    """

    def __init__(self, observed: Rows, actions: Rows, declared: Iterable[tuple[Position, str]]):
        self.occupants = _occupants(observed, False) | _occupants(actions, True)
        self.observed = {x for p, xs in self.occupants.items() if not p.of_action for x in xs}
        self.acted_on = {x for p, xs in self.occupants.items() if p.of_action for x in xs}
        self.types: dict[Position, str] = {}
        given = dict(declared)
        for group in _linked(self.occupants):
            names = [given[position] for position in group if position in given]
            if len(families := set(map(family, self.occupants[group[0]]))) == 1:
                names += filter(None, families)
            names.append(f"{group[0].name}_arg{group[0].place + 1}")
            self.types |= dict.fromkeys(group, names[0])
        self.roles = self._roles()

    def is_lifted(self, position: Position) -> bool:
        """Whether observations say something about the objects of an action's argument."""
        return not self.observed.isdisjoint(self.occupants[position])

    def _roles(self) -> set[Term]:
        """The objects that a rule may name, because they mean the same at every size.

        They are plain words such as `goal`, a few numbers if no action names one, and a numbered
        object that is alone at some argument and in no action, as `a0` is in `dist(a0, X)`.
        """
        members = defaultdict(set)
        for thing in self.observed | self.acted_on:
            members[family(thing)].add(thing)
        alone = {things[0] for things in self.occupants.values() if len(things) == 1}
        roles = members[None] | {x for x in alone - self.acted_on if len(members[family(x)]) > 1}
        if len(numbers := members["number"]) <= MAX_NUMBERED_ROLES and not numbers & self.acted_on:
            roles |= numbers
        return roles


def positions(key: Key, of_action: bool = False) -> list[Position]:
    return [Position(*key, place, of_action) for place in range(key[1])]


def declared_types(mode: Mode, of_action: bool) -> list[tuple[Position, str]]:
    places = zip(positions((mode.name, len(mode.places)), of_action), mode.places, strict=True)
    return [(position, place.type) for position, place in places if place.role != FIXED]


def _occupants(rows: Rows, of_action: bool) -> dict[Position, list[Term]]:
    return {
        position: list(dict.fromkeys(row[position.place] for row in rows[key]))
        for key in rows
        for position in positions(key, of_action)
    }


def _linked(occupants: Mapping[Position, Sequence[Term]]) -> list[list[Position]]:
    """Groups of positions that hold a common object or family, each in alphabetical order."""
    places = list(occupants)
    marks = ({(family(x) is None, family(x) or x) for x in occupants[place]} for place in places)
    return [sorted(places[number] for number in group) for group in linked_groups(marks)]
