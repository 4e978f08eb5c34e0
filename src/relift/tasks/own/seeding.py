"""Seeds for the random generators that an environment's `reset(seed=...)` leaves unseeded."""

import random
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from relift.tasks.own.environment import layers


class Seeding(IntEnum):
    """What is seeded from outside. Each level adds to those before it, and costs more time."""

    NOTHING = 0
    NUMPY = 1
    PYTHON = 2
    ATTRIBUTES = 3


class GlobalGenerators:
    """Inside each `with`, `numpy.random` and `random` go on with one seed's numbers.

    Outside, the program has its own generators back.
    """

    def __init__(self, seed: int, level: Seeding) -> None:
        self._numpy: Any = np.random.MT19937(seed) if level >= Seeding.NUMPY else None
        self._python = random.Random(seed).getstate() if level >= Seeding.PYTHON else None

    def _swap(self, *_: object) -> None:
        if incoming := self._numpy:
            self._numpy = get_bit_generator()
            set_bit_generator(incoming)
        if state := self._python:
            self._python = random.getstate()
            random.setstate(state)

    __enter__ = __exit__ = _swap


def seed_generators(env: Any, seed: int) -> None:
    """Seed `np_random`, and each generator that is an attribute of the environment or a wrapper."""
    base = env.unwrapped
    base.np_random = rng = np.random.default_rng(seed)
    for value in [x for layer in layers(env) for x in vars(layer).values() if x is not rng]:
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)(rng.integers(2**32)).state
        elif isinstance(value, np.random.RandomState | random.Random):
            value.seed(int(rng.integers(2**32)))
    if "action_space" in vars(base) and base.action_space._np_random:  # It has been sampled.
        base.action_space.seed(int(rng.integers(2**32)))
