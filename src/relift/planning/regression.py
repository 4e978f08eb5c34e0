"""Goal regression: from one lifted plan to general rules, working back from its goal.

Two variables are unified only where one step provides what a later one needs, so a rule keeps none
of the coincidences of its example. Its conditions are enough for the rest of the plan to work.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

from relift.logic.joins import linked
from relift.logic.terms import Term, arguments, disjunction, key_of, make, substitute, variables
from relift.planning.movers import FROM, TO
from relift.planning.operators import Operator, violations
from relift.planning.rule_draft import RuleDraft
from relift.planning.stages import LAST_RESORT, UNBOUNDED, Recipe, Stage, skill_call, skill_pattern
from relift.planning.traces import LiftedStep, Trace
from relift.tasks.pddl.model import Domain, Literal, Problem, is_a

MAX_ACTIONS = 12
"""The longest plan, travel aside, that is written out as rules."""


def recipes(
    trace: Trace, repeated: Collection[str], domain: Domain, problem: Problem
) -> Iterator[Recipe]:
    """A recipe for each suffix of a trace, and its handovers.

    A `repeated` schema, such as `unstack` in digging out a block, can be needed any number of
    times. So regression stops where one would occur twice, and a handover calls the skill for a
    precondition instead. A trace that is regressed in full gives its handovers as spares.
    """
    regression = _Regression(trace, domain, problem)
    stages: list[Stage] = []
    uses: Counter[str] = Counter()
    handovers: list[Recipe] = []
    for place, move in reversed(list(enumerate(trace.moves))):
        uses[key_of(move.action)[0]] += not move.mover
        sure = next((recipe for recipe in handovers if not recipe.is_spare), None)
        if uses.total() > MAX_ACTIONS or (sure and any(uses[name] > 1 for name in repeated)):
            yield from handovers
            return
        regression.undo(move)
        stages += regression.stages(move)
        if place == 0 or not trace.moves[place - 1].mover:
            if not sure and (handover := regression.handover(place)):
                handovers.append(handover)
            yield Recipe(regression.conditions(), tuple(stages))
    yield from (recipe._replace(is_spare=True) for recipe in handovers)


def recursions(
    goal: Literal, operators: Iterable[Operator], domain: Domain, problem: Problem
) -> Iterator[Stage]:
    """Recursive rules, where an action for the goal needs another literal of the same predicate.

    If `got(A)` needs `got(B)`, the rule calls the skill itself for B. Such chains can be of any
    length, and the training problems need not show one.
    """
    for operator in operators:
        case = operator.precondition
        made = [r.literal for r in operator.results if r.is_certain]
        for result, need in product(made, case.needs):
            if skill_pattern(result) == skill_pattern(need) == goal and result != need:
                draft = RuleDraft(goal.atom, {}, domain, problem)
                draft.unify(goal, result)
                draft.statics += case.statics
                others = [other.goal for other in case.needs if other != need]
                conditions, named = draft.finished([*others, need.opposite.goal])
                call = named(skill_call(need))
                if _is_determined(call, goal, conditions, domain):
                    yield Stage(goal, conditions, call, LAST_RESORT, 0, ())


def _is_determined(call: Term, goal: Literal, conditions: Sequence[Term], domain: Domain) -> bool:
    """Whether the domain's relations tie each argument of a call to the goal."""
    relations = [test for test in conditions if key_of(test)[0] in domain.predicates]
    head = variables(goal.atom)
    return set(variables(call)) <= {*head, *variables(*linked(relations, head))}


