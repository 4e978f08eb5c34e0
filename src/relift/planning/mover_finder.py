"""Finding the operators of a domain that move something from place to place."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from relift.logic.joins import linked
from relift.logic.terms import Term, Var, arguments, make, substitute, variables
from relift.planning.ground_problem import GroundProblem
from relift.planning.movers import FROM, TO, Mover, Way
from relift.planning.operators import Disjunct, Operator, renamed
from relift.tasks.pddl.model import Literal

MIN_COMPLETE_MAP = 7
"""A complete map of so many places is taken to mean that the domain's maps are all complete."""


def find_movers(
    operators: Sequence[Operator], problems: Collection[GroundProblem], goals: Iterable[Literal]
) -> list[Mover]:
    """Operators that move the same things under the same conditions make one mover.

    An operator with side effects counts only if it follows a map, and if other actions or goals
    test its predicate. So `at(From)` to `at(To)` is travel, but `fuel(Old)` to `fuel(New)` is not.
    """
    consulted = {
        need.predicate
        for operator in operators
        for need in operator.precondition.needs
        if need.positive and all(result.literal != need.opposite for result in operator.results)
    }.union(goal.predicate for goal in goals if goal.positive)
    found: dict[tuple[Term, frozenset[Term]], Mover] = {}
    for operator in operators:
        candidates = [
            mover
            for mover in _candidate_movers(operator)
            if mover.is_easy
            or (mover.has_map and mover.name in consulted and _has_one_place(mover, problems))
        ]
        for new in candidates if len(candidates) == 1 else ():
            condition = *(need.goal for need in new.condition.needs), *new.condition.statics
            earlier = [o for o, _ in found if Literal(o).predicate == new.name]
            new.name += f"_No{len(earlier) + 1}" if earlier else ""
            mover = found.setdefault((new.origin, frozenset(condition)), new)
            mover.ways |= new.ways
            mover.is_easy &= new.is_easy
    for mover in found.values():
        is_direct = mover.has_map and mover.is_easy and _is_always_direct(mover, problems)
        mover.is_multi_step = mover.has_map and not is_direct
    return list(found.values())


def _candidate_movers(operator: Operator) -> Iterator[Mover]:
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
    """The mover of one operator that changes the place in `need`.

    A changing precondition about the route, such as `open(To)`, is an obstacle. One that the step
    uses up, such as the fuel at `From`, is not.
    """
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
    return Mover(need.predicate, origin, Disjunct((), needs, statics), {operator: way}, is_easy)


def _has_one_place(mover: Mover, problems: Iterable[GroundProblem]) -> bool:
    """Whether no thing starts in two places, as it would if the predicate marked free cells."""
    things = [list(filter(None, map(mover.thing, problem.start))) for problem in problems]
    return all(len(some) == len(set(some)) for some in things)


def _is_always_direct(mover: Mover, problems: Iterable[GroundProblem]) -> bool:
    """Whether every reachable place is one step away, on maps too large for that to be chance."""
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
    return widest >= MIN_COMPLETE_MAP
