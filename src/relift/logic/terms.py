"""First-order terms. An atom is a `str`, a number is an `int` or a `float`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from relift.errors import Location, ReliftError


class Var(NamedTuple):
    name: str


class Struct(NamedTuple):
    name: str
    args: "tuple[Term, ...]"


Term: TypeAlias = str | int | float | Var | Struct
Key: TypeAlias = tuple[str, int]
"""A predicate's name and arity."""

Row: TypeAlias = tuple[Term, ...]
"""The arguments of one fact or example."""

NIL = "[]"
CONS = "[|]"


class Clause(NamedTuple):
    """`head :- body`. A fact has an empty body."""

    head: Term
    body: tuple[Term, ...] = ()
    where: Location | None = None


def make(name: str, *args: Term) -> Term:
    """`name(args)`, or the bare atom if there are none."""
    return Struct(name, args) if args else name


def arguments(term: Term) -> tuple[Term, ...]:
    return term.args if isinstance(term, Struct) else ()


def key_of(goal: Term) -> Key:
    if isinstance(goal, Struct):
        return goal.name, len(goal.args)
    if isinstance(goal, str):
        return goal, 0
    found = f"variable {goal.name.split('#')[0]}" if isinstance(goal, Var) else f"number {goal}"
    raise ReliftError(f"expected a predicate, but found the {found}")


def key_text(key: Key) -> str:
    return f"{key[0]}/{key[1]}"


def subterms(term: Term) -> Iterator[Term]:
    """The term and all that it contains, from left to right."""
    pending = [term]
    while pending:
        yield (term := pending.pop())
        if isinstance(term, Struct):
            pending += term.args[::-1]


def all_parts(terms: Iterable[Term]) -> list[Term]:
    """The terms and all that they contain, breadth first. Faster than `subterms` on data."""
    found = list(terms)
    for term in found:
        if type(term) is Struct:
            found += term.args
    return found


def is_ground(*terms: Term) -> bool:
    return Var not in map(type, all_parts(terms))


def variables(*terms: Term) -> tuple[Var, ...]:
    """The distinct variables, in order of appearance."""
    return tuple({part: 0 for term in terms for part in subterms(term) if isinstance(part, Var)})


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    if isinstance(term, Struct):
        return Struct(term.name, tuple(substitute(arg, values) for arg in term.args))
    return values.get(term, term) if isinstance(term, Var) else term


def matched(pattern: Term, term: Term) -> dict[Var, Term] | None:
    """The values of a pattern's variables that make it equal to a term, if there are any."""
    values: dict[Var, Term] = {}
    pairs = [(pattern, term)]
    for own, other in pairs:
        if isinstance(own, Struct) and isinstance(other, Struct) and key_of(own) == key_of(other):
            pairs += zip(own.args, other.args, strict=True)
        elif (values.setdefault(own, other) if isinstance(own, Var) else own) != other:
            return None
    return values


def operands(term: Term, operator: str) -> tuple[Term, ...]:
    """The parts that a binary operator joins, however they are bracketed."""
    parts, pending = [], [term]
    while pending:
        part = pending.pop()
        if isinstance(part, Struct) and part.name == operator and len(part.args) == 2:
            pending += part.args[::-1]
        else:
            parts.append(part)
    return tuple(parts)


def conjuncts(term: Term) -> tuple[Term, ...]:
    """The goals of `a, b, c`. `true` has none."""
    return tuple(goal for goal in operands(term, ",") if goal != "true")


def conjunction(goals: Sequence[Term]) -> Term:
    return chain(",", goals[:-1], goals[-1]) if goals else "true"


def disjunction(goals: Sequence[Term]) -> Term:
    return chain(";", goals[:-1], goals[-1]) if goals else "fail"


def negation(goals: Sequence[Term]) -> Term:
    return Struct("\\+", (conjunction(goals),))


def chain(operator: str, items: Sequence[Term], last: Term) -> Term:
    """Join terms by an operator that groups to the right."""
    for item in reversed(items):
        last = Struct(operator, (item, last))
    return last


def make_list(items: Iterable[Term], tail: Term = NIL) -> Term:
    return chain(CONS, list(items), tail)


def split_list(term: Term) -> tuple[list[Term], Term]:
    """A list's items and its tail, which is `NIL` for a proper list."""
    items = []
    while isinstance(term, Struct) and term.name == CONS and len(term.args) == 2:
        item, term = term.args
        items.append(item)
    return items, term


def as_clause(term: Term, where: Location | None = None) -> Clause:
    """Read a term as a rule or a fact. A directive `:- goal` is a fact named `:-`."""
    if isinstance(term, Struct) and term.name == ":-" and len(term.args) == 2:
        return Clause(term.args[0], conjuncts(term.args[1]), where)
    return Clause(term, (), where)


def declaration(name: str, *args: Term) -> Clause:
    """The directive `:- name(args)`."""
    return Clause(make(":-", make(name, *args)))


def directive(clause: Clause) -> Term | None:
    """The goal of `:- goal`, or None for any other clause."""
    head = clause.head
    is_directive = isinstance(head, Struct) and head.name in (":-", "?-") and len(head.args) == 1
    return arguments(head)[0] if is_directive else None
