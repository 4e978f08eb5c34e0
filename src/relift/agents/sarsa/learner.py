"""SARSA(lambda) in batches, with one support-vector regression per action.

This is the learner of the MLN paper's section "Reinforcement Learning in RoboCup".
"""

import math
from collections import deque
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from relift.agents.experience import Experience
from relift.agents.exploration import EpsilonGreedy, best_values
from relift.agents.sarsa import archive
from relift.agents.sarsa.history import History
from relift.agents.sarsa.regression import Rows, fit_each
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


class Chunk(NamedTuple):
    """A fit, with the data behind it."""

    model: TiledModels
    examples: Examples
    episodes: tuple[Episodes, ...]


class Sarsa(Standalone):
    kind = "sarsa"
    task: ListedTask

    def __init__(self, task: Task, settings: SarsaSettings, rng: np.random.Generator) -> None:
        self.task = task = with_features(task, "SARSA")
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
        self.experience: Experience | None = None
        self._tiled_at = 0
        self._recent: deque[Episodes] = deque(maxlen=RECENT_BATCHES)
        self.history: History[Chunk] = History()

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
        return self.acting_on(self.model, self.exploration_rate)

    def absorb(self, episodes: Episodes) -> None:
        self.episodes += len(episodes)
        self._recent.append(episodes)
        self.experience = kept = self._remember(Experience.of(self.task, episodes, self.episodes))
        targets = self._targets(kept)
        self.model = self.refit(self.tiles_for(kept), kept, targets)
        choices = Choices(np.arange(len(kept)), self.task.action_rows.take(kept.actions, axis=0))
        chunk = Chunk(self.model, Examples(kept.states, choices, targets), tuple(self._recent))
        self.history.record(self.episodes, chunk)

    def forget(self, count: int, episodes: int) -> None:
        """Drop up to `count` examples, picked at random from those of the first episodes."""
        if self.experience and (old := np.count_nonzero(self.experience.born <= episodes)):
            places = np.arange(len(self.experience))
            dropped = self.rng.permutation(old)[:count]
            self.experience = self.experience.take(np.delete(places, dropped))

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

    def refit(self, tiles: Tiles, kept: Experience, targets: Floats) -> TiledModels:
        """The next Q-function. A learner with advice or a prior changes this step alone."""
        offset = float(targets.mean())
        rows = self.example_rows(tiles, kept, targets).less(offset)
        weights = fit_each(rows, kept.actions, self.penalty, self.model.weights)
        return TiledModels(tiles, weights, offset)

    def example_rows(self, tiles: Tiles, kept: Experience, targets: Floats) -> Rows:
        codes = tiles.codes(self.task.feature_values(kept.states))
        return Rows.near(codes, targets, self.settings.epsilon * float(targets.std()))

    def surviving(self, joined: Experience) -> Ints:
        """The places of the old and new examples that are kept."""
        return joined.thinned(self.settings.examples, self.rng)

    def next_values(self, kept: Experience) -> Floats:
        return self.values(kept.next_states)

    def tiles_for(self, kept: Experience) -> Tiles:
        """The thresholds are placed anew each time that the number of episodes has doubled."""
        if self.episodes < 2 * self._tiled_at:
            return self.model.tiles
        self._tiled_at = self.episodes
        return self.place_tiles(self.task.within_ranges(self.task.feature_values(kept.states)))

    def place_tiles(self, features: Floats) -> Tiles:
        return Tiles.spanning(features, self.settings.tiles)

    def _remember(self, new: Experience) -> Experience:
        joined = self.experience + new if self.experience else new
        return joined.take(self.surviving(joined))

    def _targets(self, kept: Experience) -> Floats:
        """Before the first fit there are no values to bootstrap from, so lambda is 1."""
        age = self.episodes - kept.born
        traces = self.settings.trace * np.exp2(-age / self.settings.trace_half_life)
        best = best_values(self.next_values(kept), self.task.mask(kept.next_states))
        return kept.targets(best, traces if self._tiled_at else 1.0)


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


def _chunk_tree(chunk: Chunk) -> archive.Tree:
    return {
        "thresholds": chunk.model.tiles.thresholds,
        "weights": chunk.model.weights,
        "offset": chunk.model.offset,
        "states": archive.states_tree(chunk.examples.states),
        "actions": chunk.examples.choices.actions,
        "targets": chunk.examples.values,
        "episodes": archive.episodes_tree(Episodes.concatenate(chunk.episodes)),
    }


def _chunk_from(tree: archive.Tree, task: ListedTask, columns: list[int]) -> Chunk:
    if tree["weights"].shape[:2] != (len(task.actions), len(columns)):
        raise ValueError("expected weights for each action and feature")
    weights = np.zeros((len(task.actions), len(task.features), tree["thresholds"].shape[1]))
    thresholds = np.zeros(weights.shape[1:])
    thresholds[columns], weights[:, columns] = tree["thresholds"], tree["weights"]
    states = archive.states_from(tree["states"], task.world)
    return Chunk(
        TiledModels(Tiles(thresholds), weights, tree["offset"]),
        Examples(states, Choices(np.arange(len(states)), tree["actions"]), tree["targets"]),
        (archive.episodes_from(tree["episodes"], task.world),),
    )
