"""A PDDL task as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import MultiBinary
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.task import Task
from relift.errors import ReliftError, check_range
from relift.logic.symbols import encode_all
from relift.logic.terms import Term, arguments, key_of
from relift.tasks.environments import ONLY_GAME, Info, SingleEnv
from relift.tasks.pddl.indexing import ground_lists
from relift.tasks.pddl.model import Domain, Problem, in_order, pddl_text

Flags = NDArray[np.int8]


class PddlEnv(SingleEnv):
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
        self.atoms, self.actions = ground_lists(domain, problems, task.vocabulary)
        if not self.actions:
            raise ReliftError(f"no action can ever be taken in {task.name}")
        super().__init__(MultiBinary(len(self.atoms)), len(self.actions), render_mode)
        self._rows = task.codec.encode(self.actions)
        self._action_places = {row.tobytes(): n for n, row in enumerate(self._rows)}
        self._atom_places = {_label(atom): n for n, atom in enumerate(self.atoms)}
        statics = (map(_label, (*problem.static, *problem.typing)) for problem in problems)
        self._static_places = [
            np.array([self._atom_places[s] for s in some if s in self._atom_places], np.int64)
            for some in statics
        ]

    def _restart(self, options: Info) -> None:
        for option in options.keys() - {"problem"}:
            raise ReliftError(f"the only option of reset is 'problem', not {option!r}")
        problems = len(self._static_places)
        problem = options.get("problem", self.np_random.integers(problems))
        check_range("the problem's number", problem, 0, problems - 1)
        self._games = self.task.start(np.array([problem], np.int64))

    def _advance(self, actions: Ints) -> tuple[Floats, Bools, Bools, Info]:
        rewards, _, terminated, truncated, won = self._games.step(ONLY_GAME, self._rows[actions])
        return rewards, terminated, truncated, {"is_success": bool(won[0])}

    def _observe(self) -> tuple[Flags, Info]:
        state, flags = self._games.states(ONLY_GAME), np.zeros(len(self.atoms), np.int8)
        flags[self._static_places[state.problems[0]]] = 1
        for (name, _), rows in state.facts.items():
            flags[[self._atom_places[name, *row] for row in rows[:, 1:].tolist()]] = 1
        return flags, {"action_mask": self._masks()}

    def _masks(self) -> Flags:
        legal = self.task.legal(self._games.states(ONLY_GAME)).actions
        mask = np.zeros(len(self.actions), np.int8)
        mask[[self._action_places[row.tobytes()] for row in legal]] = 1
        return mask

    def _render(self) -> Any:
        """The changing facts and the goals, one a line."""
        return "\n".join(map(pddl_text, in_order(self._games.states(ONLY_GAME).facts_of(0))))


def _label(atom: Term) -> tuple[str | float, ...]:
    return key_of(atom)[0], *encode_all(arguments(atom)).tolist()
