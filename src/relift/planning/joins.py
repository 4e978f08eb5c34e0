"""The order of a rule's goals, chosen so that it stays quick on problems a hundred times larger."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import or_

import numpy as np

from relift.graphs import reachable
from relift.logic.goals import BUILT_IN
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Key, Term, Var, arguments, conjunction, key_of, make, variables

GROWTH = 3
"""A goal with n answers in the training problems is expected to have n to this power later."""
DERIVED_ANSWERS = 30.0
"""The answers expected of a derived predicate, for each argument that is free."""
PASSING = 0.7
"""The share of bindings that are expected to pass a test."""
BREADTH = 3
"""How many goals are considered for each place in the order, beside the best connected."""


def linked(goals: Sequence[Term], seeds: Iterable[Var], known: Collection[Var] = ()) -> list[Term]:
    """The goals that are tied to some variables through others that are not `known`."""
    sets = [variables(goal) for goal in goals]
    reached = reachable(seeds, lambda v: (w for s in sets if v in s for w in s if w not in known))
    return [goal for goal in goals if not set(reached).isdisjoint(variables(goal))]


class JoinPlanner:
    """It counts the answers of the `given` predicates in some `states`.

    `maps` are the derived predicates that need a value in every place but the last.
    """

    def __init__(self, states: States, given: Collection[Key], maps: Collection[Key]) -> None:
        self._tables = {**states.world.facts, **states.facts}
        self._given, self._maps = given, maps
        self._counted = cache(self._count)

    def order(
        self, goals: Sequence[Term], known: Iterable[Var], outputs: Collection[Var]
    ) -> tuple[Term, ...]:
        """The goals in the order that is expected to fail soonest if there is no solution.

        Parts that share no free variable are solved once each, and not in every combination.
        """
        goals = list(dict.fromkeys(goals))
        free = [v for v in variables(*filter(_generates, goals)) if v not in set(known)]
        return _Join(self, goals, free, outputs).goals()

    def answers(self, goal: Term, free: Collection[Var]) -> float:
        """How many answers a goal is expected to have, when some variables have no value yet."""
        key, args = key_of(goal), arguments(goal)
        if not _generates(goal) or (key in self._maps and any(arg in free for arg in args[:-1])):
            return math.inf
        if key not in self._given:
            return DERIVED_ANSWERS ** sum(arg in free for arg in args)
        places = tuple(arg in free if isinstance(arg, Var) else arg for arg in args)
        return self._counted(key, places)

    def _count(self, key: Key, places: tuple[Term | bool, ...]) -> float:
        """Each place is a constant, or says whether it is free. Large groups count for more."""
        rows = self._tables.get(key, np.empty((0, 1 + key[1])))
        for column, place in enumerate(places, 1):
            if not isinstance(place, bool):
                rows = rows[rows[:, column] == encode(place)]
        columns = [0, *(column for column, place in enumerate(places, 1) if place is False)]
        sizes = np.unique(rows[:, columns], axis=0, return_counts=True)[1]
        return float(sizes @ sizes / len(rows)) ** GROWTH if len(rows) else 1.0


class _Join:
    """Dynamic programming over the sets of free variables that hang together, held as bit masks."""

    def __init__(
        self, planner: JoinPlanner, goals: list[Term], free: list[Var], outputs: Collection[Var]
    ) -> None:
        self._planner, self._free = planner, free
        self._masks = {goal: self._mask(variables(goal)) for goal in goals}
        self._outputs = self._mask(outputs)
        self._best = cache(self._choose)

    def goals(self) -> tuple[Term, ...]:
        tests = [goal for goal, mask in self._masks.items() if not mask]
        return (*tests, *self._solve_parts(self._mask(self._free)))

    def _solve_parts(self, free: int) -> list[Term]:
        parts = sorted(self._parts(free), key=lambda p: (bool(p & self._outputs), self._best(p)[0]))
        goals = []
        for part in parts:
            first = self._best(part)[1]
            rest = part & ~self._masks[first]
            solved = [first, *self._tests(first, part), *self._solve_parts(rest)]
            is_retried = part & self._outputs and part != parts[-1]
            goals += [make("once", conjunction(solved))] if is_retried else solved
        return goals

    def _choose(self, part: int) -> tuple[float, Term]:
        """The least cost of a part, and the goal to start it with."""
        free = [variable for bit, variable in enumerate(self._free) if part >> bit & 1]
        sizes = {
            goal: self._planner.answers(goal, free) for goal, m in self._masks.items() if m & part
        }
        starts: dict[int, Term] = {}
        for goal in sorted(sizes, key=sizes.__getitem__):
            starts.setdefault(self._masks[goal] & part, goal)
        costs = []
        widest = max(starts.items(), key=lambda start: self._cut(start[0], part))
        for mask, goal in dict([*list(starts.items())[:BREADTH], widest]).items():
            below = sum(self._best(smaller)[0] for smaller in self._parts(part & ~mask))
            costs.append(
                (sizes[goal] * (1 + PASSING ** len(self._tests(goal, part)) * below), goal)
            )
        return min(costs, key=lambda cost: cost[0])

    def _cut(self, mask: int, part: int) -> int:
        """How many goals of a part get a value from some variables."""
        return sum(bool(own & mask & part) for own in self._masks.values())

    def _tests(self, first: Term, part: int) -> list[Term]:
        """The other goals of a part that have all their values once the first one has run."""
        rest = part & ~self._masks[first]
        return [
            g for g, mask in self._masks.items() if mask & part and not mask & rest and g != first
        ]

    def _parts(self, free: int) -> Iterator[int]:
        while free:
            part, size = free & -free, 0
            while size < (size := part):
                part = reduce(or_, (mask & free for mask in self._masks.values() if mask & part))
            yield part
            free &= ~part

    def _mask(self, some: Collection[Var]) -> int:
        return sum(1 << bit for bit, variable in enumerate(self._free) if variable in some)


def _generates(goal: Term) -> bool:
    return key_of(goal) not in BUILT_IN
