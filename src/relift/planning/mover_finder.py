"""Telling which of a domain's operators are ways to travel."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from relift.logic.joins import linked
from relift.logic.terms import Term, Var, arguments, make, substitute, variables
from relift.planning.movers import FROM, TO, Mover, Way
from relift.planning.operators import Case, Operator, renamed
from relift.planning.small import SmallProblem
from relift.tasks.pddl.model import Literal

TELLING_MAP = 7
"""So many places that are all next to each other are taken to be so by design."""


def find_movers(
    operators: Sequence[Operator], problems: Collection[SmallProblem], goals: Iterable[Literal]
) -> list[Mover]:
    """Operators that move the same things under the same conditions make one mover.

    One that does more than move, by using fuel say, counts only if it follows a map and if other
    actions or goals ask where it is. That tells a place from a counter.
    """
    consulted = {
        need.predicate
        for operator in operators
        for need in operator.precondition.needs
        if need.positive and all(result.literal != need.opposite for result in operator.results)
    }.union(goal.predicate for goal in goals if goal.positive)
    found: dict[tuple[Term, frozenset[Term]], Mover] = {}
    for operator in operators:
        readings = [
            mover
            for mover in _readings(operator)
            if mover.is_easy
            or (mover.has_map and mover.name in consulted and _has_one_place(mover, problems))
        ]
        for new in readings if len(readings) == 1 else ():
            condition = *(need.goal for need in new.condition.needs), *new.condition.statics
            earlier = [o for o, _ in found if Literal(o).predicate == new.name]
            new.name += f"_No{len(earlier) + 1}" if earlier else ""
            mover = found.setdefault((new.origin, frozenset(condition)), new)
            mover.ways |= new.ways
            mover.is_easy &= new.is_easy
    for mover in found.values():
        mover.is_far = mover.has_map and not (mover.is_easy and _is_always_direct(mover, problems))
    return list(found.values())


def _readings(operator: Operator) -> Iterator[Mover]:
    """A mover for each fact that the operator replaces by one that differs in a single place."""
    case = operator.precondition
    certain = [result.literal for result in operator.results if result.is_certain]
    for need in case.needs:
        old = variables(need.atom)
        if need.positive and need.opposite in certain and arguments(need.atom) == old:
            for source, target in ((a, b) for a in old for b in case.variables if b not in old):
                if Literal(substitute(need.atom, {source: target})) in certain:
                    others = dict.fromkeys(v for v in (*old, *case.variables) if v != source)
                    del others[target]
                    names = {v: Var(f"X{n if n > 1 else ''}") for n, v in enumerate(others, 1)}
                    yield _mover(operator, need, names | {source: FROM, target: TO})


def _mover(operator: Operator, need: Literal, names: dict[Var, Var]) -> Mover:
    """What a step needs on its route is an obstacle, unless it is a supply that the step spends."""
    case, origin = operator.precondition.renamed(names), substitute(need.atom, names)
    things = set(variables(origin)) - {FROM}
    apart = make("\\==", FROM, TO), make("\\==", TO, FROM)
    route = linked([goal for goal in case.statics if goal not in apart], {FROM, TO}, things)
    implied = Literal(origin), Literal(substitute(origin, {FROM: TO}), False)
    needs = tuple(other for other in case.needs if other not in implied)
    statics = tuple(goal for goal in case.statics if goal not in (*route, *apart))
    on_route = {FROM, TO, *variables(*route)} - things
    is_clear = on_route.isdisjoint(variables(*(other.atom for other in needs)))
    made = [renamed(result.literal, names) for result in operator.results]
    obstacles = [n.atom for n in needs if n.opposite not in made or TO in arguments(n.atom)]
    is_obstructed = not on_route.isdisjoint(variables(*obstacles))
    passage = (*(other.goal for other in needs), *statics) if is_obstructed else ()
    is_easy = is_clear and all(
        result.is_certain and (result.literal.positive or result.literal == need.opposite)
        for result in operator.results
    )
    if not is_easy:
        needs, statics = (), tuple(goal for goal in statics if things.issuperset(variables(goal)))
    way = Way(names, substitute(operator.action, names), tuple(route), passage)
    return Mover(need.predicate, origin, Case((), needs, statics), {operator: way}, is_easy)


def _has_one_place(mover: Mover, problems: Iterable[SmallProblem]) -> bool:
    """Whether no thing starts in two places, as it would if the predicate marked free cells."""
    things = [list(filter(None, map(mover.thing, problem.start))) for problem in problems]
    return all(len(some) == len(set(some)) for some in things)


def _is_always_direct(mover: Mover, problems: Iterable[SmallProblem]) -> bool:
    """Whether one step reaches all that several do, on maps too large for that to be chance."""
    widest = 0
    for problem in problems:
        neighbours: dict[Term, set[Term]] = {}
        for step in problem.steps:
            if step.operator in mover.ways:
                values = mover.values(step)
                origin = substitute(mover.origin, values)
                neighbours.setdefault(origin, {origin}).add(substitute(mover.target, values))
        for near in neighbours.values():
            widest = max(widest, len(near))
            if not all(neighbours.get(other, near) <= near for other in near):
                return False
    return widest >= TELLING_MAP
