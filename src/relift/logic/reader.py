"""A reader for Prolog syntax. It builds terms and runs nothing."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relift.errors import Location, ReliftError
from relift.files import read_text
from relift.logic.operators import STANDARD, Operators
from relift.logic.terms import NIL, Clause, Struct, Term, Var, as_clause, chain, make_list

MAX_NESTING = 150
MAX_ITEMS = 10_000
ITEMS_PER_LEVEL = 200
"""A list is a nest of pairs, so that many of its items count as one level of nesting."""
MAX_NUMBER = 1e301

_TOKEN = re.compile(
    r"""(?:\s++|%[^\n]*+|/\*.*?\*/)*+
    (?: (?P<number>0'(?:\\.|''|[^\\])|0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
      | (?P<word>\w+)
      | (?P<mark>[()\[\]{},|])
      | (?P<stop>\.(?=\s|%|\Z))
      | (?P<unclosed>/\*)
      | (?P<symbol>[-+*/\\^<>=~:.?@\#&$]+|[!;])
      | (?P<quoted>'(?:[^'\\\n]|\\x[0-9a-fA-F]+\\|\\.|'')*+'|"(?:[^"\\\n]|\\.|"")*+")
      | (?P<end>\Z)
      | (?P<stray>.) )""",
    re.VERBOSE | re.DOTALL,
)
_SIMPLE = r"[a-z][a-zA-Z0-9_]*+|-?[0-9]{1,18}+(?:\.[0-9]{1,30}+)?+"
_PLAIN = rf"{_SIMPLE}|\[(?:{_SIMPLE})(?:, ?(?:{_SIMPLE})){{0,99}}+\]"
_PLAIN_FACT = re.compile(
    rf"(\s*+)([a-z][a-zA-Z0-9_]*+)\(((?:{_PLAIN})(?:, ?(?:{_PLAIN})){{0,99}}+)\)\.(?=\s|%|\Z)"
)
"""A fact of atoms, numbers and lists of them. Data is mostly these, and they need no parser."""
_PLAIN_ARGUMENT = re.compile(r"\[.*?\]|[^, ]+")
_SPELLINGS = {"<=": "=<", "≤": "=<", "=>": ">=", "≥": ">=", "!=": "\\=", "≠": "\\=", "−": "-"}  # noqa: RUF001
"""How Prolog writes what people bring from other notations."""
_ESCAPES = dict(zip("abfnrtvs0e", "\a\b\f\n\r\t\v \0\x1b", strict=True)) | {"\n": ""}


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the garbage collector, which would spend longer on new terms than making them does."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_file(path: Path | str) -> list[Clause]:
    return read_clauses(read_text(path), str(path))


@collection_paused()
def read_clauses(text: str, source: str = "<text>") -> list[Clause]:
    """Every clause and directive of a text, each with the line that it starts on."""
    return list(stream_clauses(text, source, STANDARD))


def stream_clauses(text: str, source: str, operators: Operators) -> Iterator[Clause]:
    """One clause at a time, so that the caller can declare operators for those that follow."""
    return _Parser(text, source, operators).clauses()


def read_term(text: str, source: str = "<text>") -> Term:
    """The one term of a text. Its full stop is optional."""
    parser = _Parser(text, source, STANDARD)
    parser.advance()
    term = parser.term(1200, 0)
    if parser.kind == "stop":
        parser.advance()
    if parser.kind != "end":
        raise parser.unexpected("the end of the term")
    return term


def _unquote(token: str) -> str:
    quote = token[0]

    def meaning(match: re.Match[str]) -> str:
        if digits := match[1] or match[2]:
            code = int(digits, 16)
            return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
        return _ESCAPES.get(match[3], match[3]) if match[3] else quote

    escape = rf"\\x([0-9a-fA-F]+)\\?|\\u([0-9a-fA-F]{{4}})|\\(.)|{quote}{quote}"
    return re.sub(escape, meaning, token[1:-1], flags=re.DOTALL)


class _Constants(dict[str, Term]):
    """The term that each argument of a plain fact spells."""

    def __missing__(self, written: str) -> Term:
        word = written.strip()
        if word[0] == "[":
            self[written] = make_list(map(self.__getitem__, word[1:-1].split(",")))
        else:
            self[written] = word if word[0].isalpha() else float(word) if "." in word else int(word)
        return self[written]


class _Parser:
    def __init__(self, text: str, source: str, operators: Operators) -> None:
        self.text = text
        self.source = source
        self.prefix, self.infix = operators.prefix, operators.infix
        self.anonymous = 0
        self.end = 0
        self.deepest = 0
        """How deep the term in hand goes. An operator after it takes all of it one level down."""

    def advance(self) -> None:
        match = _TOKEN.match(self.text, self.end)
        assert match
        self.kind = match.lastgroup or ""
        self.token = match[self.kind]
        self.end = match.end()

    def clauses(self) -> Iterator[Clause]:
        text, source, line, constant = self.text, self.source, 1, _Constants().__getitem__
        new = tuple.__new__  # Twice as fast as a named tuple's own constructor.
        while True:
            while fact := _PLAIN_FACT.match(text, self.end):
                space, name, args = fact.groups()
                line += space.count("\n")
                self.end = fact.end()
                words = _PLAIN_ARGUMENT.findall(args) if "[" in args else args.split(",")
                head = new(Struct, (constant(name), tuple(map(constant, words))))
                yield new(Clause, (head, (), new(Location, (source, line, None))))
            counted = self.end
            self.advance()
            if self.kind == "end":
                return
            first_line = line + text.count("\n", counted, self.end - len(self.token))
            term = self.term(1200, 0)
            if self.kind != "stop":
                raise self.unexpected("an operator or a full stop")
            line += text.count("\n", counted, self.end)
            yield as_clause(term, Location(source, first_line))

    def term(self, limit: int, depth: int) -> Term:
        outer, self.deepest = self.deepest, 0
        left, priority = self.operand(limit, depth)
        while (name := self.token) in self.infix:
            own, left_limit, right_limit = self.infix[name]
            if own > limit or priority > left_limit:
                break
            self.reach(self.deepest + 1)
            self.advance()
            if name == ",":
                *goals, last = self.items(depth + 1)
                left = chain(",", [left, *goals], last)
            else:
                left = Struct(name, (left, self.term(right_limit, depth + 1)))
            priority = own
        self.deepest = max(outer, self.deepest)
        return left

    def operand(self, limit: int, depth: int) -> tuple[Term, int]:
        self.reach(depth)
        kind, token = self.kind, self.token
        if kind == "number":
            return self.number(), 0
        if token in ("(", "[", "{"):
            return self.bracketed(depth + 1), 0
        if kind not in ("word", "symbol", "quoted"):
            raise self.unexpected("a term")
        follower = self.text[self.end : self.end + 1]
        self.advance()
        if token == "_":
            self.anonymous += 1
            return Var(f"_#{self.anonymous}"), 0
        if token[0] == "_" or token[0].isupper():
            return Var(token), 0
        name = _unquote(token) if kind == "quoted" else token
        if follower == "(":
            self.advance()
            args = self.items(depth + 1)
            self.expect(")")
            return Struct(name, tuple(args)), 0
        if token == "-" and self.kind == "number" and follower.isdigit():
            return -self.number(), 0
        if token in self.prefix and self.starts_term():
            own, operand_limit = self.prefix[token]
            operand = self.term(min(operand_limit, limit), depth + 1)
            return Struct(name, (operand,)), min(own, limit)
        return name, 0

    def starts_term(self) -> bool:
        if self.token in self.infix and self.token not in self.prefix:
            return self.token != "," and self.text.startswith("(", self.end)
        return self.kind not in ("stop", "end") and self.token not in (")", "]", "}", "|")

    def number(self) -> int | float:
        token = self.token
        value: int | float
        if token.startswith("0'"):
            value = ord(_unquote(f"'{token[2:]}'") or "\n")
        elif token.startswith("0x") and len(token) < 200:
            value = int(token, 16)
        elif len(token) > 400 or token.startswith("0x") or float(token) > MAX_NUMBER:
            raise self.error(f"this number is larger than the limit of {MAX_NUMBER:g}")
        else:
            value = int(token) if token.isdigit() else float(token)
        self.advance()
        return value

    def bracketed(self, depth: int) -> Term:
        opener = self.token
        closer = {"(": ")", "[": "]", "{": "}"}[opener]
        self.advance()
        term: Term
        if opener != "(" and self.token == closer:
            term = opener + closer
        elif opener == "[":
            items = self.items(depth)
            tail: Term = NIL
            if self.token == "|":
                self.advance()
                tail = self.term(999, depth + len(items) // ITEMS_PER_LEVEL)
            term = make_list(items, tail)
        else:
            term = self.term(1200, depth)
            term = Struct("{}", (term,)) if opener == "{" else term
        self.expect(closer)
        return term

    def items(self, depth: int) -> list[Term]:
        items = [self.term(999, depth)]
        while self.token == ",":
            if len(items) == MAX_ITEMS:
                raise self.error(f"more items in a row than the limit of {MAX_ITEMS:,}")
            self.advance()
            items.append(self.term(999, depth + len(items) // ITEMS_PER_LEVEL))
        return items

    def reach(self, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_NESTING:
            raise self.error(f"terms are nested deeper than the limit of {MAX_NESTING}")

    def expect(self, mark: str) -> None:
        if self.token != mark:
            raise self.unexpected(f"an operator, a comma or {mark}")
        self.advance()

    def unexpected(self, wanted: str) -> ReliftError:
        if self.kind == "unclosed":
            return self.error("this comment is never closed")
        if self.token in ("'", '"'):
            return self.error("this quotation is not closed on its line")
        for foreign, native in _SPELLINGS.items():
            if self.text.startswith(foreign, self.end - len(self.token)):
                return self.error(f"write {native} in place of {foreign}")
        found = "the end of the text" if self.kind == "end" else repr(self.token[:40])
        return self.error(f"expected {wanted}, but found {found}")

    def error(self, cause: str) -> ReliftError:
        start = len(self.text.rstrip()) if self.kind == "end" else self.end - len(self.token)
        line = self.text.count("\n", 0, start) + 1
        column = start - self.text.rfind("\n", 0, start)
        return ReliftError(f"syntax error: {cause}", Location(self.source, line, column))
