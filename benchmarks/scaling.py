"""A command and its Python function, on a usual input and on one about ten times the size."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import relift
from benchmarks.measure import cpu_seconds, print_table
from benchmarks.process import command_cost

OUTPUT = "out"
"""The one name that a call may write to in the current folder."""


class Call(NamedTuple):
    words: tuple[str, ...]
    function: Callable[[], object]


Pair = tuple[str, str, Call, Call]
"""A command's name, the two sizes in words, and a call at each size."""


def call(name: str, *arguments: str, **options: object) -> Call:
    """For a command whose function takes the same arguments and options."""
    flags = [str(part) for key, value in options.items() for part in (f"--{key}", value)]
    return Call((name, *arguments, *flags), partial(getattr(relift, name), *arguments, **options))


def print_scaling(pairs: Iterable[Pair]) -> None:
    header = ["Command", "Sizes", "Function, CPU s", "Command, CPU s", "Command, peak MB"]
    print_table(header, _rows(pairs))


def _rows(pairs: Iterable[Pair]) -> Iterator[list[str]]:
    measured: dict[tuple[str, ...], list[float]] = {}
    for name, sizes, *calls in pairs:
        for each in calls:
            measured[each.words] = measured.get(each.words) or _measure(each)
        columns = zip(*(measured[each.words] for each in calls), (2, 2, 0), strict=True)
        cells = [f"{a:.{digits}f}, {b:.{digits}f} ({b / a:.1f}x)" for a, b, digits in columns]
        yield [f"`{name}`", sizes, *cells]


def _measure(each: Call) -> list[float]:
    """CPU seconds of the function, and of the command, and the command's peak memory."""

    def function() -> None:
        each.function()
        _remove_output()

    cost = command_cost(*each.words)
    _remove_output()
    return [cpu_seconds(function, repeats=2), *cost]


def _remove_output() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    Path(OUTPUT).unlink(missing_ok=True)
