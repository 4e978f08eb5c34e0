"""Playing one call of an option from each of some states of a model, to see where it leads."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.model import Model, ModelGames, state_hashes
from relift.core.options.runner import OptionRunner
from relift.core.play import Turn, turns
from relift.core.policy import Policy
from relift.logic.states import States

MAX_VISITS = 3
"""A game that comes to one state more often than this is in a loop, unless chance led there."""

OptionCall = tuple[int, Sequence[float]]
"""The place of an option in its set, and the codes of its arguments."""


class Rollouts(Policy):
    """Each game lasts until its option stops or is stuck, or the model ends it. Iterating plays.

    A game is given up if it is in a loop, or if it goes as many steps as its step limit without
    meeting a further goal.
    """

    def __init__(
        self,
        model: Model,
        runner: OptionRunner,
        starts: States,
        calls: Sequence[OptionCall],
        rng: np.random.Generator,
    ) -> None:
        self.games = ModelGames(model, starts, rng)
        self.steps = np.zeros(len(starts), np.int64)
        self.gave_up = np.zeros(len(starts), np.bool_)
        self._model, self._runner, self._calls, self._rng = model, runner, calls, rng
        self._stopped = np.zeros(len(starts), np.bool_)
        self._visits: Counter[tuple[int, int]] = Counter()
        self._max_visits = MAX_VISITS if model.deterministic else np.inf
        self._limits, self._unmet = model.step_limits(starts), model.unmet_goals(starts)
        self._periods = set(self._limits.tolist())

    def __iter__(self) -> Iterator[Turn]:
        for turn in turns(self.games, len(self.steps), self, self._rng, self._stopped):
            self.steps[turn.games] += 1
            yield turn

    def ends(self) -> States:
        """Every game's last state. They are played first, unless that has been done."""
        if not self._visits:
            for _ in self:
                pass
        return self.games.states(np.arange(len(self.steps)))

    def begin(self, games: int) -> None:
        self._runner.begin(games)
        for game, call in enumerate(self._calls):
            self._runner.call(game, *call)

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        actions, acted, _ = self._runner.step(states, games, rng)
        places = list(zip(games.tolist(), state_hashes(states).tolist(), strict=True))
        self._visits.update(places)
        lost = np.array([self._visits[place] > self._max_visits for place in places])
        step = int(self.steps[games[0]])
        if step and any(step % period == 0 for period in self._periods):
            due, unmet = step % self._limits[games] == 0, self._model.unmet_goals(states)
            lost |= due & (unmet >= self._unmet[games])
            self._unmet[games[due]] = unmet[due]
        if np.count_nonzero(stopped := lost | ~acted):
            self._stopped[games], self.gave_up[games] = stopped, lost & acted
        return actions
