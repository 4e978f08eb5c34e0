"""SARSA(lambda) in batches, with one support-vector regression per action.

This is the learner of the MLN paper's section "Reinforcement Learning in RoboCup".
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Protocol, Self

import numpy as np
from pydantic import Field

from relift.agents.centring import RewardCentre
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.replay import ReplayBuffer, thinned
from relift.agents.sarsa.constraints import Constraints
from relift.agents.sarsa.history import History
from relift.agents.sarsa.kernels import Codes
from relift.agents.sarsa.regression import Rows, fit
from relift.agents.sarsa.saved import Learned
from relift.agents.sarsa.tiles import MAX_TILES, TiledModels, Tiles
from relift.arrays import Floats, Ints
from relift.core.agent import Learner, Standalone
from relift.core.listed import ListedTask, with_features
from relift.core.play import Episodes
from relift.core.policy import Greedy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.states import States
from relift.settings import Section

MAX_WEIGHTS = 10_000_000
MAX_REPLAY_BYTES = 256 * 2**20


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


FEWEST_WEIGHTS = SarsaSettings(tiles=1)
"""For an agent whose weights are about to be replaced by those that it has learned."""


class TiledPolicy(EpsilonGreedy):
    def __init__(self, learner: "Sarsa", model: TiledModels, rate: float) -> None:
        super().__init__(learner.task, lambda states: model(learner.feature_values(states)), rate)
        self.model = model
        self.features = learner.features


class Prior(Protocol):
    """A Q-function to start from, such as a source task's."""

    def values(self, states: States) -> Floats: ...

    def on(self, tiles: Tiles) -> TiledModels:
        """The same function on the learner's tiles."""


