"""The lifted simulator: a domain's actions applied to a batch of states, with nothing grounded."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.logic.background import Background
from relift.logic.query import Bindings, Pack, Query
from relift.logic.states import States, World
from relift.logic.symbols import encode
from relift.logic.tables import encode_facts
from relift.logic.terms import Key, Term, Var, arguments, key_of
from relift.logic.vocabulary import precondition
from relift.tasks.pddl.edits import edited, instances
from relift.tasks.pddl.limits import MAX_CHANGES
from relift.tasks.pddl.model import Domain, Effect, Problem, Schema


class Simulator:
    """A domain's actions, compiled to queries and to templates of their effects."""

    def __init__(self, domain: Domain, background: Background) -> None:
        self._operators = {
            encode(name): _Operator(schema, background) for name, schema in domain.schemas.items()
        }
        self._templates = _templates(domain)
        self._schemas = Pack(
            background,
            [[precondition(s.action)] for s in domain.schemas.values()],
            wheres=[schema.where for schema in domain.schemas.values()],
        )

    def is_legal(self, states: States, actions: Floats) -> Bools:
        """Whether each state allows its action."""
        legal = np.zeros(len(states), np.bool_)
        for operator in self._used(actions):
            given = operator.given(actions)
            legal[given.states] = operator.legal.holds(states, given)
        return legal

    def can_act(self, states: States) -> Bools:
        """Whether each state allows any action."""
        return np.any(self._schemas.table(states), axis=1)

    def apply(self, states: States, actions: Floats) -> States:
        """The states that one legal action in each leads to."""
        operators, actions = self._used(actions), np.ascontiguousarray(actions)
        keys = [key for operator in operators for key in operator.keys]
        changes = {key: instances(self._templates[key], actions) for key in dict.fromkeys(keys)}
        for operator in operators:
            for key, more in operator.conditional_changes(states, actions):
                both = np.concatenate([changes[key], more])
                changes[key] = both[np.argsort(both[:, 0], kind="stable")]
        facts = states.facts
        return states.with_facts(
            {
                key: edited(facts[key] if key in facts else np.empty((0, 1 + key[1])), table)
                for key, table in changes.items()
            }
        )

    def _used(self, actions: Floats) -> list["_Operator"]:
        codes = dict.fromkeys(actions[:, 0].tolist())
        return [self._operators[code] for code in codes if code in self._operators]


def first_states(problems: Sequence[Problem]) -> States:
    """Each problem's start: its changing facts and, as `goal_` facts, the literals aimed at."""
    world = World([(*problem.static, *problem.typing) for problem in problems])
    facts = encode_facts([*p.start, *(aim.wanted for aim in p.aims)] for p in problems)
    return States(world, len(problems), facts, problems=np.arange(len(problems)))


class _Operator:
    def __init__(self, schema: Schema, background: Background) -> None:
        query = partial(Query, background, inputs=schema.parameters, where=schema.where)
        self.legal = query([precondition(schema.action)])
        self.keys = list(dict.fromkeys(key_of(effect.literal.atom) for effect in schema.effects))
        self._schema = schema
        self._conditional = [
            (key_of(e.literal.atom), query(e.condition, outputs=_row(e)))
            for e in schema.effects
            if e.condition
        ]

    def given(self, actions: Floats) -> Bindings:
        """The arguments of those of the actions that are of this schema."""
        rows: Ints = np.flatnonzero(actions[:, 0] == encode(self._schema.name))
        return Bindings.of(rows, actions[rows, 1 : 1 + len(self._schema.parameters)])

    def conditional_changes(self, states: States, actions: Floats) -> list[tuple[Key, Floats]]:
        if not self._conditional:
            return []
        changes, given = [], self.given(actions)
        for key, query in self._conditional:
            found = query.solutions(states, given, limit=MAX_CHANGES + 1)
            if np.bincount(found.states).max(initial=0) > MAX_CHANGES:
                cause = f"changes more {key[0]} facts than the limit of {MAX_CHANGES:,}"
                raise ReliftError(f"{self._schema.name} {cause}", self._schema.where)
            changes.append((key, np.column_stack([found.states, found.values])))
        return changes


def _templates(domain: Domain) -> dict[Key, Floats]:
    """The unconditional effects on each predicate, as `instances` takes them."""
    rows: dict[Key, list[list[float]]] = {key_of(domain.pattern(p)): [] for p in domain.fluents}
    for name, schema in domain.schemas.items():
        for effect in schema.effects:
            if not effect.condition:
                sources = [
                    1 + schema.parameters.index(term) if isinstance(term, Var) else encode(term)
                    for term in _row(effect)
                ]
                rows[key_of(effect.literal.atom)].append([encode(name), *sources])
    return {key: np.reshape(some, (-1, key[1] + 2)) for key, some in rows.items()}


def _row(effect: Effect) -> tuple[Term, ...]:
    return *arguments(effect.literal.atom), int(effect.literal.positive)
