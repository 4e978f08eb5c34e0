"""Exact inference on small connected parts of a ground network, by a sum over their worlds."""

import numpy as np

from relift.arrays import Floats, Ints
from relift.jit import lean_kernel
from relift.mln.circuit import Assignment, Circuit, Potentials, choose, gain, rows_of


@lean_kernel
def enumerate_parts(
    circuit: Circuit,
    world: Assignment,
    potentials: Potentials,
    blocks: Ints,
    starts: Ints,
    broken: Floats,
    sums: Floats,
) -> None:
    """Add to each row a sum that is in proportion, within its block, to its probability.

    Part `n` has `blocks[starts[n]:starts[n + 1]]`. `world` has the first possible row of each
    block, and breaks `broken[n]` of the part's hard formulas. The worlds are visited in the order
    of an odometer, whose first block turns fastest.
    """
    for part in range(len(broken)):
        own = blocks[starts[part] : starts[part + 1]]
        score, best, faults, is_done = 0.0, -np.inf, broken[part], False
        while not is_done:
            if faults == 0:
                if score > best + 100:  # Rescale, before the odds overflow.
                    for block in own:
                        first, stop = rows_of(circuit, block)
                        for row in range(first, stop):
                            sums[row] *= np.exp(best - score)
                    best = score
                odds = np.exp(score - best)
                for block in own:
                    sums[world.chosen[block]] += odds
            for block in own:
                first, stop = rows_of(circuit, block)
                row = old = world.chosen[block]
                while True:
                    row = row + 1 if row + 1 < stop else first
                    if potentials.scores[row] > -np.inf:
                        break
                top = choose(circuit, world, row, 0)
                score += potentials.scores[row] - potentials.scores[old]
                score += gain(world, top, potentials.weights)
                faults -= gain(world, top, potentials.required)
                if row > old:
                    break
            else:
                is_done = True
