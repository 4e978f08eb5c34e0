"""The one loop in which a policy plays a task, and the record that it leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.model import Model, ModelGames
from relift.core.policy import Calls, Policy
from relift.core.task import Games, Outcome, Task
from relift.logic.states import States


@dataclass(frozen=True)
class Episodes:
    """Whole episodes. All but `states` and `scores` have a row per transition, in order of play."""

    states: States
    """Every state that was visited, the last of each episode included."""
    scores: Floats
    episode: Ints
    before: Ints
    """The place among `states` of the state that the action was taken in."""
    after: Ints
    actions: Floats
    rewards: Floats
    durations: Ints
    terminated: Bools
    truncated: Bools
    succeeded: Bools
    calls: Calls | None = None
    """If the player chose among options. It serves the learner that played, and is not saved."""

    def __len__(self) -> int:
        return len(self.scores)

    def acted_in(self, steps: Ints | slice = slice(None)) -> States:
        """The state that each transition, or each of some, started from."""
        return self.states.take(self.before[steps])

    def returns(self, discount: float) -> Floats:
        """Each episode's discounted reward."""
        elapsed = np.cumsum(self.durations) - self.durations
        elapsed -= elapsed[np.searchsorted(self.episode, self.episode)]
        return np.bincount(self.episode, self.rewards * discount**elapsed).astype(np.float64)

    @classmethod
    def concatenate(cls, parts: Sequence["Episodes"]) -> "Episodes":
        if len(parts) == 1:
            return parts[0]
        moved, states, episodes = [], 0, 0
        for part in parts:
            places = {"before": part.before + states, "after": part.after + states}
            moved.append(replace(part, episode=part.episode + episodes, **places))  # type: ignore[arg-type]
            states, episodes = states + len(part.states), episodes + len(part)
        columns: dict[str, Any] = {
            column.name: np.concatenate([getattr(part, column.name) for part in moved])
            for column in fields(cls)[1:-1]
        }
        visited = States.concatenate([part.states for part in parts])
        return cls(visited, **columns, calls=_joined_calls(parts))


def _joined_calls(parts: Sequence[Episodes]) -> Calls | None:
    """Where a part's player had no options, each of its actions was in charge for one step."""
    width = max((part.calls.choices.shape[1] for part in parts if part.calls), default=0)
    if not width:
        return None

    def plain(actions: Floats) -> Calls:
        padding = [(0, 0), (0, width - actions.shape[1])]
        return Calls(np.pad(actions, padding), np.zeros(len(actions), np.bool_))

    calls = [part.calls or plain(part.actions) for part in parts]
    return Calls(*map(np.concatenate, zip(*calls, strict=True)))


class Turn(NamedTuple):
    """One step of the games that are still being played."""

    states: States
    """Where the actions were taken."""
    games: Ints
    actions: Floats
    outcome: Outcome


def play(task: Task, policy: Policy, episodes: int, rng: np.random.Generator) -> Episodes:
    """Play some new episodes, side by side as far as the task allows."""
    batches = seed_batches(task, episodes, rng)
    return Episodes.concatenate([_record(task.start(s), len(s), policy, rng) for s in batches])


def play_from(model: Model, policy: Policy, starts: States, rng: np.random.Generator) -> Episodes:
    """Play an episode from each of some states. The model can step every state of the result."""
    games = ModelGames(model, starts, rng, model.step_limits(starts))
    return _record(games, len(starts), policy, rng)


def greedy_scores(task: Task, policy: Policy, episodes: int, rng: np.random.Generator) -> Floats:
    """The scores of some tests. No state is kept."""
    scores = []
    for seeds in seed_batches(task, episodes, rng):
        games, returns = task.start(seeds, test=True), np.zeros(len(seeds))
        for turn in turns(games, len(seeds), policy, rng):
            returns[turn.games] += turn.outcome.rewards
        scores.append(games.scores(returns))
    return np.concatenate(scores)


def turns(
    games: Games, count: int, policy: Policy, rng: np.random.Generator, stopped: Bools | None = None
) -> Iterator[Turn]:
    """Play `count` games to their ends, one step at a time.

    A policy that may stop, as an option does, shares a flag for each game in `stopped`. Where it
    sets one, that game ends as it stands and the action is not taken.
    """
    policy.begin(count)
    live = np.arange(count)
    while len(live):
        states = games.states(live)
        actions = policy.act(states, live, rng)
        if stopped is not None and np.count_nonzero(stops := stopped[live]):
            live, actions = live[~stops], actions[~stops]
            if not len(live):
                return
            states = games.states(live)
        outcome = games.step(live, actions)
        yield Turn(states, live, actions, outcome)
        live = live[~(outcome.terminated | outcome.truncated)]


def seed_batches(task: Task, episodes: int, rng: np.random.Generator) -> list[Ints]:
    """A seed for each of some new episodes, in batches that can be played side by side."""
    task.episodes_played += episodes
    seeds = rng.integers(2**63, size=episodes)
    return [seeds[start : start + task.max_games] for start in range(0, episodes, task.max_games)]


def _record(games: Games, count: int, policy: Policy, rng: np.random.Generator) -> Episodes:
    visited, steps, everyone = [], [], np.arange(count)
    for states, live, actions, outcome in turns(games, count, policy, rng):
        states.forget_derived()
        visited.append(states)
        steps.append((live, actions, *outcome))

    columns = [np.concatenate(column) for column in zip(*steps, strict=True)]
    before = np.argsort(columns[0], kind="stable")
    episode, actions, *results = (column[before] for column in columns)
    outcome = Outcome._make(results)
    after = np.roll(before, -1)
    after[outcome.terminated | outcome.truncated] = len(before) + everyone
    states = States.concatenate([*visited, games.states(everyone)])
    scores = games.scores(np.bincount(episode, outcome.rewards, count).astype(np.float64))
    return Episodes(states, scores, episode, before, after, actions, *outcome, policy.calls())
