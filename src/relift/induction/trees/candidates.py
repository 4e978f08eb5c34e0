"""What each candidate test of a tree's node says about each of the node's examples.

The conjunction on the path to a node falls into groups that share only the head's variables. A test
depends on nothing but the groups whose variables it uses. Its answers are therefore worked out once
from those groups' bindings, and handed down the tree until one of the groups changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.errors import ReliftError, located
from relift.induction.trees.language import Template, TreeLanguage, numbered
from relift.logic.names import fresh_variables
from relift.logic.query import Bindings
from relift.logic.states import States
from relift.logic.store import FIRST_SYMBOL
from relift.logic.symbols import decode
from relift.logic.terms import Struct, Term, Var, substitute

MAX_BINDINGS = 2_000_000
"""A group is not built on if it has more bindings than this, shared evenly among the examples."""
MIN_BINDINGS = 64
"""One example's share is never less than this."""
MAX_ANSWERS = 500_000_000
"""The most examples times tests in one node."""


class Group(NamedTuple):
    """Literals that are linked by variables other than the head's."""

    literals: tuple[Term, ...]
    variables: tuple[Var, ...]
    types: tuple[str, ...]


@dataclass(frozen=True)
class TreeExamples:
    """Each example is a state and a value for each variable of the head."""

    language: TreeLanguage
    head: Mapping[Var, str]
    """The type of each variable, in the order of the bindings' columns."""
    states: States
    bindings: Bindings
    root: tuple[Group, ...] = ()
    """What is known before a tree's first test."""

    def __len__(self) -> int:
        return len(self.bindings.states)

    def take(self, which: Ints | Bools) -> Self:
        rows = Bindings.of(self.bindings.states[which], self.bindings.values[which])
        return replace(self, bindings=rows)

    def satisfy(self, body: tuple[Term, ...]) -> Bools:
        return self.language.query(body, tuple(self.head)).holds(self.states, self.bindings)


class Candidate(NamedTuple):
    template: Template
    constants: tuple[float, ...] = ()
    sign: int = 1
    """For a measure: 1 to ask whether it is above a threshold, and -1 for below."""


class Answers(NamedTuple):
    """What the candidates that use all of some groups say about each example."""

    groups: tuple[Group, ...]
    tests: list[Candidate]
    holds: Bools
    """For each example (rows) and test."""
    measures: list[Candidate]
    values: Floats
    """For each measure (rows) and example: the most that sign times it is, or minus infinity."""


class Scope(NamedTuple):
    """What the yes branches on the way to a node have established."""

    head: tuple[Var, ...]
    groups: tuple[Group, ...] = ()
    quotas: tuple[tuple[str, int], ...] = ()

    def linkable(self) -> Iterator[tuple[Group, ...]]:
        """The sets of groups that one test may use: none, one or two."""
        for size in range(3):
            yield from combinations(self.groups, size)

    def allows(self, candidate: Candidate) -> bool:
        quotas = (*self.quotas, *candidate.template.quotas)
        return all(quotas.count(quota) <= quota[1] for quota in candidate.template.quotas)

    def refined(
        self, groups: tuple[Group, ...], candidate: Candidate, threshold: float
    ) -> tuple[tuple[Term, ...], tuple[Term, ...], "Scope"]:
        """A node's `test` and `question` for a candidate, and the scope of its yes branch."""
        template, used = candidate.template, _merged(groups)
        taken = (*self.head, *_merged(self.groups).variables)
        new = fresh_variables(len(template.new_types), taken)
        values: dict[Var, Term] = {
            numbered(i): variable for i, variable in enumerate((*self.head, *used.variables, *new))
        }
        values.update(zip(template.constants, map(decode, candidate.constants), strict=True))
        literals = list(template.literals)
        if template.measure is not None:
            sides = (template.measure, decode(candidate.sign * threshold))
            literals.append(Struct(">" if candidate.sign > 0 else "<", sides))
        test = tuple(substitute(literal, values) for literal in literals)
        grown = _merged([used, Group(test, new, template.new_types)])
        kept = tuple(group for group in self.groups if group not in groups)
        after = (*kept, grown) if grown.variables else kept
        return test, grown.literals, Scope(self.head, after, (*self.quotas, *template.quotas))


