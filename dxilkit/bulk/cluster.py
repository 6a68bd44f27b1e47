"""A scan's batches on Dask's workers, which read the files themselves through fsspec."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from types import SimpleNamespace
from typing import Any
from zipfile import ZipExtFile

from dxilkit import __version__, native
from dxilkit.bulk import batches
from dxilkit.bulk.batches import LARGE_BYTES, Contents, Request
from dxilkit.bulk.workers import Pending, Workers
from dxilkit.errors import Error, InputError, UsageError
from dxilkit.extras import require
from dxilkit.sources.files import STDIN, File, not_excluded, walk
from dxilkit.sources.reader import read_file
from dxilkit.tables.table import Table, concatenate

_RUN_FILES = 128  # that a worker holds at one time


class _Cluster(Workers):
    def walk(self, roots: Sequence[str]) -> Iterable[File]:
        if STDIN in roots:
            raise UsageError("a cluster's workers cannot read standard input")
        for root in roots:
            yield from not_excluded(root, _walk_url(root)) if "://" in root else walk([root])

    def measure_batch(self, files: Sequence[File], request: Request) -> Pending:
        return self._submit(batches.measure_files, list(map(_located, files)), request, _read_small_files)

    def measure_large(self, file: File, request: Request, done: int) -> Iterator[Pending]:
        yield self._submit(_measure_large, _located(file), request, done)


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    distributed = require("distributed", "cluster")
    require("fsspec", "cluster")
    # A client that failed to connect must be closed too: left to the garbage collector, it can deadlock the next one.
    client = distributed.Client.__new__(distributed.Client)
    try:
        client.__init__(address, set_as_default=False)
    except (OSError, ValueError) as error:
        client.close()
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
    """The file with an absolute path, also at the end of a chain of URLs: a worker has its own current folder."""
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


def _read_small_files(files: Sequence[File]) -> Iterator[Contents]:
    resolve = cache(require("fsspec", "cluster").url_to_fs)  # which lists an archive once for all its members
    for start in range(0, len(files), _RUN_FILES):
        yield [_small_contents(file, resolve) for file in files[start : start + _RUN_FILES]]


def _small_contents(file: File, resolve: Callable[[str], Any]) -> bytes | None:
    with suppress(OSError), _opened(file.path, resolve) as stream:  # `_measure_large` tries again, and says why
        data: bytes = stream.read(LARGE_BYTES)
        return data if len(data) < LARGE_BYTES else None
    return None


def _measure_large(file: File, request: Request, done: int) -> Table:
    items = read_file(file, None, partial(_opened, resolve=require("fsspec", "cluster").url_to_fs))
    pieces = islice(batches.pieces_of_file(file, items, request.member), done, None)
    return concatenate(batches.measure_entries(piece, request.names) for piece in pieces)


@contextmanager
def _opened(url: str, resolve: Callable[[str], Any]) -> Iterator[Any]:
    """Open a URL or path. `fsspec.open` would take `[` in a name for a wildcard."""
    protocols, path, chained = _split(url)
    try:
        if chained:
            system = resolve(protocols + chained)[0]
        else:
            system, path = resolve(url) if "://" in url else (resolve("file://")[0], url)
        with system.open(path, "rb") as stream:
            # From Python 3.12, a zip's member is no longer held to its checksum once it has been seeked in.
            yield SimpleNamespace(read=stream.read) if isinstance(stream, ZipExtFile) else stream
    except (OSError, ImportError):
        raise
    except Exception as error:  # each file system has errors of its own
        raise OSError(f"{type(error).__name__}: {error}") from error
