"""Following options from a batch of states, until each one stops, is stuck, or goes in circles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.options.runner import OptionRunner
from relift.logic.states import States
from relift.tasks.pddl.simulator import fingerprints
from relift.tasks.pddl.task import PddlTask

MAX_VISITS = 3
"""A run that comes to one state more often than this is in a loop."""

Call = tuple[int, Sequence[float]]
"""The place of an option in its set, and the codes of its arguments."""


class Leg(NamedTuple):
    """One step of the runs that are still going."""

    games: Ints
    actions: Floats
    states: States
    """Where the actions led."""


class Runs:
    """Iterating takes the steps. After that, `ends` holds the last state of every run.

    A run is given up if its problem's step limit passes with no more goals met than before.
    """

    def __init__(
        self,
        task: PddlTask,
        runner: OptionRunner,
        starts: States,
        calls: Sequence[Call],
        rng: np.random.Generator,
    ) -> None:
        self.steps = np.zeros(len(starts), np.int64)
        self.gave_up = np.zeros(len(starts), np.bool_)
        """Whether each run was stopped for going in circles."""
        self._task, self._runner, self._starts, self._rng = task, runner, starts, rng
        self._finished: list[tuple[Ints, States]] = []
        runner.begin(len(starts))
        for game, call in enumerate(calls):
            runner.call(game, *call)

    def __iter__(self) -> Iterator[Leg]:
        simulator, states = self._task.simulator, self._starts
        games = np.arange(len(states))
        visits: Counter[tuple[int, int]] = Counter()
        limits, unmet = self._task.step_limits[states.problems], simulator.unmet_goals(states)
        checks = set(limits.tolist())
        step = 0
        while len(games):
            actions, going, _ = self._runner.step(states, games, self._rng)
            places = list(zip(games.tolist(), fingerprints(states).tolist(), strict=True))
            visits.update(places)
            lost = np.array([visits[place] > MAX_VISITS for place in places])
            if step and any(step % limit == 0 for limit in checks):
                due, left = step % limits[games] == 0, simulator.unmet_goals(states)
                lost |= due & (left >= unmet[games])
                unmet[games[due]] = left[due]
            if not (kept := going & ~lost).all():
                self.gave_up[games[going & lost]], self.steps[games] = True, step
                self._finished.append((games[~kept], states.take(np.flatnonzero(~kept))))
                games, actions, states = (
                    games[kept],
                    actions[kept],
                    states.take(np.flatnonzero(kept)),
                )
            if len(games):
                states, step = simulator.apply(states, actions), step + 1
                yield Leg(games, actions, states)

    def finish(self) -> "Runs":
        for _ in self:
            pass
        return self

    @property
    def ends(self) -> States:
        if not self._finished:
            return self._starts
        games, states = zip(*self._finished, strict=True)
        return States.concatenate(states).take(np.argsort(np.concatenate(games)))
