"""Background knowledge: which predicates exist, and how the derived ones follow from the rest."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from relift.errors import Location, ReliftError, did_you_mean, located
from relift.graphs import reachable
from relift.logic.compiler import Compiler, Unbound
from relift.logic.fixpoint import KEEP_ALL
from relift.logic.goals import BUILT_IN, called
from relift.logic.names import placeholders
from relift.logic.relations import Definition, Index, Observed, Relation, Stratum, Unfolded
from relift.logic.symbols import encode
from relift.logic.terms import (
    Clause,
    Key,
    Term,
    arguments,
    conjuncts,
    key_of,
    key_text,
    make,
    operands,
    variables,
)

MAX_RULE_DEPTH = 60
"""The longest chain of predicates, each defined through the next."""
MAX_ALTERNATIVES = 1024
"""The most plain rules that the disjunctions of one recursive rule may multiply out to."""


@dataclass(frozen=True, eq=False)
class Background:
    """Rules and facts over the predicates that a task provides.

    A predicate whose rules bind their whole head is derived bottom-up, once for each state that a
    query needs it in, and may be recursive. Other rules are unfolded into their callers. Negation
    and aggregation must be stratified. Nothing is compiled until a query asks for it.
    """

    clauses: tuple[Clause, ...] = ()
    changing: frozenset[Key] = frozenset()
    """Predicates whose facts each state gives."""
    static: frozenset[Key] = frozenset()
    """Predicates whose facts the world gives."""
    observed: frozenset[Key] = frozenset()
    """Functions read from the states' values, each with its value as a last argument."""
    unfolded: frozenset[Key] = frozenset()
    """Predicates that are too large to derive whole."""
    keep: Mapping[Key, int] = field(default_factory=dict)
    """Predicates that keep only their least or greatest last argument."""
    distances: Mapping[Key, Key] = field(default_factory=dict)
    """Predicates that count the least steps between two places, each with its single steps."""
    parent: "Background | None" = None
    """The background that this one adds to."""
    _definitions: dict[Key, Definition] = field(default_factory=dict, init=False, repr=False)
    _open: list[Key] = field(default_factory=list, init=False, repr=False)

    @cached_property
    def rules(self) -> dict[Key, list[Clause]]:
        """This background's own clauses, by predicate."""
        rules: dict[Key, list[Clause]] = {}
        for clause in self.clauses:
            with located(clause.where):
                key = key_of(clause.head)
                if key in BUILT_IN or (self.parent and key in self.parent.predicates):
                    raise ReliftError(f"{key_text(key)} already exists, and cannot be redefined")
            rules.setdefault(key, []).append(clause)
        return rules

    @cached_property
    def predicates(self) -> frozenset[Key]:
        inherited = self.parent.predicates if self.parent else frozenset()
        return inherited.union(
            self.rules, self.changing, self.static, self.observed, self.distances
        )

    def home_of(self, key: Key) -> "Background":
        """The background that brings a predicate in: this one, or one that it adds to."""
        return self.parent.home_of(key) if self.parent and key in self.parent.predicates else self

    def rules_behind(self, key: Key) -> list[Clause]:
        """The rules and stated facts of a predicate, and of all that it depends on."""
        keys = reachable([key], lambda caller: self.home_of(caller)._callees.get(caller, []))
        return [rule for own in keys for rule in self.home_of(own).rules.get(own, [])]

    def definition(self, key: Key) -> Definition:
        if key in self._definitions:
            return self._definitions[key]
        if (home := self.home_of(key)) is not self:
            return home.definition(key)
        if key not in self.predicates:
            hint = did_you_mean(key_text(key), sorted(map(key_text, self.predicates)))
            if hint and any(name == key[0] for name, _ in self.predicates):
                hint += " A function's value counts as its last argument."
            raise ReliftError(f"the task has no predicate {key_text(key)}{hint}")
        if len(self._open) > MAX_RULE_DEPTH:
            raise ReliftError(f"rules call each other more than {MAX_RULE_DEPTH} deep")
        self._open.append(key)
        try:
            self._definitions.update(self._define(key))
        finally:
            self._open.pop()
        return self._definitions[key]

    def _define(self, key: Key) -> Mapping[Key, Definition]:
        if key in self.observed:
            return {key: Observed(Relation(key, static=True))}
        for circular in (own for own in self.distances if own in self._reachable(own)):
            raise ReliftError(f"the steps of {key_text(circular)} depend on their own distances")
        if key in self.distances:
            steps = self.definition(self.distances[key])
            if not isinstance(steps, Relation) or key in self.rules:
                raise ReliftError(f"{key_text(key)} takes no rules, and needs steps that bind all")
            return {key: Relation(key, steps.static, steps=steps)}
        if all(map(_is_fact, self.rules.get(key, []))) and key not in self.unfolded:
            return {key: self._given(key)}
        if key in (below := self._reachable(key)):
            return self._derived([other for other in below if key in self._reachable(other)])
        if key not in self.unfolded:
            try:
                return self._derived([key])
            except Unbound:
                if key in self.keep or key in self.changing or key in self.static:
                    raise
        return {key: Unfolded(self.rules[key])}

    def _given(self, key: Key) -> Relation:
        facts = [clause for clause in self.rules.get(key, []) if _is_fact(clause)]
        stated = np.empty((len(facts), key[1]))
        for row, fact in enumerate(facts):
            with located(fact.where):
                stated[row] = [encode(arg) for arg in arguments(fact.head)]
        return Relation(key, key not in self.changing, stated if facts else None)

    @cached_property
    def _callees(self) -> dict[Key, list[Key]]:
        callees = {key: list(dict.fromkeys(_calls(rules))) for key, rules in self.rules.items()}
        return callees | {key: [steps] for key, steps in self.distances.items()}

    def _reachable(self, key: Key) -> list[Key]:
        """The predicates that this one depends on, which include itself if it is recursive."""
        return reachable(self._callees.get(key, []), lambda caller: self._callees.get(caller, []))

    def _derived(self, group: list[Key]) -> dict[Key, Relation]:
        """Compile the rules of predicates that depend on each other, as `fixpoint` runs them."""
        static = not self.changes(group[0])
        own = {key: Relation(key, static) for key in group}
        given: dict[Key, Definition] = {}
        rules = []
        for key in group:
            rules += [rule for rule in self.rules[key] if not _is_fact(rule)]
            if key in self.changing or key in self.static or any(map(_is_fact, self.rules[key])):
                args = placeholders(key[1])
                facts = make(f"given {key[0]}", *args)
                given[key_of(facts)] = self._given(key)
                rules.insert(0, Clause(make(key[0], *args), (facts,)))
        local = given | own
        compiler = Compiler(lambda k: local.get(k) or self.definition(k), max(k[1] for k in group))
        table = []
        wheres: list[Location | None] = []
        for rule in [plain for written in rules for plain in _plain_rules(written, group)]:
            head = own[key_of(rule.head)]
            keep = self.keep.get(head.key, KEEP_ALL)
            triggers = [i for i, goal in enumerate(rule.body) if key_of(goal) in own]
            if not triggers:
                compiler.add_rule(rule, head.tag)
                table.append((0, keep))
            for i in triggers:
                rest = rule._replace(body=rule.body[:i] + rule.body[i + 1 :])
                compiler.add_rule(rest, head.tag, arguments(rule.body[i]))
                table.append((own[key_of(rule.body[i])].tag, keep))
            wheres += [rule.where] * (len(table) - len(wheres))
        needs = tuple(index for index in compiler.needs if index.relation not in own.values())
        indexes = [index for index in compiler.needs if index not in needs]
        indexes += [Index(own[k], (1 << k[1] - (k in self.keep)) - 1) for k in group]
        kept, program = tuple(dict.fromkeys(indexes)), compiler.program()
        stratum = Stratum([*own.values()], program, np.array(table, np.int64), needs, kept, wheres)
        for relation in own.values():
            relation.stratum = stratum
        return own

    def changes(self, key: Key) -> bool:
        """Whether a predicate's facts can differ between the states of one problem."""
        if (home := self.home_of(key)) is not self:
            return home.changes(key)
        return any(
            other in self.changing
            or other in self.observed
            or (self.home_of(other) is not self and self.changes(other))
            for other in (key, *self._reachable(key))
        )


