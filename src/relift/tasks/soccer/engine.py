"""The kernels that start a batch of games, and advance each one to its next decision."""

import numpy as np

from relift.arrays import Bools, Floats, Ints
from relift.jit import kernel
from relift.tasks.soccer.attack import attack, begin_action
from relift.tasks.soccer.defence import defend
from relift.tasks.soccer.features import observe
from relift.tasks.soccer.geometry import bearing, clip, heading
from relift.tasks.soccer.physics import simulate
from relift.tasks.soccer.referee import earned, judge
from relift.tasks.soccer.state import (
    BALL,
    BALL_SIZE,
    CROSSED,
    GOAL,
    KEEPAWAY,
    PLAY_ON,
    TIME_UP,
    Records,
    record,
    uniform,
)

ORDER = record(skill=int, argument=complex)
"""An action, as `begin_action` takes it."""
AT_FEET = 0.5


@kernel
def kick_off(
    matches: Records, bodies: Records, seeds: Ints, features: Records, values: Floats
) -> None:
    """Scatter the players about their homes, and give the ball to a random attacker."""
    for game in range(len(matches)):
        match, row = matches[game], bodies[game]
        match.random = np.uint64(seeds[game])
        side = match.half_width - BALL_SIZE
        for index in range(1, len(row)):
            point = row[index].home + match.scatter * complex(uniform(match), uniform(match))
            row[index].pos = complex(point.real, clip(point.imag, -side, side))
        holder = row[1 + int((uniform(match) + 1.0) / 2.0 * match.attackers)]
        aim = 0.0 if match.game == KEEPAWAY else match.front
        row[BALL].pos = holder.pos + AT_FEET * heading(bearing(aim - holder.pos, 0.0))
        for index in range(1, len(row)):
            row[index].facing = bearing(row[BALL].pos - row[index].pos, 0.0)
        observe(match, row, features, values[game])


@kernel
def advance(
    matches: Records,
    bodies: Records,
    games: Ints,
    orders: Records,
    actions: Ints,
    features: Records,
    values: Floats,
    rewards: Floats,
    durations: Ints,
    terminated: Bools,
    truncated: Bools,
    succeeded: Bools,
) -> bool:
    """Take an action in each of some games. The last five arrays have a place for each of them.

    If a game is over or an action does not exist, nothing happens and the result is False.
    """
    for place in range(len(games)):
        game, action = games[place], actions[place]
        if not (0 <= game < len(matches) and 0 <= action < len(orders)):
            return False
        if matches[game].call != PLAY_ON:
            return False
    for place in range(len(games)):
        game = games[place]
        match, row, order = matches[game], bodies[game], orders[actions[place]]
        before = earned(match, row)
        begin_action(match, row, order.skill, order.argument)
        stopped = False
        while not stopped:
            attack(match, row)
            defend(match, row)
            simulate(match, row)
            stopped = judge(match, row)
        observe(match, row, features, values[game])
        rewards[place], durations[place] = earned(match, row) - before, match.cycle - match.began
        truncated[place] = match.game == KEEPAWAY and match.call == TIME_UP
        terminated[place] = match.call != PLAY_ON and not truncated[place]
        succeeded[place] = match.call in (GOAL, CROSSED)
    return True
