"""Games that are played side by side, each in its own instance of a user's environment."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.listed import ListedTask
from relift.core.task import Games, Outcome
from relift.errors import ReliftError
from relift.logic.states import States
from relift.logic.tables import Facts
from relift.tasks.own.observers import Observer
from relift.tasks.own.pool import Pool
from relift.tasks.own.progress import Progress

ENDLESS = 10_000
"""An episode with no limit of its own is refused after this many steps."""


@dataclass(frozen=True, eq=False)
class WholeStep:
    """The raw observation and mask that all the decisions of one environment step share."""

    observation: Any
    mask: Bools


class EnvTask(ListedTask):
    """A task whose states are read from the observations of a pool of environments."""

    observer: Observer
    pool: Pool
    progress: Progress | None = None
    """If actions are chosen part by part, what states show of that."""
    max_steps: int | None
    time_limit = 0
    """The limit of a `TimeLimit` wrapper, whose steps may each be several of the task's."""
    keeps_observations = False
    """Whether each state holds its raw observation, as a user's own agent needs."""

    def start(self, seeds: Ints, test: bool = False) -> Games:
        return PartGames(self, seeds, self.progress) if self.progress else OwnGames(self, seeds)

    def keeping_observations(self) -> "EnvTask":
        """The same task, with the same environments, whose states hold their raw observations."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), keeps_observations=True)
        return twin

    def read(self, observation: Any) -> tuple[Any, Any]:
        """All that a state needs of an observation, copied before the environment can reuse it."""
        raw = deepcopy(observation) if self.keeps_observations else None
        return self.observer.read(observation), raw

    def states_of(self, seen: Sequence[tuple[Any, Any]], masks: Bools | None) -> States:
        """The states of some observations, each of which has been through `read`."""
        values, facts, observations = self._batch(seen)
        return self.observe(values, masks, facts, observations)

    def partway(self, seen: Sequence[tuple[Any, Any]], masks: Bools) -> Callable[[Bools], States]:
        """As `states_of`, but a function of the actions that each state has chosen so far."""
        progress, (entries, given, observations) = self.progress, self._batch(seen)
        assert progress

        def states(chosen: Bools) -> States:
            values, facts = progress.shown(entries, given, chosen)
            return self.observe(values, masks & progress.in_hand(chosen), facts, observations)

        return states

    def _batch(self, seen: Sequence[tuple[Any, Any]]) -> tuple[Floats, Facts, Any]:
        readings, raw = zip(*seen, strict=True)
        observations = np.fromiter(raw, object, len(raw)) if self.keeps_observations else None
        return *self.observer.batch(readings), observations


class OwnGames(Games):
    def __init__(self, task: EnvTask, seeds: Ints) -> None:
        self._task = task
        self._envs = task.pool.borrow(len(seeds))
        self._give_back = weakref.finalize(self, task.pool.give_back, self._envs)
        self._playing = len(seeds)
        self._steps, self._returns = np.zeros(len(seeds), np.int64), np.zeros(len(seeds))
        self._seen: list[Any] = [None] * len(seeds)
        self._masks = np.ones((len(seeds), len(task.actions)), np.bool_)
        self._generators = task.pool.generators(int(seeds[0]))
        with self._generators:
            for game, seed in enumerate((seeds % 2**31).tolist()):
                self._see(game, task.pool.reset(self._envs[game], seed))

    def states(self, games: Ints) -> States:
        masks = self._masks[games] if self._task.masked else None
        return self._task.states_of([self._seen[game] for game in games.tolist()], masks)

    def step(self, games: Ints, actions: Floats) -> Outcome:
        return self._step(games, self._task.action_indices(actions).tolist())

    def _step(self, games: Ints, indices: Iterable[Any]) -> Outcome:
        task = self._task
        results: list[Any] = []
        with self._generators:
            for game, action in zip(games.tolist(), indices, strict=True):
                observation, reward, ended, cut, info = self._envs[game].step(action)
                self._see(game, observation, ended or cut)
                stated = info.get("is_success") if ended or cut else None
                results += (reward, ended, cut, np.nan if stated is None else bool(stated))
        rewards, endings, cuts, success = np.array(results, np.float64).reshape(-1, 4).T
        self._steps[games] = steps = self._steps[games] + 1
        terminated, truncated = endings != 0, cuts != 0
        most = task.max_steps or max(ENDLESS, 100 * task.time_limit)
        if task.max_steps:
            truncated |= steps >= most
        elif steps.max() >= most and not all(terminated | truncated):
            cause = f"an episode has not ended after {most:,} steps, and may never end"
            raise ReliftError(f"{cause}; give make_task `max_steps` to cut episodes short")
        succeeded = over = terminated | truncated
        if finished := int(np.count_nonzero(over)):
            succeeded = success > 0
            if (unstated := terminated & np.isnan(success)).any():
                succeeded[unstated] = self._guess_success(games[unstated], rewards[unstated])
            self._playing -= finished
            if not self._playing:
                self._give_back()
        self._returns[games] += rewards
        durations = np.ones(len(games), np.int64)
        return Outcome(rewards, durations, terminated, truncated & ~terminated, succeeded)

    def render(self, game: int) -> NDArray[np.uint8] | None:
        env = self._envs[game].env
        return np.asarray(env.render()) if env.render_mode == "rgb_array" else None

    def _guess_success(self, games: Ints, last_rewards: Floats) -> Bools:
        if self._task.vocabulary.goal_predicates:
            return self._task.at_goal(self.states(games))
        return pays_off(last_rewards, self._returns[games] / np.maximum(self._steps[games] - 1, 1))

    def _see(self, game: int, observation: Any, over: bool = False) -> None:
        self._seen[game], mask = self._task.read(observation), self._envs[game].mask
        if self._task.masked:
            self._masks[game] = True if mask is None else mask
        elif mask is not None and not over and not mask.all():
            cause = "the legal actions have changed, which they never did in random play"
            raise ReliftError(f"{cause}; give the environment a method action_masks()")


class PartGames(OwnGames):
    """Each step chooses one part of an action. The environment steps after the last."""

    def __init__(self, task: EnvTask, seeds: Ints, progress: Progress) -> None:
        self._parts = progress.parts
        self._chosen = np.zeros((len(seeds), len(task.actions)), np.bool_)
        self._batches: dict[bytes, Callable[[Bools], States]] = {}
        """For the games that were last asked for, until one sees a new observation."""
        super().__init__(task, seeds)

    def states(self, games: Ints) -> States:
        if (key := games.tobytes()) not in self._batches:
            seen = [self._seen[game] for game in games.tolist()]
            self._batches = {key: self._task.partway(seen, self._masks[games])}
        return self._batches[key](self._chosen[games])

    def step(self, games: Ints, actions: Floats) -> Outcome:
        indices, turn = self._task.action_indices(actions), self._chosen[games].sum(axis=1)
        if (self._parts.owners[indices] != turn).any():
            raise ReliftError("an action was chosen that is no value of the part in hand")
        self._chosen[games, indices] = True
        kinds = np.float64, np.int64, np.bool_, np.bool_, np.bool_
        outcome = Outcome._make(np.zeros(len(games), kind) for kind in kinds)
        if (is_last := turn == self._parts.count - 1).any():
            ready = games[is_last]
            wholes = list(map(np.flatnonzero, self._chosen[ready]))
            self._chosen[ready] = False
            for column, results in zip(outcome, self._step(ready, wholes), strict=True):
                column[is_last] = results
        return outcome

    def _see(self, game: int, observation: Any, over: bool = False) -> None:
        super()._see(game, observation, over)
        self._batches.clear()
        if self._task.keeps_observations:
            reading, raw = self._seen[game]
            self._seen[game] = reading, WholeStep(raw, self._masks[game].copy())


def pays_off(last: Floats, earlier: Floats) -> Bools:
    """Whether an ending looks like a success, from its reward and the mean of the earlier ones.

    It does if it pays more than they did, as in FrozenLake, or ends a run of costs at no greater
    cost, as in MountainCar. CartPole's fall does neither.
    """
    return np.where(np.isclose(last, earlier, atol=0), earlier < 0, last > earlier)
