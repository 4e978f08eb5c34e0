"""One agent on one task: starting it, training it, and the folder that it is kept in."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from relift.core.agent import BATCH, Agent
from relift.core.play import greedy_scores
from relift.core.policy import Policy
from relift.core.resumable import Resumable
from relift.core.task import Task
from relift.errors import Location, ReliftError, check_range, counted, located
from relift.experiments.catalog import AGENTS
from relift.experiments.context import RecordedSettings, one_thread, random_stream
from relift.experiments.digits import number_text
from relift.experiments.measures import Curve, final_level
from relift.experiments.records import MAX_EPISODES, Distilled, Replay, Run
from relift.experiments.replay import follow_episode
from relift.experiments.specification import Sections
from relift.experiments.store import AGENT, CURVES, RUN, curves_csv
from relift.files import write_atomically
from relift.knowledge.base import Knowledge
from relift.transfer.methods import METHODS

REPLAY_STEPS = 60
CHECKPOINT = "relift-checkpoint.npz"


class Training(Resumable):
    """An `agent` and its learning `curve`."""

    checkpointed = ("agent", "episodes", "played", "curve", "_test_rng")

    def __init__(
        self,
        task: Task,
        method: str,
        knowledge: Knowledge | None,
        sections: Sections,
        seed: int,
        stream: str,
    ) -> None:
        self.task = task
        self.method = method
        self.knowledge = knowledge
        self.episodes = 0
        self._seed = seed
        self._stream = stream
        self._test_rng = random_stream(seed, f"{stream}/tests")
        self._settings = RecordedSettings(sections)
        self._pieces = [Curve(np.empty(0, np.int64), np.empty(0))]
        self.played = 0
        """The episodes that it has played to learn, which leaves out the tests."""
        with one_thread():
            self.agent = self._start()

    def learn(self, episodes: int, progress: Callable[[int], None] = lambda _: None) -> None:
        """Learn from some more episodes. `progress` is told how many there have been in all."""
        check_range("episodes", episodes, 1, MAX_EPISODES)
        with one_thread():
            for start in range(0, episodes, BATCH):
                before, size = self.task.episodes_played, min(BATCH, episodes - start)
                numbers, scores = self.episodes + 1 + np.arange(size), self.agent.learn(size)
                self.played += self.task.episodes_played - before
                self.episodes += size
                if tests := self.task.tests:
                    # A run that is too short to reach a test is tested at its end.
                    is_short = start + size == episodes and self.episodes < tests.every
                    numbers = numbers[-1:] if is_short else numbers[numbers % tests.every == 0]
                    scores = np.array([self._test(tests.episodes) for _ in numbers])
                self._pieces.append(Curve(numbers, scores))
                progress(self.episodes)

    @property
    def curve(self) -> Curve:
        self._pieces = [Curve.join(self._pieces)]
        return self._pieces[0]

    @curve.setter
    def curve(self, curve: Curve) -> None:
        self._pieces = [curve]

    def constants(self) -> tuple[object, ...]:
        return (self.task.world,)

    def record(
        self, replay: bool, made: Distilled | None = None, source: int | None = None, run: int = 1
    ) -> Run:
        """`made` says how the knowledge was made. The default numbers are those of `train`."""
        curve = self.curve
        return Run(
            task=self.task.name,
            method=self.method,
            agent=self.agent.standalone.kind,
            source=int(bool(self.knowledge)) if source is None else source,
            run=run,
            seed=self._seed,
            stream=self._stream,
            settings=(made.settings if made else {}) | self._settings.consulted,
            source_episodes=made.source_episodes if made else 0,
            played=self.played,
            notes=self.agent.notes(),
            rules=self.knowledge.rules() if self.knowledge else [],
            replays=self._replays() if replay else {},
            every=int(curve.episodes[0]),
            scores=curve.scores.tolist(),
        )

    def save(self, folder: Path, record: Run) -> None:
        """Write a trained agent's folder."""
        write_atomically(folder / CURVES, curves_csv([record]))
        self.agent.standalone.save(folder / AGENT)
        write_atomically(folder / RUN, record.encode())

    def __repr__(self) -> str:
        level = number_text(float(final_level(self.curve)))
        summary = (
            f"{self.method} on {self.task.name}: final level {level}"
            f" after {counted(self.episodes, 'episode')}"
        )
        return "\n".join([summary, *self.agent.notes()])

    def _start(self) -> Agent:
        method, rng = METHODS[self.method], random_stream(self._seed, self._stream)
        if not method.uses_knowledge:
            if self.knowledge:
                raise ReliftError(f"{self.method} uses no knowledge; leave out --from or --method")
            return method.start(self.task, self._settings, rng)
        if method.given:
            self.knowledge = self.knowledge or method.given(self.task)
        if not self.knowledge:
            raise ReliftError(f"{self.method} starts from knowledge; name a file with --from")
        return method.start(self.task, self.knowledge, self._settings, rng)

    def _test(self, episodes: int) -> float:
        return greedy_scores(self.task, self.agent.policy(), episodes, self._test_rng).mean()

    def _replays(self) -> dict[str, Replay]:
        """The same episode, played by the knowledge alone and by the agent."""
        replays = {}
        if self.knowledge:
            # A skill can serve an agent in a task that it could not play alone.
            with suppress(ReliftError):
                replays["the knowledge alone"] = self._replay(self.knowledge.policy(self.task))
        return replays | {"the trained agent": self._replay(self.agent.policy())}

    def _replay(self, policy: Policy) -> Replay:
        rng = random_stream(self._seed, "replay")
        return follow_episode(self.task, policy, REPLAY_STEPS, rng, draw=True)


def read_training(folder: Path) -> Run:
    """The record in a trained agent's folder."""
    if (folder / CHECKPOINT).exists() and not (folder / RUN).exists():
        cause = "this training was cut short while it was being saved; the same command goes on"
        raise ReliftError(cause, Location(str(folder)))
    if not (folder / AGENT).is_dir():
        cause = "this is not a trained agent's folder" if folder.exists() else "no such folder"
        if (folder / "sources").is_dir():
            cause += f"; an experiment keeps its source agents in {folder / 'sources'}"
        raise ReliftError(cause, Location(str(folder)))
    return Run.read(folder / RUN)


def load_agent(folder: Path, task: Task) -> Agent:
    if (record := read_training(folder)).planned:
        warning = "%s was cut short after %d of %d episodes; the same train command goes on"
        logging.getLogger("relift").warning(warning, folder, record.played, record.planned)
    with located(Location(str(folder))):
        return AGENTS[record.agent].load(folder / AGENT, task)
