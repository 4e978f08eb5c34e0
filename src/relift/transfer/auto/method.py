"""What `auto` distils, and how it learns in the target with knowledge of any kind or with none."""

from itertools import count

import numpy as np
from pydantic import Field

from relift.agents.rrl.learner import RrlSettings
from relift.agents.sarsa.learner import Sarsa, SarsaSettings
from relift.core.agent import Agent
from relift.core.listed import has_features
from relift.core.source import Source
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.candidates import Candidates, pieces_of
from relift.knowledge.mln_policy import MlnPolicy
from relift.knowledge.options import Options
from relift.logic.terms import Clause
from relift.settings import Section, Settings
from relift.transfer.auto.contest import Contest, Entrant
from relift.transfer.auto.dagger import DaggerSettings, distill_by_dagger
from relift.transfer.auto.follower import Follower
from relift.transfer.auto.guarded_rrl import GuardedRrl
from relift.transfer.auto.guided import GuidedSarsa
from relift.transfer.options.distillation import distill_skill

RULES_PATIENCE = 2
"""The episodes in which knowledge that plays as it is, beside a guided learner, must score."""
OPTIONS_PATIENCE = 6
"""The same for options that play alone, beside a learner that has them as actions."""


class AutoSettings(Section):
    strength: float = Field(0.75, ge=0)
    """What it costs to go against the knowledge, in standard deviations of the targets."""
    patience: int = Field(60, ge=1)
    """Knowledge is dropped if it has only had the lowest score in this many episodes."""
    exploration: float = Field(0.005, ge=0, le=1)
    """The share of random actions at the start, in place of that in the section `sarsa`."""


def start_alone(task: Task, settings: Settings, rng: np.random.Generator) -> Agent:
    return start_with(task, Candidates([]), settings, rng)


def start_with(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Agent:
    """Options become further actions, and if they can play alone, that competes too.

    Any other knowledge competes with learning alone.
    """
    own, pieces = settings[AutoSettings], pieces_of(knowledge)
    if len(pieces) == 1 and isinstance(pieces[0], Options):
        chooser = GuardedRrl(task, settings[RrlSettings], rng, pieces[0].option_set)
        if not pieces[0].can_play(task):
            return chooser
        alone = Entrant(Follower(task, pieces[0], rng), "the options' own play", OPTIONS_PATIENCE)
        return Contest(chooser, [alone], cheap_fits=False, has="its own choice among them")
    names = ["the knowledge"] if len(pieces) == 1 else map("candidate {}".format, count(1))
    named = list(zip(pieces, names, strict=False))
    if not has_features(task):
        relational = GuardedRrl(task, settings[RrlSettings], rng)
        entrants = [
            Entrant(Follower(task, piece, rng), name, own.patience) for piece, name in named
        ]
        return Contest(relational, entrants, cheap_fits=False) if entrants else relational
    sarsa = settings[SarsaSettings].model_copy(update={"exploration": own.exploration})
    entrants = []
    for piece, name in named:
        guided = GuidedSarsa(task, piece, own.strength, sarsa, rng)
        entrants.append(Entrant(guided, name, own.patience))
        entrants.append(Entrant(Follower(task, piece, rng), name, RULES_PATIENCE, understudy=True))
    return Contest(Sarsa(task, sarsa, rng, sharing=True), entrants, cheap_fits=True)


def distill(source: Source, settings: Settings, rng: np.random.Generator) -> Knowledge:
    source = source.standalone if isinstance(source, Agent) else source
    if source.task.vocabulary.goal_predicates:
        return distill_skill(source, settings, rng)
    return distill_by_dagger(source, settings[DaggerSettings], rng, _inherited_rules(source))


def _inherited_rules(source: Source) -> list[Clause]:
    if isinstance(source, GuidedSarsa | Follower) and isinstance(source.knowledge, MlnPolicy):
        return [rule.clause for rule in source.knowledge.formulas]
    return []
