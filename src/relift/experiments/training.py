"""One agent on the sizes of one task: starting it, training it, and saving it."""

import logging
from collections.abc import Callable, Sequence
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
from relift.experiments.judging import Trained, judge
from relift.experiments.measures import Curve, final_level
from relift.experiments.records import MAX_EPISODES, Distilled, Replay, Run, SizeVerdict
from relift.experiments.replay import follow_episode
from relift.experiments.sizes import check_sizes, size_names, split_curve
from relift.experiments.specification import Sections
from relift.experiments.store import AGENT, CURVES, RUN, curves_csv
from relift.experiments.verdict import verdict_lines
from relift.files import write_atomically
from relift.knowledge.base import Knowledge
from relift.transfer.methods import METHODS

REPLAY_STEPS = 60
CHECKPOINT = "relift-checkpoint.npz"


class Training(Resumable):
    """An `agent`, its learning `curve`, and its `verdicts` against random play.

    Several sizes take turns, batch by batch. Between batches the agent is in the first, `task`, so
    that is where it is saved, restored and distilled.
    """

    checkpointed = ("agent", "episodes", "played", "curve", "_test_rng", "_ranges")

    def __init__(
        self,
        tasks: Sequence[Task],
        method: str,
        knowledge: Knowledge | None,
        sections: Sections,
        seed: int,
        stream: str,
    ) -> None:
        check_sizes(tasks)
        self.tasks, self.task = list(tasks), tasks[0]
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
        self._ranges = np.tile([np.inf, -np.inf], (len(tasks), 1))
        """For each size, the lowest and highest total rewards of its training episodes."""
        self._verdicts: list[SizeVerdict] = []
        with one_thread():
            self.agent = self._start()
            for task in [*self.tasks[1:], self.task]:
                self._switch(task)

    @property
    def usual_episodes(self) -> int | None:
        """The episodes to play if no number is given, or None if the agent decides."""
        return None if self.agent.stops_itself else max(t.usual_episodes for t in self.tasks)

    def learn(
        self, episodes: int | None = None, progress: Callable[[int], None] = lambda _: None
    ) -> None:
        """Learn from some more episodes: by default the usual number, or until it levels off.

        `progress` is told how many there have been in all.
        """
        if (episodes := self.usual_episodes if episodes is None else episodes) is not None:
            check_range("episodes", episodes, 1, MAX_EPISODES)
        stop = self.episodes + episodes if episodes else MAX_EPISODES
        with one_thread():
            while self.episodes < stop:
                if not episodes and self.episodes and self.agent.has_levelled_off:
                    break
                try:
                    self._learn_batch(stop)
                finally:
                    self._switch(self.task)
                progress(self.episodes)

    @property
    def curve(self) -> Curve:
        self._pieces = [Curve.join(self._pieces)]
        return self._pieces[0]

    @curve.setter
    def curve(self, curve: Curve) -> None:
        self._pieces = [curve]

    @property
    def curves(self) -> list[Curve]:
        """Each size's part of the curve, which counts that size's episodes alone."""
        return split_curve(self.curve, len(self.tasks))

    @property
    def verdicts(self) -> list[SizeVerdict]:
        """One for each size. Their episodes are played when they are first asked for."""
        if not self._verdicts:
            with one_thread():
                self._verdicts = [self._judge(size) for size in range(len(self.tasks))]
        return self._verdicts

    def constants(self) -> tuple[object, ...]:
        return tuple(x for t in self.tasks for x in (t, t.world, t.vocabulary.background))

    def record(
        self, replay: bool, made: Distilled | None = None, source: int | None = None, run: int = 1
    ) -> Run:
        """`made` says how the knowledge was made. The default numbers are those of `train`."""
        curve, several = self.curve, len(self.tasks) > 1
        return Run(
            task=self.task.name,
            sizes=size_names(self.tasks) * several,
            turn=BATCH * several,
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
        lines = []
        for size, name in enumerate(size_names(self.tasks)):
            curve, played = self.curves[size], counted(self._episodes_in(size), "episode")
            level = number_text(float(final_level(curve))) if len(curve.scores) else "unknown"
            lines.append(f"{self.method} on {name}: final level {level} after {played}")
        return "\n".join([*lines, *self.agent.notes(), *verdict_lines(self.verdicts)])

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

    def _switch(self, task: Task) -> None:
        if len(self.tasks) > 1 and task is not self.agent.task:
            self.agent.switch(task)

    def _learn_batch(self, stop: int) -> None:
        batch, begun = divmod(self.episodes, BATCH)
        task = self.tasks[size := batch % len(self.tasks)]
        count = min(BATCH - begun * (len(self.tasks) > 1), stop - self.episodes)
        self._verdicts = []
        self._switch(task)
        before = task.episodes_played
        numbers, scores = self.episodes + 1 + np.arange(count), self.agent.learn(count)
        self.played += task.episodes_played - before
        self.episodes += count
        lowest, highest = self._ranges[size]
        self._ranges[size] = scores.min(initial=lowest), scores.max(initial=highest)
        if tests := task.tests:
            # A run that is too short to reach a test is tested at its end.
            is_short = stop == self.episodes < tests.every
            numbers = numbers[-1:] if is_short else numbers[numbers % tests.every == 0]
            scores = np.array([self._test(task, tests.episodes) for _ in numbers])
        self._pieces.append(Curve(numbers, scores))

    def _test(self, task: Task, episodes: int) -> float:
        return greedy_scores(task, self.agent.policy(), episodes, self._test_rng).mean()

    def _episodes_in(self, size: int) -> int:
        rounds, rest = divmod(self.episodes, BATCH * len(self.tasks))
        return rounds * BATCH + min(max(rest - size * BATCH, 0), BATCH)

    def _judge(self, size: int) -> SizeVerdict:
        task, rng = self.tasks[size], random_stream(self._seed, f"{self._stream}/verdict")
        agent = self.agent.standalone.on(task) if size else self.agent
        trained = Trained(self._episodes_in(size), *self._ranges[size].tolist())
        verdict = judge(task, agent.policy(), trained, rng)
        return verdict.model_copy(update={"task": size_names(self.tasks)[size]})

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
    if (record := read_training(folder)).planned is not None:
        done = f"{record.played} of {record.planned}" if record.planned else record.played
        warning = "%s was cut short after %s episodes; the same train command goes on"
        logging.getLogger("relift").warning(warning, folder, done)
    with located(Location(str(folder))):
        return AGENTS[record.agent].load(folder / AGENT, task)
