"""The examples that a search learns from, and the literals that it may write about them."""

from collections.abc import Container, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from relift.logic.background import Background
from relift.logic.goals import as_relation
from relift.logic.modes import FIXED, INPUT, Mode, Place
from relift.logic.query import Bindings, Query
from relift.logic.states import States
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import Row, Term, Var, make
from relift.logic.vocabulary import Vocabulary

MAX_RECALL = 1000
"""The most answers that one call adds to a bottom clause, unless its mode gives a number."""


class Language:
    """`examples` has one row for each example, with a column for each variable of the `head`.

    The head gives each variable's type, or its whole place if it is not an input.
    """

    shares_head_variables = False
    """Whether places of the head that hold the same term in a seed get one variable."""
    recursive_modes: Container[int] = ()
    """The modes that call the target itself."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        states: States,
        examples: Bindings,
        head: Mapping[Var, str | Place],
    ) -> None:
        if examples.values.shape != (examples.size, len(head)):
            raise ValueError(f"expected one row of {len(head)} values for each example")
        self.vocabulary = vocabulary
        self.states = states
        self.examples = examples
        self.head = {v: Place(INPUT, p) if isinstance(p, str) else p for v, p in head.items()}
        self._queries: dict[int, Query] = {}
        self.supertypes = cache(vocabulary.supertypes)

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        return self.vocabulary.modes

    @cached_property
    def background(self) -> Background:
        return self.vocabulary.background

    def example(self, index: int) -> Row:
        return tuple(map(decode, self.examples.values[index]))

    def literal(self, mode: int, args: Sequence[Term]) -> Term:
        """A mode's literal or function as it is written in a rule."""
        return make(self.modes[mode].name, *args)

    def goal(self, mode: int, args: Sequence[Term], bound: Sequence[bool], value: Var) -> Term:
        """The goal that proves a literal when some of its places are bound."""
        literal = self.literal(mode, args)
        return as_relation(literal, value) if self.modes[mode].numeric else literal

    def answers(self, mode: int, seed: int, calls: Sequence[Row]) -> list[list[Row]]:
        """For each row of inputs, the answers in a seed's state: every place, then any value."""
        if mode not in self._queries:
            self._queries[mode] = self._query(mode)
        inputs = np.array([encode_all(call) for call in calls])
        given = Bindings.of(np.full(len(calls), self.examples.states[seed]), inputs)
        limit = self.modes[mode].recall or MAX_RECALL
        found = self._queries[mode].solutions(self.states, given, limit)
        answers: list[list[Row]] = [[] for _ in calls]
        for call, row in zip(found.examples.tolist(), found.values.tolist(), strict=True):
            answers[call].append(tuple(map(decode, row)))
        return answers

    def _query(self, mode: int) -> Query:
        """Where a type is also a predicate, it decides which answers are of that type."""
        places, value = self.modes[mode].places, Var("Value")
        args = [p.value if p.role == FIXED else Var(f"X{i}") for i, p in enumerate(places)]
        bound = [place.role in (INPUT, FIXED) for place in places]
        checks = [
            make(place.type, arg)
            for place, arg, known in zip(places, args, bound, strict=True)
            if not known and (place.type, 1) in self.background.predicates
        ]
        inputs = [arg for place, arg in zip(places, args, strict=True) if place.role == INPUT]
        outputs = [*args, value] if self.modes[mode].numeric else args
        return Query(
            self.background, [self.goal(mode, args, bound, value), *checks], inputs, outputs
        )
