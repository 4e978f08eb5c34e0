"""A database as one state of the logic engine, and the groundings that make a formula true."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import chain, compress, count
from math import prod
from operator import itemgetter

import numpy as np

from relift.arrays import Floats, Ints
from relift.errors import ReliftError
from relift.formats.alchemy.database import Database
from relift.formats.alchemy.formulas import (
    AND,
    BUILT_IN_FUNCTIONS,
    COMPARISONS,
    NOT,
    Constant,
    Formula,
    MlnModel,
    free_variables,
    in_order,
    parts_of,
)
from relift.logic.background import Background
from relift.logic.joins import Agenda
from relift.logic.query import Bindings, Query
from relift.logic.states import States, World
from relift.logic.symbols import encode
from relift.logic.terms import (
    Key,
    Struct,
    Term,
    Var,
    arguments,
    conjunction,
    disjunction,
    key_of,
    make,
    negation,
    variables,
)

MAX_GROUNDINGS = 20_000_000
"""The most true groundings of one family of formulas, and the most counts in a network."""
MAX_TRIALS = 200_000_000
"""The most combinations of the parts of a formula that share no variable."""

_THESE = "this formula, and any that differ from it only in constants,"
_ENGINE_NAMES = {"=": "==", "<=": "=<", "/": "//"}
_OPERATORS = {*COMPARISONS, *BUILT_IN_FUNCTIONS.values()}


Rows = Collection[tuple[Constant, ...]]


def domains_of(model: MlnModel, database: Database) -> dict[str, list[Constant]]:
    """A type holds the constants that either file gives it."""
    members = {kind: set(constants) for kind, constants in model.constants.items()}
    for name, listed in database.items():
        for place, kind in enumerate(model.signatures[name].types):
            members[kind].update(map(itemgetter(place), listed))
    return {kind: in_order(constants) for kind, constants in members.items()}


class Evidence:
    """A database under the closed-world assumption. `more` adds facts of further predicates."""

    def __init__(
        self,
        model: MlnModel,
        database: Database,
        domains: Mapping[str, list[Constant]],
        more: Mapping[Key, Rows],
    ) -> None:
        tables = {(_relation(name), arity): rows for (name, arity), rows in more.items()}
        for name, listed in database.items():
            true = list(compress(listed, listed.values()))
            tables[_relation(name), len(model.signatures[name].types)] = true
        tables |= {(f"type {kind}", 1): list(zip(members)) for kind, members in domains.items()}
        code = cache(encode)
        facts = {key: np.zeros((len(rows), 1 + key[1])) for key, rows in tables.items()}
        for key, rows in tables.items():
            codes = np.fromiter(map(code, chain.from_iterable(rows)), float)
            facts[key][:, 1:] = codes.reshape(len(rows), key[1])
        self._sizes = {name: len(rows) for (name, _), rows in tables.items()}
        self._background = Background(changing=frozenset(facts))
        self._state = States(World(), 1, facts)

    def groundings(
        self,
        formula: Formula,
        types: Mapping[Var, str],
        counted: Sequence[Var],
        shown: Sequence[Term],
    ) -> Floats:
        """For each grounding of `counted` that satisfies a formula, the codes of `shown`."""
        body = _Translator(types, self._sizes).goals(formula, set(), counted, 1)
        outputs = [*shown, *(variable for variable in counted if variable not in shown)]
        return self._solutions(body, [], np.empty((1, 0)), outputs).values[:, : len(shown)]

    def extensions(
        self,
        formula: Formula,
        types: Mapping[Var, str],
        given: Sequence[Var],
        codes: Floats,
        new: Sequence[Var],
    ) -> tuple[Ints, Floats]:
        """The groundings of `new` that satisfy a formula, after the row of `codes` for each."""
        body = _Translator(types, self._sizes).goals(formula, set(given), new, len(codes))
        found = self._solutions(body, given, codes, new)
        return found.examples, found.values

    def values(self, terms: Sequence[Term], given: Sequence[Var], codes: Floats) -> Floats:
        """The codes of some terms for each row of `codes`, or NaN where one has no value."""
        *steps, last = _Translator({}, self._sizes).atom(Struct("terms", tuple(terms)))
        found = self._solutions(steps, given, codes, arguments(last))
        values = np.full((len(codes), len(terms)), np.nan)
        values[found.examples] = found.values
        return values

    def _solutions(
        self, body: Sequence[Term], given: Sequence[Var], codes: Floats, outputs: Sequence[Term]
    ) -> Bindings:
        query = Query(self._background, body, inputs=given, outputs=outputs)
        rows = Bindings.of(np.zeros(len(codes), np.int64), codes)
        found = query.solutions(self._state, rows, limit=MAX_GROUNDINGS + 1)
        if len(found.values) > MAX_GROUNDINGS:
            raise ReliftError(f"{_THESE} have more than the limit of {MAX_GROUNDINGS:,} groundings")
        return found


class _Translator:
    """From formulas to goals. True atoms bind variables; all else is a test on bound ones."""

    def __init__(self, types: Mapping[Var, str], sizes: Mapping[str, int]) -> None:
        self._types = types
        self._sizes = sizes
        self._serial = count()

    def goals(
        self, formula: Formula, bound: set[Var], wanted: Sequence[Var], trials: int
    ) -> list[Term]:
        """Goals with one solution for each satisfying grounding of the wanted variables."""
        parts = parts_of(formula, AND)
        joins = [part for part in parts if isinstance(part, Struct) and _is_plain(part)]
        tests = [part for part in parts if part not in joins]
        goals: list[Term] = []
        bound = set(bound)
        agenda = Agenda(joins, bound, lambda atom, free: len(free) - len(variables(atom)))
        while agenda:  # The atom with the most bound variables comes next.
            name, args = key_of(join := next(agenda.candidates()))[0], arguments(join)
            if bound.isdisjoint(args) and variables(join):
                trials *= self._sizes[_relation(name)]
            goals.append(make(_relation(name), *args))
            bound.update(variables(join))
            agenda.take(bound, variables(join))
        for test in [*sorted(tests, key=lambda t: len(set(free_variables(t)) - bound)), None]:
            new = [v for v in (wanted if test is None else free_variables(test)) if v not in bound]
            generators = [Struct(f"type {self._types[variable]}", (variable,)) for variable in new]
            # An equation gives its last variable a value, whose type is then only checked.
            checks = [generators.pop()] if new and _is_equation(test) else []
            trials *= prod(self._sizes[generator.name] for generator in generators)
            if trials > MAX_TRIALS:
                raise ReliftError(f"{_THESE} need over {MAX_TRIALS:,} groundings to be tried")
            goals += generators
            bound.update(new)
            if checks and isinstance(test, Struct):
                goals += [test, *checks]
            elif test is not None:
                goals.append(self._test(test, bound, trials))
        return goals

    def _test(self, formula: Formula, bound: set[Var], trials: int) -> Term:
        if isinstance(formula, Struct):
            return conjunction(self.atom(formula))
        inner = [conjunction(self.goals(p, bound, formula.bound, trials)) for p in formula.parts]
        if formula.operator == NOT:
            return negation(inner)
        return negation([negation([disjunction(inner)])]) if inner else "fail"

    def atom(self, atom: Struct) -> list[Term]:
        """Goals that compute the atom's functions, and then the atom itself."""
        goals: list[Term] = []
        args = []
        for arg in atom.args:
            if isinstance(arg, Struct):
                *steps, last = self.atom(arg)
                arg = Var(f"value {next(self._serial)}")
                goals += [*steps, make("is", arg, last)]
            args.append(arg)
        if atom.name == "%":  # As in C, a remainder has the sign of the dividend.
            return [*goals, make("-", args[0], make("*", args[1], make("//", *args)))]
        return [*goals, make(_relation(atom.name), *args)]


def _is_equation(formula: Formula | None) -> bool:
    match formula:
        case Struct("=", (left, right)):
            return left != right and not isinstance(left, Struct) and not isinstance(right, Struct)
    return False


def _is_plain(atom: Struct) -> bool:
    return atom.name not in COMPARISONS and not any(isinstance(a, Struct) for a in atom.args)


def _relation(name: str) -> str:
    """The engine's name for an operator or a predicate. A prefix keeps off its built-ins."""
    is_ours = name in _OPERATORS or name.startswith("type ")
    return _ENGINE_NAMES.get(name, name) if is_ours else f"given {name}"
