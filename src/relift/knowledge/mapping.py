"""How a target task's actions and features are read as a source task's."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from relift.core.listed import ListedTask
from relift.logic.modes import CONSTANT, FIXED
from relift.logic.terms import Term, arguments, key_of, make

Columns = tuple[int, ...]
"""For each source feature, the index of the target feature that stands for it, or -1."""


class Reading(NamedTuple):
    """The source action that values a target action, and the target's features that it reads."""

    action: int
    columns: Columns


def derive_mapping(
    task: ListedTask,
    features: Sequence[Term],
    actions: Sequence[Term],
    same_features: Mapping[Term, Term],
    same_actions: Mapping[Term, Term],
) -> tuple[list[Term], Columns, list[Reading | None]]:
    """How to apply a source's Q-function, with these `features` and `actions`, in a target task.

    It returns the target's features (those it lists, then any other differences that are needed),
    the column among them of each source feature, and a `Reading` for each of the target's actions.

    A new action is valued as a source action of its schema, with their objects swapped in every
    feature: `serve(m5)` is `serve(m3)` in a world where m5 and m3 have changed places. The two
    `same_` tables, from the target's names to the source's, come before this rule.
    """
    columns = {name: column for column, name in enumerate(task.features)}

    @cache
    def column(name: Term) -> int:
        is_known = name in columns or task.can_compute(name)
        return columns.setdefault(name, len(columns)) if is_known else -1

    renamed = {source: target for target, source in same_features.items()}
    names = [renamed.get(name, name) for name in features]
    readings: list[Reading | None] = []
    for action in task.actions:
        model = same_actions.get(action) or _most_alike(task, action, actions)
        if model is None:
            readings.append(None)
            continue
        swap = _swap(model, action)
        moved = (column(_moved(name, swap)) for name in names)
        read = (column(name) if at < 0 else at for at, name in zip(moved, names, strict=True))
        readings.append(Reading(actions.index(model), tuple(read)))
    plain = tuple(map(column, names))
    return list(columns), plain, readings


def _most_alike(task: ListedTask, action: Term, actions: Sequence[Term]) -> Term | None:
    """The source action with the same schema and `#` values that shares the most arguments."""
    schema = next(s for s in task.vocabulary.schemas if s.key == key_of(action))
    fixed = [i for i, place in enumerate(schema.places) if place.role in (CONSTANT, FIXED)]
    likeness = {}
    for other in reversed(actions):
        if key_of(other) == schema.key:
            same = [a == b for a, b in zip(arguments(action), arguments(other), strict=True)]
            if all(same[i] for i in fixed):
                likeness[other] = sum(same)
    return max(likeness, key=likeness.__getitem__, default=None)


def _swap(model: Term, action: Term) -> dict[Term, Term]:
    """A permutation of objects that turns one action's arguments into the other's."""
    if key_of(model) != key_of(action):
        return {}
    forth = dict(zip(arguments(model), arguments(action), strict=True))
    taken = [new for new in forth.values() if new not in forth]
    freed = [old for old in forth if old not in forth.values()]
    return forth | dict(zip(taken, freed, strict=False))


def _moved(feature: Term, swap: Mapping[Term, Term]) -> Term:
    return make(key_of(feature)[0], *(swap.get(arg, arg) for arg in arguments(feature)))
