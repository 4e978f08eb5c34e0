"""Matching a lifted action, such as `serve(Machine)`, with ground ones, such as `serve(m1)`."""

from typing import NamedTuple

import numpy as np

from relift.arrays import Ints
from relift.core.actions import Choices
from relift.core.listed import ListedTask
from relift.core.task import Task
from relift.logic.modes import CONSTANT, FIXED, Mode
from relift.logic.query import Bindings
from relift.logic.symbols import decode, encode
from relift.logic.terms import Term, Var, arguments, key_of, make, substitute, variables
from relift.logic.writer import term_text


class Case(NamedTuple):
    """Actions that share their rules: a schema, with a value in each of its `#` places."""

    schema: Mode
    action: Term
    """Such as `serve(Machine)` or `turn(left)`."""

    @property
    def inputs(self) -> dict[Var, str]:
        """The type of each of the action's variables."""
        pairs = zip(arguments(self.action), self.schema.places, strict=True)
        return {arg: place.type for arg, place in pairs if isinstance(arg, Var)}

    def select(self, choices: Choices) -> tuple[Ints, Bindings]:
        """The indices of the choices that are of this case, and their values for its `inputs`."""
        places = matching(self.action, choices)
        lifted = [i for i, arg in enumerate(arguments(self.action), 1) if isinstance(arg, Var)]
        return places, Bindings.of(choices.states[places], choices.actions[places][:, lifted])


def cases_of(task: Task, choices: Choices) -> list[Case]:
    """The cases that occur among some choices, by schema and then by name."""
    cases = []
    for schema in task.vocabulary.schemas:
        _, given = choices.of_schema(schema.name, len(schema.places))
        kept = _constants(schema)
        names = _variables_for(schema)
        actions = [
            make(schema.name, *(decode(row[i]) if kept[i] else names[i] for i in range(len(row))))
            for row in np.unique(given.values * kept, axis=0)
        ]
        cases += [Case(schema, action) for action in sorted(actions, key=term_text)]
    return cases


def all_cases(task: Task, choices: Choices) -> list[Case]:
    """Also those that do not occur among the choices, as far as the task can tell."""
    rows = task.action_rows if isinstance(task, ListedTask) else choices.actions
    schemas = task.vocabulary.schemas
    blanks = [task.codec.rows(s.name, np.zeros((1, 0))) for s in schemas if not any(_constants(s))]
    rows = np.concatenate([rows, *blanks])
    return cases_of(task, Choices(np.zeros(len(rows), np.int64), rows))


def matching(action: Term, choices: Choices) -> Ints:
    """The indices of the choices that have an action's name and constants."""
    places = np.flatnonzero(choices.actions[:, 0] == encode(key_of(action)[0]))
    for column, arg in enumerate(arguments(action), 1):
        if not isinstance(arg, Var):
            places = places[choices.actions[places, column] == encode(arg)]
    return places


def overlap(one: Term, other: Term) -> bool:
    """Whether two actions or features agree in their names, and wherever both have a constant."""
    return key_of(one) == key_of(other) and all(
        a == b or isinstance(a, Var) or isinstance(b, Var)
        for a, b in zip(arguments(one), arguments(other), strict=True)
    )


def anonymous(term: Term) -> Term:
    """The term with `_` for every variable."""
    return substitute(term, dict.fromkeys(variables(term), Var("_")))


def _constants(schema: Mode) -> list[bool]:
    return [place.role in (CONSTANT, FIXED) for place in schema.places]


def _variables_for(schema: Mode) -> list[Var]:
    """A variable for each place, named after its type and numbered where a type repeats."""
    types = [p.type if p.type.isidentifier() and p.type.isascii() else "x" for p in schema.places]
    names = [name[0].upper() + name[1:] for name in types]
    return [
        Var(name if names.count(name) == 1 else f"{name}{names[: i + 1].count(name)}")
        for i, name in enumerate(names)
    ]
