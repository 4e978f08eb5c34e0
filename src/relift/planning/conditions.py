"""Conditions that TILDE learns from running the skills: initiation sets, and guards on goals.

A goal is ripe if achieving it now harms no other goal. In a tower, the lowest open goal is ripe.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools, Floats
from relift.core.options.model import Condition
from relift.core.options.rollouts import Rollouts
from relift.core.options.runner import OptionRunner
from relift.induction.trees.candidates import TreeExamples
from relift.induction.trees.extraction import TreeRule, extract_rules, path_body, shorten
from relift.induction.trees.language import TreeLanguage
from relift.induction.trees.tilde import TildeSettings, learn_classifier
from relift.induction.trees.tree import Tree
from relift.logic.states import States
from relift.logic.terms import Term, Var, make, negation, substitute, variables
from relift.planning.background import can_chain, still_open
from relift.planning.goal_examples import GoalExamples, open_goals
from relift.planning.library import Library
from relift.tasks.pddl.model import Domain, Literal

MIN_LEAF = 8
"""The fewest examples in a leaf, and of each class."""
DEPTHS = (1, 2, 3)
"""The depths of the trees that say when a goal is ripe. Trials choose among them."""
MAX_JUDGED_GOALS = 400
"""The most goals of one pattern whose harm is measured."""
MAX_LATER_GOALS = 2500
"""The most goals of one pattern that are tried afterwards, to measure that harm."""

Guard = tuple[TreeRule, ...]
"""A goal is ripe where any of these rules holds."""


class Attempts(NamedTuple):
    aims: GoalExamples
    ends: States
    succeeded: Bools


class ConditionLearner:
    """Runs a library's present skills, and learns trees from the outcomes."""

    def __init__(self, library: Library, rng: np.random.Generator) -> None:
        self._library, self._rng = library, rng
        self._background = library.task.vocabulary.background
        self._runner = OptionRunner(library.task, library.option_set({}), is_trial=True)
        self._goals = library.goal_skills
        self._language = TreeLanguage.of(library.vocabulary, lookahead=1, max_variables=2)

    def attempt(self, aims: GoalExamples) -> Attempts:
        option = self._library.skills.index(aims.pattern)
        calls = [(option, row) for row in aims.given.values.tolist()]
        starts = aims.states.take(aims.given.states)
        model = self._library.task.open_ended
        ends = Rollouts(model, self._runner, starts, calls, self._rng).ends()
        return Attempts(aims, ends, aims.met_in(ends, self._background))

    def advance(self, states: States, goals: int) -> States:
        """The states that are reached by achieving so many open goals, in a random order."""
        visited = [states]
        for _ in range(goals if self._goals else 0):
            found = [open_goals(pattern, states, self._background) for pattern in self._goals]
            draws = [self._rng.random(len(aims)) for aims in found]
            best = np.zeros(len(states))
            for aims, draw in zip(found, draws, strict=True):
                np.maximum.at(best, aims.given.states, draw)
            chosen = [a.take(d == best[a.given.states]) for a, d in zip(found, draws, strict=True)]
            visited.append(states := States.concatenate([self.attempt(a).ends for a in chosen]))
        return States.concatenate(visited)

    def initiations(self, states: States) -> dict[Literal, tuple[Condition, ...]]:
        """Where each skill may start: anywhere but in the leaves where it has never succeeded."""
        aims, walked = self._library.aims, self._library.walked
        return {s: self._initiation(aims(s, states), aims(s, walked)) for s in self._library.skills}

    def _initiation(self, aims: GoalExamples, held_out: GoalExamples) -> tuple[Condition, ...]:
        succeeded = self.attempt(aims).succeeded
        if np.count_nonzero(~succeeded) < MIN_LEAF or not succeeded.any():
            return ()
        tree = self._tree(aims, succeeded, DEPTHS[1])
        reached = tree.leaf_numbers(held_out.states, held_out.given)
        allowed = {tree.leaves[number] for number in reached[self.attempt(held_out).succeeded]}
        allowed.update(node for node in tree.root.walk() if node.value[1] > 0)
        for node in tree.root.walk():
            if all(below in allowed for below in node.walk() if not below.children):
                node.make_leaf()
                allowed.add(node)
        bodies = [path_body(path, tree.head) for path, leaf in tree.paths() if leaf in allowed]
        return tuple(Condition(body) for body in bodies if body)

    def guards(self, states: States) -> dict[Literal, list[Guard]]:
        """For each goal predicate, some candidate guards.

        A goal's harm is the number of other goals that then fail or undo it. One with no harm is a
        positive example. One with harm is negative only if its state had a less harmful goal.
        """
        found = [open_goals(pattern, states, self._background) for pattern in self._goals]
        per_state = max([1.0, *(len(aims) / len(states) for aims in found)])
        chosen = self._rng.permutation(len(states)) < MAX_JUDGED_GOALS / per_state
        tried = [self.attempt(aims.take(chosen[aims.given.states])) for aims in found]
        harms = [self._harm(attempts) for attempts in tried]
        least = np.full(len(states), np.inf)
        for attempts, harm in zip(tried, harms, strict=True):
            np.minimum.at(least, attempts.aims.given.states, harm)
        guards = {}
        for (aims, _, _), harm in zip(tried, harms, strict=True):
            clear = np.isfinite(harm) & ((harm == 0) | (harm > least[aims.given.states]))
            guards[aims.pattern] = self._guards(aims.take(clear), harm[clear] == 0)
        return guards

    def _harm(self, attempts: Attempts) -> Floats:
        aims, ends, succeeded = attempts
        harm = np.where(succeeded, 0, np.inf)
        for pattern in self._goals:
            followers = open_goals(pattern, ends, self._background)
            followers = followers.sample(MAX_LATER_GOALS, self._rng)
            later, first = self.attempt(followers), followers.given.states
            kept = aims.take(first).met_in(later.ends, self._background)
            np.add.at(harm, first, ~(later.succeeded & kept))
        return harm

    def _guards(self, aims: GoalExamples, ripe: Bools) -> list[Guard]:
        if min(np.count_nonzero(ripe), np.count_nonzero(~ripe)) < MIN_LEAF:
            return []
        guards: dict[tuple[tuple[Term, ...], ...], Guard] = {}
        for depth in DEPTHS:
            rules = extract_rules(self._tree(aims, ripe, depth, balanced=True))
            rules = [shorten(rule, self._examples(aims), ripe) for rule in rules]
            guard = tuple(_renamed_apart(rule, variables(aims.pattern.atom)) for rule in rules)
            if guard and all(rule.body for rule in guard):
                guards.setdefault(tuple(rule.body for rule in guard), guard)
        return list(guards.values())

    def _tree(self, aims: GoalExamples, labels: Bools, depth: int, balanced: bool = False) -> Tree:
        shares = np.where(labels, labels.mean(), 1 - labels.mean())
        settings = TildeSettings(min_leaf=MIN_LEAF, max_depth=depth)
        weights = 0.5 / shares if balanced else None
        return learn_classifier(self._examples(aims), labels, settings, weights)

    def _examples(self, aims: GoalExamples) -> TreeExamples:
        types: Sequence[str] = self._library.task.domain.predicates[aims.pattern.predicate]
        head = dict(zip(variables(aims.pattern.atom), types, strict=True))
        used, places = np.unique(aims.given.states, return_inverse=True)
        given = aims.given._replace(states=places)
        return TreeExamples(self._language, head, aims.states.take(used), given)


