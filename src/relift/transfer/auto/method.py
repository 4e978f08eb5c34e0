"""What `auto` distils, and how it learns in the target with knowledge of any kind or with none."""

import numpy as np
from pydantic import Field

from relift.agents.actor_critic.learner import ActorCritic
from relift.agents.actor_critic.settings import ActorCriticSettings
from relift.core.agent import Agent
from relift.core.source import Source
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.mln_policy import MlnPolicy
from relift.logic.terms import Clause
from relift.settings import Section, Settings
from relift.transfer.auto.advised import Advised
from relift.transfer.auto.dagger import DaggerSettings, distill_by_dagger
from relift.transfer.auto.format_1 import Follower, GuidedSarsa
from relift.transfer.options.distillation import distill_skill

SCORES_PER_STRENGTH = 5.0


class AutoSettings(Section):
    strength: float = Field(0.75, ge=0, le=1000)
    """How firmly the policy starts as the knowledge. At 0.75, it goes against it 1 time in 40."""


def start_alone(task: Task, settings: Settings, rng: np.random.Generator) -> Agent:
    return ActorCritic(task, settings[ActorCriticSettings], rng)


def start_with(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Agent:
    strength = SCORES_PER_STRENGTH * settings[AutoSettings].strength
    return Advised(task, knowledge, strength, settings[ActorCriticSettings], rng)


def distill(source: Source, settings: Settings, rng: np.random.Generator) -> Knowledge:
    source = source.standalone if isinstance(source, Agent) else source
    if source.task.vocabulary.goal_predicates:
        return distill_skill(source, settings, rng)
    return distill_by_dagger(source, settings[DaggerSettings], rng, _inherited_rules(source))


def _inherited_rules(source: Source) -> list[Clause]:
    knowledge = source.knowledge if isinstance(source, Advised | GuidedSarsa | Follower) else None
    return [rule.clause for rule in knowledge.formulas] if isinstance(knowledge, MlnPolicy) else []
