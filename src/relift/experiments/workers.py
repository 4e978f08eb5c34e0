"""Where jobs run: in this process, in processes beside it, or on a Dask cluster."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from relift.errors import ReliftError
from relift.experiments.jobs import Job
from relift.experiments.progress import log_to_stderr
from relift.experiments.records import Files
from relift.signals import deaf_to_the_terminal

CONNECT_SECONDS = 10
CLUSTER_ROOM = 2000

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1")
RESUME = "Finished runs are kept, and the same command goes on from them"


class Workers(NamedTuple):
    submit: Callable[[Job, Files], Future[Files]]
    room: int
    """How many jobs to have under way at once."""


@contextmanager
def this_process() -> Iterator[Workers]:
    def submit(job: Job, given: Files) -> Future[Files]:
        future: Future[Files] = Future()
        future.set_result(job(given))
        return future

    yield Workers(submit, 1)


@contextmanager
def processes(count: int) -> Iterator[Workers]:
    """Fresh processes. Unlike the standard library's, they do not run the user's script again."""
    from joblib.externals.loky import ProcessPoolExecutor

    level = logging.getLogger("relift").getEffectiveLevel()
    with deaf_to_the_terminal():  # This starts a process that tracks the pool's locks.
        pool = ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(os.getpid(), level), env=_ONE_THREAD
        )
    try:
        with deaf_to_the_terminal():
            pool.submit(int)  # The first job starts the processes.
        yield Workers(pool.submit, count)
    except BrokenExecutor:
        raise ReliftError(f"a worker died, perhaps for want of memory. {RESUME}") from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def cluster(address: str, modules: Iterable[Path]) -> Iterator[Workers]:
    """The workers of a running Dask scheduler. `modules` are sent to each of them."""
    try:
        from distributed import Client, KilledWorker, UploadFile
    except ImportError:
        raise ReliftError("--cluster needs Dask: pip install 'relift[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReliftError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        for module in modules:
            client.register_plugin(UploadFile(str(module)), name=f"relift {module.name}")
        if not client.nthreads():
            logging.getLogger("relift").warning("Waiting for workers to join %s", address)
        try:
            yield Workers(client.get_executor(pure=False).submit, CLUSTER_ROOM)
        except KilledWorker:
            raise ReliftError(f"one job killed every worker that tried it. {RESUME}") from None
        except CancelledError:
            raise ReliftError(f"lost the scheduler at {address}. {RESUME}") from None


def _start_worker(parent: int, log_level: int) -> None:
    log_to_stderr(log_level)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so they watch it."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
