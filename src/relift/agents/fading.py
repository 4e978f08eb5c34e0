"""Help that fades as the learner gains experience of its own."""

from pydantic import Field

from relift.settings import Section

HALF_LIVES = 7
"""After so many, under 1% is left, and the knowledge is no longer consulted."""


class Fading(Section):
    half_life: float = Field(50, gt=0)
    """The episodes after which the help has halved."""

    def left(self, episodes: int) -> float:
        """The share of the help that is left after so many episodes."""
        half_lives = episodes / self.half_life
        return 0.5**half_lives if half_lives < HALF_LIVES else 0.0
