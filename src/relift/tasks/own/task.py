"""`make_task`: a task from a Gymnasium environment, and names for its entries and actions."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from relift.errors import ReliftError, check_range, counted, did_you_mean
from relift.logic.states import States, World
from relift.logic.terms import Term, arguments, key_of
from relift.logic.typos import check_background, objects_in
from relift.tasks.own.atoms import Atom, parse_atom, parse_types
from relift.tasks.own.booleans import TwinVocabulary
from relift.tasks.own.declarations import OpenBackground, check_rules, complete, read_background
from relift.tasks.own.environment import CheckedEnv, action_space, has_mask_key, layers
from relift.tasks.own.games import EnvTask
from relift.tasks.own.inference import Given
from relift.tasks.own.names import Names, action_names, automatic_entries
from relift.tasks.own.observers import FactsFunction, GivenFacts, NamedEntries, Observer
from relift.tasks.own.parts import ActionParts
from relift.tasks.own.pool import Lending, Pool
from relift.tasks.own.progress import Progress
from relift.tasks.own.trial import RandomStep, Trial

SIDE_BY_SIDE = 25

Ranges = Mapping[str, tuple[float, float]]
Types = Mapping[str, Iterable[str | int]]

_EXPECTED: dict[str, tuple[Any, str]] = {
    "make_env": (Callable, "a function, such as lambda: gymnasium.make(...)"),
    "observations": ((Iterable, Callable, NoneType), "its names in order, or a function"),
    "actions": ((Iterable, NoneType), "its names in order"),
    "background": ((str, Path), "Prolog text, or the path of a file"),
    "examples": ((list, tuple), "a list of facts"),
    "ranges": (Mapping, "a dictionary such as {'speed': (0, 9)}"),
    "types": (Mapping, "a dictionary such as {'machine': ['lathe', 'oven']}"),
}


def make_task(
    make_env: Callable[[], gymnasium.Env],
    *,
    observations: Names | FactsFunction | None = None,
    actions: Names | None = None,
    types: Types | None = None,
    background: str | Path = "",
    examples: Sequence[Atom] = (),
    ranges: Ranges | None = None,
    discount: float = 0.95,
    max_steps: int | None = None,
    name: str | None = None,
) -> "OwnTask":
    """A task from any Gymnasium environment with discrete actions.

    Args:
        make_env: Returns a new environment each time.
        observations: A ground atom for each entry of the observation, such as `"queue(m1)"`, or a
            function from an observation to facts, such as `[("queue", "m1", 3), "broken(m2)"]`.
            An `ObjectTable` names many at once. By default they are `obs_0`, `obs_1` and so on.
        actions: A ground atom for each action, such as `"serve(m1)"`, or an `ObjectTable`. A space
            of several parts has one for each value of each part, and is chosen part by part. By
            default they are `action_0`, `action_1` and so on.
        types: The objects of each type, such as `{"machine": ["lathe", "oven"]}`. The types of
            other objects are guessed from their spelling.
        background: Rules and declarations in Prolog syntax, or the path of a file of them. They
            add to those that are inferred, and replace any for the same name.
        examples: A fact of each predicate that is too rare for random play to show.
        ranges: By a function's name, the lowest and highest values that its tiles should span, such
            as `{"queue": (0, 9)}`. By default they span the values that occur.
        discount: What the learners discount rewards by at each step.
        max_steps: Truncate an episode after this many steps.
        name: The task's name in reports.
    """
    description = observations, actions, types or {}, background, examples, ranges or {}
    recipe = _Recipe(make_env, *description, discount, max_steps)
    recipe.check()
    return OwnTask(recipe, name)


class _Recipe(NamedTuple):
    """The arguments of `make_task`."""

    make_env: Callable[[], gymnasium.Env]
    observations: Names | FactsFunction | None
    actions: Names | None
    types: Types
    background: str | Path
    examples: Sequence[Atom]
    ranges: Ranges
    discount: float
    max_steps: int | None

    def check(self) -> None:
        for name, (kinds, wanted) in _EXPECTED.items():
            given = getattr(self, name)
            if not isinstance(given, kinds) or isinstance(given, set | frozenset):
                cause = f"`{name}` must be {wanted}"
                raise ReliftError(f"{cause}, not a value of type {type(given).__name__}")
        if not (isinstance(self.discount, Real) and 0 < self.discount <= 1):
            raise ReliftError(f"`discount` must be above 0 and at most 1, not {self.discount!r}")
        if self.max_steps is not None:
            check_range("`max_steps`", self.max_steps, 1)


class OwnTask(EnvTask):
    """What `make_task` returns. Print it to see the declarations that were inferred."""

    def __init__(self, recipe: _Recipe, name: str | None) -> None:
        self._recipe, self.discount = recipe, recipe.discount
        self.pool = Pool(recipe.make_env)
        try:
            self._describe(self.pool.open(), name)
        except BaseException:
            self.close()
            raise

    def _describe(self, env: gymnasium.Env, name: str | None) -> None:
        """Infer the vocabulary from random play in the first instance of the environment."""
        recipe, types = self._recipe, parse_types(self._recipe.types)
        limits = [x._max_episode_steps for x in layers(env) if isinstance(x, TimeLimit)]
        registered = env.spec.max_episode_steps if env.spec and not limits else None
        self.time_limit, self.max_steps = max(limits, default=0), recipe.max_steps or registered
        self.observation_space = env.observation_space
        actions = self._list_actions(env.action_space)
        self.observer = self._observer(len(actions))
        if parts := self.pool.parts:
            self.progress = Progress(parts, actions, isinstance(self.observer, GivenFacts))
        own, sample = read_background(recipe.background), self._random_play(self.pool.add(env))
        masked = bool(parts) or any(step.legal and not step.over for step in sample)
        states = self._sampled([step.reading for step in sample], recipe.examples)
        progress = self.progress.flags if self.progress else ()
        found = complete(own, states, actions, Given(masked, types, self.observer.flags, progress))
        name = name or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        entries = states.world.columns
        super().__init__(name, found.clauses, entries, actions, masked, found.differences)
        self.comparisons, self.labels = found.comparisons, self.observer.labels
        self.vocabulary = TwinVocabulary(**vars(self.vocabulary), twins=found.twins)
        self.ranges = _entry_ranges(recipe.ranges, self.entries)
        check_rules(own, self.vocabulary.background)
        self.objects = objects_in(states, actions)
        if isinstance(self.observer, NamedEntries):
            _check_listed(
                types, [*self.objects, *(x for rule in own for x in arguments(rule.head))]
            )
        self.objects = tuple(dict.fromkeys([*self.objects, *types]))
        check_background(own, self.vocabulary, self.objects)
        if isinstance(self.observer, GivenFacts):
            self.observer.declared = self.vocabulary.background.predicates - found.twins
            opened = OpenBackground(parent=self.vocabulary.background)
            self.vocabulary = replace(self.vocabulary, background=opened)

    def _list_actions(self, space: gymnasium.Space) -> list[Term]:
        """Their names. The pool learns what its instances take for each."""
        if isinstance(space, gymnasium.spaces.Discrete):
            first = int(space.start)
        else:
            first, self.pool.parts = 0, ActionParts(space)
        actions = action_names(self._recipe.actions, space)
        self.pool.numbers = range(first, first + len(actions))
        return actions

    def _observer(self, actions: int) -> Observer:
        given, space = self._recipe.observations, self.observation_space
        if given is None:
            given = automatic_entries(space, has_mask_key(space, actions, self.pool.parts))
        return GivenFacts(given) if callable(given) else NamedEntries(given, space)

    def _random_play(self, first: CheckedEnv) -> list[RandomStep]:
        """There may be more names than actions at first, if the action space then changes."""
        names = len(first.numbers)
        size = names if first.parts else int(action_space(first.env).n)
        if names >= size:
            sample = Trial(self.pool, first, self.observer, self.max_steps).sample
            self.max_games = 1 if self.pool.lending is Lending.THE_ONLY_ONE else SIDE_BY_SIDE
            if names == size or len({step.legal for step in sample if not step.over}) > 1:
                return sample
        cause = f"`actions` has {counted(names, 'name')}"
        raise ReliftError(f"{cause}, but the environment has {counted(size, 'action')}")

    def _sampled(self, readings: list[Any], examples: Sequence[Atom]) -> States:
        """States from random play, and one more for each example."""
        values, facts = self.observer.batch(readings)
        columns = self.observer.features
        if progress := self.progress:
            progress.check_names([*facts, *map(key_of, columns)])
            chosen = progress.at_random(len(values), np.random.default_rng(0))
            values, facts = progress.shown(values, facts, chosen)
            columns = [*columns, *progress.entries]
        seen = States(world := World(columns=columns), len(values), facts, values)
        if not examples:
            return seen
        if columns:
            raise ReliftError("`examples` are for a task whose `observations` is a function")
        return States.concatenate(
            [seen, States.from_facts(world, [[parse_atom(x)] for x in examples])]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds the task anew, with its own environments."""
        return OwnTask, (self._recipe, self.name)

    def __str__(self) -> str:
        lines = [f":- action({schema})." for schema in self.vocabulary.schemas]
        lines += [f":- {'function' if m.numeric else 'mode'}({m})." for m in self.vocabulary.modes]
        return "\n".join(lines)

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        env, limit = self.pool.make(), self._recipe.max_steps
        return TimeLimit(env, limit) if limit else env

    def close(self) -> None:
        """Close its environments now, and not when it is collected. It can still be played."""
        self.pool.close()


def _check_listed(types: Mapping[Term, str], known: Sequence[Term]) -> None:
    """Where every object is known, one that is only in `types` must be a mistake."""
    for thing in sorted(types.keys() - known, key=str):
        hint = did_you_mean(str(thing), map(str, known))
        raise ReliftError(f"`types` has {thing!r}, which no entry, action or rule names{hint}")


def _entry_ranges(ranges: Ranges, entries: Sequence[Term]) -> dict[int, tuple[float, float]]:
    names = [key_of(entry)[0] for entry in entries]
    for name, ends in ranges.items():
        if name not in names:
            hint = did_you_mean(str(name), names)
            raise ReliftError(
                f"`ranges` has {name!r}, which names no entry of the observation{hint}"
            )
        match ends:
            case (Real(), Real()) if -math.inf < ends[0] < ends[1] < math.inf:
                continue
        raise ReliftError(f"the range of {name} must be two finite numbers, the lower one first")
    return {place: ranges[name] for place, name in enumerate(names) if name in ranges}
