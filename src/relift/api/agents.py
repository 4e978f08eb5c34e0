"""`train` and `distill`: one agent, and the knowledge that is drawn from it."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from relift.core.source import Source, not_a_source
from relift.core.task import Task
from relift.errors import Location, ReliftError, check_range
from relift.experiments import store
from relift.experiments.context import RecordedSettings, one_thread, random_stream
from relift.experiments.fingerprints import open_with_fingerprint, parts_of_sizes
from relift.experiments.fingerprints.files import digest
from relift.experiments.jobs import distiller
from relift.experiments.plan import run_folder
from relift.experiments.progress import progress
from relift.experiments.records import MAX_EPISODES
from relift.experiments.specification import GivenSettings, read_settings
from relift.experiments.training import Training, load_agent, read_training
from relift.experiments.training_folder import TrainingFolder
from relift.files import as_path, outputs, refuse_if_output
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.signals import interruptible
from relift.tasks.catalog import dotted_name, open_task
from relift.tasks.families import FAMILIES
from relift.version import VERSION

DEFAULT_METHOD = "auto"


def train(
    task: str | Task | Sequence[str | Task],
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

    `task` may be a list of sizes of one task, which take turns. `episodes` counts them all. With no
    number, an agent that can tell when it has levelled off stops there.
    `settings` is a TOML file of sections, or a mapping such as `{"sarsa": {"tiles": 16}}`.
    If the training is cut short, the folder keeps what was learned, and the same call goes on.
    """
    sections = read_settings(settings)
    sizes = task if isinstance(task, Sequence) and not isinstance(task, str) else [task]
    if out is None:
        tasks = [open_task(size, server) for size in sizes]
    else:
        opened = [open_with_fingerprint(size, server) for size in sizes]
        tasks, fingerprints = [pair[0] for pair in opened], [pair[1] for pair in opened]
    if episodes is not None:
        check_range("episodes", episodes, 1, MAX_EPISODES)
    pieces = from_ if isinstance(from_, Sequence) and not isinstance(from_, str) else [from_]
    knowledge = _gather([piece for piece in pieces if piece is not None])
    method = method or (DEFAULT_METHOD if knowledge else store.OWN_LEARNERS[DEFAULT_METHOD])
    training = Training(tasks, method, knowledge, sections, seed, run_folder(method, 1))
    if method in (DEFAULT_METHOD, "auto-scratch"):
        for name in filter(sections.__contains__, ("sarsa", "rrl")):
            warning = "[%s] is for the papers' learner, which %s does not use; see --method scratch"
            logging.getLogger("relift").warning(warning, name, method)
    episodes = episodes or training.usual_episodes
    if out is None:
        with progress("Episodes", episodes) as advance:
            training.learn(episodes, advance)
        return training
    command = parts_of_sizes(fingerprints) | {
        "the task": " ".join(size.name for size in tasks),
        "--method": method,
        "--seed": str(seed),
        "--settings": json.dumps(sections, sort_keys=True),
        "--from": digest(knowledge.text() if knowledge else ""),
        "--server": str(server is not None),
        "the version of Relift": VERSION,
    }
    with interruptible(), store.claimed(folder := as_path(out)):
        TrainingFolder(folder, training, pieces).train(episodes, command, overwrite)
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
    current folder, and for a CSV file. An agent of several sizes is distilled in the first, unless
    `task` is another.
    """
    from relift.experiments.fingerprints.tasks import task_files

    with outputs(out, overwrite=overwrite):
        distil = distiller(method)
        chosen = RecordedSettings(read_settings(settings))
        if isinstance(source, Training):
            agent, several = source.agent, len(source.tasks) > 1
            source = agent.standalone.on(open_task(task)) if task and several else agent
        elif isinstance(source, str | Path):
            source = _load_source(Path(source), task)
        elif not isinstance(source, Source):
            raise not_a_source(source)
        for file in task_files(source.task) if out else ():
            refuse_if_output(file)
    with one_thread():
        knowledge = distil(source, chosen, random_stream(seed, "distil"))
    if out is not None:
        knowledge.save(out, overwrite)
    return knowledge


def _gather(pieces: Sequence[GivenKnowledge]) -> Knowledge | None:
    loaded = [as_knowledge(piece) for piece in pieces]
    if len(loaded) > 1:
        from relift.knowledge.candidates import Candidates

        return Candidates(loaded)
    return loaded[0] if loaded else None


def _load_source(path: Path, task: str | Task | None) -> Source:
    if not path.is_file():
        for file in (path / store.RUN, path / store.CURVES, *(path / store.AGENT).glob("*")):
            refuse_if_output(file)
        return load_agent(path, open_task(task or _named_task(path)))
    if path.suffix.lower() == ".zip":
        cause = "opening a saved model runs its code; load it yourself, and use relift.Sb3Source"
    elif task is None:
        cause = "expected a trained agent's folder, or recorded episodes in CSV with their --task"
    else:
        from relift.interop.recorded import RecordedSource

        return RecordedSource(path, task)
    raise ReliftError(cause, Location(str(path)))


def _named_task(folder: Path) -> str:
    """The task that a folder names. It may come from anyone, so its choice is limited."""
    name = read_training(folder).task
    first = name.partition(":")[0]
    path = Path(*dotted_name(first).split("."))
    is_local = Path(f"{path}.py").is_file() or (path / "__init__.py").is_file()
    # A module that shares a subfolder with the results may have come with them.
    is_apart = path.parts[:1] != Path(os.path.relpath(folder.resolve())).parts[:1]
    if first in FAMILIES or (is_local and is_apart and folder.resolve() != Path.cwd()):
        return name
    cause = f"its task, {name}, is neither built in nor in the current folder; name it with --task"
    raise ReliftError(cause, Location(str(folder)))
