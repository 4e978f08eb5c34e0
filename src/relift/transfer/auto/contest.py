"""Screening and the guard: learners with and without knowledge compete for the target's episodes.

They learn from each other's episodes, and the one that scores best plays most. The learner without
knowledge always stays, so there is nothing to relearn when knowledge turns out to mislead.
"""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relift.arrays import Floats, Ints
from relift.core.agent import Agent, Learner, Standalone
from relift.core.play import Episodes, play
from relift.errors import counted
from relift.transfer.auto.standings import Standings

PLAIN = 0
"""The place of the learner without knowledge."""
HEAD_START, HANDICAP, FADING = 1.5, -2.0, 15
"""The lead, in standard errors, that knowledge is given when episodes are shared out. Once it has
scored, that falls by 1 for every FADING episodes that it plays, down to 0. While rewards are
rare it goes on down to a handicap: learners can then stay level for long, and a steady share of
that time would delay the others."""
BLIND_START = 0.3
"""The lead while the standings are blind, which rises as fast. The plain learner thus plays a
few of the first episodes, and shows misleading knowledge up where rewards are easy to find."""
CLEAR, DOUBTFUL, FIRST_IMPRESSION = 3.0, 1.5, 30
"""Knowledge is dropped when it is CLEAR standard errors behind, or DOUBTFUL in the first episodes,
where sound knowledge is far ahead of a learner that knows nothing."""
FLUKES, PROOF = 2, 10
"""No verdict rests on FLUKES unusual scores, while PROOF of them show that rewards can be had."""
RETRIALS = 0.08
"""The share of all episodes that knowledge may use while hardly anyone has found a reward."""
NEEDED = 0.1
"""The notes call knowledge kept if it would have this share of the episodes under the handicap."""
FIRST_BATCH, BATCH_DIVISOR = 2, 20
"""At first every episode tells much, so batches grow as a share of the episodes played."""


class Entrant(NamedTuple):
    learner: Learner
    knowledge: str
    """What the notes call the knowledge that it uses."""
    patience: int
    """The episodes in which it must do better than the lowest score."""
    understudy: bool = False
    """It stands in for another entrant with the same knowledge, and starts one error behind."""


