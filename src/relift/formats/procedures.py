"""The calls that a learner makes into a Prolog program, and the interpreter's answers to them."""

from collections.abc import Container, Iterable, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from relift.errors import Location, ReliftError, located
from relift.graphs import reachable
from relift.induction.clauses.language import MAX_RECALL
from relift.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, Place
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.prolog.values import boxed, unboxed
from relift.logic.relations import MAX_ARITY
from relift.logic.terms import (
    Row,
    Struct,
    Term,
    Var,
    arguments,
    is_ground,
    key_of,
    make,
    matched,
    substitute,
    variables,
)
from relift.logic.writer import term_text

MAX_CALLS = 2_000_000
"""The most calls that the interpreter may be asked to tabulate."""


class Procedure(NamedTuple):
    """A mode declaration as a goal, with a variable for each `+`, `-` or `#` place.

    For example, `not(member(+item, +list))` becomes `not(member(P0, P1))`.
    """

    mode: Mode
    parameters: tuple[Var, ...]
    goal: Term
    where: Location | None = None
    listed: tuple[Row, ...] = ()
    """The values that its `#` places may hold. If empty, they are taken from its answers."""

    @classmethod
    def parse(
        cls, declared: Term, recall: int | None = None, where: Location | None = None
    ) -> "Procedure":
        """From a declaration such as `not(member(+item, [#colour|+list]))`."""
        places: dict[Var, Place] = {}

        def opened(term: Term) -> Term:
            match term:
                case Struct("+" | "-" | "#" as role, (str(type_name),)):
                    places[parameter := Var(f"_#P{len(places)}")] = Place(role, type_name)
                    return parameter
                case Struct(name, args):
                    return Struct(name, tuple(map(opened, args)))
                case Var() | "+" | "-" | "#":
                    raise ReliftError("each place of a mode is +type, -type, #type or a constant")
            return term

        with located(where):
            key_of(goal := opened(declared))
            if len(places) > MAX_ARITY:
                raise ReliftError(f"a mode has at most {MAX_ARITY} places")
        mode = Mode(term_text(goal), tuple(places.values()), recall=recall)
        return cls(mode, tuple(places), goal, where)

    def filled(self, args: Sequence[Term]) -> Term:
        return substitute(self.goal, dict(zip(self.parameters, map(unboxed, args), strict=True)))

    def places_of(self, atom: Term) -> Row:
        """What an example holds in each place. The opposite of `filled`."""
        if (found := matched(self.goal, atom)) is None:
            raise ReliftError(f"the example {term_text(atom)} does not fit {self}", self.where)
        return tuple(found[parameter] for parameter in self.parameters)

    def columns(self, *roles: str) -> list[int]:
        return [column for column, place in enumerate(self.mode.places) if place.role in roles]

    def __str__(self) -> str:
        return term_text(self.filled([Var(p.role + p.type) for p in self.mode.places]))


class CallScope(NamedTuple):
    """Bounds the calls that rules can make: up to `depth` literals, about these examples."""

    types: Sequence[str]
    examples: Sequence[Row]
    depth: int
    untyped: str | None = None
    """For a tree, the type of variables that may hold anything. Arithmetic on one of its atoms
    fails, and as a tree's thresholds read any number, none is `boxed`."""


