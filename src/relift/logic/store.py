"""The arrays that hold facts, and the one hash table that indexes all of them.

A row of `cells` is `tag, owner, arguments...`. The tag stands for the relation, and the owner for
the state or problem that the fact belongs to. An index on a relation is named by a mask with a bit
for each argument that is looked up. Every bucket keeps its entries in the order of insertion, so
the order of answers never depends on a hash.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Floats, Ints
from relift.jit import inner_kernel, kernel, lean_kernel

FIRST_SYMBOL = 2.0**1000
"""A cell below this is a number. Symbols take the 2**56 floats from here up."""

HEADER = 2
HASH, MASK, ROW, NEXT = range(4)
FIRST, LAST = range(2)
CELLS, ENTRIES = range(2)
RETRACTED = 0.0
"""The tag of a row that a better one has replaced."""


class Store(NamedTuple):
    cells: Floats
    entries: NDArray[np.int32]
    """Columns HASH, MASK, ROW and NEXT. Entry 0 is unused, and ends every chain."""
    buckets: NDArray[np.int32]
    """The FIRST and LAST entry of each chain. There are as many buckets as entries."""
    used: Ints
    """How many CELLS and ENTRIES are taken."""


def empty_store(cells: int, entries: int) -> Store:
    size = 1 << entries.bit_length()
    return Store(
        np.empty(cells),
        np.empty((size, 4), np.int32),
        np.zeros((size, 2), np.int32),
        np.array([0, 1]),
    )


def with_room(store: Store, cells: int, entries: int) -> Store:
    """The store, or a larger copy of it, with room for so many more cells and entries."""
    used_cells, used_entries = store.used.tolist()
    if used_cells + cells > len(store.cells):
        grown = np.empty(2 * used_cells + cells)
        grown[:used_cells] = store.cells[:used_cells]
        store = store._replace(cells=grown)
    if used_entries + entries > len(store.entries):
        old = store.entries[:used_entries]
        store = empty_store(0, used_entries + entries)._replace(cells=store.cells, used=store.used)
        store.entries[:used_entries] = old
        _rechain(store)
    return store


@inner_kernel
def start_hash(tag: int, mask: int, owner: int) -> np.uint64:
    return np.uint64((tag << 44) ^ (owner << 12) ^ mask) * np.uint64(0x9E3779B97F4A7C15)


@inner_kernel
def mix(state: np.uint64, value: float) -> np.uint64:
    # Adding zero makes -0.0 hash like 0.0.
    state ^= np.float64(value + 0.0).view(np.uint64)
    return (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)


@inner_kernel
def finish_hash(state: np.uint64) -> int:
    return np.int64(state >> np.uint64(33))  # type: ignore[return-value]


@inner_kernel
def first_entry(store: Store, digest: int) -> int:
    return store.buckets[digest & (len(store.buckets) - 1), FIRST]


@inner_kernel
def _row_hash(store: Store, row: int, mask: int) -> int:
    state = start_hash(int(store.cells[row]), mask, int(store.cells[row + 1]))
    column = 0
    while mask >> column:
        if mask >> column & 1:
            state = mix(state, store.cells[row + HEADER + column])
        column += 1
    return finish_hash(state)


@inner_kernel
def _chain(store: Store, entry: int) -> None:
    bucket = store.entries[entry, HASH] & (len(store.buckets) - 1)
    last = store.buckets[bucket, LAST]
    if last:
        store.entries[last, NEXT] = entry
    else:
        store.buckets[bucket, FIRST] = entry
    store.buckets[bucket, LAST] = entry
    store.entries[entry, NEXT] = 0


@lean_kernel
def _rechain(store: Store) -> None:
    for entry in range(1, store.used[ENTRIES]):
        _chain(store, entry)


@inner_kernel
def index_row(store: Store, row: int, mask: int) -> None:
    entry = store.used[ENTRIES]
    store.used[ENTRIES] += 1
    store.entries[entry, HASH] = _row_hash(store, row, mask)
    store.entries[entry, MASK] = mask
    store.entries[entry, ROW] = row
    _chain(store, entry)


@lean_kernel
def append_rows(store: Store, tag: int, rows: Floats) -> None:
    """Add the facts of one relation, from rows `owner, arguments...`."""
    cell = store.used[CELLS]
    for row in range(len(rows)):
        store.cells[cell] = tag
        for column in range(rows.shape[1]):
            store.cells[cell + 1 + column] = rows[row, column]
        cell += 1 + rows.shape[1]
    store.used[CELLS] = cell


@lean_kernel
def index_rows(store: Store, tag: int, mask: int, start: int, stop: int, width: int) -> None:
    """Index the rows of one relation that lie between two cells."""
    for row in range(start, stop, width):
        if store.cells[row] == tag:
            index_row(store, row, mask)


@inner_kernel
def find_twin(store: Store, row: int, keys: int) -> int:
    """The indexed row with the same header and first `keys` arguments as this one, or -1."""
    digest = _row_hash(store, row, (1 << keys) - 1)
    entry = first_entry(store, digest)
    while entry:
        if store.entries[entry, HASH] == digest:
            other = store.entries[entry, ROW]
            same = 0
            while same < HEADER + keys and store.cells[other + same] == store.cells[row + same]:
                same += 1
            if same == HEADER + keys:
                return other
        entry = store.entries[entry, NEXT]
    return -1


@kernel
def rows_of_owners(rows: Floats, owners: Ints) -> Floats:
    """From rows sorted by their first column, those of some owners, numbered afresh from 0."""
    bounds = np.zeros((len(owners), 2), np.int64)
    total = 0
    for new in range(len(owners)):
        for side in range(2):
            low, high = 0, len(rows)
            while low < high:
                middle = (low + high) // 2
                if rows[middle, 0] < owners[new] + side:
                    low = middle + 1
                else:
                    high = middle
            bounds[new, side] = low
        total += bounds[new, 1] - bounds[new, 0]
    taken = np.empty((total, rows.shape[1]))
    filled = 0
    for new in range(len(owners)):
        for row in range(bounds[new, 0], bounds[new, 1]):
            taken[filled, 0] = new
            for column in range(1, rows.shape[1]):
                taken[filled, column] = rows[row, column]
            filled += 1
    return taken
