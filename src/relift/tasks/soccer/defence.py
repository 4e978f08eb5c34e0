"""How the defenders and the goalie play."""

from relift.jit import kernel, lean_kernel
from relift.tasks.soccer.geometry import heading, length, nearest, unit
from relift.tasks.soccer.physics import MAX_POWER
from relift.tasks.soccer.skills import kick, meeting, reaches, run_to, try_catch
from relift.tasks.soccer.state import BALL, BREAKAWAY, GOAL_CENTER, KEEPAWAY, Record, Records

LANE_SHARE = 0.7
"""In KeepAway, how far along the line from the ball to an attacker a marker stands."""
MARKING_GAP = 3.0
"""In the other games, how far goal-side of the attacker."""
GOALIE_DEPTH = 4.0
CHARGE_RANGE = 16.0
"""The goalie comes out for a ball that is this near to the goal's centre."""
ANTICIPATION = 4.0
"""Opponents play to where the ball would be after this many cycles at its present speed."""
SHOT_SPEED, SHOT_WIDTH = 1.0, 9.0
"""A shot nears the goal line faster than this, and would cross it this near to the centre."""


@kernel
def defend(match: Record, bodies: Records) -> None:
    """Write every opponent's command. The nearest defender presses, and the others mark."""
    ball, first = bodies[BALL], 1 + match.attackers
    presser = nearest(bodies, first, match.defenders, ball.pos + ball.vel * ANTICIPATION)
    for index in range(first, len(bodies)):
        player = bodies[index]
        if player.is_goalie and try_catch(match, player, ball):
            continue
        if reaches(player, ball):
            kick(player, ball, ball.vel, 0.0)
        elif player.is_goalie:
            _keep_goal(match, bodies, player)
        elif index == presser:
            point = meeting(match, player, ball, match.pace)[1]
            run_to(match, player, ball.pos - player.pos, point, match.pace)
        else:
            point = _marking_spot(match, bodies, index - first)
            run_to(match, player, ball.pos - player.pos, point, match.pace)


@lean_kernel
def _marking_spot(match: Record, bodies: Records, defender: int) -> complex:
    """A defender marks the attacker who started opposite, or if that is the runner, the next."""
    mark = int((defender + 0.5) * match.attackers / match.defenders)
    if 1 + mark == match.runner:
        mark = mark + 1 if mark + 1 < match.attackers else max(0, mark - 1)
    ball, attacker = bodies[BALL].pos, bodies[1 + mark].pos
    if match.game == KEEPAWAY:
        return ball + (attacker - ball) * LANE_SHARE
    goal_side = unit(GOAL_CENTER - attacker) if match.game == BREAKAWAY else 1.0 + 0.0j
    return attacker + goal_side * MARKING_GAP


@lean_kernel
def _is_shot(ball: Record) -> bool:
    if ball.vel.real <= SHOT_SPEED:
        return False
    to_line = (GOAL_CENTER.real - ball.pos.real) / ball.vel.real
    return abs(ball.pos.imag + ball.vel.imag * to_line) < SHOT_WIDTH


@lean_kernel
def _keep_goal(match: Record, bodies: Records, goalie: Record) -> None:
    """Go for a shot or for a ball near the goal, and otherwise narrow the angle, side on."""
    ball = bodies[BALL]
    out = ball.pos + ball.vel * ANTICIPATION - GOAL_CENTER
    if _is_shot(ball) or length(out) < CHARGE_RANGE:
        point = meeting(match, goalie, ball, MAX_POWER)[1]
        run_to(match, goalie, ball.pos - goalie.pos, point, MAX_POWER)
    else:
        across = unit(out) * 1.0j
        if (across * heading(-goalie.facing)).real < 0.0:
            across = -across
        run_to(match, goalie, across, GOAL_CENTER + unit(out) * GOALIE_DEPTH, MAX_POWER)
