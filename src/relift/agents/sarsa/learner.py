"""SARSA(lambda) in batches, with one support-vector regression per action.

This is the learner of the MLN paper's section "Reinforcement Learning in RoboCup".
"""

import math
from collections import deque
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np
from pydantic import Field

from relift.agents.centring import RewardCentre
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.replay import ReplayBuffer, thinned
from relift.agents.sarsa import archive
from relift.agents.sarsa.constraints import Constraints
from relift.agents.sarsa.families import families_of
from relift.agents.sarsa.history import History
from relift.agents.sarsa.kernels import Codes
from relift.agents.sarsa.models import ActionRegressions
from relift.agents.sarsa.regression import Rows
from relift.agents.sarsa.tiles import MAX_TILES, TiledModels, Tiles
from relift.arrays import Floats, Ints
from relift.core.actions import Choices
from relift.core.agent import Standalone
from relift.core.listed import ListedTask, with_features
from relift.core.play import Episodes
from relift.core.policy import Greedy
from relift.core.source import Examples, Teacher
from relift.core.task import Task
from relift.errors import Location, ReliftError
from relift.logic.states import States
from relift.logic.writer import term_text
from relift.settings import Section

RECENT_BATCHES = 10
"""How many batches of episodes a teacher shows."""
MAX_WEIGHTS = 10_000_000
TOLERANCE, SHARING_TOLERANCE = 1e-3, 1e-2
"""How far a fit may be from the best. With sharing it is two fits in turn, so never exact."""


class SarsaSettings(Section):
    tiles: int = Field(32, ge=1, le=MAX_TILES)
    """Thresholds per feature."""
    examples: int = Field(1000, ge=1)
    """The most examples kept for each action."""
    penalty: float = Field(0.12, ge=1e-9)
    """The penalty on the squared weights, for each tile that a state has."""
    epsilon: float = Field(0.02, ge=0)
    """Half the width of the tube in which errors are free, in standard deviations of targets."""
    trace: float = Field(0.7, ge=0, le=1)
    """Lambda, for an example that has just been played."""
    trace_half_life: float = Field(300, gt=0)
    """The episodes after which an example's lambda has halved, since its policy is out of date."""
    exploration: float = Field(0.025, ge=0, le=1)
    """The share of random actions at the start."""
    exploration_half_life: float = Field(2500, gt=0)
    """The episodes after which that share has halved."""


class TiledPolicy(EpsilonGreedy):
    def __init__(self, task: ListedTask, model: TiledModels, rate: float = 0.0) -> None:
        super().__init__(task, lambda states: model(task.feature_values(states)), rate)
        self.model = model


class Prior(Protocol):
    """A Q-function to start from, such as a source task's."""

    def values(self, states: States) -> Floats: ...

    def on(self, tiles: Tiles) -> TiledModels:
        """The same function on the learner's tiles."""


class Fit(NamedTuple):
    """A fit, with the data behind it."""

    model: TiledModels
    examples: Examples
    episodes: tuple[Episodes, ...]


