"""The grammar of features, over a task's modes.

| Form       | Example, for the action `reboot(C)`                                         |
| ---------- | --------------------------------------------------------------------------- |
| Atom       | `running(C)`, `load(C)`, `room`                                             |
| Aggregate  | Whether there is, or the number of, D with `connected(C, D), \\+ running(D)`. |
|            | The least, greatest or mean `load(D)` with `connected(C, D)`.               |
| Difference | `x(C) - x(server)`, `load(C) - speed(C)`                                    |
| Ratio      | `load(C) / speed(C)`                                                        |
| Sign       | `x(C) - x(server) > 0`                                                      |
| Rank       | `load(C)`, from 0 for the least among the legal actions to 1                |
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice, product, zip_longest
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats
from relift.core.task import Task
from relift.errors import ReliftError
from relift.logic.feature import STATE, Feature
from relift.logic.modes import CONSTANT, FIXED, OUTPUT, Mode
from relift.logic.names import placeholders, variable_for
from relift.logic.query import Query
from relift.logic.states import States
from relift.logic.symbols import decode
from relift.logic.terms import Term, Var, arguments, conjunction, key_of, make, negation, variables

MAX_NEW_VARIABLES = 2
MAX_AGGREGATES, MAX_OF_A_FORM = 400, 60
"""The most aggregates, and features of each later form, for the state or for one action."""
MAX_FILLINGS = 2000
"""The most ways to fill one mode that are tried."""

Types = dict[Var, str]
_RESULT, _COUNT, _NUMBER = Var("Result"), Var("Count"), Var("Number")


class _Filled(NamedTuple):
    """A mode with its arguments."""

    term: Term
    numeric: bool
    new: Types
    """The variables that it introduces."""


class Grammar:
    """The constants that features may name are those that some sample `states` show."""

    def __init__(self, task: Task, states: States) -> None:
        self._vocabulary = task.vocabulary
        self._modes = [own for mode in task.basic_modes for own in self._grounded(mode, states)]
        self.actions: dict[Term, Types] = {STATE: {}}
        """The state, and each action that has objects, with the types of those."""
        for schema in task.vocabulary.schemas:
            every: Types = {}
            for place in schema.places:
                every[variable_for(place.type, every)] = place.type
            places = zip(every, schema.places, strict=True)
            if objects := {v: p.type for v, p in places if p.role not in (CONSTANT, FIXED)}:
                self.actions[make(schema.name, *every)] = objects

    def atoms(self, action: Term) -> list[Feature]:
        inputs = self.actions[action]
        return [
            Feature(action, (), term) if numeric else Feature(action, (term,))
            for term, numeric, _ in self._fill(inputs, action, 0)
            if not inputs or variables(term)
        ]

    def compounds(self, action: Term, measure: Callable[[list[Feature]], Floats]) -> list[Feature]:
        """All but the atoms. Those that mean the same at every size, and the simplest, come first.

        `measure` gives a column of sample values for each feature, which shows what it is worth
        combining: a sign needs values on both sides of 0, and a ratio a positive divisor.
        """

        def graded(features: Iterable[Feature], most: int) -> dict[Feature, Floats]:
            """The first so many that take more than two values, with those values in order."""
            listed = list(islice(features, most))
            values = (np.unique(column[np.isfinite(column)]) for column in measure(listed).T)
            return {f: own for f, own in zip(listed, values, strict=True) if len(own) > 2}

        aggregates = list(islice(self._aggregates(action), MAX_AGGREGATES))
        atoms = graded(self.atoms(action), MAX_OF_A_FORM)
        totals = graded(aggregates, MAX_AGGREGATES)
        shared = [] if action == STATE else [f for f in self.atoms(STATE) if not f.is_test]
        pairs = [*combinations(atoms, 2), *product(atoms, shared[:MAX_OF_A_FORM])]
        one_function = [(a, b) for a, b in pairs if key_of(a.value) == key_of(b.value)]
        one_object = [(a, b) for a, b in pairs if arguments(a.value) == arguments(b.value)]
        offsets = graded((_combined("-", *pair) for pair in one_function), MAX_OF_A_FORM)
        gaps = graded((_combined("-", *pair) for pair in one_object), MAX_OF_A_FORM)
        ratios = [_combined("/", a, b) for a, b in one_object if atoms[b][0] > 0]

        def signs(numbers: dict[Feature, Floats]) -> list[Feature]:
            signed = (f for f, values in numbers.items() if values[0] < 0 < values[-1])
            return [
                Feature(action, (*f.goals, make(op, f.value, 0))) for f in signed for op in "><"
            ]

        def ranks(numbers: Iterable[Feature]) -> list[Feature]:
            return [f._replace(ranked=True) for f in numbers if action != STATE]

        nearness = [f._replace(value=make("abs", f.value)) for f in offsets]
        later = [signs(offsets), [*offsets], ranks([*nearness, *ratios, *totals]), signs(totals)]
        in_turn = zip_longest(aggregates, *(form[:MAX_OF_A_FORM] for form in later))
        last = [*signs(gaps), *ranks(gaps), *ratios][:MAX_OF_A_FORM]
        return [*ranks(atoms), *signs(atoms), *filter(None, chain(*in_turn)), *last]

    def _aggregates(self, action: Term) -> Iterator[Feature]:
        """Those over one literal, and then those over a predicate and a further literal."""
        inputs = self.actions[action]
        links = [own for own in self._fill(inputs, action, MAX_NEW_VARIABLES) if own.new]
        singles = (((), link) for link in links)
        pairs = (
            ((link.term,), last)
            for link in links
            if not link.numeric
            for last in self._fill(inputs | link.new, action, MAX_NEW_VARIABLES - len(link.new))
            if last.term != link.term and link.new.keys() & variables(last.term)
        )
        for first, last in chain(singles, pairs):
            if not inputs or inputs.keys() & variables(*first, last.term):
                yield from _aggregated(action, first, last)

    def _fill(self, known: Types, action: Term, room: int) -> Iterator[_Filled]:
        """Each way to fill a mode with distinct variables, of which up to `room` are new."""
        is_a = self._vocabulary.is_a
        for mode in self._modes:
            options: list[list[Term | None]] = []
            for role, wanted, value in mode.places:
                fitting = [v for v, own in known.items() if is_a(own, wanted) or is_a(wanted, own)]
                options.append([value] if role == FIXED else [*fitting, *[None] * (role == OUTPUT)])
            for picks in islice(product(*options), MAX_FILLINGS):
                old = [pick for pick in picks if isinstance(pick, Var)]
                if picks.count(None) <= room and len(set(old)) == len(old):
                    new: Types = {}
                    args = []
                    for pick, place in zip(picks, mode.places, strict=True):
                        if pick is None:
                            pick = variable_for(place.type, [*variables(action), *known, *new])
                            new[pick] = place.type
                        args.append(pick)
                    yield _Filled(make(mode.name, *args), mode.numeric, new)

    def _grounded(self, mode: Mode, states: States) -> list[Mode]:
        """The mode with each choice of constants for its `#` places."""
        background, args = self._vocabulary.background, placeholders(mode.key[1])
        places = dict(zip(args, mode.places, strict=False))
        if not (constants := [v for v, place in places.items() if place.role == CONSTANT]):
            return [mode]
        fixed = {v: place.value for v, place in places.items() if place.role == FIXED}
        types = (make(places[v].type, v) for v in constants)
        body = [goal for goal in types if key_of(goal) in background.predicates]
        body.append(make(mode.name, *(fixed.get(v, v) for v in args)))
        modes = []
        with suppress(ReliftError):  # Rules that need their inputs cannot list their constants.
            found = Query(background, body, outputs=constants).solutions(states).values
            for row in sorted(
                (list(map(decode, row)) for row in np.unique(found, axis=0)), key=str
            ):
                pairs = zip(constants, row, strict=True)
                filled = {v: places[v]._replace(role=FIXED, value=value) for v, value in pairs}
                modes.append(mode._replace(places=tuple((places | filled).values())))
        return modes


def _aggregated(action: Term, first: tuple[Term, ...], last: _Filled) -> Iterator[Feature]:
    def over(kind: Term, goals: Sequence[Term], result: Var) -> Term:
        return make("aggregate_all", kind, conjunction(goals), result)

    if last.numeric:
        goals = (*first, make(key_of(last.term)[0], *arguments(last.term), _NUMBER))
        least, most, total = (over(make(k, _NUMBER), goals, _RESULT) for k in ("min", "max", "sum"))
        yield Feature(action, (least,), _RESULT)
        yield Feature(action, (most,), _RESULT)
        yield Feature(action, (total, over("count", goals, _COUNT)), make("/", _RESULT, _COUNT))
        yield Feature(action, (total,), _RESULT)
        return
    for goals in [(*first, last.term), (*first, negation([last.term]))][: 1 + len(first)]:
        yield Feature(action, goals)
        yield Feature(action, (over("count", goals, _COUNT),), _COUNT)


def _combined(operator: str, one: Feature, other: Feature) -> Feature:
    return Feature(one.action, (), make(operator, one.value, other.value))
