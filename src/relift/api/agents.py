"""`train` and `distill`: one agent, and the knowledge that is drawn from it."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from relift.core.source import Source, not_a_source
from relift.core.task import Task
from relift.errors import Location, ReliftError, check_range, counted
from relift.experiments import store
from relift.experiments.context import RecordedSettings, one_thread, random_stream
from relift.experiments.jobs import distiller
from relift.experiments.plan import run_folder
from relift.experiments.progress import progress
from relift.experiments.records import MAX_EPISODES, Files
from relift.experiments.specification import Specification
from relift.experiments.training import Training, load_agent, read_training
from relift.experiments.training_folder import check_training_folder, replace_training
from relift.files import as_path, outputs
from relift.interop.recorded import RecordedSource
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.tasks.catalog import open_task
from relift.tasks.families import FAMILIES
from relift.transfer.methods import METHODS

GivenSettings = Mapping[str, Any] | Path | str | None

DEFAULT_METHOD = "auto"


def train(
    task: str | Task,
    episodes: int | None = None,
    out: str | Path | None = None,
    *,
    seed: int = 0,
    from_: GivenKnowledge | Sequence[GivenKnowledge] = (),
    method: str | None = None,
    settings: GivenSettings = None,
    server: str | None = None,
    overwrite: bool = False,
) -> Training:
    """Train one agent, from scratch or from some knowledge, and keep it in the folder `out`.

    `settings` is a TOML file of sections, or a mapping such as `{"sarsa": {"tiles": 16}}`.
    If the training is cut short, what was learned until then is kept.
    """
    sections = Specification(settings or {}).sections(alone=True)
    opened = open_task(task, server)
    episodes = opened.usual_episodes if episodes is None else episodes
    check_range("episodes", episodes, 1, MAX_EPISODES)
    knowledge = _gather(from_)
    method = method or (DEFAULT_METHOD if knowledge else store.BASELINE)
    training = Training(opened, method, knowledge, sections, seed, run_folder(method, 1))
    if out is None:
        _learn(training, episodes)
        return training
    with store.claimed(folder := as_path(out)):
        check_training_folder(folder, overwrite)
        try:
            _learn(training, episodes)
            files = _files(training, replay=True)
        except BaseException:
            if training.has_curve:
                replace_training(folder, _files(training, replay=False), METHODS)
                kept = counted(training.episodes, "episode")
                logging.getLogger("relift").warning("Kept %s in %s", kept, folder)
            raise
        replace_training(folder, files, METHODS)
    return training


def distill(
    source: str | Path | Source | Training,
    method: str = DEFAULT_METHOD,
    out: str | Path | None = None,
    *,
    task: str | Task | None = None,
    seed: int = 0,
    settings: GivenSettings = None,
    overwrite: bool = False,
) -> Knowledge:
    """Draw knowledge from a trained agent or its folder, a CSV file of episodes, or any source.

    A folder names its task. `task` is needed where that is neither built in nor a module of the
    current folder, and for a CSV file.
    """
    with outputs(out, overwrite=overwrite):
        distil = distiller(method)
        chosen = RecordedSettings(Specification(settings or {}).sections(alone=True))
        if isinstance(source, Training):
            source = source.agent
        elif isinstance(source, str | Path):
            source = _load_source(Path(source), task)
        elif not isinstance(source, Source):
            raise not_a_source(source)
    with one_thread():
        knowledge = distil(source, chosen, random_stream(seed, "distil"))
    if out is not None:
        knowledge.save(out, overwrite)
    return knowledge


def _gather(given: GivenKnowledge | Sequence[GivenKnowledge] | None) -> Knowledge | None:
    if given is None:
        return None
    pieces = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    loaded = [as_knowledge(piece) for piece in pieces]
    if len(loaded) > 1:
        from relift.knowledge.candidates import Candidates

        return Candidates(loaded)
    return loaded[0] if loaded else None


def _learn(training: Training, episodes: int) -> None:
    with progress("Episodes", episodes) as advance:
        training.learn(episodes, advance)


def _files(training: Training, replay: bool) -> Files:
    knowledge = training.knowledge
    files = training.files(training.record(int(bool(knowledge)), 1, made=None, replay=replay))
    if knowledge:
        files[store.knowledge_file(training.method)] = knowledge.text().encode()
    return files


def _load_source(path: Path, task: str | Task | None) -> Source:
    if not path.is_file():
        return load_agent(path, open_task(task or _named_task(path)))
    if path.suffix.lower() == ".zip":
        cause = "opening a saved model runs its code; load it yourself, and use relift.Sb3Source"
    elif task is None:
        cause = "expected a trained agent's folder, or recorded episodes in CSV with their --task"
    else:
        return RecordedSource(path, task)
    raise ReliftError(cause, Location(str(path)))


def _named_task(folder: Path) -> str:
    """The task that a folder names. It may come from anyone, so its choice is limited."""
    name = read_training(folder).task
    first = name.partition(":")[0]
    path = Path(*first.removesuffix(".py").replace("/", ".").split("."))
    is_local = Path(f"{path}.py").is_file() or (path / "__init__.py").is_file()
    # A module that shares a subfolder with the results may have come with them.
    is_apart = path.parts[:1] != Path(os.path.relpath(folder.resolve())).parts[:1]
    if first in FAMILIES or (is_local and is_apart and folder.resolve() != Path.cwd()):
        return name
    cause = f"its task, {name}, is neither built in nor in the current folder; name it with --task"
    raise ReliftError(cause, Location(str(folder)))
