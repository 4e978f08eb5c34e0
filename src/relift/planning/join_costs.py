"""The cost of a goal in a join, estimated so that rules stay quick on far larger problems."""

import math
from collections.abc import Collection
from functools import cache

import numpy as np

from relift.logic.goals import BUILT_IN
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Key, Term, Var, arguments, key_of

GROWTH = 3
"""A goal with n answers in the training problems is expected to have n to this power later."""
DERIVED_ANSWERS = 30.0
"""The answers expected of a derived predicate, for each argument that is free."""


class ExpectedAnswers:
    """A `Cost` for the join planner, from the facts of the `given` predicates in some `states`.

    `maps` are the derived predicates that need a value in every place but the last.
    """

    def __init__(self, states: States, given: Collection[Key], maps: Collection[Key]) -> None:
        self._tables = {**states.world.facts, **states.facts}
        self._given, self._maps = given, maps
        self._counted = cache(self._count)

    def __call__(self, goal: Term, free: Collection[Var]) -> float:
        key, args = key_of(goal), arguments(goal)
        if key in BUILT_IN or (key in self._maps and any(arg in free for arg in args[:-1])):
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
