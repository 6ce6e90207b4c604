"""One way to spread work: over threads, processes or a Dask cluster."""

import ctypes
import multiprocessing
import os
import platform
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any, TypeVar

from corruptions.core import process
from corruptions.core.errors import CorruptionsError, InputError, import_extra

T = TypeVar("T")
R = TypeVar("R")

# Called with (finished, total) as work proceeds.
Progress = Callable[[int, int], None]

# The PNG codec holds the GIL, so frames want processes. For fewer than this, starting them costs more.
FRAMES_WORTH_PROCESSES = 48

# A worker has one core, so its libraries must not start pools of their own.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


_M_ARENA_MAX = -8  # From glibc's malloc.h.

_may_fork = False


def fork_workers() -> None:
    """For a command that is about to import the library: let its workers inherit that, which saves a second.

    Only a process with one thread is safe to fork, so this keeps its libraries from starting any.
    """
    global _may_fork
    if sys.platform == "linux" and "numpy" not in sys.modules:
        os.environ.update(_ONE_THREAD)
        _may_fork = True


def can_fork() -> bool:
    """Whether workers would now be forked, and so start at once."""
    return _may_fork and len(list(Path("/proc/self/task").iterdir())) == 1


def share_one_heap() -> None:
    """For a command whose threads hand frames on: let each reuse the memory that the others have freed.

    glibc otherwise gives every thread a heap of its own, which stays as large as it has ever been.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def no_progress(finished: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def worker_count(workers: int | None) -> int:
    """`workers`, or else every core that affinity and container limits allow."""
    if workers is None:
        from loky import cpu_count

        return int(cpu_count())
    if workers < 1:
        raise InputError(f"workers is {workers}; it must be at least 1")
    return workers


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    process.take_over()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process started in this block inherits that, so it cannot be interrupted before `_start_worker`."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start, with the first worker's, would unblock the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# Each backend yields its submit function and how many tasks it runs at once.
Backend = Iterator[tuple[Callable[..., Any], int]]


@contextmanager
def _threads(count: int) -> Backend:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool.submit, count
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _processes(count: int) -> Backend:
    # Unlike the standard pool, loky's does not run the caller's script again in each worker.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        count,
        context=multiprocessing.get_context("fork") if can_fork() else None,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=_ONE_THREAD,
    )

    def submit(*arguments: Any) -> Any:
        with _ctrl_c_held_back():  # This may start workers.
            return pool.submit(*arguments)

    try:
        yield submit, count
    except BrokenExecutor as error:
        raise CorruptionsError(
            "A worker process died, perhaps for lack of memory. Run the same command again, "
            "with fewer --workers if it happens twice."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Backend:
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            yield (
                lambda function, item: client.submit(function, item, pure=False),
                max(sum(client.nthreads().values()), 8),  # Queued jobs may bring their workers later.
            )
        except distributed.KilledWorker as error:
            raise CorruptionsError(f"The Dask cluster lost a task: {error} Run the command again.") from error
        except (
            distributed.comm.CommClosedError,
            distributed.client.ClosedClientError,
            distributed.client.FutureCancelledError,
        ) as error:
            raise CorruptionsError(
                f"The Dask scheduler at {address} was lost, or dropped the work. "
                "Run the command again once it is up."
            ) from error


def parallel_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
    apart: bool = False,
) -> Generator[R, None, None]:
    """Yield `function(item)` in order, with a bounded number of tasks in flight.

    Work goes to the Dask `scheduler` if one is named, and else to `workers` local processes, or to
    `threads` for work that releases the GIL. The function, items and results must be picklable.
    A single worker is the caller itself, unless the work is to be kept `apart` from it.
    """
    count = worker_count(workers)
    if scheduler is None and count == 1 and not apart:
        yield from map(function, items)
        return
    backend = _cluster(scheduler) if scheduler else _threads(count) if threads else _processes(count)
    waiting = iter(items)
    with backend as (submit, width):
        running = deque(submit(function, item) for item in islice(waiting, 3 * width))
        while running:
            result = running.popleft().result()
            running.extend(submit(function, item) for item in islice(waiting, 1))
            yield result
