"""What the three games share as tasks: sizes, names, the vocabulary, and batches of games."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from numpy.typing import NDArray

from relift.arrays import Floats, Ints
from relift.core.listed import ListedTask
from relift.core.model import Model, Transitions
from relift.core.task import Games, Outcome
from relift.errors import ReliftError
from relift.logic.reader import read_clauses
from relift.logic.states import States
from relift.logic.terms import Term, arguments, key_of, make
from relift.tasks.soccer.engine import ORDER, advance, kick_off
from relift.tasks.soccer.features import (
    ANGLE,
    CLOSEST_DEFENDER,
    DISTANCE,
    FEATURE,
    LANDMARK,
    TIME_LEFT,
    observe,
)
from relift.tasks.soccer.situation import arrange, situation_of
from relift.tasks.soccer.state import BODY, HOLD, MATCH, MOVE, PASS, SERVER_DEFAULTS, SHOOT

MAX_TEAM = 50
MAX_WIDTH = 65.0
DIRECTIONS = {"ahead": 1 + 0j, "away": -1 + 0j, "left": -1j, "right": 1j}
MOVES = tuple(make("move", direction) for direction in DIRECTIONS)

_SCHEMAS = {"move": "move(#direction)", "pass": "pass(+teammate)", "shoot": "shoot(+goalPart)"}
_VOCABULARY = """
:- static teammate/1, defender/1, direction/1.
:- mode(teammate(-teammate)).
:- mode(defender(-defender)).
:- function(distBetween(a0, +teammate)).
:- function(distBetween(a0, +defender)).
:- function(distBetween(a0, closestDefender)).
:- function(distBetween(+teammate, closestDefender)).
:- function(angleDefinedBy(+teammate, a0, closestDefender)).
"""


class Teams(NamedTuple):
    attackers: int
    opponents: int

    @classmethod
    def parse(cls, game: str, size: str) -> "Teams":
        """Read a size such as `3v2`."""
        found = re.fullmatch(r"\s*(\d{1,9})v(\d{1,9})\s*", size, re.IGNORECASE | re.ASCII)
        if not found:
            raise ReliftError(f"{game} needs a size such as {game}:3v2, but got {size[:40]!r}")
        teams = cls(int(found[1]), int(found[2]))
        if min(teams) < 1 or max(teams) > MAX_TEAM:
            raise ReliftError(f"{game}:{teams}: each side needs from 1 to {MAX_TEAM} players")
        return teams

    def __str__(self) -> str:
        return f"{self.attackers}v{self.opponents}"

    @property
    def square(self) -> float:
        """The side of KeepAway's field: 20 m for 3v2, 25 m for 4v3, 30 m for 5v4, and so on."""
        return min(max(20.0, 2.5 * (sum(self) + 3)), MAX_WIDTH)

    @property
    def teammates(self) -> list[str]:
        return [f"a{number}" for number in range(1, self.attackers)]


def distance(one: str, other: str) -> Term:
    return make("distBetween", one, other)


def angle(first: str, vertex: str, last: str) -> Term:
    return make("angleDefinedBy", first, vertex, last)


def lanes(players: int) -> Floats:
    """The middles of equal lanes, one for each player, between -1 and 1."""
    return (2 * np.arange(players) + 1) / max(players, 1) - 1


