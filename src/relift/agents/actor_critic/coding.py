"""From features to what a linear learner sees: standardised values, and hashed tiles.

Each tiling is a randomly shifted grid over a few features, as in Albus's CMAC. Tiles let the
learner combine features, and the values themselves let it rank objects and extrapolate.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relift.agents.actor_critic.linear import Block, Coded, Linear, Tiles
from relift.arrays import Bools, Floats, Ints, Singles
from relift.core.actions import Choices
from relift.core.cases import all_cases
from relift.core.policy import QFunction
from relift.core.task import Task
from relift.errors import ReliftError
from relift.features.measuring import Meter
from relift.jit import lean_kernel
from relift.logic.feature import STATE, Feature
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Term, Var, arguments, key_of
from relift.logic.writer import term_text

STATE_TILINGS, CHOICE_TILINGS = 24, 12
DIMENSIONS = (1, 2, 3, 4, 2, 8)
"""How many features the tilings span, in turn."""
NARROWEST, WIDEST = 0.5, 4.0
"""The range of a tile's width along one feature, in standard deviations."""
WIDENING = 0.3
"""Tiles are wider by this power of the number of features that they span."""
LEAST_SPREAD = 0.25
"""The standard deviation that a whole number has at least, so that a rare flag is not huge."""
FARTHEST = 10.0
"""A value counts as at most this many standard deviations from its mean."""
LARGEST_SHORTFALL = 3.0
"""In median shortfalls."""
FAR_CELL = 1e18
"""Stands for a missing value, and for any that is further out."""
MAX_WEIGHTS = 10_000_000


class Grids(NamedTuple):
    """How to code states, or else the choices of each action. Every array starts with that axis."""

    means: Floats
    scales: Floats
    """The inverse of each feature's standard deviation."""
    columns: Ints
    """For each tiling, the features that it spans and then -1. The state's are numbered first."""
    slopes: Floats
    """The inverse of its width along each."""
    shifts: Floats

    def empty(self, rows: int, further: int) -> Block:
        """Room for some codes, each with `further` values of 1 after its features."""
        values = np.ones((rows, self.means.shape[1] + further), np.float32)
        return Block(values, np.empty((rows, self.columns.shape[1]), np.uint16))


class Coding(NamedTuple):
    """All that is needed to code any size of a task."""

    features: tuple[Feature, ...]
    cases: tuple[Term, ...]
    """Actions that share their weights, such as `serve(M)` or `turn(left)`."""
    states: Grids
    choices: Grids
    shortfalls: Floats
    """For each adviser, the median amount by which it rates an action below its favourite."""

    @property
    def linear(self) -> Linear:
        features = self.states.means.shape[1] + self.choices.means.shape[1]
        return Linear(len(self.cases), features + 1 + len(self.shortfalls))

    def check(self) -> None:
        """Kernels trust these arrays, so a file's must fit its features."""
        sizes = Counter(feature.action for feature in self.features)
        shared = sizes.pop(STATE, 0)
        shapes = (1, shared), (1 + len(sizes), max(sizes.values(), default=0))
        for grids, (groups, width) in zip((self.states, self.choices), shapes, strict=True):
            tilings = {array.shape for array in grids[2:]}
            if (
                {array.shape for array in grids[:2]} != {(groups, width)}
                or tilings != {(groups, grids.columns.shape[1], max(DIMENSIONS))}
                or "".join(array.dtype.kind for array in grids) != "ffiff"
                or grids.columns.max(initial=-1) >= shared + width
                or not self.cases
            ):
                raise ValueError("expected a scale for each feature, and tilings of those")


