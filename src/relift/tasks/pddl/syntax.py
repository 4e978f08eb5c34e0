"""PDDL's surface: nested lists of words in any letter case, each of which knows its line."""

import re
from collections.abc import Iterator

from relift.errors import Location, ReliftError
from relift.tasks.pddl.limits import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_FILE_LISTS,
    MAX_LISTS,
    MAX_NAME,
    over,
)

_TOKEN = re.compile(r"\([^()]*\)|[()]|[^\s()]+")
"""A list of words on one line is one token, since a large problem is little else."""
_COMMENT = re.compile(";.*")
_LONG_WORD = re.compile(rf"(?<![^\s()])[^\s()]{{{MAX_NAME + 1}}}")
_NAME = re.compile(r"\w[-\w.]*")
_UNSUPPORTED = {
    ":durative-action": "durative actions",
    ":derived": "derived predicates",
    ":axiom": "axioms",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":task": "hierarchical tasks",
    ":method": "hierarchical methods",
    ":htn": "hierarchical tasks",
    "preference": "preferences",
    "probabilistic": "probabilistic effects",
    "oneof": "non-deterministic effects",
    **dict.fromkeys(("<", ">", "<=", ">="), "numeric conditions"),
    **dict.fromkeys("+-*/", "arithmetic expressions"),
    **dict.fromkeys(("assign", "decrease", "scale-up", "scale-down"), "numeric fluents"),
}


class SExpression:
    """A bracketed list."""

    __slots__ = ("file", "items", "line", "lines")

    def __init__(self, file: str, line: int, items: "list[SExpression | str]") -> None:
        self.file = file
        self.line = line
        self.items = items
        self.lines: list[int] | None = None
        """The line of each item, unless all are on the list's own."""

    def __len__(self) -> int:
        return len(self.items)

    def add(self, item: "SExpression | str", line: int) -> None:
        self.items.append(item)
        self.lines = self.lines or []
        self.lines.append(line)

    @property
    def head(self) -> str:
        """The word that the list starts with, if it starts with one."""
        return self.items[0] if self.items and isinstance(self.items[0], str) else ""

    def where(self, position: int | None = None) -> Location:
        return Location(self.file, self.lines[position] if self.lines and position else self.line)

    def error(self, cause: str, position: int | None = None) -> ReliftError:
        return ReliftError(cause, self.where(position))

    def unknown(self, cause: str) -> ReliftError:
        """The error for a list whose head has no meaning here, which may be PDDL that we lack."""
        if self.head in _UNSUPPORTED:
            return self.error(f"{_UNSUPPORTED[self.head]} ({self.head}) are not supported")
        return self.error(cause)

    def limit_size(self) -> None:
        """Refuse a formula that is too large to compile."""
        lists = [self]
        for node in lists:
            lists += [item for item in node.items if isinstance(item, SExpression)]
            if len(lists) > MAX_LISTS:
                raise self.error(over("bracketed parts", MAX_LISTS))

    def expect(self, parts: int) -> None:
        if len(self) != parts + 1:
            raise self.error(f"{self.head} takes {parts} part(s), but has {len(self) - 1}")

    def child(self, position: int) -> "SExpression":
        item = self._item(position, "a bracketed list")
        if isinstance(item, str):
            raise self.error(f"expected a bracketed list, but found {item}", position)
        return item

    def children(self, start: int = 1) -> Iterator["SExpression"]:
        return map(self.child, range(start, len(self)))

    def word(self, position: int) -> str:
        item = self._item(position, "a name")
        if not isinstance(item, str):
            raise self.error("expected a name, but found a bracketed list", position)
        return item

    def name(self, position: int, prefix: str = "") -> str:
        """The word at a position, which must be a name, or with the prefix `?` a variable."""
        word = self.word(position)
        if not (word.startswith(prefix) and _NAME.fullmatch(word, len(prefix))):
            wanted = "a variable such as ?x" if prefix else "a name"
            raise self.error(f"expected {wanted}, but found {word}", position)
        return word

    def _item(self, position: int, wanted: str) -> "SExpression | str":
        if position >= len(self):
            raise self.error(f"expected {wanted} before this list ends")
        return self.items[position]


def read_definition(text: str, file: str, kind: str) -> tuple[str, SExpression]:
    """The name and the whole of a file's `(define (KIND name) ...)`."""
    top = _read_lists(text, file)
    lists = [node for node in top.children(0) if node.head != "in-package"]
    if not lists or lists[0].head != "define":
        raise (lists[0] if lists else top).error(f"expected (define ({kind} NAME) ...)")
    if len(lists) > 1:
        raise lists[1].error("the definition has ended before this; is there a ) too many?")
    title = lists[0].child(1)
    if title.head != kind:
        raise title.error(f"expected a {kind} file, but this one has (define ({title.head} ...")
    return title.name(1), lists[0]


def _lines(text: str, file: str) -> Iterator[tuple[int, str]]:
    """Each line with its number, in lower case and without comments, unless there is too much."""
    if len(text) > MAX_CHARACTERS:
        raise ReliftError(over("characters", MAX_CHARACTERS), Location(file))
    text = _COMMENT.sub("", text).lower().replace("?", " ?")
    if text.count("(") > MAX_FILE_LISTS:
        raise ReliftError(over("bracketed lists", MAX_FILE_LISTS), Location(file))
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_NAME and _LONG_WORD.search(line):
            raise ReliftError(
                f"a name is longer than the limit of {MAX_NAME:,}", Location(file, number)
            )
        yield number, line


def _read_lists(text: str, file: str) -> SExpression:
    node = SExpression(file, 1, [])
    outer: list[SExpression] = []
    for number, line in _lines(text, file):
        for token in _TOKEN.findall(line):
            if token == ")":
                if not outer:
                    raise ReliftError("this ) closes nothing", Location(file, number))
                node = outer.pop()
            elif token[0] != "(":
                node.add(token, number)
            elif token != "(":
                node.add(SExpression(file, number, token[1:-1].split()), number)
            else:
                outer.append(node)
                node.add(node := SExpression(file, number, []), number)
                if len(outer) >= MAX_DEPTH:
                    raise node.error(f"brackets nest deeper than the limit of {MAX_DEPTH}")
    if outer:
        raise node.error("this ( is never closed")
    return node
