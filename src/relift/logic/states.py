"""Batches of relational states, and the world of static facts that they share."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.logic.goals import as_relation
from relift.logic.machine import Scene
from relift.logic.relations import Index
from relift.logic.store import rows_of_owners
from relift.logic.symbols import decode, encode_all
from relift.logic.tables import Facts, Tables, encode_facts
from relift.logic.terms import Key, Term, arguments, key_of, make


class World:
    """The static facts of one problem or of several, and the names of the states' values.

    `columns` names each column of a batch's value matrix by a ground term such as `queue(m1)`.
    `legal` names each column of its mask by the fact that holds where that action is legal.
    """

    def __init__(
        self,
        problems: Sequence[Iterable[Term]] = ((),),
        columns: Sequence[Term] = (),
        legal: Sequence[Term] = (),
    ) -> None:
        self.columns = tuple(columns)
        self.size = len(problems)
        places = [as_relation(name, column) for column, name in enumerate(columns)]
        self.facts = encode_facts([*facts, *places] for facts in problems)
        self.tables = Tables(self.size, self.facts)
        self.legal: dict[Key, tuple[list[int], Floats]] = {}
        """For each predicate of `legal`, its columns of the mask and their arguments."""
        for key in dict.fromkeys(map(key_of, legal)):
            own = [column for column, fact in enumerate(legal) if key_of(fact) == key]
            self.legal[key] = own, np.array([encode_all(arguments(legal[c])) for c in own])

    def scene(self, needs: tuple[Index, ...]) -> Scene:
        """The world as its static rules see it, with each problem in place of a state."""
        for index in needs:
            self.tables.index(index, self.scene)
        store = self.tables.store
        return Scene(store, store, np.empty((self.size, 0)), np.arange(self.size))


class States:
    """A batch of states. It never changes, so all that is derived about it can be kept.

    Each state has its own `facts`, a row of `values` named by the world's columns (NaN where a
    function has no value), and one of the world's `problems`. In some tasks it also has a row of
    the `mask` of legal actions, and the raw `observations` that it was read from.
    """

    def __init__(
        self,
        world: World,
        size: int,
        facts: Facts | None = None,
        values: Floats | None = None,
        problems: Ints | None = None,
        mask: Bools | None = None,
        observations: NDArray[np.object_] | None = None,
    ) -> None:
        self.mask = mask
        self.observations = observations
        self.world = world
        self.facts = facts or {}
        self.values = np.empty((size, 0)) if values is None else np.ascontiguousarray(values, float)
        self.problems = np.zeros(size, np.int64) if problems is None else problems
        if self.values.shape != (size, len(world.columns)) or len(self.problems) != size:
            raise ValueError(f"expected {size} states of {len(world.columns)} values each")

    @classmethod
    def from_facts(cls, world: World, states: Sequence[Iterable[Term]]) -> "States":
        return cls(world, len(states), encode_facts(states))

    @classmethod
    def concatenate(cls, batches: Sequence["States"]) -> "States":
        parts: dict[tuple[str, int], list[Floats]] = {}
        size = 0
        for batch in batches:
            for key, rows in batch.facts.items():
                parts.setdefault(key, []).append(moved := rows.copy())
                moved[:, 0] += size
            size += len(batch)
        return cls(
            batches[0].world,
            size,
            {key: np.concatenate(rows) for key, rows in parts.items()},
            np.concatenate([batch.values for batch in batches]),
            np.concatenate([batch.problems for batch in batches]),
            _joined([batch.mask for batch in batches]),
            _joined([batch.observations for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        arrays = (*self.facts.values(), *self._columns)
        return sum(array.nbytes for array in arrays if array is not None)

    def take(self, which: Ints | Sequence[int]) -> "States":
        """Some of the states, in the given order and with any repeats."""
        which = np.ascontiguousarray(which, np.int64)
        facts = {key: rows_of_owners(rows, which) for key, rows in self.facts.items()}
        rows = (None if column is None else column.take(which, axis=0) for column in self._columns)
        return States(self.world, len(which), facts, *rows)

    def with_facts(self, facts: Facts) -> "States":
        """The same states, with all the facts of some predicates replaced."""
        return States(self.world, len(self), {**self.facts, **facts}, *self._columns)

    def facts_of(self, state: int) -> list[Term]:
        """One state's changing facts, as terms."""
        return [
            make(name, *map(decode, row[1:]))
            for (name, _), rows in self.take([state]).facts.items()
            for row in rows
        ]

    def scene(self, needs: tuple[Index, ...]) -> Scene:
        """The batch as the machine reads it, with the indexes that a program needs."""
        static, (given, changing) = self.world.tables, self._tables
        for index in needs:
            if index.relation.static:
                if index not in static.indexed:
                    static.index(index, self.world.scene)
            elif index not in changing.indexed:
                if (key := index.relation.key) in self.world.legal and key not in given:
                    given[key] = self._legal_facts(key)
                changing.index(index, self.scene)
        return Scene(static.store, changing.store, self.values, self.problems)

    def forget_derived(self) -> None:
        """Free the derived facts and the indexes. They are made again if a query needs them."""
        vars(self).pop("_tables", None)

    def _legal_facts(self, key: Key) -> Floats:
        """The mask as the facts of one action's precondition, for the rules that ask for it."""
        assert self.mask is not None
        columns, codes = self.world.legal[key]
        owners, actions = np.nonzero(self.mask[:, columns])
        return np.column_stack([owners, codes[actions]])

    @property
    def _columns(self) -> tuple[Any, ...]:
        """The fields that have a row for each state, in the constructor's order."""
        return self.values, self.problems, self.mask, self.observations

    @cached_property
    def _tables(self) -> tuple[dict[Key, Floats], Tables]:
        """The facts that queries may load, which the mask adds to on demand, and their tables."""
        given = dict(self.facts)
        return given, Tables(len(self), given)


def _joined(columns: list[Any]) -> Any:
    return None if any(column is None for column in columns) else np.concatenate(columns)
