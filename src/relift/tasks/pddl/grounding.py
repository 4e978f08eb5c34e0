"""The atoms and actions of a problem that can be reached if deletions are ignored.

They serve skill learning, the choice among ways to meet a goal, and the Gymnasium environment of
a large problem. The simulator needs no such list.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from relift.errors import ReliftError
from relift.logic.query import Query
from relift.logic.states import States
from relift.logic.symbols import decode
from relift.logic.terms import Clause, Term, arguments, key_of, make
from relift.logic.vocabulary import Vocabulary
from relift.tasks.pddl.model import Domain, in_order


class Grounding(NamedTuple):
    atoms: tuple[Term, ...]
    actions: tuple[Term, ...]


class Grounder:
    """It refuses a problem where one predicate or schema has more than `limit` instances."""

    def __init__(self, domain: Domain, vocabulary: Vocabulary, limit: int = 1_000_000) -> None:
        self._limit = limit
        self._domain = domain
        rules = [Clause(_possible(atom), (atom,)) for atom in map(domain.pattern, domain.fluents)]
        for schema in domain.schemas.values():
            action = _possible(schema.action, "action")
            needs = self._relaxed([*schema.precondition, *schema.typing])
            rules.append(Clause(action, needs, schema.where))
            rules += [
                Clause(_possible(effect.literal.atom), (action, *self._relaxed(effect.condition)))
                for effect in schema.effects
                if effect.literal.positive
            ]
        self._background = vocabulary.extended(rules).background

    def ground(self, start: States) -> Grounding:
        """What can be reached from a batch of one state."""
        actions = (schema.action for schema in self._domain.schemas.values())
        return Grounding(self.atoms(start), self._instances(start, actions, "action"))

    def atoms(self, start: States) -> tuple[Term, ...]:
        return self._instances(start, map(self._domain.pattern, self._domain.fluents), "fact")

    def _instances(self, start: States, patterns: Iterable[Term], noun: str) -> tuple[Term, ...]:
        found = []
        for pattern in patterns:
            name, args = key_of(pattern)[0], arguments(pattern)
            query = Query(self._background, [_possible(pattern, noun)], outputs=args)
            try:
                rows = query.solutions(start, limit=self._limit + 1).values
            except ReliftError as error:  # The engine's own limits name the rules made here.
                raise ReliftError("the reachable actions and facts are too many to list") from error
            if len(rows) > self._limit:
                written = name.split()[0].lower()
                raise ReliftError(f"{written} has more instances than the limit of {self._limit:,}")
            found += [make(name, *map(decode, row)) for row in rows.tolist()]
        return in_order(found)

    def _relaxed(self, goals: Sequence[Term]) -> tuple[Term, ...]:
        """The goals without those that a fact's absence could satisfy."""
        relaxed = []
        for goal in goals:
            if (literal := self._domain.fluent_literal(goal)) and literal.positive:
                relaxed.append(_possible(goal))
            elif not self._domain.changes(goal):
                relaxed.append(goal)
        return tuple(relaxed)


def _possible(term: Term, noun: str = "fact") -> Term:
    return make(f"possible {noun} {key_of(term)[0]}", *arguments(term))
