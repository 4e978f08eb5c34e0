"""The goals of a conjunction that are still to be compiled, and the order to try them in."""

from collections.abc import Container, Iterable, Iterator, Sequence

from relift.logic.goals import exported
from relift.logic.terms import Term, Var, variables


class Agenda:
    """It contains each variable that its goals read, or that is read `later`."""

    def __init__(self, goals: Sequence[Term], later: Container[Var]) -> None:
        self._goals = goals
        self._later = later
        self._reads = list(map(variables, goals))
        self._costs = dict.fromkeys(range(len(goals)), 0)
        """By its place, each goal that is left."""
        self._readers: dict[object, set[int]] = {}
        self._taken = -1
        for place, reads in enumerate(self._reads):
            for variable in reads:
                self._readers.setdefault(variable, set()).add(place)

    def __len__(self) -> int:
        return len(self._costs)

    def __contains__(self, variable: object) -> bool:
        """The goal that is being tried does not count."""
        places = self._readers.get(variable, ())
        return len(places) > (self._taken in places) or variable in self._later

    def as_written(self) -> Iterator[Term]:
        """Try just the next goal."""
        self._taken += 1
        yield self._goals[self._taken]

    def cheapest_first(self) -> Iterator[Term]:
        """Try each goal that is left."""
        for place in sorted(self._costs, key=self._costs.__getitem__):
            self._taken = place
            yield self._goals[place]

    def remove_tried(self) -> None:
        del self._costs[self._taken]
        for variable in self._reads[self._taken]:
            self._readers[variable].remove(self._taken)

    def rate(self, bound: Container[Var], new: Iterable[Var] | None = None) -> None:
        """Work out the cost of every goal, or of those that read some newly bound variables.

        Tests come first, then joins on a bound variable, and then goals that start afresh.
        """
        changed = self._costs if new is None else {p for v in new for p in self._readers.get(v, ())}
        for place in changed:
            has_value = [variable in bound for variable in exported(self._goals[place])]
            self._costs[place] = 0 if all(has_value) else 1 if any(has_value) else 2
