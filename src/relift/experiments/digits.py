"""Scores as text: three significant digits, and more where an interval needs them."""

import math

ROUNDING_NOISE = 1e-9


def number_text(value: float, error: float = 0.0) -> str:
    """Such as `0.953` or `-53.1`, but `1,946.88` if the value is known to within 0.05."""
    return f"{value:z,.{decimals(value, error)}f}"


def score_text(score: float, error: float | None) -> str:
    """Such as `0.953 (standard error 0.012)`."""
    if error is None:
        return number_text(score)
    return f"{number_text(score, error)} (standard error {error:,.{decimals(score, error)}f})"


def decimals(value: float, error: float = 0.0) -> int:
    """Enough decimal places for three digits of a value, and for the first digit of its error."""
    sizes = [(float(f"{abs(value):.3g}"), 2), (error, 0)]
    noise = ROUNDING_NOISE * max(abs(value), 1)
    places = [more - math.floor(math.log10(x)) for x, more in sizes if noise < x < math.inf]
    return max([0, *places])
