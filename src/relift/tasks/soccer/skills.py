"""What one player can do. Each skill only writes the player's command for this cycle."""

import math

from relift.jit import kernel, lean_kernel
from relift.tasks.soccer.geometry import bearing, clip, length, unit
from relift.tasks.soccer.physics import (
    BALL_DECAY,
    DASH_RATE,
    KICK_RATE,
    KICK_REACH,
    MAX_POWER,
    PLAYER_DECAY,
    TIRED,
    catches,
    kick_handicap,
    turn_inertia,
)
from relift.tasks.soccer.state import CATCH, DASH, KICK, TURN, Record

NEAR_ENOUGH = 0.4
SIDESTEP = 1.0
"""A player covers less than this distance without turning first."""
ON_COURSE = 25.0
"""A player dashes at up to this angle rather than turn."""
START_UP = 1.5
"""The cycles that a run loses to turning and to gathering speed."""
FORESIGHT = 25


@lean_kernel
def reaches(player: Record, ball: Record) -> bool:
    return length(ball.pos - player.pos) <= KICK_REACH


@kernel
def run_to(match: Record, player: Record, look: complex, point: complex, power: float) -> None:
    """Turn or dash towards a point, and face along `look` once there. It never tires the player."""
    way = point - player.pos - player.vel * (1.0 / (1.0 - PLAYER_DECAY))
    distance = length(way)
    arrived = distance < NEAR_ENOUGH
    direction = bearing(look if arrived else way, player.facing)
    if arrived or (distance > SIDESTEP and abs(direction) > ON_COURSE):
        player.command = TURN
        player.direction = clip(direction * turn_inertia(player), -180.0, 180.0)
    else:
        spare = max(0.0, player.stamina - TIRED * match.stamina_max - 1.0)
        player.command, player.direction = DASH, direction
        player.power = min(power, spare)


@kernel
def meeting(match: Record, player: Record, ball: Record, power: float) -> tuple[int, complex]:
    """When and where a player can first reach the ball.

    If that is nowhere on the field, it is FORESIGHT and the point that the player misses by least.
    """
    speed = DASH_RATE * power / (1.0 - PLAYER_DECAY)
    point, velocity = ball.pos, ball.vel
    best, least = point, math.inf
    for cycles in range(1, FORESIGHT):
        point += velocity
        velocity *= BALL_DECAY
        if point.real > match.front:
            break
        miss = length(point - player.pos) - speed * max(0.0, cycles - START_UP)
        if miss <= KICK_REACH - NEAR_ENOUGH:
            return cycles, point
        if miss < least:
            best, least = point, miss
    return FORESIGHT, best


@kernel
def kick(player: Record, ball: Record, way: complex, speed: float) -> None:
    """Send the ball one way, as near to a speed as a single kick allows."""
    rate = KICK_RATE * (1.0 - kick_handicap(player, ball))
    course = unit(way)
    drift = ball.vel * course.conjugate()
    fastest = drift.real + math.sqrt(max(0.0, (rate * MAX_POWER) ** 2 - drift.imag**2))
    push = course * min(speed, fastest) - ball.vel
    player.command, player.direction = KICK, bearing(push, player.facing)
    player.power = min(MAX_POWER, length(push) / rate)


@lean_kernel
def try_catch(match: Record, goalie: Record, ball: Record) -> bool:
    """Catch the ball if that would succeed, since a miss bars the next few attempts."""
    offset = ball.pos - goalie.pos
    if length(offset) > 2.0 * match.catchable_area_l:
        return False
    goalie.direction = bearing(offset, goalie.facing)
    if not catches(match, goalie, ball, goalie.direction):
        return False
    goalie.command = CATCH
    return True
