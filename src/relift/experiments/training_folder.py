"""The folder of `train`: its checkpoints, and what may be replaced in it.

A training that is under way keeps a checkpoint there, from which the same command goes on. It also
keeps its agent and curve so far, unless those would replace a finished training's.
"""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from relift.errors import Location, ReliftError, counted
from relift.experiments import checkpoint, store
from relift.experiments.fingerprint import changed
from relift.experiments.records import Run
from relift.experiments.store import AGENT, CURVES, MANIFEST, RUN
from relift.experiments.training import CHECKPOINT, Training
from relift.files import partial_folder, write_atomically
from relift.signals import uninterrupted

SHORTEST_WAIT, LONGEST_WAIT = 2.0, 30.0
"""The seconds between checkpoints double from the one to the other."""

_log = logging.getLogger("relift")


class TrainingFolder:
    def __init__(
        self, path: Path, inputs: Sequence[Path], copy: bytes | None, overwrite: bool
    ) -> None:
        """Refuse, before any work, what could not be kept.

        `inputs` are the files of knowledge. If there is just one, `copy` is its content.
        """
        self._path = path
        self._where = Location(str(path))
        self._inputs = inputs
        self._copy = copy
        self._overwrite = overwrite
        self._ledger = store.open_ledger(path)
        if self._ledger.is_ours(MANIFEST):
            cause = "this folder holds an experiment; choose another with --out"
            raise ReliftError(cause, self._where)
        agent = [f"{AGENT}/{name}" for name in store.AGENT_FILES]
        self._check([RUN, CURVES, *agent])
        self._holds_finished = (path / RUN).exists() and not Run.read(path / RUN).planned
        self._about: dict[str, Any] = {}

    def train(
        self,
        training: Training,
        episodes: int,
        command: dict[str, str],
        advance: Callable[[int], None],
    ) -> None:
        """Train up to so many episodes. `command` has a digest of all that they depend on."""
        self._check(self._knowledge(training))
        self._resume(training, episodes, command)
        began = due = time.monotonic()

        def after_batch(done: int) -> None:
            nonlocal due
            advance(done)
            if done < episodes and time.monotonic() >= due:
                with uninterrupted():
                    checkpoint.save(self._path / CHECKPOINT, training, self._about | {"done": done})
                    self._keep_unfinished(training, episodes)
                now = time.monotonic()
                due = now + min(max(now - began, SHORTEST_WAIT), LONGEST_WAIT)

        try:
            training.learn(episodes - training.episodes, after_batch)
            record = training.record(int(bool(training.knowledge)), 1, None, replay=True)
        except BaseException:
            with uninterrupted():
                self._keep_unfinished(training, episodes)
                self._say_what_is_kept(training)
            raise
        with uninterrupted():
            self._keep(training, record)
            (self._path / CHECKPOINT).unlink(missing_ok=True)

    def _resume(self, training: Training, episodes: int, command: dict[str, str]) -> None:
        """Go on from the checkpoint if it is this command's. Replace nothing else unasked."""
        self._about = {"command": command, "replaces": self._holds_finished}
        obstacle = "this folder already holds a training" if (self._path / RUN).exists() else None
        try:
            if (path := self._path / CHECKPOINT).exists():
                about = checkpoint.read_about(path)
                differences = changed(about["command"], command)
                if differences := differences + ["--episodes"] * (about["done"] >= episodes):
                    obstacle = "this folder holds an unfinished training, and since then these"
                    obstacle += f" have changed: {', '.join(differences)}"
                elif self._overwrite or not about["replaces"]:
                    checkpoint.restore(path, training)
                    _log.info("Going on from episode %d in %s", training.episodes, self._path)
                    self._about["replaces"], obstacle = about["replaces"], None
        except ReliftError:
            obstacle = f"its {CHECKPOINT} is damaged, or is from another release"
        if obstacle and not self._overwrite:
            advice = "choose another folder, or pass --overwrite"
            raise ReliftError(f"{obstacle}; {advice}", self._where)

    def _keep_unfinished(self, training: Training, episodes: int) -> None:
        if len(training.curve.scores) and not self._holds_finished:
            record = training.record(int(bool(training.knowledge)), 1, None, replay=False)
            self._keep(training, record.model_copy(update={"planned": episodes}))

    def _keep(self, training: Training, record: Run) -> None:
        """The curve goes first, since saving the agent may fail.

        The record goes last, and no record stands while the other files are being exchanged.
        """
        if not self._holds_finished:
            self._ledger.write(CURVES, store.curves_csv([record]))
        with partial_folder(self._path) as new:
            training.save(new, record)
            for name, content in self._knowledge(training).items():
                write_atomically(new / name, content)
            files = (file.relative_to(new).as_posix() for file in new.rglob("*") if file.is_file())
            names = sorted(files, key=lambda name: name == RUN)
            self._check(names)
            copy = store.knowledge_file(training.method) if training.knowledge else None
            stale = [name for name in self._ledger.names() if name not in (*names, copy)]
            self._ledger.remove([RUN, *(name for name in stale if not self._is_input(name))])
            for name in names:
                self._ledger.move_in(name, new / name)

    def _knowledge(self, training: Training) -> dict[str, bytes]:
        """The copy of what the agent starts from, unless the folder has it already."""
        if not training.knowledge:
            return {}
        name = store.knowledge_file(training.method)
        content = self._copy or training.knowledge.text().encode()
        is_there = (self._path / name).is_file() and (self._path / name).read_bytes() == content
        return {} if is_there else {name: content}

    def _check(self, names: Collection[str]) -> None:
        for name in filter(self._is_input, names):
            cause = "this is an input, and would be replaced; copy it elsewhere, and name the copy"
            raise ReliftError(cause, Location(str(self._path / name)))
        self._ledger.check(names)

    def _is_input(self, name: str) -> bool:
        file = self._path / name
        return file.exists() and any(path.exists() and file.samefile(path) for path in self._inputs)

    def _say_what_is_kept(self, training: Training) -> None:
        if self._holds_finished:
            _log.warning("%s keeps its earlier, finished training", self._path)
        elif len(training.curve.scores):
            _log.warning("Kept %s in %s", counted(training.episodes, "episode"), self._path)
        if training.episodes and (self._path / CHECKPOINT).exists():
            _log.warning("The same command goes on from the last checkpoint")
