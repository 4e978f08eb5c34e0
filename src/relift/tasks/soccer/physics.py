"""One cycle of rcssserver 19: commands, motion, posts, collisions, the ball's exit, and stamina."""

import math

import numpy as np

from relift.jit import kernel, lean_kernel
from relift.tasks.soccer.geometry import bearing, clip, heading, length, unit
from relift.tasks.soccer.state import (
    BALL,
    BALL_SIZE,
    CATCH,
    CAUGHT,
    DASH,
    GOAL,
    GOAL_LINE,
    IDLE,
    KICK,
    OUT,
    PLAYER_SIZE,
    TOUCH_LINE,
    TURN,
    Record,
    Records,
    uniform,
)

BALL_DECAY, PLAYER_DECAY = 0.94, 0.4
BALL_ACCEL_MAX, PLAYER_ACCEL_MAX = 2.7, 1.0
MAX_POWER = 100.0
DASH_RATE, KICK_RATE = 0.006, 0.027
INERTIA = 5.0
KICK_MARGIN = 0.7
KICK_REACH = PLAYER_SIZE + BALL_SIZE + KICK_MARGIN
CATCH_HALF_WIDTH, CATCH_BAN = 0.5, 5
POST_SIZE, POST_X, POST_Y = 0.06, 52.44, 7.07
SURROUND = 5.0
TIRED, RESTED = 0.3, 0.6
"""The shares of full stamina below which effort falls, and above which it rises."""
STAMINA_GAIN = 45.0


@kernel
def simulate(match: Record, bodies: Records) -> None:
    """Carry out each player's command and advance one cycle. The server's call goes in `match`."""
    ball = bodies[BALL]
    for index in range(1, len(bodies)):
        player = bodies[index]
        if player.command == DASH:
            _dash(match, player)
        elif player.command == TURN:
            _turn(match, player, clip(player.direction, -180.0, 180.0) / turn_inertia(player))
        elif player.command == KICK:
            _kick(match, player, ball)
        elif player.command == CATCH and player.is_goalie and match.cycle >= player.next_catch:
            player.next_catch = match.cycle + CATCH_BAN
            if catches(match, player, ball, player.direction):
                match.call = CAUGHT
        player.command = IDLE
    if match.call == CAUGHT:
        ball.vel = ball.accel = 0.0j

    before = ball.pos
    for index in range(len(bodies)):
        _move(match, bodies[index], index == BALL)
    _collide(bodies)
    _call_exit(match, before, ball.pos)
    for index in range(1, len(bodies)):
        _rest(match, bodies[index])
    match.cycle += 1


@lean_kernel
def turn_inertia(player: Record) -> float:
    return 1.0 + INERTIA * length(player.vel)


@lean_kernel
def kick_handicap(player: Record, ball: Record) -> float:
    """The share of a kick's power that is lost to the ball's distance and direction."""
    offset = ball.pos - player.pos
    gap = length(offset) - PLAYER_SIZE - BALL_SIZE
    return (abs(bearing(offset, player.facing)) / 180.0 + gap / KICK_MARGIN) / 4.0


@lean_kernel
def catches(match: Record, goalie: Record, ball: Record, direction: float) -> bool:
    direction = clip(direction, -match.max_catch_angle, match.max_catch_angle)
    offset = (ball.pos - goalie.pos) * heading(-goalie.facing - direction)
    return 0.0 <= offset.real <= match.catchable_area_l and abs(offset.imag) <= CATCH_HALF_WIDTH


@lean_kernel
def _noise(match: Record, bound: float) -> complex:
    """A vector whose length and direction are both uniform."""
    while True:
        point = complex(uniform(match), uniform(match))
        radius = length(point)
        if radius <= 1.0:  # In a disc it is the square of the radius that is uniform.
            return point * (radius * bound)


@lean_kernel
def _turn(match: Record, player: Record, degrees: float) -> None:
    facing = player.facing + degrees * (1.0 + match.player_rand * uniform(match))
    player.facing = facing - 360.0 * np.rint(facing / 360.0)


@lean_kernel
def _dash(match: Record, player: Record) -> None:
    power = clip(player.power, match.min_dash_power, MAX_POWER)
    direction = np.rint(clip(player.direction, -180.0, 180.0))
    sideways = abs(direction) / 90.0
    rate = DASH_RATE * player.effort * max(1.0 - 0.6 * sideways, 0.1 + 0.3 * sideways)
    cost = power
    if power < 0.0:
        rate, cost = -0.5 * rate, -2.0 * power
    first_leg = second_leg = cost
    if cost > player.stamina + match.extra_stamina:
        first_leg = player.stamina + match.extra_stamina
        second_leg = 2.0 * first_leg * cost / (first_leg + cost)
    player.accel = heading(player.facing + direction) * (rate * (first_leg + second_leg) / 2.0)
    if first_leg != second_leg:
        veer = rate * (first_leg - second_leg) * heading(direction).real / (2.0 * PLAYER_SIZE)
        _turn(match, player, math.degrees(veer))
    player.stamina = max(0.0, player.stamina - cost)


