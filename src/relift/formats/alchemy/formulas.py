"""First-order formulas and models, in the terms of Alchemy's `.mln` files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from relift.errors import Location
from relift.logic.terms import Struct, Term, Var, variables

NOT, AND, OR, IMPLIES, IFF, EXISTS, FORALL = "!", "^", "v", "=>", "<=>", "EXIST", "FORALL"
EITHER_SIGN = "*"
CONNECTIVES = (IFF, IMPLIES, OR, AND)
"""From the one that binds least to the one that binds most."""
COMPARISONS = ("=", "<", "<=", ">", ">=")
ARITHMETIC = (("+", "-"), ("*", "/", "%"))
BUILT_IN_FUNCTIONS = {"plus": "+", "minus": "-", "times": "*", "dividedBy": "/", "mod": "%"}

_FUNCTION_NAMES = {operator: name for name, operator in BUILT_IN_FUNCTIONS.items()}
_TIGHTEST = len(CONNECTIVES)

Constant: TypeAlias = str | int


class Compound(NamedTuple):
    operator: str
    parts: "tuple[Formula, ...]"
    bound: tuple[Var, ...] = ()
    """A quantifier's variables. No other quantifier of the formula has them, and none is free."""


Formula: TypeAlias = Struct | Compound
"""An atom is a `Struct`, even if it has no arguments."""

TRUE, FALSE = Compound(AND, ()), Compound(OR, ())


class Statement(NamedTuple):
    """A formula of a model."""

    formula: Formula
    weight: float | None
    hard: bool
    types: Mapping[Var, str]
    per_constant: tuple[Var, ...]
    """The variables written with `+`."""
    indivisible: bool
    """Whether it has the square brackets that make Alchemy count it as a whole, as we always do."""
    where: Location

    @property
    def has_several_clauses(self) -> bool:
        """Whether Alchemy would split it into clauses, and divide its weight among them."""
        parts = subformulas(normal_form(self.formula))
        operators = {part.operator for part in parts if isinstance(part, Compound)}
        return not self.hard and {AND, OR} <= operators

    def __str__(self) -> str:
        weight = "" if self.weight is None else f"{self.weight:.7g}  "
        text = formula_text(self.formula)
        return weight + (f"[{text}]" if self.has_several_clauses else text) + "." * self.hard


class PredicateSignature(NamedTuple):
    """A predicate's types. A function is a predicate whose last argument is its value."""

    types: tuple[str, ...]
    exclusive: tuple[int, ...] = ()
    """The places marked `!`: exactly one of their values is true, given the other arguments."""
    is_function: bool = False
    where: Location | None = None

    def text(self, name: str) -> str:
        types = [kind + "!" * (place in self.exclusive) for place, kind in enumerate(self.types)]
        result = f"{types.pop()} " if self.is_function else ""
        return result + formula_text(Struct(name, tuple(types)))


@dataclass
class MlnModel:
    constants: dict[str, set[Constant]] = field(default_factory=dict)
    """For each type, the constants that the file declares or that its formulas name."""
    signatures: dict[str, PredicateSignature] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)

    def text(self) -> str:
        types = [
            f"{name} = {{{', '.join(map(str, in_order(constants)))}}}"
            for name, constants in self.constants.items()
            if constants
        ]
        declarations = [signature.text(name) for name, signature in self.signatures.items()]
        parts = ["\n".join(map(str, lines)) for lines in (types, declarations, self.statements)]
        return "\n\n".join(filter(None, parts)) + "\n"


def in_order(constants: Iterable[Constant]) -> list[Constant]:
    return sorted(constants, key=lambda constant: (isinstance(constant, str), constant))


def subformulas(formula: Formula) -> Iterator[Formula]:
    yield formula
    if isinstance(formula, Compound):
        for part in formula.parts:
            yield from subformulas(part)


def atoms(formula: Formula) -> list[Struct]:
    return [part for part in subformulas(formula) if isinstance(part, Struct)]


def free_variables(formula: Formula) -> list[Var]:
    bound = {v for part in subformulas(formula) if isinstance(part, Compound) for v in part.bound}
    return [variable for variable in variables(*atoms(formula)) if variable not in bound]


