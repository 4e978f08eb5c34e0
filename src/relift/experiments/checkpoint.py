"""A checkpoint: all that changes while an agent learns, as JSON and plain arrays in one file.

The JSON is a table of values, in which each refers only to earlier ones. Reading it builds nothing
but containers and the classes of `_DATA`, and calls none of their code.
"""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from relift.agents import archive
from relift.core.resumable import Resumable
from relift.logic import symbols
from relift.registry import path_of, resolve

_DATA = {
    "agents.actor_critic.actor": "Actor",
    "agents.actor_critic.coding": "Coding Grids",
    "agents.actor_critic.experience": "Steps",
    "agents.actor_critic.linear": "Block Coded",
    "agents.actor_critic.plateau": "Level Plateau",
    "agents.centring": "RewardCentre",
    "agents.replay": "ReplayBuffer",
    "agents.rrl.menu": "Context",
    "agents.rrl.values": "TreeQ",
    "agents.sarsa.history": "Snapshot",
    "agents.sarsa.tiles": "TiledModels Tiles",
    "core.actions": "Choices",
    "core.play": "Episodes",
    "core.policy": "Calls",
    "core.source": "Examples",
    "errors": "Location",
    "experiments.measures": "Curve",
    "induction.trees.candidates": "Candidate Group Scope",
    "induction.trees.language": "Template",
    "induction.trees.tg": "IncrementalTree _Leaf",
    "induction.trees.tree": "Node Tree",
    "knowledge.action_models": "ActionModel Bin LevelRule Span",
    "logic.feature": "Feature",
    "logic.modes": "Mode Place",
    "logic.states": "States",
    "logic.terms": "Clause Struct Var",
}
_PATHS = {name: f"{module}:{name}" for module in _DATA for name in _DATA[module].split()}
_CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple, "dict": dict}


def save(path: Path, root: Resumable | None, about: Any) -> None:
    """`about` is any JSON, which says whose checkpoint it is. With no `root`, that is all."""
    parts, constants = _parts(root)
    table = _Table([*parts, *constants])
    rows = [table.add(_state(part)) for part in parts]
    known = table.add(symbols.known())
    content = {"rows": table.rows, "parts": rows, "symbols": known, "constants": len(constants)}
    texts = {"about": _to_array(about), "content": _to_array(content)}
    archive.save_tree(path, texts | {"arrays": table.arrays})


def read_about(path: Path) -> Any:
    with archive.opened_tree(path, only="about") as tree:
        return json.loads(tree["about"].tobytes())


def restore(path: Path, root: Resumable) -> None:
    """Bring a new object, made as the saved one was, to its state. An error changes nothing."""
    parts, constants = _parts(root)
    with archive.opened_tree(path) as tree:
        content, values = json.loads(tree["content"].tobytes()), [*parts, *constants]
        if (len(content["parts"]), content.get("constants")) != (len(parts), len(constants)):
            raise ValueError("expected the objects that are checkpointed now")

        def value(cell: Any) -> Any:
            return values[cell[0]] if isinstance(cell, list) else cell

        for kind, *cells in content["rows"]:
            items = list(map(value, cells))
            values.append(tree["arrays"][items[0]] if kind == "array" else _built(kind, items))
        symbols.encode_all(value(content["symbols"]))
        saved = list(zip(parts, map(value, content["parts"]), strict=True))
        if any(state.keys() != _state(part).keys() for part, state in saved):
            raise ValueError("expected the attributes that are checkpointed now")
    for part, state in saved:
        if isinstance(part, np.random.Generator):
            part.bit_generator.state = state
        else:
            for name in part.checkpointed:
                setattr(part, name, state[name])


def _parts(root: object) -> tuple[list[Resumable | np.random.Generator], list[object]]:
    """The objects that are restored in place, and the constants that they refer to."""
    parts: dict[int, Any] = {}
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if type(item) is list:
            pending += item
        elif isinstance(item, Resumable | np.random.Generator) and id(item) not in parts:
            parts[id(item)] = item
            pending += (getattr(item, name) for name in getattr(item, "checkpointed", ()))
    owners = (part for part in parts.values() if isinstance(part, Resumable))
    return list(parts.values()), [constant for part in owners for constant in part.constants()]


def _state(part: Resumable | np.random.Generator) -> Any:
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    return {name: getattr(part, name) for name in part.checkpointed}


class _Table:
    """A cell is a number, a string, a Boolean or null, or else `[n]` for the nth value."""

    def __init__(self, given: list[object]) -> None:
        self.rows: list[list[Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._values = list(given)
        self._places = {id(value): place for place, value in enumerate(given)}

    def add(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, int | float | str):
            return value
        if id(value) not in self._places:
            if isinstance(value, np.ndarray):
                self.arrays[name := str(len(self.arrays))] = value
                self.rows.append(["array", name])
            else:
                self.rows.append([_kind(type(value)), *map(self.add, _items(value))])
            self._places[id(value)] = len(self._values)
            self._values.append(value)
        return [self._places[id(value)]]


def _kind(cls: type) -> str:
    if cls not in _CONTAINERS.values() and _PATHS.get(cls.__name__) != path_of(cls):
        raise TypeError(f"a checkpoint cannot hold a {cls}")
    return cls.__name__


def _items(value: Any) -> Iterator[Any]:
    """A sequence's items, or the keys and values in turn. What is cached is left out."""
    if isinstance(value, list | tuple):
        yield from value
        return
    is_dict = isinstance(value, dict)
    for key, item in (value if is_dict else vars(value)).items():
        if is_dict or not isinstance(getattr(type(value), key, None), cached_property):
            yield from (key, item)


def _built(kind: str, items: list[Any]) -> Any:
    cls = _CONTAINERS.get(kind) or resolve(_PATHS[kind])
    if issubclass(cls, tuple):
        return tuple.__new__(cls, items)
    if cls is list:
        return items
    built: Any = {} if cls is dict else object.__new__(cls)
    (built if cls is dict else vars(built)).update(zip(items[::2], items[1::2], strict=True))
    return built


def _to_array(content: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(content).encode(), np.uint8)
