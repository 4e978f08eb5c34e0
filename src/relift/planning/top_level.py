"""The top level: which goal to work on, and which step to take for it.

It starts as all the goals' rules with the nearest goal first, which always makes progress. Local
search then adds guards and moves groups of rules up or down, as far as trials show a gain. That is
how it learns to do what is useful here before it travels, and to keep out of dead ends.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from relift.core.options.model import OptionSet, Rule
from relift.induction.trees.extraction import TreeRule
from relift.logic.joins import best_order
from relift.logic.states import States
from relift.logic.terms import Term, Var, substitute, variables
from relift.planning.background import still_open
from relift.planning.conditions import Guard, precedences
from relift.planning.library import Library
from relift.planning.stages import UNBOUNDED, Stage, skill_call
from relift.planning.trials import Score, Trials
from relift.tasks.pddl.model import Literal

RESTARTS = 6
"""How often a search that still loses games restarts, two random changes from its best."""
UNGUARDED_SHARE = 0.25
"""The extra share of the budget that is spent looking for a design without guards."""
MAX_GOAL_POSITION = 6
"""A rule whose `goal_` test comes later than this starts with a quick check for an open goal."""
_ALWAYS = (TreeRule((), 1.0, 0.0),)


class Design(NamedTuple):
    """One candidate top level."""

    order: tuple[int, ...]
    """The rules in order, as places among the stages."""
    guards: tuple[Guard, ...]
    """One for each kind of goal."""
    protects: bool = False
    """Whether it starts with the library's `protections`."""

    def with_guard(self, place: int, guard: Guard) -> "Design":
        return self._replace(guards=(*self.guards[:place], guard, *self.guards[place + 1 :]))


