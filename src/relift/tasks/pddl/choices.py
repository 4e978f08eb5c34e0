"""Choosing literals that meet a goal which can be met in many ways, as with `or` and `exists`.

Rules see goals as `goal_` facts, so they pursue the chosen literals like any others.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from relift.errors import ReliftError
from relift.logic.terms import Term, arguments, conjuncts, key_of, operands, substitute
from relift.logic.vocabulary import Vocabulary
from relift.tasks.pddl.checker import Binding, PlainState
from relift.tasks.pddl.grounding import Grounder
from relift.tasks.pddl.model import Domain, Literal, Problem, in_running_order
from relift.tasks.pddl.simulator import first_states

MAX_TRIES = 50_000
"""About so many bindings of quantified variables are compared in all."""

Witness = tuple[Literal, ...] | None
"""Literals that are enough for a goal, or None if there are none."""


def with_choices(problem: Problem, domain: Domain, vocabulary: Vocabulary) -> Problem:
    if not problem.other_goals:
        return problem
    try:
        possible = set(Grounder(domain, vocabulary).atoms(first_states([problem])))
    except ReliftError:
        possible = None
    chooser = _Chooser(domain, problem, possible)
    for goal in problem.other_goals:
        chooser.take(chooser.way(conjuncts(goal), {}, True) or ())
    return replace(problem, chosen=tuple(chooser.taken)[len(problem.goals) :])


class _Chooser:
    """`possible` has the atoms that might ever hold, unless they are too many to list."""

    def __init__(self, domain: Domain, problem: Problem, possible: Collection[Term] | None) -> None:
        self.taken: dict[Literal, None] = {}
        self._domain, self._possible = domain, possible
        self._start = PlainState(domain, problem)
        self._tries = MAX_TRIES
        self._share = 1 + MAX_TRIES // 4 // len(problem.other_goals)
        uses = Counter(slot for atom in problem.start for slot in _slots(atom))
        self._single = {s[:2] for s in uses} - {s[:2] for s, count in uses.items() if count > 1}
        self._holders: dict[tuple[Term, ...], Literal] = {}
        self.take(problem.goals)

    def take(self, literals: Sequence[Literal]) -> None:
        self.taken.update(dict.fromkeys(literals))
        self._holders.update(self._claims(literals))

    def way(self, goals: Sequence[Term], binding: Binding, truth: bool) -> Witness:
        """Literals that make a conjunction true for some binding, or else false for every one."""
        changing = [goal for goal in goals if self._domain.changes(goal)]
        fixed = in_running_order(goal for goal in goals if goal not in changing)
        bindings = self._start.solutions(fixed, binding)
        if truth:
            as_it_is = islice(self._start.solutions(goals, binding), 1)
            bindings = chain(as_it_is, islice(bindings, self._share))
        parts = ([self._part(g, b, truth) for g in changing] for b in self._counted(bindings))
        return self._best(map(_all, parts)) if truth else _all(map(self._best, parts))

    def _counted(self, bindings: Iterable[Binding]) -> Iterator[Binding]:
        """Once the tries are spent, only the first binding is looked at."""
        for binding in bindings:
            yield binding
            self._tries -= 1
            if self._tries < 0:
                return

    def _part(self, goal: Term, binding: Binding, truth: bool) -> Witness:
        name = key_of(goal)[0]
        if name == "\\+":
            return self.way(conjuncts(arguments(goal)[0]), binding, not truth)
        if name == ";":
            ways = [self.way(conjuncts(part), binding, truth) for part in operands(goal, ";")]
            return self._best(ways) if truth else _all(ways)
        atom = substitute(goal, binding)
        is_hopeless = truth and self._possible is not None and atom not in self._possible
        return None if is_hopeless else (Literal(atom, truth),)

    def _best(self, ways: Iterable[Witness]) -> Witness:
        return min((way for way in ways if way is not None), key=self._cost, default=None)

    def _cost(self, way: tuple[Literal, ...]) -> tuple[int, ...]:
        """Lower is better. In order of weight, it counts the literals that:

        contradict a goal, repeat an argument, compete with a goal for a slot (`at(p, a)` against
        `at(p, b)`), do not hold yet, and are negative.
        """
        new = [literal for literal in way if literal not in self.taken]
        own: dict[tuple[Term, ...], Literal] = {}
        rivals = [
            own.setdefault(slot, self._holders.get(slot, literal)) != literal
            for slot, literal in self._claims(new)
        ]
        return (
            sum(literal.opposite in self.taken or literal.opposite in way for literal in new),
            sum(len(set(args := arguments(literal.atom))) < len(args) for literal in new),
            sum(rivals),
            sum((literal.atom in self._start.facts) != literal.positive for literal in new),
            sum(not literal.positive for literal in new),
        )

    def _claims(self, literals: Sequence[Literal]) -> Iterator[tuple[tuple[Term, ...], Literal]]:
        """The slots that literals fill, of those that have one value each at the start."""
        for literal in literals:
            for slot in _slots(literal.atom) if literal.positive else ():
                if slot[:2] in self._single:
                    yield slot, literal


def _all(ways: Iterable[Witness]) -> Witness:
    literals: dict[Literal, None] = {}
    for way in ways:
        if way is None:
            return None
        literals.update(dict.fromkeys(way))
    return tuple(literals)


def _slots(atom: Term) -> list[tuple[Term, ...]]:
    """Each place of an atom as a slot: the predicate, the place, and the other arguments."""
    name, args = key_of(atom)[0], arguments(atom)
    return [(name, place, *args[:place], *args[place + 1 :]) for place in range(len(args))]
