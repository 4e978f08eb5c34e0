"""ACE's language bias (`rmode`, `warmode`, `type` and `lookahead`) as patterns for a tree."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from relift.errors import ReliftError
from relift.formats.ace.models import MODEL, MODEL_TYPE
from relift.formats.procedures import Procedure
from relift.induction.trees.language import FRESH, Pattern, Slot, within_limit
from relift.logic.goals import NEGATIONS
from relift.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from relift.logic.operators import INFIX
from relift.logic.terms import (
    NIL,
    Row,
    Struct,
    Term,
    Var,
    arguments,
    conjuncts,
    key_of,
    key_text,
    make,
    matched,
    split_list,
    substitute,
    variables,
)
from relift.logic.writer import term_text

Note = Callable[[str], None]
"""Reports a feature of an rmode that is not supported."""

UNTYPED = "any"
_ROLES = {"+": INPUT, "\\": INPUT, "+-": OUTPUT, "-": FRESH, "#": CONSTANT}
_ORDERINGS = ("<", ">", "=<", ">=")


@dataclass
class _Marks:
    """The roles, types and listed values that marks such as `+X` and `#[a, b]` give variables."""

    roles: dict[Var, str] = field(default_factory=lambda: {MODEL: INPUT})
    types: dict[Var, str] = field(default_factory=lambda: {MODEL: MODEL_TYPE})
    values: dict[Var, list[Term]] = field(default_factory=dict)

    def open(self, term: Term) -> Term:
        """The term with a plain variable in place of each marked argument."""
        new = Var(f"_#M{len(self.roles) + len(self.values)}")
        match term:
            case Var() if term not in self.values:
                self.roles.setdefault(term, FRESH)
            case Struct(mark, (Var() as variable,)) if mark in _ROLES:
                self.roles.setdefault(variable, _ROLES[mark])
                return variable
            case Struct("#", (listed,)) if split_list(listed)[1] == NIL:
                if variables(listed):
                    raise ReliftError(f"#{term_text(listed)} must list only constants")
                self.values[new] = split_list(listed)[0]
                return new
            case Struct(mark, (str(type_name),)) if mark in _ROLES:
                self.roles[new], self.types[new] = _ROLES[mark], type_name
                return new
            case "#":
                self.roles[new] = CONSTANT
                return new
            case Struct(name, args):
                return Struct(name, tuple(map(self.open, args)))
        return term


@dataclass(frozen=True)
class Bias:
    types: Sequence[Term] | None
    """The `type` declarations, or None if the language is not typed."""
    lookaheads: Sequence[tuple[Term, Term]]
    max_lookahead: int

    def patterns(self, rmode: Term, note: Note) -> list[Pattern]:
        limit, declared = _without_limit(rmode)
        opened = _Marks()
        literals = tuple(map(opened.open, conjuncts(_without_generators(declared, opened, note))))
        quota = None if limit is None else (term_text(rmode), limit)
        found = (
            _with_threshold(Pattern(filled, slots, quota=quota))
            for longer in self._looking_ahead(literals, opened, self.max_lookahead)
            for filled in _with_values(longer, opened.values)
            for slots in self._slots(filled, opened)
        )
        return within_limit(found)

    def _looking_ahead(
        self, literals: tuple[Term, ...], opened: _Marks, depth: int
    ) -> Iterator[tuple[Term, ...]]:
        yield literals
        for trigger, addition in self.lookaheads if depth else ():
            wanted = conjuncts(trigger)
            names = matched(Struct("", wanted), Struct("", literals[-len(wanted) :]))
            if names is not None:
                new = (variable for variable in variables(addition) if variable != MODEL)
                own = {variable: Var(f"_#L{len(literals)}{variable.name}") for variable in new}
                more = tuple(map(opened.open, conjuncts(substitute(addition, own | names))))
                yield from self._looking_ahead((*literals, *more), opened, depth - 1)

    def _slots(self, literals: tuple[Term, ...], opened: _Marks) -> Iterator[tuple[Slot, ...]]:
        """The variables with their roles, for each way in which the types can be assigned."""
        assignments: list[dict[Var, str]] = [{}]
        for literal in literals:
            pairs = product(assignments, self._typings(literal, opened))
            longer = (({**old, **dict(new)}, [*old.items(), *new]) for old, new in pairs)
            agreeing = (types for types, stated in longer if types.items() >= set(stated))
            assignments = within_limit(agreeing)
        for assignment in assignments:
            types, roles = opened.types | assignment, opened.roles
            yield tuple(Slot(v, roles[v], types.get(v, UNTYPED)) for v in variables(*literals))

    def _typings(self, literal: Term, opened: _Marks) -> list[list[tuple[Var, str]]]:
        key, args = key_of(literal), arguments(literal)
        if key in NEGATIONS:
            return self._typings(args[0], opened)
        if self.types is None or all(variable in opened.types for variable in variables(literal)):
            return [[]]
        declared = [term for term in self.types if key_of(term) == key]
        if not declared and key[0] not in INFIX:
            raise ReliftError(f"the language is typed, but {key_text(key)} has no type(...)")
        known = {t: None for term in self.types for t in arguments(term) if isinstance(t, str)}
        return within_limit(
            [(a, str(t)) for a, t in zip(args, arguments(typed), strict=True) if isinstance(a, Var)]
            for term in declared or [Struct(key[0], (Var("T"),) * key[1])]
            for (typed,) in _with_values((term,), dict.fromkeys(variables(term), tuple(known)))
        )


def _without_generators(term: Term, opened: _Marks, note: Note) -> Term:
    """Read `#(A*B*C: Generator, Conjunction)`, where the generator gives constants for C."""
    match term:
        case Struct("#", (Struct(":", (counts, generator)), inner)):
            match generator:
                case Struct("member", (Var() as each, items)) if not variables(items):
                    opened.values[each] = split_list(items)[0]
                case _:
                    unused = key_text(key_of(generator))
                    note(f"constants come from the data, and not from {unused}")
                    opened.roles.update(dict.fromkeys(variables(counts), CONSTANT))
            return _without_generators(inner, opened, note)
    return term


def procedures_of(pattern: Pattern) -> Iterator[Procedure]:
    """The calls that a pattern makes. A variable is an input once an earlier literal has it."""
    places = {
        slot.variable: Place(OUTPUT if slot.role == FRESH else slot.role, slot.type)
        for slot in pattern.slots
    }
    for literal in pattern.literals:
        goal = arguments(literal)[0] if key_of(literal) in NEGATIONS else literal
        names = variables(goal)
        yield Procedure(Mode(term_text(goal), tuple(places[name] for name in names)), names, goal)
        places |= {name: places[name]._replace(role=INPUT) for name in names}


def merged(procedures: Iterable[Procedure]) -> list[Procedure]:
    """Merge calls that differ only in constants: `p(X, a)` and `p(X, b)` become `p(X, #)`."""
    groups: dict[Procedure, dict[Row, None]] = {}
    for call in procedures:
        args = arguments(call.goal)
        fixed = {i: Var(f"_#K{i}") for i, a in enumerate(args) if not isinstance(a, Var | Struct)}
        if not fixed or call.columns(CONSTANT):
            groups[call] = {}
            continue
        goal = make(key_of(call.goal)[0], *(fixed.get(i, arg) for i, arg in enumerate(args)))
        mode = Mode(term_text(goal), call.mode.places + (Place(CONSTANT, UNTYPED),) * len(fixed))
        general = Procedure(mode, (*call.parameters, *fixed.values()), goal)
        groups.setdefault(general, {})[tuple(args[i] for i in fixed)] = None
    return [call._replace(listed=tuple(rows)) for call, rows in groups.items()]


def _without_limit(rmode: Term) -> tuple[int | None, Term]:
    """`5: test` may occur five times in one conjunction."""
    match rmode:
        case Struct(":", (int(limit), test)):
            return limit, test
        case Struct(name, (Struct(":", (int(limit), left)), right)):
            return limit, Struct(name, (left, right))
    return None, rmode


def _with_values(
    terms: tuple[Term, ...], values: Mapping[Var, Sequence[Term]]
) -> Iterator[tuple[Term, ...]]:
    listed = [variable for variable in variables(*terms) if variable in values]
    for chosen in product(*(values[variable] for variable in listed)):
        yield tuple(substitute(term, dict(zip(listed, chosen, strict=True))) for term in terms)


def _with_threshold(pattern: Pattern) -> Pattern:
    """A final comparison with a constant from the data becomes a sweep for the best threshold."""
    constants = [slot.variable for slot in pattern.slots if slot.role == CONSTANT]
    match pattern.literals:
        case (*first, Struct(name, (left, right))) if name in _ORDERINGS:
            measure, threshold = (right, left) if left in constants else (left, right)
            if threshold in constants:
                slots = tuple(slot for slot in pattern.slots if slot.variable != threshold)
                return Pattern(tuple(first), slots, measure, pattern.quota)
    return pattern
