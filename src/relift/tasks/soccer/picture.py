"""A game drawn from above, with each player labelled by the name that rules have for it."""

from cmath import phase, rect
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from relift.tasks.soccer.physics import POST_Y
from relift.tasks.soccer.state import (
    BALL,
    BREAKAWAY,
    CYCLES_PER_SECOND,
    GOAL_LINE,
    MOVEDOWNFIELD,
    Record,
    Records,
)

CALLS = ("", "goal", "caught", "out", "taken", "crossed", "time up")
"""A word for each of the referee's calls."""
LONGER_SIDE = 400
RADIUS = 10
BORDER = 3.0
STRIPE = 5.0
FINE = 4
"""Round shapes are drawn this many times too large and then shrunk, to smooth their edges."""
GRASS, MOWN, SURROUND, CHALK = "#3f8f55", "#47995d", "#2c6b40", "#e9f3ea"
ATTACKER, DEFENDER, GOALIE, INK, FAR_LINE = "#1f5fc4", "#c9372c", "#7a3fb0", "#16221a", "#ffd84d"


class _Field(NamedTuple):
    game: int
    back: float
    front: float
    half_width: float

    @property
    def scale(self) -> float:
        return LONGER_SIDE / (max(self.front - self.back, 2 * self.half_width) + 2 * BORDER)

    def pixel(self, point: complex) -> tuple[int, int]:
        point = (point - complex(self.back - BORDER, -self.half_width - BORDER)) * self.scale
        return round(point.real), round(point.imag)

    def box(self, left: float, right: float, half_height: float) -> list[tuple[int, int]]:
        return [self.pixel(complex(left, -half_height)), self.pixel(complex(right, half_height))]


def picture(match: Record, bodies: Records, names: Sequence[str]) -> NDArray[np.uint8]:
    """The field, the players, the ball, its path since the last decision, the time and the call."""
    field = _Field(match.game, match.back, match.front, match.half_width)
    image = _pitch(field).copy()
    draw = ImageDraw.Draw(image)
    if match.cycle:
        draw.line([field.pixel(match.played_from), field.pixel(bodies[BALL].pos)], FAR_LINE, 2)
    for name, index in zip(names, bodies["ranked"][1:], strict=True):
        colour = {"a": ATTACKER, "d": DEFENDER, "g": GOALIE}[name[0]]
        disc = _disc(RADIUS, colour, CHALK, "g" if name == "goalie" else name)
        _stamp(image, disc, field.pixel(bodies[index].pos))
    holder = bodies[bodies[1].ranked].pos
    offset = bodies[BALL].pos - holder
    clear_of_label = holder + rect(max(abs(offset), RADIUS / field.scale), phase(offset))
    _stamp(image, _disc(4, "white", INK, ""), field.pixel(clear_of_label))
    status = f"{match.cycle / CYCLES_PER_SECOND:.1f} s   {CALLS[match.call]}"
    draw.text((6, 3), status, CHALK, _font(13))
    return np.array(image)


@lru_cache(maxsize=8)
def _pitch(field: _Field) -> Image.Image:
    corner = complex(field.front + BORDER, field.half_width + BORDER)
    image = Image.new("RGB", field.pixel(corner), SURROUND)
    draw = ImageDraw.Draw(image)
    for number, left in enumerate(np.arange(field.back, field.front, STRIPE).tolist()):
        stripe = field.box(left, min(left + STRIPE, field.front), field.half_width)
        draw.rectangle(stripe, MOWN if number % 2 else GRASS)
    draw.rectangle(field.box(field.back, field.front, field.half_width), outline=CHALK)
    if field.game == BREAKAWAY:
        draw.rectangle(field.box(GOAL_LINE - 16.5, GOAL_LINE, 20.16), outline=CHALK)
        draw.rectangle(field.box(GOAL_LINE - 5.5, GOAL_LINE, 9.16), outline=CHALK)
        draw.rectangle(field.box(GOAL_LINE, GOAL_LINE + 2, POST_Y), "#93b89d", CHALK, 2)
    elif field.game == MOVEDOWNFIELD:
        draw.line(field.box(field.front, field.front, field.half_width), FAR_LINE, 3)
    return image


@cache
def _disc(radius: int, fill: str, rim: str, label: str) -> Image.Image:
    size = 2 * radius * FINE
    image = Image.new("RGBA", (size, size))
    draw = ImageDraw.Draw(image)
    draw.ellipse((0, 0, size - 1, size - 1), fill, rim, FINE)
    draw.text((size / 2, size / 2), label, "white", _font(11 * FINE), "mm", stroke_width=1)
    return image.reduce(FINE)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _stamp(image: Image.Image, sprite: Image.Image, centre: tuple[int, int]) -> None:
    image.paste(sprite, (centre[0] - sprite.width // 2, centre[1] - sprite.height // 2), sprite)
