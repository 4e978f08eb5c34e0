"""What the actor-critic has learned, apart from any task: how it acts, and its files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.agents import archive
from relift.agents.actor_critic.coding import Coder, Coding, Grids
from relift.agents.actor_critic.critic import state_values
from relift.arrays import Floats, Ints, Singles
from relift.core.actions import Choices
from relift.core.policy import Greedy
from relift.logic.feature import Feature
from relift.logic.reader import read_term
from relift.logic.states import States
from relift.logic.writer import term_text

FILE = "actor.npz"


class Actor(NamedTuple):
    coding: Coding
    scores: Singles
    """The weights of the policy, which is a softmax of each legal action's score."""
    values: Singles
    """The critic's weights. They do not change which action is best."""
    units: tuple[float, float, float]
    """In rewards: the worth of a score of 1 and of a value of 1, and what a value of 0 means."""

    def save(self, folder: Path) -> None:
        coding = self.coding
        tree = self._asdict() | {
            "features": [term_text(feature.term()) for feature in coding.features],
            "cases": [term_text(case) for case in coding.cases],
            "coding": {"states": coding.states._asdict(), "choices": coding.choices._asdict()},
            "shortfalls": coding.shortfalls,
        }
        archive.save_tree(folder / FILE, tree)

    @classmethod
    def load(cls, folder: Path) -> "Actor":
        path = folder / FILE
        with archive.opened_tree(path) as tree:
            features, cases = (
                [read_term(text, str(path)) for text in tree[part].tolist()]
                for part in ("features", "cases")
            )
            states, choices = (Grids(**tree["coding"][part]) for part in ("states", "choices"))
            own = tuple(map(Feature.read, features))
            coding = Coding(own, tuple(cases), states, choices, tree["shortfalls"])
            coding.check()
            score, value, offset = tree["units"].tolist()
            actor = cls(coding, tree["scores"], tree["values"], (score, value, offset))
            # Each of these raises an error if its weights do not fit the coding.
            state_values(actor.values, coding.states.empty(0, 1), np.empty(0))
            coding.linear.split(actor.scores)
        return actor


class ActorPolicy(Greedy):
    """The action with the highest score, or a draw from their softmax where it is in a loop."""

    def __init__(self, actor: Actor, coder: Coder) -> None:
        super().__init__(coder.task, self._q)
        self._actor, self._coder = actor, coder
        self._paths: list[_Path] = []

    def begin(self, games: int) -> None:
        self._paths = [_Path() for _ in range(games)]

    def act(self, states: States, games: Ints, rng: np.random.Generator) -> Floats:
        choices = self.task.legal(states)
        coded = self._coder(states, choices)
        scores = self._actor.coding.linear.predict(self._actor.scores, coded)
        paths = [self._paths[game] for game in games.tolist()]
        looks = np.bincount(choices.states, scores**2).tolist()
        looping = np.array(list(map(_Path.enter, paths, looks)))
        rows = choices.best(scores + looping[choices.states] * rng.gumbel(size=len(scores)), rng)
        for path, look, place in zip(paths, looks, (rows - coded.starts).tolist(), strict=True):
            path.last = look, place
        return choices.actions[rows]

    def _q(self, states: States, choices: Choices) -> Floats:
        """The state's value, less what the action's score trails the best by."""
        actor, legal = self._actor, self.task.legal(states)
        coded, (per_score, per_value, offset) = self._coder(states, legal), actor.units
        scores = actor.coding.linear.predict(actor.scores, coded).astype(np.float64)
        values = per_value * state_values(actor.values, coded.states, np.zeros(len(states)))
        q = per_score * (scores - legal.by_state().greatest(scores)) + values[legal.states] + offset
        return q[legal.places_of(choices)]


class _Path:
    """Where one game has been. States look the same if their scores are the same.

    A greedy policy that comes back to a state will do so for ever, unless chance can take it
    elsewhere from there.
    """

    def __init__(self) -> None:
        self.last: tuple[float, int] | None = None
        """The last look, and the place of the action taken."""
        self._next: dict[tuple[float, int], float] = {}
        self._is_trap: dict[float, bool] = {}

    def enter(self, look: float) -> bool:
        """Whether it has been here before, and each action has always led on to the same."""
        if self.last and self._next.setdefault(self.last, look) != look:
            self._is_trap[self.last[0]] = False
        is_looping = self._is_trap.get(look, False)
        self._is_trap.setdefault(look, True)
        return is_looping
