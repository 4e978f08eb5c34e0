"""Requests to stop: Ctrl-C, SIGTERM from a scheduler, and SIGHUP from a terminal that closed."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_STOPS = [number for number in signal.Signals if number.name in _NAMES]


@contextmanager
def interruptible() -> Iterator[None]:
    """A signal that would end the process at once first unwinds the block, as Ctrl-C does."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    with _caught([n for n in _STOPS if signal.getsignal(n) == signal.SIG_DFL], interrupt):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A request to stop waits for the end of the block."""
    with _caught([n for n in _STOPS if signal.getsignal(n) is not None], lambda: None):
        yield


@contextmanager
def _caught(numbers: list[signal.Signals], react: Callable[[], None]) -> Iterator[None]:
    """After the block, each signal that came goes to its usual handler."""
    received: list[int] = []

    def handler(number: int, _: object) -> None:
        received.append(number)
        react()

    try:
        with ExitStack() as restore:
            if threading.current_thread() is threading.main_thread():
                for number in numbers:
                    restore.callback(signal.signal, number, signal.signal(number, handler))
            yield
    finally:
        for code in received:
            signal.raise_signal(code)
