"""The instances of a user's environment: making, lending and closing them.

Games are played side by side only if a short trial shows that this changes nothing. The trial plays
the same seeds and actions several times, and compares the traces:

| Finding                                                | Then                             |
| ------------------------------------------------------ | -------------------------------- |
| One instance does not repeat its trace.                | Its other generators are seeded. |
| An instance repeats it while another plays in between. | Instances are reused.            |
| Only a new instance repeats it, so they keep a memory. | Each episode gets a new one.     |
| Nothing repeats it, and they have no state in common.  | Instances are reused.            |
| They share state, or differ from each other.           | One instance plays every game.   |
"""

import atexit
import logging
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from relift.errors import ReliftError
from relift.tasks.own.environment import CheckedEnv, layers
from relift.tasks.own.observers import Observer
from relift.tasks.own.seeding import GlobalGenerators, Seeding
from relift.tasks.own.sharing import snapshot

SAMPLE_EPISODES, SAMPLE_STEPS = 20, 50
"""How much random play the vocabulary is inferred from."""
TRIAL_STEPS = 40, 300
"""A trace runs to the first end of an episode after the one number, or else to the other."""
AGES = 60
"""An instance whose memory counts resets, as with levels in turn, first gets up to so many."""
_OTHER_SEEDS = 1000

Trace = tuple[object, ...]

_log = logging.getLogger("relift")


class RandomStep(NamedTuple):
    reading: Any
    legal: bytes | None
    reward: float = 0.0
    over: bool = False


