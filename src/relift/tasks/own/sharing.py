"""A snapshot of an environment's variables, which shows whether another instance writes to them."""

import gc
import random
import socket
import sys
from collections import deque
from multiprocessing.connection import Connection
from subprocess import Popen
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

MAX_OBJECTS = 200_000
_LIBRARIES = {*sys.stdlib_module_names, "gymnasium", "numpy", "relift"} - {"__main__"}
_IGNORED = (ModuleType, np.random.Generator, np.random.RandomState, random.Random)


def snapshot(env: object) -> list[object]:
    """Every value that it can reach through its attributes, its classes and their methods' globals.

    State in another process cannot be seen, so a socket or a pipe always counts as changed.
    """
    values: list[object] = []
    seen: dict[int, object] = {}
    waiting = deque([env])
    while waiting and len(seen) < MAX_OBJECTS:
        match thing := waiting.popleft():
            case int() | float() | str() | bytes() | bytearray() | np.generic() | None:
                values.append(repr(thing))
            case np.ndarray() if thing.dtype != object:
                values.append(hash(thing.tobytes()))
            case socket.socket() | Connection() | Popen():
                values.append(object())
            case _ if id(thing) not in seen and not isinstance(thing, _IGNORED):
                seen[id(thing)] = thing
                waiting += _parts(thing)
    return values


def _parts(thing: Any) -> list[object]:
    if not isinstance(thing, type | FunctionType):
        return gc.get_referents(thing)
    if str(thing.__module__).partition(".")[0] in _LIBRARIES:
        return []
    if isinstance(thing, type):
        return [*vars(thing).values(), *thing.__bases__]
    return [*map(thing.__globals__.get, thing.__code__.co_names), thing.__closure__]
