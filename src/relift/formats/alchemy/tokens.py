"""The tokeniser for Alchemy's files."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from relift.errors import Location, ReliftError
from relift.formats.alchemy.formulas import Constant

WORD = r"\w[\w'-]*+"
STRING = r'"(?:[^"\\\n]|\\.)*+"'
INTEGER = r"-?[0-9]{1,15}"

_COMMENT = re.compile(rf"{STRING}?|//[^\n]*|/\*.*?(?:\*/|(?P<unclosed>\Z))", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<!\.)\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w']|-\w))
       | (?P<word>{WORD})
       | (?P<string>{STRING})
       | (?P<mark><=>|=>|[<>!]=|\.\.\.|\#include|".*|\S|\n)""",
    re.VERBOSE,
)
_CONNECTIVES = {"^", "v", "=>", "<=>"}
_CONTINUES = {*_CONNECTIVES, ",", "(", "{", "=", "\n"}
_DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)


def without_comments(text: str, source: str) -> str:
    """The text with blanks for its comments, so that all else keeps its line and column."""

    def blank(match: re.Match[str]) -> str:
        if match["unclosed"] is not None:
            where = Location(source, text.count("\n", 0, match.start()) + 1)
            raise ReliftError("this comment is never closed", where)
        return match[0] if match[0][0] == '"' else re.sub(".", " ", match[0])

    return _COMMENT.sub(blank, text) if "/" in text else text


def is_variable(word: str) -> bool:
    return word[0].islower()


def as_constant(word: str) -> Constant:
    return int(word) if re.fullmatch(INTEGER, word) else word


class Token(NamedTuple):
    kind: str
    text: str
    where: Location


def _tokens(text: str, source: str) -> Iterator[Token]:
    """A line's end is a token, unless a bracket is open or an operator is next to it."""
    line, line_start, depth = 1, 0, 0
    last = Token("mark", "\n", Location(source, 1, 1))
    line_end = None
    for match in _TOKEN.finditer(without_comments(text, source) + "\n"):
        where = Location(source, line, match.start() - line_start + 1)
        token = Token(match.lastgroup or "", match[0], where)
        if token.text == "\n":
            line, line_start = line + 1, match.end()
            if depth <= 0 and last.text not in _CONTINUES:
                last = line_end = token
            continue
        if line_end and token.text not in _CONNECTIVES:
            yield line_end
        depth, line_end = depth + _DEPTHS.get(token.text, 0), None
        yield (last := token)
    if line_end:
        yield line_end
    yield from repeat(Token("end", "", last.where))


class Tokens:
    def __init__(self, text: str, source: str) -> None:
        self._rest = _tokens(text, source)
        self._ahead: deque[Token] = deque()

    def peek(self, ahead: int = 0) -> Token:
        while len(self._ahead) <= ahead:
            self._ahead.append(next(self._rest))
        return self._ahead[ahead]

    def take(self) -> Token:
        self.peek()
        return self._ahead.popleft()

    def accept(self, text: str) -> bool:
        if found := self.peek().text == text:
            self._ahead.popleft()
        return found

    def expect(self, text: str, wanted: str) -> None:
        if not self.accept(text):
            raise self.unexpected(wanted)

    def word(self, wanted: str) -> str:
        if self.peek().kind != "word":
            raise self.unexpected(wanted)
        return self.take().text

    def unexpected(self, wanted: str) -> ReliftError:
        token = self.peek()
        ends = {"": "the end of the file", "\n": "the end of the line"}
        found = ends.get(token.text, repr(token.text[:40]))
        return ReliftError(f"syntax error: expected {wanted}, but found {found}", token.where)
