"""A rule during regression: which of its variables are unified, and which must differ."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from relift.logic.names import free_name
from relift.logic.terms import Term, Var, arguments, key_of, make, substitute, variables
from relift.planning.movers import STEPS
from relift.planning.operators import renamed
from relift.tasks.pddl.model import ANY_TYPE, IS_A, Domain, Literal, Problem, is_a


class RuleDraft:
    """`values` gives the object that each variable stood for in the example, from `problem`."""

    def __init__(
        self, head: Term, values: Mapping[Var, Term], domain: Domain, problem: Problem
    ) -> None:
        self.statics: list[Term] = []
        self._clashes: list[tuple[Literal, Literal]] = []
        self.actions: list[Term] = []
        self._head, self._values, self._domain, self._problem = head, values, domain, problem
        self._facts = set(problem.static)
        self._same: dict[Var, Term] = {}

    def ground(self, literal: Literal) -> Literal:
        return renamed(literal, self._values)

    def find(self, term: Term) -> Term:
        while isinstance(term, Var) and term in self._same:
            term = self._same[term]
        return term

    def unify(self, one: Literal, other: Literal) -> None:
        """Unify two literals. Each pair of terms keeps its constant, or else its parameter."""
        head = arguments(self._head)
        for pair in zip(arguments(one.atom), arguments(other.atom), strict=True):
            kept, lost = sorted(map(self.find, pair), key=lambda t: (type(t) is Var, t not in head))
            if isinstance(lost, Var) and lost != kept:
                self._same[lost] = kept

    def keep_apart(self, pairs: Iterable[tuple[Literal, Literal]]) -> None:
        """Require that the literals of each pair differ, with a test where they could be equal."""
        self._clashes += [pair for pair in pairs if self.differences(*pair)]

    def differences(self, one: Literal, other: Literal) -> list[tuple[Term, Term]]:
        """The arguments in which two literals differ, if they have one predicate and sign."""
        if (one.predicate, one.positive) != (other.predicate, other.positive):
            return []
        sides = (map(self.find, arguments(literal.atom)) for literal in (one, other))
        return [(a, b) for a, b in zip(*sides, strict=True) if a != b]

    def finished(self, goals: Sequence[Term]) -> tuple[tuple[Term, ...], Callable[[Term], Term]]:
        """A rule's conditions, and the function that writes any term with the rule's names.

        Drafts that differ only in their variables give the same result.
        """
        same = {variable: self.find(variable) for variable in self._same}
        statics = [substitute(goal, same) for goal in self.statics]
        goals = [*(substitute(goal, same) for goal in goals), *statics, *self._separations(statics)]
        goals += [make("==", own, same[own]) for own in variables(self._head) if own in same]
        implied = self._implied_types([self._head, *goals])
        goals = [goal for goal in goals if goal not in implied]
        found = variables(*(substitute(action, same) for action in self.actions), *goals)
        names = _readable_names(found, (*variables(self._head), STEPS))
        conditions = sorted({substitute(goal, names) for goal in goals}, key=str)
        return tuple(conditions), lambda term: substitute(substitute(term, same), names)

    def _separations(self, statics: Sequence[Term]) -> Iterator[Term]:
        ranges, values = cache(partial(self._range, statics)), self._values
        for one, other in self._clashes:
            pairs = self.differences(one, other)
            if all(ranges(a) & ranges(b) for a, b in pairs):
                apart = [(a, b) for a, b in pairs if substitute(a, values) != substitute(b, values)]
                yield from (make("\\==", *sorted(pair, key=str)) for pair in apart[:1])

    def _range(self, statics: Sequence[Term], term: Term) -> set[Term]:
        """The problem's objects that pass the static tests about one term alone."""
        if not isinstance(term, Var):
            return {term}
        items: set[Term] = set(self._problem.objects[ANY_TYPE])
        for goal in statics:
            if term in arguments(goal) and variables(goal) == (term,):
                name = key_of(goal)[0]
                if name == IS_A:
                    items.intersection_update(self._problem.objects[str(arguments(goal)[1])])
                elif name in self._domain.predicates:
                    items = {x for x in items if substitute(goal, {term: x}) in self._facts}
        return items

    def _implied_types(self, goals: Sequence[Term]) -> set[Term]:
        """The redundant type tests: of a constant, or of a type that a predicate implies."""
        types, wider = self._domain.predicates, self._domain.supertypes
        of_constants = (g for g in goals if key_of(g)[0] == IS_A and not variables(g))
        return {
            is_a(arg, wide)
            for goal in goals
            if key_of(goal)[0] in types
            for arg, type_name in zip(arguments(goal), types[key_of(goal)[0]], strict=True)
            for wide in wider[type_name]
        }.union(of_constants)


def _readable_names(found: Sequence[Var], fixed: Sequence[Var]) -> dict[Var, Var]:
    """Names after the domain's own parameters, numbered where they would be the same."""
    names = {variable: variable for variable in fixed}
    for variable in found:
        if variable not in names:
            stem = "".join(re.findall("[a-z]+", variable.name.lower())).capitalize() or "V"
            names[variable] = Var(free_name(stem, [taken.name for taken in names.values()]))
    return names
