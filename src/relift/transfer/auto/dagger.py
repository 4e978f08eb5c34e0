"""The distillation of `auto`: a few weighted rules that play as well as the source.

The rules play the source task between rounds, and the teacher labels the states that they reach
(Ross, Gordon and Bagnell's DAgger). A state counts in proportion to what a careless choice loses.
"""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from relift.arrays import Floats
from relift.core.actions import Choices, choices_per_state
from relift.core.play import greedy_scores, play
from relift.core.policy import Greedy, ratings_of
from relift.core.source import Source, Teacher
from relift.core.task import Task
from relift.knowledge.mln_policy import MlnPolicy
from relift.logic.states import States
from relift.logic.terms import Clause
from relift.mln.inference import Blocks
from relift.settings import Section
from relift.transfer.auto.rule_learner import Lessons, RuleLearner
from relift.transfer.labels import decisions, experience, sample

CHUNKS = (1.0, 0.875, 0.75, 0.625, 0.5, 0.25)
FEW_RULES = 8
SOFTNESS = 0.1
"""The loss, as a share of an average action's, that makes an action e times less favoured."""


class FaithfulSettings(Section):
    rules: int = Field(30, ge=1)
    """The most rules."""
    literals: int = Field(120, ge=1)
    """The most literals in all the rules, their heads included."""
    rounds: int = Field(8, ge=1)
    """How often the rules are extended, revised and pruned."""
    episodes: int = Field(50, ge=0)
    """How many episodes of the source task the rules play between two rounds."""
    tests: int = Field(200, ge=0)
    """How many episodes decide whether half as many rules play as well."""
    examples: int = Field(30_000, ge=1)
    """About the most pairs of a state and an action that one round learns from."""


def distill_faithfully(
    source: Source, own: FaithfulSettings, rng: np.random.Generator, start: list[Clause]
) -> MlnPolicy:
    """`start` has the rules that the source began from, to be revised and re-weighted."""
    task, teacher = source.task, best_teacher(source)
    learner = RuleLearner(task, own.rules, own.literals, start)
    visited = [experience(teacher, 1000, rng).acted_in()]
    limit = math.ceil(own.examples / choices_per_state(task.legal, visited[0]))
    can_relabel = teacher.q or teacher.policy
    for done in range(own.rounds):
        if done and own.episodes and can_relabel:
            played = play(task, learner.knowledge().policy(task), own.episodes, rng)
            visited.append(played.acted_in())
        lessons = _lessons(teacher, States.concatenate(visited), limit, rng)
        learner.improve(lessons, rng)
    learner.tidy(lessons)
    tested = own.tests and can_relabel
    return _halved(learner, lessons, task, own.tests, rng) if tested else learner.knowledge()


def _halved(
    learner: RuleLearner, lessons: Lessons, task: Task, tests: int, rng: np.random.Generator
) -> MlnPolicy:
    """Halve the rules for as long as they play no worse. The last ones often copy mere noise."""
    seed = rng.integers(2**63)

    def score(rules: MlnPolicy) -> float:
        return greedy_scores(task, rules.policy(task), tests, np.random.default_rng(seed)).mean()

    kept = learner.knowledge()
    to_match = score(kept) if len(kept.formulas) > FEW_RULES else 0.0
    while len(kept.formulas) > FEW_RULES:
        learner.most_rules = len(kept.formulas) // 2
        learner.improve(lessons, rng)
        learner.tidy(lessons)
        if (reached := score(fewer := learner.knowledge())) < to_match:
            break
        kept, to_match = fewer, reached
    return kept


def best_teacher(source: Source) -> Teacher:
    """The mean Q-function of the chunks that scored about as well as the best one.

    Each chunk's errors are partly its own, so the mean tends to play better than any of them.
    """
    last = source.teacher()
    if not (last.q and last.episodes):
        return last
    chunks = [last, *map(source.teacher, CHUNKS[1:])]
    records = [(t.q, t.episodes.scores) for t in chunks if t.q and t.episodes]
    best = max((scores for _, scores in records), key=np.mean)
    enough = best.mean() - 3 * best.std() / np.sqrt(len(best))
    good = [q for q, scores in records if scores.mean() >= enough]

    def mean_q(states: States, choices: Choices) -> Floats:
        return np.mean([q(states, choices) for q in good], axis=0)

    return replace(last, policy=Greedy(source.task, mean_q), q=mean_q)


def _lessons(teacher: Teacher, pool: States, limit: int, rng: np.random.Generator) -> Lessons:
    rate = teacher.q or (ratings_of(teacher.policy, rng) if teacher.policy else None)
    if rate is not None:
        states = pool.take(sample(len(pool), limit, rng))
        choices = teacher.task.legal(states)
        values = rate(states, choices)
    else:
        states, choices, chosen = decisions(teacher, limit, rng)
        values = chosen.astype(np.float64)
    blocks = Blocks(choices.states)
    losses = blocks.greatest(values) - values
    stakes = blocks.total(losses) / blocks.total(np.ones(len(losses)))
    if not (usual := stakes.mean()):
        return Lessons(states, choices, blocks.probabilities(losses))
    return Lessons(
        states, choices, blocks.probabilities(-losses / usual / SOFTNESS) * stakes / usual
    )
