"""Do a stream of tasks on local threads or on a Dask cluster."""

import contextvars
import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from functools import cache, partial
from typing import Any, NamedTuple, Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from bnsoc.core.errors import BnsocError
from bnsoc.core.progress import Progress, silent, tracking

WORTH_THREADS = 5e6
TICK = 0.1
"""Seconds between reports of progress."""
GRACE = 1.0
"""Seconds that a stopped run waits for its threads."""

Advance = Callable[[float], None]


class Task(Protocol):
    @property
    def work(self) -> float: ...


S = TypeVar("S")
T = TypeVar("T", bound=Task)
R = TypeVar("R")


class _Stopped(Exception):
    """Ends the other threads' tasks when one has failed or the user has interrupted."""


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Gives every machine the same arithmetic, however many tasks run at once."""
    return _libraries().limit(limits=1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def execute(
    function: Callable[[S, T, Advance], R],
    shared: S,
    tasks: Iterable[T],
    finish: Callable[[T, R], None],
    workers: int | None,
    scheduler: str | None,
    progress: Progress | bool,
    total: float | None = None,
) -> None:
    """`finish` gets each result as soon as it is ready, so a failure loses none that was.

    Given the `total` of their work, tasks are taken only as workers come free.
    `finish` and `progress` are called on the caller's thread, and an exception from either stops the rest.
    """
    if workers is not None and workers < 1:
        raise BnsocError(f"workers must be 1 or more, not {workers}")
    if total is None:
        tasks = list(tasks)
        total = sum(task.work for task in tasks)
    done = 0.0

    def advance(work: float) -> None:
        nonlocal done
        done += work

    if scheduler is not None:
        from bnsoc.runs.cluster import on_cluster

        results = on_cluster(partial(_alone, function), shared, iter(tasks), scheduler, advance)
    else:
        threads = workers or (cores() if total > WORTH_THREADS else 1)
        results = _on_threads(partial(function, shared), iter(tasks), threads, advance)
    with tracking(progress, "Running") as tell, closing(results):
        for finished in results:
            if finished is not None:
                finish(*finished)
            tell(min(done / total, 1) if total else 1)


class _Call(NamedTuple):
    work: float = 1


def interruptibly(call: Callable[[], R]) -> R:
    """What one call gives, from a thread of its own, so that Ctrl-C is heard while it is in a kernel."""
    found: list[R] = []
    execute(lambda *_: call(), None, [_Call()], lambda _, result: found.append(result), 1, None, False)
    return found[0]


def _alone(function: Callable[[S, T, Advance], R], shared: S, task: T) -> R:
    with one_blas_thread():
        return function(shared, task, silent)


def _on_threads(
    function: Callable[[T, Advance], R], tasks: Iterator[T], count: int, advance: Advance
) -> Generator[tuple[T, R] | None, None, None]:
    """Each task with its result, and None at each tick between.

    Python hears Ctrl-C only on the main thread and outside kernels, so even a lone worker has a thread of its own.
    """
    outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()
    stopped, taking, room = threading.Event(), threading.Lock(), threading.Semaphore(2 * count)

    def advance_or_stop(work: float) -> None:
        if stopped.is_set():
            raise _Stopped
        advance(work)

    def work() -> None:
        try:
            while room.acquire() and not stopped.is_set():
                with taking:
                    task = next(tasks, None)
                if task is None:
                    break
                outcomes.put((task, function(task, advance_or_stop)))
            outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    # As daemons, threads that are deep in a kernel do not keep an interrupted program alive.
    threads = [threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True) for _ in range(count)]
    with one_blas_thread():
        try:
            for thread in threads:
                thread.start()
            working = count
            while working:
                try:
                    outcome = outcomes.get(timeout=TICK)
                except queue.Empty:
                    yield None
                    continue
                if isinstance(outcome, BaseException):
                    raise outcome
                if outcome is None:
                    working -= 1
                else:
                    yield outcome
                    room.release()
        finally:
            stopped.set()
            room.release(count)
            deadline = time.monotonic() + GRACE
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(deadline - time.monotonic(), 0))
