"""The blocks world as Gymnasium environments, single and vector."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError
from relift.tasks.blocks import drawing
from relift.tasks.blocks.kernels import FLOOR
from relift.tasks.blocks.world import Setup, Worlds
from relift.tasks.vector import ArrayVectorEnv, Info

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 2}


class BlocksEnv(gymnasium.Env):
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
        self._batch = BlocksVectorEnv(1, goal, blocks, slip, render_mode)
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        observations, info = self._batch.reset()
        return observations[0], _first(info)

    def step(self, action: int) -> tuple[Ints, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self._batch.step(np.array([action]))
        ended = bool(terminated[0]), bool(truncated[0])
        return observations[0], float(rewards[0]), *ended, _first(info)

    def action_masks(self) -> Bools:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        return self._batch.worlds.masks()[0] == 1

    def render(self) -> Any:
        frames = self._batch.render()
        return frames and frames[0]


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
        if render_mode not in (None, *_METADATA["render_modes"]):
            raise ReliftError(f"the render modes are rgb_array and ansi, not {render_mode!r}")
        sizes: Any = blocks if np.shape(blocks) == (2,) else (blocks, blocks)
        fewest, most = sizes
        setup = Setup(goal, fewest, most, slip)
        spaces = MultiDiscrete([most + 2] * (most + 2)), Discrete(most * (most + 1))
        super().__init__(num_envs, *spaces, **options)
        self.worlds = Worlds(setup, num_envs)
        self.render_mode = render_mode

    def render(self) -> tuple[Any, ...] | None:
        draw = drawing.text if self.render_mode == "ansi" else drawing.picture
        frames = (draw(self.worlds, game) for game in range(self.num_envs))
        return tuple(frames) if self.render_mode else None

    def _restart(self, games: Ints, options: Info) -> None:
        luck = self.worlds.setup.luck_needed
        self.worlds.deal(games, self._draw(games, lambda rng, count: rng.random((count, luck))))
        self._distances = self.worlds.distances(self._games)

    def _advance(self, actions: Any) -> tuple[Floats, Bools, Bools]:
        setup, actions = self.worlds.setup, np.asarray(actions, np.int64)
        blocks, targets = np.divmod(actions, setup.most + 1)
        if actions.shape != (self.num_envs,) or not 0 <= blocks.min() <= blocks.max() < setup.most:
            raise ReliftError(f"expected an action in {self.single_action_space} for each game")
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
            "action_mask": self.worlds.masks(),
            "optimal_steps": self._distances,
            "_action_mask": present,
            "_optimal_steps": present,
        }


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {"action_mask": info["action_mask"][0], "optimal_steps": int(info["optimal_steps"][0])}
