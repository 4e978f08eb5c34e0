"""Judging a top level by running it on the training problems."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Ints
from relift.core.options.model import Option, OptionSet, Rule
from relift.core.options.program import stretches
from relift.core.options.rollouts import Rollouts
from relift.core.options.runner import OptionRunner
from relift.logic.states import States
from relift.tasks.pddl.task import PddlTask

TOP_LEVEL = "allGoals"
LONG_GAME = 100
MIN_SAVING = 0.04
"""The share of all steps that a change must save, if it solves nothing more."""


class Score(NamedTuple):
    failures: int
    unmet_goals: float
    steps: int
    """The total length of the games that were won."""

    def beats(self, other: "Score") -> bool:
        if self[:2] != other[:2]:
            return self[:2] < other[:2]
        return self.steps < other.steps * (1 - MIN_SAVING)


class TrialLog(NamedTuple):
    """What happened in some games."""

    score: Score
    won: Bools
    ends: States
    visited: States
    used: set[Rule]
    """The rules of the top level that fired."""


class Trials:
    """Plays top levels over some skills. Each rule is compiled once, when it is first played."""

    def __init__(self, task: PddlTask, skills: OptionSet) -> None:
        self.effort = 0.0
        """The trials scored so far. One of n times LONG_GAME steps counts as n."""
        self._task = task
        options = OptionSet((Option(TOP_LEVEL), *skills.options), skills.background)
        self._runner = OptionRunner(task, options, is_trial=True)
        self._compiled = cache(self._runner.programs[0].compile)

    def score(self, rules: Sequence[Rule], starts: States) -> Score:
        rollouts = self._start(rules, starts)
        score, _ = self._judge(rollouts.ends(), rollouts.steps)
        self.effort += max(1, rollouts.steps.max() / LONG_GAME)
        return score

    def watch(self, rules: Sequence[Rule], starts: States) -> TrialLog:
        rollouts, visited, used = self._start(rules, starts), [starts], {}
        for turn in rollouts:
            visited.append(rollouts.games.states(turn.games))
            fired = (self._runner.stacks[game][0].rule for game in turn.games.tolist())
            used.update({id(compiled): compiled.rule for compiled in fired if compiled})
        score, won = self._judge(ends := rollouts.ends(), rollouts.steps)
        return TrialLog(score, won, ends, States.concatenate(visited), {*used.values()})

    def _start(self, rules: Sequence[Rule], starts: States) -> Rollouts:
        """Every trial draws the same random numbers, so that only its rules set it apart."""
        self._runner.programs[0].stretches = stretches(list(map(self._compiled, rules)))
        calls, rng = [(0, ())] * len(starts), np.random.default_rng(0)
        return Rollouts(self._task.open_ended, self._runner, starts, calls, rng)

    def _judge(self, ends: States, steps: Ints) -> tuple[Score, Bools]:
        won, unmet = self._task.at_goal(ends), self._task.unmet_goals(ends)
        return Score(int(np.sum(~won)), float(unmet.sum()), int(steps[won].sum())), won


def shuffled_starts(task: PddlTask, games: int, rng: np.random.Generator) -> States:
    """Each problem's start, with its facts shuffled so that ties break in different ways."""
    size = len(task.problems)
    starts = task.starts.take(np.arange(size * -(-games // size)) % size)
    facts = sorted(starts.facts.items())
    return starts.with_facts(
        {key: rows[np.argsort(rows[:, 0] + rng.random(len(rows)) / 2)] for key, rows in facts}
    )
