"""Weight learning and inference in a ground network, with hard formulas and known query atoms."""

from dataclasses import dataclass, replace

import numpy as np

from relift.arrays import Bools, Floats
from relift.errors import ReliftError
from relift.formats.alchemy.formulas import MlnModel, formula_text
from relift.formats.alchemy.network import Network
from relift.mln.inference import Blocks
from relift.mln.weights import learn_weights, pairs_are_cheap

LEAST_PRIOR_STD, GREATEST_PRIOR_STD = 1e-6, 1e6


@dataclass(frozen=True)
class LearnedMln:
    """A model with learned weights. It prints as an `.mln` file."""

    model: MlnModel
    objective: float
    """The negative conditional log-likelihood of the query atoms, plus the prior's penalty."""

    @property
    def weights(self) -> list[tuple[str, float]]:
        """Each formula that is not hard, with its weight."""
        statements = self.model.statements
        return [(formula_text(s.formula), s.weight) for s in statements if s.weight is not None]

    def __str__(self) -> str:
        return self.model.text()


def fit(network: Network, prior_std: float, closed: bool = True) -> LearnedMln:
    """Learn from the blocks whose true row is known. If `closed`, unlisted atoms are false."""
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
        where = network.statements[culprit].where
        raise ReliftError("the training data breaks this hard formula", where)
    rows = np.flatnonzero(allowed & _in_block_with(network, true))
    counts = network.counts[rows]
    weights, objective = learn_weights(
        counts,
        Blocks(network.blocks[rows]),
        true[rows].astype(np.float64),
        prior_std,
        _weights(network),
        pairwise=pairs_are_cheap(counts),
    )
    return LearnedMln(_with_weights(network, weights), objective)


def probabilities(network: Network) -> Floats:
    """The probability of each row, given the query atoms whose truth is stated."""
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
        where = network.statements[culprit].where
        raise ReliftError("with this evidence, the hard formulas cannot all hold", where)
    scores = np.where(allowed, network.counts @ _weights(network), -np.inf)
    return Blocks(network.blocks).probabilities(scores)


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
