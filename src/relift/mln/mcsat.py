"""MC-SAT (Poon and Domingos 2006), with a Gibbs sweep after each of its steps.

A step turns each satisfied ground formula into a constraint with probability `1 - exp(-|weight|)`,
and moves to another world that meets the constraints. The paper moves by SampleSAT, which is only
roughly uniform, and so biased. Here a move changes one block, repairs the constraints that this
breaks, and counts only if the same procedure would lead back. That keeps detailed balance.

Constraints carry a chain across formulas that are nearly hard, but freeze it where heavy formulas
conflict. So some steps leave a share of the formulas as weights, in a Metropolis test. Hotter
copies of a chain can also bring it worlds from across a barrier, by parallel tempering.
"""

import numpy as np

from relift.arrays import Floats, Ints
from relift.jit import inner_kernel, kernel
from relift.mln.circuit import (
    Assignment,
    Circuit,
    Potentials,
    choose,
    gain,
    leaf_holds,
    root_at,
    rows_of,
)

NOISE = 0.3
"""The share of WalkSAT's changes that are random."""


@kernel
def walksat(
    circuit: Circuit,
    world: Assignment,
    potentials: Potentials,
    roots: Ints,
    flips: int,
    rng: np.random.Generator,
) -> int:
    """Change a world until some hard roots hold. Give one that still fails, or -1."""
    waiting = np.empty(len(circuit.formulas), np.int64)
    is_waiting, size = np.zeros(len(waiting), np.bool_), len(roots)
    waiting[:size] = roots
    for root in roots:
        is_waiting[root] = True
    changed_at = np.zeros(len(world.chosen))
    while size:
        place = int(rng.random() * size)
        root = waiting[place]
        if not _is_broken(circuit, world, potentials.required, root):
            size -= 1
            waiting[place], is_waiting[root] = waiting[size], False
            continue
        flips -= 1
        if flips == 0:
            return root
        row, best, is_random = -1, -np.inf, rng.random() < NOISE
        for leaf in circuit.root_leaves[circuit.root_starts[root] : circuit.root_starts[root + 1]]:
            if not leaf_holds(circuit, world, leaf):
                new = circuit.leaf_rows[leaf]
                block = circuit.blocks[new]
                first, stop = rows_of(circuit, block)
                while circuit.leaf_signs[leaf] < 0 and (
                    new == world.chosen[block] or potentials.scores[new] == -np.inf
                ):
                    new = first + int(rng.random() * (stop - first))
                age = rng.random() + (0.0 if is_random else -changed_at[block])
                if age > best:
                    row, best = new, age
        changed_at[circuit.blocks[row]] = 2.0**40 - flips
        for entry in world.trail[: choose(circuit, world, row, 0)]:
            if entry < 0 and not is_waiting[~entry]:
                waiting[size], is_waiting[~entry] = ~entry, True
                size += 1
    return -1


