"""The instances of a user's environment: making, lending and closing them."""

import atexit
import logging
import weakref
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from typing import Any

import gymnasium
from gymnasium.wrappers import NormalizeObservation, NormalizeReward

from relift.errors import ReliftError
from relift.tasks.own.environment import CheckedEnv, layers
from relift.tasks.own.parts import ActionParts
from relift.tasks.own.seeding import GlobalGenerators, Seeding, seed_generators

LEVELS = 60
"""So many resets go evenly through a cycle of 2, 3, 4, 5, 6, 10 or 12 levels."""
_STATISTICS = {NormalizeObservation: "obs_rms", NormalizeReward: "return_rms"}


class Lending(Enum):
    """Which instance a game gets."""

    REUSED = auto()
    NEW = auto()
    NEW_AT_ANY_LEVEL = auto()
    """A new one, after a number of resets that the game's seed picks."""
    THE_ONLY_ONE = auto()


class Pool:
    """What is still open when the pool is collected, or when the program ends, is closed."""

    def __init__(self, make_env: Callable[[], gymnasium.Env]) -> None:
        self.lending = Lending.REUSED
        self.seeding = Seeding.NOTHING
        self.alike = True
        """False if new instances differ, as when the constructor draws unseeded numbers."""
        self.numbers = range(0)
        """What an instance's `step` takes for each action."""
        self.parts: ActionParts | None = None
        """The parts of the action space, unless it is one `Discrete`."""
        self._make_env = make_env
        self._open: list[gymnasium.Env] = []
        self._idle: list[CheckedEnv] = []
        self._statistics: dict[tuple[int, str], Any] = {}
        # Registered again, to run before the user's own handlers, which may stop a simulator.
        atexit.register(weakref.finalize(self, _close_all, self._open))

    def make(self) -> gymnasium.Env:
        """A new instance, which the caller must close."""
        if not isinstance(env := self._make_env(), gymnasium.Env):
            raise ReliftError(f"`make_env` must return a Gymnasium environment, not {env!r}")
        if self._statistics:
            self.freeze_statistics(env)
        return env

    def open(self) -> gymnasium.Env:
        """A new instance, which the pool will close."""
        self._open.append(self.make())
        return self._open[-1]

    def add(self, opened: gymnasium.Env | None = None) -> CheckedEnv:
        """Let a new instance, or one from `open`, wait for a game."""
        env = self.open() if opened is None else opened
        self._idle.append(CheckedEnv(env, self.numbers, self.parts))
        return self._idle[-1]

    def keep_open(self, env: gymnasium.Env) -> None:
        """For the one instance of a program that made it itself, and may have more use for it."""
        self._open.clear()
        atexit.unregister(env.close)
        atexit.register(env.close)

    def close(self) -> None:
        """Close every instance. Later games get new ones."""
        if self._open:
            self._idle.clear()
            _close_all(self._open)

    def borrow(self, games: int) -> list[CheckedEnv]:
        if self.lending is Lending.THE_ONLY_ONE:
            if games > 1:
                raise ReliftError("this environment can play only one game at a time")
            return self._idle[-1:] or [self.add()]
        while self._idle and self.lending is not Lending.REUSED:
            self._open.remove(used := self._idle.pop().env)
            _close_all([used])
        while len(self._idle) < games:
            self.add()
        return [self._idle.pop() for _ in range(games)]

    def give_back(self, envs: Iterable[CheckedEnv]) -> None:
        if self.lending is not Lending.THE_ONLY_ONE:
            self._idle += [env for env in envs if env.env in self._open]

    def reset(self, env: CheckedEnv, seed: int) -> Any:
        skipped = seed % LEVELS if self.lending is Lending.NEW_AT_ANY_LEVEL else 0
        for each in (*range(skipped), seed):
            if self.seeding is Seeding.ATTRIBUTES:
                seed_generators(env.env, each)
            observation = env.reset(each)
        return observation

    def generators(self, seed: int) -> AbstractContextManager[None]:
        """The context that instances are reset and stepped in."""
        return GlobalGenerators(seed, self.seeding) if self.seeding else nullcontext()

    def freeze_statistics(self, env: gymnasium.Env) -> None:
        """Fix Gymnasium's normalising wrappers at the scale of the first instance given here."""
        for depth, layer in enumerate(layers(env)):
            for name in (name for kind, name in _STATISTICS.items() if isinstance(layer, kind)):
                fixed = self._statistics.setdefault((depth, name), getattr(layer, name))
                setattr(layer, name, fixed)
                layer.update_running_mean = False


def _close_all(envs: list[gymnasium.Env]) -> None:
    """Empty the list. One that fails to close does not keep the others open."""
    while envs:
        try:
            envs.pop().close()
        except Exception as error:
            logging.getLogger("relift").warning("An environment failed to close: %r", error)
