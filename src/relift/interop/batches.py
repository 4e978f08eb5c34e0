"""Telling one observation from a vector environment's batch of them, in any Gymnasium space."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

from relift.errors import ReliftError


def split_batch(observation: Any, space: spaces.Space) -> list[Any] | None:
    """The observations that are stacked in this one, or None if it is a single one."""
    match observation:
        case tuple((_, dict())) if space.shape is not None or isinstance(space, spaces.Dict):
            raise ReliftError("`predict` takes the observation alone, without the info of `reset`")
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return _split_parts(observation, space)
    if space.shape is None:
        is_sequence = isinstance(observation, tuple | list | np.ndarray) and len(observation) > 0
        if is_sequence and not _holds(space, observation):
            return list(observation) if all(_holds(space, one) for one in observation) else None
        return None
    try:
        shape = np.shape(observation)
    except ValueError:
        raise ReliftError(f"the observation {observation!r} is not in {space}") from None
    if space.shape not in (shape, shape[1:]):
        cause = f"an observation has the shape {shape}"
        raise ReliftError(f"{cause}, but the task's have {space.shape}")
    return None if shape == space.shape else list(observation)


def _split_parts(observation: Any, space: spaces.Dict | spaces.Tuple) -> list[Any] | None:
    """A batch has each part stacked, as Gymnasium has it, or is a list of whole observations."""
    kind = Mapping if isinstance(space, spaces.Dict) else tuple
    if isinstance(observation, list) and all(isinstance(one, kind) for one in observation):
        return observation
    parts = space.spaces if isinstance(space, spaces.Dict) else dict(enumerate(space))
    try:
        batches = {key: split_batch(observation[key], part) for key, part in parts.items()}
    except (LookupError, TypeError):
        raise ReliftError(f"the observation {observation!r} is not in {space}") from None
    # A part with a shape shows beyond doubt whether it is stacked.
    sure = [batches[key] for key, part in parts.items() if part.shape is not None]
    if all(batch is None for batch in sure or batches.values()):
        return None
    if any(batch is None for batch in sure):
        raise ReliftError("some parts of the observation are a batch, and others are not")
    columns = [observation[key] if batch is None else batch for key, batch in batches.items()]
    if len(set(map(len, columns))) > 1:
        raise ReliftError("the parts of the observation are batches of different sizes")
    rows = zip(*columns, strict=True)
    return list(rows) if kind is tuple else [dict(zip(parts, row, strict=True)) for row in rows]


def _holds(space: spaces.Space, observation: Any) -> bool:
    with suppress(Exception):  # A user's own space may have no `contains`, or a careless one.
        return bool(space.contains(observation))
    return False
