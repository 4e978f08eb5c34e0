"""Pairs of an observation and the knowledge's action there, for behaviour cloning.

Knowledge that fails early in a new task still knows what to do later on. Its own episodes do not
show that, so it is also asked about observations that are scattered around theirs.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from relift.arrays import Floats, Ints
from relift.core.play import Episodes
from relift.core.policy import Greedy, QFunction
from relift.interop.boundary import Boundary

IMAGINED = 10_000
SCATTER = 6.0
"""The widest noise on an imagined observation, in standard deviations of each entry."""


class Demonstrations(NamedTuple):
    observations: list[Any]
    """Those that the episodes acted on come first, in order."""
    actions: Ints


def demonstrations(
    q: QFunction | None, boundary: Boundary, played: Episodes, rng: np.random.Generator
) -> Demonstrations:
    """Noisy observations are added only for named entries in a Box, and if there is a `q`."""
    task, space = boundary.task, boundary.observation_space
    states = played.acted_in()
    observations, actions = boundary.observations(states), played.actions
    if task.features and isinstance(space, spaces.Box) and q:
        origins = rng.integers(len(states), size=IMAGINED)
        imagined = _scattered(
            np.array(boundary.observations(played.states)), played.before[origins], space, rng
        )
        asked = boundary.states(imagined, task.mask(states)[origins])
        answers = Greedy(task, q).act(asked, np.arange(IMAGINED), rng)
        observations, actions = observations + imagined, np.concatenate([actions, answers])
    return Demonstrations(observations, task.action_indices(actions))


def _scattered(
    seen: Floats, origins: Ints, space: spaces.Box, rng: np.random.Generator
) -> list[Any]:
    """Noisy copies of some observations. An entry that was always a whole number stays one."""
    widths = SCATTER * rng.random(len(origins))
    noise = rng.normal(size=(len(origins), *space.shape)) * seen.std(axis=0)
    moved = seen[origins] + (noise.T * widths).T
    moved = np.where((seen % 1 == 0).all(axis=0), moved.round(), moved)
    return list(moved.clip(space.low, space.high).astype(space.dtype))
