"""Arithmetic as SWI-Prolog does it, with integers apart from floats."""

import math
import operator
from collections.abc import Callable

from relift.errors import ReliftError
from relift.logic.prolog.unification import Cell, Live, Thrown, check_size, resolve, tick, walk
from relift.logic.terms import CONS, NIL, Key, Struct, Var, arguments, key_of, key_text, make
from relift.logic.writer import term_text

Number = int | float
MAX_BITS = 1000


def _divide(x: Number, y: Number) -> Number:
    if x == y == 0 and float in (type(x), type(y)):
        raise ValueError
    return x // y if type(x) is type(y) is int and x % y == 0 else float(x) / float(y)


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def _power(x: Number, y: Number) -> Number:
    if y == 0 or (x == 1 and type(x) is int):
        return 1
    if x == 0 and y < 0:
        raise ZeroDivisionError
    rough = math.pow(x, y)
    if type(x) is int and (x == 0 or (type(y) is int and (y > 0 or x == -1))):
        return x and x ** abs(y)
    return rough


def _round(x: Number) -> int:
    whole = math.trunc(x)
    return whole + (abs(x - whole) >= 0.5) * (1 if x > 0 else -1)


def _shift(x: int, places: int) -> int:
    return x << min(places, MAX_BITS + 1) if places >= 0 else x >> -places


def _extreme(choose: Callable[[Number, Number], Number]) -> Callable[[Number, Number], Number]:
    """Of an integer and a float that are equal, it gives the float."""
    return lambda x, y: choose(x, y) if type(x) is float else choose(y, x)


def _logarithm(function: Callable[[Number], float]) -> Callable[[Number], float]:
    return lambda x: function(x) if x else -math.inf


_ON_INTEGERS: dict[Key, Callable[..., int]] = {
    ("//", 2): _quotient,
    ("div", 2): operator.floordiv,
    ("mod", 2): operator.mod,
    ("rem", 2): lambda x, y: x - y * _quotient(x, y),
    ("gcd", 2): math.gcd,
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    ("xor", 2): operator.xor,
    ("\\", 1): operator.invert,
    (">>", 2): lambda x, y: _shift(x, -y),
    ("<<", 2): _shift,
}
_REAL = ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "tanh")
_FUNCTIONS: dict[Key, Callable[..., Number]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _divide,
    **_ON_INTEGERS,
    ("**", 2): _power,
    ("^", 2): _power,
    ("min", 2): _extreme(min),
    ("max", 2): _extreme(max),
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
    ("log", 1): _logarithm(math.log),
    ("log2", 1): _logarithm(math.log2),
    ("pi", 0): lambda: math.pi,
    ("e", 0): lambda: math.e,
    ("inf", 0): lambda: math.inf,
    **{(name, 1): getattr(math, name) for name in _REAL},
}
_UNSUPPORTED = {
    *("nan", "infinite", "epsilon", "random", "random_float", "cputime", "realtime", NIL),
    *("max_integer", "min_integer", "max_tagged_integer", "min_tagged_integer"),
}
"""Atoms that have a value in SWI-Prolog, or another error."""


def is_evaluable(term: Struct) -> bool:
    return key_of(term) in _FUNCTIONS or (term.name == CONS and term.args[-1] == NIL)


def evaluate(expression: Live, began: int = 0) -> Number:
    """`began` is the clock at the start of the whole expression, whose parts may be shared."""
    expression = walk(expression)
    if isinstance(expression, int | float):
        return expression
    began = began or tick()
    check_size(tick() - began)
    if type(expression) is Cell:
        raise _error("instantiation_error", "arithmetic meets a variable that has no value")
    key, args = key_of(expression), arguments(expression)
    if key == (CONS, 2) and walk(args[1]) == NIL:
        if type(item := walk(args[0])) is str and len(item) == 1:
            return ord(item)
        if type(item) is int and 0 <= item < 0x110000:
            return item
    problem: Live = None
    if function := _FUNCTIONS.get(key):
        values = [evaluate(arg, began) for arg in reversed(args)][::-1]
        try:
            if key in _ON_INTEGERS and (floats := [v for v in values if type(v) is float]):
                problem = make("type_error", "integer", floats[0])
            elif _is_in_range(value := function(*values), key, values):
                return value
        except ZeroDivisionError:
            problem = make("evaluation_error", "zero_divisor")
        except ValueError:
            problem = make("evaluation_error", "undefined")
        except OverflowError:
            pass
        problem = None if math.inf in map(abs, values) else problem
    elif not args and key[0] not in _UNSUPPORTED:
        problem = make("type_error", "evaluable", make("/", *key))
    cause = f"{term_text(resolve(expression))} has no value as a number"
    if args and not function:
        cause += f", as {key_text(key)} is not a supported function"
    raise _error(problem, cause) if problem else ReliftError(cause)


def compared(left: Live, right: Live) -> tuple[Number, Number]:
    """The values of two expressions, both as floats if either is one."""
    x, y = evaluate(left), evaluate(right)
    return (x, y) if type(x) is type(y) else (float(x), float(y))


def _is_in_range(value: Number, key: Key, args: list[Number]) -> bool:
    """Infinity may be compared and negated, but takes no part in a calculation."""
    if type(value) is int and value.bit_length() > MAX_BITS:
        return False
    if key[0] in ("inf", "abs") or key in (("-", 1), ("+", 1)):
        return True
    return math.isfinite(value) and (key[0] in ("min", "max") or math.inf not in map(abs, args))


def _error(formal: Live, cause: str) -> Thrown:
    return Thrown.of(make("error", formal, Var("Context")), cause)
