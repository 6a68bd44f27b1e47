"""What earlier scans measured, found again by each file's name, size and times."""

import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from dxilkit.bulk.batches import UNREADABLE, Request
from dxilkit.bulk.cache_file import CacheFile
from dxilkit.sources.files import STDIN, File
from dxilkit.tables.columns import Column
from dxilkit.tables.table import Table

_UNCACHED = 0
# A file that changed within one tick of its file system's clock could change again with no trace.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000  # FAT's
_SECOND_NS = 1_000_000_000


class Cache:
    """Knows nothing and keeps nothing: a scan without `--cache`."""

    def file_keys(self, files: Sequence[File]) -> Column:
        return np.full(len(files), _UNCACHED, np.uint64)

    def piece_keys(self, file_key: int, number: int) -> Column:
        """The one key of a piece of a large file."""
        return np.array([file_key and xxh3_64_intdigest(b"%d" % number, file_key)], np.uint64)

    def get(self, keys: Column) -> tuple[list[Table], Column]:
        """Measured tables whose `file` is a position in `keys`, and the positions that they lack."""
        return [], np.arange(len(keys))

    def put(self, keys: Column, measured: Table) -> None:
        pass


class _StoredCache(Cache):
    def __init__(self, file: CacheFile) -> None:
        self._file = file
        # A key's place is its position among the keys of all earlier records, end to end.
        keys = np.concatenate([np.empty(0, np.uint64), *file.keys])
        self._first_places = np.cumsum([0, *map(len, file.keys)])
        self._places = np.argsort(keys)
        self._sorted_keys = keys[self._places]
        self._wanted = np.zeros(len(keys), bool)
        self._load = lru_cache(4)(file.load)

    def file_keys(self, files: Sequence[File]) -> Column:
        now = time.time_ns()
        return np.array([_file_key(file, now) for file in files], np.uint64)

    def get(self, keys: Column) -> tuple[list[Table], Column]:
        if not len(self._places):
            return super().get(keys)
        at = np.minimum(np.searchsorted(self._sorted_keys, keys), len(self._places) - 1)
        hit = self._sorted_keys[at] == keys
        positions, places = np.flatnonzero(hit), self._places[at[hit]]
        self._wanted[places] = True
        records = np.searchsorted(self._first_places, places, "right") - 1
        tables = []
        for record in sorted(set(records.tolist())):
            here = records == record
            tables.append(_lines_of(self._load(record), places[here] - self._first_places[record], positions[here]))
        return tables, np.flatnonzero(~hit)

    def put(self, keys: Column, measured: Table) -> None:
        positions = measured.columns["file"]
        keep = np.zeros(len(keys), bool)
        keep[positions] = True
        keep[positions[measured.columns["outcome"] == UNREADABLE]] = False
        if len(kept := np.flatnonzero(keep & (keys != _UNCACHED))):
            self._file.append(keys[kept], _lines_of(measured, kept, np.arange(len(kept))))

    def prune(self) -> None:
        """Once most keys are of files that have changed or gone, write the cache again without them."""
        if 2 * np.count_nonzero(~self._wanted) > sum(map(len, self._file.keys)):
            self._file.rewrite(self._wanted_records())

    def _wanted_records(self) -> Iterator[tuple[Column, Table]]:
        earlier = np.split(self._wanted, self._first_places[1:-1])
        for record, keys in enumerate(self._file.keys):
            kept = np.flatnonzero(earlier[record]) if record < len(earlier) else np.arange(len(keys))
            if len(kept):
                yield keys[kept], _lines_of(self._file.load(record), kept, np.arange(len(kept)))


@contextmanager
def open_cache(path: str | None, request: Request) -> Iterator[Cache]:
    """The cache of scans with this request. What is put in it stays, even if the scan is interrupted."""
    if path is None:
        yield Cache()
        return
    with closing(CacheFile(path, request)) as file:
        cache = _StoredCache(file)
        yield cache
        cache.prune()


def _file_key(file: File, now: int) -> int:
    try:
        about = os.stat(file.path)
    except (OSError, ValueError):
        return _UNCACHED
    written = about.st_mtime_ns
    if 0 <= now - written < (_FINE_TICK_NS if written % _SECOND_NS else _COARSE_TICK_NS):
        return _UNCACHED
    if file.path == STDIN or not stat.S_ISREG(about.st_mode):
        return _UNCACHED
    # The time of the last status change gives away a file whose size and time of writing were put back.
    facts = b"%a %d %d %d %d" % (file.name, about.st_size, written, about.st_ctime_ns, about.st_ino)
    return xxh3_64_intdigest(facts)


def _lines_of(measured: Table, files: Column, numbers: Column) -> Table:
    """The lines of some files, each file under a new number."""
    starts, ends = (np.searchsorted(measured.columns["file"], files, side) for side in ("left", "right"))
    counts = ends - starts
    lines = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    every_line = np.array_equal(lines, np.arange(len(measured)))
    return Table((measured if every_line else measured.take(lines)).columns | {"file": np.repeat(numbers, counts)})
