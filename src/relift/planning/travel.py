"""The travel option, `goTo_p`: it goes round obstacles, or has other skills remove them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from relift.core.options.model import Condition, Option, Rule
from relift.logic.terms import (
    Clause,
    Term,
    Var,
    arguments,
    conjunction,
    declaration,
    disjunction,
    make,
    negation,
    substitute,
    variables,
)
from relift.planning.movers import FROM, STEPS, TO, Mover
from relift.planning.stages import skill_call, skill_pattern
from relift.tasks.pddl.model import Literal

_NEXT, _FEWER, _END = Var("Next"), Var("Fewer"), Var("End")


class Travel:
    """Builds one mover's option. It may call the `skills`, which come with their initiation sets.

    Where steps can be blocked, the destination is the option's goal, and these are derived from it:

    | Predicate                    | Meaning                                                   |
    | ---------------------------- | --------------------------------------------------------- |
    | `stepsLeft_p(From, Steps)`   | The distance by steps that can be taken as things stand.  |
    | `stepsAtBest_p(From, Steps)` | The same, if skills remove all the obstacles they can.    |
    | `withinReach_p(From)`        | The thing can get there as things stand.                  |
    """

    def __init__(self, mover: Mover, skills: Mapping[Literal, tuple[Condition, ...]]) -> None:
        self._mover = mover
        can_be_blocked = any(way.passage for way in mover.ways.values())
        self._is_obstructed = mover.is_multi_step and can_be_blocked
        self._has_skill = not mover.is_easy and skill_pattern(Literal(mover.origin)) in skills
        self._may_enter = tuple(_achievable(mover.entry, skills))
        self._left = make(f"stepsLeft_{mover.name}", FROM, STEPS)
        self._at_best = make(f"stepsAtBest_{mover.name}", FROM, STEPS)
        self._near = make(f"withinReach_{mover.name}", FROM)

    def option(self) -> Option:
        mover = self._mover
        needs = [need.goal for need in mover.condition.needs if need.positive]
        start = mover.origin, *needs, *mover.condition.statics, *mover.reach, *self._may_enter
        ends, goal = (Condition((mover.target,)),), mover.target if self._is_obstructed else None
        rules = *self._steps(), *(self._calls() if self._has_skill else ())
        return Option(mover.call, rules, ends, (Condition(start),), goal)

    def background(self) -> Iterator[Clause]:
        if not self._is_obstructed:
            return
        mover = self._mover
        aim = substitute(Literal(mover.origin).wanted, {FROM: _END})
        steps = [(aim, *way.route, *way.passage) for way in mover.ways.values()]
        optimistic = aim, mover.about("oneStep", FROM, TO), *self._may_enter
        yield from _distances_to(aim, self._left, steps)
        yield from _distances_to(aim, self._at_best, [optimistic])
        yield Clause(self._near, (aim, mover.origin))
        yield from (Clause(substitute(self._near, {FROM: TO}), (self._near, *s)) for s in steps)

    def _steps(self) -> Iterator[Rule]:
        """Rules that step to the destination, or else to a place that is nearer to it."""
        mover = self._mover
        yield from (Rule((mover.origin,), way.action) for way in mover.ways.values())
        if mover.is_multi_step:
            yield from (Rule(self._nearer, _of_next(way.action)) for way in mover.ways.values())

    def _calls(self) -> Iterator[Rule]:
        """Rules that call the skill for entering a blocked place: the best one within reach."""
        mover, enter = self._mover, skill_call(Literal(self._mover.target))
        if self._is_obstructed:
            best, near = (substitute(goal, {FROM: _NEXT}) for goal in (self._at_best, self._near))
            edge = best, negation([near]), mover.about("oneStep", FROM, _NEXT), self._near
            yield Rule((*edge, *map(_of_next, self._may_enter)), _of_next(enter))
        else:
            yield Rule((mover.origin, mover.about("oneStep", FROM, TO)), enter)
            yield Rule(self._nearer, _of_next(enter))

    @property
    def _nearer(self) -> tuple[Term, ...]:
        mover = self._mover
        left = self._left if self._is_obstructed else mover.distance
        rest = substitute(left, {FROM: _NEXT, STEPS: _FEWER})
        step = mover.about("oneStep", FROM, _NEXT)
        return mover.origin, left, step, rest, make("<", _FEWER, STEPS)


def _of_next(term: Term) -> Term:
    return substitute(term, {TO: _NEXT})


def _achievable(
    needs: Sequence[Literal], skills: Mapping[Literal, tuple[Condition, ...]]
) -> Iterator[Term]:
    """For each need, a goal that holds if the need does, or if its skill can start."""
    serials = count(1)
    for need in needs:
        pattern = skill_pattern(need)
        names = dict(zip(variables(pattern.atom), arguments(need.atom), strict=True))
        starts = []
        for start in skills.get(pattern, ()):
            local = [variable for variable in variables(*start.body) if variable not in names]
            own = {variable: Var(f"Other_{next(serials)}") for variable in local}
            starts.append(substitute(conjunction(start.body), own | names))
        if starts or pattern not in skills:
            yield disjunction([need.goal, *starts])


def _distances_to(aim: Term, left: Term, steps: Sequence[tuple[Term, ...]]) -> Iterator[Clause]:
    """Rules for each place's distance to the destination, counted back from there."""
    yield declaration("table", substitute(left, {STEPS: "min"}))
    yield Clause(substitute(left, {FROM: _END, STEPS: 0}), (aim,))
    rest, more = substitute(left, {FROM: TO, STEPS: _FEWER}), make("+", _FEWER, 1)
    yield from (Clause(left, (rest, *step, make("is", STEPS, more))) for step in steps)
