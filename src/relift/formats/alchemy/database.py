"""Alchemy's `.db` files: a ground atom, or the value of a function, on each line."""

import re
from collections.abc import Callable, Container, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from relift.errors import Location, ReliftError, did_you_mean
from relift.files import read_text
from relift.formats.alchemy.formulas import Constant, MlnModel
from relift.formats.alchemy.tokens import (
    INTEGER,
    STRING,
    WORD,
    as_constant,
    is_variable,
    without_comments,
)

Listed = dict[tuple[Constant, ...], bool | None]
"""The truth of the arguments that are listed for one predicate. None is unknown."""
Database = dict[str, Listed]

_CONSTANT = re.compile(f"{WORD}|{STRING}|{INTEGER}")
_ARGUMENTS = re.compile(rf"\s*+(?:(?:{_CONSTANT.pattern})\s*+(?:,\s*+(?!\Z)|\Z))*+")
_LINE = re.compile(rf"(?:([!?])\s*+|({_CONSTANT.pattern})\s*+=\s*+)?({WORD})\s*+(?:\((.*)\))?")
_NEW: tuple[Listed, int, None] = {}, -1, None
_TRUTH = {None: True, "!": False, "?": None}


def read_database(paths: Iterable[Path | str], model: MlnModel, query: Container[str]) -> Database:
    """All the files, as one database. Only an atom of the `query` predicates may be unknown."""
    reader = _DatabaseReader(model, query)
    for path in paths:
        reader.read(read_text(path), str(path))
    return reader.database


class _DatabaseReader:
    def __init__(self, model: MlnModel, query: Container[str]) -> None:
        self.database: Database = {name: {} for name in model.signatures}
        self._model, self._query = model, query
        self._valued: dict[tuple[Constant, ...], tuple[Constant, ...]] = {}
        """The true atom of each function and `!` predicate, by its other arguments."""
        self._plain: dict[str, tuple[Listed, int, bool | None]] = {}
        """By the start of a line, such as `!Friends`: its predicate's atoms, arity and truth."""

    def read(self, text: str, source: str) -> None:
        """For speed, a line that begins like an earlier one and has only constants skips checks."""
        plain, arguments = self._plain.get, cache(partial(_plain_arguments, cache(_constant)))
        for number, line in enumerate(without_comments(text, source).split("\n"), 1):
            start, _, rest = line.partition("(")
            listed, arity, truth = plain(start, _NEW)
            if len(args := arguments(rest)) == arity and listed.setdefault(args, truth) is truth:
                continue
            try:
                if line := line.strip():
                    self._add(start, *read_atom(line, self._model))
            except ReliftError as error:
                raise ReliftError(error.cause, Location(source, number)) from None

    def _add(self, start: str, name: str, args: tuple[Constant, ...], truth: bool | None) -> None:
        if truth is None and name not in self._query:
            raise ReliftError("evidence must be true or false; only a query may be unknown")
        if self.database[name].setdefault(args, truth) != truth:
            raise ReliftError("an earlier line says otherwise about this atom")
        signature = self._model.signatures[name]
        if truth and (signature.exclusive or signature.is_function):
            values = signature.exclusive or (len(args) - 1,)
            key = name, *(arg for place, arg in enumerate(args) if place not in values)
            if self._valued.setdefault(key, args) != args:
                raise ReliftError(f"{name} has one value here, and an earlier line gave it")
        elif args:
            self._plain[start] = self.database[name], len(args), truth


def read_atom(line: str, model: MlnModel) -> tuple[str, tuple[Constant, ...], bool | None]:
    """The predicate, the arguments and the truth that one line states."""
    if not (match := _LINE.fullmatch(line)):
        if re.search(r"^[0-9.]+\s+\w|\)\s*+\.?[0-9][0-9.]*+$", line):
            raise ReliftError("soft and real-valued evidence are not supported")
        wanted = "no full stop" if line.endswith(").") else "one ground atom"
        raise ReliftError(f"syntax error: expected {wanted}, but found {line[:60]!r}")
    sign, value, name, text = match.groups()
    if not (signature := model.signatures.get(name)):
        hint = did_you_mean(name, model.signatures)
        raise ReliftError(f"the model does not declare {name}{hint}")
    args = _constants(text or "") + _constants(value) if value else _constants(text or "")
    if len(args) != len(signature.types) or bool(value) != signature.is_function:
        raise ReliftError(f"this does not fit the declaration {signature.text(name)}")
    return name, args, _TRUTH[sign]


def _plain_arguments(constant: Callable[[str], Constant | None], rest: str) -> tuple[Any, ...]:
    """The constants of a text such as `A, B)`, or none if it is anything else."""
    inside, bracket, after = rest.partition(")")
    args = tuple(map(constant, inside.split(",")))
    return args if bracket and not after.strip() and None not in args else ()


def _constant(text: str) -> Constant | None:
    word = text.strip()
    return as_constant(word) if _CONSTANT.fullmatch(word) and not is_variable(word) else None


def _constants(text: str) -> tuple[Constant, ...]:
    if not _ARGUMENTS.fullmatch(text):
        raise ReliftError(f"syntax error: expected constants and commas, but found {text[:60]!r}")
    words = _CONSTANT.findall(text)
    for word in filter(is_variable, words):
        raise ReliftError(f"{word} is a variable; a constant starts with a capital or is quoted")
    return tuple(map(as_constant, words))
