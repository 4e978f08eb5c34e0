"""Skill learning (section 4 of the options paper): an agent's policy as one relational option."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from relift.agents.rrl.menu import Context, Menu
from relift.agents.rrl.policy import Boltzmann
from relift.arrays import Bools
from relift.core.actions import choices_per_state
from relift.core.options.model import RANDOM_ACTION, Condition, Option, OptionSet, Rule
from relift.core.play import Episodes, play
from relift.core.source import Source, Teacher
from relift.errors import ReliftError
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import TildeSettings
from relift.knowledge.options import Options
from relift.logic.names import free_name
from relift.logic.terms import Term, arguments, key_of, make
from relift.logic.vocabulary import GOAL_PREFIX
from relift.settings import Section, Settings
from relift.transfer.labels import Labels, experience, rate, sample
from relift.transfer.options.rules import PolicyRules, learn_rules

_WORTH_A_THRESHOLD = 0.15
"""How much more often rules with numeric tests must agree with the agent to be preferred."""
_MAX_CHOICES = 100_000
"""Fewer states are labelled if they would have more choices than this."""


class SkillSettings(Section):
    episodes: int = Field(50, ge=1)
    """The greedy episodes whose states are labelled."""
    max_states: int = Field(2000, ge=1)
    """The most of their states that are used."""
    tolerance: float = Field(0.3, ge=0, lt=1)
    """An action is among the best if it trails by at most this share of its state's Q spread."""
    stop: float = Field(0.05, ge=0, lt=1)
    """The chance that the option stops at a step outside its goal."""


def distill_skill(source: Source, settings: Settings, rng: np.random.Generator) -> Options:
    teacher, skill = source.teacher(), settings[SkillSettings]
    policy = teacher.policy
    menu = policy.menu if isinstance(policy, Boltzmann) else Menu(teacher.task, OptionSet())
    labelled = _label(teacher, menu, skill, rng)
    context = Context.of(teacher.task, labelled.states)
    goal = _goal(context, menu)
    aim = goal or "policy"
    name = free_name(key_of(aim)[0], [schema.name for schema in menu.schemas], "_")
    head = make(name, *arguments(aim))
    learned = _simplest_rules(menu, context, labelled, head, settings[TildeSettings])
    ends = [Condition((), skill.stop)] if skill.stop else []
    if goal is not None and key_of(goal) in teacher.task.vocabulary.background.predicates:
        ends.insert(0, Condition((goal,)))
    note = (
        f"Learned in {teacher.task.name}. Its rules agree with the agent in"
        f" {learned.agreement:.0%} of {len(labelled.states):,} states."
    )
    rules = (*learned.rules, Rule((), RANDOM_ACTION))
    option = Option(head, rules, tuple(ends), goal=goal, comment=note)
    calls = any(key_of(rule.action) == call.key for rule in rules for call in menu.calls)
    inherited = menu.options if calls else OptionSet()
    return Options(replace(inherited, options=(option, *inherited.options)))


def _label(
    teacher: Teacher, menu: Menu, settings: SkillSettings, rng: np.random.Generator
) -> Labels:
    """Every best choice is a policy action. Where there is a goal, failures are left out."""
    if teacher.policy:
        episodes = play(teacher.task, teacher.policy, settings.episodes, rng)
    else:
        episodes = experience(teacher, settings.max_states, rng)
    steps = np.arange(len(episodes.before))
    if teacher.task.vocabulary.goal_predicates:
        steps = steps[_worth_copying(episodes)[episodes.episode]]
    room = math.ceil(_MAX_CHOICES / choices_per_state(menu, episodes.states))
    steps = steps[sample(len(steps), min(settings.max_states, room), rng)]
    states = episodes.acted_in(steps)
    rated = rate(replace(teacher, policy=None), states, menu(states), rng, episodes.actions[steps])
    return Labels.best_of(rated, settings.tolerance)


def _worth_copying(episodes: Episodes) -> Bools:
    """The episodes that succeeded or, if none did, those that were cut short before failing.

    The latter serve a task whose goal must be kept up until a time limit.
    """
    for ending in (episodes.succeeded, episodes.truncated):
        if ending.any():
            return np.isin(np.arange(len(episodes)), episodes.episode[ending])
    cause = f"all {len(episodes):,} episodes of the source ended without reaching their goal"
    raise ReliftError(f"{cause}, so it has no skill to learn from; train it for longer")


def _goal(context: Context, menu: Menu) -> Term | None:
    """The one goal that every state has, over the context's variables."""
    goals = menu.task.vocabulary.goal_predicates
    stated = [literal for literal in context.literals if key_of(literal) in goals]
    if len(stated) != 1:
        return None
    return make(key_of(stated[0])[0].removeprefix(GOAL_PREFIX), *arguments(stated[0]))


def _simplest_rules(
    menu: Menu, context: Context, labelled: Labels, head: Term, settings: TildeSettings
) -> PolicyRules:
    """A threshold that suits a small task rarely suits a large one, so first try with none."""
    vocabulary = menu.task.vocabulary

    def learn(numeric: bool) -> PolicyRules:
        modes = [m for m in context.other_modes(vocabulary) if numeric or not m.numeric]
        language = TreeLanguage.of(vocabulary, settings.lookahead, settings.max_variables, modes)
        return learn_rules(language, menu, context, labelled, arguments(head), settings)

    plain = learn(numeric=False)
    if plain.agreement + _WORTH_A_THRESHOLD >= 1:
        return plain
    rich = learn(numeric=True)
    return rich if rich.agreement > plain.agreement + _WORTH_A_THRESHOLD else plain
