"""The options that a person wrote for the task, as further actions."""

from relift.core.task import Task
from relift.errors import ReliftError
from relift.transfer.catalog import load_knowledge
from relift.transfer.knowledge import Knowledge
from relift.transfer.method import Given
from relift.transfer.uses.options import add_options


def _given_options(task: Task) -> Knowledge:
    if task.given_options is None:
        cause = f"{task.name} comes with no options"
        raise ReliftError(f"{cause}; relift train --from FILE starts an agent from your own")
    return load_knowledge(task.given_options)


METHOD = Given(_given_options, add_options)
