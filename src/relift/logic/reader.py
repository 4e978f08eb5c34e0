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

_ESCAPE = r"\\(?:x[0-9a-fA-F]++\\?|[0-7]++\\?|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|c\s*+|.)"
_NUMBER = rf"""0'(?:{_ESCAPE}|''?|[^\\]) | 0x[0-9a-fA-F]++ | 0o[0-7]++ | 0b[01]++
    | [1-9][0-9]?'[0-9a-zA-Z]++
    | [0-9]++(?:(?:_[0-9]++)++ | r[0-9]++ | (?:\.[0-9]++)?(?:[eE][+-]?[0-9]++|Inf|NaN)?)"""
_SIGNED_NUMBER = re.compile(rf"([-+]?)({_NUMBER})", re.VERBOSE | re.DOTALL)
_QUOTED = "|".join(rf"{q}(?:[^{q}\\\n]|{_ESCAPE}|{q}{q})*+{q}" for q in "'\"`")
_TOKEN = re.compile(
    rf"""(?:\s++|%[^\n]*+|/\*.*?\*/)*+
    (?: (?P<number>{_NUMBER})
      | (?P<word>\w+)
      | (?P<mark>[()\[\]{{}},|])
      | (?P<stop>\.(?=\s|%|\Z))
      | (?P<unclosed>/\*)
      | (?P<symbol>[-+*/\\^<>=~:.?@\#&$]+|[!;])
      | (?P<quoted>{_QUOTED})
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
_CLOSERS = (")", "]", "}", "|", ",")
_SPELLINGS = {"<=": "=<", "≤": "=<", "=>": ">=", "≥": ">=", "!=": "\\=", "≠": "\\=", "−": "-"}  # noqa: RUF001
"""How Prolog writes what people bring from other notations."""
_ESCAPES = dict(zip("abfnrtvse", "\a\b\f\n\r\t\v \x1b", strict=True)) | {"\n": ""}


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


def read_number(text: str) -> int | float | None:
    """The number that a whole text spells, with any sign, or None."""
    if not (match := _SIGNED_NUMBER.fullmatch(text)):
        return None
    return -_number(match[2]) if match[1] == "-" else _number(match[2])


def _number(token: str) -> int | float:
    base, quote, digits = token.partition("'")
    if quote and base == "0":
        return ord(_unquote(f"'{digits}'")[:1] or "\n")
    value: int | float
    try:
        if len(token) > 400:
            value = 2 * MAX_NUMBER
        elif quote or token[1:2] in ("x", "o", "b"):
            value = int(digits, int(base)) if quote else int(token, 0)
        else:
            value = int(token) if token.replace("_", "").isdigit() else float(token)
    except ValueError:
        raise ReliftError(f"{token} is neither an integer nor a finite float") from None
    if value > MAX_NUMBER:
        raise ReliftError(f"this number is larger than the limit of {MAX_NUMBER:g}")
    return value


def _unquote(token: str) -> str:
    quote = token[0]

    def meaning(match: re.Match[str]) -> str:
        if match[0][0] == quote:
            return quote
        letter, digits = match[0][1], match[0][2:].rstrip("\\")
        if letter in "01234567" or (letter in "xuU" and digits):
            code = int(letter + digits, 8) if letter.isdigit() else int(digits, 16)
            return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
        return "" if letter == "c" else _ESCAPES.get(letter, letter)

    return re.sub(f"{_ESCAPE}|{quote}{quote}", meaning, token[1:-1], flags=re.DOTALL)


def _ends_term(token: re.Match[str]) -> bool:
    return token.lastgroup in ("stop", "end") or token["mark"] in _CLOSERS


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
        self.separators = ""
        """The marks that end an argument or an item of a list, and so are not operators there."""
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
            if term == "end_of_file":
                return
            line += text.count("\n", counted, self.end)
            yield as_clause(term, Location(source, first_line))

    def term(self, limit: int, depth: int) -> Term:
        outer, self.deepest = self.deepest, 0
        left, priority = self.operand(limit, depth)
        while (name := self.token) in self.infix:
            own, left_limit, right_limit = self.infix[name]
            if own > limit or priority > left_limit or name in self.separators:
                break
            self.reach(self.deepest + 1)
            self.advance()
            if name == ",":
                *goals, last = self.items(999, depth + 1)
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
        if token[0] == "`":
            if len(name) > MAX_ITEMS:
                raise self.error(f"more items in a row than the limit of {MAX_ITEMS:,}")
            self.reach(depth + len(name) // ITEMS_PER_LEVEL)
            return make_list(map(ord, name)), 0
        if follower == "(":
            self.advance()
            outer, self.separators = self.separators, ","
            args = self.items(1200, depth + 1)
            self.separators = outer
            self.expect(")")
            return Struct(name, tuple(args)), 0
        if token == "-" and self.kind == "number" and follower.isdigit():
            return -self.number(), 0
        if token in self.prefix and self.starts_operand(token):
            own, operand_limit = self.prefix[token]
            operand = self.term(min(operand_limit, limit), depth + 1)
            return Struct(name, (operand,)), min(own, limit)
        return name, 0

    def starts_operand(self, prefix: str) -> bool:
        """Whether an operand follows a prefix operator, which is otherwise a plain atom."""
        if self.token in self.infix and self.token not in (*self.prefix, ",", "|"):
            after = _TOKEN.match(self.text, self.end)
            assert after
            if self.text.startswith("(", self.end) or _ends_term(after):
                return True
            clashes = self.prefix[prefix][0] > self.infix[self.token][1]
            return clashes and after[after.lastgroup or 0] in self.infix
        return self.kind not in ("stop", "end") and self.token not in _CLOSERS

    def number(self) -> int | float:
        try:
            value = _number(self.token)
        except ReliftError as error:
            raise self.error(error.cause) from None
        self.advance()
        return value

    def bracketed(self, depth: int) -> Term:
        opener = self.token
        closer = {"(": ")", "[": "]", "{": "}"}[opener]
        self.advance()
        outer, self.separators = self.separators, ",|" if opener == "[" else ""
        term: Term
        if opener != "(" and self.token == closer:
            term = opener + closer
        elif opener == "[":
            items = self.items(1200, depth)
            tail: Term = NIL
            if self.token == "|":
                self.advance()
                tail = self.term(1200, depth + len(items) // ITEMS_PER_LEVEL)
            term = make_list(items, tail)
        else:
            term = self.term(1200, depth)
            term = Struct("{}", (term,)) if opener == "{" else term
        self.separators = outer
        self.expect(closer)
        return term

    def items(self, limit: int, depth: int) -> list[Term]:
        items = [self.term(limit, depth)]
        while self.token == ",":
            if len(items) == MAX_ITEMS:
                raise self.error(f"more items in a row than the limit of {MAX_ITEMS:,}")
            self.advance()
            items.append(self.term(limit, depth + len(items) // ITEMS_PER_LEVEL))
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
        if self.token in ("'", '"', "`"):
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
