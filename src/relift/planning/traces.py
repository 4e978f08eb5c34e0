"""Lifting a ground plan: objects become variables, and each trip becomes one call of travel.

    load(p, a), drive(a, b), drive(b, c), unload(p, c)
    goTo_at(L1), load(P1, L2), goTo_at(L3), unload(P2, L4)

The second line is the trace of the first. Its steps share no variable: regression joins them. The
truck was already at `a`, but gets an empty trip there, so that the rule fits any starting place.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from relift.logic.terms import Term, Var, arguments, substitute, variables
from relift.planning.ground_problem import GroundProblem, GroundStep
from relift.planning.movers import FROM, TO, Mover
from relift.planning.operators import Disjunct, LiftedEffect, renamed
from relift.tasks.pddl.model import Literal


class LiftedStep(NamedTuple):
    """An action or a trip, over fresh variables. A trip's first need is its starting place."""

    action: Term
    condition: Disjunct
    results: tuple[LiftedEffect, ...]
    mover: Mover | None = None
    names: Mapping[Var, Var] = {}
    """The fresh variable that stands for each of the mover's own."""


class Trace(NamedTuple):
    """A lifted plan that achieves `goal` from `facts`, a state of one problem."""

    problem: int
    facts: frozenset[Term]
    goal: Literal
    moves: tuple[LiftedStep, ...]
    values: Mapping[Var, Term]
    """The object that each variable of the moves stood for."""


class _Trip(NamedTuple):
    """One thing's travel from `values[FROM]` to `values[TO]`, in any number of steps."""

    mover: Mover
    values: dict[Var, Term]

    @property
    def arrival(self) -> Term:
        return substitute(self.mover.target, self.values)

    @property
    def thing(self) -> Term | None:
        return self.mover.thing(self.arrival)


class Tracer:
    """Turns the plans of one problem into traces."""

    def __init__(self, number: int, problem: GroundProblem, movers: Sequence[Mover]) -> None:
        self._number = number
        self._movers = {operator: mover for mover in movers for operator in mover.ways}
        self._unhindered = [mover for mover in movers if not mover.condition.needs]
        self._things = {(trip.mover, trip.thing) for trip in map(self._trip, problem.steps) if trip}

    def trace(self, facts: frozenset[Term], goal: Literal, plan: Sequence[GroundStep]) -> Trace:
        lifter = _Lifter()
        parts = self._with_trips_deferred(self._needed_parts(plan, goal))
        moves = [lifter.travel(p) if isinstance(p, _Trip) else lifter.act(p) for p in parts]
        return Trace(self._number, facts, goal, tuple(moves), lifter.values)

    def _trip(self, step: GroundStep) -> _Trip | None:
        mover = self._movers.get(step.operator)
        return _Trip(mover, mover.values(step)) if mover else None

    def _needed_parts(self, plan: Sequence[GroundStep], goal: Literal) -> list[GroundStep | _Trip]:
        """The steps that the goal depends on, with those that only move something as trips.

        A move stays an ordinary action if a later step needs one of its side effects, or if it is
        the last step into a place that is hard to enter, since that is the skill being learned.
        A side effect does not count if it only restores what the same traveller undid: a robot
        that leaves a cell makes it clear again, but the cell was clear before the robot came.
        """
        wanted: dict[Literal, Term | None] = {goal: None}
        """The literals that later steps need, each with what that step moves, if anything."""
        parts: list[GroundStep | _Trip] = []
        for place, step in reversed(list(enumerate(plan))):
            trip = self._trip(step)
            made = {c.literal: wanted.pop(c.literal) for c in step.changes if c.literal in wanted}
            if trip and not trip.mover.is_easy:
                taken = self._undone_by_travel(plan[:place], trip.thing)
                wanted.update({need: made.pop(need) for need in list(made) if need in taken})
            if not made:
                continue
            if trip and (parts or trip.mover.is_easy):
                made.pop(Literal(trip.arrival), None)
                if all(thing == trip.thing for thing in made.values()):
                    needs = Literal(trip.mover.origin), *trip.mover.condition.needs
                    wanted.update({renamed(need, trip.values): None for need in needs})
                    parts.append(trip)
                    continue
            conditions = [need for change in step.changes for need in change.conditions]
            wanted.update(dict.fromkeys([*step.needs, *conditions], trip and trip.thing))
            parts.append(step)
        return parts[::-1]

    def _undone_by_travel(self, steps: Sequence[GroundStep], thing: Term | None) -> set[Literal]:
        """The literals that a thing's moves made false, apart from where the thing was."""
        own = [(step, trip) for step in steps if (trip := self._trip(step)) and trip.thing == thing]
        changes = [(change.literal, trip) for step, trip in own for change in step.changes]
        return {literal.opposite for literal, trip in changes if not trip.mover.thing(literal.atom)}

    def _with_trips_deferred(
        self, parts: Sequence[GroundStep | _Trip]
    ) -> Iterator[GroundStep | _Trip]:
        """Join each thing's trips, and put them just before the action that needs the thing there.

        An action whose thing is already in place gets an empty trip, unless it only moves that
        thing out of the way.
        """
        waiting: list[_Trip] = []
        for part in parts:
            if isinstance(part, _Trip):
                traveller = part.mover, part.thing
                for earlier in [w for w in waiting if (w.mover, w.thing) == traveller]:
                    waiting.remove(earlier)
                    part.values[FROM] = earlier.values[FROM]
                waiting.append(part)
                continue
            due = [trip for trip in waiting if trip.mover.condition.needs or _serves(trip, part)]
            waiting = [trip for trip in waiting if trip not in due]
            yield from due
            placed = [trip.arrival for trip in due]
            if part is not parts[-1] and (own := self._trip(part)) and not own.mover.is_easy:
                placed.append(substitute(own.mover.origin, own.values))
            for need in part.needs:
                if need.positive and need.atom not in placed:
                    yield from self._empty_trip(need.atom)
            yield part
        yield from waiting

    def _empty_trip(self, atom: Term) -> list[_Trip]:
        """A trip that stays in place, if the atom says where some movable thing is."""
        for mover in self._unhindered:
            if (mover, mover.thing(atom)) in self._things:
                values = dict(zip(variables(mover.target), arguments(atom), strict=True))
                return [_Trip(mover, {**values, FROM: values[TO]})]
        return []


