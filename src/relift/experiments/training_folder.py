"""The folder of `train`: its checkpoints, and what may be replaced in it.

A training that is under way keeps a checkpoint there, from which the same command goes on. It also
keeps its agent and curve so far, unless those would replace a finished training's.
"""

import logging
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from relift.errors import Location, ReliftError, counted
from relift.experiments import checkpoint, store
from relift.experiments.fingerprints import changed
from relift.experiments.ledger import Ledger
from relift.experiments.progress import progress
from relift.experiments.records import MAX_EPISODES, Run
from relift.experiments.store import CURVES, MANIFEST, RUN
from relift.experiments.training import CHECKPOINT, Training
from relift.files import is_same_file, partial_path
from relift.signals import uninterrupted

SHORTEST_WAIT, LONGEST_WAIT = 2.0, 30.0
"""The seconds between checkpoints double from the one to the other."""
BRIEF = 0.25
"""A training that is set to take fewer seconds keeps no checkpoint, which would only slow it."""

_log = logging.getLogger("relift")


class TrainingFolder:
    """Making one refuses, before any work, a folder in which the training could not be kept."""

    def __init__(self, path: Path, training: Training, given: Sequence[object]) -> None:
        """`given` has the pieces of knowledge as the user gave them, which may be files."""
        self._path = path
        self._training = training
        self._inputs = [Path(piece) for piece in given if isinstance(piece, str | Path)]
        self._ledger = Ledger(path)
        if MANIFEST in self._ledger.names() and (path / MANIFEST).exists():
            cause = "this folder holds an experiment; choose another with --out"
            raise ReliftError(cause, Location(str(path)))
        self._knowledge: dict[str, bytes] = {}
        """The copy of what the agent starts from, by its name. One file keeps its comments."""
        if training.knowledge:
            is_file = len(given) == len(self._inputs) == 1 and self._inputs[0].is_file()
            copy = self._inputs[0].read_bytes() if is_file else training.knowledge.text().encode()
            self._knowledge[store.knowledge_file(training.method)] = copy
        self._check([RUN, CURVES, *store.AGENT_FILES, *self._copies_to_write()])
        self._holds_finished = (path / RUN).exists() and Run.read(path / RUN).planned is None

    def train(self, episodes: int | None, command: dict[str, str], overwrite: bool) -> None:
        """Train up to so many episodes, or with None until the agent has levelled off.

        `command` has a digest of all that they depend on.
        """
        training, path = self._training, self._path / CHECKPOINT
        most = episodes or MAX_EPISODES
        about = self._resume(most, command, overwrite)
        began = due = time.monotonic()
        first = training.episodes

        def after_batch(done: int) -> None:
            nonlocal due
            advance(done)
            now = time.monotonic()
            expected = (now - began) * (most - first) / (done - first)
            if done < most and now >= due and expected >= BRIEF:
                with uninterrupted():
                    checkpoint.save(path, training, about | {"done": done})
                    self._keep_unfinished(episodes)
                now = time.monotonic()
                due = now + min(max(now - began, SHORTEST_WAIT), LONGEST_WAIT)

        try:
            with progress("Episodes", episodes) as advance:
                training.learn(episodes and episodes - first, after_batch)
            record = training.record(replay=True)
            record = record.model_copy(update={"verdicts": training.verdicts})
        except BaseException:
            with uninterrupted():
                if training.episodes and not path.exists():
                    checkpoint.save(path, None, about | {"done": 0})
                self._keep_unfinished(episodes)
                self._say_what_is_kept()
            raise
        with uninterrupted():
            self._keep(record)
            path.unlink(missing_ok=True)

    def _resume(self, episodes: int, command: dict[str, str], overwrite: bool) -> dict[str, Any]:
        """Go on from the checkpoint if it is this command's, and give what the next is to say.

        A checkpoint `replaces` if its training began with `--overwrite`, over a finished one.
        """
        path = self._path / CHECKPOINT
        obstacle = "this folder already holds a training" if (self._path / RUN).exists() else None
        try:
            if path.exists():
                about: dict[str, Any] = checkpoint.read_about(path)
                differences = changed(about["command"], command)
                if differences := differences + ["--episodes"] * (about["done"] >= episodes):
                    obstacle = "this folder holds an unfinished training, and since then these"
                    obstacle += f" have changed: {', '.join(differences)}"
                elif overwrite or not about["replaces"]:
                    if about["done"]:
                        checkpoint.restore(path, self._training)
                    _log.info("Going on from episode %d in %s", about["done"], self._path)
                    return about
        except ReliftError:
            obstacle = f"its {CHECKPOINT} is damaged, or is from another release"
        if obstacle and not overwrite:
            advice = "choose another folder, or pass --overwrite"
            raise ReliftError(f"{obstacle}; {advice}", Location(str(self._path)))
        if obstacle and path.exists():
            _log.warning("Starting afresh in %s: %s", self._path, obstacle)
        return {"command": command, "replaces": self._holds_finished}

    def _keep_unfinished(self, episodes: int | None) -> None:
        if len(self._training.curve.scores) and not self._holds_finished:
            record = self._training.record(replay=False)
            self._keep(record.model_copy(update={"planned": episodes or 0}))

    def _keep(self, record: Run) -> None:
        """The curve goes first, since saving the agent may fail.

        The record goes last, and no record stands while the other files are being exchanged.
        """
        if not self._holds_finished:
            self._ledger.write(CURVES, store.curves_csv([record]))
        with partial_path(self._path) as new:
            self._training.save(new, record)
            store.write_files(new, self._copies_to_write())
            names = sorted(store.file_names(new), key=lambda name: name == RUN)
            self._check(names)
            stale = set(self._ledger.names()) - {*names, *self._knowledge}
            self._ledger.remove([RUN, *(name for name in stale if not self._is_input(name))])
            self._ledger.move_in({name: new / name for name in names})

    def _copies_to_write(self) -> dict[str, bytes]:
        """The knowledge, unless the folder has the very same, which may then be the input."""
        return {
            name: content
            for name, content in self._knowledge.items()
            if not (file := self._path / name).is_file() or file.read_bytes() != content
        }

    def _check(self, names: Collection[str]) -> None:
        for name in filter(self._is_input, names):
            cause = "this is an input, and would be replaced; copy it elsewhere, and name the copy"
            raise ReliftError(cause, Location(str(self._path / name)))
        self._ledger.check(names)

    def _is_input(self, name: str) -> bool:
        return any(is_same_file(self._path / name, path) for path in self._inputs)

    def _say_what_is_kept(self) -> None:
        episodes = self._training.episodes
        if self._holds_finished:
            _log.warning("%s keeps its earlier, finished training", self._path)
        elif len(self._training.curve.scores):
            _log.warning("Kept %s in %s", counted(episodes, "episode"), self._path)
        if episodes and (self._path / CHECKPOINT).exists():
            _log.warning("The same command goes on from the last checkpoint")
