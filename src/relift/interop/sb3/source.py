"""A Stable-Baselines3 model as a source. The user loads it: its zip file holds pickles."""

from typing import Any

import numpy as np

from relift.arrays import Floats
from relift.core.policy import Greedy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.interop.observing import ObservingSource
from relift.interop.sb3.models import action_scores, check_model, has_q_values, to_tensor
from relift.logic.states import States


class Sb3Source(ObservingSource):
    """A DQN teaches its Q-values. A PPO or A2C agent teaches its most probable legal action."""

    def __init__(self, model: Any, task: Task | str) -> None:
        super().__init__(model, task)
        check_model(model, self.boundary)

    def teacher(self, progress: float = 1.0) -> Teacher:
        q = self._finite_q()
        return Teacher(self.task, Greedy(self.task, q), q if has_q_values(self._agent) else None)

    def _values(self, states: States) -> Floats:
        self._agent.policy.set_training_mode(False)
        inputs = to_tensor(self._agent, self.boundary.observations(states))
        return action_scores(self._agent, inputs).detach().cpu().numpy().astype(np.float64)
