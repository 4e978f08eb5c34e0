"""Relational options as knowledge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.actions import Choices
from relift.core.options.model import Option, OptionSet, Rule
from relift.core.options.program import goal_literal
from relift.core.options.runner import OptionRunner
from relift.core.policy import Policy, QFunction, Reasons, random_policy
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.knowledge.syntax import warn_of_singletons
from relift.knowledge.unknown_names import warn_of_unknown_names_in_options
from relift.logic.states import States
from relift.logic.terms import Clause, directive, key_of, variables
from relift.logic.writer import clause_text, comment, term_text

_GUIDE = """\
At each step an option takes the action of its first rule that applies:
    state test : state-action test -> action or call of an option.
It stops with the greatest probability among the termination lines that hold."""


@dataclass(frozen=True, repr=False)
class Options(Knowledge):
    kind = "options"
    option_set: OptionSet

    @classmethod
    def parse(cls, clauses: list[Clause]) -> Self:
        option_set = OptionSet.parse(clauses)
        if not option_set.options:
            raise ReliftError("there is no option here; one starts with option(name(X)).")
        _warn_of_singletons(option_set)
        return cls(option_set)

    def body(self) -> str:
        return f"{comment(_GUIDE)}\n\n{self.option_set.text()}"

    def rules(self) -> list[str]:
        background = map(clause_text, self.option_set.background)
        return [*background, *(line for o in self.option_set.options for line in o.lines())]

    def policy(self, task: Task) -> Policy:
        return OptionPolicy(task, self.option_set)

    def first_steps(self, task: Task) -> QFunction:
        """1 for each legal action that some call of an option would start with, and otherwise 0.

        In a state that has goals, only the calls on objects that those name count.
        """
        runner, goals = OptionRunner(task, self.option_set), task.vocabulary.goal_predicates
        warn_of_unknown_names_in_options(task, self.option_set)

        def ratings(states: States, choices: Choices) -> Floats:
            named: dict[int, set[float]] = {}
            for facts in (states.facts[key] for key in goals if key in states.facts):
                for place, *objects in facts.tolist():
                    named.setdefault(int(place), set()).update(objects)
            offers = [program.offers.solutions(states) for program in runner.programs]
            calls = [
                (place, option, args)
                for option, offer in enumerate(offers)
                for place, args in zip(offer.states.tolist(), offer.values.tolist(), strict=True)
                if place not in named or named[place].issuperset(args)
            ]
            places = np.array([place for place, _, _ in calls], np.int64)
            runner.begin(len(calls))
            for game, (_, option, args) in enumerate(calls):
                runner.call(game, option, args)
            moves = runner.step(states, np.arange(len(calls)), np.random.default_rng(0), places)
            rated = np.zeros(len(choices.states))
            rated[choices.places_of(Choices(places, moves.actions).rows(moves.acted))] = 1
            return rated

        return ratings

    def can_play(self, task: Task) -> bool:
        """Whether some option has no parameters, or achieves one of the task's goals."""
        options = self.option_set.options
        return not all(option.parameters for option in options) or bool(_goal_rules(task, options))


class OptionPolicy(Policy):
    """Runs the top level, and restarts it whenever it stops. A stuck game acts at random.

    The top level is the first option without parameters. Failing that, it calls the first option
    that achieves one of the state's goals.
    """

    def __init__(self, task: Task, option_set: OptionSet) -> None:
        option_set, self._top = with_top_level(task, option_set)
        self._runner = OptionRunner(task, option_set)
        warn_of_unknown_names_in_options(task, option_set)
        self._fallback = random_policy(task)

    def begin(self, games: int) -> None:
        self._runner.begin(games)

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        actions, acted, _ = self._runner.step(states, games, rng)
        if len(idle := np.flatnonzero(~acted)):
            for game in games[idle].tolist():
                self._runner.call(game, self._top)
            actions[idle], acted[idle], _ = self._runner.step(states, games[idle], rng, idle)
        if len(stuck := np.flatnonzero(~acted)):
            actions[stuck] = self._fallback.act(states.take(stuck), games[stuck], rng)
        return actions

    def reasons(self, state: States, action: Floats) -> Reasons:
        return Reasons(tuple(self._runner.reasons(0)) or ("No rule applies: a random action.",))


def with_top_level(task: Task, option_set: OptionSet) -> tuple[OptionSet, int]:
    """The options, with a top level if they had none, and the index of the top level."""
    options = option_set.options
    if all(option.parameters for option in options):
        options = (*options, _goal_caller(task, option_set))
    top = next(place for place, option in enumerate(options) if not option.parameters)
    return replace(option_set, options=options), top


def _warn_of_singletons(option_set: OptionSet) -> None:
    """In an initiation, where learned skills have singletons, only misspellings are named."""
    for clause in (clause for clause in option_set.background if not directive(clause)):
        warn_of_singletons(clause)
    for option in option_set.options:
        for body, _, where in option.initiations:
            warn_of_singletons(
                Clause(option.head, body, where), option.parameters, variables(*body)
            )
        for body, _, where in option.terminations:
            warn_of_singletons(Clause(option.head, body, where), option.parameters)
        for rule in option.rules:
            warn_of_singletons(Clause(rule.action, rule.body, rule.where), option.parameters)


def _goal_rules(task: Task, options: Sequence[Option]) -> list[Rule]:
    aims = [(goal_literal(option.goal or option.head), option) for option in options]
    return [
        Rule((aim,), option.head, state_tests=1, where=option.where)
        for aim, option in aims
        if key_of(aim) in task.vocabulary.goal_predicates
    ]


def _goal_caller(task: Task, option_set: OptionSet) -> Option:
    if not (rules := _goal_rules(task, option_set.options)):
        names = ", ".join(term_text(option.head) for option in option_set.options)
        cause = f"none of these options ({names}) achieves a goal of {task.name}"
        hint = "give them to an agent with train --from, or add an option without parameters"
        raise ReliftError(f"{cause}; {hint}", option_set.options[0].where)
    return Option("top_level", tuple(rules))
