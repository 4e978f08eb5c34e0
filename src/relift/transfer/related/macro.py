"""Learning a macro (Torrey et al. 2007): first its nodes, and then their rules."""

import numpy as np
from pydantic import Field

from relift.arrays import Bools, Ints
from relift.core.actions import Choices
from relift.core.cases import matching
from relift.core.play import Episodes
from relift.core.source import Source
from relift.core.task import Task
from relift.induction.clauses.language import Language
from relift.induction.clauses.search import ClauseSearch, SearchSettings
from relift.knowledge.macro import LOOP, NEXT, TAKE, Macro, MacroRule
from relift.logic.query import Bindings
from relift.logic.terms import Clause, Term
from relift.settings import Section, Settings
from relift.transfer.labels import Labels, experience, sample
from relift.transfer.related.macro_plan import best_plan, won_games
from relift.transfer.related.rule_set import graded_bodies, take_rules


class MacroSettings(Section):
    progress: float = Field(1.0, gt=0, le=1)
    """The point of the source's training to transfer from."""
    nodes: int = Field(5, ge=1, le=20)
    """The most nodes."""
    min_gain: float = Field(0.02, gt=0)
    """How much a further node must raise the plan's F score."""
    states: int = Field(2000, ge=1)
    """The most states to learn one node's rules from."""


def distill_macro(source: Source, settings: Settings, rng: np.random.Generator) -> Macro:
    own = settings[MacroSettings]
    episodes = experience(source.teacher(own.progress), own.states, rng)
    plan = best_plan(source.task, episodes, own.nodes, own.min_gain)
    games, rules = _WonGames(source.task, episodes, settings, rng), []
    for place, pattern in enumerate(plan):
        following = plan[(place + 1) % len(plan)]
        rules += games.take_rules(place + 1, pattern)
        rules += games.move_rules(place + 1, pattern, following) if len(plan) > 1 else []
    return Macro({number: Clause(action) for number, action in enumerate(plan, 1)}, tuple(rules))


class _WonGames:
    """The steps of the games that were won, which are the examples for every rule."""

    def __init__(
        self, task: Task, episodes: Episodes, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._task = task
        self._episodes = episodes
        self._search = settings[SearchSettings]
        self._limit = settings[MacroSettings].states
        self._rng = rng

    def take_rules(self, node: int, pattern: Term) -> list[MacroRule]:
        """Which of a node's actions was taken, in the steps that took one of them."""
        steps = self._some(self._fits(pattern))
        states = self._episodes.acted_in(steps)
        legal = self._task.legal(states)
        choices = legal.rows(matching(pattern, legal))
        chosen = choices.are(self._episodes.actions[steps])
        if chosen.all():
            return []
        rules = take_rules(self._task, Labels(states, choices, chosen), self._search, self._rng)
        return [MacroRule(node, TAKE, *rule) for rule in rules]

    def move_rules(self, node: int, pattern: Term, following: Term) -> list[MacroRule]:
        """Whether a step after one of this node's took another of them, or one of the next node's.

        A game's first step counts as coming after one of the first node's.
        """
        stays, leaves = self._fits(pattern), self._fits(following)
        first = np.diff(self._episodes.episode, prepend=-1) != 0
        steps = self._some(np.where(first, node == 1, np.roll(stays, 1)))
        if not len(steps):
            return []
        states = self._episodes.acted_in(steps)
        examples = Bindings.of(np.arange(len(steps)))
        search = ClauseSearch(Language(self._task.vocabulary, states, examples, {}), self._search)
        return [
            MacroRule(node, role, confidence, Clause(role, body))
            for role, labels in ((LOOP, (stays & ~leaves)[steps]), (NEXT, (leaves | ~stays)[steps]))
            if labels.any()
            for confidence, body in graded_bodies(search, labels, self._rng)
        ]

    def _fits(self, pattern: Term) -> Bools:
        taken = Choices(self._episodes.episode, self._episodes.actions)
        return np.isin(np.arange(len(taken.states)), matching(pattern, taken))

    def _some(self, wanted: Bools) -> Ints:
        steps = np.flatnonzero(wanted & won_games(self._episodes.scores)[self._episodes.episode])
        return steps[sample(len(steps), self._limit, self._rng)]
