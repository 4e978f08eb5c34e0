"""The evidence on which of several players scores best, while all of them are still improving."""

import numpy as np

from relift.arrays import Floats, Ints

MEMORY, LEAST_MEMORY, WINDOW = 0.25, 25, 2000
"""A score's weight halves while a share MEMORY of all the episodes is played, or LEAST_MEMORY if
that is more. Only the last WINDOW scores count."""
KEPT = 5000
"""Older scores are forgotten, so that a long run takes no more time for each episode."""
IMAGINED = 0.25
"""The weight of the average score that every player starts with."""
RARE = 0.2


class Standings:
    def __init__(self, players: int) -> None:
        self.episodes = 0
        self.scores = np.empty(0)
        self.played = np.zeros(players, np.int64)
        self.leads = np.zeros((players, players))
        """By how many standard errors each player (rows) is ahead of each other (columns)."""
        self.outliers = 0
        """How many scores differ from the usual one. In a sparse task, the rewarded episodes."""
        self._players = np.empty(0, np.int64)
        self._highest = np.full(players, -np.inf)

    def add(self, players: Ints, scores: Floats) -> None:
        self._players = np.concatenate([self._players, players])[-KEPT:]
        self.scores = np.concatenate([self.scores, scores])[-KEPT:]
        self.episodes += len(scores)
        self.outliers = int(np.sum(self.scores != np.median(self.scores)))
        np.add.at(self.played, players, 1)
        np.maximum.at(self._highest, players, scores)
        self.leads = self._leads(self._players[-WINDOW:], self.scores[-WINDOW:])

    @property
    def is_blind(self) -> bool:
        """Whether all the scores are equal, but for one that may be a fluke."""
        return self.outliers <= 1

    @property
    def is_sparse(self) -> bool:
        """Whether nearly all the scores are the lowest one."""
        return bool(
            np.sum(self.scores > self.scores.min(initial=np.inf)) <= RARE * len(self.scores)
        )

    def never_rose(self, player: int) -> bool:
        """Whether all of a player's scores are the lowest that anyone has had, and no gain."""
        return bool(self._highest[player] <= min(self.scores.min(), 0))

    def played_since_rising(self) -> Ints:
        """For each player, its episodes since it first did better than the lowest score."""
        rose = self.scores > self.scores.min(initial=np.inf)
        own = (rose[self._players == player] for player in range(len(self.played)))
        return np.array([np.logical_or.accumulate(episodes).sum() for episodes in own])

    def _leads(self, players: Ints, scores: Floats) -> Floats:
        """A regression on the player and on time, so that playing later is no advantage.

        Old scores fade, so a player that has rested for long draws level and plays again.
        """
        size = len(self.played)
        if scores.min() == scores.max():
            return np.zeros((size, size))
        age = np.arange(len(scores))[::-1] / max(LEAST_MEMORY, MEMORY * len(scores))
        weights = np.exp2(-age)
        errors = scores - np.average(scores, weights=weights)
        design = np.column_stack([np.eye(size)[players], age - np.average(age, weights=weights)])
        weighted = design.T * weights
        covariance = np.linalg.inv(weighted @ design + IMAGINED * np.eye(size + 1))
        levels, covariance = (covariance @ (weighted @ errors))[:size], covariance[:size, :size]
        variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
        variances = (variances + np.eye(size)) * np.average(errors**2, weights=weights)
        return np.subtract.outer(levels, levels) / np.sqrt(variances)
