"""Tasks whose actions, and perhaps whose features, are fixed lists, as Gymnasium has them."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.policy import QFunction
from relift.core.task import Task
from relift.errors import ReliftError
from relift.jit import lean_kernel
from relift.logic.background import Background
from relift.logic.states import States, World
from relift.logic.tables import Facts
from relift.logic.terms import (
    Clause,
    Struct,
    Term,
    arguments,
    declaration,
    key_of,
    make,
    substitute,
)
from relift.logic.vocabulary import Vocabulary, precondition
from relift.logic.writer import term_text

ActionValues = Callable[[States], Floats]
"""The value of each listed action (columns) in each state (rows), whether it is legal or not."""


class ListedTask(Task):
    """Each action is named by a ground atom, and each feature by a ground function term.

    The features are the `entries`, which a state keeps, and then some `differences` between them,
    which rules among the `clauses` define. The clauses need not say which actions are legal: all
    the listed ones are, unless the task is `masked`. Each state then has a mask.
    """

    def __init__(
        self,
        name: str,
        clauses: Iterable[Clause],
        entries: Sequence[Term],
        actions: Sequence[Term],
        masked: bool = False,
        differences: Sequence[Term] = (),
    ) -> None:
        self.entries = tuple(entries)
        self._columns = {entry: column for column, entry in enumerate(entries)}
        self.features = (*entries, *differences)
        self.actions = tuple(actions)
        self.masked = masked
        self.ranges: dict[int, tuple[float, float]] = {}
        """For some entries, by place, the lowest and highest values worth telling apart."""
        legal = list(map(precondition, actions))
        keys = dict.fromkeys(map(key_of, legal))
        dynamic = (declaration("dynamic", make("/", *key)) for key in keys)
        legality = dynamic if masked else map(Clause, legal)
        super().__init__(name, Vocabulary.declare([*clauses, *legality], entries))
        self.world = World(columns=entries, legal=legal if masked else ())
        self.action_rows = self.codec.encode(actions)
        self._row_order = np.lexsort(self.action_rows.T[::-1])
        self.feature_values = self.evaluator(self.features)

    def observe(
        self,
        entries: Floats,
        mask: Bools | None = None,
        facts: Facts | None = None,
        observations: NDArray[np.object_] | None = None,
    ) -> States:
        """States from a row of entries for each and, in a masked task, a row of the mask."""
        return States(self.world, len(entries), facts, entries, None, mask, observations)

    def can_compute(self, feature: Term) -> bool:
        """Whether it is an entry, or a difference between two that the rules define."""
        if feature in self._columns:
            return True
        parts = operands(feature, self.vocabulary.background)
        return parts is not None and all(part in self._columns for part in parts)

    def evaluator(self, features: Sequence[Term]) -> Callable[[States], Floats]:
        """A function that gives these features (columns), whether or not the task lists them."""
        if tuple(features) == self.entries:
            return attrgetter("values")
        columns, pairs, places = self._columns, [], []
        for name in features:
            if not self.can_compute(name):
                raise ReliftError(f"{self.name} has no feature {term_text(name)}")
            if name not in columns:
                pairs.append([columns[x] for x in operands(name, self.vocabulary.background) or ()])
            places.append(columns.get(name, len(columns) + len(pairs) - 1))
        first, second = np.array(pairs, np.int64).reshape(-1, 2).T
        wanted = slice(None) if places == list(range(len(columns) + len(pairs))) else places

        def values(states: States) -> Floats:
            entries = states.values
            return np.hstack([entries, entries[:, first] - entries[:, second]])[:, wanted]

        return values

    def within_ranges(self, features: Floats) -> Floats:
        """A sample of feature values, clipped to the `ranges`, and two more rows for their ends."""
        if not self.ranges:
            return features
        sample = np.vstack([features, features[:1], features[:1]])[:, : len(self.entries)]
        for column, ends in self.ranges.items():
            sample[:, column] = [*features[:, column].clip(*ends), *ends]
        return self.feature_values(States(self.world, len(sample), values=sample))

    def mask(self, states: States) -> Bools:
        if states.mask is not None:
            return states.mask
        return np.ones((len(states), len(self.actions)), np.bool_)

    def legal(self, states: States) -> Choices:
        owners, indices = np.divmod(np.flatnonzero(self.mask(states)), len(self.actions))
        return Choices(owners, self.action_rows[indices])

    def action_indices(self, actions: Floats) -> Ints:
        """The place in the list of each row of codes."""
        rows, indices = np.ascontiguousarray(actions), np.empty(len(actions), np.int64)
        if not _bisect_rows(self.action_rows, self._row_order, rows, indices):
            raise ValueError(f"{self.name} was given an action that it does not list")
        return indices

    def as_q(self, values: ActionValues) -> QFunction:
        def q(states: States, choices: Choices) -> Floats:
            return values(states)[choices.states, self.action_indices(choices.actions)]

        return q


def operands(difference: Term, background: Background) -> tuple[Term, Term] | None:
    """What a function's one rule subtracts: `x(me)` and `x(food)` for `x_minus(me, food)`.

    Subtracting those columns is much faster than running the rule in each state.
    """
    name, arity = key_of(difference)
    match background.rules.get((name, arity + 1)):
        case [Clause(head, (one, other, *_, Struct("is", (_, Struct("-", values)))))]:
            given: dict[Any, Term] = dict(zip(arguments(head), arguments(difference), strict=False))
            if (*arguments(one)[-1:], *arguments(other)[-1:]) == values:
                return _application(substitute(one, given)), _application(substitute(other, given))
    return None


def _application(goal: Term) -> Term:
    """`x(me)` for `x(me, Value)`."""
    return make(key_of(goal)[0], *arguments(goal)[:-1])


def has_features(task: Task) -> TypeGuard[ListedTask]:
    return isinstance(task, ListedTask) and bool(task.features)


def with_features(task: Task, user: str) -> ListedTask:
    """The task, which must list its features. The message names what needs them."""
    if not has_features(task):
        cause = f"{user} needs a fixed list of features"
        raise ReliftError(f"{cause}, but the states of {task.name} are sets of facts")
    return task


@lean_kernel
def _bisect_rows(table: Floats, order: Ints, rows: Floats, indices: Ints) -> bool:
    """Find each row in a table by binary search, given the table's lexicographic order."""
    for row in range(len(rows)):
        low, high, column = 0, len(order), 0
        while column < table.shape[1]:
            if low == high:
                return False
            middle = (low + high) // 2
            indices[row] = index = order[middle]
            if table[index, column] == rows[row, column]:
                column += 1
            elif table[index, column] < rows[row, column]:
                low, column = middle + 1, 0
            else:
                high, column = middle, 0
    return True
