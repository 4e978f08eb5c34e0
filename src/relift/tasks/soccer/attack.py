"""How the attackers carry out an action, and where those without the ball go."""

import math

from relift.jit import kernel, lean_kernel
from relift.tasks.soccer.geometry import clip, heading, length, nearest, unit
from relift.tasks.soccer.physics import BALL_DECAY, MAX_POWER
from relift.tasks.soccer.skills import kick, meeting, reaches, run_to
from relift.tasks.soccer.state import (
    BALL,
    BREAKAWAY,
    GOAL_CENTER,
    HOLD,
    KEEPAWAY,
    MOVE,
    PASS,
    SHOOT,
    Record,
    Records,
    uniform,
)

MOVE_CYCLES, MOVE_LENGTH = 6, 3.5
MOVE_ROLL = (1.0 - BALL_DECAY**MOVE_CYCLES) / (1.0 - BALL_DECAY)
"""How far the ball rolls during a move, for each unit of speed."""
HOLD_CYCLES, SHIELD = 4, 0.45
"""A held ball is kept this far from the body, on the side away from the nearest defender."""
CLOSE_CONTROL = 0.6
"""How far behind the ball a move ends."""
KICK_CYCLES = 2
"""The cycles that a pass or a shot has to leave the kicker."""
ARRIVAL_SPEED = 1.2
SHOT_ERROR = 3.0
"""The most degrees by which a shot is misaimed, before the server's own noise."""
SUPPORT_POWER = 80.0
SUPPORT_RANGE = 20.0
"""In BreakAway, stations are level with the ball, but no nearer to the goal than this."""
SUPPORT_LEAD = 3.0
"""In MoveDownfield, stations are this far ahead of the ball."""
ROAM = 3.0
"""How far from their station attackers go to get open."""
OPEN_LANE = 5.0
"""A passing lane is no better for being wider than this."""
MARGIN = 1.5
"""How far inside the lines attackers stay."""


@kernel
def begin_action(match: Record, bodies: Records, skill: int, argument: complex) -> None:
    """Tell a0 what to do.

    The argument of a move is its turn from straight ahead, that of a pass is the teammate's
    number, and that of a shot is the point to aim at.
    """
    holder = bodies[1].ranked
    position = bodies[holder].pos
    match.skill, match.began, match.runner, match.target = skill, match.cycle, holder, argument
    match.played_from, match.next_decision = bodies[BALL].pos, match.cycle + KICK_CYCLES
    if skill == MOVE:
        ahead = unit(GOAL_CENTER - position) if match.game == BREAKAWAY else 1.0 + 0.0j
        match.target = position + ahead * argument * MOVE_LENGTH
        match.next_decision = match.cycle + MOVE_CYCLES
    elif skill == PASS:
        match.runner = bodies[1 + int(argument.real)].ranked
        match.target = bodies[match.runner].pos + bodies[match.runner].vel
    elif skill == HOLD:
        match.next_decision = match.cycle + HOLD_CYCLES
    focus = match.target if skill in (MOVE, PASS) else position
    for index in range(1, 1 + match.attackers):
        bodies[index].spot = _open_spot(match, bodies, bodies[index].home, focus)


@kernel
def attack(match: Record, bodies: Records) -> None:
    """Write every attacker's command for this cycle."""
    ball = bodies[BALL]
    if match.skill == SHOOT:
        match.runner = nearest(bodies, 1, match.attackers, ball.pos)
    for index in range(1, 1 + match.attackers):
        player = bodies[index]
        look = ball.pos - player.pos
        if index == bodies[1].ranked and (
            match.cycle == match.began or (match.skill == HOLD and reaches(player, ball))
        ):
            _play_ball(match, bodies, player)
        elif index != match.runner:
            run_to(match, player, look, player.spot, SUPPORT_POWER)
        elif match.skill == MOVE and match.cycle < match.next_decision:
            gap = length(match.target - player.pos) - CLOSE_CONTROL
            power = MAX_POWER * clip(gap / (match.next_decision - match.cycle), 0.0, 1.0)
            run_to(match, player, look, match.target, power)
        else:
            run_to(match, player, look, meeting(match, player, ball, MAX_POWER)[1], MAX_POWER)


@lean_kernel
def _play_ball(match: Record, bodies: Records, player: Record) -> None:
    ball = bodies[BALL]
    way, speed = match.target - ball.pos, match.ball_speed_max
    if match.skill == MOVE:
        speed = length(way) / MOVE_ROLL
    elif match.skill == PASS:
        speed = ARRIVAL_SPEED + length(way) * (1.0 - BALL_DECAY)
    elif match.skill == SHOOT:
        way *= heading(SHOT_ERROR * uniform(match))
    else:
        threat = bodies[nearest(bodies, 1 + match.attackers, match.defenders, player.pos)]
        way = player.pos + player.vel + unit(player.pos - threat.pos) * SHIELD - ball.pos
        speed = length(way)
    kick(player, ball, way, speed)


@lean_kernel
def _station(match: Record, home: complex, focus: complex) -> complex:
    """Where an attacker belongs while play centres on `focus`."""
    if match.game == KEEPAWAY:
        return home
    if match.game == BREAKAWAY:
        distance = max(SUPPORT_RANGE, length(focus - GOAL_CENTER))
        return GOAL_CENTER + unit(home - GOAL_CENTER) * distance
    return complex(focus.real + SUPPORT_LEAD, home.imag)


@lean_kernel
def _open_spot(match: Record, bodies: Records, home: complex, focus: complex) -> complex:
    """Of a station and eight points around it, the one with the widest lane for a pass."""
    station, side = _station(match, home, focus), match.half_width - MARGIN
    best, widest, step = station, -math.inf, 0.0j
    for _ in range(9):
        x = clip(station.real + step.real, match.back + MARGIN, match.front - MARGIN)
        spot = complex(x, clip(station.imag + step.imag, -side, side))
        distance, course = length(spot - focus), unit(spot - focus)
        width = min(OPEN_LANE, distance)
        for index in range(1 + match.attackers, 1 + match.attackers + match.defenders):
            offset = (bodies[index].pos - focus) * course.conjugate()
            width = min(width, length(offset - clip(offset.real, distance / 3.0, distance)))
            if width <= widest:
                break
        if width > widest:
            best, widest = spot, width
        if widest == OPEN_LANE:
            break
        step = step * (1.0 + 1.0j) * math.sqrt(0.5) if step != 0.0j else ROAM + 0.0j
    return best