class Coder:
    """A coding, compiled for one task.

    A state's last value is the constant 1. A choice's last values are its advantages as rated by
    the `advisers`.
    """

    def __init__(self, task: Task, coding: Coding, advisers: Sequence[QFunction] = ()) -> None:
        self.task, self.coding, self._advisers = task, coding, advisers
        if len(advisers) != len(coding.shortfalls):
            raise ReliftError("this agent learned with another number of candidates")
        self._meter = Meter(task, coding.features)
        self._patterns = np.full((len(coding.cases), task.codec.width), np.nan)
        for pattern, case in zip(self._patterns, coding.cases, strict=True):
            parts = (key_of(case)[0], *arguments(case))[: len(pattern)]
            pattern[: len(parts)] = [np.nan if isinstance(x, Var) else encode(x) for x in parts]
        self._groups = self._meter.groups_of(self._patterns)

    def __call__(self, states: States, choices: Choices) -> Coded:
        """The choices are all the legal ones."""
        coding = self.coding
        cases, owners = np.empty(len(choices.states), np.int64), np.arange(len(states))
        if (unknown := _find_cases(choices.actions, self._patterns, cases)) >= 0:
            action = term_text(self.task.codec.decode(choices.actions[unknown]))
            raise ReliftError(f"this agent has not learned the action {action} of {self.task.name}")
        of_states, of_choices = self._meter(states, choices)
        shared = coding.states.empty(len(states), 1)
        _code(coding.states, of_states, of_states, owners, 0 * owners, 0, *shared)
        salt = shared.tiles.shape[1]
        own, groups = coding.choices.empty(len(cases), len(self._advisers)), self._groups[cases]
        _code(coding.choices, of_states, of_choices, choices.states, groups, salt, *own)
        for column, adviser in enumerate(self._advisers):
            shortfalls = _shortfalls(adviser, states, choices) / coding.shortfalls[column]
            own.values[:, of_choices.shape[1] + column] = -shortfalls.clip(0, LARGEST_SHORTFALL)
        return Coded(shared, np.bincount(choices.states, minlength=len(states)), cases, own)


def draw_coding(
    features: Sequence[Feature],
    samples: Sequence[tuple[Task, States, Sequence[QFunction]]],
    rng: np.random.Generator,
) -> Coding:
    """A random coding that suits some states of each size, with that size's advisers."""
    cases: dict[Term, None] = {}
    measured, groups, shortfalls = [], [], []
    for task, states, advisers in samples:
        meter, choices = Meter(task, features), task.legal(states)
        cases |= dict.fromkeys(case.action for case in all_cases(task, choices))
        measured.append(meter(states, choices))
        groups.append(meter.groups_of(choices.actions))
        shortfalls.append([_shortfalls(adviser, states, choices) for adviser in advisers])
    of_states, of_choices = map(np.concatenate, zip(*measured, strict=True))
    first, *others = meter.groups.values()
    shared, group = _Spread.of(task, first, of_states), np.concatenate(groups)
    own = [_Spread.of(task, fs, of_choices[group == g]) for g, fs in enumerate([[], *others])]
    medians = [
        np.median(x[x > 0]) if x.any() else 1.0
        for x in map(np.concatenate, zip(*shortfalls, strict=True))
    ]
    coding = Coding(
        tuple(features),
        tuple(cases),
        _draw_grids(own[0], [shared], STATE_TILINGS, len(first), rng),
        _draw_grids(shared, own, CHOICE_TILINGS * bool(others), len(first), rng),
        np.array(medians, np.float64),
    )
    if np.prod(coding.linear) > MAX_WEIGHTS:
        cause = "{:,} actions and {:,} features need".format(*coding.linear)
        advice = (
            "name the objects that actions and entries share, so that one model serves them all"
        )
        raise ReliftError(f"{cause} more than the limit of {MAX_WEIGHTS:,} weights; {advice}")
    return coding


class _Spread(NamedTuple):
    """How the values of some features are distributed."""

    means: Floats
    deviations: Floats
    whole: Bools
    labels: Bools
    """Whether each value is a tile of its own."""

    @classmethod
    def of(cls, task: Task, features: Sequence[Feature], sample: Singles) -> "_Spread":
        values = sample[:, : len(features)].astype(np.float64)
        known, filled = np.isfinite(values), np.nan_to_num(values, posinf=0, neginf=0)
        counts = np.maximum(known.sum(axis=0), 1)
        means = filled.sum(axis=0) / counts
        deviations = np.sqrt(np.square((filled - means) * known).sum(axis=0) / counts)
        whole = (filled == filled.round()).all(axis=0)
        least = np.where(whole, LEAST_SPREAD, deviations == 0)
        labels = [f.is_test or f.is_atom_of(task.labels) for f in features]
        return cls(means, np.maximum(deviations, least), whole, np.array(labels, np.bool_))


