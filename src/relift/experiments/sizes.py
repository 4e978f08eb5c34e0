"""Several sizes of one task, which take turns of one batch each."""

from collections.abc import Sequence

from relift.core.agent import BATCH
from relift.core.task import Task
from relift.errors import ReliftError
from relift.experiments.measures import Curve


def check_sizes(tasks: Sequence[Task]) -> None:
    """Refuse what is plainly another task. The agent may ask more of their vocabularies."""
    if not tasks:
        raise ReliftError("the list of tasks is empty; name one, or several sizes of one")
    first = _traits(tasks[0])
    for task in tasks[1:]:
        if different := [name for name, trait in _traits(task).items() if trait != first[name]]:
            cause = f"{tasks[0].name} and {task.name} are not sizes of one task"
            raise ReliftError(f"{cause}: their {different[0]} differ")


def _traits(task: Task) -> dict[str, object]:
    return {
        "actions": {(schema.name, len(schema.places)) for schema in task.vocabulary.schemas},
        "goals": set(task.vocabulary.goal_predicates),
        "tests": task.tests,
    }


def size_names(tasks: Sequence[Task]) -> list[str]:
    """A task that was not made from a name may be called the same at every size."""
    names = [task.name for task in tasks]
    return [name + f" #{n}" * (names.count(name) > 1) for n, name in enumerate(names, start=1)]


def split_curve(curve: Curve, sizes: int) -> list[Curve]:
    """Each size's part of a curve, which counts that size's episodes alone."""
    batch = (curve.episodes - 1) // BATCH
    episodes = curve.episodes - (batch - batch // sizes) * BATCH
    parts = (batch % sizes == size for size in range(sizes))
    return [Curve(episodes[part], curve.scores[part]) for part in parts]
