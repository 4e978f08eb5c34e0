"""Some problems of one PDDL domain, as a task. Each episode plays one of them from its start."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import gymnasium
import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.core.model import Model, ModelGames, Transitions
from relift.core.task import Games, Outcome
from relift.errors import Location, ReliftError
from relift.logic.query import Bindings, Pack
from relift.logic.states import States
from relift.logic.terms import arguments
from relift.tasks.pddl.choices import with_choices
from relift.tasks.pddl.env import PddlEnv
from relift.tasks.pddl.grounding import Grounder, Grounding
from relift.tasks.pddl.model import ANY_TYPE, Domain, Literal, Problem, pddl_text
from relift.tasks.pddl.reader import load_domain, load_problem
from relift.tasks.pddl.simulator import Simulator, first_states
from relift.tasks.pddl.vocabulary import domain_vocabulary

STEPS_PER_OBJECT = 10
"""An episode is cut short after this many steps for each object and each goal of its problem."""
MAX_COMPARED = 10_000
"""The most instances of an action among which an undefined cost is looked for."""
_NO_CHANCE = np.random.default_rng(0)
"""PDDL is deterministic, so nothing is ever drawn from this."""


class PddlTask(Model):
    """The reward is 1 on reaching the goal. An episode also ends where no action is legal.

    Actions are generated for each state, so no list of all ground actions is ever made.
    """

    discount = 0.95
    deterministic = True
    _is_open_ended = False

    def __init__(self, name: str, domain: Domain, problems: Sequence[Problem]) -> None:
        super().__init__(name, domain_vocabulary(domain))
        self.domain = domain
        self.problems = tuple(with_choices(p, domain, self.vocabulary) for p in problems)
        self.objects = tuple(sorted({item for p in problems for item in p.objects[ANY_TYPE]}))
        self.starts = first_states(self.problems)
        self.world = self.starts.world
        self._sizes = np.array([len(p.objects[ANY_TYPE]) + len(p.aims) + 1 for p in self.problems])
        background = self.vocabulary.background
        self._simulator = Simulator(domain, background)
        wanted = sorted({(aim.predicate, aim.positive) for p in self.problems for aim in p.aims})
        patterns = [Literal(domain.pattern(name), positive) for name, positive in wanted]
        bodies = [[pattern.wanted, pattern.opposite.goal] for pattern in patterns]
        self._unmet_goals = Pack(background, bodies, outputs=[arguments(p.atom) for p in patterns])
        self._other_goals: dict[int, tuple[Pack, Pack]] = {}
        """By problem: tests of its goals that are not literals, and of unmet `chosen` literals."""
        for number, problem in enumerate(self.problems):
            if others := [[goal] for goal in problem.other_goals]:
                met = Pack(background, others, wheres=[problem.where] * len(others))
                unmet = Pack(background, [[aim.opposite.goal] for aim in problem.chosen])
                self._other_goals[number] = met, unmet

    @classmethod
    def load(cls, domain: Path | str, problems: Sequence[Path | str]) -> "PddlTask":
        """The task of a domain file and some problem files. A folder stands for its problems."""
        files = sorted(f for path in problems for f in _problem_files(Path(path), Path(domain)))
        if not files:
            cause = "name at least one problem file after the domain"
            raise ReliftError(cause, Location(str(domain)))
        model = load_domain(domain)
        name = f"pddl:{','.join(map(str, [domain, *problems]))}"
        return cls(name, model, [load_problem(file, model) for file in files])

    def start(self, seeds: Ints, test: bool = False) -> Games:
        problems = seeds % len(self.problems)
        if (stuck := self._stuck_at_start[problems]).any():
            problem = self.problems[problems[stuck.argmax()]]
            where = problem.where and Location(problem.where.file)
            raise ReliftError("no action is legal at the start, so it has no episode", where)
        starts = self.starts.take(problems)
        return ModelGames(self, starts, _NO_CHANCE, self.step_limits(starts))

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        return PddlEnv(self, self.domain, self.problems, render_mode)

    def step(self, states: States, actions: Floats, rng: np.random.Generator) -> Transitions:
        if self._is_open_ended:
            return Transitions(self._simulator.apply(states, actions), _uneventful(len(states)))
        if not (legal := self._simulator.is_legal(states, actions)).all():
            action = self.codec.decode(actions[legal.argmin()])
            raise ReliftError(f"the action {pddl_text(action)} is not legal in this state")
        after = self._simulator.apply(states, actions)
        solved = self.at_goal(after)
        ended = solved | ~self._simulator.can_act(after)
        durations, never = np.ones(len(states), np.int64), np.zeros(len(states), np.bool_)
        outcome = Outcome(solved.astype(np.float64), durations, ended, never, solved)
        return Transitions(after, outcome)

    def step_limits(self, states: States) -> Ints:
        return STEPS_PER_OBJECT * self._sizes[states.problems]

    def at_goal(self, states: States) -> Bools:
        """A goal such as a disjunction counts however it is met, in the chosen way or not."""
        if not self._other_goals:
            return ~np.any(self._unmet_goals.table(states), axis=1)
        unmet = self.unmet_goals(states)
        for problem, (goals, unmet_choices) in self._other_goals.items():
            given = Bindings.of(np.flatnonzero(states.problems == problem))
            unmet[given.states] -= unmet_choices.table(states, given).sum(axis=1)
            unmet[given.states] += ~goals.table(states, given).all(axis=1)
        return np.equal(unmet, 0)

    @cached_property
    def open_ended(self) -> Model:
        """The same actions with no rewards or endings, for skills that have goals of their own.

        It is faster too, since it also takes on trust that each action is legal.
        """
        model = copy(self)
        model._is_open_ended = True
        return model

    @cached_property
    def domain_for_skills(self) -> Domain:
        """The domain without its cost conditions, unless they rule out a reachable action.

        Skills then do not test for a value that their training problems always give.
        """
        schemas = {
            name: replace(s, precondition=s.precondition[: -len(s.cost_conditions) or None])
            for name, s in self.domain.schemas.items()
        }
        if schemas == self.domain.schemas:
            return self.domain
        shorter = replace(self.domain, schemas=schemas)
        both = [Grounder(d, self.vocabulary, MAX_COMPARED) for d in (self.domain, shorter)]

        def reachable(grounder: Grounder, problem: Problem) -> Grounding | None:
            try:
                return grounder.ground(first_states([problem]))
            except ReliftError:
                return None

        same = all(reachable(both[0], p) == reachable(both[1], p) for p in self.problems)
        return shorter if same else self.domain

    @cached_property
    def _stuck_at_start(self) -> Bools:
        return ~self._simulator.can_act(self.starts)


def pddl_task(details: str) -> PddlTask:
    """`pddl:DOMAIN,PROBLEM,...`"""
    domain, *problems = details.split(",")
    if not domain or not all(problems):
        raise ReliftError(f"expected pddl:DOMAIN,PROBLEM,..., but found pddl:{details}")
    return PddlTask.load(domain, problems)


@lru_cache(maxsize=1)
def _uneventful(games: int) -> Outcome:
    """One step with no reward and no ending. Callers share it, so none may change it."""
    return Outcome._make(np.full(games, value) for value in (0.0, 1, False, False, False))


def _problem_files(path: Path, domain: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in path.glob("*.pddl") if file.resolve() != domain.resolve()]
