"""What a task that is a Python object was made from: its arguments, and what they refer to.

A script or a notebook also holds much that is no part of the task, so its code is followed function
by function. Code in a module is left to the digest of the module's file.
"""

import dis
import inspect
import os
import sys
from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import gymnasium
import numpy as np

from relift.experiments.fingerprints.files import digest, module_files, portable_name

MAX_DEPTH = 20
"""How many references are followed from a variable. This also ends circles."""

Instruction = tuple[str, Any]
"""The name of a bytecode operation, and its argument."""


class TaskValues:
    """Describes a task's arguments in text that is the same in every process."""

    def __init__(self, arguments: object) -> None:
        self.files: list[Path] = []
        """The modules and background files that the values refer to."""
        self._texts: dict[str, set[str]] = defaultdict(set)
        self._known: dict[tuple[int, int], tuple[object, str]] = {}
        self._definitions: list[FunctionType | type] = []
        self._is_own = cache(_is_own)
        self._add("the task's arguments", arguments)
        for definition in self._definitions:  # The list grows as more are met.
            self._follow(definition)

    def digests(self) -> dict[str, str]:
        return {name: digest(repr(sorted(texts))) for name, texts in self._texts.items()}

    def _add(self, name: str, value: object) -> None:
        self._texts[name].add(self._text(value, MAX_DEPTH))

    def _text(self, value: object, depth: int) -> str:
        if value is None or isinstance(value, int | float):
            return repr(value)
        if (key := (id(value), depth)) not in self._known:  # Holding a value keeps its id unique.
            self._known[key] = value, digest(repr(self._describe(value, depth))) if depth else ""
        return self._known[key][1]

    def _describe(self, value: Any, depth: int) -> object:
        text = partial(self._text, depth=depth - 1)
        match value:
            case str() | Path():
                if (name := str(value)).endswith(".pl"):
                    self.files.append(Path(name))
                if spec := gymnasium.registry.get(name):
                    self.files += module_files(str(spec.entry_point).partition(":")[0])
                    return name, text((spec.entry_point, spec.kwargs, spec.max_episode_steps))
                return portable_name(Path(name)) if name.startswith(os.sep) else name
            case Number() | bytes() | range() | np.generic() | gymnasium.Space():
                return value
            case np.ndarray():
                content = text(value.tolist()) if value.dtype.hasobject else digest(value.tobytes())
                return value.shape, str(value.dtype), content
            case list() | tuple() | deque():
                return list(map(text, value))
            case set() | frozenset():
                return sorted(map(text, value))
            case Mapping():
                return sorted((text(key), text(item)) for key, item in value.items())
            case partial():
                return text((value.func, value.args, value.keywords))
            case MethodType():
                return text((value.__func__, value.__self__))
            case property():
                return text(value.fget)
            case ModuleType():
                self.files += module_files(value.__name__)
                return value.__name__
            case FunctionType() | type():
                if self._is_own(value) and value not in self._definitions:
                    self._definitions.append(value)
                return value.__name__
        kind: Any = type(value)
        if isinstance(value, Namespace | SimpleNamespace | gymnasium.Env) or self._is_own(kind):
            return text(kind), text(object.__getstate__(value))
        return kind.__name__, text(getattr(value, "__dict__", {}).get("__wrapped__"))

    def _follow(self, definition: FunctionType | type) -> None:
        """Add the code of a function or class, and the variables that it uses."""
        name, in_script = definition.__qualname__, _is_in_script(definition)
        self.files += [] if in_script else module_files(definition.__module__)
        # A lambda or a nested definition may be in the part of a module that its digest leaves out.
        with_code = in_script or "<" in name
        if isinstance(definition, FunctionType):
            steps = list(_instructions(definition.__code__)) if with_code else []
            self._add(name, (steps, definition.__defaults__, definition.__kwdefaults__))
            imported = (module for operation, module in steps if operation == "IMPORT_NAME")
            self.files += (file for module in imported for file in module_files(module))
            for variable, value in _variables(definition, steps).items():
                self._add(f"the value of {variable}", _part_in_use(variable, value, steps))
        elif with_code:
            members = {k: v for k, v in vars(definition).items() if not _is_automatic(k, v)}
            self._add(name, (definition.__bases__, sorted(members)))
            for key, member in members.items():
                self._add(f"{name}.{key}", getattr(member, "__func__", member))


def _instructions(code: CodeType) -> Iterator[Instruction]:
    """Bytecode has no comments or line numbers, and a notebook's functions have it too."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
        elif step.opname == "KW_NAMES":  # Python 3.11's `dis` does not look these up.
            yield step.opname, code.co_consts[step.arg or 0]
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step.opname, None if step.opcode in dis.hasjrel else step.argval


def _variables(function: FunctionType, steps: list[Instruction]) -> dict[str, object]:
    """The global and enclosed variables that a function reads, but for those that it assigns to."""
    names = (name for operation, name in steps if operation == "LOAD_GLOBAL")
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            found[name] = cell.cell_contents
    return {name: value for name, value in found.items() if ("STORE_GLOBAL", name) not in steps}


def _part_in_use(variable: str, value: object, steps: list[Instruction]) -> object:
    """What a function depends on, from what follows each mention of a variable in it.

    With only `options.size` or `options["size"]`, the other options do not count. With only
    `returns.append`, the list is a log, and nothing of it counts.
    """
    loads = (("LOAD_GLOBAL", variable), ("LOAD_DEREF", variable))
    keys = {following[1] for step, following in pairwise(steps) if step in loads}
    entries = vars(value) if isinstance(value, Namespace | SimpleNamespace) else value
    if isinstance(entries, dict) and keys and keys <= entries.keys():
        return {key: entries[key] for key in keys}
    return None if keys in ({"append"}, {"extend"}) else value


def _is_automatic(name: str, member: object) -> bool:
    """Python gives a class attributes such as `__doc__` and `__firstlineno__`."""
    return name.startswith(("__", "_abc_")) and not inspect.isfunction(member)


def _is_own(definition: FunctionType | type) -> bool:
    return _is_in_script(definition) or bool(module_files(definition.__module__))


def _is_in_script(definition: FunctionType | type) -> bool:
    return definition.__module__ == "__main__" or definition.__module__ not in sys.modules
