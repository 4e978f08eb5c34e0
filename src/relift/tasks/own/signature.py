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


def _spelt_family(thing: Term) -> str | None:
    """What numbered objects have in common: `m` for `m1` and `m2`. A plain word has no family."""
    if not isinstance(thing, str):
        return "number" if isinstance(thing, int | float) else "term"
    if numbered := re.match(r"(\D*?)[_ -]?\d", thing):
        return numbered[1] or "number"
    return "letter" if len(thing) == 1 else None


class ObjectTypes:
    """Objects that share a position or a family share a type.

    An object's family is the type that the user has `listed` it under, or else is read from its
    spelling. Unless a mode or the user's list names it, a type is named after the family at its
    first position in alphabetical order, or else after that position. So its name does not depend
    on the size. The flags of `progress` have types too, but say nothing about their objects.
    """

    def __init__(
        self,
        observed: Rows,
        actions: Rows,
        progress: Rows,
        declared: Iterable[tuple[Position, str]],
        listed: Mapping[Term, str],
    ) -> None:
        self._listed = listed
        seen, acting = _occupants(observed, False), _occupants(actions, True)
        self.occupants = seen | acting | _occupants(progress, False)
        self.observed = {thing for things in seen.values() for thing in things}
        self.acted_on = {thing for things in acting.values() for thing in things}
        self.types: dict[Position, str] = {}
        self.members: dict[str, dict[Term, None]] = defaultdict(dict)
        """The objects of each type, in order."""
        given = dict(declared)
        for group in self._linked():
            things = dict.fromkeys(x for position in group for x in self.occupants[position])
            stated = {listed[thing] for thing in things if thing in listed}
            names = [given[position] for position in group if position in given]
            for families in stated, set(map(self.family, self.occupants[group[0]])):
                if len(families) == 1 and len(stated) < 2:
                    names += filter(None, families)
            names.append(f"{group[0].name}_arg{group[0].place + 1}")
            self.types |= dict.fromkeys(group, names[0])
            self.members[names[0]] |= things | {x: None for x in listed if listed[x] in stated}
        cases = {x for place, xs in acting.items() if not self.is_lifted(place) for x in xs}
        self.roles = self._roles() | cases

    def family(self, thing: Term) -> str | None:
        return self._listed.get(thing) or _spelt_family(thing)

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
            members[self.family(thing)].add(thing)
        alone = {things[0] for things in self.occupants.values() if len(things) == 1}
        roles = members[None] | {
            x for x in alone - self.acted_on if len(members[self.family(x)]) > 1
        }
        if len(numbers := members["number"]) <= MAX_NUMBERED_ROLES and not numbers & self.acted_on:
            roles |= numbers
        return roles

    def _linked(self) -> list[list[Position]]:
        """Groups of positions that hold a common object or family, each in alphabetical order."""
        places, family = list(self.occupants), self.family
        marks = ({(not family(x), family(x) or x) for x in self.occupants[p]} for p in places)
        return [sorted(places[number] for number in group) for group in linked_groups(marks)]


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
