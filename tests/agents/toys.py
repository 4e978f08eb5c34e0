"""A small task whose best policy is known, for the tests of learners and of their uses."""

import numpy as np

from relift.core.listed import ListedTask
from relift.core.task import Games, Outcome
from relift.logic.reader import read_clauses
from relift.logic.terms import make

VOCABULARY = """
:- mode(door(-door)).
:- function(light(+door)).
:- action(open(+door)).
:- action(wait).
"""


class Doors(ListedTask):
    """Each door has a light from 0 to 1. Opening one ends the game, and wins if it is above 0.7.

    Waiting draws new lights, and the game is lost after `patience` waits. A win pays `prize`, and
    every action costs `fee`. In a masked task, a door whose light is below 0.2 is locked.
    """

    def __init__(self, doors=2, prize=1.0, fee=0.0, unit=1.0, masked=False, patience=6):
        self.prize, self.fee, self.unit, self.patience = prize, fee, unit, patience
        names = [f"d{door}" for door in range(doors)]
        text = VOCABULARY + "".join(f"door({name}).\n" for name in names)
        features = [make("light", name) for name in names]
        actions = [*(make("open", name) for name in names), "wait"]
        super().__init__(f"doors:{doors}", read_clauses(text), features, actions, masked)

    def start(self, seeds, test=False):
        return DoorGames(self, seeds)

    def make_env(self, render_mode=None):
        raise NotImplementedError


class DoorGames(Games):
    def __init__(self, task, seeds):
        self.task = task
        shape = len(seeds), task.patience + 1, len(task.features)
        self.lights = np.random.default_rng(seeds).random(shape)
        self.waits = np.zeros(len(seeds), np.int64)

    def states(self, games):
        lights = self.lights[games, self.waits[games]]
        mask = np.column_stack([lights >= 0.2, np.ones(len(games), bool)])
        return self.task.observe(lights * self.task.unit, mask if self.task.masked else None)

    def step(self, games, actions):
        chosen = self.task.action_indices(actions)
        assert self.task.mask(self.states(games))[np.arange(len(games)), chosen].all()
        waits = chosen == len(self.task.features)
        won = ~waits & (self.lights[games, self.waits[games], np.where(waits, 0, chosen)] > 0.7)
        self.waits[games] += waits
        over = ~waits | (self.waits[games] == self.task.patience)
        rewards = won * self.task.prize - self.task.fee
        return Outcome(
            rewards, np.ones(len(games), np.int64), over, *np.zeros((2, len(games)), bool)
        )


def train(agent, episodes):
    return np.concatenate([agent.learn(25) for _ in range(episodes // 25)])
