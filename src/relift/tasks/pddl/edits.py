"""Kernels over tables of facts, whose rows are `owner, arguments...` and are sorted by owner."""

import numpy as np

from relift.arrays import Floats, Ints
from relift.jit import inner_kernel, kernel
from relift.logic.store import FIRST_SYMBOL, finish_hash, mix


@kernel
def instances(templates: Floats, actions: Floats) -> Floats:
    """The changes that one action for each owner makes to a predicate.

    A template is the name of a schema, then a constant or a column of the action for each
    argument, and then a sign.
    """
    changes = np.empty((len(actions) * len(templates), templates.shape[1]))
    size = 0
    for owner in range(len(actions)):
        for template in range(len(templates)):
            if templates[template, 0] == actions[owner, 0]:
                changes[size, 0], changes[size, -1] = owner, templates[template, -1]
                for column in range(1, templates.shape[1] - 1):
                    source = templates[template, column]
                    is_constant = source >= FIRST_SYMBOL
                    changes[size, column] = source if is_constant else actions[owner, int(source)]
                size += 1
    return changes[:size]


@kernel
def edited(rows: Floats, changes: Floats) -> Floats:
    """The rows as they are after some changes.

    A change is a row with one more column: 1 to add the fact, or 0 to delete it. A fact that is
    both added and deleted stays. Untouched rows keep their order, and added ones follow them.
    """
    room = 16
    while room < 4 * len(changes):
        room *= 2
    decisive = np.full(room, -1)
    for change in range(len(changes)):
        slot = _slot(changes, change, changes, decisive)
        if decisive[slot] < 0 or changes[change, -1] > changes[decisive[slot], -1]:
            decisive[slot] = change
    result = np.empty((len(rows) + len(changes), rows.shape[1]))
    row = change = size = 0
    while row < len(rows) or change < len(changes):
        if change == len(changes) or (row < len(rows) and rows[row, 0] <= changes[change, 0]):
            if decisive[_slot(rows, row, changes, decisive)] < 0:
                size = _copy(rows, row, result, size)
            row += 1
        else:
            if (
                changes[change, -1]
                and decisive[_slot(changes, change, changes, decisive)] == change
            ):
                size = _copy(changes, change, result, size)
            change += 1
    return result[:size]


@inner_kernel
def _slot(table: Floats, row: int, changes: Floats, slots: Ints) -> int:
    """Where a hash table of changes has a row's fact, or else the free slot for it."""
    width, state = changes.shape[1] - 1, np.uint64(0)
    for column in range(width):
        state = mix(state, table[row, column])
    slot = finish_hash(state) & (len(slots) - 1)
    while slots[slot] >= 0:
        column = 0
        while column < width and table[row, column] == changes[slots[slot], column]:
            column += 1
        if column == width:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inner_kernel
def _copy(table: Floats, row: int, result: Floats, size: int) -> int:
    for column in range(result.shape[1]):
        result[size, column] = table[row, column]
    return size + 1
