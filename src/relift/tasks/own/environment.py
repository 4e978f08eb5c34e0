"""One instance of a user's environment: checked results, and the mask of its legal actions."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from relift.arrays import Bools
from relift.errors import ReliftError, counted
from relift.tasks.own.layout import size_of
from relift.tasks.own.parts import ActionParts

MAX_REWARD = 1e100
_NUMBER = (float, int, np.number, np.bool_)


class CheckedEnv:
    """An environment whose actions count from 0. `numbers` has its own number for each.

    If its action space has `parts`, then `step` takes one of those actions for each part.

    After each `reset` and `step`, `mask` is None or has the actions that all of these allow:
    `info["action_mask"]`, the observation's key `"action_mask"`, the method `action_masks()`, and
    the action space as it is now.
    """

    def __init__(self, env: gymnasium.Env, numbers: range, parts: ActionParts | None) -> None:
        self.env = env
        self.parts = parts
        self.numbers = numbers
        self.mask: Bools | None = None
        self._in_observation = has_mask_key(env.observation_space, len(numbers), parts)
        self._in_info = False
        self._method: Callable[[], Any] | None = None
        self._unmasked: object = None
        """The action space's `n`, if there is no mask. While it is that object, none is sought."""
        self._same_space: object = None
        """The last action space that was found to have the `parts`."""

    def reset(self, seed: int) -> Any:
        match self.env.reset(seed=seed):
            case (observation, dict(info)):
                self._in_info = info.get("action_mask") is not None
                self._method = _mask_method(self.env, self._in_info)
                self.mask = self._legal(observation, info, False, False)
                is_plain = self.mask is None and not self.parts
                self._unmasked = action_space(self.env).n if is_plain else None
                return observation
        raise ReliftError("`reset` must return an observation and an info dictionary")

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """As Gymnasium's, but the action is a place in the task's list."""
        own = self.parts.whole(action) if self.parts else self.numbers[action]
        if len(result := self.env.step(own)) != 5:
            cause = "`step` must return observation, reward, terminated, truncated and info"
            raise ReliftError(cause)
        observation, reward, terminated, truncated, info = result
        number = reward.item() if isinstance(reward, np.ndarray) and reward.size == 1 else reward
        if not (isinstance(number, _NUMBER) and abs(float(number)) <= MAX_REWARD):
            cause = f"the environment gave a reward of {reward}"
            raise ReliftError(f"{cause}; it must be a number no larger than {MAX_REWARD:g}")
        if getattr(self.env.action_space, "n", 0) is not self._unmasked or "action_mask" in info:
            self.mask = self._legal(observation, info, terminated, terminated or truncated)
            self._unmasked = None
        return observation, number, bool(terminated), bool(truncated), info

    def random_action(self, rng: np.random.Generator) -> Any:
        """A legal one, as `step` takes it."""
        if self.parts:
            return self.parts.draw(self.mask, rng)
        legal = range(len(self.numbers)) if self.mask is None else np.flatnonzero(self.mask)
        return legal[rng.integers(len(legal))]

    def _legal(self, observation: Any, info: Any, terminated: bool, over: bool) -> Bools | None:
        given = info.get("action_mask")
        if (given is not None) != self._in_info and not over:
            if self._in_info:
                raise ReliftError('`reset` gives info["action_mask"], so every `step` must too')
            raise ReliftError('`step` gives info["action_mask"], so `reset` must give it too')
        masks = [] if given is None else [given]
        if self._in_observation:
            masks.append(observation["action_mask"])
        if self._method and not terminated:
            try:
                masks.append(self._method())
            except LookupError:  # At a time limit, the environment may have run out of data.
                if not over:
                    raise
        if self.parts:
            if (now := self.env.action_space) is not self._same_space and not over:
                if now != self.parts.space:
                    cause = f"the action space has changed from {self.parts.space} to {now}"
                    raise ReliftError(f"{cause}; keep its parts fixed, and give an action mask")
                self._same_space = now
            return self.parts.read_mask(masks, over) if masks else None
        space, numbers = action_space(self.env), self.numbers
        if (space.n != len(numbers) or space.start != numbers.start) and not over:
            if space.start < numbers.start or space.start + space.n > numbers.stop:
                cause = f"`actions` has {counted(len(numbers), 'name')}"
                raise ReliftError(f"{cause}, but the action space has become {space}")
            masks.append([space.start <= number < space.start + space.n for number in numbers])
        return read_mask(masks, len(numbers), over) if masks else None


def action_space(env: Any) -> spaces.Discrete:
    if not isinstance(space := env.action_space, spaces.Discrete):
        raise ReliftError(f"the action space was Discrete at first, and has become {space}")
    return space


def layers(env: Any) -> Iterator[Any]:
    """The wrappers, from the outside in, and then the environment itself."""
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from layers(env.env)


def has_mask_key(space: spaces.Space, actions: int, parts: ActionParts | None) -> bool:
    """Whether each observation holds its own mask, as in RLlib and PettingZoo."""
    part = space.spaces.get("action_mask") if isinstance(space, spaces.Dict) else None
    return part is not None and (size_of(part) == actions if parts else part.shape == (actions,))


def read_mask(masks: Sequence[Any], actions: int, over: bool = False) -> Bools:
    """The actions that all the masks allow. A last state needs none, and then has them all."""
    arrays = [np.array(mask, np.bool_) for mask in masks]
    wrong = [mask.shape for mask in arrays if mask.shape != (actions,)]
    if not wrong and b"\x01" in (legal := reduce(np.logical_and, arrays)).tobytes():
        return legal
    if over:
        return np.ones(actions, np.bool_)
    if wrong:
        raise ReliftError(f"the action mask has shape {wrong[0]}, but there are {actions} actions")
    raise ReliftError("the action mask is empty: it allows no action, but the episode goes on")


def _mask_method(env: Any, in_info: bool) -> Callable[[], Any] | None:
    """The outermost `action_masks`, which sb3-contrib reads, in terms of the outermost actions.

    If a wrapper above it changes the actions, it is ignored where `info` has a mask as well.
    """
    if (own := getattr(env, "action_masks", None)) is not None:
        return own if callable(own) else lambda: env.action_masks
    if not isinstance(env, gymnasium.Wrapper) or not (inner := _mask_method(env.env, in_info)):
        return None
    below: Any = env.env.action_space
    if env.action_space is below:
        return inner
    if in_info:
        return None
    are_discrete = all(isinstance(space, spaces.Discrete) for space in (env.action_space, below))
    if not isinstance(env, gymnasium.ActionWrapper) or not are_discrete:
        if env.action_space == below:
            return inner
        cause = f"{type(env).__name__} changes the actions that action_masks() describes"
        raise ReliftError(f"{cause}; give that wrapper an action_masks() of its own")

    def translated() -> Any:
        space = action_space(env)
        taken = [env.action(number) for number in range(space.start, space.start + space.n)]
        return np.asarray(inner())[np.array(taken) - below.start]

    return translated
