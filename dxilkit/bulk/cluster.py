"""The same batches on Dask's workers, which read the files themselves through fsspec."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from typing import Any

from dxilkit import __version__, native
from dxilkit.bulk import batches
from dxilkit.bulk.batches import LARGE_BYTES, Request, measure_entries
from dxilkit.bulk.workers import Pending, Workers
from dxilkit.errors import Error, InputError, UsageError
from dxilkit.extras import require
from dxilkit.sources.files import STDIN, File, walk
from dxilkit.sources.items import Item
from dxilkit.sources.reader import read_buffer, read_stream, unreadable_file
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
        task = partial(_same_rules, (__version__, native.RULES_VERSION), *call)
        future = ask(client.submit, task, key=f"dxilkit-{os.urandom(16).hex()}")
        return partial(ask, future.result)

    def ask(request: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return request(*arguments, **options)
        except Error:
            raise
        except Exception as error:  # Dask's errors have no common base
            raise Error(f"{address}: the cluster failed: {' '.join(str(error).split()) or repr(error)}") from error

    # Dask logs a traceback for each connection that it loses, besides raising the error.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:
        if not (threads := sum(ask(client.nthreads).values())):
            logging.getLogger("dxilkit").warning("dxilkit: %s has no workers yet: waiting for one", address)
        yield _Cluster(submit, 2 * threads + 8)


def _same_rules(rules: tuple[str, int], measure: Any, *arguments: Any) -> Any:
    if rules != (__version__, native.RULES_VERSION):
        raise UsageError(f"a worker has dxilkit {__version__}, whose rules differ from those of {rules[0]} here")
    return measure(*arguments)


def _located(file: File) -> File:
    """A worker has its own current folder. A chain of URLs can end in a local path too."""
    *outer, last = file.path.split("::") if "://" in file.path else [file.path]
    return file if "://" in last else file._replace(path="::".join([*outer, os.path.abspath(last)]))


def _split(url: str) -> tuple[str, str, str]:
    """What precedes the path, the path, and the URLs chained to it: `zip://`, `sub` and `::a.zip`."""
    protocols, mark, rest = url.partition("://")
    path, link, chained = rest.partition("::")
    return protocols + mark, path, link + chained


def _walk_url(url: str) -> Iterator[File]:
    fsspec = require("fsspec", "cluster")
    try:
        system, root = fsspec.url_to_fs(url)
        if system.isfile(root):
            yield File(url, root.rpartition("/")[2], True, None)
            return
        system.info(root)
        names = sorted(path.removeprefix(root).lstrip("/") for path in system.find(root))
    except Exception as error:  # each file system has errors of its own
        raise InputError(f"cannot list: {type(error).__name__}: {error}", url) from error
    protocols, folder, chained = _split(url)
    prefix = protocols + (folder and f"{folder.rstrip('/')}/")
    yield from (File(prefix + name + chained, name, False, None) for name in names)


def _measure_batch(files: Sequence[File], request: Request) -> Table:
    opener = _Opener()
    entries = ((at, item) for at, file in enumerate(files) for item in _small_items(file, request, opener))
    return concatenate(measure_entries(piece, request.names) for piece in batches.pieces(entries))


def _measure_large(file: File, request: Request, done: int) -> Table:
    pieces = islice(batches.pieces_of_file(file, _items(file), request.member), done, None)
    return concatenate(measure_entries(piece, request.names) for piece in pieces)


def _small_items(file: File, request: Request, opener: "_Opener") -> Iterable[Item | int]:
    if file.problem or request.member is not None:
        return [batches.deferred(file)]
    try:
        with opener.open(file.path) as stream:
            data = stream.read(LARGE_BYTES)
    except OSError as error:
        return [unreadable_file(file.path, error)]
    return read_buffer(data, file.path) if len(data) < LARGE_BYTES else [batches.deferred(file)]


def _items(file: File) -> Iterator[Item]:
    try:
        with _Opener().open(file.path) as stream:
            yield from read_stream(stream, file.path)
    except OSError as error:
        yield unreadable_file(file.path, error)


class _Opener:
    """Not `fsspec.open`, which would take `[` in a name for a wildcard, and list an archive again for each member."""

    def __init__(self) -> None:
        self._resolve = cache(require("fsspec", "cluster").url_to_fs)

    @contextmanager
    def open(self, url: str) -> Iterator[Any]:
        protocols, path, chained = _split(url)
        try:
            if chained:
                system = self._resolve(protocols + chained)[0]
            else:
                system, path = self._resolve(url) if path else (self._resolve("file://")[0], url)
            with system.open(path, "rb") as stream:
                yield stream
        except (OSError, ImportError):
            raise
        except Exception as error:  # each file system has errors of its own
            raise OSError(f"{type(error).__name__}: {error}") from error
