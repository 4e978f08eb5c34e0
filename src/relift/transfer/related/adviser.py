"""Knowledge as advice about single states, for the uses that do not hand it the controls."""

from relift.arrays import Bools
from relift.core.actions import Choices
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.logic.states import States


class Adviser:
    """Which choices the knowledge favours most. Where it favours all alike, it advises none."""

    def __init__(self, task: Task, knowledge: Knowledge) -> None:
        if (q := knowledge.q(task)) is None:
            raise ReliftError(
                f"knowledge of the kind {knowledge.kind} does not rate a state's actions, so it "
                "cannot advise; use it by demonstration, policy-reuse or guidance"
            )
        self.task = task
        self.q = q

    def __call__(self, states: States, choices: Choices) -> Bools:
        values, by_state = self.q(states, choices), choices.by_state()
        return (values == by_state.greatest(values)) & (values > by_state.least(values))
