"""The skills learned so far: for each literal worth achieving, a list of rules, shortest first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import cache

import numpy as np

from relift.arrays import Bools
from relift.core.options.model import Condition, Option, OptionSet, Rule
from relift.errors import ReliftError
from relift.logic.joins import best_order
from relift.logic.names import fresh_variables
from relift.logic.query import Query
from relift.logic.states import States
from relift.logic.terms import Term, key_of, variables
from relift.planning.background import derived_predicates
from relift.planning.goal_examples import GoalExamples, mixed_goals, random_walks
from relift.planning.ground_problem import ground_problems
from relift.planning.join_costs import ExpectedAnswers
from relift.planning.mover_finder import find_movers
from relift.planning.operators import Operator, operators_of, renamed, threats, violations
from relift.planning.regression import recipes, recursions
from relift.planning.settings import PlanningSettings
from relift.planning.stages import Recipe, Stage, skill_call, skill_pattern
from relift.planning.traces import Trace, Tracer
from relift.planning.travel import Travel
from relift.tasks.pddl.limits import over
from relift.tasks.pddl.model import Literal
from relift.tasks.pddl.task import PddlTask

MAX_OPERATORS = 300
MAX_FLUENTS = 100
WALKS = 60
"""How many random walks give the first states."""
FIRST_PLANS = 25
"""A skill starts from this many plans, even if fewer would cover its examples."""
PLANS_PER_ROUND = 40
"""The most further plans that a skill learns from in one batch of states."""
FULL_SEARCHES = 20
"""A skill's search budget for one batch of states, in multiples of `search_states`."""
MIN_REPEATS = 3
"""A schema that occurs so often in one plan is taken to repeat without bound."""


