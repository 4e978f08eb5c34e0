"""A task's fingerprint: a digest of each of its parts, so that a change can be named.

| Part               | What only it catches                                                  |
| ------------------ | --------------------------------------------------------------------- |
| Files              | An edit to code or data that matters late in an episode, or rarely    |
| Values             | The same in a script or notebook, and a Python object's arguments     |
| Seeded random play | A change to an installed package or an environment variable           |
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from relift.core.policy import random_policy
from relift.core.task import Task
from relift.experiments.fingerprints import files
from relift.experiments.fingerprints.files import digest
from relift.experiments.fingerprints.values import TaskValues
from relift.tasks.catalog import dotted_name, open_task
from relift.tasks.own.task import OwnTask
from relift.tasks.pddl.task import PddlTask

EPISODES, STEPS, SECONDS = 8, 25, 0.5
"""The limits of the random play. An environment that is too slow for them goes without it."""


def open_and_digest(
    given: str | Task, server: str | None
) -> tuple[Task, dict[str, str], dict[Path, str]]:
    """The task, the digests of its parts by name, and those of its files by path."""
    files.watch_files()
    with files.files_read() as data:
        task = open_task(given, server)
        parts = _values_and_play(task) if isinstance(task, OwnTask) else {}
    if pddl := _pddl_files(task):
        parts["the list of PDDL files"] = digest(repr([file.name for file in pddl]))
    digests = {file: files.file_digest(file) for file in task_files(task, *data)}
    named = {files.portable_name(file): found for file, found in digests.items()}
    return task, named | parts, digests


def task_files(task: Task, *data: Path) -> list[Path]:
    """A task's modules, background and PDDL files, and any `data`, with all that they import."""
    roots = [*_named_module(task), *_values(task).files, *_pddl_files(task), *data]
    return files.with_imports(roots)


def _named_module(task: Task) -> list[Path]:
    """The files of the module in a name such as `mine:task:size=3`."""
    written, function, *_ = f"{task.name}:".split(":")
    module = dotted_name(written)
    return files.module_files(module) if hasattr(sys.modules.get(module), function) else []


def _pddl_files(task: Task) -> list[Path]:
    if not isinstance(task, PddlTask):
        return []
    places = [s.where for s in task.domain.schemas.values()] + [p.where for p in task.problems]
    return list(dict.fromkeys(Path(place.file) for place in places if place))


def _values(task: Task) -> TaskValues:
    return TaskValues(task.__reduce__()[1] if isinstance(task, OwnTask) else type(task))


def _values_and_play(task: OwnTask) -> dict[str, str]:
    """Values count only if play leaves them alone, and play only if it comes out the same twice."""
    before = {} if _named_module(task) else _values(task).digests()
    play = _random_play(task)
    task.close()  # The second play gets a new environment.
    repeats = play and task.pool.alike and play == _random_play(task)
    parts = dict(sorted(before.items() & _values(task).digests().items())) if before else {}
    return parts | ({"what random play sees and scores": play} if repeats else {})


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
