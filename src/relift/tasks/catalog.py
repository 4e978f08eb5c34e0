"""From the name of a task, such as `breakaway:3v2` or `module:function`, to the task."""

import ast
import importlib
import inspect
import pkgutil
import re
import reprlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium

from relift.core.task import Task
from relift.errors import ReliftError, did_you_mean
from relift.tasks.families import FAMILIES

MAX_ARGUMENTS = 1000
"""The most characters in the arguments of a user's task."""
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_SWITCH = _WORDS | {"yes": True, "on": True, "no": False, "off": False}


def open_task(task: str | Task, server: str | None = None) -> Task:
    """A task or the one that a name stands for, played on a server if there is an address."""
    task = load_task(task) if isinstance(task, str) else task
    if not isinstance(task, Task):
        cause = "a task is a name or what relift.make_task gives"
        raise ReliftError(f"{cause}, not a value of type {type(task).__name__}")
    if server is None:
        return task
    from relift.tasks.soccer.remote import on_server

    return on_server(task, server)


@contextmanager
def borrowed_task(task: str | Task, server: str | None = None) -> Iterator[Task]:
    """As `open_task`, and closes a user's environments afterwards, since a worker may be killed."""
    opened = open_task(task, server)
    try:
        yield opened
    finally:
        if close := getattr(opened, "close", None):
            close()


def load_task(name: str) -> Task:
    """A built-in task, or a user's as `module:function` or `module:function:size=5,noise=0.1`."""
    family, _, details = name.partition(":")
    if family in FAMILIES:
        return pkgutil.resolve_name(f"relift.tasks.{FAMILIES[family].function}")(details)
    if not details:
        choices = f"; the choices are {', '.join(FAMILIES)} and your own module:function"
        hint = did_you_mean(family, FAMILIES) or choices
        if name in gymnasium.registry and not name.startswith("relift/"):
            hint = "; relift.make_task turns a Gymnasium environment into a task"
        raise ReliftError(f"unknown task {reprlib.repr(name)}{hint}")
    function_name, _, arguments = details.partition(":")
    task = _call(name, _load_function(family, function_name), arguments)
    if not isinstance(task, Task):
        cause = f"{name} must return what relift.make_task gives"
        raise ReliftError(f"{cause}, not a value of type {type(task).__name__}")
    task.name = name
    return task


def _call(name: str, function: Callable[..., Any], arguments: str) -> Any:
    if len(arguments) > MAX_ARGUMENTS:
        raise ReliftError(f"a task's arguments are limited to {MAX_ARGUMENTS:,} characters")
    items = [item.partition("=") for item in re.split(r"[,:]", arguments) if item.strip()]
    ordered = [_value(text) for text, equals, _ in items if not equals]
    named = {key.strip(): _value(text) for key, equals, text in items if equals}
    if len(ordered) + len(named) < len(items):
        raise ReliftError(f"{name} gives an argument twice")
    try:
        call = inspect.signature(function).bind(*ordered, **named)
    except (TypeError, ValueError) as error:
        raise ReliftError(f"cannot call {name}: {error}") from None
    for key, value in call.arguments.items():
        call.arguments[key] = _as_meant(value, call.signature.parameters[key], name)
    return function(*call.args, **call.kwargs)


def _as_meant(value: Any, parameter: inspect.Parameter, task: str) -> Any:
    """The value that a word such as `false` stands for, by the parameter's default and type."""
    if parameter.kind is parameter.VAR_KEYWORD:
        return {key: _WORDS.get(str(x).lower(), x) for key, x in value.items()}
    if parameter.kind is parameter.VAR_POSITIONAL:
        return tuple(_WORDS.get(str(x).lower(), x) for x in value)
    if not isinstance(value, str):
        return value
    kinds = set(re.findall(r"\w+", f"{type(parameter.default)} {parameter.annotation}"))
    word, is_text = value.lower(), kinds & {"str", "Literal"}
    if word in _SWITCH and ("bool" in kinds or ("int" in kinds and not is_text)):
        return _SWITCH[word]
    if is_text:
        is_none = word in ("none", "null") and kinds & {"None", "NoneType", "Optional"}
        return None if is_none else value
    if "bool" in kinds:
        raise ReliftError(f"cannot call {task}: {parameter.name} is true or false, not {value!r}")
    return _WORDS.get(word, value)


def dotted_name(written: str) -> str:
    """A module's name, which users may write as a path: `tasks.mine` for `./tasks/mine.py`."""
    return written.removesuffix(".py").removeprefix("./").replace("/", ".")


def _load_function(written: str, attribute: str) -> Callable[..., Any]:
    """A function of a user's module, which may be in the current folder."""
    module_name = dotted_name(written)
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise ReliftError(f"{written!r} is not the name of a module below the current folder")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise ReliftError(f"cannot import {module_name}: {error}") from None
        cause = f"{module_name!r} is neither a built-in task nor a module in the current folder"
        raise ReliftError(cause + did_you_mean(module_name, FAMILIES)) from None
    if not callable(function := getattr(module, attribute, None)):
        hint = did_you_mean(attribute, (name for name, x in vars(module).items() if callable(x)))
        raise ReliftError(f"the module {module_name} has no function {attribute!r}{hint}")
    return function


def _value(text: str) -> Any:
    """A number or another Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text.strip()
