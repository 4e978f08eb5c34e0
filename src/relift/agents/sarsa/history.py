"""A learner's past, at evenly spaced points, within a bounded number of bytes."""

import math
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from relift.agents.sarsa.tiles import TiledModels
from relift.core.actions import Choices
from relift.core.play import Episodes
from relift.core.resumable import Resumable
from relift.core.source import Examples

MAX_SNAPSHOTS, MAX_BYTES = 16, 40 * 2**20
RECENT_BATCHES = 10
PART_BYTES = 4 * 2**20
"""The most that one snapshot keeps of its examples, and again of its episodes."""


class Snapshot(NamedTuple):
    """One fit, with the data behind it."""

    model: TiledModels
    examples: Examples
    episodes: tuple[Episodes, ...]
    """The latest batches."""


class History(Resumable):
    checkpointed = ("snapshots", "_sizes", "_recorded", "_stride")

    def __init__(self) -> None:
        self.snapshots: dict[int, Snapshot] = {}
        """By the number of episodes that had been played. The last one is the present."""
        self._sizes: list[int] = []
        self._recorded = 0
        self._stride = 1

    def record(self, played: int, model: TiledModels, examples: Examples, batch: Episodes) -> None:
        earlier = self.snapshots[max(self.snapshots)].episodes if self.snapshots else ()
        recent = (*earlier, _last_steps(batch))[-RECENT_BATCHES:]
        sizes = list(map(_episode_bytes, recent))
        while len(recent) > 1 and sum(sizes) > PART_BYTES:
            recent, sizes = recent[1:], sizes[1:]
        examples = _evenly_thinned(examples)
        size = model.weights.nbytes + _example_bytes(examples) + sum(sizes)
        if self._recorded % self._stride:
            self.snapshots.popitem()
            self._sizes.pop()
        while len(self._sizes) >= MAX_SNAPSHOTS or sum(self._sizes) > max(MAX_BYTES - size, 0):
            self.snapshots = dict(list(self.snapshots.items())[1::2])
            self._sizes = self._sizes[1::2]
            self._stride *= 2
        self.snapshots[played] = Snapshot(model, examples, recent)
        self._sizes.append(size)
        self._recorded += 1

    def at(self, progress: float) -> Snapshot:
        """The snapshot nearest to this share of all the episodes."""
        wanted = progress * max(self.snapshots)
        return self.snapshots[min(self.snapshots, key=lambda played: abs(played - wanted))]


def _evenly_thinned(examples: Examples) -> Examples:
    if (stride := math.ceil(_example_bytes(examples) / PART_BYTES)) <= 1:
        return examples
    states, choices, values = examples
    kept = np.arange(0, len(values), stride)
    thinned = Choices(np.arange(len(kept)), choices.actions[kept])
    return Examples(states.take(choices.states[kept]), thinned, values[kept])


def _last_steps(batch: Episodes) -> Episodes:
    """The last episodes that fit, or the end of the last one if it is too large by itself."""
    if (share := PART_BYTES / _episode_bytes(batch)) >= 1:
        return batch
    first = int(len(batch.episode) * (1 - share))
    starts = np.flatnonzero(np.diff(batch.episode, prepend=-1))
    first = starts[starts >= first].min() if starts[-1] >= first else first
    names = (
        field.name for field in fields(batch) if field.name not in ("states", "scores", "calls")
    )
    steps: dict[str, Any] = {name: getattr(batch, name)[first:].copy() for name in names}
    visited, places = np.unique([steps["before"], steps["after"]], return_inverse=True)
    steps["before"], steps["after"] = places.reshape(2, -1)
    steps["episode"] -= (skipped := batch.episode[first])
    states = batch.states.take(visited)
    return replace(batch, states=states, scores=batch.scores[skipped:], calls=None, **steps)


def _example_bytes(examples: Examples) -> int:
    return examples.states.nbytes + examples.choices.actions.nbytes + examples.values.nbytes


def _episode_bytes(batch: Episodes) -> int:
    """A step has about five numbers besides its state and its action."""
    return batch.states.nbytes + batch.actions.nbytes + 5 * batch.rewards.nbytes
