"""Options as queries in one task's vocabulary."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from relift.core.options.decision_list import DecisionList
from relift.core.options.model import RANDOM_ACTION, Condition, Option, OptionSet, Rule
from relift.errors import ReliftError, did_you_mean, located
from relift.graphs import reachable
from relift.logic.compiler import Unbound
from relift.logic.goals import BUILT_IN, CONTROL, exported, with_leaves
from relift.logic.modes import FIXED
from relift.logic.query import Bindings, Query
from relift.logic.relations import Relation
from relift.logic.states import States
from relift.logic.symbols import encode, encode_all
from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    Var,
    arguments,
    conjunction,
    disjunction,
    key_of,
    key_text,
    make,
    negation,
    substitute,
    subterms,
    variables,
)
from relift.logic.vocabulary import GOAL_PREFIX, Vocabulary, precondition
from relift.logic.writer import term_text


class CompiledRule(NamedTuple):
    rule: Rule
    query: Query
    """From the option's parameters to the action's arguments."""
    callee: int | None
    """The place of the option that it calls, if it calls one."""
    prefix: tuple[float, ...]
    """What stands before the arguments in a row of codes: the name, if the action is primitive."""
    width: int
    """The number of arguments."""


class Stretch(NamedTuple):
    """Consecutive rules that one kernel call tries. A rule that involves chance stands alone."""

    rules: list[CompiledRule]
    decision_list: DecisionList


class OptionProgram:
    """One option, ready to run. `vocabulary` includes the background of its set."""

    def __init__(self, option: Option, among: OptionSet, vocabulary: Vocabulary) -> None:
        self.option = option
        self._vocabulary = vocabulary
        self._options = among.options
        if (name := key_of(option.head)[0]) in [schema.name for schema in vocabulary.schemas]:
            raise ReliftError(f"{name} is already an action of the task", option.where)
        for start in option.initiations:
            self._query(start, start.body)
        self.terminations = [(end, self._query(end, end.body)) for end in option.terminations]
        self.rules = [self.compile(rule) for rule in option.rules]
        self.stretches = stretches(self.rules)
        queries = [query for _, query in self.terminations] + [rule.query for rule in self.rules]
        read = (need.relation for query in queries for need in query.needs)
        self._derives_from_goals = option.goal is not None and any(
            relation.key in vocabulary.goal_predicates for relation in reachable(read, _inputs)
        )

    def view(self, states: States, given: Bindings) -> tuple[States, Bindings]:
        """Each call's state with that call's goal as its only one, if background rules read it."""
        goal = self.option.goal
        if goal is None or not self._derives_from_goals:
            return states, given
        rows = np.zeros((len(given.states), 1 + len(arguments(goal))))
        rows[:, 0] = owners = np.arange(len(rows))
        columns = dict(zip(self.option.parameters, given.values.T, strict=True))
        for place, arg in enumerate(arguments(goal), 1):
            rows[:, place] = columns[arg] if isinstance(arg, Var) else encode_all([arg])
        goals = {key: np.empty((0, 1 + key[1])) for key in self._vocabulary.goal_predicates}
        goals[key_of(goal_literal(goal))] = rows
        return states.take(given.states).with_facts(goals), Bindings.of(owners, given.values)

    @cached_property
    def types(self) -> tuple[str, ...]:
        """For each parameter, the narrowest type that the modes give it where it is used."""
        option, vocabulary = self.option, self._vocabulary
        parts: list[Rule | Condition] = [*option.initiations, *option.terminations, *option.rules]
        aims = [] if option.goal is None else [goal_literal(option.goal)]
        goals = [goal for part in parts for goal in (*part.body, *aims)]
        terms = list(subterms(conjunction([*goals, *(rule.action for rule in option.rules)])))
        found: dict[Term, str] = {}
        for mode in (*vocabulary.modes, *vocabulary.schemas):
            for term in terms:
                if isinstance(term, Struct) and key_of(term) == (mode.name, len(mode.places)):
                    for arg, place in zip(term.args, mode.places, strict=True):
                        narrower = vocabulary.is_a(place.type, found.get(arg, place.type))
                        if place.role != FIXED and narrower:
                            found[arg] = place.type
        return tuple(found.get(parameter, "") for parameter in option.parameters)

    @cached_property
    def offers(self) -> Query:
        """The parameters of every call that may start in a state, without repeats.

        An option that achieves the task's own kind of goal is offered for the state's goals alone.
        """
        option = self.option
        body, rules = self._entry(option, option.parameters), []
        aim = goal_literal(option.goal or option.head)
        if key_of(aim) in self._vocabulary.goal_predicates:
            body.insert(0, aim)
        bound = [variable for goal in body for variable in exported(goal)]
        for parameter, type_name in zip(option.parameters, self.types, strict=True):
            if parameter not in bound:
                member = make(f"object {parameter.name}", parameter)
                rules += [Clause(member, (s,)) for s in self._sources(parameter, type_name)]
                body.append(member)
        offer = Clause(make("option offered", *option.parameters), tuple(body), option.where)
        background = self._vocabulary.extended([*rules, offer]).background
        return Query(background, [offer.head], outputs=option.parameters)

    def _sources(self, parameter: Var, type_name: str) -> list[Term]:
        """Goals that bind a parameter to each object of its type that some given fact names."""
        sources: dict[Term, None] = {}
        for mode in self._vocabulary.modes:
            relation = self._vocabulary.background.definition(mode.key)
            if isinstance(relation, Relation) and not relation.stratum:
                blanks = [Var(f"#{position}") for position in range(mode.key[1])]
                for blank, place in zip(blanks, mode.places, strict=False):
                    if place.role != FIXED and self._vocabulary.is_a(place.type, type_name):
                        sources[substitute(make(mode.name, *blanks), {blank: parameter})] = None
        if not sources:
            cause = f"nothing says which objects {parameter.name} ranges over"
            raise ReliftError(f"{cause}; add an initiation test that binds it", self.option.where)
        return list(sources)

    def compile(self, rule: Rule) -> CompiledRule:
        """A rule as a query. Tests such as `X \\== Y` move behind the goals that bind X and Y."""
        with located(rule.where):
            callee, required = self._requirements(rule.action)
        free = set(variables(rule.action)).difference(self.option.parameters)
        first, waiting = [], []
        for goal in rule.body:
            binds = exported(goal) if _can_bind(goal) else ()
            if free.difference(binds).isdisjoint(variables(goal)):
                first.append(goal)
                free.difference_update(binds)
            else:
                waiting.append(goal)
        try:
            query = self._query(rule, [*first, *required, *waiting], arguments(rule.action))
        except Unbound:
            query = self._query(rule, [*required, *rule.body], arguments(rule.action))
        name, width = key_of(rule.action)
        return CompiledRule(rule, query, callee, (encode(name),) if callee is None else (), width)

    def _requirements(self, action: Term) -> tuple[int | None, list[Term]]:
        """The option that an action calls, if any, and the goals that hold where it can start."""
        key = key_of(action)
        schemas = [schema.key for schema in self._vocabulary.schemas]
        options = [key_of(option.head) for option in self._options]
        if action == RANDOM_ACTION:
            return None, []
        if key in schemas:
            return None, [precondition(action)]
        if key not in options:
            hint = did_you_mean(key_text(key), [RANDOM_ACTION, *map(key_text, schemas + options)])
            raise ReliftError(f"{key_text(key)} is neither an action nor an option{hint}")
        callee = options.index(key)
        return callee, self._entry(self._options[callee], arguments(action))

    def _entry(self, callee: Option, args: Sequence[Term]) -> list[Term]:
        """The goals that hold where a call may start, and would not stop at once."""

        serials = count()

        def inside(condition: Condition) -> Term:
            goal, serial = self._rebound(conjunction(condition.body), callee), next(serials)
            suffix = f"of {term_text(callee.head)} {serial}"
            own = {variable: Var(f"{variable.name} {suffix}") for variable in variables(goal)}
            return substitute(goal, own | dict(zip(callee.parameters, args, strict=True)))

        starts = [inside(start) for start in callee.initiations]
        ends = [negation([inside(end)]) for end in callee.terminations if end.probability == 1]
        return [disjunction(starts), *ends] if starts else ends

    def _query(
        self, part: Rule | Condition, body: Sequence[Term], outputs: Sequence[Term] = ()
    ) -> Query:
        with located(part.where):
            body = [self._rebound(goal, self.option) for goal in body]
            background, inputs = self._vocabulary.background, self.option.parameters
            return Query(background, body, inputs, outputs, part.where, on_demand=True)

    def _rebound(self, goal: Term, option: Option) -> Term:
        """A goal as it reads inside an option, where the option's own goal is the only one."""
        if (own := option.goal) is None:
            return goal

        def rebound(leaf: Term) -> Term:
            if key_of(leaf) == key_of(goal_literal(own)):
                pairs = zip(arguments(leaf), arguments(own), strict=True)
                return conjunction([Struct("=", pair) for pair in pairs])
            return "fail" if key_of(leaf) in self._vocabulary.goal_predicates else leaf

        return with_leaves(goal, rebound)


