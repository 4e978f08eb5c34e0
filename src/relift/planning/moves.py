"""A ground plan as moves that have fresh variables, with each run of travel as one move.

Travel is put off until an action needs it. An action that finds its thing already in place still
gets a move of no length before it, so that the rule which follows fits any starting place. A step
that gets a thing out of the way has none, since there is no sense in going there first.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from relift.logic.terms import Term, Var, arguments, substitute, variables
from relift.planning.movers import FROM, TO, Mover
from relift.planning.operators import Case, Result, renamed
from relift.planning.small import SmallProblem, Step
from relift.tasks.pddl.model import Literal


class Move(NamedTuple):
    """An action, or a call of a mover's option, whose first need is then its origin."""

    action: Term
    condition: Case
    results: tuple[Result, ...]
    mover: Mover | None = None
    names: Mapping[Var, Var] = {}
    """The fresh variable that stands for each of the mover's own."""


class Trace(NamedTuple):
    """How one literal was achieved from some facts of one problem."""

    problem: int
    facts: frozenset[Term]
    goal: Literal
    moves: tuple[Move, ...]
    values: Mapping[Var, Term]
    """The object that each variable of the moves stood for."""


class _Run(NamedTuple):
    mover: Mover
    values: dict[Var, Term]

    @property
    def arrival(self) -> Term:
        return substitute(self.mover.target, self.values)

    @property
    def thing(self) -> Term | None:
        return self.mover.thing(self.arrival)


class Tracer:
    """Turns the plans of one problem into traces."""

    def __init__(self, number: int, problem: SmallProblem, movers: Sequence[Mover]) -> None:
        self._number = number
        self._movers = {operator: mover for mover in movers for operator in mover.ways}
        self._unhindered = [mover for mover in movers if not mover.condition.needs]
        self._things = {(run.mover, run.thing) for run in map(self._run, problem.steps) if run}

    def trace(self, facts: frozenset[Term], goal: Literal, plan: Sequence[Step]) -> Trace:
        lifter = _Lifter()
        parts = self._regrouped(self._essentials(plan, goal))
        moves = [lifter.travel(p) if isinstance(p, _Run) else lifter.act(p) for p in parts]
        return Trace(self._number, facts, goal, tuple(moves), lifter.values)

    def _run(self, step: Step) -> _Run | None:
        mover = self._movers.get(step.operator)
        return _Run(mover, mover.values(step)) if mover else None

    def _essentials(self, plan: Sequence[Step], goal: Literal) -> list[Step | _Run]:
        """The plan with each step of mere travel as a run, and without what only served those.

        A mover's step stays an action if something else needs one of its other effects. So does
        the last step to a place that takes skill to enter, since that is the skill being learned.
        Giving back what the same thing took away in passing is not such an effect.
        """
        wanted: dict[Literal, Term | None] = {goal: None}
        """Each need, with the thing that is moved by the step that has it."""
        parts: list[Step | _Run] = []
        for place, step in reversed(list(enumerate(plan))):
            run = self._run(step)
            made = {c.literal: wanted.pop(c.literal) for c in step.changes if c.literal in wanted}
            if run and not run.mover.is_easy:
                taken = self._taken_away(plan[:place], run.thing)
                wanted.update({need: made.pop(need) for need in list(made) if need in taken})
            if not made:
                continue
            if run and (parts or run.mover.is_easy):
                made.pop(Literal(run.arrival), None)
                if all(thing == run.thing for thing in made.values()):
                    needs = Literal(run.mover.origin), *run.mover.condition.needs
                    wanted.update({renamed(need, run.values): None for need in needs})
                    parts.append(run)
                    continue
            conditions = [need for change in step.changes for need in change.conditions]
            wanted.update(dict.fromkeys([*step.needs, *conditions], run and run.thing))
            parts.append(step)
        return parts[::-1]

    def _taken_away(self, steps: Sequence[Step], thing: Term | None) -> set[Literal]:
        """What the travel of one thing undid, apart from its own place."""
        own = [(step, run) for step in steps if (run := self._run(step)) and run.thing == thing]
        changes = [(change.literal, run) for step, run in own for change in step.changes]
        return {literal.opposite for literal, run in changes if not run.mover.thing(literal.atom)}

    def _regrouped(self, parts: Sequence[Step | _Run]) -> Iterator[Step | _Run]:
        waiting: list[_Run] = []
        for part in parts:
            if isinstance(part, _Run):
                for earlier in [
                    w for w in waiting if (w.mover, w.thing) == (part.mover, part.thing)
                ]:
                    waiting.remove(earlier)
                    part.values[FROM] = earlier.values[FROM]
                waiting.append(part)
                continue
            due = [run for run in waiting if run.mover.condition.needs or _serves(run, part)]
            waiting = [run for run in waiting if run not in due]
            yield from due
            placed = [run.arrival for run in due]
            if part is not parts[-1] and (own := self._run(part)) and not own.mover.is_easy:
                placed.append(substitute(own.mover.origin, own.values))
            for need in part.needs:
                if need.positive and need.atom not in placed:
                    yield from self._standing(need.atom)
            yield part
        yield from waiting

    def _standing(self, atom: Term) -> list[_Run]:
        """A run of no length, if the atom says where some movable thing is."""
        for mover in self._unhindered:
            if (mover, mover.thing(atom)) in self._things:
                values = dict(zip(variables(mover.target), arguments(atom), strict=True))
                return [_Run(mover, {**values, FROM: values[TO]})]
        return []


class _Lifter:
    """Makes moves that share no variable, and records what each variable stood for."""

    def __init__(self) -> None:
        self.values: dict[Var, Term] = {}
        self._serials = count()

    def travel(self, run: _Run) -> Move:
        mover = run.mover
        needs = Literal(mover.origin), *mover.condition.needs
        case = Case((), needs, (*mover.condition.statics, *mover.reach))
        own = variables(mover.target, *case.statics, *(need.atom for need in needs))
        names = self._fresh(own, run.values)
        result = Result(renamed(Literal(mover.target), names))
        return Move(substitute(mover.call, names), case.renamed(names), (result,), mover, names)

    def act(self, step: Step) -> Move:
        case, results = step.operator.precondition, []
        names = self._fresh(variables(*case.variables, *case.statics, *case.tests), step.values)
        for change in step.changes:
            literal, condition = change.result
            own = [v for v in variables(*condition.statics, *condition.tests) if v not in names]
            inner = names | self._fresh(own, change.values)
            results.append(Result(renamed(literal, inner), condition.renamed(inner)))
        return Move(substitute(step.operator.action, names), case.renamed(names), tuple(results))

    def _fresh(self, own: Sequence[Var], given: Mapping[Var, Term]) -> dict[Var, Var]:
        names = {variable: Var(f"{variable.name} {next(self._serials)}") for variable in own}
        self.values.update({new: given[old] for old, new in names.items() if old in given})
        return names


def _serves(run: _Run, step: Step) -> bool:
    """Whether a step depends on where the run's thing is."""
    needs = [*step.needs, *(need for change in step.changes for need in change.conditions)]
    return any(run.mover.thing(need.atom) == run.thing for need in needs)
