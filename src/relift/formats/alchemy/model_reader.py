"""Alchemy's `.mln` files: types, predicates, functions and formulas."""

from pathlib import Path

from relift.errors import Location, ReliftError, located
from relift.files import read_text
from relift.formats.alchemy.formula_reader import FormulaReader, read_constant
from relift.formats.alchemy.formulas import EXISTS, FORALL, MlnModel, PredicateSignature, Statement
from relift.formats.alchemy.templates import check_count
from relift.formats.alchemy.tokens import Tokens, is_variable
from relift.logic.relations import MAX_ARITY

MAX_RANGE = 1_000_000
"""The most numbers in all the ranges of a model."""
MAX_WEIGHT = 1e12
MAX_FILES = 100


def read_model(path: Path | str) -> MlnModel:
    reader = _ModelReader()
    reader.include(Path(path))
    if not reader.model.signatures:
        raise ReliftError("this model declares no predicate", Location(str(path), 1))
    return reader.model


class _ModelReader:
    def __init__(self) -> None:
        self.model = MlnModel()
        self._files: set[Path] = set()
        self._in_ranges = 0

    def include(self, path: Path) -> None:
        """Read a file, unless it has been read already."""
        text = read_text(path)
        if path.resolve() in self._files:
            return
        self._files.add(path.resolve())
        tokens = Tokens(text, str(path))
        while tokens.peek().kind != "end":
            with located(tokens.peek().where._replace(column=None)):
                self._line(tokens, path.parent)
            tokens.expect("\n", "a connective or the end of the line")

    def _line(self, tokens: Tokens, folder: Path) -> None:
        first, second, third = (tokens.peek(ahead) for ahead in range(3))
        named = first.kind == "word" and first.text.upper() not in (EXISTS, FORALL)
        if tokens.accept("#include"):
            self._included(tokens, folder)
        elif named and (second.text, third.text) == ("=", "{"):
            self._type(tokens)
        elif named and second.kind == "word" and third.text == "(" and second.text != "v":
            self._declaration(tokens, result=tokens.take().text)
        elif named and first.text not in self.model.signatures and _stands_alone(tokens):
            self._declaration(tokens, result=None)
        else:
            self._statement(tokens)

    def _included(self, tokens: Tokens, folder: Path) -> None:
        if tokens.peek().kind != "string":
            raise tokens.unexpected("a file's name in quotes")
        path = folder / tokens.take().text[1:-1]
        if path.suffix != ".mln" or not path.is_file():
            raise ReliftError(f"cannot include {path}: there is no such .mln file")
        if len(self._files) == MAX_FILES:
            raise ReliftError(f"a model may span at most {MAX_FILES} files")
        self.include(path)

    def _type(self, tokens: Tokens) -> None:
        name, _, _ = (tokens.take().text for _ in range(3))
        constants = [read_constant(tokens)]
        while tokens.accept(","):
            if tokens.accept("..."):
                tokens.expect(",", "a comma")
                first, last = constants[-1], read_constant(tokens)
                if isinstance(first, str) or isinstance(last, str) or first > last:
                    raise ReliftError("a range goes from a whole number up to another")
                self._in_ranges += last - first
                if self._in_ranges > MAX_RANGE:
                    raise ReliftError(
                        f"this takes the ranges past the limit of {MAX_RANGE:,} numbers"
                    )
                constants += range(first, last + 1)
            else:
                constants.append(read_constant(tokens))
        tokens.expect("}", "a comma or }")
        self.model.constants.setdefault(name, set()).update(constants)

    def _declaration(self, tokens: Tokens, result: str | None) -> None:
        _, name, where = tokens.take()
        if name in self.model.signatures:
            raise ReliftError(f"{name} is already declared")
        types: list[str] = []
        exclusive = []
        if tokens.accept("("):
            while not tokens.accept(")"):
                if types:
                    tokens.expect(",", "a comma or )")
                if tokens.peek().kind != "word" or not is_variable(tokens.peek().text):
                    raise tokens.unexpected(f"a type in small letters, since this declares {name}")
                types.append(tokens.take().text)
                if not result and tokens.accept("!"):
                    exclusive.append(len(types) - 1)
        types += [result] if result else []
        if len(types) > MAX_ARITY:
            raise ReliftError(f"{name} has more arguments than the limit of {MAX_ARITY}")
        signature = PredicateSignature(tuple(types), tuple(exclusive), bool(result), where)
        self.model.signatures[name] = signature
        for kind in types:
            self.model.constants.setdefault(kind, set())

    def _statement(self, tokens: Tokens) -> None:
        where, weight = tokens.peek().where._replace(column=None), None
        check_count(len(self.model.statements) + 1, where)
        signed = tokens.peek().text in ("-", "+")
        if tokens.peek(signed).kind == "number":
            weight = float("".join(tokens.take().text for _ in range(1 + signed)))
            if abs(weight) > MAX_WEIGHT:
                raise ReliftError(f"this weight is beyond the limit of {MAX_WEIGHT:g}")
        reader = FormulaReader(tokens, self.model)
        formula, hard = reader.read(), tokens.accept(".")
        if hard and weight is not None:
            raise ReliftError(
                "a formula has a weight or a full stop, which makes it hard; not both"
            )
        per_constant = tuple(reader.per_constant)
        self.model.statements.append(
            Statement(formula, weight, hard, reader.types, per_constant, reader.indivisible, where)
        )


def _stands_alone(tokens: Tokens) -> bool:
    """Whether the line is only a name and its arguments."""
    ahead = 1
    if tokens.peek(1).text == "(":
        while tokens.peek(ahead).text not in (")", ""):
            ahead += 1
        ahead += 1
    return tokens.peek(ahead).text in ("\n", "")
