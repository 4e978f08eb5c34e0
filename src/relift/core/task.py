"""The interface between a task and everything that learns or acts in it."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import ActionCodec, Choices
from relift.logic.modes import Mode
from relift.logic.names import placeholders
from relift.logic.query import Pack, Query
from relift.logic.states import States, World
from relift.logic.terms import Clause, Key, Term, make
from relift.logic.vocabulary import GOAL_PREFIX, Vocabulary, precondition

_LEGAL = "legal action"


class Outcome(NamedTuple):
    """What one action led to, in each game that took one."""

    rewards: Floats
    durations: Ints
    """How many times the discount applies: 0 for any part of an action but its last."""
    terminated: Bools
    truncated: Bools
    """The game was cut short, so its last state still has a future."""
    succeeded: Bools
    """The game terminated by reaching its goal, and not in a dead end or a loss."""


class TestSchedule(NamedTuple):
    """A learning curve made of greedy tests, in place of each training episode's reward."""

    every: int
    episodes: int


class Games(ABC):
    """Episodes that are played side by side. Each is numbered by its place among the seeds."""

    @abstractmethod
    def states(self, games: Ints) -> States:
        """The present state of some games. A finished game stays in its last state."""

    def full_states(self, games: Ints) -> States:
        """Like `states`, with anything hidden from players that a `Model` needs to step them."""
        return self.states(games)

    @abstractmethod
    def step(self, games: Ints, actions: Floats) -> Outcome:
        """Take one legal action, as a row of codes, in each of some unfinished games."""

    def scores(self, returns: Floats) -> Floats:
        """Every game's score, given its total reward."""
        return returns

    def render(self, game: int) -> NDArray[np.uint8] | None:
        """An RGB picture of one game, if the task can draw one."""
        return None


class Task(ABC):
    """An environment and the vocabulary that describes its states and actions."""

    world: World
    """The static facts that all its states share."""
    discount: float = 1.0
    tests: TestSchedule | None = None
    usual_episodes: int = 3000
    """Enough training for a learner from scratch to level off."""
    max_games: int = 1000
    """The most games that can be played side by side."""
    given_options: Path | None = None
    """A knowledge file of options that a person wrote for this task."""
    labels: frozenset[Key] = frozenset()
    """The functions whose values only tell things apart, so that near ones need not be alike."""
    objects: tuple[Term, ...] = ()
    """All that facts and actions can name, if that is known before any state is."""
    comparisons: frozenset[str] = frozenset()
    """The names, such as `highest_queue`, whose rules and modes were both inferred from others."""

    def __init__(self, name: str, vocabulary: Vocabulary) -> None:
        self.name = name
        self.vocabulary = vocabulary
        self.codec = ActionCodec(vocabulary.schemas)
        self.episodes_played = 0
        """Counted by `play`, so that a report can charge a method for all its experience."""

    def __repr__(self) -> str:
        return f"<task {self.name}>"

    @property
    def basic_modes(self) -> tuple[Mode, ...]:
        """The vocabulary's modes, without those of the inferred comparisons."""
        return tuple(mode for mode in self.vocabulary.modes if mode.name not in self.comparisons)

    @abstractmethod
    def start(self, seeds: Ints, test: bool = False) -> Games:
        """A game for each seed. With `test`, they are played and scored as greedy tests."""

    @abstractmethod
    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        """The task as a Gymnasium environment."""

    def legal(self, states: States) -> Choices:
        """Every legal action in each state."""
        found = self._legal_rows.solutions(states)
        return Choices(found.states, found.values)

    def unmet_goals(self, states: States) -> Floats:
        """How many of each state's `goal_p(X)` facts lack their `p(X)`."""
        return np.sum(self._unmet_goals.summary(states).count, axis=1)

    def at_goal(self, states: States) -> Bools:
        """Whether each state has no unmet goal. A task without goal predicates is never there."""
        if not self.vocabulary.goal_predicates:
            return np.zeros(len(states), np.bool_)
        return ~np.any(self._unmet_goals.table(states), axis=1)

    @cached_property
    def _unmet_goals(self) -> Pack:
        """A `goal_p` for which the task has no `p` cannot be checked, and is left out."""
        background, bodies, outputs = self.vocabulary.background, [], []
        for name, arity in self.vocabulary.goal_predicates:
            wanted, args = name.removeprefix(GOAL_PREFIX), placeholders(arity)
            if (wanted, arity) in background.predicates:
                bodies.append([make(name, *args), make("\\+", make(wanted, *args))])
                outputs.append(args)
        return Pack(background, bodies, outputs=outputs)

    @cached_property
    def _legal_rows(self) -> Query:
        """The actions' rows of codes. They go through a derived predicate, which has no repeats."""
        columns, rules = placeholders(self.codec.width), []
        for schema in self.vocabulary.schemas:
            args = columns[: len(schema.places)]
            row: list[Term] = [schema.name, *args, *[0] * (len(columns) - 1 - len(args))]
            rules.append(Clause(make(_LEGAL, *row), (precondition(make(schema.name, *args)),)))
        background = self.vocabulary.extended(rules).background
        return Query(background, [make(_LEGAL, *columns)], outputs=columns)
