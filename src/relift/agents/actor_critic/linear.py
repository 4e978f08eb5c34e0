"""Linear functions of coded choices, and ridge regression for them by conjugate gradients.

A choice's value is a weighted sum of its state's features and its own, plus a weight for each
tile that it lies in. Each case of action has its own weights. No design matrix is ever built, and
the part that a state's choices share is computed once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints, Singles
from relift.jit import summing_kernel

Tiles = NDArray[np.uint16]
TILES = 2**16
"""Tiles are hashed to this many weights. A case's lie that case's number further on."""
OVERLAP = 4
"""About how many tilings tell the same examples apart. It only speeds up the regression."""


class Block(NamedTuple):
    """For each of some states or choices, its standardised features and its tiles."""

    values: Singles
    tiles: Tiles

    def take(self, kept: Bools) -> "Block":
        return Block(self.values[kept], self.tiles[kept])


class Coded(NamedTuple):
    """Some states, and then the choices of each in turn."""

    states: Block
    counts: Ints
    """How many choices each state has."""
    cases: Ints
    choices: Block

    @property
    def starts(self) -> Ints:
        """The place of each state's first choice."""
        return np.cumsum(self.counts) - self.counts


class Linear(NamedTuple):
    """The shape of a vector of weights: a row of `width` for each case, and then the tiles'."""

    cases: int
    width: int

    def filled(self, features: float = 0.0, tiles: float = 0.0) -> Singles:
        weights = np.full(self.cases * self.width + TILES + self.cases, tiles, np.float32)
        weights[: self.cases * self.width] = features
        return weights

    def split(self, weights: Singles) -> tuple[Singles, Singles]:
        size = self.cases * self.width
        if weights.shape != (size + TILES + self.cases,):
            raise ValueError("expected a weight for each feature and tile")
        return weights[:size].reshape(self.cases, self.width), weights[size:]

    def predict(self, weights: Singles, coded: Coded) -> Singles:
        """The value of each choice."""
        values = np.empty(len(coded.cases), np.float32)
        _predict(coded, *self.split(weights), values)
        return values

    def fit(
        self, start: Singles, data: list["Contrasts"], penalties: Singles, steps: int
    ) -> Singles:
        """Some steps from `start` towards the ridge regression, with Jacobi's preconditioner."""
        residual, diagonal = self.filled(), self.filled()
        for coded, mix, targets in data:
            _spread(coded, mix, targets.astype(np.float32), *self.split(residual), False)
            _spread(
                coded, mix * mix, np.ones(len(targets), np.float32), *self.split(diagonal), True
            )
        self.split(diagonal)[1][:] *= OVERLAP
        diagonal += penalties

        def normal(vector: Singles) -> Singles:
            product = penalties * vector
            for coded, mix, _ in data:
                _add_normal(coded, mix, *self.split(vector), *self.split(product))
            return product

        weights = start.copy()
        residual -= normal(weights)
        direction = residual / diagonal
        size = residual @ direction
        for _ in range(steps):
            image = normal(direction)
            if not (curvature := direction @ image) > 1e-30:
                break
            weights += size / curvature * direction
            residual -= size / curvature * image
            scaled = residual / diagonal
            size, last = residual @ scaled, size
            direction = scaled + size / last * direction
        return weights


class Contrasts(NamedTuple):
    """An example for each state: its choices' values, each times its `mix`, sum to its target."""

    coded: Coded
    mix: Singles
    targets: Floats


@summing_kernel
def _predict(coded: Coded, weights: Singles, table: Singles, values: Singles) -> None:
    row, shift = 0, coded.states.values.shape[1]
    for state in range(len(coded.counts)):
        last, shared = -1, np.float32(0)
        for _ in range(coded.counts[state]):
            case = coded.cases[row]
            if case != last:
                last, shared = case, _dot(coded.states, state, case, 0, weights, table)
            values[row] = shared + _dot(coded.choices, row, case, shift, weights, table)
            row += 1


@summing_kernel
def _spread(
    coded: Coded, mix: Singles, amounts: Singles, weights: Singles, table: Singles, squared: bool
) -> None:
    """Add the transposed design matrix, or else its squares, times the `amounts`."""
    first = 0
    for state in range(len(coded.counts)):
        _add_example(coded, mix, state, first, amounts[state], weights, table, squared)
        first += coded.counts[state]


@summing_kernel
def _add_normal(
    coded: Coded, mix: Singles, weights: Singles, table: Singles, sums: Singles, tile_sums: Singles
) -> None:
    """Add the normal matrix times the weights, in one pass over the data."""
    first, shift = 0, coded.states.values.shape[1]
    for state in range(len(coded.counts)):
        last, shared, value = -1, np.float32(0), np.float32(0)
        for row in range(first, first + coded.counts[state]):
            if mix[row]:
                case = coded.cases[row]
                if case != last:
                    last, shared = case, _dot(coded.states, state, case, 0, weights, table)
                value += mix[row] * (shared + _dot(coded.choices, row, case, shift, weights, table))
        if value:
            _add_example(coded, mix, state, first, value, sums, tile_sums, False)
        first += coded.counts[state]


@summing_kernel
def _add_example(
    coded: Coded,
    mix: Singles,
    state: int,
    first: int,
    amount: np.float32,
    weights: Singles,
    table: Singles,
    squared: bool,
) -> None:
    stop, shift, shared = first + coded.counts[state], coded.states.values.shape[1], np.float32(0)
    for row in range(first, stop):
        case = coded.cases[row]
        if mix[row]:
            _add(coded.choices, row, case, shift, mix[row] * amount, weights, table, squared)
            shared += mix[row] * amount
        if shared and (row + 1 == stop or coded.cases[row + 1] != case):
            _add(coded.states, state, case, 0, shared, weights, table, squared)
            shared = np.float32(0)


@summing_kernel
def _dot(
    block: Block, row: int, case: int, shift: int, weights: Singles, table: Singles
) -> np.float32:
    total = np.float32(0)
    for column in range(block.values.shape[1]):
        total += block.values[row, column] * weights[case, np.uint64(shift + column)]
    for tiling in range(block.tiles.shape[1]):
        total += table[np.uint64(block.tiles[row, tiling] + case)]
    return total


@summing_kernel
def _add(
    block: Block,
    row: int,
    case: int,
    shift: int,
    amount: np.float32,
    weights: Singles,
    table: Singles,
    squared: bool,
) -> None:
    for column in range(block.values.shape[1]):
        value = block.values[row, column]
        weights[case, np.uint64(shift + column)] += amount * (value * value if squared else value)
    for tiling in range(block.tiles.shape[1]):
        table[np.uint64(block.tiles[row, tiling] + case)] += amount
