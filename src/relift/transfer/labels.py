"""The steps that distillers share: label a teacher's states, search for rules, select some."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.actions import Choices
from relift.core.agent import BATCH
from relift.core.cases import Case, cases_of
from relift.core.play import Episodes, play
from relift.core.policy import ratings_of
from relift.core.source import Examples, Teacher
from relift.core.task import Task
from relift.errors import ReliftError
from relift.induction.clauses.language import Language
from relift.induction.clauses.rulesets import FoundRule, select_ruleset
from relift.induction.clauses.search import ClauseSearch, SearchSettings
from relift.logic.states import States


class Labels(NamedTuple):
    """Every choice in some states, and whether the teacher would take it."""

    states: States
    choices: Choices
    chosen: Bools

    @classmethod
    def best_of(cls, rated: Examples, tolerance: float = 0.0) -> "Labels":
        """A choice may trail the best by the share `tolerance` of its state's spread of values."""
        states, choices, values = rated
        by_state = choices.by_state()
        best, worst = by_state.greatest(values), by_state.least(values)
        slack = tolerance * (best - worst) if tolerance else 0.0
        return cls(states, choices, values >= best - slack)


def rate(
    teacher: Teacher, states: States, choices: Choices, rng: np.random.Generator, taken: Floats
) -> Examples:
    """The teacher's rating of each choice: its Q-value, or else 1 for the one that it takes.

    A teacher with no policy to ask takes the actions that it was recorded as having `taken`.
    """
    q = teacher.q or (ratings_of(teacher.policy, rng) if teacher.policy else None)
    values = q(states, choices) if q else choices.are(taken).astype(np.float64)
    return Examples(states, choices, values)


def best_actions(teacher: Teacher, limit: int, rng: np.random.Generator) -> Labels:
    """Up to `limit` states that the teacher met. Every action that ties for the best is chosen."""
    states, taken = visited(teacher, limit, rng)
    return Labels.best_of(rate(teacher, states, teacher.task.legal(states), rng, taken))


def valued_examples(teacher: Teacher, limit: int, rng: np.random.Generator) -> Examples:
    """Up to `limit` examples of each case, with their Q-values.

    Half are the teacher's own, which show where an action is taken. The others try every action in
    states that it met, and so show where an action is not worth taking.
    """
    task, q = teacher.task, teacher.q
    if q:
        states, _ = visited(teacher, limit, rng)
        choices = task.legal(states)
        if teacher.examples and limit > 1:
            own_states, own, _ = teacher.examples
            own = own.rows(_of_each_case(task, own, limit // 2, rng))
            choices = choices.rows(_of_each_case(task, choices, limit // 2, rng))
            owners = np.concatenate([choices.states, len(states) + own.states])
            choices = Choices(owners, np.concatenate([choices.actions, own.actions]))
            states = States.concatenate([states, own_states])
        values = q(states, choices)
    elif teacher.examples:
        states, choices, values = teacher.examples
    else:
        cause = "this method needs Q-values, and the source has none"
        raise ReliftError(f"{cause}; mln-policy needs only its choices")
    if not np.isfinite(values).all():
        raise ReliftError("the source gave a legal action a Q-value that is not a finite number")
    kept = _of_each_case(task, choices, limit, rng)
    return Examples(states, choices.rows(kept), values[kept])


def case_search(
    task: Task, case: Case, states: States, choices: Choices, settings: SearchSettings
) -> ClauseSearch:
    """A search with an example for each of the case's choices. It serves any number of labels."""
    return ClauseSearch(
        Language(task.vocabulary, states, case.select(choices)[1], case.inputs), settings
    )


def ruleset(search: ClauseSearch, labels: Bools, rng: np.random.Generator) -> list[FoundRule]:
    """Table 3's choice among the rules that Gleaner keeps."""
    return select_ruleset(search.glean(labels, rng), labels)


def visited(teacher: Teacher, limit: int, rng: np.random.Generator) -> tuple[States, Floats]:
    """Up to `limit` states that the teacher acted in, and the action that it took in each."""
    episodes = experience(teacher, limit, rng)
    steps = sample(len(episodes.before), limit, rng)
    return episodes.acted_in(steps), episodes.actions[steps]


def experience(teacher: Teacher, steps: int, rng: np.random.Generator) -> Episodes:
    """The teacher's own episodes or, if it kept none, new ones with at least so many steps."""
    if teacher.episodes:
        return teacher.episodes
    if not teacher.policy:
        raise ReliftError("the source has neither a policy nor any episodes to learn from")
    played: list[Episodes] = []
    while sum(len(part.before) for part in played) < steps:
        played.append(play(teacher.task, teacher.policy, BATCH, rng))
    return Episodes.concatenate(played)


def sample(size: int, limit: int, rng: np.random.Generator) -> Ints:
    """Up to `limit` different numbers below `size`, in order."""
    return np.sort(rng.choice(size, min(size, limit), replace=False))


def _of_each_case(task: Task, choices: Choices, limit: int, rng: np.random.Generator) -> Ints:
    """The places of up to `limit` choices of each case, in order."""
    groups = [case.select(choices)[0] for case in cases_of(task, choices)]
    return np.sort(np.concatenate([places[sample(len(places), limit, rng)] for places in groups]))