def precedences(domain: Domain, goal: Literal) -> list[Guard]:
    """Guards that order goals by a static relation: "not while a tile above is unpainted".

    They are for harm that shows too late for TILDE's examples, so only trials can judge them.
    """
    types, own, other = domain.predicates[goal.predicate], variables(goal.atom), Var("Other")
    blanks = {variable: Var(f"Other_{variable.name}") for variable in own}
    guards: list[Guard] = []
    for name, places in domain.predicates.items():
        if name not in domain.fluents and can_chain(domain, name):
            for variable, type_name in zip(own, types, strict=True):
                if domain.may_be_both(type_name, places[0]):
                    waiting = substitute(still_open(goal), blanks | {variable: other})
                    links = make(name, variable, other), make(name, other, variable)
                    guards += [(TreeRule((negation([g, waiting]),), 1.0, 0.0),) for g in links]
    return guards


def _renamed_apart(rule: TreeRule, head: Sequence[Var]) -> TreeRule:
    """The rule with names for its own variables that no skill's rule uses."""
    own = [variable for variable in variables(*rule.body) if variable not in head]
    names: Mapping[Var, Term] = {variable: Var(f"Other_{n}") for n, variable in enumerate(own, 1)}
    return rule._replace(body=tuple(substitute(goal, names) for goal in rule.body))
