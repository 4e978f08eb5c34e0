"""An action space of several discrete parts, whose values are listed one part after another."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from relift.arrays import Bools, Ints
from relift.errors import ReliftError
from relift.tasks.own.atoms import MAX_NAMES
from relift.tasks.own.layout import bounds, children, leaves, size_of


class ActionParts:
    """Each value of each part is one action of the task, in the order of sb3-contrib's masks.

    So `MultiDiscrete([3, 2])` has five, and `MultiBinary(2)` has four. A whole action of the
    environment is one of them for each part.
    """

    def __init__(self, space: spaces.Space) -> None:
        self.space = space
        self._leaves = leaves(space)
        ends = [found for _, leaf in self._leaves if (found := bounds(leaf))]
        if len(ends) < len(self._leaves) or not size_of(space):
            is_box = any(isinstance(leaf, spaces.Box) for _, leaf in self._leaves)
            cause = f"the environment's actions are {'continuous' if is_box else 'not discrete'}"
            advice = "use a gymnasium.ActionWrapper to offer discrete ones"
            raise ReliftError(f"{cause}: {space}; {advice}")
        self._least, self._greatest = map(np.concatenate, zip(*ends, strict=True))
        sizes = self._greatest - self._least + 1
        if sum(sizes.tolist()) > MAX_NAMES:
            raise ReliftError(f"{space} has more than the limit of {MAX_NAMES:,} actions")
        self.count = len(sizes)
        self.starts: Ints = np.cumsum(sizes) - sizes
        """The place in the list of each part's first value."""
        self.owners: Ints = np.repeat(np.arange(self.count), sizes)
        """The part of each listed action."""
        self.values: Ints = np.arange(len(self.owners)) + (self._least - self.starts)[self.owners]

    def whole(self, places: Ints) -> Any:
        """The environment's action, from a place in the list for each part."""
        return _filled(self.space, iter(self.values[places].tolist()))

    def places(self, action: Any) -> Ints:
        """The inverse of `whole`."""
        with suppress(LookupError, TypeError, ValueError):
            given = [np.ravel(reduce(getitem, keys, action)) for keys, _ in self._leaves]
            values = np.concatenate(given).astype(np.float64)
            fits = list(map(len, given)) == [size_of(leaf) for _, leaf in self._leaves]
            if fits and np.array_equal(values, values.round().clip(self._least, self._greatest)):
                return self.starts + values.astype(np.int64) - self._least
        raise ReliftError(f"{action!r} is not an action of {self.space}")

    def read_mask(self, masks: Iterable[Any], over: bool = False) -> Bools:
        """The actions that all the masks allow. A last state needs none, and then has them all."""
        legal = np.ones(len(self.owners), np.bool_)
        try:
            for mask in masks:
                if len(flags := _flattened(mask, self.space)) != len(legal):
                    cause = f"the action mask has {len(flags)} flags, but {self.space} needs"
                    raise ReliftError(f"{cause} {len(legal)}: one for each value of each part")
                legal &= flags
            if not (allowed := np.logical_or.reduceat(legal, self.starts)).all():
                cause = f"the action mask allows no value of part {allowed.argmin()}"
                raise ReliftError(f"{cause}, but the episode goes on")
        except ReliftError:
            if not over:
                raise
            legal[:] = True
        return legal

    def draw(self, legal: Bools | None, rng: np.random.Generator) -> Ints:
        """A random legal place for each part."""
        ranks = rng.random(len(self.owners)) - (0 if legal is None else legal)
        return np.lexsort((ranks, self.owners))[self.starts]


def _filled(space: Any, values: Iterator[int]) -> Any:
    if (inner := children(space)) is not None:
        filled = {key: _filled(child, values) for key, child in inner.items()}
        return filled if isinstance(space, spaces.Dict) else tuple(filled.values())
    if isinstance(space, spaces.Discrete):
        return next(values)
    return np.array([*islice(values, size_of(space))], space.dtype).reshape(space.shape)


def _flattened(mask: Any, space: spaces.Space) -> Bools:
    """A mask in one row. It may come in a piece for each part, and by key for a `Dict`."""
    inner = children(space) or {}
    if isinstance(mask, Mapping):
        if mask.keys() != inner.keys() or not mask:
            raise ReliftError(
                f"the action mask has the keys {list(mask)}, but the space is {space}"
            )
        return np.concatenate([_flattened(mask[key], child) for key, child in inner.items()])
    if isinstance(mask, list | tuple) and not all(map(np.isscalar, mask)):
        owners = inner.values() if len(inner) == len(mask) else [space] * len(mask)
        return np.concatenate(list(map(_flattened, mask, owners)))
    return np.array(mask, np.bool_).ravel()
