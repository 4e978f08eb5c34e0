"""A table in a CSV file, as programs write it and as spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import Location, ReliftError, did_you_mean
from relift.files import read_text

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 1_000_000
CELLS_AT_ONCE = 5000
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

Row = tuple[int, list[str]]
"""The number of a line, and its cells."""


class Column(NamedTuple):
    """The cells of some rows, under one heading."""

    heading: str
    cells: list[str]
    lines: Ints

    def only(self, kept: Bools) -> "Column":
        cells = [cell for cell, keep in zip(self.cells, kept.tolist(), strict=True) if keep]
        return Column(self.heading, cells, self.lines[kept])

    def filled(self) -> Bools:
        return np.array(list(map(bool, self.cells)), np.bool_)


class Sheet:
    """The header is the first row with all the `required` names. It also shows the separator."""

    def __init__(self, path: Path | str, required: Sequence[str]) -> None:
        self._path = str(path)
        self._text = read_text(path)
        if self._text.count("\n") > MAX_LINES:
            cause = f"the file has more than the limit of {MAX_LINES:,} lines"
            raise ReliftError(cause, Location(self._path))
        self._marks: set[str] = set()
        self.header_line, self._header, self._separator, self._body = self._find_header(required)
        self._places: dict[str, list[int]] = {}
        for place, cell in enumerate(self._header):
            self._places.setdefault(_plain(cell), []).append(place)

    def error(self, cause: str, line: int) -> ReliftError:
        return ReliftError(cause, Location(self._path, int(line)))

    def has(self, name: str) -> bool:
        return _plain(name) in self._places

    def parts(self, names: Sequence[str]) -> Iterator[dict[str, Column]]:
        """Some columns, a few rows at a time, so that a long file is never held as cells."""
        places, width = {name: self._place(name) for name in names}, len(self._header)
        below = (row for row in self._body if row[1] != self._header)
        while part := list(islice(below, max(CELLS_AT_ONCE // width, 20))):
            for line, cells in part:
                if len(cells) > width:
                    cause = "this row has more cells than the header"
                    raise self.error(f"{cause}; quote any cell that holds a separator", line)
            lines = np.array([line for line, _ in part])
            yield {
                name: Column(name, [row[at] if at < len(row) else "" for _, row in part], lines)
                for name, at in places.items()
            }

    def numbers(self, column: Column) -> Floats:
        texts = self._with_points(column) if self._separator == ";" else column.cells
        try:
            values = np.array(list(map(float, texts)))
        except ValueError:
            values = np.array(list(map(_number, texts)))
        for at in np.flatnonzero(~np.isfinite(values))[:1]:
            found = repr(column.cells[at][:50]) if column.cells[at] else "an empty cell"
            raise self.error(f"{column.heading} needs a number, not {found}", column.lines[at])
        return values

    def _find_header(self, required: Sequence[str]) -> tuple[int, list[str], str, Iterator[Row]]:
        """Its line, its cells, the separator, and the rows below."""
        fault = self.error(f"found no header row with the columns {', '.join(required)}", 1)
        for separator in SEPARATORS:
            for line, cells in islice(rows := self._rows(separator), MAX_TITLE_ROWS):
                if not (missing := set(required).difference(map(_plain, cells))):
                    return line, cells, separator, rows
                if len(missing) == 1:
                    fault = self._absent(missing.pop(), cells, line)
        raise fault

    def _absent(self, name: str, header: list[str], line: int) -> ReliftError:
        hint = did_you_mean(name, header[:1000])
        return self.error(f"there is no column named {name}{hint}", line)

    def _place(self, name: str) -> int:
        """The column with this name. Spaces do not matter, and nor does case unless it must."""
        if not (found := self._places.get(_plain(name), [])):
            raise self._absent(name, self._header, self.header_line)
        if len(found) > 1 and len(found := [p for p in found if self._header[p] == name]) != 1:
            raise self.error(f"more than one column is named {name}", self.header_line)
        return found[0]

    def _with_points(self, column: Column) -> list[str]:
        """A file's decimal mark is a comma or a point. With both, one of them groups digits."""
        for text, line in zip(column.cells, column.lines.tolist(), strict=True):
            if "," in text or "." in text:
                self._marks |= {",", "."}.intersection(text)
                if len(self._marks) > 1:
                    cause = "numbers have both commas and points; save them with no digit grouping"
                    raise self.error(f"at {text[:50]}, {cause}", line)
        return [text.replace(",", ".") for text in column.cells]

    def _rows(self, separator: str) -> Iterator[Row]:
        """All but comments and empty rows, without the spaces around cells or any empty end."""
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        line = 1  # Where the next row starts: a quoted cell may span lines.
        try:
            for row in reader:
                cells = list(map(str.strip, row))
                while cells and not cells[-1]:
                    cells.pop()
                if cells and not cells[0].startswith("# "):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(f"cannot read this as CSV: {error}", line) from None

    def _lines(self) -> Iterator[str]:
        for number, found in enumerate(re.finditer(r".*\n|.+", self._text), start=1):
            if len(line := found[0]) > MAX_LINE_LENGTH:
                cause = f"this line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                raise self.error(cause, number)
            yield line


def _number(text: str) -> float:
    if text.lower() in TRUTH:
        return TRUTH[text.lower()]
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _plain(name: str) -> str:
    return "".join(name.split()).casefold()
