"""The innermost spaces of a Gymnasium space, and what they say about their entries."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from relift.arrays import Bools

Keys = tuple[Any, ...]
"""The keys and indices that lead to a space inside a `Dict` or a `Tuple`."""


def children(space: spaces.Space) -> dict[Any, spaces.Space] | None:
    """The spaces directly inside a `Dict` or a `Tuple`, by key or index."""
    if isinstance(space, spaces.Dict):
        return space.spaces
    return dict(enumerate(space)) if isinstance(space, spaces.Tuple) else None


def leaves(space: spaces.Space, keys: Keys = ()) -> list[tuple[Keys, Any]]:
    """Each innermost space, in the order that Gymnasium flattens them."""
    if (inner := children(space)) is None:
        return [(keys, space)]
    return [leaf for key, child in inner.items() for leaf in leaves(child, (*keys, key))]


def size_of(space: spaces.Space) -> int:
    """How many entries it has. A space with no shape, such as Text, has none."""
    return sum(math.prod(leaf.shape) for _, leaf in leaves(space) if leaf.shape is not None)


def bounds(leaf: Any) -> tuple[Any, Any] | None:
    """The least and greatest value of each entry, in a flat array, if the space is discrete."""
    if isinstance(leaf, spaces.MultiBinary):
        return np.zeros(size_of(leaf), np.int64), np.ones(size_of(leaf), np.int64)
    if not isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
        return None
    counts = leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec
    least = np.ravel(leaf.start).astype(np.int64)
    return least, least + np.ravel(counts).astype(np.int64) - 1


def flags_of(leaf: Any) -> Bools:
    """Whether each entry can only be 0 or 1."""
    if isinstance(leaf, spaces.Box) and np.dtype(leaf.dtype).kind in "biu":
        return np.ravel((leaf.low >= 0) & (leaf.high <= 1))
    if ends := bounds(leaf):
        return np.asarray((ends[0] >= 0) & (ends[1] <= 1))
    return np.zeros(size_of(leaf), np.bool_)
