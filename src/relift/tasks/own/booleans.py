"""Rules that let a Boolean be read as a predicate or as a number, however the task gives it."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from relift.logic.background import Background
from relift.logic.goals import BUILT_IN
from relift.logic.names import placeholders
from relift.logic.terms import Clause, Key, Var, key_of, make
from relift.logic.vocabulary import Vocabulary
from relift.tasks.own.signature import ObjectTypes, positions


class Twins(NamedTuple):
    """The names that can be read both ways.

    A function holds as a predicate where it is not 0. Every function does, since one that is only
    0 or 1 in a small task may not be in a large one. A predicate's value is 1 where it holds, and
    0 for the other objects of its types.
    """

    functions: dict[Key, None]
    predicates: dict[Key, None]

    @classmethod
    def of(
        cls, functions: Iterable[Key], predicates: Iterable[Key], taken: Container[Key]
    ) -> "Twins":
        """Those whose other reading is not `taken` by another predicate."""

        def is_free(*key: object) -> bool:
            return key not in taken and key not in BUILT_IN

        numbers = {key: None for key in functions if is_free(*key)}
        others = ((name, n) for name, n in predicates if (name, n + 1) not in numbers)
        return cls(numbers, {(name, n): None for name, n in others if is_free(name, n + 1)})

    @property
    def keys(self) -> frozenset[Key]:
        """The predicates that the `rules` define."""
        return frozenset([*self.functions, *((name, n + 1) for name, n in self.predicates)])

    def rules(self, signature: ObjectTypes) -> list[Clause]:
        rules, value = [], Var("Value")
        for name, arity in self.functions:
            args = placeholders(arity)
            body = make(name, *args, value), make("=\\=", value, 0)
            rules.append(Clause(make(name, *args), body))
        needed: dict[str, None] = {}
        for name, arity in self.predicates:
            args, types = (
                placeholders(arity),
                [signature.types[p] for p in positions((name, arity))],
            )
            holds, members = make(name, *args), map(make, map(_member, types), args)
            rules.append(Clause(make(name, *args, 1), (holds,)))
            rules.append(Clause(make(name, *args, 0), (*members, make("\\+", holds))))
            needed |= dict.fromkeys(types)
        return rules + [Clause(make(_member(t), x)) for t in needed for x in signature.members[t]]


@dataclass(frozen=True, eq=False)
class TwinVocabulary(Vocabulary):
    """Knowledge may have rules of its own for one of the `twins`, which then take its place."""

    twins: frozenset[Key] = frozenset()

    def extended(self, clauses: Iterable[Clause]) -> Vocabulary:
        clauses, vocabulary = list(clauses), self
        if own := self.twins.intersection(key_of(clause.head) for clause in clauses):
            hiding = _HidingBackground(parent=self.background, hidden=own)
            vocabulary = replace(self, background=hiding, twins=self.twins - own)
        return Vocabulary.extended(vocabulary, clauses)


@dataclass(frozen=True, eq=False)
class _HidingBackground(Background):
    hidden: frozenset[Key] = frozenset()

    @cached_property
    def predicates(self) -> frozenset[Key]:
        return super().predicates - self.hidden


def _member(type_name: str) -> str:
    return f"of type {type_name}"