def rewritten(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """Apply a change to every subformula, from the atoms upwards and from left to right."""
    if isinstance(formula, Compound):
        formula = formula._replace(parts=tuple(rewritten(part, change) for part in formula.parts))
    return change(formula)


def with_arguments(formula: Formula, change: Callable[[Term], Term]) -> Formula:
    """Apply a change to each argument of each atom, from left to right."""
    if isinstance(formula, Struct):
        return Struct(formula.name, tuple(map(change, formula.args)))
    parts = tuple(with_arguments(part, change) for part in formula.parts)
    return Compound(formula.operator, parts, formula.bound)


def parts_of(formula: Formula, operator: str) -> tuple[Formula, ...]:
    """The operands of a formula if it has this operator, or else just the formula."""
    if isinstance(formula, Compound) and formula.operator == operator:
        return formula.parts
    return (formula,)


def joined(operator: str, parts: Iterable[Formula]) -> Formula:
    """A flat conjunction or disjunction, with TRUE and FALSE folded away."""
    flat = [inner for part in parts for inner in parts_of(part, operator)]
    if (decisive := FALSE if operator == AND else TRUE) in flat:
        return decisive
    return flat[0] if len(flat) == 1 else Compound(operator, tuple(flat))


def normal_form(formula: Formula, positive: bool = True) -> Formula:
    """The formula or its negation in AND, OR and EXISTS, with NOT only on atoms and EXISTS."""
    if isinstance(formula, Struct):
        return formula if positive else Compound(NOT, (formula,))
    operator, parts, bound = formula
    if operator in (NOT, EITHER_SIGN):
        return normal_form(parts[0], not positive)
    if operator == IMPLIES:
        return normal_form(Compound(OR, (Compound(NOT, parts[:1]), parts[1])), positive)
    if operator == IFF:
        both_ways = Compound(IMPLIES, parts), Compound(IMPLIES, parts[::-1])
        return normal_form(Compound(AND, both_ways), positive)
    if operator in (EXISTS, FORALL):
        witness = Compound(EXISTS, (normal_form(parts[0], operator == EXISTS),), bound)
        return witness if positive == (operator == EXISTS) else Compound(NOT, (witness,))
    result = AND if positive == (operator == AND) else OR
    return joined(result, (normal_form(part, positive) for part in parts))


def simplified(formula: Formula) -> Formula:
    """Unit propagation on a normal form: `A ^ (!A v B)` becomes `A ^ B`."""
    parts = parts_of(formula, AND)
    literals = [part for part in parts if isinstance(part, Struct) or part.operator == NOT]
    known = dict.fromkeys(literals, TRUE)
    known |= {
        one.parts[0] if isinstance(one, Compound) else Compound(NOT, (one,)): FALSE
        for one in literals
    }

    def settled(part: Formula) -> Formula:
        if isinstance(part, Compound) and part.operator in (AND, OR):
            return joined(part.operator, map(settled, part.parts))
        return known.get(part, part)

    shorter = joined(AND, (p if known.get(p) == TRUE else settled(p) for p in dict.fromkeys(parts)))
    return formula if shorter == formula else simplified(shorter)


def formula_text(formula: Formula, binding: int = -1) -> str:
    """The text of a formula, in brackets unless it binds tighter than `CONNECTIVES[binding]`."""
    if isinstance(formula, Struct):
        text = _term_text(formula)
        return f"({text})" if formula.name in COMPARISONS and binding >= 0 else text
    operator, parts, bound = formula
    if operator in (NOT, EITHER_SIGN):
        return operator + formula_text(parts[0], _TIGHTEST)
    if bound:
        names = ",".join(map(_term_text, bound))
        own, text = 0, f"{operator} {names} {formula_text(parts[0], _TIGHTEST)}"
    else:
        own = CONNECTIVES.index(operator)
        text = f" {operator} ".join(formula_text(part, own) for part in parts)
    return f"({text})" if own <= binding else text


def _term_text(term: Term) -> str:
    if not isinstance(term, Struct):
        return term.name.partition("#")[0] if isinstance(term, Var) else str(term)
    args = list(map(_term_text, term.args))
    if term.name in COMPARISONS:
        return f" {term.name} ".join(args)
    return _FUNCTION_NAMES.get(term.name, term.name) + (f"({','.join(args)})" if args else "")