@kernel
def sample(
    circuit: Circuit,
    replicas: Assignment,
    potentials: Potentials,
    heats: Floats,
    blocks: Ints,
    roots: Ints,
    steps: int,
    rng: np.random.Generator,
    sums: Floats,
) -> None:
    """Take steps in some possible worlds, one for each heat, which divides the potentials.

    `replicas` has a row for each. After a step, neighbours may exchange worlds. Each step adds to
    a heat's row of `sums` the probability of each row, given the other blocks.
    """
    scores, weights, required = potentials
    sliced = Potentials(scores, weights.copy(), required.copy())
    moved, marks = np.empty((2, len(blocks)), np.int64), np.zeros(len(circuit.blocks), np.int64)
    odds, energies, turn, leaves = np.empty(len(scores)), np.empty(len(heats)), 0, 0
    for block in blocks:
        leaves += _leaf_count(circuit, block)
    for step in range(steps):
        for level, heat in enumerate(heats):
            world = Assignment(replicas.chosen[level], replicas.counts[level], replicas.trail)
            share = step % 3 / 2
            for root in roots:
                if weights[root] != 0:
                    luck = rng.random() / share if share > 0 else 1.0
                    _slice(circuit, world, sliced, root, weights[root], heat, luck)
            for _ in range(len(blocks) // 4 + 2):
                block = blocks[int(rng.random() * len(blocks))]
                first, stop = rows_of(circuit, block)
                one = world.chosen[block] - first
                other = (one + 1 + int(rng.random() * (stop - first - 1))) % (stop - first)
                # The limit has a long tail, so that moves of each size get a share of the time.
                limit = int(4 * leaves / len(blocks) / (rng.random() + 1e-9))
                swap, turn = (block, one, other, int(rng.random() * 2**31), limit), turn + 2
                _move(circuit, world, sliced, swap, heat * np.log(rng.random()), moved, marks, turn)
            own_sums = sums[level]
            for block in blocks:
                _resample(circuit, world, potentials, heat, block, rng.random(), odds, own_sums)
            if len(heats) > 1:
                energies[level] = _energy(circuit, world, potentials, blocks, roots)
        for level in range(step % 2 + 1, len(heats), 2):
            gap = (1 / heats[level - 1] - 1 / heats[level]) * (
                energies[level - 1] - energies[level]
            )
            if np.log(rng.random()) < gap:
                _exchange(replicas.chosen, level)
                _exchange(replicas.counts, level)


@inner_kernel
def _slice(
    circuit: Circuit,
    world: Assignment,
    sliced: Potentials,
    root: int,
    weight: float,
    heat: float,
    luck: float,
) -> None:
    """Make a root a constraint, or drop it. If `luck` is 1 or more, it keeps its weight."""
    is_met = (world.counts[root] >= circuit.needs[root]) == (weight > 0)
    is_kept = is_met and luck < 1 and luck > np.exp(-abs(weight) / heat)
    sliced.weights[root] = 0.0 if luck < 1 else weight
    sliced.required[root] = np.sign(weight) if is_kept else 0.0


@inner_kernel
def _energy(
    circuit: Circuit, world: Assignment, potentials: Potentials, blocks: Ints, roots: Ints
) -> float:
    energy = 0.0
    for block in blocks:
        energy -= potentials.scores[world.chosen[block]]
    for root in roots:
        energy -= potentials.weights[root] * (world.counts[root] >= circuit.needs[root])
    return energy


@inner_kernel
def _exchange(table: Ints, row: int) -> None:
    for column in range(table.shape[1]):
        table[row - 1, column], table[row, column] = table[row, column], table[row - 1, column]


@inner_kernel
def _leaf_count(circuit: Circuit, block: int) -> int:
    first, stop = rows_of(circuit, block)
    return circuit.row_starts[stop] - circuit.row_starts[first]


_Swap = tuple[int, int, int, int, int]
"""The first block, two alternatives to exchange, a salt to order blocks, and the most leaves."""


@inner_kernel
def _move(
    circuit: Circuit,
    world: Assignment,
    potentials: Potentials,
    swap: _Swap,
    least_gain: float,
    moved: Ints,
    marks: Ints,
    turn: int,
) -> None:
    """Make a swap and its repairs, if it gains enough and the same swap would undo it."""
    there, back = moved[0], moved[1]
    size, change = _cascade(circuit, world, potentials, swap, there, marks, turn)
    is_taken = change > least_gain
    if is_taken and size > 1:
        back_size, change = _cascade(circuit, world, potentials, swap, back, marks, turn + 1)
        is_taken = change > -np.inf and back_size == size
        for row in there[:size]:
            is_taken &= marks[circuit.blocks[row]] == turn + 1
        for row in back[:back_size]:
            choose(circuit, world, row, 0)
    if not is_taken:
        for row in there[:size]:
            choose(circuit, world, row, 0)


@inner_kernel
def _cascade(
    circuit: Circuit,
    world: Assignment,
    potentials: Potentials,
    swap: _Swap,
    old_rows: Ints,
    marks: Ints,
    turn: int,
) -> tuple[int, float]:
    """Swap a block, and then one more for each broken constraint, none of them twice.

    It gives the number of blocks, and the gain in log-odds: minus infinity if the repair fails.
    """
    block, _, _, salt, allowance = swap
    size, top, seen, change, required = 0, 0, 0, 0.0, potentials.required
    while block >= 0 and allowance >= 0:
        old, new = world.chosen[block], _swapped(circuit, world, swap, block)
        old_rows[size], marks[block] = old, turn
        size, top = size + 1, choose(circuit, world, new, top)
        change += potentials.scores[new] - potentials.scores[old]
        while seen < top and not _is_broken(circuit, world, required, root_at(world, seen)):
            seen += 1
        if seen == top:
            return size, change + gain(world, top, potentials.weights)
        root, block, best = root_at(world, seen), -1, -1
        for leaf in circuit.root_leaves[circuit.root_starts[root] : circuit.root_starts[root + 1]]:
            row = circuit.leaf_rows[leaf]
            own = circuit.blocks[row]
            old, new = world.chosen[own], _swapped(circuit, world, swap, own)
            helps = leaf_holds(circuit, world, leaf) != (required[root] > 0)
            rank = ((own + 1) * salt ^ salt) * 2654435761 >> 16 & 0xFFFFFF
            if helps and marks[own] != turn and (row == old) != (row == new) and rank > best:
                block, best = own, rank
        allowance -= _leaf_count(circuit, max(block, 0))
    return size, -np.inf


@inner_kernel
def _swapped(circuit: Circuit, world: Assignment, swap: _Swap, block: int) -> int:
    """The row that a swap gives a block. A block of two rows always gets its other one."""
    first, stop = rows_of(circuit, block)
    one, other = (0, 1) if stop - first == 2 else (swap[1], swap[2])
    own = world.chosen[block] - first
    is_moved = (own - one) * (own - other) == 0 and first + max(one, other) < stop
    return first + (one + other - own if is_moved else own)


@inner_kernel
def _is_broken(circuit: Circuit, world: Assignment, required: Floats, root: int) -> bool:
    return required[root] == (-1 if world.counts[root] >= circuit.needs[root] else 1)


@inner_kernel
def _resample(
    circuit: Circuit,
    world: Assignment,
    potentials: Potentials,
    heat: float,
    block: int,
    luck: float,
    odds: Floats,
    sums: Floats,
) -> None:
    """A Gibbs step: draw a block's row, given all the other blocks."""
    first, stop = rows_of(circuit, block)
    row = world.chosen[block]
    odds[row] = best = potentials.scores[row]
    score = met = total = 0.0
    for _ in range(stop - first - 1):
        row = row + 1 if row + 1 < stop else first
        top = choose(circuit, world, row, 0)
        score += gain(world, top, potentials.weights)
        met += gain(world, top, potentials.required)
        odds[row] = score + potentials.scores[row] if met == 0 else -np.inf
        best = max(best, odds[row])
    for row in range(first, stop):
        odds[row] = np.exp((odds[row] - best) / heat)
        total += odds[row]
    drawn = first
    for row in range(first, stop):
        sums[row] += odds[row] / total
        if luck >= 0 and odds[row] > 0:
            drawn, luck = row, luck - odds[row] / total
    if drawn != world.chosen[block]:
        choose(circuit, world, drawn, 0)
