"""Training problems, grounded so that the shortest plan for any one literal is quick to find."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Ints
from relift.errors import ReliftError
from relift.logic.terms import Term, Var, arguments, key_of
from relift.planning.breadth_first import PARENT, STEP, Bits, StepArrays, search
from relift.planning.operators import Disjunct, LiftedEffect, Operator, renamed
from relift.tasks.pddl.grounding import Grounder, Grounding
from relift.tasks.pddl.model import Effect, Literal, Problem, Schema
from relift.tasks.pddl.task import PddlTask

MAX_INSTANCES = 10_000
"""A problem is too large to search if one schema or predicate has more instances."""
_USUAL_WORDS = 4
"""A state whose bitset is n times this long counts as n states."""


class GroundEffect(NamedTuple):
    """A ground instance of an operator's effect."""

    result: LiftedEffect
    values: Mapping[Var, Term]
    literal: Literal
    conditions: tuple[Literal, ...]


class GroundStep(NamedTuple):
    """A ground instance of an operator."""

    operator: Operator
    values: Mapping[Var, Term]
    needs: tuple[Literal, ...]
    changes: tuple[GroundEffect, ...]


class GroundProblem:
    """One problem's reachable steps, with its atoms numbered for search over bitsets."""

    def __init__(
        self, operators: Sequence[Operator], grounding: Grounding, problem: Problem
    ) -> None:
        self.start = problem.start
        self._kinds = _kinds(problem)
        self.steps = list(_ground_steps(operators, grounding.actions))
        self._numbers = {atom: number for number, atom in enumerate(grounding.atoms)}
        changes = [change for step in self.steps for change in step.changes]
        self._arrays = StepArrays(
            *self._ragged([step.needs for step in self.steps]),
            *self._ragged([[change.literal for change in step.changes] for step in self.steps]),
            *self._ragged([change.conditions for change in changes]),
        )
        self._made = list(dict.fromkeys(change.literal for change in changes))
        self._sizes = np.diff(self._arrays.need_starts)
        self._words = len(self._numbers) // 64 + 1

    def made(self, pattern: Literal) -> list[Literal]:
        """The literals with a pattern's predicate and sign that some step makes true."""
        kind = pattern.predicate, pattern.positive
        return [literal for literal in self._made if (literal.predicate, literal.positive) == kind]

    def plan(
        self, facts: Iterable[Term], goal: Literal, room: int, rng: np.random.Generator
    ) -> tuple[list[GroundStep] | None, int]:
        """A shortest plan, if a search of `room` states finds one, and how many states it took.

        Among plans of one length it favours steps with few preconditions, which give general rules.
        If it runs out of room, it tries again with fewer steps. Each step of the plan keeps only
        the effects that took place.
        """
        if goal.atom not in self._numbers:
            return None, 0
        weight = max(1, self._words // _USUAL_WORDS)
        room = max(2, room // weight)
        holding = {fact for fact in facts if fact in self._numbers}
        states, links = np.empty((room, self._words), np.uint64), np.empty((room, 2), np.int64)
        states[0] = self._bits([self._numbers[fact] for fact in holding])
        spent = 0
        for allowed in self._step_subsets(goal):
            usable, kept = self._relevant(self._code(goal), allowed)
            usable = usable[np.argsort(self._sizes[usable] + rng.random(len(usable)))]
            seen = np.zeros(2 << room.bit_length(), np.int64)
            place = search(self._arrays, usable, kept, self._code(goal), states, links, seen)
            spent += abs(place)
            if place > 0:
                path = []
                while place:
                    path.append(self.steps[links[place, STEP]])
                    place = int(links[place, PARENT])
                return list(_as_taken(path[::-1], holding)), spent * weight
            if spent < room:
                break
        return None, spent * weight

    def _step_subsets(self, goal: Literal) -> Iterator[Bools]:
        """All the steps, and then for each object of the goal, those that use none of its peers.

        For the goal `at(parcel1, town2)`, one subset has no step that names another parcel.
        """
        yield np.ones(len(self.steps), np.bool_)
        for item in arguments(goal.atom):
            peers = {other for other, kind in self._kinds.items() if kind == self._kinds[item]}
            peers.difference_update(arguments(goal.atom))
            if peers:
                yield np.array([peers.isdisjoint(step.values.values()) for step in self.steps])

    def _relevant(self, goal: int, allowed: Bools) -> tuple[Ints, Bits]:
        """Backward relevance: the steps that can help achieve a literal, and their atoms."""
        arrays = self._arrays
        makers = np.repeat(np.arange(len(self.steps)), np.diff(arrays.effect_starts))
        wanted: Bools = np.zeros(2 * len(self._numbers), np.bool_)
        wanted[goal] = True
        usable, known = np.zeros(len(self.steps), np.bool_), 0
        while known < (known := int(wanted.sum())):
            helps = wanted[arrays.effects] & allowed[makers]
            usable[makers[helps]] = True
            matters = (helps | wanted[arrays.effects ^ 1]).repeat(np.diff(arrays.condition_starts))
            wanted[arrays.needs[np.repeat(usable, self._sizes)]] = True
            wanted[arrays.conditions[matters]] = wanted[arrays.conditions[matters] ^ 1] = True
        return np.flatnonzero(usable), self._bits(np.flatnonzero(wanted) // 2)

    def _bits(self, atoms: Ints | list[int]) -> Bits:
        flags = np.zeros(64 * self._words, np.bool_)
        flags[atoms] = True
        return np.packbits(flags, bitorder="little").view("<u8")

    def _code(self, literal: Literal) -> int:
        return 2 * self._numbers.setdefault(literal.atom, len(self._numbers)) + literal.positive

    def _ragged(self, lists: Sequence[Sequence[Literal]]) -> tuple[Ints, Ints]:
        codes = [self._code(literal) for literals in lists for literal in literals]
        return np.cumsum([0, *map(len, lists)]), np.array(codes, np.int64)


def ground_problems(task: PddlTask, operators: Sequence[Operator]) -> dict[int, GroundProblem]:
    """Those of a task's problems that are small enough, by their place in it."""
    schemas = {schema.name: schema for schema in _schemas(operators)}
    grounder = Grounder(replace(task.domain, schemas=schemas), task.vocabulary, MAX_INSTANCES)
    problems, causes = {}, []
    for number in range(len(task.problems)):
        try:
            grounding = grounder.ground(task.starts.take([number]))
        except ReliftError as error:
            causes.append(error.cause)
            continue
        problems[number] = GroundProblem(operators, grounding, task.problems[number])
    if not problems:
        raise ReliftError(f"no problem is small enough to learn skills from: {causes[0]}")
    return problems


def _kinds(problem: Problem) -> dict[Term, set[str]]:
    """The types of each object, and the static predicates that hold of it alone."""
    kinds: dict[Term, set[str]] = defaultdict(set)
    for type_name, items in problem.objects.items():
        for item in items:
            kinds[item].add(f"type {type_name}")
    for fact in problem.static:
        if len(arguments(fact)) == 1:
            kinds[arguments(fact)[0]].add(key_of(fact)[0])
    return kinds


def _schemas(operators: Sequence[Operator]) -> Iterator[Schema]:
    """A schema for each operator, and one for each of its conditional results."""

    def schema(name: str, cases: list[Disjunct], results: Iterable[LiftedEffect]) -> Schema:
        goals = [goal for c in cases for goal in (*(need.goal for need in c.needs), *c.statics)]
        parameters = tuple(variable for case in cases for variable in case.variables)
        effects = tuple(Effect(result.literal) for result in results)
        return Schema(name, parameters, (), tuple(goals), effects, ())

    for number, operator in enumerate(operators):
        certain = [result for result in operator.results if result.is_certain]
        yield schema(f"{operator.name} {number}", [operator.precondition], certain)
        for place, result in enumerate(operator.results):
            if not result.is_certain:
                cases = [operator.precondition, result.condition]
                yield schema(f"{operator.name} {number} {place}", cases, [result])


def _ground_steps(operators: Sequence[Operator], instances: Sequence[Term]) -> Iterator[GroundStep]:
    """The steps behind the instances of the schemas that `_schemas` makes."""
    found: dict[tuple[int, tuple[Term, ...]], list[tuple[int, tuple[Term, ...]]]] = {}
    for instance in instances:
        number, *place = map(int, key_of(instance)[0].split()[1:])
        own, args = len(operators[number].precondition.variables), arguments(instance)
        found.setdefault((number, args[:own]), []).extend((p, args[own:]) for p in place)
    for (number, args), conditional in found.items():
        operator = operators[number]
        values = dict(zip(operator.precondition.variables, args, strict=True))
        changes = [_change(result, values, ()) for result in operator.results if result.is_certain]
        changes += [_change(operator.results[place], values, more) for place, more in conditional]
        changes.sort(key=lambda change: change.literal.positive)
        needs = tuple(renamed(need, values) for need in operator.precondition.needs)
        yield GroundStep(operator, values, needs, tuple(changes))


def _change(result: LiftedEffect, values: dict[Var, Term], more: tuple[Term, ...]) -> GroundEffect:
    values = values | dict(zip(result.condition.variables, more, strict=True))
    conditions = tuple(renamed(need, values) for need in result.condition.needs)
    return GroundEffect(result, values, renamed(result.literal, values), conditions)


def _as_taken(plan: Sequence[GroundStep], facts: set[Term]) -> Iterator[GroundStep]:
    for step in plan:
        made = [
            c for c in step.changes if all((n.atom in facts) == n.positive for n in c.conditions)
        ]
        facts.difference_update(c.literal.atom for c in made if not c.literal.positive)
        facts.update(c.literal.atom for c in made if c.literal.positive)
        yield step._replace(changes=tuple(made))
