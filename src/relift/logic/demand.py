"""Deriving only the part of a recursive relation that a query's inputs ask about.

This is the magic-set rewriting of Bancilhon, Maier, Sagiv and Ullman (1986). A call such as
`linked(X, Input)` goes to a copy of the rules, in which each first checks that its head is wanted.
A closure over n objects can have n * n facts, of which one call reads at most n.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from relift.arrays import Floats, Ints
from relift.logic.background import Background
from relift.logic.compiler import Unbound
from relift.logic.goals import BUILT_IN, called, with_leaves
from relift.logic.relations import Relation
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Clause, Key, Struct, Term, Var, arguments, key_of, make


class Demand:
    """Conjunctions over some inputs, with their recursive calls narrowed where that is possible."""

    def __init__(
        self, background: Background, bodies: Sequence[Sequence[Term]], inputs: Sequence[Term]
    ) -> None:
        self.background = background
        self._asked: dict[Key, list[list[Term]]] = {}
        """For each predicate that says what is wanted, the arguments that the calls give it."""
        self._inputs = list(inputs)
        self.bodies = [list(self._rewritten(body)) for body in bodies]

    def view(self, states: States, owners: Ints, values: Floats) -> States:
        """The states, with a `wanted` fact for each call that these rows of inputs will make."""
        if not self._asked:
            return states
        facts = {}
        for key, calls in self._asked.items():
            parts = [[owners, *(self._column(arg, values) for arg in args)] for args in calls]
            rows = np.concatenate([np.column_stack(part) for part in parts])
            facts[key] = rows[np.argsort(rows[:, 0], kind="stable")]
        return states.with_facts(facts)

    def _column(self, arg: Term, values: Floats) -> Floats:
        if isinstance(arg, Var):
            return values[:, self._inputs.index(arg)]
        return np.full(len(values), encode(arg))

    def _rewritten(self, body: Sequence[Term]) -> Iterator[Term]:
        known: dict[Term, Term] = {term: term for term in self._inputs}
        for goal in body:
            yield with_leaves(goal, lambda leaf: self._narrowed(leaf, known))
            for part in arguments(goal) if key_of(goal) == (",", 2) else [goal]:
                match part:
                    case Struct("=", (Var() as alias, other)) if other in known:
                        known.setdefault(alias, known[other])

    def _narrowed(self, goal: Term, known: dict[Term, Term]) -> Term:
        key, args = key_of(goal), arguments(goal)
        places = [i for i, arg in enumerate(args) if arg in known or not isinstance(arg, Var)]
        if key in BUILT_IN or not places or not self._add_copy(key, places):
            return goal
        wanted = _wanted(goal, places)
        given = [known.get(arg, arg) for arg in arguments(wanted)]
        self._asked.setdefault(key_of(wanted), []).append(given)
        return _copy(goal, places)

    def _add_copy(self, key: Key, places: list[int]) -> bool:
        """Define the relation's copy for calls that give these arguments, if it can have one."""
        if not (rules := _narrowable_rules(self.background, key)):
            return False
        copy, wanted = (key_of(form(rules[0].head, places)) for form in (_copy, _wanted))
        if copy not in self.background.predicates:
            clauses = tuple(new for rule in rules for new in self._magic_rules(rule, places))
            extended = Background(clauses, frozenset([wanted]), parent=self.background)
            try:
                extended.definition(copy)
            except Unbound:
                return False
            self.background = extended
        return True

    def _magic_rules(self, rule: Clause, places: list[int]) -> Iterator[Clause]:
        """The rule for the copy, and a rule for what each of its recursive calls wants in turn."""
        key, guard = key_of(rule.head), _wanted(rule.head, places)
        body = [_copy(goal, places) if key_of(goal) == key else goal for goal in rule.body]
        yield rule._replace(head=_copy(rule.head, places), body=(guard, *body))
        joins = [goal for goal in rule.body if key_of(goal) != key and self._is_table(goal)]
        for goal in rule.body:
            if key_of(goal) == key and (wanted := _wanted(goal, places)) != guard:
                yield rule._replace(head=wanted, body=(guard, *joins))

    def _is_table(self, goal: Term) -> bool:
        """Whether a goal has finitely many answers. Arithmetic could ask for ever more numbers."""
        key = key_of(goal)
        return key not in BUILT_IN and isinstance(self.background.definition(key), Relation)


def _narrowable_rules(background: Background, key: Key) -> list[Clause]:
    """The rules of a changing relation between objects that plainly calls itself, or else none."""
    relation, home = background.definition(key), background.home_of(key)
    if not isinstance(relation, Relation) or not relation.stratum or relation.static or key[1] < 2:
        return []
    if relation.stratum.relations != [relation] or key in home.keep or key in home.changing:
        return []
    rules = home.rules[key]
    calls = [goal for rule in rules for goal in rule.body if key in called(goal)]
    is_plain = all(key_of(goal) == key for goal in calls) and key not in home.static
    return rules if calls and is_plain else []


def _copy(goal: Term, places: list[int]) -> Term:
    return make(f"{key_of(goal)[0]} given {places}", *arguments(goal))


def _wanted(goal: Term, places: list[int]) -> Term:
    name, arity = key_of(goal)
    return make(f"{name}/{arity} wanted {places}", *(arguments(goal)[place] for place in places))
