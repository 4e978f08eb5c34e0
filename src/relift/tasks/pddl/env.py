"""A PDDL task as a Gymnasium environment."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from relift.errors import ReliftError, check_range
from relift.logic.symbols import encode_all
from relift.logic.terms import Term, arguments, key_of
from relift.tasks.pddl.grounding import Grounder
from relift.tasks.pddl.model import in_order, pddl_text

if TYPE_CHECKING:
    from relift.tasks.pddl.task import PddlTask

Flags = NDArray[np.int8]
_ONLY_GAME = np.zeros(1, np.int64)


class PddlEnv(gymnasium.Env[Flags, int]):
    """Each episode plays one of the task's problems, at random or as `options={"problem": N}` says.

    Actions: index `i` is `actions[i]`. The list holds every ground action that some problem could
    reach, sorted by name. `info["action_mask"]` marks the legal ones, and any other is an error.

    Observations: entry `i` is 1 where `atoms[i]` holds. The list holds the changing facts and the
    `goal_` facts, and then the static facts that only some of the problems have.

    Rewards: 1 on reaching the goal, and otherwise 0.

    Endings: an episode terminates at the goal or where no action is legal, and is truncated at
    the task's step limit.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, task: "PddlTask", render_mode: str | None = None) -> None:
        self.task = task
        self.render_mode = render_mode
        grounder, problems = Grounder(task.domain, task.vocabulary), task.problems
        ground = [grounder.ground(task.simulator.starts.take([n])) for n in range(len(problems))]
        statics = [{*problem.static, *problem.typing} for problem in problems]
        shared = set.intersection(*statics)
        self.actions = in_order(action for one in ground for action in one.actions)
        self.atoms = (
            *in_order(atom for one in ground for atom in one.atoms),
            *in_order(aim.wanted for problem in problems for aim in problem.aims),
            *in_order(fact for facts in statics for fact in facts - shared),
        )
        if not self.actions:
            raise ReliftError(f"no action can ever be taken in {task.name}")
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))  # type: ignore[assignment]
        self.observation_space = gymnasium.spaces.MultiBinary(len(self.atoms))
        self._action_rows = task.codec.encode(self.actions)
        self._action_places = {row.tobytes(): n for n, row in enumerate(self._action_rows)}
        self._atom_places = {_label(atom): n for n, atom in enumerate(self.atoms)}
        self._static_flags = np.array(
            [[a in facts for a in self.atoms] for facts in statics], np.int8
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Flags, dict[str, Any]]:
        super().reset(seed=seed)
        problem = (options or {}).get("problem", self.np_random.integers(len(self.task.problems)))
        check_range("the problem's number", problem, 0, len(self.task.problems) - 1)
        self._games = self.task.start(np.array([problem]))
        return self._observe()

    def step(self, action: int) -> tuple[Flags, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise ReliftError(f"an action is a number below {len(self.actions)}, not {action!r}")
        rewards, _, terminated, truncated, _ = self._games.step(
            _ONLY_GAME, self._action_rows[[action]]
        )
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def render(self) -> Any:
        """The changing facts and the goals, one a line."""
        facts = in_order(self._games.states(_ONLY_GAME).facts_of(0))
        return "\n".join(map(pddl_text, facts)) if self.render_mode else None

    def _observe(self) -> tuple[Flags, dict[str, Any]]:
        state = self._games.states(_ONLY_GAME)
        flags = self._static_flags[state.problems[0]].copy()
        for (name, _), rows in state.facts.items():
            flags[[self._atom_places[name, *row] for row in rows[:, 1:].tolist()]] = 1
        mask = np.zeros(len(self.actions), np.int8)
        mask[[self._action_places[row.tobytes()] for row in self.task.legal(state).actions]] = 1
        return flags, {"action_mask": mask}


def _label(atom: Term) -> tuple[str | float, ...]:
    return key_of(atom)[0], *encode_all(arguments(atom)).tolist()
