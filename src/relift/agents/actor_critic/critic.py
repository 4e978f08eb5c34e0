"""The critic: one size's replay buffer, its state values, and the advantage of each step taken."""

import math
from typing import NamedTuple

import numpy as np

from relift.agents.actor_critic.experience import Steps
from relift.agents.actor_critic.linear import TILES, Block, Coded, Contrasts, Linear
from relift.arrays import Bools, Floats, Ints, Singles
from relift.core.resumable import Resumable
from relift.jit import lean_kernel

MAX_CHOICES, MAX_BYTES, KEPT = 100_000, 100 * 2**20, 0.8
"""The buffer's limits, besides the setting `replay`, and the share of them that thinning leaves."""
PENALTIES, FREE = (40.0, 40.0), 0.01
"""The ridge penalties on the weights of features and of tiles, and on the constant's and time's."""
SWEEPS, STEPS = 3, 4
"""How often an update computes the values' targets, and the steps that it takes towards each."""
NOISE_MEMORY = 0.99
"""The share of `noise` that outlasts an update. A policy that no longer fails then stays put."""
UNLIKELY = 0.02
"""An action with this share of the likeliest one's probability is left out of the policy's mean."""
BEFORE_REWARD = 1e-6
"""The unit of the bonus until rewards have one, so that what it taught is then soon outweighed."""
LARGEST = 1e12
"""In units of the first reward. Larger ones would overflow in single precision."""


class Critic(Resumable):
    """Its values are of standardised rewards, so that their scale and offset do not matter."""

    checkpointed = ("parts", "choices", "weights", "visits", "usual", "unit", "noise")

    def __init__(self, discount: float) -> None:
        self.discount = discount
        self.parts: list[Steps] = []
        self.choices = 0
        """How many it has ever been given."""
        self.weights: Singles = np.zeros(0, np.float32)
        self.visits = np.zeros(TILES)
        """Of each tile of the states."""
        self.usual: float | None = None
        """The median of the first rewards."""
        self.unit = 0.0
        """The size of the first reward that was not the usual one, or 0 until there is one."""
        self.noise = 0.0
        """The standard deviation of the sampled advantages."""

    @property
    def steps(self) -> Steps:
        self.parts = [Steps.concatenate(self.parts)]
        return self.parts[0]

    @property
    def offset(self) -> float:
        """What the usual reward adds to every value."""
        return (self.usual or 0) / (1 - self.discount) if self.discount < 1 else 0.0

    def add(self, new: Steps, most: int, rng: np.random.Generator) -> None:
        """Keep some steps. Past a limit, older ones make room."""
        self.visits += np.bincount(new.coded.states.tiles.ravel(), minlength=TILES)
        self.choices += len(new.coded.cases)
        sizes = [(len(own.times), len(own.coded.cases), own.nbytes) for own in (*self.parts, new)]
        fullness = max(np.sum(sizes, axis=0) / (most, MAX_CHOICES, MAX_BYTES))
        if self.parts and fullness > 1:
            self.parts = [self.steps.thinned(KEPT / fullness, rng)]
        self.parts.append(new)

    def recode(self, coded: Coded) -> None:
        """Take a new coding of the same steps, and keep their values."""
        values, tiles = self.values(), coded.states.tiles
        self.parts = [self.steps._replace(coded=coded)]
        weight = self.visits.sum() / max(tiles.size, 1)
        self.visits = weight * np.bincount(tiles.ravel(), minlength=TILES)
        self.weights = np.zeros(0, np.float32)
        self._fit(values, np.ones(len(values), np.bool_), 4 * STEPS)

    def values(self) -> Floats:
        return state_values(self.weights, self.steps.coded.states, self.steps.clock())

    def evaluate(self, policy: Singles, advantages: Singles, curiosity: float) -> Contrasts:
        """Fit the values to a policy's, and give the examples that its advantages are fitted to.

        `policy` and `advantages` have the probability and the present estimate for each choice.
        An example contrasts the action taken with the policy's mean, so that the state's own value
        drops out. Its target is Retrace's (Munos, Stepleton, Harutyunyan and Bellemare 2016), with
        a trace as long as the square root of the horizon.
        """
        steps = self.steps
        starts, counts, after = steps.coded.starts, steps.coded.counts, steps.successors()
        taken, known = starts + steps.taken, steps.terminated | (after != np.arange(len(after)))
        discounts = np.where(steps.terminated, 0.0, self.discount**steps.durations)
        rewards = self._standardised(known, discounts)
        bonus = curiosity * (_deviation(rewards, known) or BEFORE_REWARD) * self._novelty()[after]
        trace = _Trace(
            after,
            known,
            rewards + bonus * ~steps.terminated,
            discounts,
            np.minimum(policy[taken] / steps.chances, 1),
            advantages[taken] - np.add.reduceat(policy * advantages, starts),
        )
        decay = 1 - math.sqrt(max(1 / (2 * steps.times.mean() + 1), 1 - self.discount))
        returns, errors = np.empty((2, len(after)))
        for _ in range(SWEEPS):
            _retrace(trace, decay, self.values(), returns, errors)
            self._fit(returns, known, STEPS)
        _retrace(trace, decay, self.values(), returns, errors)
        self.noise = max(_deviation(errors, known), NOISE_MEMORY * self.noise)

        least = np.where(known, UNLIKELY * np.maximum.reduceat(policy, starts), np.inf)
        mix = -policy * (policy > np.repeat(least, counts))
        mix[taken] = 0
        mix[taken] = -np.add.reduceat(mix, starts)
        return Contrasts(steps.coded, mix, errors)

    def _standardised(self, known: Bools, discounts: Floats) -> Floats:
        """The rewards less the usual one, in units.

        Where the agent has a say in how long an episode lasts, a constant reward is a real gain or
        cost. An ending is then charged with all that it forgoes, which shifts every value alike.
        """
        steps = self.steps
        if (timed := known & (steps.durations > 0)).any() and self.usual is None:
            self.usual = float(np.median(steps.rewards[timed]))
        usual = self.usual or 0.0
        expected = usual * timed if steps.has_fixed_length else self.offset * (1 - discounts)
        is_usual = np.isclose(steps.rewards, expected, rtol=1e-12, atol=0) | ~known
        rewards = np.where(is_usual, 0, steps.rewards - expected)
        self.unit = self.unit or float(np.abs(rewards).max())
        return (rewards / (self.unit or 1)).clip(-LARGEST, LARGEST)

    def _novelty(self) -> Singles:
        """Count-based exploration, with the counts of each state's tiles (Tang and others 2017)."""
        of_tiles = (1 / np.sqrt(np.maximum(self.visits, 1))).astype(np.float32)
        return of_tiles.take(self.steps.coded.states.tiles).mean(axis=1)

    def _fit(self, targets: Floats, known: Bools, steps: int) -> None:
        linear, coded = _with_time(self.steps.coded.states, self.steps.clock())
        penalties = linear.filled(*PENALTIES)
        penalties[linear.width - 3 : linear.width] = FREE
        start = self.weights if len(self.weights) else linear.filled()
        examples = Contrasts(coded, known.astype(np.float32), targets)
        self.weights = linear.fit(start, [examples], penalties, steps)


