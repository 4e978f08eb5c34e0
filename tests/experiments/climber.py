"""An agent for any number of levers, which stops itself. It stands in for `auto-scratch`."""

import numpy as np

from relift.core.agent import Learner, Standalone
from relift.core.policy import Greedy
from relift.core.source import Teacher

ENOUGH = 100


class Climber(Learner, Standalone):
    """It trusts the lights a little more for each reward, and has levelled off after ENOUGH."""

    kind = "climber"
    stops_itself = True
    checkpointed = ("rng", "rewards", "seen")

    def __init__(self, task, settings=None, rng=None, rewards=0.0):
        self.task, self.rng, self.rewards = task, rng, rewards
        self.seen = []

    @property
    def has_levelled_off(self):
        return self.rewards >= ENOUGH

    def switch(self, task):
        self.task = task

    def q(self, states, choices):
        lights = states.values[choices.states, self.task.action_indices(choices.actions)]
        return lights * self.rewards / ENOUGH

    def policy(self):
        return Greedy(self.task, self.q)

    def explorer(self):
        return Greedy(self.task, lambda s, c: self.q(s, c) + self.rng.random(len(c.states)))

    def absorb(self, episodes):
        self.rewards += episodes.scores.sum()
        self.seen.append(episodes.states)

    def teacher(self, progress=1.0):
        return Teacher(self.task, self.policy(), self.q)

    def on(self, task):
        return Climber(task, rewards=self.rewards)

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "rewards.npy", self.rewards)

    @classmethod
    def load(cls, folder, task):
        return cls(task, rewards=float(np.load(folder / "rewards.npy")))
