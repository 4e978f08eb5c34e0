"""The option that takes a mover's thing to a place, round obstacles or else through them."""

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
    """It may call any of the `skills`, each of which comes with its initiation set.

    Where steps can be blocked, the option's goal is the place, and rules derive from that:

    | Predicate                    | Meaning                                                   |
    | ---------------------------- | --------------------------------------------------------- |
    | `stepsLeft_p(From, Steps)`   | The distance by steps that can be taken as things stand.  |
    | `stepsAtBest_p(From, Steps)` | The same, if skills remove all the obstacles they can.    |
    | `withinReach_p(From)`        | The thing can get there as things stand.                  |
    """

    def __init__(self, mover: Mover, skills: Mapping[Literal, tuple[Condition, ...]]) -> None:
        self._mover = mover
        self._is_obstructed = mover.is_far and any(way.passage for way in mover.ways.values())
        self._has_skill = not mover.is_easy and skill_pattern(Literal(mover.origin)) in skills
        self._may_enter = tuple(_hopes(mover.entry, skills))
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
        hopeful = aim, mover.about("oneStep", FROM, TO), *self._may_enter
        yield from _distances_to(aim, self._left, steps)
        yield from _distances_to(aim, self._at_best, [hopeful])
        yield Clause(self._near, (aim, mover.origin))
        yield from (Clause(substitute(self._near, {FROM: TO}), (self._near, *s)) for s in steps)

    def _steps(self) -> Iterator[Rule]:
        """A step to the place, or else to one that is nearer."""
        mover = self._mover
        yield from (Rule((mover.origin,), way.action) for way in mover.ways.values())
        if mover.is_far:
            yield from (Rule(self._nearer, _of_next(way.action)) for way in mover.ways.values())

    def _calls(self) -> Iterator[Rule]:
        """Calls of the skill for entering a place: among obstacles, the best that is in reach."""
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


def _hopes(
    needs: Sequence[Literal], skills: Mapping[Literal, tuple[Condition, ...]]
) -> Iterator[Term]:
    """That each need holds, or that some skill can see to it."""
    serials = count(1)
    for need in needs:
        pattern = skill_pattern(need)
        names = dict(zip(variables(pattern.atom), arguments(need.atom), strict=True))
        starts = []
        for start in skills.get(pattern, ()):
            own = {
                v: Var(f"Other_{next(serials)}") for v in variables(*start.body) if v not in names
            }
            starts.append(substitute(conjunction(start.body), own | names))
        if starts or pattern not in skills:
            yield disjunction([need.goal, *starts])


def _distances_to(aim: Term, left: Term, steps: Sequence[tuple[Term, ...]]) -> Iterator[Clause]:
    """Rules that count backwards from the place that is aimed at, so the nearest come first."""
    yield declaration("table", substitute(left, {STEPS: "min"}))
    yield Clause(substitute(left, {FROM: _END, STEPS: 0}), (aim,))
    rest, more = substitute(left, {FROM: TO, STEPS: _FEWER}), make("+", _FEWER, 1)
    yield from (Clause(left, (rest, *step, make("is", STEPS, more))) for step in steps)
