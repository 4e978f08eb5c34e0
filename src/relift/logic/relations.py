"""What a predicate means to the engine: a table of facts, perhaps derived, or rules to unfold."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import Location
from relift.logic.machine import Program
from relift.logic.store import HEADER
from relift.logic.terms import Clause, Key

MAX_ARITY = 30

_tags = count(1)


@dataclass(eq=False)
class Relation:
    key: Key
    static: bool
    """Whether its facts belong to a problem, and so are the same in all of that one's states."""
    stated: Floats | None = None
    """The arguments of the facts that the background itself states."""
    stratum: "Stratum | None" = None
    """The rules that derive it, if there are any."""
    steps: "Relation | None" = None
    """If it holds distances, the relation that gives the single steps."""
    tag: int = field(default_factory=lambda: next(_tags))


class Index(NamedTuple):
    relation: Relation
    mask: int


@dataclass(eq=False)
class Stratum:
    """Relations that are derived together because they depend on each other."""

    relations: list[Relation]
    program: Program
    rules: Ints
    """The TRIGGER and KEEP of each conjunction in the program."""
    needs: tuple[Index, ...]
    """The indexes on lower relations that the rules read."""
    indexes: tuple[Index, ...]
    """The indexes on its own relations that must follow every new fact."""
    wheres: list[Location | None]
    """Where each conjunction's rule was written."""

    @cached_property
    def width(self) -> int:
        """The cells of a row, which are as many for each of the relations."""
        return HEADER + max(relation.key[1] for relation in self.relations)

    @cached_property
    def tags_and_masks(self) -> Ints:
        return np.array([(index.relation.tag, index.mask) for index in self.indexes])


class Observed(NamedTuple):
    """A function whose values are columns of the states' value matrix."""

    columns: Relation
    """The function's arguments, and then the column that holds its value."""


class Unfolded(NamedTuple):
    """Rules that are compiled into each caller, because they may need its bindings."""

    clauses: list[Clause]


Definition = Relation | Observed | Unfolded
