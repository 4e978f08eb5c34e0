"""Arithmetic as SWI-Prolog does it, with integers apart from floats."""

import math
import operator
from collections.abc import Callable

from relift.errors import ReliftError
from relift.logic.prolog.unification import Cell, Live, check_size, resolve, tick, walk
from relift.logic.terms import Key, arguments, key_of
from relift.logic.writer import term_text

Number = int | float
MAX_BITS = 1000


def _divide(x: Number, y: Number) -> Number:
    return x // y if type(x) is type(y) is int and x % y == 0 else x / y


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def _power(x: Number, y: Number) -> Number:
    rough = math.pow(x, y)
    return x**y if type(x) is type(y) is int and y >= 0 else rough


def _round(x: Number) -> int:
    return math.floor(abs(x) + 0.5) * (1 if x > 0 else -1)


def _whole(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    return lambda x, y: function(operator.index(x), operator.index(y))


_REAL = ("sqrt", "exp", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "tanh")
_FUNCTIONS: dict[Key, Callable[..., Number]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _divide,
    ("//", 2): _whole(_quotient),
    ("div", 2): _whole(operator.floordiv),
    ("mod", 2): _whole(operator.mod),
    ("rem", 2): _whole(lambda x, y: x - y * _quotient(x, y)),
    ("gcd", 2): math.gcd,
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    ("xor", 2): operator.xor,
    (">>", 2): operator.rshift,
    ("<<", 2): _whole(lambda x, y: x << min(y, MAX_BITS + 1)),
    ("**", 2): _power,
    ("^", 2): _power,
    ("min", 2): min,
    ("max", 2): max,
    ("atan2", 2): math.atan2,
    ("-", 1): operator.neg,
    ("+", 1): operator.pos,
    ("abs", 1): abs,
    ("sign", 1): lambda x: type(x)((x > 0) - (x < 0)),
    ("float", 1): float,
    ("integer", 1): _round,
    ("round", 1): _round,
    ("truncate", 1): math.trunc,
    ("floor", 1): math.floor,
    ("ceiling", 1): math.ceil,
    ("pi", 0): lambda: math.pi,
    ("e", 0): lambda: math.e,
    ("inf", 0): lambda: math.inf,
    **{(name, 1): getattr(math, name) for name in _REAL},
}


def evaluate(expression: Live, began: int = 0) -> Number:
    """`began` is the clock at the start of the whole expression, whose parts may be shared."""
    expression = walk(expression)
    if isinstance(expression, int | float):
        return expression
    began = began or tick()
    check_size(tick() - began)
    if type(expression) is Cell:
        raise ReliftError("arithmetic meets a variable that has no value")
    if function := _FUNCTIONS.get(key_of(expression)):
        try:
            value = function(*[evaluate(arg, began) for arg in arguments(expression)])
            if type(value) is float or value.bit_length() <= MAX_BITS:  # type: ignore[union-attr]
                return value
        except (ArithmeticError, ValueError, TypeError):
            pass
    raise ReliftError(f"{term_text(resolve(expression))} has no value as a number")
