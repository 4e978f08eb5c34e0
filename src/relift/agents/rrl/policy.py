"""Choosing among primitive actions and options by their Q-values."""

from copy import copy
from itertools import islice

import numpy as np

from relift.agents.rrl.menu import Menu
from relift.agents.rrl.values import TreeQ
from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.policy import Calls, Policy, Reasons, boltzmann
from relift.logic.states import States
from relift.logic.symbols import encode


class Boltzmann(Policy):
    """Chooses in proportion to exp(Q / T), and follows a chosen option until it stops.

    T is `temperature` times the spread of the state's Q-values, so that rewards may have any scale.
    A temperature of 0 is greedy. Where all values tie, it looks with probability `goal_bias` for a
    choice whose arguments are all named by the state's goals.
    """

    def __init__(
        self, menu: Menu, q: TreeQ, temperature: float = 0.0, goal_bias: float = 0.0
    ) -> None:
        self.menu = menu
        self._q = q
        self._temperature = temperature
        self._goal_bias = goal_bias
        self._runner = copy(menu.runner)
        self._option_named = {encode(call.name): place for place, call in enumerate(menu.calls)}
        self._in_charge = np.empty((0, menu.codec.width))
        self._record: list[tuple[Ints, Floats, Bools]] = []

    def begin(self, games: int) -> None:
        self._runner.begin(games)
        self._record = []
        self._in_charge = np.zeros((games, self.menu.codec.width))

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        choices = self.menu(states)
        values = self._noisy(states, choices, self._q(states, choices), rng)
        if not self.menu.calls:
            return choices.actions[choices.best(values, rng)]
        actions, continued, _ = self._runner.step(states, games, rng)
        idle = ~continued[choices.states]
        while idle.any():
            picks = np.flatnonzero(idle)[choices.rows(idle).best(values[idle], rng)]
            places, rows = choices.rows(picks)
            self._in_charge[games[places]] = rows
            started, stuck = self._start(states, games, places, rows, rng)
            actions[places] = started
            if not stuck.any():
                break
            idle &= np.isin(choices.states, places[stuck])
            idle[picks] = False
        self._record.append((games, self._in_charge[games], continued))
        return actions

    def calls(self) -> Calls | None:
        if not self._record:
            return None
        games, choices, continued = map(np.concatenate, zip(*self._record, strict=True))
        order = np.argsort(games, kind="stable")
        return Calls(choices[order], continued[order])

    def reasons(self, state: States, action: Floats) -> Reasons:
        choices = self.menu(state)
        names = map(self.menu.codec.decode, choices.actions)
        values = tuple(zip(names, self._q(state, choices).tolist(), strict=True))
        if running := self._runner.reasons(0):
            return Reasons(tuple(running), values)
        leaf = self._q.leaf_numbers(state, Choices.only(action))[0]
        return Reasons(tuple(islice(self._q.rules(), leaf, leaf + 1)), values)

    def _noisy(
        self, states: States, choices: Choices, values: Floats, rng: np.random.Generator
    ) -> Floats:
        if not self._temperature:
            return values
        by_state = choices.by_state()
        noisy = boltzmann(values, by_state, self._temperature, rng)
        if self._goal_bias:
            tied = by_state.greatest(values) == by_state.least(values)
            guided = tied & (rng.random(len(states)) < self._goal_bias)[choices.states]
            noisy[guided] += np.ptp(noisy) * self._named_by_goals(states, choices.rows(guided))
        return noisy

    def _named_by_goals(self, states: States, choices: Choices) -> Bools:
        """A complex number stands for a pair of a state and an object. Padding is 0."""
        keys = [key for key in self.menu.task.vocabulary.goal_predicates if key in states.facts]
        named = [
            (rows[:, :1] + 1j * rows[:, 1:]).ravel() for rows in map(states.facts.__getitem__, keys)
        ]
        args = choices.actions[:, 1:]
        found = np.isin(choices.states[:, None] + 1j * args, np.concatenate([[], *named]))
        return (found | (args == 0)).all(axis=1) & found.any(axis=1)

    def _start(
        self, states: States, games: Ints, places: Ints, rows: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Bools]:
        """The first primitive action of each choice, and which are options that have none."""
        for game, (name, *args) in zip(games[places].tolist(), rows.tolist(), strict=True):
            if (option := self._option_named.get(name)) is not None:
                self._runner.call(game, option, args[: len(self.menu.calls[option].places)])
        actions, acted, stuck = self._runner.step(states, games[places], rng, places)
        return np.where(acted[:, None], actions, rows[:, : actions.shape[1]]), stuck
