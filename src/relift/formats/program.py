"""A Prolog program as background knowledge for the compiled engine.

Facts become tables. A procedure is translated if it can be, and is otherwise tabulated: the
interpreter answers every call that a rule could make of it, and the answers become a table too.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, product

import numpy as np

from relift.errors import ReliftError
from relift.formats.procedures import AnswerCache, CallScope, Procedure, with_boxes
from relift.induction.clauses.bottoms import variants
from relift.logic.background import Background
from relift.logic.goals import BUILT_IN, NEGATIONS
from relift.logic.modes import CONSTANT, INPUT, OUTPUT
from relift.logic.prolog.database import Table
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.prolog.translation import PARTS, Procedural, Translator
from relift.logic.prolog.values import ValueSet, union
from relift.logic.query import Bindings, Pack
from relift.logic.states import States, World
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    arguments,
    disjunction,
    is_ground,
    key_of,
    make,
    matched,
    split_list,
    subterms,
)

CONSTANT_SAMPLE = 20
LONG_LIST = 60


class CompiledProgram:
    """A `background` and one state of facts, which answer every call within a scope."""

    def __init__(
        self, interpreter: Interpreter, procedures: Sequence[Procedure], scope: CallScope
    ) -> None:
        self.procedures = procedures
        self._interpreter = interpreter
        self._boxes: list[set[int]] = [set() for _ in procedures]
        self._plan(scope)
        boxed_types: set[str] = set()
        while scope.untyped is None and self._add_boxes(boxed_types):
            places = {place for place, name in enumerate(scope.types) if name in boxed_types}
            self._plan(scope._replace(examples=[with_boxes(row, places) for row in scope.examples]))
        self.rows = self._scope.examples
        """The examples of the scope, as the answers spell them."""
        self._rules: dict[Key, list[Clause]] = {}
        reads = {key_of(p.goal): self._facts(i) for i, p in enumerate(procedures) if self._facts(i)}
        for translator in self._translations.values():
            self._rules |= translator.rules
            reads |= translator.tables
        reads |= {(f"answers {i}", table.arity): table for i, table in self._answers.items()}
        tables = {key: table for key, table in reads.items() if table}
        tables |= {key: self._parts(key, tables) for key in reads if key not in tables}
        self.background = _background(self._rules, tables)
        self.states = States(World(), 1, {key: table.codes for key, table in tables.items()})

    @cached_property
    def examples(self) -> Bindings:
        """The examples of the scope, as bindings in the one state."""
        values = self._examples.codes[:, 1:]
        return Bindings.of(np.zeros(len(values), np.int64), values)

    def goal(self, index: int, args: Sequence[Term], bound: Sequence[bool]) -> Term:
        """The engine's goal for a procedure. Its `+` and `#` places must be bound."""
        if self.answers.direct[index]:
            return self.procedures[index].filled(args)
        return make(f"answers {index}" if index in self.tabulated else _name(index, bound), *args)

    def respelled(self, literal: Term) -> Term:
        """A tree's literal with its constants as the data writes them: the engine has 2 for 2.0."""
        if key_of(literal) in NEGATIONS:
            return make(key_of(literal)[0], self.respelled(arguments(literal)[0]))
        found: dict[str, Term] = {}
        for index, procedure in enumerate(self.procedures):
            if (given := matched(procedure.goal, literal)) is None:
                continue
            options = [[given[name]] for name in procedure.parameters]
            for column in () if procedure.listed else procedure.columns(CONSTANT):
                if isinstance(term := options[column][0], int):
                    options[column] = self._outputs[index][column].spellings(term)
            found |= {repr(goal): goal for goal in map(procedure.filled, product(*options))}
        return disjunction(list(found.values()) or [literal])

    def named_background(self) -> Background:
        """The background with each procedure under its Prolog name, for a tree's queries.

        A query that leaves a `#` place free gets the constants found in a sample of the examples.
        A predicate with several modes is defined by those with the fewest inputs.
        """
        by_inputs = sorted(enumerate(self.procedures), key=lambda p: len(p[1].columns(INPUT)))
        inputs: dict[Key, list[int]] = {}
        wanted = []
        for index, procedure in by_inputs:
            key, columns = key_of(procedure.goal), procedure.columns(INPUT)
            if not self.answers.direct[index] and key not in BUILT_IN:
                is_widest = inputs.setdefault(key, columns) == columns
                wanted += [index] if is_widest or index in self.tabulated else []
        sample = self._scope.examples[:: -(-len(self._scope.examples) // CONSTANT_SAMPLE)]
        constants = self.answers.constants(wanted, self._scope._replace(examples=sample))
        clauses, lists = [], []
        for index in wanted:
            procedure, name = self.procedures[index], f"constants {index}"
            bound = [place.role != OUTPUT for place in procedure.mode.places]
            listed = make(name, *(procedure.parameters[c] for c in procedure.columns(CONSTANT)))
            body = listed, self.goal(index, procedure.parameters, bound)
            clauses.append(Clause(procedure.goal, body))
            clauses += [Clause(make(name, *row)) for row in constants.get(index, [()])]
            lists.append(key_of(listed))
        static, unfolded = frozenset(lists), frozenset(inputs)
        return Background(tuple(clauses), static=static, unfolded=unfolded, parent=self.background)

    def _add_boxes(self, boxed_types: set[str]) -> bool:
        """Box the places where a learner would take 1 for 1.0, and say whether any is new."""
        before = len(boxed_types), sum(map(len, self._boxes))
        boxed_types.update(name for name, own in self._types.items() if own.is_confused_with(own))
        for index in self.answers.merged:
            places = self.procedures[index].mode.places
            boxed_types.update(place.type for place in places if place.role == OUTPUT)
        for index, procedure in enumerate(self.procedures):
            pairs = zip(procedure.mode.places, self._outputs[index], strict=True)
            for column, (place, own) in enumerate(pairs):
                is_mixed = index in self.answers.merged or own.is_confused_with(own)
                if is_mixed if place.role == CONSTANT else place.type in boxed_types:
                    self._boxes[index].add(column)
        return before != (len(boxed_types), sum(map(len, self._boxes)))

    def _plan(self, scope: CallScope) -> None:
        """Choose how each procedure runs.

        That depends on the values of its types, which grow with each further literal of a rule.
        """
        self._scope = scope
        self._examples = Table(scope.examples, len(scope.types))
        self.answers = AnswerCache(self._interpreter, self.procedures, self._boxes)
        self.tabulated: list[int] = []
        """The procedures that the interpreter answers."""
        self._translations: dict[int, Translator] = {}
        self._answers: dict[int, Table] = {}
        self._inputs: dict[int, list[ValueSet]] = {}
        indexes = range(len(self.procedures))
        self._outputs = {index: self._columns(index) for index in indexes if self._facts(index)}
        self._types = self._values_of_types()
        for _ in range(self._scope.depth + 1):
            if added := [i for i in indexes if i not in self.tabulated and not self._compiles(i)]:
                self.tabulated = sorted(self.tabulated + added)
                for index, rows in self.answers.tabulate(added, self._scope).items():
                    self._translations.pop(index, None)
                    self.answers.direct[index] = False
                    self._answers[index] = Table(rows, len(self.procedures[index].parameters))
                    self._outputs[index] = self._answers[index].values
            earlier, self._types = self._types, self._values_of_types()
            if earlier == self._types:
                break

    def _values_of_types(self) -> dict[str, ValueSet]:
        found: dict[str, list[ValueSet]] = {
            place.type: [] for procedure in self.procedures for place in procedure.mode.places
        }
        for type_name, values in zip(self._scope.types, self._examples.values, strict=True):
            found.setdefault(type_name, []).append(values)
        for index, outputs in self._outputs.items():
            for column in self.procedures[index].columns(OUTPUT):
                found[self.procedures[index].mode.places[column].type].append(outputs[column])
        types = {type_name: union(sets) for type_name, sets in found.items()}
        if (untyped := self._scope.untyped) and untyped in types:
            types[untyped] = types[untyped]._replace(symbols=False)
        return types

    def _facts(self, index: int) -> Table | None:
        """The table that a procedure looks up, if that is all that it does."""
        key = key_of(self.procedures[index].goal)
        return self._interpreter.predicates[key].table if self.answers.direct[index] else None

    def _columns(self, index: int) -> list[ValueSet]:
        """What the table of a direct procedure holds in each of its places."""
        procedure, table = self.procedures[index], self._facts(index)
        assert table
        return [table.values[arguments(procedure.goal).index(p)] for p in procedure.parameters]

    def _given(self, index: int) -> list[ValueSet]:
        """What each place of a procedure may be given, apart from constants taken from answers."""
        procedure = self.procedures[index]
        places = procedure.mode.places
        inputs = [ValueSet() if p.role == CONSTANT else self._types[p.type] for p in places]
        if (
            self._scope.untyped
            and not self._facts(index)
            and key_of(procedure.goal) not in BUILT_IN
        ):
            # A tree calls a predicate by its name, so one mode's rules get the others' inputs.
            for other in (p for p in self.procedures if key_of(p.goal) == key_of(procedure.goal)):
                for column in set(procedure.columns(INPUT)) & set(other.columns(INPUT)):
                    more = self._types[other.mode.places[column].type]
                    inputs[column] = union([inputs[column], more])
        if procedure.listed:
            listed = Table(procedure.listed, len(procedure.listed[0])).values
            for column, values in zip(procedure.columns(CONSTANT), listed, strict=True):
                inputs[column] = values
        return inputs

    def _compiles(self, index: int) -> bool:
        """Whether the engine gives Prolog's answers for the values that the types now have."""
        if self._boxes[index]:
            return False
        procedure, inputs = self.procedures[index], self._given(index)
        if self._inputs.get(index) == inputs:
            return True
        self._inputs[index] = inputs
        if table := self._facts(index):
            given = dict(zip(procedure.parameters, inputs, strict=True))
            args = [given.get(arg) or ValueSet.of([arg]) for arg in arguments(procedure.goal)]  # type: ignore[arg-type]
            pairs = zip(args, table.values, strict=True)
            # Only boxes help where a type itself has both 1 and 1.0.
            return not any(a.is_confused_with(b) and not a.is_confused_with(a) for a, b in pairs)
        try:
            self._translations[index] = self._translate(index, list(inputs))
        except (Procedural, ReliftError, RecursionError):
            return False
        return True

    def _translate(self, index: int, inputs: list[ValueSet]) -> Translator:
        procedure, known = self.procedures[index], self._interpreter.predicates
        names, constants = procedure.parameters, procedure.columns(CONSTANT)
        clause = Clause(make("call", *names), (procedure.goal,))
        if constants and not procedure.listed:
            given = tuple(
                v if c in procedure.columns(INPUT) else None for c, v in enumerate(inputs)
            )
            try:
                answers = Translator(known, "").translate("", clause, given)
                found = [answers[column] for column in constants]
            except Procedural:
                rows = self.answers.constants([index], self._scope)[index]
                found = Table(rows, len(constants)).values
            for column, values in zip(constants, found, strict=True):
                inputs[column] = values
        translator, bodies, outputs = Translator(known, str(index)), [], []
        for args, bound in variants(procedure.mode, names):
            given = tuple(
                v if is_bound else None for v, is_bound in zip(inputs, bound, strict=True)
            )
            outputs.append(translator.translate(_name(index, bound), clause, given))
            bodies.append([make(_name(index, bound), *args)])
        Pack(_background(translator.rules, translator.tables), bodies, names)
        if None in translator.tables.values() and self._has_long_lists:
            raise Procedural
        self._outputs[index] = outputs[0]
        return translator

    @cached_property
    def _has_long_lists(self) -> bool:
        """Each tail of a list is a value in the table of parts, so long ones are interpreted."""
        tables = filter(None, (p.table for p in self._interpreter.predicates.values()))
        terms = (term for table in (self._examples, *tables) for term in table.terms(Struct))
        return any(len(split_list(term)[0]) > LONG_LIST for term in terms)

    def _parts(self, key: Key, tables: dict[Key, Table]) -> Table:
        """The compound terms of one functor in the data and the rules, with their arguments."""
        goals = [goal for rule in chain(*self._rules.values()) for goal in rule.body]
        stated = [(part,) for goal in goals for part in subterms(goal) if is_ground(part)]
        stated += [(term,) for p in self.procedures for row in p.listed for term in row]
        sources = [self._examples, Table(stated, 1), *tables.values()]
        compounds = {id(term): term for table in sources for term in table.terms(Struct)}
        parts = [part for term in compounds.values() for part in subterms(term)]
        shape = key[0].removeprefix(PARTS), key[1] - 1
        found = {part: None for part in parts if type(part) is Struct and key_of(part) == shape}
        return Table([(part, *part.args) for part in found], key[1])


def _name(index: int, bound: Sequence[bool]) -> str:
    return f"procedure {index} {''.join('+' if is_bound else '-' for is_bound in bound)}"


def _background(rules: dict[Key, list[Clause]], tables: Iterable[Key]) -> Background:
    return Background(tuple(chain(*rules.values())), frozenset(tables), unfolded=frozenset(rules))
