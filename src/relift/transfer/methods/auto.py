"""The default: options where a task has goals, and otherwise a few weighted rules, under guard."""

import numpy as np

from relift.core.agent import Agent
from relift.core.listed import has_features
from relift.core.source import Source
from relift.logic.terms import Clause
from relift.settings import Settings
from relift.transfer.distil.faithful import FaithfulSettings, distill_faithfully
from relift.transfer.distil.skill import distill_skill
from relift.transfer.kinds.mln_policy import MlnPolicy
from relift.transfer.knowledge import Knowledge
from relift.transfer.method import Transfer
from relift.transfer.uses.auto import start_with
from relift.transfer.uses.follower import Follower
from relift.transfer.uses.guided import GuidedSarsa


def distill(source: Source, settings: Settings, rng: np.random.Generator) -> Knowledge:
    source = source.standalone if isinstance(source, Agent) else source
    if source.task.vocabulary.goal_predicates and not has_features(source.task):
        return distill_skill(source, settings, rng)
    return distill_faithfully(source, settings[FaithfulSettings], rng, _inherited_rules(source))


def _inherited_rules(source: Source) -> list[Clause]:
    if isinstance(source, GuidedSarsa | Follower) and isinstance(source.knowledge, MlnPolicy):
        return [rule.clause for rule in source.knowledge.formulas]
    return []


METHOD = Transfer(distill, start_with)
