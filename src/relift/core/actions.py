"""Ground actions as rows of codes: the schema's name, and then its arguments, padded with zeros."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.logic.modes import Mode
from relift.logic.query import Bindings
from relift.logic.states import States
from relift.logic.symbols import decode, encode
from relift.logic.terms import Term, arguments, key_of, make
from relift.segments import Segments

_PROBE = 50


class ActionCodec:
    """Converts the actions of some schemas between terms, rows and bindings."""

    def __init__(self, schemas: Sequence[Mode]) -> None:
        self._arity = {schema.name: len(schema.places) for schema in schemas}
        self.width = 1 + max(self._arity.values(), default=0)

    def encode(self, actions: Sequence[Term]) -> Floats:
        rows = np.zeros((len(actions), self.width))
        for row, action in zip(rows, actions, strict=True):
            parts = (key_of(action)[0], *arguments(action))
            row[: len(parts)] = [encode(part) for part in parts]
        return rows

    def decode(self, row: Floats) -> Term:
        name = str(decode(row[0]))
        return make(name, *map(decode, row[1 : 1 + self._arity[name]]))

    def rows(self, schema: str, argument_codes: Floats) -> Floats:
        """Actions of one schema, from a row of arguments for each."""
        rows = np.zeros((len(argument_codes), self.width))
        rows[:, 0] = encode(schema)
        rows[:, 1 : 1 + argument_codes.shape[1]] = argument_codes
        return rows


class Choices(NamedTuple):
    """Pairs of a state in some batch and an action, sorted by state."""

    states: Ints
    actions: Floats

    @classmethod
    def only(cls, action: Floats) -> "Choices":
        """One action, in a batch of one state."""
        return cls(np.zeros(1, np.int64), action.reshape(1, -1))

    def rows(self, which: Ints | Bools) -> "Choices":
        return Choices(self.states[which], self.actions[which])

    def by_state(self) -> Segments:
        return Segments(self.states)

    def are(self, taken: Floats) -> Bools:
        """Whether each is the action that `taken` has for its state."""
        return np.all(self.actions == taken[self.states], axis=1)

    def places_of(self, some: "Choices") -> Ints:
        """Where each of some of these choices stands among them."""
        if all(map(np.array_equal, self, some)):
            return np.arange(len(self.states))
        rows = np.concatenate([np.column_stack(self), np.column_stack(some)])
        _, firsts, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        return firsts[inverse.ravel()[len(self.states) :]]

    def of_schema(self, name: str, arity: int) -> tuple[Ints, Bindings]:
        """Where the actions of one schema stand, and their arguments as examples for a query."""
        places = np.flatnonzero(self.actions[:, 0] == encode(name))
        return places, Bindings.of(self.states[places], self.actions[places, 1 : 1 + arity])

    def best(self, values: Floats, rng: np.random.Generator) -> Ints:
        """For each state that has an action, the place of its best. Ties are broken at random."""
        return self.by_state().best(values, rng)


def choices_per_state(offer: Callable[[States], Choices], states: States) -> float:
    """An estimate from a few of the states, since all their choices may be too many to list."""
    probe = states.take(np.arange(0, len(states), len(states) // _PROBE + 1))
    return len(offer(probe).states) / len(probe)
