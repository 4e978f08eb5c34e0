"""The settings of skill learning in planning domains."""

from pydantic import Field

from relift.settings import Section


class PlanningSettings(Section):
    goals: int = Field(300, ge=1)
    """How many real goals, and how many artificial ones, a skill is studied on in each round."""
    walk_length: int = Field(25, ge=0)
    """The length of the random walks that give the first states."""
    search_states: int = Field(50_000, ge=2, le=10_000_000)
    """The most states in the search for one shortest plan."""
    rounds: int = Field(3, ge=1)
    """The most rounds of running the skills and learning from where they fail."""
    trials: int = Field(250, ge=0)
    """The most orders of the top level's rules that are tried in a round."""
