"""Skills and a top level for a planning domain, from its small problems."""

import logging
from dataclasses import replace

import numpy as np

from relift.core.options.model import Option, OptionSet
from relift.errors import ReliftError, counted
from relift.logic.states import States
from relift.logic.terms import key_of
from relift.planning.background import without_unused
from relift.planning.conditions import ConditionLearner
from relift.planning.library import Library
from relift.planning.settings import PlanningSettings
from relift.planning.top_level import TopLevel
from relift.planning.trials import TOP_LEVEL, Score, TrialLog, shuffled_starts
from relift.tasks.pddl.task import PddlTask

MAX_GOALS = 40
FEWEST_PROBLEMS = 3
"""A problem with more than MAX_GOALS is left out, unless fewer than this would remain."""
SEARCH_GAMES = 45
"""The games that the search for a top level starts with. Each round adds some that were lost."""
CHECK_GAMES = 300
STARTS = 60
GOALS_IN_A_ROW = 6
"""From each of STARTS states, so many goals are achieved, to give states near the end too."""

_log = logging.getLogger("relift")


def learn_skills(task: PddlTask, settings: PlanningSettings, rng: np.random.Generator) -> OptionSet:
    """Each round runs the skills, and the next one learns from the games that they lost."""
    task = _without_large(task)
    library = Library(task, settings, rng)
    library.study(library.walked)
    if not library.skills:
        raise ReliftError("there is no skill to learn: no action achieves a literal that is needed")
    starts = library.walked.take(rng.integers(len(library.walked), size=STARTS))
    library.study(states := ConditionLearner(library, rng).advance(starts, GOALS_IN_A_ROW))

    games, checks = (shuffled_starts(task, size, rng) for size in (SEARCH_GAMES, CHECK_GAMES))
    results: list[tuple[Score, OptionSet]] = []
    for number in range(1, settings.rounds + 1):
        conditions = ConditionLearner(library, rng)
        skills = library.option_set(conditions.initiations(states))
        top_level = TopLevel(library, skills, conditions.guards(states), games, settings.trials)
        top_level.add_starts(starts)
        rules = top_level.search(rng)
        top = Option(TOP_LEVEL, tuple(rules), comment="The top level: it works on all open goals.")
        record = top_level.trials.watch(rules, checks)
        results.append((record.score, replace(skills, options=(top, *skills.options))))
        _log.info("Round %d: %s", number, _summary(record, checks))
        if record.won.all() or number == settings.rounds:
            break
        lost = rng.permutation(np.flatnonzero(~record.won))[: SEARCH_GAMES // 3]
        games = States.concatenate([games, checks.take(lost)])
        library.study(record.ends.take(lost))
        library.study(record.visited)
    return _tidied(min(results, key=lambda result: result[0])[1])


def _without_large(task: PddlTask) -> PddlTask:
    """Large problems cost far more than small ones, and seldom show anything else."""
    sizes = sorted(len(problem.aims) for problem in task.problems)
    most = max(MAX_GOALS, sizes[:FEWEST_PROBLEMS][-1])
    kept = [problem for problem in task.problems if len(problem.aims) <= most]
    if len(kept) == len(sizes):
        return task
    _log.info("Leaving out %s with over %d goals", counted(len(sizes) - len(kept), "problem"), most)
    return PddlTask(task.name, task.domain, kept)


def _summary(record: TrialLog, starts: States) -> str:
    problems, lost = len(np.unique(starts.problems)), len(np.unique(starts.problems[~record.won]))
    return f"{problems - lost} of {problems} training problems are solved in every trial"


def _tidied(option_set: OptionSet) -> OptionSet:
    """Without the travel options and background rules that nothing uses."""
    top, *options = option_set.options
    called = {key_of(rule.action) for option in option_set.options for rule in option.rules}
    kept = [option for option in options if key_of(option.head) in called]
    return without_unused(replace(option_set, options=(top, *kept)))
