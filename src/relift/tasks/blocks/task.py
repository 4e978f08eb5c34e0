"""The blocks world as a task: `blocks:on:5-15`, `blocks:clear:100`, `blocks:on:8:slip=0.2`."""

import re
from pathlib import Path

import gymnasium
import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.model import Model, Transitions
from relift.core.task import Games, Outcome, TestSchedule
from relift.errors import ReliftError
from relift.logic.reader import read_clauses, read_file
from relift.logic.states import States, World
from relift.logic.symbols import encode_all
from relift.logic.vocabulary import GOAL_PREFIX, Vocabulary
from relift.tasks.blocks.drawing import picture
from relift.tasks.blocks.env import BlocksEnv
from relift.tasks.blocks.kernels import ABSENT, CLEAR, FLOOR, NOTHING
from relift.tasks.blocks.world import SPARE_STEPS, Setup, Worlds, block_name

_FOLDER = Path(__file__).parent
_NAME = re.compile(r"(\w+):([0-9]{1,9})(?:-([0-9]{1,9}))?(?::slip=([0-9]*\.?[0-9]+))?")
_GOALS = {
    "on": ":- dynamic goal_on/2. :- mode(goal_on(-block, -block)).",
    "clear": ":- dynamic goal_clear/1. :- mode(goal_clear(-block)).",
}
_ON = "on", 2
_BLOCKS_IN_A_BATCH = 10_000


def blocks_task(details: str) -> "BlocksTask":
    if not (parts := _NAME.fullmatch(details)):
        examples = "blocks:on:5-15, blocks:clear:100 or blocks:on:8:slip=0.2"
        raise ReliftError(f"cannot read the task 'blocks:{details}'; it looks like {examples}")
    goal, fewest, most, slip = parts.groups()
    setup = Setup(goal, int(fewest), int(most or fewest), float(slip or 0))
    return BlocksTask(f"blocks:{details}", setup)


class BlocksTask(Model):
    """The reward is 1 on reaching the goal. A test scores 1 if every move in it is optimal."""

    discount = 0.9
    tests = TestSchedule(every=25, episodes=100)
    usual_episodes = 1000
    given_options = _FOLDER / "clear.pl"

    def __init__(self, name: str, setup: Setup) -> None:
        clauses = [*read_file(_FOLDER / "vocabulary.pl"), *read_clauses(_GOALS[setup.goal])]
        super().__init__(name, Vocabulary.declare(clauses))
        self.setup, self.deterministic = setup, not setup.slip
        self.max_games = min(self.max_games, _BLOCKS_IN_A_BATCH // setup.most)
        self.world = World()
        self.objects = (*map(block_name, range(setup.most)), "floor")
        self._codes = encode_all(self.objects)
        """By the number of each block. FLOOR, being -1, finds the last."""
        self._by_code = np.argsort(self._codes)
        self._goal = GOAL_PREFIX + setup.goal, 2 if setup.goal == "on" else 1

    def start(self, seeds: Ints, test: bool = False) -> Games:
        return _BlocksGames(self, seeds, test)

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        setup = self.setup
        return BlocksEnv(setup.goal, (setup.fewest, setup.most), setup.slip, render_mode)

    def step(self, states: States, actions: Floats, rng: np.random.Generator) -> Transitions:
        worlds, everyone = self._worlds_in(states), np.arange(len(states))
        slips = rng.random(len(states)) < self.setup.slip
        outcome = self.move(worlds, everyone, actions, slips)[0]
        return Transitions(self.states_of(worlds, everyone), outcome)

    def step_limits(self, states: States) -> Ints:
        return self._worlds_in(states).distances(np.arange(len(states))) + SPARE_STEPS

    def states_of(self, worlds: Worlds, games: Ints) -> States:
        below, goal = worlds.boards.below[games], worlds.boards.goal[games, : self._goal[1]]
        owners, blocks = np.nonzero(below != ABSENT)
        on = np.column_stack([owners, self._codes[blocks], self._codes[below[owners, blocks]]])
        goals = np.column_stack([np.arange(len(games)), self._codes[goal]])
        return States(self.world, len(games), {_ON: on, self._goal: goals})

    def move(
        self, worlds: Worlds, games: Ints, actions: Floats, slips: Bools
    ) -> tuple[Outcome, Ints]:
        """The outcome with no step limit, and each distance to the goal if no move slipped."""
        blocks, targets = self._numbers(actions[:, 1]), self._numbers(actions[:, 2])
        aimed = worlds.move(games, blocks, targets, slips)
        solved, never = (aimed == 0) & ~slips, np.zeros(len(games), np.bool_)
        return Outcome(solved * 1.0, np.ones(len(games), np.int64), solved, never, solved), aimed

    def _worlds_in(self, states: States) -> Worlds:
        """The inverse of `states_of`."""
        worlds, on = Worlds(self.setup, len(states)), states.facts[_ON]
        below, on_top, goal = worlds.boards
        below[:], on_top[:], goal[:] = ABSENT, NOTHING, CLEAR
        owners, (blocks, places) = on[:, 0].astype(np.int64), self._numbers(on[:, 1:]).T
        below[owners, blocks], stacked = places, places != FLOOR
        on_top[owners[stacked], places[stacked]] = blocks[stacked]
        goal[:, : self._goal[1]] = self._numbers(states.facts[self._goal][:, 1:])
        return worlds

    def _numbers(self, codes: Floats) -> Ints:
        """The number of each block, or FLOOR, from its code."""
        places = self._by_code[np.searchsorted(self._codes, codes, sorter=self._by_code)]
        return np.where(places == self.setup.most, FLOOR, places)


class _BlocksGames(Games):
    """Each game has a generator of its own, so that its seed alone decides its start and slips."""

    def __init__(self, task: BlocksTask, seeds: Ints, test: bool) -> None:
        self._task = task
        self._test = test
        self._rngs = [np.random.default_rng(seed) for seed in seeds.tolist()]
        self._worlds = Worlds(task.setup, len(seeds))
        luck = [rng.random(task.setup.luck_needed) for rng in self._rngs]
        self._worlds.deal(np.arange(len(seeds)), np.reshape(luck, (-1, task.setup.luck_needed)))

    def states(self, games: Ints) -> States:
        return self._task.states_of(self._worlds, games)

    def step(self, games: Ints, actions: Floats) -> Outcome:
        worlds, slip = self._worlds, self._task.setup.slip
        slips = np.array([slip > 0 and self._rngs[game].random() < slip for game in games.tolist()])
        before = worlds.distances(games)
        outcome, aimed = self._task.move(worlds, games, actions, slips)
        # A test ends at its first move that is not optimal, and is never failed by a slip.
        over = aimed >= before if self._test else worlds.steps_left[games] == 0
        outcome.truncated[:] = over & ~outcome.terminated
        return outcome

    def render(self, game: int) -> NDArray[np.uint8]:
        return picture(self._worlds, game)
