"""Expands formulas with `+` or `*`, and groups formulas that differ only in their constants."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from relift.errors import Location, ReliftError
from relift.formats.alchemy.formulas import (
    EITHER_SIGN,
    NOT,
    Compound,
    Constant,
    Formula,
    Statement,
    rewritten,
    subformulas,
    with_arguments,
)
from relift.logic.relations import MAX_ARITY
from relift.logic.terms import Struct, Term, Var, substitute

MAX_FORMULAS = 100_000
_PLACE = Var("the formula")


class FormulaFamily(NamedTuple):
    """Formulas that differ only in their constants, and so can be ground together."""

    first: Statement
    shape: Formula
    """The common formula, with variables in place of the constants."""
    member: Struct
    """An atom that gives each of the `members` to a variable for its place, and to those."""
    members: list[tuple[Constant, ...]]
    """Each formula's place in the model, and then its constants."""


def check_count(formulas: int, where: Location) -> None:
    if formulas > MAX_FORMULAS:
        raise ReliftError(
            f"this takes the model past the limit of {MAX_FORMULAS:,} formulas", where
        )


def expanded(
    statements: Iterable[Statement], domains: Mapping[str, list[Constant]]
) -> list[Statement]:
    """A formula for each value of the `+` variables and each sign of the `*` atoms."""
    result: list[Statement] = []
    for statement in statements:
        values = [domains[statement.types[variable]] for variable in statement.per_constant]
        stars = sum(map(_is_starred, subformulas(statement.formula)))
        check_count(len(result) + max(prod(map(len, values)), 1) * 2**stars, statement.where)
        every_sign = product((True, False), repeat=stars)
        templates = [_signed(statement.formula, iter(signs)) for signs in every_sign]
        for constants in product(*values):
            chosen = dict(zip(statement.per_constant, constants, strict=True))
            formulas = (with_arguments(t, partial(substitute, values=chosen)) for t in templates)
            result += [statement._replace(formula=f, per_constant=()) for f in formulas]
    return result


def families(statements: Iterable[Statement]) -> list[FormulaFamily]:
    found: dict[tuple[Formula, bool], FormulaFamily] = {}
    for place, statement in enumerate(statements):
        parameters: dict[Constant, Var] = {}
        shape = _shape(statement.formula, parameters)
        member = Struct(f"family {len(found)}", (_PLACE, *parameters.values()))
        new = FormulaFamily(statement, shape, member, [])
        found.setdefault((shape, statement.hard), new).members.append((place, *parameters))
    return list(found.values())


def _shape(formula: Formula, parameters: dict[Constant, Var]) -> Formula:
    """The formula with a parameter for each constant, up to the limit on a table's columns."""

    def opened(arg: Term) -> Term:
        if isinstance(arg, str | int) and (arg in parameters or len(parameters) < MAX_ARITY - 1):
            return parameters.setdefault(arg, Var(f"constant {len(parameters)}"))
        return arg

    return with_arguments(formula, opened)


def _is_starred(formula: Formula) -> bool:
    return isinstance(formula, Compound) and formula.operator == EITHER_SIGN


def _signed(formula: Formula, signs: Iterator[bool]) -> Formula:
    def sign(part: Formula) -> Formula:
        if isinstance(part, Compound) and _is_starred(part):
            return part.parts[0] if next(signs) else Compound(NOT, part.parts)
        return part

    return rewritten(formula, sign)