def _draw_grids(
    shared: _Spread, groups: Sequence[_Spread], tilings: int, first: int, rng: np.random.Generator
) -> Grids:
    """Each tiling spans one of its group's features, and any of those or of the `shared` ones.

    A group's own features are numbered from `first`.
    """
    means, scales = np.zeros((2, len(groups), max(len(own.means) for own in groups)))
    columns = np.full((len(groups), tilings, max(DIMENSIONS)), -1)
    slopes, shifts = np.zeros(columns.shape), rng.uniform(0.01, 0.99, columns.shape)
    for group, own in enumerate(groups):
        size, others = len(own.means), len(shared.means)
        means[group, :size], scales[group, :size] = own.means, 1 / own.deviations
        _, deviations, whole, labels = (np.r_[a, b] for a, b in zip(own, shared, strict=True))
        numbers = np.r_[first + np.arange(size), np.arange(others)]
        odds = np.r_[np.ones(size), np.full(others, min(1, size / max(others, 1)))]
        for tiling, lead in enumerate(np.resize(rng.permutation(size), tilings * bool(size))):
            luck = np.log(odds) + rng.gumbel(size=len(odds))
            luck[lead] = np.inf
            spanned = np.argsort(-luck)[: DIMENSIONS[tiling % len(DIMENSIONS)]]
            widths = (
                NARROWEST
                * np.power(WIDEST / NARROWEST, rng.random(len(spanned)))
                * deviations[spanned]
            )
            widths *= len(spanned) ** WIDENING
            exact = labels[spanned] | whole[spanned] & ((widths < 1) | (tiling % 3 == 2))
            columns[group, tiling, : len(spanned)] = numbers[spanned]
            slopes[group, tiling, : len(spanned)] = np.where(exact, 1, 1 / widths)
    return Grids(means, scales, columns, slopes, shifts)


def _shortfalls(adviser: QFunction, states: States, choices: Choices) -> Floats:
    ratings = adviser(states, choices)
    return choices.by_state().greatest(ratings) - ratings


@lean_kernel
def _find_cases(actions: Floats, patterns: Floats, cases: Ints) -> int:
    """Give a row that matches no pattern, or else -1. NaN in a pattern matches anything."""
    case = 0
    for row in range(len(actions)):
        column = tried = 0
        while column < patterns.shape[1]:
            if np.isnan(patterns[case, column]) or patterns[case, column] == actions[row, column]:
                column += 1
            elif (tried := tried + 1) == len(patterns):
                return row
            else:
                case, column = (case + 1) % len(patterns), 0
        cases[row] = case
    return -1


@lean_kernel
def _code(
    grids: Grids,
    of_states: Singles,
    own: Singles,
    owners: Ints,
    groups: Ints,
    first_tiling: int,
    values: Singles,
    tiles: Tiles,
) -> None:
    shared, golden = of_states.shape[1], np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(owners)):
        group = groups[row]
        for column in range(own.shape[1]):
            value = (own[row, column] - grids.means[group, column]) * grids.scales[group, column]
            values[row, column] = 0 if np.isnan(value) else min(max(value, -FARTHEST), FARTHEST)
        for tiling in range(tiles.shape[1]):
            digest = np.uint64(1 + first_tiling + tiling)
            for axis in range(grids.columns.shape[2]):
                place = grids.columns[group, tiling, axis]
                if place < 0:
                    break
                raw = of_states[owners[row], place] if place < shared else own[row, place - shared]
                cell = raw * grids.slopes[group, tiling, axis] + grids.shifts[group, tiling, axis]
                number = np.int64(np.floor(cell)) if abs(cell) < FAR_CELL else np.int64(FAR_CELL)
                digest = digest * golden + np.uint64(number)
                digest ^= digest >> np.uint64(29)
            tiles[row, tiling] = (digest * golden) >> np.uint64(48)
