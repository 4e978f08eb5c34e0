"""Some problems of one PDDL domain, as a task. Each episode plays one of them from its start."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium
import numpy as np

from relift.arrays import Floats, Ints
from relift.core.task import Games, Outcome, Task
from relift.errors import Location, ReliftError
from relift.logic.states import States
from relift.tasks.pddl.choices import with_choices
from relift.tasks.pddl.model import ANY_TYPE, Domain, Problem, pddl_text
from relift.tasks.pddl.reader import load_domain, load_problem
from relift.tasks.pddl.simulator import Simulator
from relift.tasks.pddl.vocabulary import domain_vocabulary

STEPS_PER_OBJECT = 10
"""An episode is cut short after this many steps for each object and each goal of its problem."""


class PddlTask(Task):
    """The reward is 1 on reaching the goal. An episode also ends where no action is legal.

    Actions are generated for each state, so no list of all ground actions is ever made.
    """

    discount = 0.95

    def __init__(self, name: str, domain: Domain, problems: Sequence[Problem]) -> None:
        super().__init__(name, domain_vocabulary(domain))
        self.domain = domain
        self.problems = tuple(
            with_choices(problem, domain, self.vocabulary) for problem in problems
        )
        self.objects = tuple(sorted({item for p in problems for item in p.objects[ANY_TYPE]}))
        self.simulator = Simulator(domain, self.problems, self.vocabulary.background)
        sizes = [len(p.objects[ANY_TYPE]) + len(p.aims) + 1 for p in self.problems]
        self.step_limits = STEPS_PER_OBJECT * np.array(sizes)

    @classmethod
    def load(cls, domain: Path | str, problems: Sequence[Path | str]) -> "PddlTask":
        """The task of a domain file and some problem files. A folder stands for its problems."""
        files = sorted(
            file for path in problems for file in _problem_files(Path(path), Path(domain))
        )
        if not files:
            raise ReliftError(
                "name at least one problem file after the domain", Location(str(domain))
            )
        model = load_domain(domain)
        name = f"pddl:{','.join(map(str, [domain, *problems]))}"
        return cls(name, model, [load_problem(file, model) for file in files])

    def start(self, seeds: Ints, test: bool = False) -> Games:
        return PddlGames(self, seeds % len(self.problems))

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        from relift.tasks.pddl.env import PddlEnv

        return PddlEnv(self, render_mode)


def pddl_task(details: str) -> PddlTask:
    """`pddl:DOMAIN,PROBLEM,...`"""
    domain, *problems = details.split(",")
    if not domain or not all(problems):
        raise ReliftError(f"expected pddl:DOMAIN,PROBLEM,..., but found pddl:{details}")
    return PddlTask.load(domain, problems)


class PddlGames(Games):
    def __init__(self, task: PddlTask, problems: Ints) -> None:
        self._task = task
        self._steps_left = task.step_limits[problems]
        self._batches = {0: task.simulator.starts.take(problems)}
        self._batch_of = np.zeros(len(problems), np.int64)
        self._place = np.arange(len(problems))

    def states(self, games: Ints) -> States:
        """Games that step together share a batch, and with it the indexes that queries built."""
        numbers = self._batch_of[games]
        if (numbers == numbers[0]).all():
            batch, places = self._batches[numbers[0]], self._place[games]
            return batch if np.array_equal(places, np.arange(len(batch))) else batch.take(places)
        parts = [self.states(games[numbers == number]) for number in np.unique(numbers)]
        return States.concatenate(parts).take(np.argsort(np.argsort(numbers, kind="stable")))

    def step(self, games: Ints, actions: Floats) -> Outcome:
        simulator, before = self._task.simulator, self.states(games)
        if not (legal := simulator.is_legal(before, actions)).all():
            action = self._task.codec.decode(actions[legal.argmin()])
            raise ReliftError(f"the action {pddl_text(action)} is not legal in this state")
        after = simulator.apply(before, actions)
        self._batch_of[games], self._place[games] = self._batch_of.max() + 1, np.arange(len(games))
        self._batches = {n: self._batches.get(n, after) for n in set(self._batch_of.tolist())}
        self._steps_left[games] -= 1
        solved = simulator.at_goal(after)
        ended = solved | ~simulator.can_act(after)
        cut_short = ~ended & (self._steps_left[games] <= 0)
        durations = np.ones(len(games), np.int64)
        return Outcome(solved.astype(np.float64), durations, ended, cut_short, solved)


def _problem_files(path: Path, domain: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in path.glob("*.pddl") if file.resolve() != domain.resolve()]
