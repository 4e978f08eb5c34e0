"""Behaviour cloning of a policy, and regression of its returns, into a model's own networks."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import LinearSchedule
from torch.nn import functional

from relift.arrays import Floats
from relift.core.play import Episodes
from relift.interop.boundary import Boundary
from relift.interop.sb3.demonstrations import Demonstrations
from relift.interop.sb3.models import action_scores, q_network, stacked, to_tensor

UPDATES, LEARNING_RATE = 600, 3e-3
BATCH, REAL = 256, 64
SMOOTHING = 0.05
"""The share of probability that a cloned policy keeps for exploring."""
MARGIN = 0.25
"""How far a DQN's chosen action leads the others, in standard deviations of the returns."""
MARGIN_WEIGHT = 10
EXPLORATION = 0.05
"""The most that a DQN explores at first. Its default would ignore all that it was taught."""


def clone(
    model: Any,
    boundary: Boundary,
    played: Episodes,
    taught: Demonstrations,
    rng: np.random.Generator,
) -> None:
    observations = boundary.observations(played.states)
    rewards = played.rewards
    if normaliser := model.get_vec_normalize_env():
        _calibrate(normaliser, observations, played)
        rewards = normaliser.normalize_reward(rewards)
    _fit(model, taught, _returns(played, rewards, model.gamma), rng)
    if q_network(model):
        _prepare_dqn(model, observations, boundary.task.action_indices(played.actions), played)


def _returns(played: Episodes, rewards: Floats, discount: float) -> Floats:
    """Discounted returns. An episode that was cut short goes on with an average state's value."""
    ending = 1 - discount * (1 - played.terminated.mean())
    average = rewards.mean() / ending if ending else 0.0
    returns, future = np.empty(len(rewards)), 0.0
    for step in reversed(range(len(rewards))):
        if played.terminated[step] or played.truncated[step]:
            future = 0.0 if played.terminated[step] else average
        returns[step] = future = rewards[step] + discount * future
    return returns


def _calibrate(normaliser: Any, observations: list[Any], played: Episodes) -> None:
    """Give a `VecNormalize` the statistics that it would have gathered from these episodes."""
    if normaliser.norm_obs:
        batch = stacked(observations)
        if isinstance(normaliser.obs_rms, dict):
            for key, statistics in normaliser.obs_rms.items():
                statistics.update(batch[key])
        else:
            normaliser.obs_rms.update(batch)
    so_far = played.rewards.copy()
    for step in np.flatnonzero(np.diff(played.episode) == 0):
        so_far[step + 1] += normaliser.gamma * so_far[step]
    normaliser.ret_rms.update(so_far)


def _fit(model: Any, taught: Demonstrations, returns: Floats, rng: np.random.Generator) -> None:
    """Each batch starts with some real steps, which have returns, and goes on with any others."""
    inputs = to_tensor(model, taught.observations)
    taken = torch.as_tensor(taught.actions, device=model.device)
    wanted = torch.as_tensor(returns, dtype=torch.float32, device=model.device)
    spread = float(returns.std()) or 1.0
    policy, name = model.policy, q_network(model)
    loss = _q_loss if name else _actor_critic_loss
    output = policy.get_submodule(f"{name}.{name}")[-1] if name else policy.value_net
    torch.nn.init.constant_(output.bias, float(returns.mean()))
    optimiser = torch.optim.Adam(policy.parameters(), LEARNING_RATE, foreach=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, UPDATES)
    limits = np.where(np.arange(BATCH) < REAL, len(returns), len(taken))
    policy.set_training_mode(True)
    for rows in torch.as_tensor(rng.integers(limits, size=(UPDATES, BATCH))):
        optimiser.zero_grad()
        loss(model, _take(inputs, rows), taken[rows], wanted[rows[:REAL]], spread).backward()
        optimiser.step()
        schedule.step()
    policy.set_training_mode(False)


def _take(inputs: Any, rows: Any) -> Any:
    return {key: x[rows] for key, x in inputs.items()} if isinstance(inputs, dict) else inputs[rows]


def _actor_critic_loss(model: Any, inputs: Any, taken: Any, returns: Any, spread: float) -> Any:
    values = model.policy.predict_values(_take(inputs, slice(REAL))).flatten()
    scores = action_scores(model, inputs)
    choice = functional.cross_entropy(scores, taken, label_smoothing=SMOOTHING)
    return choice + functional.mse_loss(values, returns) / spread**2


def _q_loss(model: Any, inputs: Any, taken: Any, returns: Any, spread: float) -> Any:
    """Regression on the action that was taken, and a margin by which it must lead."""
    values = action_scores(model, inputs) / spread
    chosen = values.gather(1, taken[:, None]).flatten()
    others = 1 - functional.one_hot(taken, values.shape[1])
    lead = (values + MARGIN * others).max(dim=1).values - chosen
    return MARGIN_WEIGHT * lead.mean() + functional.mse_loss(chosen[:REAL], returns / spread)


def _prepare_dqn(model: Any, observations: list[Any], actions: Any, played: Episodes) -> None:
    """Let a DQN act on its network from the first step, with the episodes in its replay buffer."""
    name = str(q_network(model))
    getattr(model, f"{name}_target").load_state_dict(getattr(model, name).state_dict())
    model.learning_starts = 0
    model.exploration_initial_eps = min(model.exploration_initial_eps, EXPLORATION)
    model.exploration_final_eps = min(model.exploration_final_eps, EXPLORATION)
    model.exploration_schedule = LinearSchedule(
        model.exploration_initial_eps, model.exploration_final_eps, model.exploration_fraction
    )
    whole = len(actions) - len(actions) % model.n_envs
    for steps in np.arange(whole).reshape(model.n_envs, -1).T:
        before, after = (
            _as_stored(model, [observations[place] for place in places[steps]])
            for places in (played.before, played.after)
        )
        ended = played.terminated[steps] | played.truncated[steps]
        infos = [{"TimeLimit.truncated": cut} for cut in played.truncated[steps]]
        model.replay_buffer.add(before, after, actions[steps], played.rewards[steps], ended, infos)


def _as_stored(model: Any, observations: list[Any]) -> Any:
    """A batch as the replay buffer holds it: not scaled, but with any image's channels first."""
    tensors = model.policy.obs_to_tensor(stacked(observations))[0]
    if isinstance(tensors, dict):
        return {key: tensor.cpu().numpy() for key, tensor in tensors.items()}
    return tensors.cpu().numpy()
