"""Where work is done: scans on threads, and Python's work for each shader in processes. `cluster.py` adds Dask."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from threading import Thread
from typing import Any, TypeAlias, TypeVar

from dxilkit.bulk.batches import Request, measure_entries, measure_files, pieces_of_file
from dxilkit.errors import Error
from dxilkit.sources.files import File, walk
from dxilkit.tables.table import Table

Pending: TypeAlias = Callable[[], Table]  # waits for a task, and gives its table
_T = TypeVar("_T")
_R = TypeVar("_R")

# One thread finds the shaders and takes the results, so more workers than this only take memory.
_MOST_USEFUL_JOBS = 16
_MOST_PROCESSES = 61  # Windows can wait for no more

_work: Callable[[Any], Any]  # in a worker process, what it does with each task


class Workers:
    """Runs a scan's tasks through `submit`. `window` is how many tasks keep every worker busy."""

    def __init__(self, submit: Callable[..., Pending], window: int) -> None:
        self._submit, self.window = submit, window

    def walk(self, roots: Sequence[str]) -> Iterable[File]:
        return walk(roots)

    def measure_batch(self, files: Sequence[File], request: Request) -> Pending:
        return self._submit(measure_files, files, request)

    def measure_large(self, file: File, request: Request, done: int) -> Iterator[Pending]:
        """A file's pieces after the first `done`. The calling thread finds the containers, and the others count."""
        from dxilkit.sources.reader import read_file

        for piece in islice(pieces_of_file(file, read_file(file), request.member), done, None):
            yield self._submit(measure_entries, piece, request.names)


@contextmanager
def threads(jobs: int | None) -> Iterator[Workers]:
    jobs = jobs or default_jobs()
    if jobs == 1:
        yield Workers(partial, 0)
        return
    from concurrent.futures import ThreadPoolExecutor

    def submit(*call: Any) -> Pending:
        return pool.submit(*call).result

    pool = ThreadPoolExecutor(jobs, "dxilkit")
    try:
        yield Workers(submit, jobs + 2)
    finally:
        pool.shutdown(cancel_futures=True)


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_USEFUL_JOBS)


def in_order(started: Iterable[Callable[[], _T]], window: int) -> Iterator[_T]:
    """The result of each task. Taking one from `started` starts it, and at most `window` run ahead."""
    running: deque[Callable[[], _T]] = deque()
    for task in started:
        running.append(task)
        if len(running) > window:
            yield running.popleft()()
    while running:
        yield running.popleft()()


def in_processes(work: Callable[[_T], _R], tasks: Iterable[_T], jobs: int | None) -> Iterator[tuple[_T, _R]]:
    """Each task with its result, in order. `work` goes to each process once, and must pickle as they may be spawned."""
    jobs = min(jobs or default_jobs(), _MOST_PROCESSES)
    if jobs == 1:
        yield from ((task, work(task)) for task in tasks)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    def start(task: _T) -> Callable[[], tuple[_T, _R]]:
        future = pool.submit(_do_work, task)
        return lambda: (task, future.result())

    pool = ProcessPoolExecutor(jobs, initializer=_become_worker, initargs=(work,))
    try:
        yield from in_order(map(start, tasks), 4 * jobs)
    except BrokenProcessPool as error:
        raise Error("a worker process died, perhaps for lack of memory; -j 1 uses none") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _become_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent ends the others
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Exit when the parent dies. A pool's workers would otherwise wait for ever, and hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_work(task: Any) -> Any:
    return _work(task)
