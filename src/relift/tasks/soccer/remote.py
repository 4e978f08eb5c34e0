"""BreakAway on a real server. Its cycle replaces ours, and everything else is the same code."""

import atexit
from copy import copy
from functools import partial

from relift.arrays import Ints
from relift.core.task import Outcome, Task
from relift.errors import ReliftError
from relift.tasks.soccer.attack import attack, begin_action
from relift.tasks.soccer.connection import Connection
from relift.tasks.soccer.defence import defend
from relift.tasks.soccer.features import observe
from relift.tasks.soccer.protocol import Address, read_state
from relift.tasks.soccer.referee import earned, judge
from relift.tasks.soccer.state import BREAKAWAY, GOAL, IDLE, PLAY_ON
from relift.tasks.soccer.task import SoccerGames, SoccerTask, Teams

MAX_PLAYERS = 11

_connections: dict[Address, Connection] = {}
"""A server has room for one trainer, so all the tasks of a process share a connection to it."""


def on_server(task: Task, server: str) -> Task:
    """The task, played one game at a time at `HOST:PORT`. It connects when a game starts."""
    address = Address.parse(server)
    if not isinstance(task, SoccerTask) or task.match[0].game != BREAKAWAY:
        raise ReliftError(f"only BreakAway can be played on a server, and this is {task.name}")
    if max(task.teams) > MAX_PLAYERS:
        raise ReliftError(f"a server has room for {MAX_PLAYERS} players a side, not {task.teams}")
    remote = copy(task)
    remote.max_games, remote.games = 1, partial(ServerGame, address=address)
    return remote


@atexit.register
def disconnect() -> None:
    """Leave every server."""
    while _connections:
        _connections.popitem()[1].close()


class ServerGame(SoccerGames):
    """One game on a server. If the server has run idle cycles, our last state is put back first."""

    def __init__(self, task: SoccerTask, seeds: Ints, address: Address) -> None:
        if len(seeds) > 1:
            raise ReliftError("a server plays one game at a time")
        super().__init__(task, seeds)
        self._address = address
        self._seen: tuple[Connection, int] | None = None
        self._connection()

    def advance(self, games: Ints, actions: Ints, outcome: Outcome) -> bool:
        if not len(games):
            return True
        match, bodies, orders = self.matches[0], self.bodies[0], self.task.orders
        if match.call != PLAY_ON or not 0 <= actions[0] < len(orders):
            return False
        begin_action(match, bodies, *orders[actions[0]].item())
        stopped = False
        while not stopped:
            attack(match, bodies)
            defend(match, bodies)
            self._cycle()
            stopped = judge(match, bodies)
        observe(match, bodies, self.task.feature_table, self.values[0])
        outcome.rewards[0], outcome.durations[0] = earned(match, bodies), match.cycle - match.began
        outcome.terminated[0], outcome.truncated[0] = match.call != PLAY_ON, False
        outcome.succeeded[0] = match.call == GOAL
        return True

    def _cycle(self) -> None:
        match, bodies, server = self.matches[0], self.bodies[0], self._connection()
        with server.held():
            while True:
                if self._seen != (server, server.cycles):
                    server.place(bodies, rested=self._seen is None)
                before = server.cycles
                state = server.cycle(bodies)
                if server.cycles == before + 1:
                    break
            self._seen = server, server.cycles
            match.call = read_state(state, server.shirts, bodies)
        match.cycle += 1
        bodies["command"] = IDLE

    def _connection(self) -> Connection:
        return _connected(self._address, self.task.teams)


def _connected(address: Address, teams: Teams) -> Connection:
    if (server := _connections.get(address)) and server.teams != teams:
        server.close()
    if not server or server.closed.is_set():
        _connections[address] = Connection(address, teams)
    return _connections[address]
