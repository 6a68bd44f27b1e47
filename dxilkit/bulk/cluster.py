"""The same batches on Dask's workers, which read the files themselves through fsspec."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from dxilkit import __version__, native
from dxilkit.bulk import batches
from dxilkit.bulk.batches import LARGE_BYTES, Request, measure_entries
from dxilkit.bulk.workers import Pending, Workers
from dxilkit.errors import Error, InputError, Origin, UsageError
from dxilkit.extras import require
from dxilkit.sources.byte_stream import unreadable
from dxilkit.sources.files import STDIN, File, walk
from dxilkit.sources.items import Damaged, Item
from dxilkit.sources.reader import read_buffer, read_stream
from dxilkit.tables.table import Table, concatenate


class _Cluster(Workers):
    def walk(self, roots: Sequence[str]) -> Iterable[File]:
        if STDIN in roots:
            raise UsageError("a cluster's workers cannot read standard input")
        for root in roots:
            yield from _walk_url(root) if "://" in root else walk([root])

    def measure_batch(self, files: Sequence[File], request: Request) -> Pending:
        return self._submit(_measure_batch, [_located(file) for file in files], request)

    def measure_large(self, file: File, request: Request, done: int) -> Iterator[Pending]:
        yield self._submit(_measure_large, _located(file), request, done)


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    distributed = require("distributed", "cluster")
    require("fsspec", "cluster")
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"{address}: cannot reach a Dask scheduler: {error}") from error

    def submit(*call: Any) -> Pending:
        future = client.submit(partial(_same_rules, (__version__, native.RULES_VERSION), *call), key=_task_name())
        return partial(wait, future)

    def wait(future: Any) -> Table:
        try:
            table: Table = future.result()
        except (distributed.KilledWorker, CancelledError, OSError, ImportError, RuntimeError) as error:
            raise Error(f"{address}: the cluster failed: {' '.join(str(error).split()) or repr(error)}") from error
        return table

    with client:
        if not (threads := sum(client.nthreads().values())):
            logging.getLogger("dxilkit").warning("dxilkit: %s has no workers yet: waiting for one", address)
        yield _Cluster(submit, 2 * threads + 8)


def _task_name() -> str:
    return f"dxilkit-{os.urandom(16).hex()}"


def _same_rules(rules: tuple[str, int], measure: Any, *arguments: Any) -> Any:
    if rules != (__version__, native.RULES_VERSION):
        raise UsageError(f"a worker has dxilkit {__version__}, whose rules differ from those of {rules[0]} here")
    return measure(*arguments)


def _located(file: File) -> File:
    """A worker has its own current folder."""
    return file if "://" in file.path else file._replace(path=os.path.abspath(file.path))


def _walk_url(url: str) -> Iterator[File]:
    try:
        system, root = require("fsspec", "cluster").url_to_fs(url)
        if system.isfile(root):
            yield File(url, root.rpartition("/")[2], True, None)
            return
        system.info(root)
        names = sorted(path.removeprefix(root).lstrip("/") for path in system.find(root))
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot list: {type(error).__name__}: {error}", url) from error
    yield from (File(f"{url.rstrip('/')}/{name}", name, False, None) for name in names)


def _measure_batch(files: Sequence[File], request: Request) -> Table:
    entries = ((at, item) for at, file in enumerate(files) for item in _small_items(file, request))
    return concatenate(measure_entries(piece, request.names) for piece in batches.pieces(entries))


def _measure_large(file: File, request: Request, done: int) -> Table:
    pieces = islice(batches.pieces_of_file(file, _items(file), request.member), done, None)
    return concatenate(measure_entries(piece, request.names) for piece in pieces)


def _small_items(file: File, request: Request) -> Iterable[Item | int]:
    if file.problem or request.member is not None:
        return [batches.deferred(file)]
    try:
        with _open(file) as stream:
            data = stream.read(LARGE_BYTES)
    except OSError as error:
        return [Damaged(Origin(file.path), unreadable(Origin(file.path), error))]
    return read_buffer(data, file.path) if len(data) < LARGE_BYTES else [batches.deferred(file)]


def _items(file: File) -> Iterator[Item]:
    try:
        with _open(file) as stream:
            yield from read_stream(stream, file.path)
    except OSError as error:
        yield Damaged(Origin(file.path), unreadable(Origin(file.path), error))


def _open(file: File) -> Any:
    """Not `fsspec.open`, which would take `[` in a name for a wildcard."""
    fsspec = require("fsspec", "cluster")
    system, path = fsspec.url_to_fs(file.path) if "://" in file.path else (fsspec.filesystem("file"), file.path)
    return system.open(path, "rb")