class _Lifter:
    """Makes steps that share no variable, and records the object behind each variable."""

    def __init__(self) -> None:
        self.values: dict[Var, Term] = {}
        self._serials = count()

    def travel(self, trip: _Trip) -> LiftedStep:
        mover = trip.mover
        needs = Literal(mover.origin), *mover.condition.needs
        case = Disjunct((), needs, (*mover.condition.statics, *mover.reach))
        own = variables(mover.target, *case.statics, *(need.atom for need in needs))
        names = self._fresh(own, trip.values)
        result = LiftedEffect(renamed(Literal(mover.target), names))
        call = substitute(mover.call, names)
        return LiftedStep(call, case.renamed(names), (result,), mover, names)

    def act(self, step: GroundStep) -> LiftedStep:
        case, results = step.operator.precondition, []
        names = self._fresh(variables(*case.variables, *case.statics, *case.tests), step.values)
        for change in step.changes:
            literal, condition = change.result
            own = [v for v in variables(*condition.statics, *condition.tests) if v not in names]
            inner = names | self._fresh(own, change.values)
            results.append(LiftedEffect(renamed(literal, inner), condition.renamed(inner)))
        action = substitute(step.operator.action, names)
        return LiftedStep(action, case.renamed(names), tuple(results))

    def _fresh(self, own: Sequence[Var], given: Mapping[Var, Term]) -> dict[Var, Var]:
        names = {variable: Var(f"{variable.name} {next(self._serials)}") for variable in own}
        self.values.update({new: given[old] for old, new in names.items() if old in given})
        return names


def _serves(trip: _Trip, step: GroundStep) -> bool:
    """Whether a step depends on where the trip's thing is."""
    needs = [*step.needs, *(need for change in step.changes for need in change.conditions)]
    return any(trip.mover.thing(need.atom) == trip.thing for need in needs)