class _Regression:
    def __init__(self, trace: Trace, domain: Domain, problem: Problem) -> None:
        self._trace, self._domain = trace, domain
        self._goal = skill_pattern(trace.goal)
        self._head = variables(self._goal.atom)
        values = dict(zip(self._head, arguments(trace.goal.atom), strict=True))
        self._draft = RuleDraft(self._goal.atom, {**trace.values, **values}, domain, problem)
        self._needs = [self._goal]
        self._provided: list[Literal] = []
        self._undone: list[LiftedStep] = []

    def undo(self, move: LiftedStep) -> None:
        """Regress through a step: find what must hold before it for the needs to hold after it."""
        draft = self._draft
        results = {draft.ground(result.literal): result for result in move.results}
        met = {n: results[draft.ground(n)] for n in self._needs if draft.ground(n) in results}
        kept = [need for need in self._needs if need not in met]
        for need, result in met.items():
            draft.unify(need, result.literal)
        cases = [move.condition, *(result.condition for result in met.values())]
        self._needs = [*kept, *(need for case in cases for need in case.needs)]
        origins = [later.condition.needs[0] for later in self._undone if later.mover]
        for origin, need in product(origins, self._needs):
            if origin in kept and draft.ground(origin) == draft.ground(need):
                draft.unify(origin, need)
        draft.statics += [goal for case in cases for goal in case.statics]
        draft.actions.append(move.action)
        if not move.mover:
            self._provided += met
            bound = set(variables(*draft.statics, *(need.atom for need in self._needs)))
            made = [r.literal for r in move.results if bound.issuperset(variables(r.literal.atom))]
            draft.keep_apart(product((literal.opposite for literal in made), kept))
            draft.statics += self._nonempty_trips(move)
        self._undone.append(move)

    def conditions(self) -> tuple[Term, ...]:
        return self._draft.finished([need.goal for need in self._needs])[0]

    def stages(self, move: LiftedStep) -> list[Stage]:
        """The rule for the step just regressed, and any that cure a `forall` of the next action.

        A trip whose destination can be blocked gets two rules. The one for a blocked destination
        ranks lower, since clearing it takes another action.
        """
        cases = [later.condition for later in self._undone if not later.mover][-1:]
        mending = [
            self._stage(breach, skill_call(literal))._replace(trips=0, long_trips=0)
            for case in cases
            for breach, literal in violations(case, self._domain)
        ]
        stage = self._step(move, [])
        entry_tests = [goal for later in self._undone for goal in _entry_tests(later, move)]
        if not entry_tests:
            return [*mending, stage]
        blocked = stage._replace(actions_left=stage.actions_left + 1)
        return [*mending, self._step(move, entry_tests), blocked]

    def _step(self, move: LiftedStep, more: list[Term]) -> Stage:
        if move.mover is None:
            return self._stage([*move.condition.tests, *more], move.action)
        apart = make("\\==", move.names[FROM], move.names[TO])
        if not move.mover.is_multi_step:
            return self._stage([apart, *more], move.action)
        about_map = move.mover.distance, *move.mover.reach
        distance, reach = (substitute(goal, move.names) for goal in about_map)
        stage = self._stage([apart, distance, *more], move.action, implied=[reach])
        return stage._replace(first=(move.mover.each_distance,))

    def handover(self, place: int) -> Recipe | None:
        """A rule that replaces the steps before `place` by a call of a skill.

        It calls the skill for the need that those steps achieve first. It is a last resort if the
        state and the goal do not determine all the arguments of that call.
        """
        ground, facts = self._draft.ground, self._trace.facts
        actions = [move for move in self._trace.moves[:place] if not move.mover]
        times = {ground(r.literal): time for time, move in enumerate(actions) for r in move.results}
        met_at = {need: times.get(ground(need), -1) for need in self._needs}
        unmet = [n for n in met_at if met_at[n] >= 0 and (ground(n).atom in facts) != n.positive]
        if not unmet:
            return None
        wanted = min(unmet, key=met_at.__getitem__)
        earlier = [need.goal for need, time in met_at.items() if time < met_at[wanted]]
        conditions, named = self._draft.finished([*earlier, *self._typing(), wanted.opposite.goal])
        call = named(skill_call(wanted))
        purposes = wanted.predicate, key_of(self._trace.moves[-1].action)[0]
        is_open = not _is_determined(call, self._goal, conditions, self._domain)
        length = (LAST_RESORT if is_open else UNBOUNDED) + len(self._undone)
        stage = Stage(self._goal, conditions, call, length, 0, purposes)
        return Recipe(conditions, (stage,), is_spare=is_open)

    def _typing(self) -> Iterator[Term]:
        """Type tests for the places that trips start from, which may not otherwise be bound."""
        for origin in (move.condition.needs[0] for move in self._undone if move.mover):
            yield from map(is_a, arguments(origin.atom), self._domain.predicates[origin.predicate])

    def _stage(self, goals: Sequence[Term], action: Term, implied: Sequence[Term] = ()) -> Stage:
        conditions, named = self._draft.finished([*(need.goal for need in self._needs), *goals])
        conditions = tuple(goal for goal in conditions if goal not in map(named, implied))
        schemas = [key_of(move.action)[0] for move in self._undone if not move.mover]
        trips = next((n for n, move in enumerate(self._undone[::-1]) if not move.mover), 1)
        movers = [move.mover for move in self._undone[::-1][:trips] if move.mover]
        purposes = *schemas[-1:], *schemas[:1]
        stage = Stage(self._goal, conditions, named(action), len(schemas), trips, purposes)
        return stage._replace(long_trips=sum(mover.is_multi_step for mover in movers))

    def _nonempty_trips(self, move: LiftedStep) -> Iterator[Term]:
        """`From \\== To` for each trip without which a later action would only undo this one.

        It rules out loading a parcel, staying in place, and unloading it again.
        """
        draft = self._draft
        trips = [later.names for later in self._undone if later.mover]
        for need, later, names in product(move.condition.needs, self._provided, trips):
            ends = draft.find(names[FROM]), draft.find(names[TO])
            differed = draft.ground(need) != draft.ground(later)
            if differed and draft.differences(need, later) == [ends]:
                yield make("\\==", *ends)


def _entry_tests(move: LiftedStep, present: LiftedStep) -> Iterator[Term]:
    """Tests that a trip's destination is not blocked. A later trip may instead be empty."""
    for need in move.mover.entry if move.mover else ():
        goal = need.goal if move is present else disjunction([make("==", FROM, TO), need.goal])
        yield substitute(goal, move.names)