def _is_fact(clause: Clause) -> bool:
    return not clause.body and not variables(clause.head)


def _calls(rules: Iterable[Clause]) -> Iterator[Key]:
    for rule in rules:
        with located(rule.where):
            keys = [key for goal in rule.body for key in called(goal)]
        yield from keys


def _plain_rules(rule: Clause, group: list[Key]) -> Iterator[Clause]:
    """Multiply out the disjunctions that hold a recursive call, so that each call is a goal."""
    choices: list[list[tuple[Term, ...]]] = []
    count = 1
    for goal in rule.body:
        recursive = [key for key in called(goal) if key in group]
        branches = operands(goal, ";")
        if not recursive or key_of(goal) in group:
            choices.append([(goal,)])
        elif len(branches) > 1 and all(key_of(branch) != ("->", 2) for branch in branches):
            parts = [rule._replace(body=conjuncts(branch)) for branch in branches]
            choices.append([plain.body for part in parts for plain in _plain_rules(part, group)])
        else:
            cause = "depends on itself through a negation, an aggregate, a condition or a function"
            raise ReliftError(f"{key_text(recursive[0])} {cause}", rule.where)
        if (count := count * len(choices[-1])) > MAX_ALTERNATIVES:
            cause = f"this rule has more than {MAX_ALTERNATIVES:,} alternatives"
            raise ReliftError(cause, rule.where)
    for parts_chosen in product(*choices):
        yield rule._replace(body=tuple(goal for part in parts_chosen for goal in part))
