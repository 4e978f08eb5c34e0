"""What a task that is a Python object was made from: its arguments, and what they refer to.

A script or a notebook also holds much that is no part of the task, so its code is followed function
by function. Code in a module is left to the digest of the module's file.
"""

import dis
import inspect
import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import gymnasium
import numpy as np

from relift.experiments.task_files import digest, module_files, portable_name


class TaskValues:
    """Describes values in text that is the same in every process."""

    def __init__(self, name: str, value: object) -> None:
        self.files: list[Path] = []
        """The modules and background files that the values refer to."""
        self.functions: list[CodeType] = []
        self._texts: dict[str, set[str]] = defaultdict(set)
        self._open: set[int] = set()
        self._followed: set[object] = set()
        self._add(name, value)

    def digests(self) -> dict[str, str]:
        return {name: digest(repr(sorted(texts))) for name, texts in self._texts.items()}

    def _add(self, name: str, value: object) -> None:
        text = self._text(value)
        self._texts[name].add(text)

    def _text(self, value: object) -> str:
        if id(value) in self._open:
            return "a circular reference"
        self._open.add(id(value))
        text = repr(self._describe(value))
        self._open.remove(id(value))
        return digest(text)

    def _describe(self, value: Any) -> object:
        match value:
            case str() | Path():
                return self._describe_name(str(value))
            case None | int() | float() | bytes() | range() | np.generic() | gymnasium.Space():
                return value
            case np.ndarray() if not value.dtype.hasobject:
                return value.shape, str(value.dtype), digest(value.tobytes())
            case list() | tuple() | np.ndarray():
                return list(map(self._text, np.ravel(value) if hasattr(value, "flat") else value))
            case set() | frozenset():
                return sorted(map(self._text, value))
            case Mapping():
                return sorted(map(self._text, list(value.items())))
            case partial():
                return self._text((value.func, value.args, value.keywords))
            case MethodType():
                return self._text((value.__func__, value.__self__))
            case property():
                return self._text(value.fget)
            case ModuleType():
                self.files += module_files(value.__name__)
                return value.__name__
            case FunctionType() | type():
                self._follow(value)
                return value.__name__
        attributes = getattr(value, "__dict__", {})
        if isinstance(value, Namespace | SimpleNamespace | gymnasium.Env) or _is_own(type(value)):
            return self._text((type(value), attributes))
        return type(value).__name__, self._text(attributes.get("__wrapped__"))

    def _describe_name(self, name: str) -> object:
        """Text may name a background file, a registered environment, or a place that can move."""
        if name.endswith(".pl"):
            self.files.append(Path(name))
        if spec := gymnasium.registry.get(name):
            self.files += module_files(str(spec.entry_point).partition(":")[0])
            return name, self._text((spec.entry_point, spec.kwargs, spec.max_episode_steps))
        return portable_name(Path(name)) if name.startswith(os.sep) else name

    def _follow(self, definition: FunctionType | type) -> None:
        if definition in self._followed or not _is_own(definition):
            return
        self._followed.add(definition)
        name, in_script = definition.__qualname__, _is_in_script(definition)
        self.files += [] if in_script else module_files(definition.__module__)
        if isinstance(definition, FunctionType):
            self._follow_function(definition, in_script)
        elif in_script or "<locals>" in name:
            members = {k: v for k, v in vars(definition).items() if not _is_automatic(k, v)}
            self._add(name, (definition.__bases__, sorted(members)))
            for key, member in members.items():
                self._add(f"{name}.{key}", getattr(member, "__func__", member))

    def _follow_function(self, function: FunctionType, in_script: bool) -> None:
        code, variables = function.__code__, {}
        steps = list(self._instructions(code))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                variables[name] = cell.cell_contents
        if in_script:
            names = (name for operation, name in steps if operation == "LOAD_GLOBAL")
            variables |= {n: function.__globals__[n] for n in names if n in function.__globals__}
            imported = (name for operation, name in steps if operation == "IMPORT_NAME")
            self.files += (file for name in imported for file in module_files(name))
        defaults = function.__defaults__, function.__kwdefaults__
        self._add(function.__qualname__, (steps if in_script else None, defaults))
        mentioned = {argument for _, argument in steps if isinstance(argument, str)}
        for name, value in variables.items():
            self._add(f"the value of {name}", _part_in_use(value, mentioned))

    def _instructions(self, code: CodeType) -> Iterator[tuple[str, Any]]:
        """Bytecode has no comments or line numbers, and a notebook's functions have it too."""
        self.functions.append(code)
        for step in dis.get_instructions(code):
            if isinstance(step.argval, CodeType):
                yield from self._instructions(step.argval)
            elif step.opname != "NOP":
                yield step.opname, None if step.opcode in dis.hasjrel else step.argval


def _part_in_use(value: object, mentioned: set[str]) -> object:
    """A function that says `options.size` or `options["size"]` does not depend on the others."""
    entries = vars(value) if isinstance(value, Namespace | SimpleNamespace) else value
    if isinstance(entries, dict) and (used := mentioned & entries.keys()):
        return {key: entries[key] for key in used}
    return value


def _is_automatic(name: str, member: object) -> bool:
    """Python gives a class attributes such as `__doc__` and `__firstlineno__`."""
    return name.startswith(("__", "_abc_")) and not inspect.isfunction(member)


def _is_own(definition: FunctionType | type) -> bool:
    return _is_in_script(definition) or bool(module_files(definition.__module__))


def _is_in_script(definition: FunctionType | type) -> bool:
    return definition.__module__ == "__main__" or definition.__module__ not in sys.modules