class AnswerCache:
    """The interpreter's answers, each worked out once.

    `boxes` has the places, of each procedure, whose terms are `boxed` in calls and answers.
    """

    def __init__(
        self, interpreter: Interpreter, procedures: Sequence[Procedure], boxes: Sequence[set[int]]
    ) -> None:
        self._boxes = boxes
        self.merged: set[int] = set()
        """The procedures with answers, such as 1 and 1.0, that were taken for one."""
        self._interpreter = interpreter
        self._procedures = procedures
        self._inputs = [procedure.columns(INPUT) for procedure in procedures]
        self.direct = [
            not own and _is_table_call(interpreter, procedure)
            for procedure, own in zip(procedures, boxes, strict=True)
        ]
        """Whether each procedure only looks up ground facts."""
        self._found: dict[tuple[int, Row, Row, int | None], list[Row]] = {}

    def of(
        self, index: int, inputs: Row, constants: Row = (), limit: int | None = None
    ) -> list[Row]:
        """A row of arguments for each answer to a call. Its `#` places are free unless given."""
        key = index, inputs, constants, limit
        if key not in self._found:
            procedure = self._procedures[index]
            columns = self._inputs[index] + (procedure.columns(CONSTANT) if constants else [])
            given = dict(zip(columns, inputs + constants, strict=True))
            if len(self._found) >= MAX_CALLS:
                raise _too_many_calls(procedure)
            with located(procedure.where):
                self._found[key] = self._prove(index, given, limit)
        return self._found[key]

    def _prove(self, index: int, given: dict[int, Term], limit: int | None) -> list[Row]:
        procedure, boxes = self._procedures[index], self._boxes[index]
        names = procedure.parameters
        result = make("row", *(0 if column in given else name for column, name in enumerate(names)))
        bound = {names[c]: unboxed(term) if c in boxes else term for c, term in given.items()}
        limit = limit if len(given) < len(names) else 1
        answers = self._interpreter.answers(procedure.goal, result, limit, bound)
        if boxes:
            answers = [make("row", *with_boxes(arguments(answer), boxes)) for answer in answers]
        found = dict.fromkeys(answers)
        if len(found) < len(answers) and len(found) < len(set(map(boxed, answers))):
            self.merged.add(index)
        rows = [tuple(map(given.get, range(len(names)), arguments(answer))) for answer in found]
        if not is_ground(*found):
            rows = [row for row in rows if _is_usable(row, procedure)]
        return rows

    def for_bottom(self, index: int, inputs: Row) -> list[Row]:
        """The answers for a bottom clause. With recall `*`, an endless procedure is an error."""
        limit = self._procedures[index].mode.recall or (MAX_RECALL if self.direct[index] else None)
        return self.of(index, inputs, (), limit)[: limit or MAX_RECALL]

    def constants(self, wanted: Sequence[int], scope: CallScope) -> dict[int, list[Row]]:
        """What the `#` places of some procedures hold, when they are called with those free."""
        listed = {index: list(self._procedures[index].listed) for index in wanted}
        columns = {index: self._procedures[index].columns(CONSTANT) for index in wanted}
        asked = [index for index in wanted if columns[index] and not listed[index]]
        for index, rows in self._explore(asked, scope, {}).items():
            listed[index] = list({tuple(row[c] for c in columns[index]): None for row in rows})
        return {index: rows for index, rows in listed.items() if columns[index]}

    def tabulate(self, wanted: Sequence[int], scope: CallScope) -> dict[int, list[Row]]:
        """The answers of some procedures to every call that a rule can make."""
        return self._explore(wanted, scope, self.constants(wanted, scope))

    def _explore(
        self, wanted: Sequence[int], scope: CallScope, constants: dict[int, list[Row]]
    ) -> dict[int, list[Row]]:
        used = self._feeding(wanted)
        tables: dict[int, dict[Row, None]] = {index: {} for index in wanted}
        for example in scope.examples if wanted else ():
            terms: dict[str, dict[Term, None]] = {}
            for type_name, term in zip(scope.types, example, strict=True):
                terms.setdefault(type_name, {})[term] = None
            asked: set[tuple[int, Row]] = set()
            for _ in range(scope.depth):
                calls = [call for call in self._calls(used, terms) if call not in asked]
                asked.update(calls)
                for index, inputs in calls:
                    options = constants.get(index, self._procedures[index].listed or [()])
                    rows = [row for given in options for row in self.of(index, inputs, given)]
                    self._add_outputs(index, rows, terms)
                    tables.get(index, {}).update(dict.fromkeys(rows))
        return {index: list(rows) for index, rows in tables.items()}

    def _feeding(self, wanted: Sequence[int]) -> list[int]:
        """Some procedures, and all whose outputs can reach their inputs."""

        makers: dict[str, list[int]] = {}
        for index, procedure in enumerate(self._procedures):
            for column in procedure.columns(OUTPUT):
                makers.setdefault(procedure.mode.places[column].type, []).append(index)

        def feeders(index: int) -> list[int]:
            places = self._procedures[index].mode.places
            return sorted({i for c in self._inputs[index] for i in makers.get(places[c].type, ())})

        return reachable(wanted, feeders)

    def _calls(
        self, used: Sequence[int], terms: dict[str, dict[Term, None]]
    ) -> Iterable[tuple[int, Row]]:
        for index in used:
            places = self._procedures[index].mode.places
            choices = [terms.get(places[column].type, {}) for column in self._inputs[index]]
            if prod(map(len, choices)) > MAX_CALLS:
                raise _too_many_calls(self._procedures[index])
            yield from ((index, inputs) for inputs in product(*choices))

    def _add_outputs(self, index: int, rows: list[Row], terms: dict[str, dict[Term, None]]) -> None:
        for column, place in enumerate(self._procedures[index].mode.places):
            if place.role == OUTPUT:
                terms.setdefault(place.type, {}).update({row[column]: None for row in rows})


def with_boxes(row: Row, places: Container[int]) -> Row:
    return tuple(boxed(term) if place in places else term for place, term in enumerate(row))


def _too_many_calls(procedure: Procedure) -> ReliftError:
    return ReliftError(f"{procedure} needs over {MAX_CALLS:,} interpreted calls", procedure.where)


def _is_table_call(interpreter: Interpreter, procedure: Procedure) -> bool:
    predicate = interpreter.predicates.get(key_of(procedure.goal))
    nested = [arg for arg in arguments(procedure.goal) if isinstance(arg, Struct)]
    return bool(predicate and predicate.table) and not variables(*nested)


def _is_usable(row: Row, procedure: Procedure) -> bool:
    """Whether an answer has no variables. One in an output place is an error."""
    if variables(*(row[column] for column in procedure.columns(OUTPUT))):
        answer = term_text(procedure.filled(row))
        raise ReliftError(f"{procedure} must bind its outputs, but it answers {answer}")
    return not variables(*row)