class SoccerTask(ListedTask, Model):
    """One of the games at one size.

    `rules` are fields of the MATCH record, and `homes` has a point for each player. `features`,
    `actions` and `declarations` are the game's own: all games also have passes, and the distances
    and angles among the attackers and defenders.
    """

    def __init__(
        self,
        game: str,
        teams: Teams,
        rules: Mapping[str, float],
        homes: Sequence[complex],
        landmarks: Mapping[str, complex],
        features: Sequence[Term],
        actions: Sequence[Term],
        declarations: str,
    ) -> None:
        teammates = teams.teammates
        defenders = [f"d{number}" for number in range(int(rules["defenders"]))]
        shared = [distance("a0", player) for player in (*teammates, *defenders)]
        if defenders:
            shared += [distance(attacker, "closestDefender") for attacker in ("a0", *teammates)]
            shared += [angle(teammate, "a0", "closestDefender") for teammate in teammates]
        actions = [*actions, *(make("pass", teammate) for teammate in teammates)]
        actions.sort(key=lambda action: key_of(action)[0])
        schemas = dict.fromkeys(key_of(action)[0] for action in actions)
        lines = [
            *(f"teammate({teammate})." for teammate in teammates),
            *(f"defender({defender})." for defender in defenders),
            *(f"direction({direction})." for direction in DIRECTIONS),
            *(f":- action({_SCHEMAS.get(schema, schema)})." for schema in schemas),
        ]
        clauses = read_clauses("\n".join([_VOCABULARY, declarations, *lines]), game)
        super().__init__(f"{game}:{teams}", clauses, [*shared, *features], actions)

        self.teams = teams
        self.games: Callable[[SoccerTask, Ints], SoccerGames] = SoccerGames
        """What plays the games: our physics, or a server."""
        self.players = ["a0", *teammates, *defenders, "goalie"][: sum(teams)]
        self.landmarks = landmarks
        self.feature_table = np.array(list(map(self._feature, self.features)), FEATURE)
        self.orders = np.array(list(map(self._order, self.actions)), ORDER)
        self.match = np.zeros(1, MATCH)
        for field, value in {**SERVER_DEFAULTS, **rules, "attackers": teams.attackers}.items():
            self.match[field] = value
        self.bodies = np.zeros((1, 1 + sum(teams)), BODY)
        self.bodies["home"][0, 1:] = homes
        self.bodies["is_goalie"][0, -1] = "goalie" in self.players
        self.bodies["effort"] = self.bodies["recovery"] = 1.0
        self.bodies["stamina"] = SERVER_DEFAULTS["stamina_max"]
        self.bodies["capacity"] = SERVER_DEFAULTS["stamina_capacity"]

    def start(self, seeds: Ints, test: bool = False) -> "SoccerGames":
        return self.games(self, seeds)

    def step(self, states: States, actions: Floats, rng: np.random.Generator) -> Transitions:
        """Always by our own physics, even if the task's games are played on a server."""
        if states.observations is None:
            cause = f"features do not show all of a game of {self.name}"
            raise ReliftError(f"{cause}, so only a full state can be stepped")
        games = SoccerGames(self, rng.integers(2**63, size=len(states)), states.observations)
        outcome = games.step(everyone := np.arange(len(states)), actions)
        return Transitions(games.full_states(everyone), outcome)

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env:
        """The class that is registered with Gymnasium, around this very task."""
        registered: Any = load_env_creator(str(gymnasium.spec("relift/BreakAway-v0").entry_point))
        return registered(self, render_mode=render_mode)

    def _feature(self, term: Term) -> tuple[complex, ...]:
        places = [self._place(str(name)) for name in arguments(term)] or [self._place("a0")]
        kind = {0: TIME_LEFT, 2: DISTANCE, 3: ANGLE}[len(arguments(term))]
        first, vertex, last = [places[0], places[0], *places][-3:]
        return kind, *first, *vertex, *last

    def _place(self, name: str) -> tuple[int, complex]:
        if name in self.landmarks:
            return LANDMARK, self.landmarks[name]
        return CLOSEST_DEFENDER if name == "closestDefender" else 1 + self.players.index(name), 0j

    def _order(self, action: Term) -> tuple[int, complex]:
        match key_of(action)[0], *arguments(action):
            case "move", str(direction):
                return MOVE, DIRECTIONS[direction]
            case "pass", str(teammate):
                return PASS, self.players.index(teammate)
            case "shoot", str(part):
                return SHOOT, self.landmarks[part]
        return HOLD, 0j


class SoccerGames(Games):
    """New games, or ones that go on from `snapshots`. The seeds decide all their chance.

    Features do not show all of a game, so a full state has a snapshot as its `observations`:
    the bytes of its MATCH record, and then those of its BODY records.
    """

    def __init__(
        self, task: SoccerTask, seeds: Ints, snapshots: NDArray[Any] | None = None
    ) -> None:
        self.task = task
        self.values = np.empty((len(seeds), len(task.features)))
        seeds = np.ascontiguousarray(seeds, np.int64)
        if snapshots is None:
            self.matches = task.match.repeat(len(seeds))
            self.bodies = task.bodies.repeat(len(seeds), axis=0)
            kick_off(self.matches, self.bodies, seeds, task.feature_table, self.values)
        else:
            self.matches = snapshots[:, : MATCH.itemsize].copy().view(MATCH).ravel()
            self.bodies = snapshots[:, MATCH.itemsize :].copy().view(BODY)
            self.matches["random"] = seeds

    def states(self, games: Ints) -> States:
        return self.task.observe(self.values.take(games, axis=0))

    def full_states(self, games: Ints) -> States:
        records = self.matches.take(games)[:, None], self.bodies.take(games, axis=0)
        snapshots: Any = np.hstack([part.view(np.uint8) for part in records])
        return States(self.task.world, len(games), None, self.values[games], observations=snapshots)

    def step(self, games: Ints, actions: Floats) -> Outcome:
        return self.take(games, self.task.action_indices(actions))

    def restart(self, games: Ints, seeds: Ints) -> None:
        new = self.task.start(seeds)
        self.matches[games], self.bodies[games] = new.matches, new.bodies
        self.values[games] = new.values

    def situation(self, game: int) -> dict[str, Any]:
        return situation_of(self.matches[game], self.bodies[game])

    def arrange(self, game: int, situation: Mapping[str, Any]) -> None:
        """Put a game that has just started into a situation such as `situation` gives."""
        match, bodies = self.matches[game], self.bodies[game]
        arrange(match, bodies, situation)
        observe(match, bodies, self.task.feature_table, self.values[game])

    def render(self, game: int) -> NDArray[np.uint8]:
        from relift.tasks.soccer.picture import picture

        return picture(self.matches[game], self.bodies[game], self.task.players)

    def take(self, games: Ints, actions: Ints) -> Outcome:
        """Like `step`, with each action as its place in the task's list."""
        size, task = len(games), self.task
        if len(actions) != size:
            raise ValueError(f"{size} games were given {len(actions)} actions")
        outcome = Outcome(np.empty(size), np.empty(size, np.int64), *np.empty((3, size), bool))
        if not self.advance(np.ascontiguousarray(games, np.int64), actions, outcome):
            last = len(task.actions) - 1
            raise ReliftError(f"{task.name} takes an action from 0 to {last} in an unfinished game")
        return outcome

    def advance(self, games: Ints, actions: Ints, outcome: Outcome) -> bool:
        """Play on to the next decision and fill the outcome, unless the request is impossible."""
        inputs = self.matches, self.bodies, games, self.task.orders, actions
        everything = *inputs, self.task.feature_table, self.values, *outcome
        return advance(*everything)
