"""Plane geometry for the kernels. Points and vectors are complex numbers, and angles degrees."""

import math

import numpy as np

from relift.jit import lean_kernel
from relift.tasks.soccer.state import Records


@lean_kernel
def length(vector: complex) -> float:
    """Several times as fast as `abs`, which guards against overflow."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@lean_kernel
def unit(vector: complex) -> complex:
    size = length(vector)
    return vector * (1.0 / size) if size > 0.0 else 1.0 + 0.0j


@lean_kernel
def heading(degrees: float) -> complex:
    return complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))


@lean_kernel
def bearing(vector: complex, facing: float) -> float:
    """The direction of a vector, from -180 to 180, for someone who faces a given way."""
    degrees = math.degrees(math.atan2(vector.imag, vector.real)) - facing
    return degrees - 360.0 * np.rint(degrees / 360.0)


@lean_kernel
def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@lean_kernel
def nearest(bodies: Records, first: int, count: int, point: complex) -> int:
    """Which of some consecutive bodies is nearest to a point."""
    best, least = first, math.inf
    for index in range(first, first + count):
        distance = length(bodies[index].pos - point)
        if distance < least:
            best, least = index, distance
    return best
