"""Following skills through one problem, with no search."""

from dataclasses import dataclass

import numpy as np

from relift.core.options.model import OptionSet
from relift.core.options.rollouts import Rollouts
from relift.core.options.runner import OptionRunner
from relift.errors import ReliftError
from relift.knowledge.options import with_top_level
from relift.knowledge.unknown_names import warn_of_unknown_names_in_options
from relift.logic.terms import Term
from relift.tasks.pddl.checker import check_plan
from relift.tasks.pddl.model import pddl_text
from relift.tasks.pddl.task import PddlTask


@dataclass(frozen=True)
class Plan:
    """What `solve` found. It is true if it is a checked plan, and otherwise has no actions."""

    actions: tuple[Term, ...] = ()
    cost: float = 0.0
    """The `total-cost`, or the length in a domain without costs."""
    failure: str | None = None
    """Why there is no plan."""

    def __bool__(self) -> bool:
        return self.failure is None

    def __len__(self) -> int:
        return len(self.actions)

    def __str__(self) -> str:
        """One `(action argument ...)` a line, as the competitions have it."""
        return "".join(f"{pddl_text(action)}\n" for action in self.actions)


def find_plan(task: PddlTask, option_set: OptionSet, rng: np.random.Generator) -> Plan:
    """Run the top level in a task's only problem, and check the result apart from the engine."""
    option_set, top = with_top_level(task, option_set)
    runner = OptionRunner(task, option_set)
    warn_of_unknown_names_in_options(task, option_set)
    rollout = Rollouts(task.open_ended, runner, task.starts, [(top, ())], rng)
    actions: list[Term] = []
    try:
        actions.extend(task.codec.decode(turn.actions[0]) for turn in rollout)
        cause = "the rules go in circles" if rollout.gave_up[0] else "no rule applies"
    except ReliftError as error:
        cause = str(error)
    fault, cost = check_plan(task.domain, task.problems[0], actions)
    if fault is None:
        return Plan(tuple(actions), cost)
    return Plan(failure=f"{fault} after {len(actions)} step(s): {cause}")
