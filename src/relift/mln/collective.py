"""Inference where query atoms depend on each other: exact on small parts, and sampled elsewhere."""

import logging

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.mln.circuit import Assignment, Circuit, Potentials, assignment, true_roots
from relift.mln.enumeration import enumerate_parts
from relift.mln.inference import Blocks
from relift.mln.mcsat import sample, walksat

EXACT_WORK = 400_000_000
"""The most worlds times blocks that are enumerated, apart from parts with `FEW_WORLDS`."""
FEW_WORLDS = 4096
CHAINS = 8
COOLING_STAGES = 10
"""Each chain is first annealed, from a heat at which all weights are small."""
ROUND_WORK = 40_000_000
"""The samples of a round, times the literals and blocks that are sampled."""
LEAST_SAMPLES, MOST_SAMPLES = 200, 100_000
"""Of a round."""
ROUNDS, SMALL_NETWORK_ROUNDS = 2, 12
SMALL_NETWORK, MAX_HEATS = 200, 8
"""With more blocks, copies of a chain at two heats seldom exchange worlds, so there is one heat."""
SOUGHT_ERROR, TOLERATED_ERROR = 0.002, 0.01
"""Standard errors: sampling stops below the first, and warns above the second."""
UNSATISFIABLE = "with this evidence, the hard formulas cannot all hold"

log = logging.getLogger("relift")


class UnmetFormulaError(ReliftError):
    """No world was found in which the hard formulas hold. `formula` is one of those to blame."""

    formula = 0


def marginals(
    circuit: Circuit, potentials: Potentials, samples: int | None, rng: np.random.Generator
) -> Floats:
    """The probability of each row. Each block has a row that is not ruled out."""
    blocks, possible = Blocks(circuit.blocks), potentials.scores > -np.inf
    block_parts, root_parts = _connected_parts(circuit)
    leaves = np.bincount(circuit.blocks[circuit.leaf_rows], minlength=len(block_parts))
    is_exact = _cheap_parts(block_parts, np.add.reduceat(possible * 1, blocks.starts), leaves)
    first_rows = np.minimum.reduceat(
        np.where(possible, np.arange(len(possible)), len(possible)), blocks.starts
    )
    sums = np.where(leaves[circuit.blocks] > 0, 0.0, blocks.probabilities(potentials.scores))

    world = assignment(circuit, first_rows)
    broken = np.bincount(root_parts, potentials.required * ~true_roots(circuit, world))
    exact = np.flatnonzero(is_exact[block_parts] & (leaves > 0))
    exact = exact[np.lexsort((leaves[exact], block_parts[exact]))]
    parts, starts = np.unique(block_parts[exact], return_index=True)
    starts = np.append(starts, len(exact))
    enumerate_parts(circuit, world, potentials, exact, starts, broken[parts].astype(float), sums)
    for block in exact[np.add.reduceat(sums, blocks.starts)[exact] == 0]:
        root = np.argmax(potentials.required * (root_parts == block_parts[block]))
        raise _unmet(UNSATISFIABLE, circuit, int(root))

    if len(rest := np.flatnonzero(~is_exact[block_parts] & (leaves > 0))):
        roots = np.flatnonzero(~is_exact[root_parts])
        sums += _sampled(circuit, potentials, first_rows, rest, roots, samples, rng)
    return sums / blocks.total(sums)


def _connected_parts(circuit: Circuit) -> tuple[Ints, Ints]:
    """The part of the network that each block is in, and each root."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    blocks = len(circuit.block_starts) - 1
    links = circuit.blocks[circuit.leaf_rows], blocks + circuit.leaf_roots
    size = blocks + len(circuit.formulas)
    graph = coo_array((np.ones(len(links[0])), links), (size, size))
    parts = connected_components(graph, directed=False)[1].astype(np.int64)
    return parts[:blocks], parts[blocks:]


def _cheap_parts(parts: Ints, choices: Ints, leaves: Ints) -> Bools:
    """Which parts to enumerate: the cheapest first, for as long as `EXACT_WORK` lasts."""
    worlds = np.exp2(np.minimum(np.bincount(parts, np.log2(choices)), 100))
    sizes = np.bincount(parts)
    work = worlds * (sizes + np.bincount(parts, leaves) / sizes) * (sizes > 1)
    order = np.argsort(work, kind="stable")
    cheap = (worlds <= FEW_WORLDS) | (sizes == 1)
    cheap[order[work[order].cumsum() <= EXACT_WORK]] = True
    return cheap


def _sampled(
    circuit: Circuit,
    potentials: Potentials,
    start: Ints,
    blocks: Ints,
    roots: Ints,
    samples: int | None,
    rng: np.random.Generator,
) -> Floats:
    """The mean of several chains. By default they go on in rounds, until they agree."""
    hottest = 2 * np.abs(potentials.weights[roots]).max(initial=0.5)
    is_small = len(blocks) <= SMALL_NETWORK
    heats = np.geomspace(1, hottest, min(int(np.log2(hottest)) + 1, MAX_HEATS) if is_small else 1)
    work = len(heats) * int(np.diff(circuit.root_starts)[roots].sum() + len(blocks))
    rounds = 1 if samples else SMALL_NETWORK_ROUNDS if is_small else ROUNDS
    samples = samples or min(max(ROUND_WORK // work, LEAST_SAMPLES), MOST_SAMPLES)
    steps = -(-samples // CHAINS)
    chains = [_replicas(circuit, potentials, start, roots, len(heats), rng) for _ in range(CHAINS)]
    sums = np.zeros((CHAINS, len(heats), len(circuit.blocks)))

    def advance(heats: Floats, steps: int) -> None:
        for replicas, own_sums in zip(chains, sums, strict=True):
            sample(circuit, replicas, potentials, heats, blocks, roots, steps, rng, own_sums)

    for heat in (*np.geomspace(hottest, 1, COOLING_STAGES), 1.0, 1.0):
        advance(np.maximum(heats, heat), steps // 30 + 1)
    sums[:] = 0
    for taken in range(steps, rounds * steps + 1, steps):
        advance(heats, steps)
        error = sums[:, 0].std(axis=0, ddof=1).max() / taken / CHAINS**0.5
        if error < SOUGHT_ERROR:
            break
    note = f"MC-SAT drew {taken * CHAINS:,} samples; the largest standard error is {error:.2g}"
    if error > TOLERATED_ERROR:
        log.warning("%s. More --samples would lower it.", note)
    else:
        log.info(note)
    return sums[:, 0].sum(axis=0)


def _replicas(
    circuit: Circuit,
    potentials: Potentials,
    start: Ints,
    roots: Ints,
    copies: int,
    rng: np.random.Generator,
) -> Assignment:
    """Copies of a world in which the hard ones of some roots hold."""
    world, flips = assignment(circuit, start), 1_000_000 + 20 * len(roots)
    hard = roots[potentials.required[roots] > 0]
    if len(hard) and (root := walksat(circuit, world, potentials, hard, flips, rng)) >= 0:
        cause = "with this evidence, WalkSAT found no world in which the hard formulas all hold"
        raise _unmet(cause, circuit, root)
    chosen, counts = (np.tile(one, (copies, 1)) for one in (world.chosen, world.counts))
    return Assignment(chosen, counts, world.trail)


def _unmet(cause: str, circuit: Circuit, root: int) -> UnmetFormulaError:
    error = UnmetFormulaError(cause)
    error.formula = int(circuit.formulas[root])
    return error
