"""Actions that differ only in their objects, and the features that play one role for each."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Ints
from relift.core.listed import ListedTask
from relift.logic.modes import INPUT
from relift.logic.terms import Term, arguments, key_of


class ActionFamily(NamedTuple):
    actions: Ints
    """Places in the task's list."""
    columns: Ints
    """For each action, its features by role: first those about its own objects, and then those
    about none of the family's."""


def families_of(task: ListedTask) -> list[ActionFamily]:
    """In the family of `lift(a)` and `lift(b)`, `weight(a)` and `weight(b)` have one role."""
    places = {schema.key: schema.places for schema in task.vocabulary.schemas}
    members: dict[tuple[Term | None, ...], dict[int, list[Term]]] = {}
    for index, action in enumerate(task.actions):
        pairs = list(zip(arguments(action), places[key_of(action)], strict=True))
        case = (key_of(action)[0], *(None if place.role == INPUT else arg for arg, place in pairs))
        members.setdefault(case, {})[index] = [arg for arg, place in pairs if place.role == INPUT]
    families = (_family(task, objects) for objects in members.values() if len(objects) > 1)
    return [family for family in families if family.columns.size]


def peer_groups(families: list[ActionFamily], features: int) -> list[Ints]:
    """The features, grouped so that all which can have one role are together."""
    labels = np.arange(features)
    for family in families:
        for role in family.columns.T:
            labels[np.isin(labels, labels[role])] = labels[role].min()
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _family(task: ListedTask, objects: dict[int, list[Term]]) -> ActionFamily:
    views = [_roles(task, own) for own in objects.values()]
    shared = [role for role in views[0] if all(role in view for view in views)]
    everyone = {name for own in objects.values() for name in own}
    context = [i for i, name in enumerate(task.features) if everyone.isdisjoint(arguments(name))]
    columns = [[view[role] for role in shared] + context for view in views]
    return ActionFamily(np.array(list(objects)), np.array(columns, np.int64))


def _roles(task: ListedTask, own: list[Term]) -> dict[tuple[object, ...], int]:
    """The features that name some of these objects, with each object replaced by its position."""
    position = {name: (place,) for place, name in enumerate(own)}
    return {
        (key_of(feature)[0], *(position.get(arg, arg) for arg in arguments(feature))): column
        for column, feature in enumerate(task.features)
        if not position.keys().isdisjoint(arguments(feature))
    }
