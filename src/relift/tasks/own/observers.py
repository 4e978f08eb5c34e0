"""The two ways to read an observation: a name for each entry, or a function that gives facts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import islice
from operator import getitem
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from relift.arrays import Floats
from relift.errors import ReliftError
from relift.logic.symbols import encode
from relift.logic.tables import Facts
from relift.logic.terms import Key, Term, arguments, key_of, key_text
from relift.logic.writer import term_text
from relift.tasks.own.atoms import Atom, listed_facts, parse_atom, parse_names, split_value
from relift.tasks.own.layout import flags_of, leaves, size_of
from relift.tasks.own.names import Names, entry_names

FactsFunction: TypeAlias = Callable[[Any], Iterable[Atom] | Mapping[Atom, Any]]
Reading: TypeAlias = list[tuple[Key, tuple[float, ...]]]
"""The facts of one state: the predicate of each, and the codes of its arguments."""

_log = logging.getLogger("relift")


class NamedEntries:
    """Each entry of the observation is the value of a function, unless its name is `None`."""

    def __init__(self, names: Names, space: spaces.Space) -> None:
        self._parts: list[tuple[Any, ...]] = []
        """The keys that lead to each part of the observation which has a name."""
        listed, names_left = [], iter(entry_names(names, space))
        binary: list[bool] = []
        discrete: list[bool] = []
        for keys, leaf in leaves(space):
            own = list(islice(names_left, size_of(leaf)))
            if any(name is not None for name in own):
                self._parts.append(keys)
                listed += own
                binary += flags_of(leaf).tolist()
                discrete += [isinstance(leaf, spaces.Discrete)] * len(own)
        self.features = parse_names((name for name in listed if name is not None), "observations")
        self._kept = np.flatnonzero([name is not None for name in listed])
        keys_of = list(map(key_of, self.features))
        others = (key for key, at in zip(keys_of, self._kept, strict=True) if not binary[at])
        self.flags = frozenset(keys_of).difference(others)
        """The functions whose space lets them be only 0 or 1."""
        self.labels = frozenset(
            k for k, at in zip(keys_of, self._kept, strict=True) if discrete[at]
        )
        """The functions that come from a `Discrete` space."""
        self._size = len(listed)
        self._space = space
        self._is_whole = self._parts == [()]

    def read(self, observation: Any) -> Floats:
        """As `gymnasium.spaces.flatten`, but a discrete value stays one entry."""
        try:
            if self._is_whole:
                entries = np.array(observation, np.float64).ravel()
            else:
                parts = (reduce(getitem, keys, observation) for keys in self._parts)
                entries = np.concatenate([[], *(np.asarray(x, np.float64).ravel() for x in parts)])
        except (KeyError, IndexError, TypeError, ValueError):
            raise ReliftError(f"the observation {observation!r} is not in {self._space}") from None
        if len(entries) != self._size:
            cause = f"an observation has {len(entries)} entries, and `observations` names"
            raise ReliftError(f"{cause} {self._size}; if the number varies, give a function")
        return entries

    def batch(self, readings: Sequence[Floats]) -> tuple[Floats, Facts]:
        values = np.array(readings)[:, self._kept]
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            value = "NaN" if np.isnan(values[row, column]) else "infinite"
            raise ReliftError(f"the observation's {term_text(self.features[column])} is {value}")
        return values, {}


class GivenFacts:
    """A user's function turns each observation into facts."""

    features: Sequence[Term] = ()
    flags: frozenset[Key] = frozenset()
    labels: frozenset[Key] = frozenset()

    def __init__(self, function: FactsFunction) -> None:
        self.declared: Collection[Key] | None = None
        """The predicates of the vocabulary. A fact of any other gets one warning."""
        self._function = function
        self._warned: set[Key] = set()

    def read(self, observation: Any) -> Reading:
        return encoded_facts(listed_facts(self._function(observation)))

    def batch(self, readings: Sequence[Reading]) -> tuple[Floats, Facts]:
        facts = fact_tables(readings)
        for key in facts:
            if self.declared is not None and key not in self.declared and key not in self._warned:
                self._warned.add(key)
                _log.warning(
                    "No rule will be learned about %s, which random play did not show. "
                    "Give make_task one such fact in `examples`.",
                    key_text(key),
                )
        return np.empty((len(readings), 0)), facts


Observer: TypeAlias = NamedEntries | GivenFacts


def encoded_facts(facts: Sequence[Atom]) -> Reading:
    try:
        return list(dict.fromkeys(map(_encoded, facts)))
    except TypeError:  # The cache cannot hash a list or an array.
        return list(dict.fromkeys(map(_encoded.__wrapped__, facts)))


def fact_tables(readings: Iterable[Reading]) -> Facts:
    cells: dict[Key, list[float]] = defaultdict(list)
    for owner, reading in enumerate(readings):
        for key, codes in reading:
            cells[key] += (owner, *codes)
    return {key: np.array(c, np.float64).reshape(-1, 1 + key[1]) for key, c in cells.items()}


@lru_cache(maxsize=2**16)
def _encoded(fact: Atom) -> tuple[Key, tuple[float, ...]]:
    """A float seldom repeats, so a fact that ends in one is looked up without it."""
    if split := split_value(fact):
        key, codes = _encoded(split[0])
        return key, (*codes[:-1], encode(split[1]))
    term = parse_atom(fact)
    return key_of(term), tuple(map(encode, arguments(term)))
