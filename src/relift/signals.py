"""Requests to stop: Ctrl-C, SIGTERM from a scheduler, and SIGHUP from a terminal that closed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_STOPS = [number for number in signal.Signals if number.name in _NAMES]


def interruptible() -> AbstractContextManager[None]:
    """A signal that would end the process at once first unwinds the block, as Ctrl-C does."""
    return _caught([n for n in _STOPS if signal.getsignal(n) == signal.SIG_DFL], interrupt=True)


def uninterrupted() -> AbstractContextManager[None]:
    """A request to stop waits for the end of the block."""
    return _caught([n for n in _STOPS if signal.getsignal(n) is not None], interrupt=False)


def deaf_to_the_terminal() -> AbstractContextManager[None]:
    """Processes started in the block ignore Ctrl-C and a hangup, so their parent must stop them."""
    return _handled([number for number in _STOPS if number != signal.SIGTERM], signal.SIG_IGN)


@contextmanager
def _caught(numbers: list[signal.Signals], interrupt: bool) -> Iterator[None]:
    """After the block, each signal that came goes to its usual handler."""
    received: list[int] = []

    def handler(number: int, _: object) -> None:
        received.append(number)
        if interrupt:
            raise KeyboardInterrupt

    try:
        with _handled(numbers, handler):
            yield
    finally:
        for code in received:
            signal.raise_signal(code)


@contextmanager
def _handled(numbers: list[signal.Signals], handler: Any) -> Iterator[None]:
    """Only the main thread may set handlers, so in any other this does nothing."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
