"""Weight learning and inference in a ground network, with hard formulas and known query atoms."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import ReliftError, check_range
from relift.formats.alchemy.evidence import MAX_GROUNDINGS
from relift.formats.alchemy.formulas import MlnModel, formula_text
from relift.formats.alchemy.network import PAST_MAX_PAIRS, Network
from relift.mln.circuit import Potentials, assignment, changes, count_changes, true_roots
from relift.mln.collective import UNSATISFIABLE, UnmetFormulaError, marginals
from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights, pairs_are_cheap

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_PRIOR_STD, GREATEST_PRIOR_STD = 1e-6, 1e6
MAX_INFERRED_LITERALS, MAX_TRAINING_LITERALS = 2_000_000, 10_000_000
"""The most literals in the ground formulas that tie query atoms together."""
_BROKEN = "the training data breaks this hard formula"


@dataclass(frozen=True)
class LearnedMln:
    """A model with learned weights. It prints as an `.mln` file."""

    model: MlnModel
    objective: float
    """The negative log pseudo-likelihood of the query atoms, plus the prior's penalty."""

    @property
    def weights(self) -> list[tuple[str, float]]:
        """Each formula that is not hard, with its weight."""
        statements = self.model.statements
        return [(formula_text(s.formula), s.weight) for s in statements if s.weight is not None]

    def __str__(self) -> str:
        return self.model.text()


def fit(network: Network, prior_std: float, closed: bool = True) -> LearnedMln:
    """Learn from the blocks whose true row is known. If `closed`, unlisted atoms are false.

    It maximises the pseudo-likelihood: the probability of each block given all the others. Where
    the blocks are independent, that is the conditional likelihood.
    """
    if not LEAST_PRIOR_STD <= prior_std <= GREATEST_PRIOR_STD:
        limits = f"from {LEAST_PRIOR_STD:g} to {GREATEST_PRIOR_STD:g}"
        raise ReliftError(f"the prior's standard deviation must be {limits}")
    true = network.true.copy()
    false = ~(network.true | network.unknown) if closed else network.false
    for predicate in network.predicates.values():
        if not predicate.signature.exclusive:
            atoms = np.arange(predicate.start, predicate.start + predicate.size, 2)
            true[atoms + 1] = false[atoms]
    allowed = network.forbidden_by < 0
    for culprit in network.forbidden_by[true & ~allowed]:
        raise ReliftError(_BROKEN, network.statements[culprit].where)
    _name_hard_formulas(network, logging.WARNING)
    counts = network.counts
    if network.collective:
        more = _collective_counts(network, true)
        allowed &= more @ _hard(network) >= 0
        counts = counts + more.multiply(1 - _hard(network)).tocsr()
    rows = np.flatnonzero(allowed & _in_block_with(network, true))
    counts = counts[rows]
    weights, objective = learn_weights(
        counts,
        Blocks(network.blocks[rows]),
        true[rows].astype(np.float64),
        prior_std,
        _weights(network),
        pairwise=pairs_are_cheap(counts),
    )
    return LearnedMln(_with_weights(network, weights), objective)


def _collective_counts(network: Network, true: Bools) -> "csr_array":
    """How many more groundings of each formula would hold if one row alone were made true.

    A grounding that touches a block of unknown truth is left out.
    """
    from scipy.sparse import csr_array

    nothing = np.zeros_like(true)
    circuit, broken = network.circuit(nothing, nothing, MAX_TRAINING_LITERALS)
    chosen = circuit.block_starts[:-1].copy()
    chosen[circuit.blocks[true]] = np.flatnonzero(true)
    world, is_known = assignment(circuit, chosen), np.ones(len(circuit.formulas), np.bool_)
    is_known[circuit.leaf_roots[~_in_block_with(network, true)[circuit.leaf_rows]]] = False
    failing = circuit.formulas[is_known & ~true_roots(circuit, world)]
    for culprit in [*broken, *failing[_hard(network)[failing] > 0][:1]]:
        raise ReliftError(_BROKEN, network.statements[culprit].where)
    if count_changes(circuit, world) > MAX_GROUNDINGS:
        raise ReliftError(PAST_MAX_PAIRS)
    rows, roots, signs = changes(circuit, world)
    cells = signs * is_known[roots] * 1.0, (rows, circuit.formulas[roots])
    return csr_array(cells, shape=network.counts.shape)


def probabilities(network: Network, samples: int | None = None, seed: int = 0) -> Floats:
    """The probability of each row, given the query atoms whose truth is stated."""
    check_range("seed", seed, 0)
    check_range("samples", 1 if samples is None else samples, 1, 10**9)
    _name_hard_formulas(network, logging.INFO)
    for statement in network.statements:
        if statement.weight is None and not statement.hard:
            cause = "this formula has no weight; give it one, or run `relift mln learn` first"
            raise ReliftError(cause, statement.where)
    possible = np.where(_in_block_with(network, network.true), network.true, ~network.false)
    allowed = possible & (network.forbidden_by < 0)
    for block in network.blocks[~_in_block_with(network, allowed)]:
        culprit = network.forbidden_by[possible & (network.blocks == block)].max(initial=-1)
        if culprit < 0:
            raise ReliftError("the evidence rules out every value of an argument marked with !")
        raise ReliftError(UNSATISFIABLE, network.statements[culprit].where)
    scores = np.where(allowed, network.counts @ _weights(network), -np.inf)
    blocks = Blocks(network.blocks)
    if not network.collective or not len(scores):
        return blocks.probabilities(scores)
    certain = allowed & (blocks.total(allowed.astype(float)) == 1)
    circuit, broken = network.circuit(certain, ~allowed, MAX_INFERRED_LITERALS)
    for culprit in broken:
        raise ReliftError(UNSATISFIABLE, network.statements[culprit].where)
    weights, hard = _weights(network)[circuit.formulas], _hard(network)[circuit.formulas]
    try:
        rng = np.random.default_rng(seed)
        return marginals(circuit, Potentials(scores, weights, hard), samples, rng)
    except UnmetFormulaError as error:
        raise ReliftError(error.cause, network.statements[error.formula].where) from None


def _name_hard_formulas(network: Network, level: int) -> None:
    """A full stop is easily typed by habit, as in Prolog."""
    if hard := [statement.where for statement in network.model.statements if statement.hard]:
        more = f"; the model has {len(hard)} such" if len(hard) > 1 else ""
        note = "%s: the full stop makes this formula hard, so it has no weight%s"
        logging.getLogger("relift").log(level, note, hard[0], more)


def _hard(network: Network) -> Floats:
    return np.array([statement.hard for statement in network.statements], np.float64)


def _in_block_with(network: Network, marked: Bools) -> Bools:
    return np.isin(network.blocks, network.blocks[marked])


def _weights(network: Network) -> Floats:
    return np.array([statement.weight or 0.0 for statement in network.statements])


def _with_weights(network: Network, weights: Floats) -> MlnModel:
    """The learned model also lists the values of each `!` place, which test data may not show."""
    statements = [
        statement if statement.hard else statement._replace(weight=weight)
        for statement, weight in zip(network.statements, weights.tolist(), strict=True)
    ]
    classes = {
        predicate.signature.types[place]: set(predicate.domains[place])
        for predicate in network.predicates.values()
        for place in predicate.signature.exclusive
    }
    model = network.model
    return replace(model, constants=model.constants | classes, statements=statements)
