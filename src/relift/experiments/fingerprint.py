"""Telling whether a task is still the one that a folder's results came from.

A fingerprint has a digest for each part of a task: each of its files, each value that a Python
object was made from, and a short random play, which catches what the others miss.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from relift.core.policy import random_policy
from relift.core.task import Task
from relift.experiments.task_files import digest, file_digests, module_files
from relift.experiments.task_values import TaskValues
from relift.tasks.families import FAMILIES
from relift.tasks.own.task import OwnTask
from relift.tasks.pddl.task import PddlTask

EPISODES, STEPS, SECONDS = 8, 25, 0.5
"""The limits of the random play. An environment that is too slow for them goes without it."""


def fingerprint(task: Task) -> dict[str, str]:
    """A digest of each part of a task, by a readable name such as `mine.py`."""
    if not isinstance(task, OwnTask):
        return file_fingerprint(task)
    before = {} if _named_module(task) else _values(task).digests()
    play = _repeatable_play(task) if task.pool.alike else {}
    after = before and _values(task).digests()
    # A value that playing changes, such as a count of steps, is state and no part of the task.
    values = {name: found for name, found in before.items() if after.get(name) == found}
    return file_fingerprint(task) | values | play


def file_fingerprint(task: Task) -> dict[str, str]:
    """The parts that are files. It plays nothing, so it can be taken at any moment."""
    values = _values(task)
    files, listed = [*_named_module(task), *values.files], {}
    if isinstance(task, PddlTask):
        places = [s.where for s in task.domain.schemas.values()] + [p.where for p in task.problems]
        pddl = list(dict.fromkeys(Path(place.file) for place in places if place))
        files += pddl
        listed["the list of PDDL files"] = digest(repr([file.name for file in pddl]))
    return file_digests(files, values.functions) | listed


def changed(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The names of the parts that differ.

    A part that only one side has is no evidence: a data file may not have been read yet, and a new
    import shows in the file that imports it.
    """
    return [name for name in old if new.get(name, old[name]) != old[name]]


def _named_module(task: Task) -> list[Path]:
    """The files of the module in a name such as `mine:task:size=3`."""
    module, colon, _ = task.name.partition(":")
    if not colon or module in FAMILIES:
        return []
    return module_files(module.removesuffix(".py").removeprefix("./").replace("/", "."))


def _values(task: Task) -> TaskValues:
    made_from = task.__reduce__()[1] if isinstance(task, OwnTask) else type(task)
    return TaskValues("the task's arguments", made_from)


def _repeatable_play(task: OwnTask) -> dict[str, str]:
    """The play is made again in a new environment, and counts only if it comes out the same."""
    first = _random_play(task)
    task.close()
    same = first and first == _random_play(task)
    return {"what random play sees and scores": first} if same else {}


def _random_play(task: Task) -> str:
    """A digest of all that happens, or nothing if time runs out."""
    steps = (step for seed in range(EPISODES) for step in _episode(task, seed))
    seen = [next(steps)]  # The first step may have to load kernels, so it is not timed.
    deadline = time.monotonic() + SECONDS
    for step in steps:
        if time.monotonic() > deadline:
            return ""
        seen.append(step)
    return digest(repr(seen))


def _episode(task: Task, seed: int) -> Iterator[str]:
    """A digest of each step's state and reward."""
    games, game = task.start(np.array([seed])), np.array([0])
    policy, rng = random_policy(task), np.random.default_rng(seed)
    for _ in range(STEPS):
        state = games.states(game)
        outcome = games.step(game, policy.act(state, game, rng))
        numbers = [f"{number:.7g}" for number in (*state.values[0].tolist(), *outcome.rewards)]
        yield digest(repr((numbers, sorted(map(repr, state.facts_of(0))))))
        if outcome.terminated[0] or outcome.truncated[0]:
            return
