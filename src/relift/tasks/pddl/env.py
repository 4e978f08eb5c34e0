"""A PDDL task as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools
from relift.core.task import Games, Task
from relift.errors import ReliftError, check_range
from relift.logic.symbols import encode_all
from relift.logic.terms import Term, arguments, key_of
from relift.tasks.pddl.indexing import ground_lists
from relift.tasks.pddl.model import Domain, Problem, in_order, pddl_text

Flags = NDArray[np.int8]
_ONLY_GAME = np.zeros(1, np.int64)


class NoEpisode(ReliftError, gymnasium.error.ResetNeeded):
    """The environment was used before `reset`, or stepped after its episode's end."""


class PddlEnv(gymnasium.Env[Flags, int]):
    """Each episode plays one of the task's problems, at random or as `options={"problem": N}` says.

    Actions: index `i` is `actions[i]`. `info["action_mask"]` and `action_masks()` mark the legal
    ones, and any other is an error.

    Observations: entry `i` is 1 where `atoms[i]` holds. `ground_lists` says what both lists hold.

    Rewards: 1 on reaching the goal, and otherwise 0.

    Endings: an episode terminates at the goal or where no action is legal, and `info["is_success"]`
    then says which. It is truncated at the task's step limit.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, task: Task, domain: Domain, problems: Sequence[Problem], render_mode: str | None
    ) -> None:
        self.task = task
        self.render_mode = render_mode
        self.atoms, self.actions = ground_lists(domain, problems, task.vocabulary)
        if not self.actions:
            raise ReliftError(f"no action can ever be taken in {task.name}")
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))  # type: ignore[assignment]
        self.observation_space = gymnasium.spaces.MultiBinary(len(self.atoms))
        self._action_rows = task.codec.encode(self.actions)
        self._action_places = {row.tobytes(): n for n, row in enumerate(self._action_rows)}
        self._atom_places = {_label(atom): n for n, atom in enumerate(self.atoms)}
        statics = (map(_label, (*problem.static, *problem.typing)) for problem in problems)
        self._static_places = [
            np.array([self._atom_places[s] for s in some if s in self._atom_places], np.int64)
            for some in statics
        ]
        self._games: Games | None = None
        self._has_ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Flags, dict[str, Any]]:
        super().reset(seed=seed)
        problems = len(self._static_places)
        problem = (options or {}).get("problem", self.np_random.integers(problems))
        check_range("the problem's number", problem, 0, problems - 1)
        self._games, self._has_ended = self.task.start(np.array([problem], np.int64)), False
        return self._observe()

    def step(self, action: int) -> tuple[Flags, float, bool, bool, dict[str, Any]]:
        games = self._started("step")
        if self._has_ended:
            raise NoEpisode("the episode has ended: call reset before the next step")
        if not self.action_space.contains(action):
            raise ReliftError(f"an action is a number below {len(self.actions)}, not {action!r}")
        outcome = games.step(_ONLY_GAME, self._action_rows[[int(action)]])
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        self._has_ended = terminated or truncated
        observation, info = self._observe()
        info["is_success"] = bool(outcome.succeeded[0])
        return observation, float(outcome.rewards[0]), terminated, truncated, info

    def action_masks(self) -> Bools:
        """The legal actions, under the name that sb3-contrib's MaskablePPO looks for."""
        legal = self.task.legal(self._started("action_masks").states(_ONLY_GAME)).actions
        mask = np.zeros(len(self.actions), np.bool_)
        mask[[self._action_places[row.tobytes()] for row in legal]] = True
        return mask

    def render(self) -> Any:
        """The changing facts and the goals, one a line."""
        facts = in_order(self._started("render").states(_ONLY_GAME).facts_of(0))
        return "\n".join(map(pddl_text, facts)) if self.render_mode else None

    def _started(self, method: str) -> Games:
        if self._games is None:
            raise NoEpisode(f"call reset before {method}")
        return self._games

    def _observe(self) -> tuple[Flags, dict[str, Any]]:
        state, flags = self._started("step").states(_ONLY_GAME), np.zeros(len(self.atoms), np.int8)
        flags[self._static_places[state.problems[0]]] = 1
        for (name, _), rows in state.facts.items():
            flags[[self._atom_places[name, *row] for row in rows[:, 1:].tolist()]] = 1
        return flags, {"action_mask": self.action_masks().view(np.int8)}


def _label(atom: Term) -> tuple[str | float, ...]:
    return key_of(atom)[0], *encode_all(arguments(atom)).tolist()
