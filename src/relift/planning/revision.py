"""Revising skills on new problems, so that what they could already do is kept."""

from dataclasses import replace

import numpy as np

from relift.core.options.model import Option, OptionSet
from relift.knowledge.options import with_top_level
from relift.knowledge.unknown_names import warn_of_unknown_names_in_options
from relift.logic.terms import key_of
from relift.planning.background import definition
from relift.planning.learn import CHECK_GAMES, learn_skills
from relift.planning.settings import PlanningSettings
from relift.planning.trials import Score, Trials, shuffled_starts
from relift.tasks.pddl.task import PddlTask


def revise_skills(
    task: PddlTask, old: OptionSet, settings: PlanningSettings, rng: np.random.Generator
) -> OptionSet:
    """The best of: the old options, those with new rules after them, and with new rules first.

    Trials on the new problems decide, and a change must show a gain. No old rule is lost.
    """
    starts = shuffled_starts(task, CHECK_GAMES, rng)

    def score(option_set: OptionSet) -> Score:
        return Trials(task, option_set).score(option_set.options[0].rules, starts)

    old, top = with_top_level(task, old)
    old = replace(old, options=(old.options[top], *old.options[:top], *old.options[top + 1 :]))
    best, best_score = old, score(old)
    warn_of_unknown_names_in_options(task, old)
    new = learn_skills(task, settings, rng)
    for merged in (_merged(old, new, new_first=False), _merged(old, new, new_first=True)):
        if (merged_score := score(merged)).beats(best_score):
            best, best_score = merged, merged_score
    return best


def _merged(old: OptionSet, new: OptionSet, new_first: bool) -> OptionSet:
    """Each set starts with its top level. A background predicate keeps its old definition."""
    additions = {_name(option): option for option in new.options[1:]}
    options = [_joined(old.options[0], new.options[0], new_first)]
    for option in old.options[1:]:
        addition = additions.pop(_name(option), None)
        options.append(_joined(option, addition, new_first) if addition else option)
    defined = {definition(clause)[0] for clause in old.background}
    background = [clause for clause in new.background if definition(clause)[0] not in defined]
    return replace(
        old, options=(*options, *additions.values()), background=(*old.background, *background)
    )


def _joined(old: Option, new: Option, new_first: bool) -> Option:
    """One option with the rules of both, which can start wherever either could."""
    if old.parameters != new.parameters:
        return old
    rules = (*new.rules, *old.rules) if new_first else (*old.rules, *new.rules)
    starts = (*old.initiations, *new.initiations) if old.initiations and new.initiations else ()
    as_written = {old.rule_text(rule): rule for rule in old.rules}
    return replace(
        old,
        rules=tuple(({old.rule_text(rule): rule for rule in rules} | as_written).values()),
        initiations=tuple({start.body: start for start in starts[::-1]}.values())[::-1],
    )


def _name(option: Option) -> str:
    return key_of(option.head)[0]
