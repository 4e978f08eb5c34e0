"""A Prolog program as background knowledge for the compiled engine.

Facts become tables. A procedure is translated if it can be, and is otherwise tabulated: the
interpreter answers every call that a rule could make of it, and the answers become a table too.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from relift.errors import ReliftError
from relift.formats.procedures import AnswerCache, CallScope, Procedure
from relift.induction.clauses.bottoms import variants
from relift.logic.background import Background
from relift.logic.goals import BUILT_IN
from relift.logic.modes import CONSTANT, INPUT, OUTPUT
from relift.logic.prolog.database import Table
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.prolog.translation import INTEGER, PARTS, WHOLE_FLOAT, Procedural, Translator
from relift.logic.query import Bindings, Pack
from relift.logic.states import States, World
from relift.logic.symbols import encode
from relift.logic.terms import (
    Clause,
    Key,
    Struct,
    Term,
    key_of,
    make,
    split_list,
    subterms,
    variables,
)

CONSTANT_SAMPLE = 20
LONG_LIST = 60


class CompiledProgram:
    """A `background` and one state of facts, which answer every call within a scope."""

    def __init__(
        self, interpreter: Interpreter, procedures: Sequence[Procedure], scope: CallScope
    ) -> None:
        self._scope = scope
        self._examples = Table(scope.examples, len(scope.types))
        self.procedures = procedures
        self.answers = AnswerCache(interpreter, procedures)
        self._interpreter = interpreter
        self._rules: dict[Key, list[Clause]] = {}
        self._reads: dict[Key, None] = {}
        self.tabulated = [index for index in range(len(procedures)) if not self._translate(index)]
        """The procedures that the interpreter answers."""
        known = interpreter.predicates
        self._given = {k: table for k in self._reads if k in known and (table := known[k].table)}
        tables = dict(self._given)
        for index, rows in self.answers.tabulate(self.tabulated, scope).items():
            arity = len(procedures[index].parameters)
            tables[f"answers {index}", arity] = Table(rows, arity)
        tables |= {key: self._about_terms(key, tables) for key in self._reads if key not in tables}
        self.background = _background(self._rules, tables)
        self.states = States(World(), 1, {key: table.codes for key, table in tables.items()})

    @cached_property
    def examples(self) -> Bindings:
        """The examples of the scope, as bindings in the one state."""
        values = self._examples.codes[:, 1:]
        return Bindings.of(np.zeros(len(values), np.int64), values)

    def with_equal_numbers(self) -> list[Key]:
        """The predicates with numbers, such as 1 and 1.0, that are one value to the engine."""
        return [key for key, table in self._given.items() if _has_alike_numbers(table)]

    def goal(self, index: int, args: Sequence[Term], bound: Sequence[bool]) -> Term:
        """The engine's goal for a procedure. Its `+` and `#` places must be bound."""
        if self.answers.direct[index]:
            return self.procedures[index].filled(args)
        return make(f"answers {index}" if index in self.tabulated else _name(index, bound), *args)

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

    def _translate(self, index: int) -> bool:
        procedure = self.procedures[index]
        if self.answers.direct[index]:
            self._reads[key_of(procedure.goal)] = None
            return True
        translator, inputs = Translator(self._interpreter.predicates), procedure.parameters
        clause, bodies = Clause(make("call", *inputs), (procedure.goal,)), []
        try:
            for args, bound in variants(procedure.mode, inputs):
                translator.define(_name(index, bound), [clause], bound)
                bodies.append([make(_name(index, bound), *args)])
            Pack(_background(translator.rules, translator.tables), bodies, inputs)
        except (Procedural, ReliftError, RecursionError):
            return False
        if any(name.startswith(PARTS) for name, _ in translator.tables) and self._has_long_lists:
            return False
        self._rules |= translator.rules
        self._reads |= translator.tables
        return True

    @cached_property
    def _has_long_lists(self) -> bool:
        """Each tail of a list is a value in the table of parts, so long ones are interpreted."""
        tables = filter(None, (p.table for p in self._interpreter.predicates.values()))
        terms = (term for table in (self._examples, *tables) for term in table.terms(Struct))
        return any(len(split_list(term)[0]) > LONG_LIST for term in terms)

    def _about_terms(self, key: Key, tables: dict[Key, Table]) -> Table:
        """A helper table for translated rules: compound terms with their parts, or numbers."""
        goals = [goal for rule in chain(*self._rules.values()) for goal in rule.body]
        stated = [(part,) for goal in goals for part in subterms(goal) if not variables(part)]
        stated += [(term,) for p in self.procedures for row in p.listed for term in row]
        sources = [self._examples, Table(stated, 1), *tables.values()]
        compounds = {id(term): term for table in sources for term in table.terms(Struct)}
        parts = [part for term in compounds.values() for part in subterms(term)]
        if kind := {INTEGER: int, WHOLE_FLOAT: float}.get(key):
            numbers = [number for table in sources for number in table.terms(kind)]
            numbers += [part for part in parts if type(part) is kind]
            return Table([(number,) for number in dict.fromkeys(numbers)], 1)
        shape = key[0].removeprefix(PARTS), key[1] - 1
        found = {part: None for part in parts if type(part) is Struct and key_of(part) == shape}
        return Table([(part, *part.args) for part in found], key[1])


def _name(index: int, bound: Sequence[bool]) -> str:
    return f"procedure {index} {''.join('+' if is_bound else '-' for is_bound in bound)}"


def _background(rules: dict[Key, list[Clause]], tables: Iterable[Key]) -> Background:
    return Background(tuple(chain(*rules.values())), frozenset(tables), unfolded=frozenset(rules))


def _has_alike_numbers(table: Table) -> bool:
    for column, kinds in zip(table.columns, table.kinds, strict=True):
        if int in kinds:
            typed = set(zip(map(type, column), column, strict=True))
            numbers = [number for kind, number in typed if kind in (int, float)]
            if len(set(map(encode, numbers))) < len(numbers):
                return True
    return False
