"""A trainer and two teams on a running rcssserver, which they keep waiting between cycles."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relift.errors import ReliftError
from relift.tasks.soccer.protocol import THINK, Address, Client, check_options, command_text
from relift.tasks.soccer.state import BALL, Records
from relift.tasks.soccer.task import Teams

TEAM_NAMES = {"l": "Attackers", "r": "Defenders"}
IDLE_SECONDS = 0.4
"""The server waits 1.25 s for an answer, and exits if it gets none 21 times in a row."""
DONE = "(done)"


class Connection:
    """While the caller is busy elsewhere, a thread lets idle cycles pass."""

    def __init__(self, address: Address, teams: Teams) -> None:
        self.address = address
        self.teams = teams
        self.shirts = [
            *(f"l {number}" for number in range(1, teams.attackers + 1)),
            *(f"r {number}" for number in (*range(2, teams.opponents + 1), 1)),
        ]
        """The side and number of each player, in the order of a game's bodies."""
        self.closed = threading.Event()
        self._trainer = Client()
        self._players: dict[str, Client] = {}
        self._lock = threading.RLock()
        with self.held():
            self._join()
        threading.Thread(target=self._keep_answering, daemon=True).start()

    @property
    def cycles(self) -> int:
        """How many cycles have passed, as far as the trainer has heard."""
        return self._trainer.cycles

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the idle thread out. Any failure closes the connection."""
        with self._lock:
            try:
                yield
            except BaseException as error:
                self.close()
                if not isinstance(error, OSError):
                    raise
                cause = "does not answer; is it running?"
                if not isinstance(error, TimeoutError | ConnectionError):
                    cause = f"cannot be reached: {error.strerror}"
                elif self.cycles:
                    cause = "has stopped answering"
                raise ReliftError(f"the rcssserver at {self.address} {cause}") from None

    def cycle(self, bodies: Records | None = None) -> str:
        """Send the players' commands, if any, and give the `fullstate` of the next cycle."""
        for client in (self._trainer, *self._players.values()):
            client.skip_pending()
        for index, shirt in enumerate(self.shirts, start=1):
            command = "" if bodies is None else command_text(bodies[index])
            self._players[shirt].send(command + DONE)
        self._trainer.send(DONE)
        self._trainer.wait_for(THINK)
        self._answered = time.monotonic()
        return self._players["l 1"].wait_for("(fullstate")

    def place(self, bodies: Records, rested: bool) -> None:
        """Put the bodies in place, twice, since the server judges goals by the last two cycles."""
        self._trainer.ask("(change_mode play_on)")
        self._move(bodies, still=True)
        self.cycle()
        self._trainer.ask("(change_mode play_on)")
        self._move(bodies, still=False)
        if rested:
            self._trainer.ask("(recover)")

    def close(self) -> None:
        """Stop the server's clock and leave. It drops the trainer when it finds the port shut."""
        with self._lock:
            self.closed.set()
            self._trainer.close("(change_mode before_kick_off)", DONE)
            for player in self._players.values():
                player.close("(bye)")

    def _move(self, bodies: Records, still: bool) -> None:
        """The ball goes last, since moving a player onto it would be a collision."""
        names = [f"(player {TEAM_NAMES[shirt[0]]}{shirt[1:]})" for shirt in self.shirts]
        self._trainer.ask("(move (ball) 0 0 0 0 0)")
        for name, body in [*zip(names, bodies[1:], strict=True), ("(ball)", bodies[BALL])]:
            pos, vel = body.pos, 0j if still else body.vel
            numbers = (f"{n:.5f}" for n in (pos.real, pos.imag, body.facing, vel.real, vel.imag))
            self._trainer.ask(f"(move {name} {' '.join(numbers)})")

    def _join(self) -> None:
        self._join_as_trainer()
        check_options(self._trainer.wait_for("(server_param"))
        self._trainer.ask("(eye on)")
        self._trainer.wait_for(THINK)
        self._trainer.ask("(change_mode before_kick_off)")
        for shirt in sorted(self.shirts, key=lambda shirt: (shirt[0], int(shirt[2:]))):
            self._join_as(shirt)
        self._trainer.ask("(change_mode play_on)")
        self.cycle()

    def _join_as_trainer(self) -> None:
        """The server takes a cycle or two to notice that an earlier trainer has gone."""
        address = self.address._replace(port=self.address.port + 1)
        for _ in range(15):
            reply = self._trainer.greet(address, "(init (version 19))")
            if "already_have" not in reply:
                break
            self._trainer.close()
            self._trainer = Client()
            time.sleep(0.2)
        if "without_coach_mode" in reply:
            raise ReliftError("the server must be started with server::coach_w_referee=true")
        if reply != "(init ok)":
            raise ReliftError(f"the server at {self.address} refused a trainer: {reply[:80]}")

    def _join_as(self, shirt: str) -> None:
        """Join as a new player or, if the number went to an earlier run, take it back."""
        team, goalie = TEAM_NAMES[shirt[0]], " (goalie)" if shirt == "r 1" else ""
        for message, welcome in [
            (f"(init {team} (version 19){goalie})", f"(init {shirt} "),
            (f"(reconnect {team}{shirt[1:]})", f"(reconnect {shirt[0]} "),
        ]:
            self._players[shirt] = client = Client()
            if (reply := client.greet(self.address, message)).startswith(welcome):
                return
            client.close("(bye)")
        cause = f"refused player {shirt[2:]} of {team}: {reply[:80]}"
        raise ReliftError(f"the server at {self.address} {cause}; it must have no other teams")

    def _keep_answering(self) -> None:
        while not self.closed.wait(IDLE_SECONDS / 2):
            with suppress(ReliftError), self.held():
                if time.monotonic() - self._answered > IDLE_SECONDS and not self.closed.is_set():
                    self.cycle()