def stretches(rules: Sequence[CompiledRule]) -> list[Stretch]:
    """A rule that reads a new derived predicate starts a stretch, so none is derived too soon."""
    groups: list[list[CompiledRule]] = []
    derived: set[Relation] = set()
    after_chance = True
    for compiled in rules:
        own = {need.relation for need in compiled.query.needs if _inputs(need.relation)}
        by_chance = compiled.rule.probability < 1 or compiled.rule.action == RANDOM_ACTION
        if by_chance or after_chance or not own <= derived:
            groups.append([])
        groups[-1].append(compiled)
        derived, after_chance = derived | own, by_chance
    return [
        Stretch(group, DecisionList([c.query for c in group], [c.rule.where for c in group]))
        for group in groups
    ]


def goal_literal(goal: Term) -> Term:
    """The fact by which a state says that it has this goal."""
    return make(GOAL_PREFIX + key_of(goal)[0], *arguments(goal))


def _can_bind(goal: Term) -> bool:
    """Whether a goal may give its variables values. A comparison can, through a function."""
    key = key_of(goal)
    applies = any(isinstance(arg, Struct) for arg in arguments(goal))
    return key not in BUILT_IN or key in CONTROL or key[0] in ("=", "is") or applies


def _inputs(relation: Relation) -> list[Relation]:
    """The relations that one is derived from directly."""
    needs = relation.stratum.needs if relation.stratum else ()
    return [need.relation for need in needs] + ([relation.steps] if relation.steps else [])