class Contest(Agent):
    checkpointed = ("_learners", "_standings", "_running", "_owed", "_verdicts")

    def __init__(
        self, plain: Learner, helped: Sequence[Entrant], cheap_fits: bool, has: str = "no knowledge"
    ) -> None:
        """With `cheap_fits`, the learners learn after every batch, however small. The notes say
        what the plain one `has`."""
        self.task = plain.task
        self._entrants = [Entrant(plain, has, sys.maxsize), *helped]
        self._learners = [entrant.learner for entrant in self._entrants]
        self._cheap_fits = cheap_fits
        self._standings = Standings(len(self._learners))
        self._running = list(range(len(self._learners)))
        self._owed = np.zeros(len(self._learners))
        """The episodes that each learner's share has earned it, less those that it has played."""
        self._owed[PLAIN] = 2.0  # A yardstick is needed from the start.
        self._verdicts: dict[str, str] = {}

    @property
    def standalone(self) -> Standalone:
        """The learner that is most likely to be the best."""
        return self._learners[int(self._shares(handicap=0.0).argmax())].standalone

    def learn(self, episodes: int) -> Floats:
        stop = self._standings.episodes + episodes
        unseen: list[tuple[int, Episodes]] = []
        scores = []
        while (done := self._standings.episodes) < stop:
            players = self._next_players(min(stop - done, max(FIRST_BATCH, done // BATCH_DIVISOR)))
            unseen += (turns := self._play(players))
            scores += [played.scores for _, played in turns]
            self._standings.add(players, np.concatenate([self._merits(p) for _, p in turns]))
            self._drop_losers()
            if self._cheap_fits or done + len(players) == stop:
                self._share(unseen)
                unseen = []
        return np.concatenate(scores)

    def notes(self) -> list[str]:
        notes, total = [], counted(self._standings.episodes, "episode")
        for name in dict.fromkeys(entrant.knowledge for entrant in self._entrants[1:]):
            own = [i for i, entrant in enumerate(self._entrants) if entrant.knowledge == name]
            running = [player for player in own if player in self._running]
            if not running:
                notes.append(f"Dropped {name} {self._verdicts[name]}.")
            elif all(map(self._is_out_of_patience, running)):
                notes.append(f"Dropped {name} for now: it has only had the lowest score.")
            else:
                record = f"{name}, which guided {self._standings.played[own].sum():,} of {total}"
                if self._shares(HANDICAP)[own].sum() >= NEEDED:
                    notes.append(f"Kept {record}.")
                else:
                    notes.append(f"No longer needs {record}: it does as well without.")
        return notes + self._learners[PLAIN].notes()

    def _shares(self, handicap: float) -> Floats:
        """Roughly the chance that each learner is the best, with a head start for knowledge."""
        faded = self._standings.played_since_rising() / FADING
        head_start = np.maximum(HEAD_START - faded, handicap)
        if self._standings.is_blind:
            head_start[:] = min(BLIND_START + self._standings.episodes / FADING, CLEAR)
        head_start -= [entrant.understudy for entrant in self._entrants]
        head_start[PLAIN] = 0
        leads = self._standings.leads + np.subtract.outer(head_start, head_start)
        shares = np.zeros(len(leads))
        awake = [player for player in self._running if not self._is_resting(player)]
        for player in awake:
            rivals = [rival for rival in awake if rival != player]
            shares[player] = math.prod(math.erfc(-z / 2**0.5) / 2 for z in leads[player, rivals])
        return shares / shares.sum()

    def _next_players(self, count: int) -> Ints:
        shares = self._shares(HANDICAP if self._standings.is_sparse else 0.0)
        players = np.empty(count, np.int64)
        for turn in range(count):
            self._owed += shares
            players[turn] = max(self._running, key=self._owed.__getitem__)
            self._owed[players[turn]] -= 1
        return np.sort(players)

    def _play(self, players: Ints) -> list[tuple[int, Episodes]]:
        turns = enumerate(zip(self._learners, np.bincount(players).tolist(), strict=False))
        return [(i, play(self.task, who.explorer(), n, who.rng)) for i, (who, n) in turns if n]

    def _share(self, turns: list[tuple[int, Episodes]]) -> None:
        """A learner with knowledge would copy a lone fluke of random play, and so is shown none."""
        batch = Episodes.concatenate([played for _, played in turns])
        self._learners[PLAIN].absorb(batch)
        if self._standings.is_blind:
            if not (guided := [played for player, played in turns if player != PLAIN]):
                return
            batch = Episodes.concatenate(guided)
        for player in self._running[1:]:
            self._learners[player].absorb(batch)

    def _merits(self, played: Episodes) -> Floats:
        """A task that is judged by tests also asks how soon a reward came."""
        return played.returns(self.task.discount) if self.task.tests else played.scores

    def _drop_losers(self) -> None:
        for player in self._running[1:]:
            if cause := self._cause_to_drop(player):
                self._running.remove(player)
                when = f"after episode {self._standings.episodes:,}"
                self._verdicts[self._entrants[player].knowledge] = f"{when}: {cause}"

    def _cause_to_drop(self, player: int) -> str | None:
        standings, entrant = self._standings, self._entrants[player]
        margin = DOUBTFUL if standings.episodes <= FIRST_IMPRESSION else CLEAR
        for rival in self._running:
            other = self._entrants[rival].knowledge
            counts = entrant.understudy or other != entrant.knowledge
            if counts and standings.leads[player, rival] < -margin and standings.outliers > FLUKES:
                return f"the agent scored more with {other}"
        if self._is_out_of_patience(player) and (entrant.understudy or standings.outliers >= PROOF):
            return "it had only had the lowest score"
        return None

    def _is_out_of_patience(self, player: int) -> bool:
        tried = self._standings.played[player] >= self._entrants[player].patience
        return bool(tried) and self._standings.never_rose(player)

    def _is_resting(self, player: int) -> bool:
        allowance = RETRIALS * self._standings.episodes
        return self._is_out_of_patience(player) and self._standings.played[player] >= allowance