@lean_kernel
def _kick(match: Record, player: Record, ball: Record) -> None:
    if length(ball.pos - player.pos) <= KICK_REACH:
        power, handicap = clip(player.power, -MAX_POWER, MAX_POWER), kick_handicap(player, ball)
        aim = heading(player.facing + clip(player.direction, -180.0, 180.0))
        haste = 0.5 * length(ball.vel) / (BALL_DECAY * match.ball_speed_max)
        error = match.kick_rand * power / MAX_POWER * (1.0 + handicap + haste)
        ball.accel += aim * (KICK_RATE * power * (1.0 - handicap)) + _noise(match, error)


@lean_kernel
def _cap(vector: complex, limit: float) -> complex:
    size = length(vector)
    return vector * (limit / size) if size > limit else vector


@lean_kernel
def _move(match: Record, body: Record, is_ball: bool) -> None:
    if body.accel != 0.0j:
        accel = _cap(body.accel, BALL_ACCEL_MAX if is_ball else PLAYER_ACCEL_MAX)
        speed_max = match.ball_speed_max if is_ball else match.player_speed_max
        body.vel, body.accel = _cap(body.vel + accel, speed_max), 0.0j
    rand = match.ball_rand if is_ball else match.player_rand
    body.vel += _noise(match, rand * length(body.vel))
    if abs(abs(body.pos.real) - POST_X) > match.ball_speed_max + 1.0:
        body.pos += body.vel
    else:
        _pass_post(body, POST_SIZE + (BALL_SIZE if is_ball else PLAYER_SIZE))
    body.vel *= BALL_DECAY if is_ball else PLAYER_DECAY


@lean_kernel
def _pass_post(body: Record, radius: float) -> None:
    """Move a body, and mirror its path where it meets the nearest post."""
    post = complex(math.copysign(POST_X, body.pos.real), math.copysign(POST_Y, body.pos.imag))
    speed, course = length(body.vel), unit(body.vel)
    ahead = (post - body.pos) * course.conjugate()
    before = 0.0
    if length(ahead) >= radius:
        chord = radius * radius - ahead.imag * ahead.imag
        before = ahead.real - math.sqrt(max(chord, 0.0))
        if chord < 0.0 or not 0.0 <= before <= speed:
            body.pos += body.vel
            return
    normal = unit(body.pos + course * before - post)
    course = -course.conjugate() * normal * normal
    body.pos, body.vel = post + normal * radius + course * (speed - before), course * speed


@lean_kernel
def _collide(bodies: Records) -> None:
    for _ in range(10):
        if not _propose_parting(bodies):
            break
        for body in bodies:
            if body.proposals:
                body.pos = body.proposed * (1.0 / body.proposals)
                if not body.collided:
                    body.vel *= -0.1
                body.proposed, body.proposals, body.collided = 0.0j, 0, 1
    for body in bodies:
        body.collided = 0


@lean_kernel
def _propose_parting(bodies: Records) -> bool:
    overlap = False
    for index in range(len(bodies)):
        one, contact = bodies[index], PLAYER_SIZE + (BALL_SIZE if index == BALL else PLAYER_SIZE)
        for later in range(index + 1, len(bodies)):
            other = bodies[later]
            offset = other.pos - one.pos
            if offset.real * offset.real + offset.imag * offset.imag < contact * contact:
                middle, half = one.pos + offset * 0.5, unit(offset) * (contact / 2.0 + 1e-10)
                one.proposed += middle - half
                other.proposed += middle + half
                one.proposals += 1
                other.proposals += 1
                overlap = True
    return overlap


@lean_kernel
def _call_exit(match: Record, before: complex, after: complex) -> None:
    line = GOAL_LINE + BALL_SIZE
    if abs(after.real) > line:
        share = (line - abs(before.real)) / (abs(after.real) - abs(before.real))
        between_posts = abs(before.imag + share * (after.imag - before.imag)) <= POST_Y
        from_behind = abs(before.real) > GOAL_LINE and abs(before.imag) > POST_Y
        match.call = GOAL if between_posts and not from_behind else OUT
    elif abs(after.imag) > TOUCH_LINE + BALL_SIZE:
        match.call = OUT


@lean_kernel
def _rest(match: Record, player: Record) -> None:
    """Keep a player inside the surround, and restore some stamina."""
    x_limit, y_limit = GOAL_LINE + SURROUND, TOUCH_LINE + SURROUND
    x, y = clip(player.pos.real, -x_limit, x_limit), clip(player.pos.imag, -y_limit, y_limit)
    player.pos = complex(x, y)
    if player.stamina <= TIRED * match.stamina_max:
        player.recovery = max(0.5, player.recovery - 0.002)
        player.effort = max(0.6, player.effort - 0.005)
    if player.stamina >= RESTED * match.stamina_max:
        player.effort = min(1.0, player.effort + 0.01)
    gain = min(STAMINA_GAIN * player.recovery, match.stamina_max - player.stamina)
    if player.capacity >= 0.0:
        gain = min(gain, player.capacity)
        player.capacity -= gain
    player.stamina += gain
