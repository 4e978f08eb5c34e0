"""A Stable-Baselines3 model as a source. The user loads it: its zip file holds pickles."""

from typing import Any

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.policy import Greedy, Policy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.interop.boundary import Boundary
from relift.interop.observing import ObservingSource
from relift.interop.sb3.models import action_scores, check_model, is_recurrent, q_network, to_tensor
from relift.logic.states import States


class Sb3Source(ObservingSource):
    """A DQN or QR-DQN teaches its Q-values, and any other its most probable legal action."""

    def __init__(self, model: Any, task: Task | str) -> None:
        super().__init__(model, task)
        check_model(model, self.boundary)
        if is_recurrent(model):
            self.boundary.refuse_parts("a recurrent model's memory would advance at every part")

    def teacher(self, progress: float = 1.0) -> Teacher:
        if is_recurrent(self._agent):
            return Teacher(self.task, _Recurrent(self._agent, self.boundary))
        q = self._finite_q()
        return Teacher(self.task, Greedy(self.task, q), q if q_network(self._agent) else None)

    def _values(self, states: States) -> Floats:
        self._agent.policy.set_training_mode(False)
        inputs = to_tensor(self._agent, self.boundary.observations(states))
        return action_scores(self._agent, inputs).detach().cpu().numpy().astype(np.float64)


class _Recurrent(Policy):
    """A RecurrentPPO policy, with the hidden and cell states of its LSTM in each game."""

    def __init__(self, model: Any, boundary: Boundary) -> None:
        self._model = model
        self._boundary = boundary

    def begin(self, games: int) -> None:
        layers, _, width = self._model.policy.lstm_hidden_state_shape
        self._memory = next(self._model.policy.parameters()).new_zeros((2, layers, games, width))

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        policy, task = self._model.policy, self._boundary.task
        policy.set_training_mode(False)
        inputs = to_tensor(self._model, self._boundary.observations(states))
        before, restarts = tuple(self._memory[:, :, games]), self._memory.new_zeros(len(games))
        distribution, after = policy.get_distribution(inputs, before, restarts)
        for memory, values in zip(self._memory, after, strict=True):
            memory[:, games] = values.detach()
        scores = distribution.distribution.logits.detach().cpu().numpy()
        return task.action_rows[np.where(task.mask(states), scores, -np.inf).argmax(axis=1)]
