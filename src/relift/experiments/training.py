"""One agent on one task: starting it, training it, and the folder that it is kept in."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from relift.core.agent import BATCH, Agent
from relift.core.play import greedy_scores
from relift.core.policy import Policy
from relift.core.task import Task
from relift.errors import Location, ReliftError, check_range, counted, located
from relift.experiments.catalog import AGENTS
from relift.experiments.context import RecordedSettings, one_thread, random_stream
from relift.experiments.measures import Curve, final_level
from relift.experiments.records import MAX_EPISODES, Distilled, Files, Replay, Run
from relift.experiments.replay import follow_episode
from relift.experiments.specification import Sections
from relift.experiments.store import AGENT, CURVES, RUN, curves_csv, read_files
from relift.knowledge.base import Knowledge
from relift.transfer.methods import METHODS

REPLAY_STEPS = 60


class Training:
    """An `agent` and its learning `curve`."""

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
        self._pieces: list[Curve] = []
        self._played_before = task.episodes_played
        with one_thread():
            self.agent = self._start()

    def learn(self, episodes: int, progress: Callable[[int], None] = lambda _: None) -> None:
        """Learn from some more episodes. `progress` is told how many there have been in all."""
        check_range("episodes", episodes, 1, MAX_EPISODES)
        with one_thread():
            for start in range(0, episodes, BATCH):
                numbers = np.arange(start, min(start + BATCH, episodes)) + 1
                scores = self.agent.learn(len(numbers))
                before, self.episodes = self.episodes - start, self.episodes + len(numbers)
                if tests := self.task.tests:
                    # A run that is too short to reach a test is tested at its end.
                    numbers = numbers[numbers % min(tests.every, episodes) == 0]
                    scores = np.array([self._test(tests.episodes) for _ in numbers])
                if len(numbers):
                    self._pieces.append(Curve(before + numbers, scores))
                progress(self.episodes)

    @property
    def has_curve(self) -> bool:
        return bool(self._pieces)

    @property
    def curve(self) -> Curve:
        return Curve.join(self._pieces)

    def record(self, source: int, run: int, made: Distilled | None, replay: bool) -> Run:
        """`made` says how the knowledge was."""
        curve, tests = self.curve, self.task.tests
        tested = len(curve.scores) * tests.episodes if tests else 0
        played = self.task.episodes_played - self._played_before - tested
        return Run(
            task=self.task.name,
            method=self.method,
            agent=self.agent.standalone.kind,
            source=source,
            run=run,
            seed=self._seed,
            stream=self._stream,
            settings=(made.settings if made else {}) | self._settings.consulted,
            source_episodes=made.source_episodes if made else 0,
            played=played,
            notes=self.agent.notes(),
            rules=self.knowledge.rules() if self.knowledge else [],
            replays=self._replays() if replay else {},
            every=int(curve.episodes[0]),
            scores=curve.scores.tolist(),
        )

    def files(self, record: Run) -> Files:
        """A trained agent's folder."""
        with TemporaryDirectory() as folder:
            Path(folder, AGENT).mkdir()
            self.agent.standalone.save(Path(folder, AGENT))
            agent = read_files(Path(folder))
        return agent | {CURVES: b"".join(curves_csv([record])), RUN: record.encode()}

    def __repr__(self) -> str:
        summary = (
            f"{self.method} on {self.task.name}: final level {final_level(self.curve):.3f}"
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
    if not (folder / AGENT).is_dir():
        cause = "this is not a trained agent's folder" if folder.exists() else "no such folder"
        if (folder / "sources").is_dir():
            cause += f"; an experiment keeps its source agents in {folder / 'sources'}"
        raise ReliftError(cause, Location(str(folder)))
    return Run.read(folder / RUN)


def load_agent(folder: Path, task: Task) -> Agent:
    with located(Location(str(folder))):
        return AGENTS[read_training(folder).agent].load(folder / AGENT, task)
