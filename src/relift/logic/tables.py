"""The facts of several owners, which are loaded, derived and indexed as queries first need them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import ReliftError
from relift.logic.distances import distance_rows
from relift.logic.fixpoint import FIRST_ROW, derive
from relift.logic.machine import Overlong, Scene, locate
from relift.logic.relations import Index, Relation, Stratum
from relift.logic.store import CELLS, HEADER, append_rows, empty_store, index_rows, with_room
from relift.logic.symbols import encode
from relift.logic.terms import Key, Row, Term, arguments, key_of, key_text

MAX_DERIVED = 5_000_000
"""The most facts that one group of rules may derive in one state."""
MAX_CELLS = 2**27
"""The most numbers that the facts of one batch may grow to, which is 1 GiB of them."""

Facts = Mapping[Key, Floats]
"""For each predicate, a row `owner, argument codes...` for each fact, sorted by owner."""


def row_limit(rows: int, width: int) -> int:
    """A limit on rows falls for those of more than six numbers, so that it bounds the memory."""
    return rows * 6 // max(width, 6)


def encode_facts(owners: Iterable[Iterable[Term]]) -> dict[Key, Floats]:
    """The ground facts of each state or problem, as tables."""
    rows: dict[Key, list[list[float]]] = {}
    for owner, facts in enumerate(owners):
        for fact in facts:
            rows.setdefault(key_of(fact), []).append([owner, *map(encode, arguments(fact))])
    return {key: np.array(table, np.float64) for key, table in rows.items()}


def encode_rows(rows: Sequence[Row], arity: int) -> Floats:
    """The arguments of one predicate's facts, as the table of a single owner."""
    table = np.zeros((len(rows), 1 + arity))
    for place, column in enumerate(zip(*rows, strict=True), 1):
        codes = {term: encode(term) for term in set(column)}
        table[:, place] = np.fromiter(map(codes.__getitem__, column), float, len(column))
    return table


class Tables:
    def __init__(self, owners: int, facts: Facts) -> None:
        self.indexed: set[Index] = set()
        self.store = empty_store(
            2 * sum(rows.size + len(rows) for rows in facts.values()) + 64,
            2 * sum(map(len, facts.values())) + 16,
        )
        self._owners = owners
        self._facts = facts
        self._extents: dict[Relation, tuple[int, int, int]] = {}

    def index(self, index: Index, scene: Callable[[tuple[Index, ...]], Scene]) -> None:
        """Make an index. `scene` gives the view of these owners that their rules are run in."""
        relation = index.relation
        if relation not in self._extents:
            if relation.stratum:
                self._derive(relation.stratum, scene)
            elif relation.steps:
                self._load(relation, self._distances(relation.steps, scene))
            else:
                self._load(relation, self._facts.get(relation.key))
        if index not in self.indexed:
            start, stop, width = self._extents[relation]
            self.store = with_room(self.store, 0, (stop - start) // width)
            index_rows(self.store, relation.tag, index.mask, start, stop, width)
            self.indexed.add(index)

    def _distances(self, steps: Relation, scene: Callable[[tuple[Index, ...]], Scene]) -> Floats:
        self.index(Index(steps, (1 << steps.key[1]) - 1), scene)
        start, stop, width = self._extents[steps]
        table = self.store.cells[start:stop].reshape(-1, width)
        links = table[table[:, 0] == steps.tag, 1 : HEADER + steps.key[1]]
        if (rows := distance_rows(links, MAX_DERIVED)) is None:
            raise ReliftError(f"{key_text(steps.key)} links over {MAX_DERIVED:,} pairs of places")
        return rows

    def _load(self, relation: Relation, rows: Floats | None) -> None:
        arity = relation.key[1]
        rows = np.empty((0, 1 + arity)) if rows is None else rows
        if relation.stated is not None:
            owners = np.repeat(np.arange(self._owners), len(relation.stated))
            stated = np.column_stack([owners, np.tile(relation.stated, (self._owners, 1))])
            rows = np.concatenate([stated, rows])
        width, start = HEADER + arity, int(self.store.used[CELLS])
        stop = start + len(rows) * width
        self.store = with_room(self.store, stop - start, 0)
        append_rows(self.store, relation.tag, np.ascontiguousarray(rows, np.float64))
        self._extents[relation] = start, stop, width

    def _derive(self, stratum: Stratum, scene: Callable[[tuple[Index, ...]], Scene]) -> None:
        view = scene(stratum.needs)
        width, start = stratum.width, int(self.store.used[CELLS])
        progress = np.array([0, start])
        while not self._advance(stratum, view, progress):
            used, name = self.store.used[CELLS], key_text(stratum.relations[0].key)
            if used - progress[FIRST_ROW] > (most := row_limit(MAX_DERIVED, width)) * width:
                cause = f"{name} has over {most:,} answers; does its recursion ever end?"
                raise ReliftError(cause, stratum.wheres[-1])
            if used > MAX_CELLS:
                cause = f"the answers of {name} in {self._owners:,} states pass the limit of 1 GiB"
                raise ReliftError(cause, stratum.wheres[-1])
            self.store = with_room(self.store, width, len(stratum.indexes))
            view = scene(())
        for relation in stratum.relations:
            self._extents[relation] = start, int(self.store.used[CELLS]), width
        self.indexed.update(stratum.indexes)

    def _advance(self, stratum: Stratum, view: Scene, progress: Ints) -> bool:
        program, indexes, width = stratum.program, stratum.tags_and_masks, stratum.width
        try:
            return derive(program, view, self.store, stratum.rules, indexes, width, progress)
        except Overlong as error:
            raise locate(error, program, stratum.wheres) from None
