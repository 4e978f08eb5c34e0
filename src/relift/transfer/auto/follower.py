"""An agent that does as its knowledge says, and learns nothing."""

from pathlib import Path
from typing import Self

import numpy as np

from relift.core.agent import Standalone
from relift.core.play import Episodes
from relift.core.policy import Policy
from relift.core.source import Teacher
from relift.core.task import Task
from relift.knowledge.base import Knowledge
from relift.knowledge.catalog import load_knowledge


class Follower(Standalone):
    kind = "follower"
    checkpointed = ("rng",)

    def __init__(self, task: Task, knowledge: Knowledge, rng: np.random.Generator) -> None:
        self.task = task
        self.knowledge = knowledge
        self.rng = rng
        self._policy = knowledge.policy(task)

    def policy(self) -> Policy:
        return self._policy

    def explorer(self) -> Policy:
        return self._policy

    def absorb(self, episodes: Episodes) -> None:
        pass

    def teacher(self, progress: float = 1.0) -> Teacher:
        return Teacher(self.task, self._policy, self.knowledge.q(self.task))

    def on(self, task: Task) -> Self:
        return type(self)(task, self.knowledge, self.rng)

    def save(self, folder: Path) -> None:
        self.knowledge.save(folder / "knowledge.pl", overwrite=True)

    @classmethod
    def load(cls, folder: Path, task: Task) -> Self:
        return cls(task, load_knowledge(folder / "knowledge.pl"), np.random.default_rng(0))
