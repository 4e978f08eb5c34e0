"""The settings, random numbers and thread limit that make a piece of work repeatable."""

from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.
from threadpoolctl import threadpool_limits

from relift.errors import check_range
from relift.experiments.catalog import SECTIONS
from relift.experiments.specification import MAX_SEED, Sections
from relift.settings import Settings, SomeSection


def random_stream(seed: int, name: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the name alone, so on no other piece of work."""
    check_range("seed", seed, 0, MAX_SEED)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(name.encode())))


def one_thread() -> threadpool_limits:
    """A context in which BLAS has one thread, since the order of a sum changes its last bits."""
    return threadpool_limits(1)


class RecordedSettings(Settings):
    """Settings that remember which sections were consulted."""

    def __init__(self, sections: Sections) -> None:
        super().__init__(SECTIONS[name](**values) for name, values in sections.items())
        self.consulted: dict[str, dict[str, Any]] = {}

    def __getitem__(self, kind: type[SomeSection]) -> SomeSection:
        section = super().__getitem__(kind)
        if (name := SECTIONS.name_of(kind)) not in self.consulted:
            self.consulted[name] = section.model_dump(mode="json")
        return section