def state_values(weights: Singles, states: Block, clock: Floats) -> Floats:
    """A critic that has no weights yet gives 0."""
    linear, coded = _with_time(states, clock)
    return linear.predict(weights if len(weights) else linear.filled(), coded).astype(np.float64)


def _with_time(states: Block, clock: Floats) -> tuple[Linear, Coded]:
    """Each state gets one choice, whose features are the time and its square."""
    size = len(clock)
    times = np.column_stack([clock, clock**2]).astype(np.float32)
    own = Block(times, np.empty((size, 0), np.uint16))
    coded = Coded(states, np.ones(size, np.int64), np.zeros(size, np.int64), own)
    return Linear(1, states.values.shape[1] + 2), coded


def _deviation(values: Floats, known: Bools) -> float:
    return float(values[known].std()) if known.any() else 0.0


class _Trace(NamedTuple):
    after: Ints
    known: Bools
    """Whether the step's outcome is. Any other state is only bootstrapped from."""
    rewards: Floats
    discounts: Floats
    ratios: Singles
    """The truncated importance weight of the action taken."""
    advantages: Singles


@lean_kernel
def _retrace(steps: _Trace, decay: float, values: Floats, returns: Floats, errors: Floats) -> None:
    """Fill in each state's target, and the sampled advantage of the action taken there."""
    for step in range(len(values) - 1, -1, -1):
        returns[step], errors[step] = values[step], 0
        if steps.known[step]:
            after = steps.after[step]
            future = values[after] + decay * (returns[after] - values[after])
            errors[step] = steps.rewards[step] + steps.discounts[step] * future - values[step]
            returns[step] += steps.ratios[step] * (errors[step] - steps.advantages[step])
