"""The join planner: the order in which the goals of a conjunction are proved.

It takes the cheapest goal next, and the caller says what a goal costs. `Agenda` counts only that
goal's cost, which is quick enough for thousands of goals. `best_order` also looks ahead to the
goals that follow, and suits the short rules that are run very often.
"""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import or_

from relift.graphs import reachable
from relift.logic.goals import BUILT_IN, exported
from relift.logic.terms import Term, Var, conjunction, key_of, make, variables

Cost = Callable[[Term, Collection[Var]], float]
"""The cost of proving a goal while some variables are still free."""

PASSING = 0.7
"""The share of bindings that are expected to pass a test."""
BREADTH = 3
"""How many goals `best_order` considers for each place, beside the best connected."""


def tests_first(goal: Term, free: Collection[Var]) -> float:
    """A cost that needs no facts: tests, then joins on a bound variable, then all other goals."""
    is_new = [variable in free for variable in exported(goal)]
    return any(is_new) and 1 + all(is_new)


class Agenda:
    """The goals that are still to be proved. Without a `cost`, they keep their written order.

    A variable is `in` it if one of those goals reads it, or if it is read `later`.
    """

    def __init__(
        self,
        goals: Sequence[Term],
        bound: Container[Var] = (),
        cost: Cost | None = None,
        later: Container[Var] = (),
    ) -> None:
        self._goals, self._cost, self._later = goals, cost, later
        self._reads = list(map(variables, goals))
        self._costs: dict[int, float] = dict.fromkeys(range(len(goals)), 0)
        """By its place, each goal that is left."""
        self._readers: dict[object, set[int]] = {}
        self._tried = -1
        for place, reads in enumerate(self._reads):
            for variable in reads:
                self._readers.setdefault(variable, set()).add(place)
        self._rate(self._costs, bound)

    def __len__(self) -> int:
        return len(self._costs)

    def __contains__(self, variable: object) -> bool:
        """The goal that is being tried does not count."""
        places = self._readers.get(variable, ())
        return len(places) > (self._tried in places) or variable in self._later

    def candidates(self) -> Iterator[Term]:
        """The goals that may come next, cheapest first. Stop at the one that is to be taken."""
        costs = self._costs
        for place in sorted(costs, key=costs.__getitem__) if self._cost else [self._tried + 1]:
            self._tried = place
            yield self._goals[place]

    def take(self, bound: Container[Var], new: Iterable[Var]) -> None:
        """Remove the last candidate, which has added the `new` variables to the `bound` ones."""
        del self._costs[self._tried]
        for variable in self._reads[self._tried]:
            self._readers[variable].remove(self._tried)
        self._rate((place for own in new for place in self._readers.get(own, ())), bound)

    def _rate(self, places: Iterable[int], bound: Container[Var]) -> None:
        if self._cost:
            for place in set(places):
                free = [variable for variable in self._reads[place] if variable not in bound]
                self._costs[place] = self._cost(self._goals[place], free)


def best_order(
    goals: Sequence[Term], known: Iterable[Var], outputs: Collection[Var], cost: Cost
) -> tuple[Term, ...]:
    """The goals in the order that is expected to fail soonest if there is no solution.

    The cost of a goal is its expected number of answers. Parts that share no free variable are
    solved once each, and not in every combination.
    """
    goals, known = list(dict.fromkeys(goals)), set(known)
    atoms = (goal for goal in goals if key_of(goal) not in BUILT_IN)
    free = [variable for variable in variables(*atoms) if variable not in known]
    return _Lookahead(goals, free, outputs, cost).goals()


class _Lookahead:
    """Dynamic programming over parts: sets of free variables that goals link, as bit masks."""

    def __init__(
        self, goals: list[Term], free: list[Var], outputs: Collection[Var], cost: Cost
    ) -> None:
        self._cost, self._free = cost, free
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
        sizes = {goal: self._cost(goal, free) for goal, mask in self._masks.items() if mask & part}
        starts: dict[int, Term] = {}
        for goal in sorted(sizes, key=sizes.__getitem__):
            starts.setdefault(self._masks[goal] & part, goal)
        costs = []
        widest = max(starts.items(), key=lambda start: self._cut(start[0], part))
        for mask, goal in dict([*list(starts.items())[:BREADTH], widest]).items():
            below = sum(self._best(smaller)[0] for smaller in self._parts(part & ~mask))
            passing = PASSING ** len(self._tests(goal, part))
            costs.append((sizes[goal] * (1 + passing * below), goal))
        return min(costs, key=lambda cost: cost[0])

    def _cut(self, mask: int, part: int) -> int:
        """How many goals of a part use one of the variables in `mask`."""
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


def linked(goals: Sequence[Term], seeds: Iterable[Var], known: Collection[Var] = ()) -> list[Term]:
    """The goals that are tied to some variables through others that are not `known`."""
    sets = [variables(goal) for goal in goals]
    reached = reachable(seeds, lambda v: (w for s in sets if v in s for w in s if w not in known))
    return [goal for goal in goals if not set(reached).isdisjoint(variables(goal))]
