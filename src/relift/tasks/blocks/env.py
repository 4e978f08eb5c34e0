"""The blocks world as Gymnasium environments, single and vector."""

from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.tasks.blocks import drawing
from relift.tasks.blocks.kernels import FLOOR, mark_legal
from relift.tasks.blocks.world import Setup, Worlds
from relift.tasks.environments import ONLY_GAME, ArrayVectorEnv, Info, SingleEnv

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 2}


class BlocksEnv(SingleEnv):
    """`relift/Blocks-v0`: put block A on block B (`goal="on"`), or uncover block X (`"clear"`).

    Start: `blocks` is a number, or the fewest and the most, N. Each episode draws its number of
    blocks, a uniformly random state, and a goal that does not yet hold.

    Action: `block * (N + 1) + target` moves a block, where the target N is the floor. A move slips
    with probability `slip`. One that slips, or is not legal, takes a step and changes nothing.

    Observation: N + 2 integers. The first N say what each block is on: a block, N for the floor,
    or N + 1 if the episode has no such block. The last two are A and B, or X and N + 1.

    Reward and ending: 1 on reaching the goal, which terminates. An episode is truncated after 10
    steps more than its start state needs.

    Info: `action_mask`, and `optimal_steps` from the present state to the goal.
    """

    metadata = _METADATA

    def __init__(
        self,
        goal: str = "on",
        blocks: int | tuple[int, int] = (5, 15),
        slip: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        self._batch = batch = BlocksVectorEnv(1, goal, blocks, slip, render_mode)
        super().__init__(batch.single_observation_space, batch._actions, render_mode)

    def _restart(self, options: Info) -> None:
        self._batch.np_random = self.np_random
        self._batch._restart(ONLY_GAME, options)

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools, Info]:
        return *self._batch._advance(actions), {}

    def _observe(self) -> tuple[Ints, Info]:
        observations, info = self._batch._observe()
        mask, steps = info["action_mask"][0], int(info["optimal_steps"][0])
        return observations[0], {"action_mask": mask, "optimal_steps": steps}

    def _masks(self) -> NDArray[np.int8]:
        return self._batch._masks()[0]

    def _render(self) -> Any:
        return self._batch._render()[0]


class BlocksVectorEnv(ArrayVectorEnv):
    """Many `BlocksEnv` in one set of arrays."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        goal: str = "on",
        blocks: int | tuple[int, int] = (5, 15),
        slip: float = 0.0,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        sizes: Any = blocks if np.shape(blocks) == (2,) else (blocks, blocks)
        fewest, most = sizes
        setup = Setup(goal, fewest, most, slip)
        observations = MultiDiscrete([most + 2] * (most + 2))
        super().__init__(num_envs, observations, most * (most + 1), render_mode, **options)
        self.worlds = Worlds(setup, num_envs)

    def _restart(self, games: Ints, options: Info) -> None:
        luck = self.worlds.setup.luck_needed
        self.worlds.deal(games, self._draw(games, lambda rng, count: rng.random((count, luck))))
        self._distances = self.worlds.distances(self._games)

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools]:
        setup = self.worlds.setup
        blocks, targets = np.divmod(actions, setup.most + 1)
        targets[targets == setup.most] = FLOOR
        # A game with its own generator draws nothing for the move that a restart discards.
        moving = np.flatnonzero(~self._finished) if self._generators else self._games
        slips = np.zeros(self.num_envs, np.bool_)
        slips[moving] = self._draw(moving, np.random.Generator.random) < setup.slip
        self.worlds.move(self._games, blocks, targets, slips)
        if self._finished.any():
            self._restart(np.flatnonzero(self._finished), {})
        else:
            self._distances = self.worlds.distances(self._games)
        solved = self._distances == 0
        return solved.astype(np.float64), solved, (self.worlds.steps_left == 0) & ~solved

    def _observe(self) -> tuple[Ints, Info]:
        below, _, goal = self.worlds.boards
        most, present = self.worlds.setup.most, np.ones(self.num_envs, np.bool_)
        on = np.where(below < 0, most - 1 - below, below)
        return np.concatenate([on, goal % (most + 2)], axis=1), {
            "action_mask": self._masks(),
            "optimal_steps": self._distances,
            "_action_mask": present,
            "_optimal_steps": present,
        }

    def _masks(self) -> NDArray[np.int8]:
        games, most = self.worlds.boards.below.shape
        masks = np.zeros((games, most, most + 1), np.int8)
        mark_legal(self.worlds.boards, masks)
        return masks.reshape(games, -1)

    def _render(self) -> Any:
        draw = drawing.text if self.render_mode == "ansi" else drawing.picture
        return tuple(draw(self.worlds, game) for game in range(self.num_envs))
