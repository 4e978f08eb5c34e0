"""The one kind of error that users see: a cause, and where in their file it lies."""

import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

_LONGEST_CAUSE = 2000
"""A message may quote a user's text, which can be of any length."""


class Location(NamedTuple):
    """A place in a user's file. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class ReliftError(Exception):
    """Bad input. The command prints it as one message and exits with 2."""

    def __init__(self, cause: str, where: Location | None = None) -> None:
        if len(cause) > _LONGEST_CAUSE:
            cause = f"{cause[: _LONGEST_CAUSE // 2]} ... {cause[-_LONGEST_CAUSE // 2 :]}"
        super().__init__(cause)
        self.cause = cause
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}" if self.where else self.cause


@contextmanager
def located(where: Location | None) -> Iterator[None]:
    """Give a location to any error raised inside that has none yet.

    Python compares and copies terms by recursion, so a few hundred items in one exhaust its stack.
    """
    try:
        yield
    except ReliftError as error:
        error.where = error.where or where
        raise
    except RecursionError:
        raise ReliftError("a list or a bracketed conjunction here is too long", where) from None


@contextmanager
def users_faults() -> Iterator[None]:
    """An exception in code of the current folder is bad input, at the last line of it that ran."""
    try:
        yield
    except ReliftError:
        raise
    except Exception as error:
        places = [Location(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        cause = str(error)
        if isinstance(error, SyntaxError):
            places.append(Location(error.filename or "", error.lineno))
            cause = error.msg
        for file, line, _ in reversed(places):
            if _is_users(path := Path(file)):
                where = Location(str(path.relative_to(Path.cwd())), line)
                message = f"{type(error).__name__}: {cause}".removesuffix(": ")
                raise ReliftError(message, where) from error
        raise


def _is_users(file: Path) -> bool:
    """Python, its packages and Relift itself may be installed below the current folder too."""
    folders = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "scripts")]
    installed = [*folders, Path(__file__).parent]
    return file.is_relative_to(Path.cwd()) and not any(map(file.is_relative_to, installed))


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message that offers the nearest known name.

    If none is near, it lists them all after the words `otherwise`, or is empty without those.
    """
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"; did you mean {nearest[0]}?"
    return f"; {otherwise} {', '.join(names)}" if otherwise else ""


def counted(number: int, noun: str) -> str:
    """Such as `1 episode` and `2,000 episodes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_range(name: str, value: int, least: int, most: float = float("inf")) -> None:
    """Refuse an option that is out of range."""
    if not isinstance(value, Integral):
        raise ReliftError(f"{name} must be a whole number, but is {value!r}")
    if not least <= value <= most:
        limit = f"at least {least}" if value < least else f"at most {most:,}"
        raise ReliftError(f"{name} must be {limit}, but is {value}")
