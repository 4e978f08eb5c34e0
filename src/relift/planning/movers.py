"""Actions that move something from place to place, and the maps that they follow.

A plan on a small map may take two such steps where a large map takes fifty. Rules therefore say
only that a place can be reached, and leave the way there to an option that follows distances.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    Var,
    arguments,
    declaration,
    key_of,
    make,
    substitute,
    variables,
)
from relift.planning.ground_problem import GroundStep
from relift.planning.operators import Disjunct, Operator
from relift.tasks.pddl.model import Literal, as_literal

FROM, TO, STEPS = Var("From"), Var("To"), Var("Steps")


class Way(NamedTuple):
    """One operator of a mover, written with the mover's variables."""

    names: Mapping[Var, Var]
    """The new name of each of the operator's variables."""
    action: Term
    route: tuple[Term, ...]
    """The static goals that depend on the two places."""
    passage: tuple[Term, ...]
    """A step's other preconditions, if it can be blocked, as by `clear(To)`. Otherwise empty."""


@dataclass(eq=False)
class Mover:
    """The operators that carry one kind of thing from the place `FROM` to the place `TO`.

    For `drive(Truck, From, To)`, the origin is `at(Truck, From)` and the route `road(From, To)`.
    """

    name: str
    origin: Term
    """The atom that says where the thing is."""
    condition: Disjunct
    """What the operators need, apart from the origin and the route."""
    ways: dict[Operator, Way] = field(default_factory=dict)
    is_easy: bool = True
    """Whether its steps do nothing but move, and nothing on the map can block them."""
    is_multi_step: bool = False
    """Whether a place that can be reached may take more than one step."""

    @property
    def target(self) -> Term:
        return substitute(self.origin, {FROM: TO})

    @property
    def call(self) -> Term:
        verb = "goTo" if self.is_multi_step else "stepTo"
        return make(f"{verb}_{self.name}", *arguments(self.target))

    @property
    def reach(self) -> tuple[Term, ...]:
        """The goals that hold where `TO` can be reached from `FROM`, or is the same place."""
        if not self.has_map:
            return tuple(goal for way in self.ways.values() for goal in way.route)
        return (self.about("canGo" if self.is_multi_step else "canStep", FROM, TO),)

    @property
    def has_map(self) -> bool:
        """Whether steps follow links such as `road(From, To)`, and cannot go just anywhere."""
        routes = [way.route for way in self.ways.values()]
        links = [goal for goal in routes[0] if key_of(goal)[0] != "\\=="]
        return len(routes) > 1 or any(len(variables(goal)) > 1 for goal in links)

    @property
    def entry(self) -> list[Literal]:
        """What every step needs of its destination alone, such as `clear(To)`."""
        first, *others = (way.passage for way in self.ways.values())
        common = [g for g in first if variables(g) == (TO,) and all(g in way for way in others)]
        return [need for need in map(as_literal, common) if need]

    @property
    def distance(self) -> Term:
        return self.about("stepsApart", FROM, TO, STEPS)

    @property
    def each_distance(self) -> Term:
        """The goal that tries the distances of the map, from the least."""
        return make(f"nearestFirst_{self.name}", STEPS)

    def background(self) -> list[Clause]:
        if not self.has_map:
            return []
        (reach,), step = self.reach, self.about("oneStep", FROM, TO)
        stay = Clause(substitute(reach, {TO: FROM}))
        if not self.is_multi_step:
            return [stay, *(Clause(reach, way.route) for way in self.ways.values())]
        keys = [make("/", *key_of(goal)) for goal in (self.distance, step)]
        return [
            *(Clause(step, way.route) for way in self.ways.values()),
            declaration("distances", *keys),
            Clause(self.each_distance, (self.distance,)),
            stay,
            Clause(reach, (self.distance,)),
        ]

    def values(self, step: GroundStep) -> dict[Var, Term]:
        """What a ground step of this mover gives to the mover's variables."""
        return {new: step.values[old] for old, new in self.ways[step.operator].names.items()}

    def thing(self, atom: Term) -> Term | None:
        """What an atom locates: `at(truck1, town2)` gives `at(truck1, From)`. None for others."""
        if not isinstance(atom, Struct) or atom.name != Literal(self.origin).predicate:
            return None
        pairs = zip(arguments(self.origin), atom.args, strict=True)
        return make(atom.name, *(FROM if own == FROM else arg for own, arg in pairs))

    def about(self, relation: str, *places: Term) -> Term:
        """A relation over places. It names the thing only if routes differ from thing to thing."""
        used = variables(*(goal for way in self.ways.values() for goal in way.route))
        things = [arg for arg in arguments(self.origin) if arg != FROM and arg in used]
        return make(f"{relation}_{self.name}", *things, *places)
