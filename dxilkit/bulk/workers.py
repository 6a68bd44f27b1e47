"""Where batches are measured: here, on threads. `cluster.py` offers the same on Dask."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from dxilkit.bulk.batches import Request, measure_entries, measure_files, pieces_of_file
from dxilkit.sources.files import File, walk
from dxilkit.tables.table import Table

Pending: TypeAlias = Callable[[], Table]  # waits for a task, and gives its table

# Python's share of each row is done under the GIL, so more threads than this only take memory.
_MOST_USEFUL_THREADS = 16


class Workers:
    """`window` is how many tasks keep them all busy."""

    def __init__(self, submit: Callable[..., Pending], window: int) -> None:
        self._submit, self.window = submit, window

    def walk(self, roots: Sequence[str]) -> Iterable[File]:
        return walk(roots)

    def measure_batch(self, files: Sequence[File], request: Request) -> Pending:
        return self._submit(measure_files, files, request)

    def measure_large(self, file: File, request: Request, done: int) -> Iterator[Pending]:
        """A file's pieces after the first `done`. The calling thread finds the containers, and the others count."""
        from dxilkit.sources.reader import read_path

        for piece in islice(pieces_of_file(file, read_path(file.path), request.member), done, None):
            yield self._submit(measure_entries, piece, request.names)


@contextmanager
def threads(jobs: int | None) -> Iterator[Workers]:
    jobs = jobs or min(_cores(), _MOST_USEFUL_THREADS)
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