class TopLevel:
    """Hill climbing over designs. It tries at most `budget`, each in games from the `starts`."""

    def __init__(
        self,
        library: Library,
        skills: OptionSet,
        guards: Mapping[Literal, list[Guard]],
        starts: States,
        budget: float,
    ) -> None:
        self._library = library
        self._restricted = {option.head for option in skills.options if option.initiations}
        self._goals = library.goal_skills
        self._guards = [guards[goal] for goal in self._goals]
        stages = [s for g in self._goals for s in library.stages[g] if s.actions_left < UNBOUNDED]
        self._stages = sorted(stages, key=lambda stage: (not stage.actions_left, stage.rank))
        self._rule, self._call = cache(self._make_rule), cache(self._make_call)
        self._scores: dict[Design, Score] = {}
        self._starts, self._budget = starts, budget
        self._plain = Design(tuple(range(len(stages))), (_ALWAYS,) * len(self._goals))
        self.trials = Trials(library.task, skills)

    def add_starts(self, states: States) -> None:
        """Also start trials from those states where the plain design wins, so others must too."""
        won = self.trials.watch(self.rules(self._plain), states).won
        self._starts = States.concatenate([self._starts, states.take(np.flatnonzero(won))])

    def search(self, rng: np.random.Generator) -> list[Rule]:
        """Climb from a few designs and, while the best still loses, from perturbations of it."""
        guarded = self._climb(self._plain, self._guarded)
        if self._score(guarded).failures:
            guarded = self._climb(guarded, self._ordered)
        starts = sorted({self._plain: 0, guarded: 0}, key=lambda d: self._score(d).failures > 0)
        best = starts[0]
        for start in starts:
            climbed = self._climb(start, self._changed)
            for design in (climbed, self._travel_last(start), self._travel_last(climbed)):
                best = self._better(best, self._climb(design, self._changed))
            if not self._score(best).failures:
                break
        for _ in range(RESTARTS):
            if self._score(best).failures:
                perturbed = best
                for _ in range(2):
                    changes = list(self._changed(perturbed))
                    perturbed = changes[rng.integers(len(changes))]
                best = self._better(best, self._climb(perturbed, self._changed))
        return self.rules(self._pruned(self._simplest(best)))

    def rules(self, design: Design) -> list[Rule]:
        """A design's rules: its stages, then calls of skills for ripe goals, then for any goal.

        If a guard has several rules, each is first tried with its leaf's probability. If no goal is
        ripe by the design's guard, the other candidate guards are tried.
        """
        guards = dict(zip(self._goals, design.guards, strict=True))
        rules = self._library.protections() if design.protects else []
        rules += [
            self._rule(place, test.body)
            for place in design.order
            for test in guards[self._stages[place].goal]
        ]
        ripe = [(goal, test) for goal, guard in guards.items() for test in guard]
        if sum(bool(test.body) for _, test in ripe) > 1:
            likely = [(goal, test) for goal, test in ripe if test.body]
            rules += [self._call(goal, test.body, test.probability) for goal, test in likely]
        rules += [self._call(goal, test.body) for goal, test in ripe]
        for goal, others in zip(self._goals, self._guards, strict=True):
            if guards[goal] != _ALWAYS:
                rules += [self._call(goal, test.body) for guard in others for test in guard]
        rules += [self._call(skill, ()) for skill in self._library.skills]
        return list(dict.fromkeys(rules))

    def _make_rule(self, place: int, guard: tuple[Term, ...]) -> Rule:
        goal = self._stages[place].goal
        rule = self._library.rule(self._stages[place], [goal.wanted, goal.opposite.goal, *guard])
        if goal.wanted in rule.body[:MAX_GOAL_POSITION]:
            return rule
        some = still_open(goal)
        blank = substitute(some, {v: Var(f"Any_{v.name}") for v in variables(some)})
        return rule._replace(body=(blank, *rule.body), state_tests=1)

    def _make_call(self, goal: Literal, guard: tuple[Term, ...], chance: float = 1.0) -> Rule:
        goals = [goal.wanted, goal.opposite.goal, *guard]
        body = best_order(goals, (), variables(goal.atom), self._library.join_cost)
        return Rule(body, skill_call(goal), round(chance, 2))

    def _simplest(self, design: Design) -> Design:
        """Drop the guards if some order does as well without, since they may overfit."""
        if design.guards == self._plain.guards:
            return design
        self._budget = self.trials.effort + self._budget * UNGUARDED_SHARE
        bare = self._climb(design._replace(guards=self._plain.guards), self._reordered)
        return design if self._score(design).beats(self._score(bare)) else bare

    def _climb(self, design: Design, changes: Callable[[Design], Iterator[Design]]) -> Design:
        while (best := reduce(self._better, changes(design), design)) != design:
            design = best
        return design

    def _better(self, held: Design, other: Design) -> Design:
        if other not in self._scores and self.trials.effort >= self._budget:
            return held
        return other if self._score(other).beats(self._score(held)) else held

    def _score(self, design: Design) -> Score:
        if design not in self._scores:
            self._scores[design] = self.trials.score(self.rules(design), self._starts)
        return self._scores[design]

    def _travel_last(self, design: Design) -> Design:
        order = sorted(design.order, key=lambda place: self._stages[place].trips > 0)
        return design._replace(order=tuple(order))

    def _guarded(self, design: Design) -> Iterator[Design]:
        for place, guards in enumerate(self._guards):
            for guard in (_ALWAYS, *guards):
                yield design.with_guard(place, guard)
        if self._library.protections():
            yield design._replace(protects=not design.protects)
        pairs = zip(self._guards, design.guards, strict=True)
        yield design._replace(guards=tuple([*guards, now][0] for guards, now in pairs))

    def _ordered(self, design: Design) -> Iterator[Design]:
        for place, goal in enumerate(self._goals):
            for guard in precedences(self._library.task.domain, goal):
                yield design.with_guard(place, guard)

    def _changed(self, design: Design) -> Iterator[Design]:
        yield from self._guarded(design)
        yield from self._reordered(design)

    def _reordered(self, design: Design) -> Iterator[Design]:
        """Each group of rules moved to the back or the front."""
        features: list[Callable[[Stage], object]] = [
            lambda stage: stage.goal,
            lambda stage: stage.purposes[:1],
            lambda stage: stage.purposes[1:],
            lambda stage: stage.trips or stage.purposes[:1],
        ]
        for feature in features:
            values = [feature(self._stages[place]) for place in design.order]
            for value in dict.fromkeys(values):
                group = [p for p, own in zip(design.order, values, strict=True) if own == value]
                rest = [place for place in design.order if place not in group]
                yield design._replace(order=(*rest, *group))
                yield design._replace(order=(*group, *rest))

    def _pruned(self, design: Design) -> Design:
        """The design without the stages that are farther from their goal than any that fired.

        The skills still have those, and are called when nothing else applies. A skill with an
        initiation set keeps all its stages here, since that set may be too narrow.
        """
        used = self.trials.watch(self.rules(design), self._starts).used
        guards = dict(zip(self._goals, design.guards, strict=True))
        farthest = dict.fromkeys(self._goals, -1)
        for place, stage in enumerate(self._stages):
            is_used = any(self._rule(place, test.body) in used for test in guards[stage.goal])
            if is_used or skill_call(stage.goal) in self._restricted:
                farthest[stage.goal] = max(farthest[stage.goal], stage.actions_left)
        stages = ((place, self._stages[place]) for place in design.order)
        near = tuple(place for place, s in stages if s.actions_left <= farthest[s.goal])
        return design._replace(order=near)