class Pool:
    """What is still open when the pool is collected, or when the program ends, is closed."""

    def __init__(self, make_env: Callable[[], gymnasium.Env]) -> None:
        self.shared = False
        """Whether one instance plays every game."""
        self.alike = True
        """False if new instances differ, as when the constructor draws unseeded numbers."""
        self.numbers = range(0)
        """What an instance's `step` takes for each action."""
        self._make_env = make_env
        self._seeding = Seeding.NOTHING
        self._renew = self._is_given = False
        self._ages = 1
        self._open: list[gymnasium.Env] = []
        self._idle: list[CheckedEnv] = []
        self._statistics: list[dict[str, Any]] = []
        atexit.register(weakref.finalize(self, close_all, self._open))

    def make(self) -> gymnasium.Env:
        """A new instance, which the caller must close."""
        if not isinstance(env := self._make_env(), gymnasium.Env):
            raise ReliftError(f"`make_env` must return a Gymnasium environment, not {env!r}")
        self._freeze(env)
        return env

    def open(self) -> gymnasium.Env:
        """A new instance, which the pool will close."""
        self._open.append(env := self.make())
        return env

    def close(self) -> None:
        """Close every instance. Later games get new ones."""
        if not self._is_given:
            self._idle.clear()
            close_all(self._open)

    def borrow(self, games: int) -> list[CheckedEnv]:
        if self.shared:
            if games > 1:
                raise ReliftError("this environment can play only one game at a time")
            self._idle = self._idle or [self._new()]
            return self._idle[-1:]
        while self._renew and self._idle:
            self._open.remove(used := self._idle.pop().env)
            close_all([used])
        return [self._idle.pop() if self._idle else self._new() for _ in range(games)]

    def give_back(self, envs: Iterable[CheckedEnv]) -> None:
        if not self.shared:
            self._idle += [env for env in envs if env.env in self._open]

    def reset(self, env: CheckedEnv, seed: int) -> Any:
        for each in (*range(seed % self._ages), seed):
            observation = env.reset(each, self._seeding is Seeding.ATTRIBUTES)
        return observation

    def generators(self, seed: int) -> GlobalGenerators:
        """The context that instances are reset and stepped in."""
        return GlobalGenerators(seed, self._seeding)

    def explore(self, env: gymnasium.Env, observer: Observer) -> list[RandomStep]:
        """Random play in the first instance. It also settles how later games are played."""
        first = CheckedEnv(env, self.numbers)
        for self._seeding in Seeding:
            if self._trace(first, observer) == self._trace(first, observer):
                break
        sample = list(self._play(first, observer, range(SAMPLE_EPISODES), SAMPLE_STEPS))
        self._statistics = list(map(_running_statistics, layers(env)))
        self._freeze(env)
        self._idle = [first]
        self.shared = not self._try_side_by_side(first, observer)
        return sample

    def _try_side_by_side(self, first: CheckedEnv, observer: Observer) -> bool:
        alone = self._trace(first, observer)
        repeats = not self._seeding or alone == self._trace(first, observer)
        repeats = repeats and alone == self._trace(self._aged(first), observer)
        try:
            second = self._spare()
            if second.env.unwrapped is first.env.unwrapped:
                # The program made this one itself, and may have further use for it.
                self._is_given = True
                self._open.clear()
                atexit.unregister(second.env.close)
                atexit.register(second.env.close)
                return False
            beside = self._trace(second, observer, beside=first)
        except Exception as error:
            _log.info("Games are played one at a time, since two at once gave %r", error)
            return False
        if repeats and beside == alone:
            return True
        if beside == (new := self._trace(self._spare(), observer)):
            self._renew = beside != self._trace(self._spare(), observer, _OTHER_SEEDS)
            if self._renew and beside != self._trace(self._aged(self._spare()), observer):
                self._ages = AGES
            _log.warning(
                "The environment remembers earlier episodes, %s.",
                "so each episode gets a new one"
                if self._renew
                else "and ignores its seed, so one instance plays them in turn",
            )
            return self._renew
        if repeats:
            self.alike = new == alone
            return False
        with suppress(Exception):
            before, moves = snapshot(first.env), self._play(second, observer, count())
            return all(snapshot(first.env) == before for _ in islice(moves, 0, 12, 5))
        return False

    def _play(
        self, env: CheckedEnv, observer: Observer, seeds: Iterable[int], steps: int = TRIAL_STEPS[1]
    ) -> Iterator[RandomStep]:
        """Random legal actions, which are drawn alike whatever the seeds."""
        rng = np.random.default_rng(0)
        for seed in seeds:
            with (generators := self.generators(seed)):
                observation = self.reset(env, seed)
            yield RandomStep(observer.read(observation), _bytes(env.mask))
            for _ in range(steps):
                legal = range(len(self.numbers)) if env.mask is None else np.flatnonzero(env.mask)
                with generators:
                    observation, reward, ended, cut, _ = env.step(legal[rng.integers(len(legal))])
                yield RandomStep(observer.read(observation), _bytes(env.mask), reward, ended or cut)
                if ended or cut:
                    break

    def _trace(
        self, env: CheckedEnv, observer: Observer, seed: int = 0, beside: CheckedEnv | None = None
    ) -> Trace:
        """All that Relift sees of some episodes. An instance `beside` plays between their steps."""
        others = self._play(beside, observer, count(_OTHER_SEEDS)) if beside else iter(())
        steps = []
        for step in islice(self._play(env, observer, count(seed)), TRIAL_STEPS[1]):
            steps.append(step)
            if step.over and len(steps) >= TRIAL_STEPS[0]:
                break
            next(others, None)
        values, facts = observer.batch([step.reading for step in steps])
        tables = [(key, rows.tobytes()) for key, rows in facts.items()]
        return values.tobytes(), tables, [step[1:] for step in steps]

    def _new(self) -> CheckedEnv:
        return CheckedEnv(self.open(), self.numbers)

    def _spare(self) -> CheckedEnv:
        self._idle.append(env := self._new())
        return env

    def _aged(self, env: CheckedEnv) -> CheckedEnv:
        """After one more reset, which shows a cycle whose length divides that of a trace."""
        with self.generators(0):
            self.reset(env, 0)
        return env

    def _freeze(self, env: gymnasium.Env) -> None:
        for layer, statistics in zip(layers(env), self._statistics, strict=False):
            for name, value in statistics.items():
                setattr(layer, name, value)


def close_all(envs: list[gymnasium.Env]) -> None:
    """Empty the list. One that fails to close does not keep the others open."""
    while envs:
        try:
            envs.pop().close()
        except Exception as error:
            _log.warning("An environment failed to close: %r", error)


def _running_statistics(layer: Any) -> dict[str, Any]:
    """The attributes that fix one of Gymnasium's normalising wrappers at its present scale."""
    if isinstance(layer, gymnasium.wrappers.NormalizeObservation):
        return {"obs_rms": layer.obs_rms, "update_running_mean": False}
    if isinstance(layer, gymnasium.wrappers.NormalizeReward):
        return {"return_rms": layer.return_rms, "update_running_mean": False}
    return {}


def _bytes(mask: Any) -> bytes | None:
    return None if mask is None else mask.tobytes()
