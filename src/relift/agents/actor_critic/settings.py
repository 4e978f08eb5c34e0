"""The settings of the actor-critic."""

from pydantic import Field

from relift.settings import Section


class ActorCriticSettings(Section):
    step: float = Field(0.6, ge=1e-6, le=100)
    """The greatest standard deviation of an update to the scores of a state's likely actions."""
    decay: float = Field(0.2, ge=0.001, le=1)
    """The share of the scores that each update forgets, which keeps the policy exploring."""
    curiosity: float = Field(0.4, ge=0, le=1000)
    """The bonus for reaching a new state, in standard deviations of the rewards."""
    features: int = Field(16, ge=0, le=1000)
    """How many compound features the state and each action keep, besides all the atoms."""
    replay: int = Field(12_000, ge=100)
    """The most steps that are kept, for each size."""
