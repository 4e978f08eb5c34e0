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
from relift.core.policy import Greedy
from relift.core.source import Examples, Source, Teacher
from relift.core.task import Task
from relift.knowledge.mln_policy import MlnPolicy
from relift.logic.states import States
from relift.logic.terms import Clause
from relift.mln.inference import Blocks
from relift.settings import Section
from relift.transfer.auto.rule_learner import RuleLearner, SoftLabels
from relift.transfer.labels import experience, rate, sample

SNAPSHOTS = (1.0, 0.875, 0.75, 0.625, 0.5, 0.25)
"""The shares of a source's training at which it is considered as a teacher."""
FEW_RULES = 8
SOFTNESS = 0.1
"""The loss, as a share of an average action's, that makes an action e times less favoured."""


class DaggerSettings(Section):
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


def distill_by_dagger(
    source: Source, own: DaggerSettings, rng: np.random.Generator, start: list[Clause]
) -> MlnPolicy:
    """`start` has the rules that the source began from, to be revised and re-weighted."""
    task, teacher = source.task, best_teacher(source)
    learner = RuleLearner(task, own.rules, own.literals, start, teacher.features)
    episodes = experience(teacher, 1000, rng)
    visited, taken = [episodes.acted_in()], [episodes.actions]
    limit = math.ceil(own.examples / choices_per_state(task.legal, visited[0]))
    can_relabel = teacher.q or teacher.policy
    for done in range(own.rounds):
        if done and own.episodes and can_relabel:
            played = play(task, learner.knowledge().policy(task), own.episodes, rng)
            visited.append(played.acted_in())
            taken.append(played.actions)
        steps = sample(sum(map(len, visited)), limit, rng)
        states, actions = States.concatenate(visited).take(steps), np.concatenate(taken)[steps]
        labels = _soft_labels(rate(teacher, states, task.legal(states), rng, actions))
        learner.improve(labels, rng)
    learner.tidy(labels)
    tested = own.tests and can_relabel
    return _halved(learner, labels, task, own.tests, rng) if tested else learner.knowledge()


def _halved(
    learner: RuleLearner, labels: SoftLabels, task: Task, tests: int, rng: np.random.Generator
) -> MlnPolicy:
    """Halve the rules for as long as they play no worse. The last ones often copy mere noise."""
    seed = rng.integers(2**63)

    def score(rules: MlnPolicy) -> float:
        return greedy_scores(task, rules.policy(task), tests, np.random.default_rng(seed)).mean()

    kept = learner.knowledge()
    to_match = score(kept) if len(kept.formulas) > FEW_RULES else 0.0
    while len(kept.formulas) > FEW_RULES:
        learner.most_rules = len(kept.formulas) // 2
        learner.improve(labels, rng)
        learner.tidy(labels)
        if (reached := score(fewer := learner.knowledge())) < to_match:
            break
        kept, to_match = fewer, reached
    return kept


def best_teacher(source: Source) -> Teacher:
    """The mean Q-function of the snapshots that scored about as well as the best one.

    Each snapshot's errors are partly its own, so the mean tends to play better than any of them.
    """
    last = source.teacher()
    if not (last.q and last.episodes):
        return last
    snapshots = [last, *map(source.teacher, SNAPSHOTS[1:])]
    records = [(t.q, t.episodes.scores) for t in snapshots if t.q and t.episodes]
    best = max((scores for _, scores in records), key=np.mean)
    enough = best.mean() - 3 * best.std() / np.sqrt(len(best))
    good = [q for q, scores in records if scores.mean() >= enough]

    def mean_q(states: States, choices: Choices) -> Floats:
        return np.mean([q(states, choices) for q in good], axis=0)

    return replace(last, policy=Greedy(source.task, mean_q), q=mean_q)


def _soft_labels(rated: Examples) -> SoftLabels:
    """A softmax of each state's ratings, weighted by what an average action would lose there."""
    states, choices, values = rated
    blocks = Blocks(choices.states)
    losses = blocks.greatest(values) - values
    stakes = blocks.total(losses) / blocks.total(np.ones(len(losses)))
    if not (usual := stakes.mean()):
        return SoftLabels(states, choices, blocks.probabilities(losses))
    return SoftLabels(
        states, choices, blocks.probabilities(-losses / usual / SOFTNESS) * stakes / usual
    )
