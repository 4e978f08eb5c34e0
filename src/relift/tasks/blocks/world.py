"""A batch of blocks worlds, which the task and the Gymnasium environments both play."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.tasks.blocks import kernels

MAX_BLOCKS = 1000
SPARE_STEPS = 10
"""An episode is cut short after this many steps more than its goal needs."""


@dataclass(frozen=True)
class Setup:
    goal: str
    fewest: int
    most: int
    slip: float = 0.0

    def __post_init__(self) -> None:
        if self.goal not in ("on", "clear"):
            raise ReliftError(f"the goal of a blocks world is on or clear, not {self.goal!r}")
        whole = isinstance(self.fewest, Integral) and isinstance(self.most, Integral)
        if not whole or not 2 <= self.fewest <= self.most <= MAX_BLOCKS:
            raise ReliftError(f"a blocks world has 2 to {MAX_BLOCKS:,} blocks, the fewest first")
        if not isinstance(self.slip, Real) or not 0 <= self.slip < 1:
            raise ReliftError("the chance of a slip must be at least 0 and less than 1")

    @property
    def luck_needed(self) -> int:
        """How many random numbers it takes to deal a game."""
        return kernels.BLOCK_LUCK + 2 * self.most


class Worlds:
    def __init__(self, setup: Setup, games: int) -> None:
        self.setup = setup
        below, on_top = np.zeros((2, games, setup.most), np.int64)
        self.boards = kernels.Boards(below, on_top, np.zeros((games, 2), np.int64))
        self.steps_left = np.zeros(games, np.int64)

    def deal(self, games: Ints, luck: Floats) -> None:
        kernels.deal(self.boards, games, luck, self.setup.fewest, self.setup.goal == "on")
        self.steps_left[games] = self.distances(games) + SPARE_STEPS

    def distances(self, games: Ints) -> Ints:
        """The optimal number of steps from each game's state, if no move slips."""
        distances = np.empty(len(games), np.int64)
        kernels.measure(self.boards, games, distances)
        return distances

    def move(self, games: Ints, blocks: Ints, targets: Ints, slips: Bools) -> Ints:
        """Take a step, and give the distance that each move would leave if it did not slip."""
        aimed = np.empty(len(games), np.int64)
        kernels.move(self.boards, games, blocks, targets, slips, aimed)
        self.steps_left[games] -= 1
        return aimed

    def towers(self, game: int) -> list[list[int]]:
        """Each tower's blocks, from the floor up."""
        on_top = self.boards.on_top[game].tolist()
        towers = [[int(base)] for base in np.flatnonzero(self.boards.below[game] == kernels.FLOOR)]
        for tower in towers:
            while on_top[tower[-1]] != kernels.NOTHING:
                tower.append(on_top[tower[-1]])
        return towers


def block_name(block: int) -> str:
    return f"b{block + 1}"
