"""What the uses share that only change how a learner gets its episodes."""

from typing import ClassVar

from relift.core.agent import Learner, Standalone
from relift.core.play import Episodes
from relift.core.policy import Policy


class Helped(Learner):
    """A learner with help while it trains. It is tested, saved and distilled without that help."""

    checkpointed: ClassVar[tuple[str, ...]] = ("learner", "episodes")

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self.task = learner.task
        self.rng = learner.rng
        self.episodes = 0

    @property
    def standalone(self) -> Standalone:
        return self.learner.standalone

    def explorer(self) -> Policy:
        return self.learner.explorer()

    def absorb(self, episodes: Episodes) -> None:
        self.episodes += len(episodes)
        self.learner.absorb(episodes)

    def notes(self) -> list[str]:
        return self.learner.notes()