class Sarsa(Standalone):
    kind = "sarsa"
    task: ListedTask

    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        rng: np.random.Generator,
        *,
        prior: Prior | None = None,
        constraints: Constraints | None = None,
        sharing: bool = False,
    ) -> None:
        """Args:
        prior: The penalty is centred on its weights, so only the difference is learned. A refit
            would wipe out weights that were merely a starting point.
        constraints: Advice, which joins the examples of each fit.
        sharing: Whether actions that differ only in their objects share their examples.
        """
        self.task = task = with_features(task, "SARSA")
        self.prior = prior
        self.sharing = sharing
        self.constraints = constraints
        self.settings = settings
        self.rng = rng
        self.episodes = 0
        """How many it has learned from."""
        self.penalty = settings.penalty * len(task.features) * settings.tiles
        shape = len(task.actions), len(task.features), settings.tiles
        if math.prod(shape) > MAX_WEIGHTS:
            cause = "{:,} actions, {:,} features and {} tiles need".format(*shape)
            advice = "give fewer entries or tiles, or give facts"
            raise ReliftError(f"{cause} more than the limit of {MAX_WEIGHTS:,} weights; {advice}")
        self.model = TiledModels(Tiles(np.zeros(shape[1:])), np.zeros(shape))
        families, tolerance = (families_of(task), SHARING_TOLERANCE) if sharing else ([], TOLERANCE)
        self.regressions = ActionRegressions(shape, self.penalty, families, tolerance)
        self.replay: ReplayBuffer | None = None
        self.centre = RewardCentre()
        self._tiled_prior: TiledModels | None = None
        self._tiled_at = 0
        self._recent: deque[Episodes] = deque(maxlen=RECENT_BATCHES)
        self.history: History[Fit] = History()

    def values(self, states: States) -> Floats:
        """The present Q-value of each listed action (columns) in each state (rows)."""
        return self.model(self.task.feature_values(states))

    @property
    def exploration_rate(self) -> float:
        half_lives = self.episodes / self.settings.exploration_half_life
        return self.settings.exploration * 0.5**half_lives

    def acting_on(self, model: TiledModels, rate: float = 0.0) -> EpsilonGreedy:
        return TiledPolicy(self.task, model, rate)

    def policy(self) -> EpsilonGreedy:
        return self.acting_on(self.model)

    def explorer(self) -> Greedy:
        if self.prior and not self.episodes:  # There are no tiles until some states have been seen.
            return EpsilonGreedy(self.task, self.prior.values, self.exploration_rate)
        return self.acting_on(self.model, self.exploration_rate)

    def absorb(self, episodes: Episodes) -> None:
        self.episodes += len(episodes)
        self._recent.append(episodes)
        self.centre.update(episodes)
        new = ReplayBuffer.of(episodes, self.task.discount, self.episodes)
        joined = ReplayBuffer.concatenate([self.replay, new]) if self.replay else new
        actions = self.task.action_indices(joined.taken.actions)
        places = self.surviving(actions)
        self.replay = kept = joined.take(places)
        features = self.task.feature_values(kept.states)
        codes = self.model.tiles.codes(features)
        targets = self._targets(kept, self.model.predict(codes).take(kept.after, axis=0))
        if self.episodes >= 2 * self._tiled_at:
            self._tiled_at = self.episodes
            tiles = self.place_tiles(self.task.within_ranges(features[kept.taken.states]))
            self._tiled_prior = self.prior.on(tiles) if self.prior else None
            codes = tiles.codes(features)
        else:
            tiles = self.model.tiles
        self.model = self._refit(tiles, codes.take(kept.taken.states, 0), actions[places], targets)
        fit = Fit(self.model, kept.examples(targets), tuple(self._recent))
        self.history.record(self.episodes, fit)

    def forget(self, count: int, episodes: int) -> None:
        """Drop up to `count` examples, picked at random from those of the first episodes."""
        if self.replay and (old := np.count_nonzero(self.replay.born <= episodes)):
            dropped = self.rng.permutation(old)[:count]
            self.replay = self.replay.take(np.delete(np.arange(len(self.replay)), dropped))

    def teacher(self, progress: float = 1.0) -> Teacher:
        if not self.history.moments:
            return Teacher(self.task, self.policy(), self.policy().q)
        model, examples, episodes = self.history.at(progress)
        policy = self.acting_on(model)
        return Teacher(self.task, policy, policy.q, Episodes.concatenate(episodes), examples)

    def save(self, folder: Path) -> None:
        chunks = {str(at): _chunk_tree(chunk) for at, chunk in self.history.moments.items()}
        archive.save_tree(folder / "sarsa.npz", {"names": _names(self.task), "chunks": chunks})

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        agent = cls(task, SarsaSettings(), np.random.default_rng(0))
        with archive.opened_tree(path := folder / "sarsa.npz") as tree:
            if (columns := _columns(tree["names"].tolist(), agent.task)) is None:
                cause = f"this agent learned other features or actions than those of {task.name}"
                raise ReliftError(f"{cause}; distil it, and use the knowledge", Location(str(path)))
            for at, saved in tree.get("chunks", {}).items():
                agent.history.moments[int(at)] = chunk = _chunk_from(saved, agent.task, columns)
                agent.model, agent.episodes = chunk.model, int(at)
        return agent

    def surviving(self, actions: Ints) -> Ints:
        """The places of the old and new examples that are kept, given their actions."""
        return thinned(actions, self.settings.examples, self.rng)

    def next_values(self, kept: ReplayBuffer, tiled: Floats) -> Floats:
        """The value of each action in each next state, given what the tiles say."""
        return tiled

    def left_for_tiles(self, rows: Rows, spread: float) -> Rows:
        """The part of each target that the tiles are to explain, given the targets' spread."""
        return rows

    def place_tiles(self, features: Floats) -> Tiles:
        """The thresholds are placed anew each time that the number of episodes has doubled."""
        return self.regressions.place_tiles(features)

    def _targets(self, kept: ReplayBuffer, tiled: Floats) -> Floats:
        """Before the first fit there are no values to bootstrap from, so lambda is 1."""
        age = self.episodes - kept.born
        traces = self.settings.trace * np.exp2(-age / self.settings.trace_half_life)
        legal = self.task.mask(kept.states).take(kept.after, axis=0)
        best = best_values(self.next_values(kept, tiled), legal)
        return self.centre(kept).lambda_returns(best, traces if self._tiled_at else 1.0)

    def _refit(self, tiles: Tiles, codes: Codes, actions: Ints, targets: Floats) -> TiledModels:
        spread = float(targets.std())
        rows = self.left_for_tiles(
            Rows.near(codes, targets, self.settings.epsilon * spread), spread
        )
        if prior := self._tiled_prior:
            targets = targets - prior.predict(codes)[np.arange(len(actions)), actions]
        level = float((rows.bounds[:2] if self.sharing else targets).mean())
        if self.constraints and self.constraints.apply(self.episodes):
            is_retiled = tiles is not self.model.tiles
            last = self._fit(tiles, rows, actions, level) if is_retiled else self.model
            ceilings, passed = self.constraints.rows(last, spread or abs(level), self.episodes)
            rows, actions = Rows.concatenate([rows, ceilings]), np.append(actions, passed)
        return self._fit(tiles, rows, actions, level)

    def _fit(self, tiles: Tiles, rows: Rows, actions: Ints, level: float) -> TiledModels:
        """The regressions learn what the rows add to the constant `level` and to any prior."""
        if not (prior := self._tiled_prior):
            return TiledModels(tiles, self.regressions.fit(tiles, rows.less(level), actions), level)
        expected = prior.predict(rows.codes)[np.arange(len(actions)), actions]
        learned = self.regressions.fit(tiles, rows.less(expected + level), actions)
        return TiledModels(tiles, prior.weights + learned, prior.offset + level)


