"""The pieces of an experiment's work.

A job takes the files of the job before it and gives files, so it can run on any machine. Agents and
knowledge always pass through their files, so it does not matter whether an experiment was resumed.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from relift.core.play import greedy_scores
from relift.core.policy import random_policy
from relift.core.task import Task
from relift.errors import Location, ReliftError, located, users_faults
from relift.experiments.context import RecordedSettings, one_thread, random_stream
from relift.experiments.fingerprints.files import edited
from relift.experiments.records import Distilled, Files, RandomPlay
from relift.experiments.specification import Sections
from relift.experiments.store import RANDOM_PLAY, RULES, RUN, read_files, write_files
from relift.experiments.training import Training, load_agent, read_training
from relift.files import read_text
from relift.knowledge.catalog import parse_knowledge
from relift.tasks.catalog import borrowed_task
from relift.transfer.methods import METHODS, At
from relift.version import VERSION

DISTILLED = "distilled.json"
RANDOM_EPISODES = 500


@dataclass(frozen=True)
class JobContext:
    """What all the jobs of one experiment share."""

    out: str
    """The result folder, for messages only: a worker may be on another machine."""
    sections: Sections
    seed: int
    server: str | None
    files: dict[Path, str]
    """The digest of each of the tasks' files, as it was when the command began."""
    version: str = VERSION


@dataclass(frozen=True)
class Job(ABC):
    folder: str
    """Where its files go, inside the result folder."""
    needs: str | None
    """The folder of the job whose files it takes."""
    setup: JobContext
    task: str | Task

    def __call__(self, given: Files) -> Files:
        if self.setup.version != VERSION:
            cause = f"a worker has Relift {VERSION}; install {self.setup.version} on it"
            raise ReliftError(cause)
        with (
            one_thread(),
            located(Location(f"{self.setup.out}/{self.folder}")),
            users_faults(),
            borrowed_task(self.task, self.setup.server) as task,
        ):
            self._refuse_edits()
            files = self.work(task, given)
            self._refuse_edits()
            return files

    def _refuse_edits(self) -> None:
        if names := edited(self.setup.files):
            cause = f"{', '.join(names)} changed while the experiment was running"
            advice = "undo that to go on, or choose another folder with --out"
            raise ReliftError(f"{cause}; {advice}", Location(self.setup.out))

    @abstractmethod
    def work(self, task: Task, given: Files) -> Files: ...

    @property
    def _origin(self) -> str:
        return f"{self.setup.out}/{self.needs}"

    @contextmanager
    def _unpacked(self, given: Files) -> Iterator[Path]:
        """The files of the job before, in a folder. Any fault in them is blamed on that job's."""
        with TemporaryDirectory() as name:
            write_files(folder := Path(name), given)
            try:
                yield folder
            except ReliftError as error:
                cause = f"{error.cause}; delete this folder to make it again"
                raise ReliftError(cause, Location(self._origin)) from None


@dataclass(frozen=True)
class Train(Job):
    """Trains one agent, from the knowledge of the job before if there is one."""

    method: str
    episodes: int | None
    """None for as many as `train` would play."""
    source: int
    run: int | None
    """None for an agent that is trained to be distilled, and is therefore kept."""

    def work(self, task: Task, given: Files) -> Files:
        knowledge = made = None
        if self.needs:
            with self._unpacked(given) as folder:
                knowledge = parse_knowledge(read_text(folder / RULES), f"{self._origin}/{RULES}")
                made = Distilled.read(folder / DISTILLED)
        setup = self.setup
        training = Training([task], self.method, knowledge, setup.sections, setup.seed, self.folder)
        training.learn(self.episodes)
        record = training.record(self.run == 1, made, self.source, self.run or 1)
        if self.run:
            return {RUN: record.encode()}
        with TemporaryDirectory() as name:
            training.save(Path(name), record)
            return read_files(Path(name))


@dataclass(frozen=True)
class Distil(Job):
    """Draws knowledge from the agent of the job before."""

    method: str
    stream: str

    def work(self, task: Task, given: Files) -> Files:
        with self._unpacked(given) as folder:
            record, agent = read_training(folder), load_agent(folder, task)
        settings, before = RecordedSettings(self.setup.sections), task.episodes_played
        rng = random_stream(self.setup.seed, self.stream)
        knowledge = distiller(self.method)(agent, settings, rng)
        spent = record.source_episodes + record.played + task.episodes_played - before
        made = Distilled(source_episodes=spent, settings=settings.consulted)
        return {RULES: knowledge.text().encode(), DISTILLED: made.encode()}


@dataclass(frozen=True)
class Give(Job):
    """Fetches the knowledge that comes with a task, for a method that needs no source."""

    method: str

    def work(self, task: Task, given: Files) -> Files:
        find = METHODS[self.method].given
        assert find is not None
        made = Distilled(source_episodes=0, settings={})
        return {RULES: find(task).text().encode(), DISTILLED: made.encode()}


@dataclass(frozen=True)
class PlayRandomly(Job):
    """Finds the level that the time to threshold is measured from."""

    def work(self, task: Task, given: Files) -> Files:
        rng = random_stream(self.setup.seed, self.folder)
        scores = greedy_scores(task, random_policy(task), RANDOM_EPISODES, rng)
        played = RandomPlay(level=scores.mean(), standard_error=scores.std() / len(scores) ** 0.5)
        return {Path(RANDOM_PLAY).name: played.encode()}


def distiller(name: str) -> At:
    if not (distill := METHODS[name].distill):
        raise ReliftError(f"{name} takes nothing from a source, so it has nothing to distil")
    return distill
