"""A game's features, as Table 1 of the MLN transfer paper has them: distances, angles and time."""

import math

from relift.arrays import Floats
from relift.jit import kernel, lean_kernel
from relift.tasks.soccer.geometry import bearing, length, nearest, unit
from relift.tasks.soccer.state import BALL, CYCLES_PER_SECOND, Record, Records, record

TIME_LEFT, DISTANCE, ANGLE = range(3)
LANDMARK, CLOSEST_DEFENDER = -1, -2

FEATURE = record(
    kind=int, first=int, first_at=complex, vertex=int, vertex_at=complex, last=int, last_at=complex
)
"""The distance from `vertex` to `last`, or the angle at `vertex` between `first` and `last`.

Each is a player's place in the order a0, a1, ..., d0, d1, ..., goalie, counted from 1, or a
LANDMARK at some point. A landmark with a NaN coordinate is a line, and stands for its point that
is nearest to the vertex. CLOSEST_DEFENDER is the one that gives the least value.
"""


@kernel
def observe(match: Record, bodies: Records, features: Records, values: Floats) -> None:
    """Order the players by distance to the attacker who is nearest the ball, and fill `values`."""
    origin = bodies[nearest(bodies, 1, match.attackers, bodies[BALL].pos)].pos
    first_defender = 1 + match.attackers
    for place in range(1, len(bodies)):
        team = 1 if place < first_defender else first_defender
        _insert(bodies, place if bodies[place].is_goalie else team, place, origin)
    for column in range(len(features)):
        feature = features[column]
        if feature.kind == TIME_LEFT:
            values[column] = (match.time_limit - match.cycle) / CYCLES_PER_SECOND
            continue
        vertex = _locate(bodies, feature.vertex, feature.vertex_at, origin)
        arm = _locate(bodies, feature.first, feature.first_at, vertex) - vertex
        if feature.last == CLOSEST_DEFENDER:
            other = _closest(match, bodies, vertex, arm, feature.kind) - vertex
        else:
            other = _locate(bodies, feature.last, feature.last_at, vertex) - vertex
        if feature.kind == ANGLE:
            values[column] = abs(bearing(other * arm.conjugate(), 0.0))
        else:
            values[column] = length(other)


@lean_kernel
def _closest(match: Record, bodies: Records, vertex: complex, arm: complex, kind: int) -> complex:
    """The defender at the least distance from the vertex, or at the least angle from the arm."""
    best, least = vertex, math.inf
    for index in range(1 + match.attackers, 1 + match.attackers + match.defenders):
        offset = bodies[index].pos - vertex
        gap = -(unit(offset) * arm.conjugate()).real if kind == ANGLE else length(offset)
        if gap < least:
            best, least = bodies[index].pos, gap
    return best


@lean_kernel
def _insert(bodies: Records, first: int, newcomer: int, origin: complex) -> None:
    """One step of an insertion sort of the places from `first` on."""
    place, distance = newcomer, length(bodies[newcomer].pos - origin)
    while place > first and length(bodies[bodies[place - 1].ranked].pos - origin) > distance:
        bodies[place].ranked = bodies[place - 1].ranked
        place -= 1
    bodies[place].ranked = newcomer


@lean_kernel
def _locate(bodies: Records, place: int, point: complex, viewer: complex) -> complex:
    if place != LANDMARK:
        return bodies[bodies[place].ranked].pos
    x = viewer.real if math.isnan(point.real) else point.real
    return complex(x, viewer.imag if math.isnan(point.imag) else point.imag)