class Sarsa(Learner, Standalone):
    kind = "sarsa"
    checkpointed: ClassVar[tuple[str, ...]] = (
        *("rng", "episodes", "model", "constraints", "replay", "centre", "history"),
        *("_learned_weights", "_tiled_at", "_tiled_prior"),
    )
    task: ListedTask

    def __init__(
        self,
        task: Task,
        settings: SarsaSettings,
        rng: np.random.Generator,
        *,
        prior: Prior | None = None,
        constraints: Constraints | None = None,
    ) -> None:
        """Two things may be added to the paper's learner, alone or together.

        Args:
            prior: The penalty is centred on its weights, so only the difference is learned. A
                refit would wipe out weights that were merely a starting point.
            constraints: Advice, which joins the examples of each fit.
        """
        self.task = task = with_features(task, "SARSA")
        self.features = task.features
        self.feature_values: Callable[[States], Floats] = task.feature_values
        self.prior = prior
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
        self._learned_weights = np.zeros(shape)
        """What the last fit added to any prior. The next one starts from there."""
        self.replay: ReplayBuffer | None = None
        self.centre = RewardCentre(task.discount)
        self._tiled_prior: TiledModels | None = None
        self._tiled_at = 0
        self.history = History()

    def values(self, states: States) -> Floats:
        """The present Q-value of each listed action (columns) in each state (rows)."""
        return self.model(self.feature_values(states))

    @property
    def exploration_rate(self) -> float:
        half_lives = self.episodes / self.settings.exploration_half_life
        return self.settings.exploration * 0.5**half_lives

    def acting_on(self, model: TiledModels, rate: float = 0.0) -> EpsilonGreedy:
        return TiledPolicy(self, model, rate)

    def policy(self) -> EpsilonGreedy:
        return self.acting_on(self.model)

    def explorer(self) -> Greedy:
        if self.prior and not self.episodes:  # There are no tiles until some states have been seen.
            return EpsilonGreedy(self.task, self.prior.values, self.exploration_rate)
        return self.acting_on(self.model, self.exploration_rate)

    def absorb(self, episodes: Episodes) -> None:
        self.episodes += len(episodes)
        self.centre.update(episodes)
        new = ReplayBuffer.of(episodes, self.task.discount, self.episodes)
        joined = ReplayBuffer.concatenate([self.replay, new]) if self.replay else new
        actions = self.task.action_indices(joined.taken.actions)
        places = self._surviving(actions)
        self.replay = kept = joined.take(places)

        features = self.feature_values(kept.states)
        codes = self.model.tiles.codes(features)
        targets = self._targets(kept, self.model.predict(codes.take(kept.after, axis=0)))

        tiles = self.model.tiles
        if self.episodes >= 2 * self._tiled_at:
            self._tiled_at = self.episodes
            tiles = Tiles.spanning(
                self.task.within_ranges(features[kept.taken.states]), self.settings.tiles
            )
            self._tiled_prior = self.prior.on(tiles) if self.prior else None
            codes = tiles.codes(features)
        self.model = self._refit(tiles, codes.take(kept.taken.states, 0), actions[places], targets)
        self.history.record(self.episodes, self.model, kept.examples(targets), episodes)

    def forget(self, count: int, episodes: int) -> None:
        """Drop up to `count` examples, picked at random from those of the first episodes."""
        if self.replay and (old := np.count_nonzero(self.replay.born <= episodes)):
            dropped = self.rng.permutation(old)[:count]
            self.replay = self.replay.take(np.delete(np.arange(len(self.replay)), dropped))

    def teacher(self, progress: float = 1.0) -> Teacher:
        if not self.history.snapshots:
            return Teacher(self.task, self.policy(), self.policy().q)
        model, examples, episodes = self.history.at(progress)
        policy = self.acting_on(model)
        return Teacher(self.task, policy, policy.q, Episodes.concatenate(episodes), examples)

    def on(self, task: Task) -> Self:
        return type(self)(task, FEWEST_WEIGHTS, self.rng).having(self.learned)

    def save(self, folder: Path) -> None:
        self.learned.save(folder)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        agent = cls(task, FEWEST_WEIGHTS, np.random.default_rng(0))
        return agent.having(Learned.load(folder, agent.task))

    def having(self, learned: Learned) -> Self:
        """This new agent, set to act and teach as one that has learned."""
        learned.check_task(self.task)
        if learned.snapshots:
            self.features, self.history.snapshots = learned.features, learned.snapshots
            self.feature_values = self.task.evaluator(learned.features)
            self.episodes, self.model = max(learned.snapshots), self.history.at(1.0).model
        return self

    @property
    def learned(self) -> Learned:
        return Learned(self.task.entries, self.features, self.task.actions, self.history.snapshots)

    def _surviving(self, actions: Ints) -> Ints:
        """The places of the old and new examples that are kept, given their actions."""
        example_bytes = 2 * 8 * len(self.task.entries)  # Two states of float64.
        room = MAX_REPLAY_BYTES // (example_bytes * len(self.task.actions))
        return thinned(actions, min(self.settings.examples, max(room, 1)), self.rng)

    def regress(self, rows: Rows, actions: Ints) -> Floats:
        """One regression for each action: the weights by action, feature and tile."""
        starts = enumerate(self._learned_weights)
        fits = [fit(rows.take(actions == action), self.penalty, start) for action, start in starts]
        self._learned_weights = np.array(fits)
        return self._learned_weights

    def _targets(self, kept: ReplayBuffer, tiled: Floats) -> Floats:
        """Before the first fit there are no values to bootstrap from, so lambda is 1."""
        age = self.episodes - kept.born
        traces = self.settings.trace * np.exp2(-age / self.settings.trace_half_life)
        legal = self.task.mask(kept.states).take(kept.after, axis=0)
        best = best_values(tiled, legal)
        return self.centre(kept).lambda_returns(best, traces if self._tiled_at else 1.0)

    def _refit(self, tiles: Tiles, codes: Codes, actions: Ints, targets: Floats) -> TiledModels:
        spread = float(targets.std())
        rows = Rows.near(codes, targets, self.settings.epsilon * spread)
        if prior := self._tiled_prior:
            targets = targets - prior.predict(codes)[np.arange(len(actions)), actions]
        level = float(targets.mean())
        if self.constraints and self.constraints.are_in_force(self.episodes):
            is_retiled = tiles is not self.model.tiles
            last = self._fit(tiles, rows, actions, level) if is_retiled else self.model
            ceilings, passed = self.constraints.rows(last, spread or abs(level), self.episodes)
            rows, actions = Rows.concatenate([rows, ceilings]), np.append(actions, passed)
        return self._fit(tiles, rows, actions, level)

    def _fit(self, tiles: Tiles, rows: Rows, actions: Ints, level: float) -> TiledModels:
        """The regressions learn what the rows add to the constant `level` and to any prior."""
        if not (prior := self._tiled_prior):
            return TiledModels(tiles, self.regress(rows.less(level), actions), level)
        expected = prior.predict(rows.codes)[np.arange(len(actions)), actions]
        learned = self.regress(rows.less(expected + level), actions)
        return TiledModels(tiles, prior.weights + learned, prior.offset + level)
