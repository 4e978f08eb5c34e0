"""What functions and arithmetic mean where they have no value, following Alchemy's parser."""

from collections.abc import Mapping

from relift.errors import ReliftError
from relift.formats.alchemy.formulas import (
    AND,
    BUILT_IN_FUNCTIONS,
    COMPARISONS,
    EXISTS,
    IMPLIES,
    Compound,
    Constant,
    Formula,
    PredicateSignature,
    Statement,
    atoms,
    formula_text,
    joined,
)
from relift.logic.terms import Struct, Term, Var, subterms, variables

_NUMERIC = {*COMPARISONS, *BUILT_IN_FUNCTIONS.values()} - {"="}


def in_type(kind: str, term: Term) -> Struct:
    """An atom that holds if a term has a value, and that is a constant of the type."""
    return Struct(f"type {kind}", (term,))


def where_defined(formula: Formula, signatures: Mapping[str, PredicateSignature]) -> Formula:
    """The formula, but not for groundings in which a predicate's argument leaves its type.

    So `Up(t) => Up(t + 1)` says nothing about the last `t`. Alchemy gets this by rewriting
    `Up(t + 1)` as `Up(v) v !isReturnValueOf(v, t, 1)`.
    """

    def guarded(part: Formula) -> tuple[Formula, list[Struct]]:
        """A subformula, and the conditions that are left to the quantifiers round it."""
        if isinstance(part, Struct):
            types = signatures[part.name].types if part.name in signatures else ()
            pairs = zip(types, part.args, strict=False)
            return part, [in_type(kind, arg) for kind, arg in pairs if isinstance(arg, Struct)]
        inner = list(map(guarded, part.parts))
        parts = tuple(one for one, _ in inner)
        checks = list(dict.fromkeys(check for _, some in inner for check in some))
        if own := [check for check in checks if set(variables(check)) & set(part.bound)]:
            parts = (
                Compound(AND if part.operator == EXISTS else IMPLIES, (joined(AND, own), *parts)),
            )
        return part._replace(parts=parts), [check for check in checks if check not in own]

    body, checks = guarded(formula)
    return Compound(IMPLIES, (joined(AND, checks), body)) if checks else body


def check_numbers(statement: Statement, domains: Mapping[str, list[Constant]]) -> None:
    """Refuse arithmetic or an ordering on something that is never a number."""
    for term in (inner for atom in atoms(statement.formula) for inner in subterms(atom)):
        if not isinstance(term, Struct) or term.name not in _NUMERIC:
            continue
        for arg in term.args:
            values = domains[statement.types[arg]] if isinstance(arg, Var) else [arg]
            if values and all(isinstance(value, str) for value in values):
                cause = f"{formula_text(term)} needs whole numbers, but {values[0]} is not one"
                raise ReliftError(cause, statement.where)