def answer(examples: TreeExamples, groups: tuple[Group, ...]) -> Answers:
    """Evaluate, on some examples, every candidate test that uses all of these groups."""
    language, states, size = examples.language, examples.states, len(examples)
    signature = (tuple(examples.head.values()), *(group.types for group in groups))
    found = language.refinements(signature)
    has_tests = found.plain or found.measured or found.with_constants
    given = _bindings(examples, _merged(groups)) if has_tests else None
    if given is None:
        return Answers(groups, [], np.empty((size, 0), np.bool_), [], np.empty((0, size)))
    _check_size(size, len(found.plain) + len(found.measured), "use fewer modes or examples")
    tests, holds = list(map(Candidate, found.plain)), [found.plain_pack.table(states, given)]
    summary = found.measured_pack.summary(states, given)
    measures = list(map(Candidate, found.measured))
    least, greatest = [summary.least], [summary.greatest]
    for template, query in found.with_constants:
        solved = query.solutions(states, given)
        constants, columns = _distinct(solved.values[:, : len(template.constants)])
        candidates = [Candidate(template, tuple(row)) for row in constants.tolist()]
        shape = size, len(candidates)
        with located(template.where):
            count = len(tests) + len(measures) + len(candidates)
            _check_size(size, count, "does a # place have a constant for each example?")
        if template.measure is None:
            tests += candidates
            holds.append(np.zeros(shape, np.bool_))
            holds[-1][solved.examples, columns] = True
        else:
            measures += candidates
            numbers = solved.values[:, -1] < FIRST_SYMBOL
            cells, values = (solved.examples[numbers], columns[numbers]), solved.values[numbers, -1]
            least.append(np.full(shape, np.inf))
            greatest.append(np.full(shape, -np.inf))
            np.minimum.at(least[-1], cells, values)
            np.maximum.at(greatest[-1], cells, values)
    low, high = (np.concatenate([part.T for part in parts]) for parts in (least, greatest))
    two_sided = np.flatnonzero((low != high).any(axis=1))
    measures += [measures[row]._replace(sign=-1) for row in two_sided]
    signed = np.ascontiguousarray(np.concatenate([high, -low[two_sided]]))
    return Answers(groups, tests, np.hstack(holds), measures, signed)


def _check_size(examples: int, tests: int, advice: str) -> None:
    if examples * tests > MAX_ANSWERS:
        cause = f"{tests:,} tests of {examples:,} examples pass the limit"
        raise ReliftError(f"{cause} of {MAX_ANSWERS:,} answers; {advice}")


def _bindings(examples: TreeExamples, group: Group) -> Bindings | None:
    """The values of the head's and the group's variables, unless there are too many."""
    if not group.literals:
        return examples.bindings
    head, share = tuple(examples.head), max(MAX_BINDINGS // len(examples), MIN_BINDINGS)
    query = examples.language.query(group.literals, head, (*head, *group.variables))
    found = query.solutions(examples.states, examples.bindings, share + 1)
    return found if np.bincount(found.examples, minlength=1).max() <= share else None


def _merged(groups: Sequence[Group]) -> Group:
    return Group(
        tuple(literal for group in groups for literal in group.literals),
        tuple(variable for group in groups for variable in group.variables),
        tuple(type_name for group in groups for type_name in group.types),
    )


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    """The distinct rows in order of appearance, and each row's place among them."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        values, places = np.unique(column, return_inverse=True)
        keys = keys * len(values) + places
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows[np.sort(first)], np.argsort(np.argsort(first))[places]
