"""The values of some features for a batch of states and their legal actions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints, Singles
from relift.core.actions import Choices
from relift.core.task import Task
from relift.jit import inner_kernel, lean_kernel
from relift.logic.background import Background
from relift.logic.feature import STATE, Feature
from relift.logic.machine import Program, Scene, load_inputs, output, prove
from relift.logic.names import placeholders
from relift.logic.query import Pack
from relift.logic.states import States
from relift.logic.symbols import encode
from relift.logic.terms import Term, Var, arguments, key_of, make, substitute

_VALUE = Var("the value")


class Measured(NamedTuple):
    """NaN stands for a feature that has no value."""

    of_states: Singles
    of_choices: Singles
    """Each choice has the features of its own action, in order, from the first column on."""


class _Layout(NamedTuple):
    """The features in groups: the state's, and then each action's."""

    names: Floats
    """The code of each group's action."""
    starts: Ints
    tests: Bools
    ranked: Bools


class Meter:
    """Some features, compiled for one task. A rank is among the choices that it is given."""

    def __init__(self, task: Task, features: Sequence[Feature]) -> None:
        self.groups: dict[Term, list[Feature]] = {STATE: []}
        for feature in features:
            self.groups.setdefault(feature.action, []).append(feature)
        listed = [feature for group in self.groups.values() for feature in group]
        self._pack = _compiled(task.vocabulary.background, task.codec.width, tuple(listed))
        sizes = [len(group) for group in self.groups.values()]
        self._widths = sizes[0], max(sizes[1:], default=0)
        self._layout = _Layout(
            np.array([np.nan, *(encode(key_of(action)[0]) for action in list(self.groups)[1:])]),
            np.cumsum([0, *sizes]),
            np.array([feature.is_test for feature in listed], np.bool_),
            np.array([feature.ranked for feature in listed], np.bool_),
        )

    def groups_of(self, actions: Floats) -> Ints:
        """The place among `groups` of each row's action, or 0 if that has no features."""
        return (actions[:, :1] == self._layout.names).argmax(axis=1)

    def __call__(self, states: States, choices: Choices) -> Measured:
        of_states = np.empty((len(states), self._widths[0]), np.float32)
        of_choices = np.zeros((len(choices.states), self._widths[1]), np.float32)
        scene = states.scene(self._pack.needs)
        self._pack.run(_measure, scene, self._layout, *choices, of_states, of_choices)
        return Measured(of_states, of_choices)


@lru_cache(maxsize=64)
def _compiled(background: Background, width: int, features: tuple[Feature, ...]) -> Pack:
    """Its inputs are an action's row of codes. Selection asks for the same features many times."""
    inputs, bodies = placeholders(width), []
    for feature in features:
        names: dict[Any, Term] = dict(zip(arguments(feature.action), inputs[1:], strict=False))
        bodies.append([substitute(goal, names) for goal in feature.goals])
        bodies[-1].append(make("is", _VALUE, substitute(feature.value, names)))
    return Pack(background, bodies, inputs, [[_VALUE]] * len(bodies))


@lean_kernel
def _measure(
    program: Program,
    scene: Scene,
    layout: _Layout,
    owners: Ints,
    actions: Floats,
    of_states: Singles,
    of_choices: Singles,
) -> None:
    for state in range(len(of_states)):
        _fill(program, scene, layout, 0, state, of_states[state])
    for group in range(1, len(layout.names)):
        first = 0
        for row in range(len(owners)):
            if actions[row, 0] == layout.names[group]:
                load_inputs(program, actions, row)
                _fill(program, scene, layout, group, owners[row], of_choices[row])
            if row + 1 == len(owners) or owners[row + 1] != owners[row]:
                for column in range(layout.starts[group + 1] - layout.starts[group]):
                    if layout.ranked[layout.starts[group] + column]:
                        rows = slice(first, row + 1)
                        _rank(of_choices[rows, column], actions[rows, 0], layout.names[group])
                first = row + 1


@inner_kernel
def _fill(
    program: Program, scene: Scene, layout: _Layout, group: int, state: int, values: Singles
) -> None:
    for column, index in enumerate(range(layout.starts[group], layout.starts[group + 1])):
        address = prove(program, scene, state, program.starts[index])
        if address >= 0:
            values[column] = output(program, address, 0)
        else:
            values[column] = 0 if layout.tests[index] else np.nan


@inner_kernel
def _rank(values: Singles, names: Floats, name: float) -> None:
    least, most = np.inf, -np.inf
    for row in range(len(values)):
        if names[row] == name and not np.isnan(values[row]):
            least, most = min(least, values[row]), max(most, values[row])
    for row in range(len(values)):
        if names[row] == name:
            values[row] = (values[row] - least) / (most - least)
