"""Ground formulas over several query atoms, and worlds in which their truth is kept up to date.

As in `inference`, a row is one alternative of a block, and a world makes one row of each block
true. A ground formula is a tree of AND and OR gates, whose leaves say that a row is true or false.
Each gate counts its true inputs, so a change of one block visits only the gates that it affects.
"""

from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.jit import inner_kernel, lean_kernel
from relift.mln.inference import Blocks


class Circuit(NamedTuple):
    """The first gates are the roots: one for each ground formula, in order."""

    formulas: Ints
    """The formula of the model that each root is a grounding of."""
    parents: Ints
    needs: Ints
    """How many true inputs make each gate true."""
    blocks: Ints
    """The block of each row, counted from 0."""
    block_starts: Ints
    row_starts: Ints
    """Where each row's leaves begin. The leaves are in order of row."""
    leaf_rows: Ints
    leaf_gates: Ints
    leaf_signs: Ints
    """1 if the leaf says that its row is true, and -1 if it says that it is false."""
    leaf_roots: Ints
    root_starts: Ints
    """Where each root's leaves begin in `root_leaves`."""
    root_leaves: Ints


class Assignment(NamedTuple):
    """A world."""

    chosen: Ints
    """The true row of each block."""
    counts: Ints
    """The true inputs of each gate."""
    trail: Ints
    """Room for a list of changes: `root` for one that became true, and `~root` for false."""


class Potentials(NamedTuple):
    """What makes one world likelier than another."""

    scores: Floats
    """Each row's own log-odds, which is minus infinity where it is ruled out."""
    weights: Floats
    """Each root's weight, or 0 if it is hard."""
    required: Floats
    """1 for a root that must be true, -1 for one that must be false, and otherwise 0."""


def make_circuit(
    blocks: Blocks, formulas: Ints, parents: Ints, needs: Ints, leaves: Ints
) -> Circuit:
    """Index some gates. `leaves` has a column for each leaf: its row, gate, sign and root."""
    rows, gates, signs, roots = np.ascontiguousarray(
        leaves[:, np.argsort(leaves[0], kind="stable")]
    )
    size = len(blocks.numbers)
    return Circuit(
        *(formulas, parents, needs, blocks.numbers, np.append(blocks.starts, size)),
        *(_starts(rows, size), rows, gates, signs, roots),
        *(_starts(roots, len(formulas)), np.argsort(roots, kind="stable")),
    )


def _starts(labels: Ints, size: int) -> Ints:
    return np.append(0, np.bincount(labels, minlength=size).cumsum())


def assignment(circuit: Circuit, chosen: Ints) -> Assignment:
    """The world in which some rows, one of each block, are true."""
    counts, trail = np.zeros_like(circuit.needs), np.empty_like(circuit.leaf_rows)
    world = Assignment(chosen.copy(), counts, trail)
    _count_inputs(circuit, world)
    return world


def true_roots(circuit: Circuit, world: Assignment) -> Bools:
    return (world.counts >= circuit.needs)[: len(circuit.formulas)]


def changes(circuit: Circuit, world: Assignment) -> tuple[Ints, Ints, Ints]:
    """Rows, roots and signs: how each root would change if one row alone were made true."""
    found = np.empty((2, count_changes(circuit, world)), np.int64)
    rows, roots = found[:, : _list_changes(circuit, world, found)]
    return rows, np.maximum(roots, ~roots), np.where(roots < 0, -1, 1)


def count_changes(circuit: Circuit, world: Assignment) -> int:
    """An upper bound on the length of `changes`."""
    leaves = np.diff(circuit.row_starts)
    return int(leaves.sum() + leaves[world.chosen] @ (np.diff(circuit.block_starts) - 2))


@lean_kernel
def _count_inputs(circuit: Circuit, world: Assignment) -> None:
    for leaf in range(len(circuit.leaf_rows)):
        if leaf_holds(circuit, world, leaf):
            _propagate(circuit, world, circuit.leaf_gates[leaf], 1, 0)


@lean_kernel
def _list_changes(circuit: Circuit, world: Assignment, found: Ints) -> int:
    size = 0
    for row in range(len(circuit.blocks)):
        old = world.chosen[circuit.blocks[row]]
        if row != old:
            for entry in range(choose(circuit, world, row, 0)):
                found[0, size], found[1, size] = row, world.trail[entry]
                size += 1
            choose(circuit, world, old, 0)
    return size


@inner_kernel
def rows_of(circuit: Circuit, block: int) -> tuple[int, int]:
    """A block's first row, and the row after its last."""
    return circuit.block_starts[block], circuit.block_starts[block + 1]


@inner_kernel
def leaf_holds(circuit: Circuit, world: Assignment, leaf: int) -> bool:
    row = circuit.leaf_rows[leaf]
    return (world.chosen[circuit.blocks[row]] == row) == (circuit.leaf_signs[leaf] > 0)


@inner_kernel
def choose(circuit: Circuit, world: Assignment, row: int, top: int) -> int:
    """Make a row the true one of its block. Changes go on the trail at `top`: give its new end."""
    block = circuit.blocks[row]
    for changed, step in ((world.chosen[block], -1), (row, 1)):
        for leaf in range(circuit.row_starts[changed], circuit.row_starts[changed + 1]):
            gate = circuit.leaf_gates[leaf]
            top = _propagate(circuit, world, gate, step * circuit.leaf_signs[leaf], top)
    world.chosen[block] = row
    return top


@inner_kernel
def _propagate(circuit: Circuit, world: Assignment, gate: int, step: int, top: int) -> int:
    """Give a gate one true input more or less."""
    while True:
        world.counts[gate] += step
        if world.counts[gate] != circuit.needs[gate] - (step < 0):
            return top
        if gate < len(circuit.formulas):
            world.trail[top] = gate if step > 0 else ~gate
            return top + 1
        gate = circuit.parents[gate]


@inner_kernel
def root_at(world: Assignment, entry: int) -> int:
    """The root at a place on the trail."""
    return max(world.trail[entry], ~world.trail[entry])


@inner_kernel
def gain(world: Assignment, top: int, weights: Floats) -> float:
    """How much the changes on the trail add to the weight of the true roots."""
    total = 0.0
    for entry in range(top):
        root = world.trail[entry]
        total += weights[root] if root >= 0 else -weights[~root]
    return total