def _names(task: ListedTask) -> list[str]:
    return [term_text(name) for name in (*task.features, *task.actions)]


def _columns(saved: list[str], task: ListedTask) -> list[int] | None:
    """Where a saved agent's features stand in a task that has its entries and actions.

    The task may have more differences than it had, since later releases infer more.
    """
    names, entries, actions = _names(task), len(task.entries), len(task.actions)
    places = {name: place for place, name in enumerate(names[:-actions])}
    is_alike = saved[:entries] == names[:entries] and saved[-actions:] == names[-actions:]
    if not is_alike or not places.keys() >= set(saved[:-actions]):
        return None
    return [places[name] for name in saved[:-actions]]


def _chunk_tree(chunk: Fit) -> archive.Tree:
    return {
        "thresholds": chunk.model.tiles.thresholds,
        "weights": chunk.model.weights,
        "offset": chunk.model.offset,
        "states": archive.states_tree(chunk.examples.states),
        "actions": chunk.examples.choices.actions,
        "targets": chunk.examples.values,
        "episodes": archive.episodes_tree(Episodes.concatenate(chunk.episodes)),
    }


def _chunk_from(tree: archive.Tree, task: ListedTask, columns: list[int]) -> Fit:
    if tree["weights"].shape[:2] != (len(task.actions), len(columns)):
        raise ValueError("expected weights for each action and feature")
    weights = np.zeros((len(task.actions), len(task.features), tree["thresholds"].shape[1]))
    thresholds = np.zeros(weights.shape[1:])
    thresholds[columns], weights[:, columns] = tree["thresholds"], tree["weights"]
    states = archive.states_from(tree["states"], task.world)
    return Fit(
        TiledModels(Tiles(thresholds), weights, tree["offset"]),
        Examples(states, Choices(np.arange(len(states)), tree["actions"]), tree["targets"]),
        (archive.episodes_from(tree["episodes"], task.world),),
    )
