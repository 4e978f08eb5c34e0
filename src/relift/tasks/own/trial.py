"""Random play in a user's environment: the sample for the vocabulary, and a test of its instances.

Games can be played side by side in reused instances only if the seed and the actions decide an
episode. So a new instance replays the end of the sample, while the first one plays in between.
Usually it sees the same again, and that is all. Otherwise further replays find the cause.
"""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from relift.tasks.own.environment import CheckedEnv
from relift.tasks.own.observers import Observer
from relift.tasks.own.pool import Lending, Pool
from relift.tasks.own.seeding import GlobalGenerators, Seeding, seed_generators
from relift.tasks.own.sharing import snapshot

SAMPLE_EPISODES, SAMPLE_STEPS = 20, 50
"""How much random play the vocabulary is inferred from."""
REPLAYED = 40
"""The fewest states that a replay has."""
LONGEST = 300
"""The last episode goes on for up to so many steps, since some faults show only at an end."""

_log = logging.getLogger("relift")


class RandomStep(NamedTuple):
    reading: Any
    legal: bytes | None
    reward: float = 0.0
    over: bool = False


class Trial:
    """Plays the `sample` in a first instance, and tells the pool how to lend and seed others."""

    def __init__(self, pool: Pool, first: CheckedEnv, observer: Observer, limit: int | None):
        self._pool, self._observer, self._first = pool, observer, first
        longest = max(SAMPLE_STEPS, min(LONGEST, limit or LONGEST))
        self._limits = [SAMPLE_STEPS] * (SAMPLE_EPISODES - 1) + [longest]
        self._action_states = []
        """The state of the generator of actions at the start of each episode."""
        episodes, rng = [], np.random.default_rng(0)
        with GlobalGenerators(0, Seeding.PYTHON):
            seed_generators(first.env, 0)
            for seed, steps in enumerate(self._limits):
                self._action_states.append(rng.bit_generator.state)
                episodes.append(list(self._episode(first, seed, rng, steps)))
        self.sample = [step for episode in episodes for step in episode[: 1 + SAMPLE_STEPS]]
        pool.freeze_statistics(first.env)

        # Backwards, so that no cycle of levels brings the same ones to both instances.
        self._replayed = [SAMPLE_EPISODES - 1, SAMPLE_EPISODES - 2]
        while sum(len(episodes[seed]) for seed in self._replayed) < REPLAYED:
            self._replayed.append(self._replayed[-1] - 1)
        recorded = self._trace(step for seed in self._replayed for step in episodes[seed])
        try:
            pool.lending = self._judge(recorded)
        except Exception as error:
            _log.info("Games are played one at a time, since two at once gave %r", error)
            pool.lending = Lending.THE_ONLY_ONE

    def _judge(self, recorded: object) -> Lending:
        pool, first, second = self._pool, self._first, self._pool.add()
        if is_given := second.env.unwrapped is first.env.unwrapped:
            pool.keep_open(second.env)
        elif self._trace(self._interleaved(second)) == recorded:
            return Lending.REUSED
        for pool.seeding in Seeding:
            if self._trace(self._replay(first)) == self._trace(self._replay(first)):
                break
        return Lending.THE_ONLY_ONE if is_given else self._diagnose()

    def _diagnose(self) -> Lending:
        """Each further replay differs in one way from that of a new instance on its own."""
        pool, first, trace, replay = self._pool, self._first, self._trace, self._replay
        alone = trace(replay(pool.add()))
        if alone == trace(self._interleaved(pool.add())):
            return self._diagnose_memory(alone)
        if alone == trace(replay(pool.add())):  # Only the first one's play made the difference.
            return Lending.THE_ONLY_ONE
        if trace(replay(first)) == trace(replay(first)):
            _log.warning("Instances of the environment differ, so one plays every episode.")
            pool.alike = False
            return Lending.THE_ONLY_ONE
        # With randomness that no seed reaches, replays show nothing.
        return Lending.THE_ONLY_ONE if self._changes_the_first(pool.add()) else Lending.REUSED

    def _diagnose_memory(self, alone: object) -> Lending:
        pool, trace, replay = self._pool, self._trace, self._replay
        with pool.generators(0):
            pool.reset(reset_once := pool.add(), 0)
        counts_resets = alone != trace(replay(reset_once))
        if not counts_resets and alone == trace(replay(self._first)):
            return Lending.REUSED
        cause = "The environment remembers earlier episodes"
        if alone == trace(replay(pool.add(), other_seeds=True)):
            _log.warning("%s, and ignores its seed, so one instance plays them in turn.", cause)
            return Lending.THE_ONLY_ONE
        _log.warning("%s, so each episode gets a new one.", cause)
        return Lending.NEW_AT_ANY_LEVEL if counts_resets else Lending.NEW

    def _changes_the_first(self, env: CheckedEnv) -> bool:
        """Whether playing it writes to the first instance's variables."""
        before = snapshot(self._first.env)
        return any(snapshot(self._first.env) != before for _ in islice(self._replay(env), 0, 12, 5))

    def _episode(
        self, env: CheckedEnv, seed: int, rng: np.random.Generator, steps: int
    ) -> Iterator[RandomStep]:
        with (generators := self._pool.generators(seed)):
            observation = self._pool.reset(env, seed)
        yield RandomStep(self._observer.read(observation), _bytes(env.mask))
        for _ in range(steps):
            with generators:
                observation, reward, ended, cut, _ = env.step(env.random_action(rng))
            over = ended or cut
            yield RandomStep(self._observer.read(observation), _bytes(env.mask), reward, over)
            if over:
                break

    def _replay(self, env: CheckedEnv, other_seeds: bool = False) -> Iterator[RandomStep]:
        """The last episodes of the sample again, with the same draws of actions."""
        rng = np.random.default_rng(0)
        for seed in self._replayed:
            rng.bit_generator.state = self._action_states[seed]
            steps = self._limits[seed]
            yield from self._episode(env, seed + other_seeds * SAMPLE_EPISODES, rng, steps)

    def _interleaved(self, env: CheckedEnv) -> Iterator[RandomStep]:
        """A replay, between whose steps the first instance plays other episodes."""
        rng, seeds = np.random.default_rng(1), range((len(self._replayed) + 1) // 2)
        others = (x for seed in seeds for x in self._episode(self._first, seed, rng, SAMPLE_STEPS))
        return (step for step, _ in zip_longest(self._replay(env), others) if step)

    def _trace(self, steps: Iterable[RandomStep]) -> object:
        """All that Relift sees of some steps, in a form that == compares."""
        readings, *others = zip(*steps, strict=True)
        values, facts = self._observer.batch(readings)
        return values.tobytes(), [(key, rows.tobytes()) for key, rows in facts.items()], others


def _bytes(mask: Any) -> bytes | None:
    return None if mask is None else mask.tobytes()
