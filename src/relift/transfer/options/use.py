"""Options as further actions of a relational learner."""

import numpy as np

from relift.agents.rrl.learner import RrlSettings, RrlTg
from relift.core.agent import Agent
from relift.core.task import Task
from relift.errors import ReliftError
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge
from relift.knowledge.options import Options
from relift.knowledge.unknown_names import warn_of_unknown_names_in_options
from relift.settings import Settings


def add_options(
    task: Task, knowledge: Knowledge, settings: Settings, rng: np.random.Generator
) -> Agent:
    if not isinstance(knowledge, Options):
        raise ReliftError(f"this method needs options, not knowledge of kind {knowledge.kind}")
    warn_of_unknown_names_in_options(task, knowledge.option_set)
    return RrlTg(task, settings[RrlSettings], rng, knowledge.option_set)


def given_options(task: Task) -> Knowledge:
    if task.given_options is None:
        cause = f"{task.name} comes with no options"
        raise ReliftError(f"{cause}; relift train --from FILE starts an agent from your own")
    return load_knowledge(task.given_options)
