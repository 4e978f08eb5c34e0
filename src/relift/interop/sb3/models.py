"""What Relift needs of a Stable-Baselines3 or sb3-contrib model, whatever its algorithm."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium import spaces

from relift.errors import ReliftError
from relift.interop.boundary import Boundary


def stable_baselines3() -> ModuleType:
    try:
        return importlib.import_module("stable_baselines3")
    except ImportError:
        raise ReliftError("this needs Stable-Baselines3: pip install 'relift[sb3]'") from None


def check_model(model: Any, boundary: Boundary) -> None:
    """Refuse a model that was not built for this task's environment."""
    if isinstance(model, str | Path):
        cause = "Relift does not open a saved model, because loading one runs code"
        raise ReliftError(f"{cause}; if you trust it, pass PPO.load(path) or DQN.load(path)")
    policy = getattr(model, "policy", None)
    if not hasattr(policy, "obs_to_tensor"):
        raise ReliftError(f"expected a Stable-Baselines3 model, such as DQN or PPO, not {model!r}")
    name, size, acts = boundary.task.name, len(boundary.task.actions), model.action_space
    if parts := boundary.parts:
        if acts != parts.space:
            raise ReliftError(f"the model acts in {acts}, but {name} in {parts.space}")
    elif not isinstance(acts, spaces.Discrete) or acts.n != size:
        actions = spaces.Discrete(size, start=boundary.first_action)
        raise ReliftError(f"the model acts in {acts}, but {name} in {actions}")
    if np.any(getattr(acts, "start", 0)):
        cause = f"the model acts in {acts}, but Stable-Baselines3 needs start=0"
        raise ReliftError(f"{cause}; build it on a wrapper whose actions count from 0")
    if not any(hasattr(policy, part) for part in ("action_net", "q_net", "quantile_net")):
        raise ReliftError(f"Relift cannot read the scores of a {type(policy).__name__}'s actions")
    if not _reads(own := model.observation_space, given := boundary.observation_space):
        raise ReliftError(f"the model observes {own}, but the environment of {name} gives {given}")
    check_observations(own)


def check_observations(space: spaces.Space) -> None:
    """Refuse a space that the library's networks cannot read."""
    for part in space.values() if isinstance(space, spaces.Dict) else [space]:
        if isinstance(part, spaces.Discrete | spaces.MultiDiscrete):
            is_read = np.ndim(part.start) < 2 and not np.any(part.start)
        else:
            is_read = isinstance(part, spaces.Box | spaces.MultiBinary) and part.shape != ()
        if not is_read:
            advice = "put FlattenObservation or FilterObservation in `make_env`"
            raise ReliftError(f"Stable-Baselines3 cannot observe {part}; {advice}")


def q_network(model: Any) -> str | None:
    """The name of the policy's network of Q-values, or of their quantiles, if it has one."""
    return next((name for name in ("q_net", "quantile_net") if hasattr(model.policy, name)), None)


def is_recurrent(model: Any) -> bool:
    return hasattr(model.policy, "lstm_actor")


def stacked(observations: Sequence[Any]) -> Any:
    """Observations as a vectorised environment gives them."""
    if isinstance(observations[0], Mapping):
        return {key: np.array([one[key] for one in observations]) for key in observations[0]}
    return np.array(observations)


def to_tensor(model: Any, observations: Sequence[Any]) -> Any:
    """The network's input, scaled as the model's `VecNormalize` would scale it."""
    batch = stacked(observations)
    if normaliser := model.get_vec_normalize_env():
        batch = normaliser.normalize_obs(batch)
    return model.policy.obs_to_tensor(batch)[0]


def action_scores(model: Any, inputs: Any) -> Any:
    """Each action's Q-value, or else a score whose softmax is its probability."""
    policy = model.policy
    if name := q_network(model):
        values = getattr(policy, name)(inputs)
        return values.mean(dim=1) if values.ndim == 3 else values
    if hasattr(policy, "get_distribution"):
        return logits(policy.get_distribution(inputs))
    return policy.action_net(policy.extract_features(inputs, policy.features_extractor))


def logits(distribution: Any) -> Any:
    """A column for each action, or for each value of each part."""
    import torch

    inner = getattr(distribution, "distributions", None) or distribution.distribution
    if isinstance(inner, torch.distributions.Bernoulli):
        return torch.stack([torch.zeros_like(inner.logits), inner.logits], dim=-1).flatten(1)
    return (
        torch.cat([part.logits for part in inner], 1) if isinstance(inner, list) else inner.logits
    )


def _reads(own: spaces.Space, given: spaces.Space) -> bool:
    """Whether a network for one space can read another. The library moves an image's channels."""
    if isinstance(own, spaces.Dict):
        is_alike = isinstance(given, spaces.Dict) and set(own.keys()) == set(given.keys())
        return is_alike and all(_reads(part, given[key]) for key, part in own.items())  # type: ignore[index]
    if isinstance(own, spaces.Discrete | spaces.MultiDiscrete) or not (shape := given.shape):
        return own == given
    is_image = len(shape) == 3 and own.dtype == np.uint8
    return own.shape == shape or (is_image and own.shape == (shape[2], *shape[:2]))
