"""Progress on standard error: a bar for a person, and a line now and then for a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_SECONDS = 5


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the amount that is done so far. The total may be unknown."""
    if not _on_terminal():
        yield _now_and_then(title, total)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        bar = display.add_task(title, total=total)
        yield lambda done: display.update(bar, completed=done)


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def _now_and_then(title: str, total: int | None) -> Callable[[int], None]:
    logged = time.monotonic()

    def advance(done: int) -> None:
        nonlocal logged
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            logging.getLogger("relift").info("%s: %d%s", title, done, f" of {total}" * bool(total))

    return advance


def log_to_stderr(level: int) -> None:
    """On a terminal, a message first clears the line, which may hold a bar."""
    logging.basicConfig(format="\r\x1b[K%(message)s" if _on_terminal() else "%(message)s")
    logging.getLogger("relift").setLevel(level)
