"""`make_task`: a Gymnasium environment, and names for what it shows and what it can do."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from relift.arrays import Bools, Ints
from relift.core.listed import ListedTask
from relift.core.task import Games
from relift.errors import ReliftError, check_range, counted, did_you_mean
from relift.logic.states import States, World
from relift.logic.terms import Term, key_of
from relift.tasks.own.atoms import Atom, parse_atom, parse_names
from relift.tasks.own.declarations import OpenBackground, check_rules, complete, read_background
from relift.tasks.own.games import OwnGames, five_results, read_mask
from relift.tasks.own.observers import FactsFunction, GivenFacts, NamedEntries, Names, Observer

SAMPLE_EPISODES, SAMPLE_STEPS = 20, 50
"""How much random play the vocabulary is inferred from."""

Ranges = Mapping[str, tuple[float, float]]

_EXPECTED: dict[str, tuple[Any, str]] = {
    "make_env": (Callable, "a function, such as lambda: gymnasium.make(...)"),
    "observations": ((Iterable, Callable), "its names in order, or a function"),
    "actions": (Iterable, "its names in order"),
    "background": ((str, Path), "Prolog text, or the path of a file"),
    "examples": ((list, tuple), "a list of facts"),
    "ranges": (Mapping, "a dictionary such as {'speed': (0, 9)}"),
}


def make_task(
    make_env: Callable[[], gymnasium.Env],
    *,
    observations: Names | FactsFunction,
    actions: Sequence[Atom],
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
        actions: A ground atom for each action, such as `"serve(m1)"`.
        background: Rules and declarations in Prolog syntax, or the path of a file of them. They
            add to those that are inferred, and replace any for the same name.
        examples: A fact of each predicate that is too rare for random play to show.
        ranges: By a function's name, the lowest and highest values that its tiles should span, such
            as `{"queue": (0, 9)}`. By default they span the values that occur.
        discount: What the learners discount rewards by at each step.
        max_steps: Truncate an episode after this many steps.
        name: The task's name in reports.
    """
    recipe = _Recipe(
        make_env, observations, actions, background, examples, ranges or {}, discount, max_steps
    )
    recipe.check()
    return OwnTask(recipe, name)


class _Recipe(NamedTuple):
    """The arguments of `make_task`."""

    make_env: Callable[[], gymnasium.Env]
    observations: Names | FactsFunction
    actions: Sequence[Atom]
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


