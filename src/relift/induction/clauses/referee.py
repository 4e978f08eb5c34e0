"""What a clause search asks of Python, where its kernels cannot judge a clause alone."""

from enum import Enum, auto
from typing import Protocol

from relift.arrays import Bools
from relift.induction.clauses.rulesets import FoundRule


class Ruling(Enum):
    ALLOWED = auto()
    FORBIDDEN = auto()
    """The clause cannot be chosen, but its refinements can."""
    PRUNED = auto()
    """Nor are its refinements tried."""


class Referee(Protocol):
    """Judges the clauses of a language that has no functions."""

    def proved(self, rule: FoundRule, among: Bools) -> Bools:
        """Which of some examples a recursive rule covers."""

    def judge(
        self, rule: FoundRule, positives: float, negatives: float, score: float
    ) -> tuple[Ruling, float]:
        """A ruling, and the score to use in place of the search's own."""
