"""The records that hold a game, the codes in them, and its random numbers.

A game is one MATCH record and a row of BODY records: the ball, the attackers, the defenders and,
if there is one, the goalie. Points and vectors are complex numbers, in the server's frame: metres
from the centre spot, with the attackers playing towards +x and +y on their right. Angles are in
degrees.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from relift.jit import lean_kernel

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]

BALL = 0
IDLE, DASH, TURN, KICK, CATCH = range(5)
"""The server's commands."""
MOVE, PASS, SHOOT, HOLD = range(4)
"""What the attacker with the ball can be told to do."""
BREAKAWAY, KEEPAWAY, MOVEDOWNFIELD = range(3)
PLAY_ON, GOAL, CAUGHT, OUT, TAKEN, CROSSED, TIME_UP = range(7)
"""The referee's calls. The server makes the first four."""

CYCLES_PER_SECOND = 10
GOAL_LINE, TOUCH_LINE = 52.5, 34.0
GOAL_CENTER = complex(GOAL_LINE, 0.0)
BALL_SIZE, PLAYER_SIZE = 0.085, 0.3

SERVER_DEFAULTS = {
    "ball_rand": 0.05,
    "ball_speed_max": 3.0,
    "catchable_area_l": 1.2,
    "extra_stamina": 50.0,
    "kick_rand": 0.1,
    "max_catch_angle": 90.0,
    "min_dash_power": 0.0,
    "player_rand": 0.1,
    "player_speed_max": 1.05,
    "stamina_capacity": 130600.0,
    "stamina_max": 8000.0,
}
"""The server's parameters that differ among its versions, or that switch noise off."""


def record(**fields: type) -> np.dtype:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


BODY = record(
    pos=complex,
    vel=complex,
    accel=complex,
    facing=float,
    stamina=float,
    effort=float,
    recovery=float,
    capacity=float,
    is_goalie=int,
    next_catch=int,  # The first cycle in which a catch counts.
    command=int,
    power=float,
    direction=float,  # Of the command, from the way that the player faces.
    proposed=complex,  # The sum of the positions that collisions propose.
    proposals=int,
    collided=int,
    home=complex,  # Where the player starts, give or take the match's `scatter`.
    spot=complex,  # Where the player is heading while another has the ball.
    ranked=int,  # Which body has this place when each team is ordered by distance to a0.
)

MATCH = record(
    **dict.fromkeys(SERVER_DEFAULTS, float),
    game=int,
    attackers=int,
    defenders=int,  # Without the goalie.
    back=float,  # The field runs from x = back to x = front.
    front=float,
    half_width=float,
    time_limit=int,
    patience=int,  # The cycles for which an opponent must reach the ball to take it.
    scatter=float,
    pace=float,  # The defenders' dash power.
    random=np.uint64,
    cycle=int,
    call=int,
    contested=int,  # The cycles for which an opponent has reached the ball.
    skill=int,
    played_from=complex,  # Where the ball was at the last decision.
    target=complex,
    runner=int,  # The attacker who is to get the ball next.
    began=int,  # The cycle of the last decision.
    next_decision=int,  # The earliest cycle of the next one.
)


@lean_kernel
def uniform(match: Record) -> float:
    """The game's next random number, between -1 and 1, by SplitMix64."""
    match.random += np.uint64(0x9E3779B97F4A7C15)
    bits = (match.random ^ (match.random >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-52 - 1.0
