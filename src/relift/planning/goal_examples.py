"""Training examples for skills: states of the training problems, each with a goal to reach."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from relift.arrays import Bools, Ints
from relift.logic.background import Background
from relift.logic.query import Bindings, Query
from relift.logic.states import States
from relift.logic.symbols import decode, encode_all
from relift.logic.terms import arguments, make
from relift.planning.ground_problem import GroundProblem
from relift.tasks.pddl.model import Literal
from relift.tasks.pddl.task import PddlTask


@dataclass(frozen=True)
class GoalExamples:
    """Ground instances of one skill's `pattern`, each to be achieved from some state of a batch."""

    pattern: Literal
    states: States
    given: Bindings

    def __len__(self) -> int:
        return len(self.given.states)

    def take(self, which: Ints | Bools) -> "GoalExamples":
        return replace(self, given=Bindings.of(self.given.states[which], self.given.values[which]))

    def sample(self, size: int, rng: np.random.Generator) -> "GoalExamples":
        return self.take(np.sort(rng.permutation(len(self))[:size]))

    def literal(self, row: int) -> Literal:
        atom = make(self.pattern.predicate, *map(decode, self.given.values[row]))
        return Literal(atom, self.pattern.positive)

    def met_in(self, states: States, background: Background) -> Bools:
        """Whether each example's goal holds in the matching state of another batch."""
        query = Query(background, [self.pattern.goal], arguments(self.pattern.atom))
        return query.holds(states, Bindings.of(np.arange(len(self)), self.given.values))


def random_walks(task: PddlTask, problems: Ints, steps: int, rng: np.random.Generator) -> States:
    """Every state of a random walk from each problem's start. Schemas are equally likely."""
    visited = [states := task.starts.take(problems)]
    for _ in range(steps):
        choices = task.legal(states)
        if not len(choices.states):
            break
        schemas = np.column_stack([choices.states, choices.actions[:, 0]])
        _, kind, sizes = np.unique(schemas, axis=0, return_inverse=True, return_counts=True)
        chosen = choices.rows(choices.best(rng.random(len(kind)) ** sizes[kind], rng))
        states = task.open_ended.step(states.take(chosen.states), chosen.actions, rng).states
        visited.append(states)
    return States.concatenate(visited)


def open_goals(pattern: Literal, states: States, background: Background) -> GoalExamples:
    """The states' own goals of one pattern that are not met."""
    query = Query(background, [pattern.wanted, pattern.opposite.goal], (), arguments(pattern.atom))
    found = query.solutions(states)
    return GoalExamples(pattern, states, Bindings.of(found.states, found.values))


def mixed_goals(
    pattern: Literal,
    states: States,
    background: Background,
    problems: Mapping[int, GroundProblem],
    size: int,
    rng: np.random.Generator,
) -> GoalExamples:
    """Up to `size` unmet goals, and as many artificial ones: literals that some step achieves."""
    atoms = {number: problem.made(pattern) for number, problem in problems.items()}
    owners = [s for s in rng.integers(len(states), size=size) if atoms.get(states.problems[s])]
    menus = [atoms[states.problems[owner]] for owner in owners]
    rows = [encode_all(arguments(menu[rng.integers(len(menu))].atom)) for menu in menus]
    values = np.reshape(rows, (len(rows), len(arguments(pattern.atom))))
    made_up = GoalExamples(pattern, states, Bindings.of(np.array(owners, np.int64), values))
    made_up = made_up.take(~made_up.met_in(states.take(owners), background))
    parts = open_goals(pattern, states, background).sample(size, rng).given, made_up.given
    owners_and_values = (np.concatenate([part[n] for part in parts]) for n in (1, 2))
    return GoalExamples(pattern, states, Bindings.of(*owners_and_values))