class OwnTask(ListedTask):
    """What `make_task` returns. Print it to see the declarations that were inferred."""

    max_games = 25
    keeps_observations = False
    """Whether each state holds its raw observation, as a user's own agent needs."""

    def __init__(self, recipe: _Recipe, name: str | None) -> None:
        make_env, observations, actions, background, examples, ranges, discount, max_steps = recipe
        self._recipe = recipe
        self.idle_envs = [env := _checked(make_env()), make_env()]
        if env.unwrapped is self.idle_envs[1].unwrapped:
            self.max_games = 1
        self.discount = discount
        self.max_steps = max_steps or (env.spec and env.spec.max_episode_steps)
        self.first_action = int(env.action_space.start)  # type: ignore[attr-defined]
        names = _action_names(actions, env)
        self.observer: Observer = (
            GivenFacts(observations)
            if callable(observations)
            else NamedEntries(observations, env.observation_space)
        )
        masked = "action_mask" in _reset(env, 0)[1]

        own = read_background(background)
        clauses, differences = complete(own, self._sample(env, masked, examples), names, masked)
        name = name or (env.spec.id if env.spec else type(env.unwrapped).__name__)
        super().__init__(name, clauses, self.observer.features, names, masked, differences)
        self.ranges = _entry_ranges(ranges, self.entries)
        check_rules(own, self.vocabulary.background)
        if isinstance(self.observer, GivenFacts):
            self.observer.declared = self.vocabulary.background.predicates
            opened = OpenBackground(parent=self.vocabulary.background)
            self.vocabulary = replace(self.vocabulary, background=opened)

    def _sample(self, env: gymnasium.Env, masked: bool, examples: Sequence[Atom]) -> States:
        """States from random play, and one more for each example."""
        readings: list[Any] = list(map(self.observer.read, _random_observations(env, masked)))
        values, facts = self.observer.batch(readings)
        world = World(columns=self.observer.features)
        seen = States(world, len(values), facts, values)
        if not examples:
            return seen
        if self.observer.features:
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

    def start(self, seeds: Ints, test: bool = False) -> Games:
        return OwnGames(self, seeds)

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        env, limit = self._recipe.make_env(), self._recipe.max_steps
        return gymnasium.wrappers.TimeLimit(env, limit) if limit else env

    def borrow_env(self) -> gymnasium.Env:
        return self.idle_envs.pop() if self.idle_envs else self._recipe.make_env()

    def keeping_observations(self) -> "OwnTask":
        """The same task, with the same environments, whose states hold their raw observations."""
        twin = object.__new__(OwnTask)
        vars(twin).update(vars(self), keeps_observations=True)
        return twin

    def read(self, observation: Any) -> tuple[Any, Any]:
        """All that a state needs of an observation, copied before the environment can reuse it."""
        raw = deepcopy(observation) if self.keeps_observations else None
        return self.observer.read(observation), raw

    def states_of(self, seen: Sequence[tuple[Any, Any]], masks: Bools) -> States:
        """The states of some observations, each of which has been through `read`."""
        readings, raw = zip(*seen, strict=True)
        values, facts = self.observer.batch(readings)
        observations = np.fromiter(raw, object, len(raw)) if self.keeps_observations else None
        return self.observe(values, masks, facts, observations)


def _checked(env: Any) -> gymnasium.Env:
    if not isinstance(env, gymnasium.Env):
        raise ReliftError(f"`make_env` must return a Gymnasium environment, not {env!r}")
    if not isinstance(space := env.action_space, gymnasium.spaces.Discrete):
        kind = "continuous" if isinstance(space, gymnasium.spaces.Box) else "not one Discrete space"
        cause = f"the environment's actions are {kind}: {space}"
        raise ReliftError(
            f"{cause}; use a gymnasium.ActionWrapper to offer a list of discrete ones"
        )
    return env


def _action_names(actions: Sequence[Atom], env: Any) -> list[Term]:
    names = parse_names([actions] if isinstance(actions, str) else actions, "actions")
    if len(names) != (size := env.action_space.n):
        cause = f"`actions` has {counted(len(names), 'name')}"
        raise ReliftError(f"{cause}, but the environment has {counted(size, 'action')}")
    arities: dict[str, int] = {}
    for name, arity in map(key_of, names):
        if arities.setdefault(name, arity) != arity:
            raise ReliftError(f"the action {name} must always have the same number of arguments")
    return names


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


def _reset(env: gymnasium.Env, seed: int) -> tuple[Any, dict[str, Any]]:
    match env.reset(seed=seed):
        case (observation, dict(info)):
            return observation, info
    raise ReliftError("`reset` must return an observation and an info dictionary")


def _random_observations(env: Any, masked: bool) -> Iterator[Any]:
    rng, space = np.random.default_rng(0), env.action_space
    for seed in range(SAMPLE_EPISODES):
        observation, info = _reset(env, seed)
        yield observation
        for _ in range(SAMPLE_STEPS):
            legal = np.flatnonzero(read_mask(info, space.n)) if masked else range(space.n)
            action = int(space.start + legal[rng.integers(len(legal))])
            observation, _, terminated, truncated, info = five_results(env.step(action))
            if not masked and "action_mask" in info:
                raise ReliftError('`step` gives info["action_mask"], so `reset` must give it too')
            yield observation
            if terminated or truncated:
                break