class Library:
    """`study` adds to the skills, and `option_set` gives them as they stand."""

    def __init__(
        self, task: PddlTask, settings: PlanningSettings, rng: np.random.Generator
    ) -> None:
        self.task, self._settings, self._rng = task, settings, rng
        self._operators = operators = operators_of(task.domain_for_skills)
        _check_size("actions, or cases of their preconditions,", operators, MAX_OPERATORS)
        _check_size("changing predicates", task.domain.fluents, MAX_FLUENTS)
        self.problems = ground_problems(task, operators)
        goals = [goal for problem in task.problems for goal in problem.aims]
        self.goal_patterns = sorted(set(map(skill_pattern, goals)), key=str)
        self.movers = find_movers(operators, self.problems.values(), self.goal_patterns)
        self._threats = [pair for goal in self.goal_patterns for pair in threats(operators, goal)]
        self.patterns = self._worth_achieving(operators)
        self.clauses = derived_predicates(task.domain, self.goal_patterns, self.movers)
        self.vocabulary = task.vocabulary.extended(self.clauses)
        reach = [key_of(mover.reach[0]) for mover in self.movers if mover.has_map]
        starts = np.resize(list(self.problems), WALKS)
        self.walked = random_walks(task, starts, settings.walk_length, rng)
        self.join_cost = ExpectedAnswers(self.walked, task.vocabulary.background.predicates, reach)
        self.stages: dict[Literal, list[Stage]] = {pattern: [] for pattern in self.patterns}
        self._tracers = {n: Tracer(n, problem, self.movers) for n, problem in self.problems.items()}
        self._traces: list[Trace] = []
        self._repeated: set[str] = set()
        self._recipes: dict[Literal, dict[Recipe, None]] = {p: {} for p in self.patterns}
        self._examples: dict[Literal, list[GoalExamples]] = {p: [] for p in self.patterns}
        self._query = cache(self._compile)

    def aims(self, pattern: Literal, states: States) -> GoalExamples:
        background, size = self.task.vocabulary.background, self._settings.goals
        return mixed_goals(pattern, states, background, self.problems, size, self._rng)

    def study(self, states: States) -> None:
        """Set goals for every skill in some states, and learn from those that no rule covers."""
        for pattern in self.patterns:
            self._search(aims := self.aims(pattern, states))
            self._examples[pattern].append(aims)
        self.stages = {pattern: self._stages(pattern) for pattern in self.patterns}
        while missing := self._calls_of_no_skill():
            for pattern, stages in self.stages.items():
                self.stages[pattern] = [stage for stage in stages if stage not in missing]

    @property
    def skills(self) -> list[Literal]:
        return [pattern for pattern, stages in self.stages.items() if stages]

    @property
    def goal_skills(self) -> list[Literal]:
        return [pattern for pattern in self.goal_patterns if pattern in self.skills]

    def rule(self, stage: Stage, given: Sequence[Term] | None = None) -> Rule:
        """A stage as a rule of its skill or, if `given` goals bind the parameters, of a caller."""
        known = variables(*stage.first, *([stage.goal.atom] if given is None else []))
        goals = [*(given or ()), *stage.conditions]
        body = best_order(goals, known, variables(stage.action), self.join_cost)
        return Rule((*stage.first, *body), stage.action)

    def protections(self) -> list[Rule]:
        """Rules that protect a goal that is met, as by unloading a parcel before driving on."""
        rules = []
        for goal, cause in self._threats:
            if skill_pattern(cause.opposite) in self.skills:
                own = variables(goal.atom)
                names = dict(zip(own, fresh_variables(len(own)), strict=True))
                goal, cause = renamed(goal, names), renamed(cause, names)
                rules.append(Rule((goal.wanted, goal.goal, cause.goal), skill_call(cause.opposite)))
        return list(dict.fromkeys(rules))

    def option_set(self, initiations: Mapping[Literal, tuple[Condition, ...]]) -> OptionSet:
        """The skills, in the order of `skills`, and then the options that travel."""
        skills = [
            Option(
                skill_call(pattern),
                tuple(dict.fromkeys(map(self.rule, self.stages[pattern]))),
                (Condition((pattern.goal,)),),
                initiations.get(pattern, ()),
            )
            for pattern in self.skills
        ]
        starts = {pattern: initiations.get(pattern, ()) for pattern in self.skills}
        travels = [Travel(mover, starts) for mover in self.movers]
        background = *self.clauses, *(rule for travel in travels for rule in travel.background())
        return OptionSet((*skills, *(travel.option() for travel in travels)), background)

    def _worth_achieving(self, operators: Sequence[Operator]) -> list[Literal]:
        """The patterns that get a skill: each added atom, and each negation that is needed.

        The preconditions of easy movers do not count as needs.
        """
        travel = {operator for mover in self.movers if mover.is_easy for operator in mover.ways}
        needs = [need for o in operators if o not in travel for need in o.precondition.needs]
        needs += [x for o in operators for _, x in violations(o.precondition, self.task.domain)]
        needs += [cause.opposite for _, cause in self._threats]
        made = {skill_pattern(result.literal) for o in operators for result in o.results}
        needs += [pattern for pattern in made if pattern.positive]
        wanted = dict.fromkeys([*self.goal_patterns, *sorted(map(skill_pattern, needs), key=str)])
        return [pattern for pattern in wanted if pattern in made]

    def _calls_of_no_skill(self) -> set[Stage]:
        """Calls for a literal whose skill has no rules, or that is not worth a skill."""
        actions = [operator.action for operator in self._operators]
        calls = [*(mover.call for mover in self.movers), *map(skill_call, self.skills)]
        known = set(map(key_of, actions + calls))
        return {s for own in self.stages.values() for s in own if key_of(s.action) not in known}

    def _search(self, aims: GoalExamples) -> None:
        """Search for plans for examples that no recipe covers, small problems first."""
        problems = aims.states.problems[aims.given.states]
        steps = {number: len(problem.steps) for number, problem in self.problems.items()}
        sizes = np.array([steps.get(number, 0) for number in problems])
        order = np.argsort(sizes * self._rng.random(len(aims)) ** 0.5)
        known = self._recipes[aims.pattern]
        covered = self._covered(_without_spares(known), aims) | (sizes == 0)
        spread = order[:: len(order) // FIRST_PLANS + 1]
        first = [] if known else [row for row in spread if sizes[row]]
        room, plans = FULL_SEARCHES * self._settings.search_states, 0
        for place, row in enumerate([*first, *order]):
            if covered[row] and place >= len(first):
                continue
            if room < 0 or plans == len(first) + PLANS_PER_ROUND:
                return
            facts, goal = frozenset(aims.states.facts_of(aims.given.states[row])), aims.literal(row)
            problem = self.problems[problems[row]]
            plan, made = problem.plan(facts, goal, self._settings.search_states, self._rng)
            room, covered[row] = room - made, True
            if plan:
                plans += 1
                trace = self._tracers[problems[row]].trace(facts, goal, plan)
                covered |= self._covered(_without_spares(self._add(trace)), aims)

    def _add(self, trace: Trace) -> list[Recipe]:
        """Keep a trace, and give its recipes. If it shows that a schema repeats, redo them all."""
        self._traces.append(trace)
        uses = Counter(key_of(move.action)[0] for move in trace.moves if not move.mover)
        repeated = {name for name, count in uses.items() if count >= MIN_REPEATS}
        if not repeated <= self._repeated:
            self._repeated |= repeated
            for known in self._recipes.values():
                known.clear()
            for earlier in self._traces[:-1]:
                self._regress(earlier)
        return self._regress(trace)

    def _regress(self, trace: Trace) -> list[Recipe]:
        problem = self.task.problems[trace.problem]
        known = self._recipes[skill_pattern(trace.goal)]
        regressed = recipes(trace, self._repeated, self.task.domain, problem)
        found = [recipe for recipe in regressed if recipe not in known]
        known.update(dict.fromkeys(found))
        return found

    def _stages(self, pattern: Literal) -> list[Stage]:
        """A skill's rules. Handovers stay for larger problems, even if no example needs them."""
        found = sorted(self._recipes[pattern], key=_simplicity)
        kinds = [[r for r in found if r.hands_over == kind] for kind in (False, True)]
        kept = [recipe for kind in kinds for recipe in self._cover(kind, self._examples[pattern])]
        stages = dict.fromkeys(stage for recipe in kept for stage in recipe.stages)
        if stages and all(mover.name != pattern.predicate for mover in self.movers):
            domain, problem = self.task.domain, self.task.problems[0]
            stages |= dict.fromkeys(recursions(pattern, self._operators, domain, problem))
        return sorted(stages, key=lambda stage: stage.rank)

    def _cover(self, some: Iterable[Recipe], examples: Sequence[GoalExamples]) -> Iterator[Recipe]:
        """Each recipe that covers an example which no earlier one covers."""
        covered = np.zeros(sum(map(len, examples)), np.bool_)
        for recipe in some:
            own = np.concatenate([self._covered([recipe], aims) for aims in examples])
            if (own & ~covered).any():
                covered |= own
                yield recipe

    def _covered(self, some: Iterable[Recipe], aims: GoalExamples) -> Bools:
        covered = np.zeros(len(aims), np.bool_)
        for recipe in some:
            covered |= self._query(aims.pattern, recipe.conditions).holds(aims.states, aims.given)
        return covered

    def _compile(self, pattern: Literal, conditions: tuple[Term, ...]) -> Query:
        head = variables(pattern.atom)
        body = best_order(conditions, head, (), self.join_cost)
        return Query(self.vocabulary.background, body, head)


def _check_size(what: str, items: Sized, limit: int) -> None:
    if len(items) > limit:
        raise ReliftError(f"{over(what, limit)} for learning skills")


def _without_spares(some: Iterable[Recipe]) -> list[Recipe]:
    return [recipe for recipe in some if not recipe.is_spare]


def _simplicity(recipe: Recipe) -> tuple[int, int, int]:
    """Shorter recipes come first and, among those, the ones with more trips."""
    return recipe.stages[-1].actions_left, -len(recipe.stages), len(recipe.conditions)
