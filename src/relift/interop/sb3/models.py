"""What Relift needs of a Stable-Baselines3 model, whichever algorithm it belongs to."""

import importlib
from collections.abc import Sequence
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
    if not hasattr(policy, "q_net") and not hasattr(policy, "get_distribution"):
        raise ReliftError(f"expected a Stable-Baselines3 DQN, PPO or A2C model, not {model!r}")
    name, actions = boundary.task.name, spaces.Discrete(len(boundary.task.actions))
    if model.action_space != actions:
        raise ReliftError(f"the model acts in {model.action_space}, but {name} in {actions}")
    if _sizes(own := model.observation_space) != _sizes(given := boundary.observation_space):
        raise ReliftError(f"the model observes {own}, but the environment of {name} gives {given}")


def has_q_values(model: Any) -> bool:
    return hasattr(model.policy, "q_net")


def stacked(observations: Sequence[Any]) -> Any:
    """Observations as a vectorised environment gives them."""
    if isinstance(observations[0], dict):
        return {key: np.array([one[key] for one in observations]) for key in observations[0]}
    return np.array(observations)


def to_tensor(model: Any, observations: Sequence[Any]) -> Any:
    """The network's input, scaled as the model's `VecNormalize` would scale it."""
    batch = stacked(observations)
    if normaliser := model.get_vec_normalize_env():
        batch = normaliser.normalize_obs(batch)
    return model.policy.obs_to_tensor(batch)[0]


def action_scores(model: Any, inputs: Any) -> Any:
    """Each action's Q-value, or else the logarithm of its probability."""
    if has_q_values(model):
        return model.policy.q_net(inputs)
    return model.policy.get_distribution(inputs).distribution.logits


def _sizes(space: spaces.Space) -> Any:
    """Stable-Baselines3 moves an image's channels, so only the sizes can be compared."""
    if isinstance(space, spaces.Dict):
        return {key: _sizes(part) for key, part in space.items()}
    return sorted(space.shape or ())
