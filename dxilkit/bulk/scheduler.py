"""Cuts a scan into tasks, keeps a bounded number of them running, and gives their rows in the files' order."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from dxilkit.bulk import batches
from dxilkit.bulk.batches import CODELESS, END, FOREIGN, LARGE, NOTED, UNREADABLE, Request
from dxilkit.bulk.workers import Pending, Workers, in_order
from dxilkit.errors import Origin
from dxilkit.sources.files import File
from dxilkit.sources.spool import Spool
from dxilkit.tables import columns
from dxilkit.tables.columns import SCHEMA, Column
from dxilkit.tables.table import Census, Table

UNCACHED = 0  # the key of a file that must be read every time
_BATCH_FILES = 1024
_FIRST_BATCH_FILES = 64  # batches grow from this, so that a small folder uses every core too
_PAIRED = "this is the PDB of a shader that is counted already"


class Cache:
    """The cache's interface, and the empty cache of a scan without `--cache`."""

    def file_keys(self, files: Sequence[File]) -> Column:
        return np.full(len(files), UNCACHED, np.uint64)

    def piece_keys(self, file_key: int, number: int) -> Column:
        """The key of a piece of a large file, as a column of one."""
        return np.array([file_key and xxh3_64_intdigest(b"%d" % number, file_key)], np.uint64)

    def get(self, keys: Column) -> tuple[list[Table], Column]:
        """Measured tables whose `file` is a position in `keys`, and the positions that they lack."""
        return [], np.arange(len(keys))

    def put(self, keys: Column, measured: Table) -> None:
        pass


class _Batch(NamedTuple):
    files: Sequence[File]
    keys: Column  # the cache's key for each file
    measured: Table


def scan_files(files: Iterable[File], request: Request, workers: Workers, cache: Cache) -> Iterator[Table]:
    """Tables with the standard columns and those of the request."""
    starts = (_start_batch(batch, request, workers, cache) for batch in _batches(files))
    measured = in_order(starts, workers.window)
    # Large files are known only once their batch is back, so they are a second stage.
    parts = (part for batch in measured for part in _split_at_large(batch, request, workers, cache))
    return _each_shader_once(map(_rows, in_order(parts, workers.window)))


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    pending, size = iter(files), _FIRST_BATCH_FILES
    while batch := list(islice(pending, size)):
        yield batch
        size = min(size + _FIRST_BATCH_FILES, _BATCH_FILES)


def _start_batch(files: list[File], request: Request, workers: Workers, cache: Cache) -> Callable[[], _Batch]:
    keys = cache.file_keys(files)
    known, missing = cache.get(keys)
    pending = workers.measure_batch([files[at] for at in missing.tolist()], request) if len(missing) else None

    def finish() -> _Batch:
        tables = list(known)
        if pending:
            tables.append(fresh := pending())
            fresh.columns["file"] = missing[fresh.columns["file"]]
            cache.put(keys, fresh)
        measured = batches.in_file_order(tables)
        measured.census.files = len(files)
        measured.census.cached = len(files) - len(missing) - sum(len(_large(table)) for table in known)
        return _Batch(files, keys, measured)

    return finish


def _large(measured: Table) -> list[int]:
    return np.flatnonzero(measured.columns["outcome"] == LARGE).tolist()


def _split_at_large(batch: _Batch, request: Request, workers: Workers, cache: Cache) -> Iterator[Callable[[], _Batch]]:
    files, keys, measured = batch
    start, census = 0, measured.census
    for stop in [*_large(measured), len(measured)]:
        if stop > start or not start:
            yield partial(_Batch, files, keys, Table(measured.take(slice(start, stop)).columns, census))
            census = Census()
        if stop < len(measured):
            at = int(measured.columns["file"][stop])
            yield from _start_large(files[at], int(keys[at]), request, workers, cache)
        start = stop + 1


def _start_large(
    file: File, key: int, request: Request, workers: Workers, cache: Cache
) -> Iterator[Callable[[], _Batch]]:
    """Start a large file's pieces. Each is cached by itself, so a scan can resume in the middle of a pack."""
    for done in count():
        known, _ = cache.get(keys := cache.piece_keys(key, done))
        if not known:
            break
        ended = known[0].columns["outcome"][-1] == END
        known[0].census.cached = int(ended)
        yield partial(_Batch, [file], keys, known[0])
        if ended:
            return
    sound = True

    def finish(keys: Column, pending: Pending) -> _Batch:
        nonlocal sound
        measured = pending()
        # After a failure to read, the next attempt may cut the file into other pieces.
        if sound := sound and UNREADABLE not in measured.columns["outcome"]:
            cache.put(keys, measured)
        return _Batch([file], keys, measured)

    for number, pending in enumerate(workers.measure_large(file, request, done), done):
        yield partial(finish, cache.piece_keys(key, number), pending)


def _rows(batch: _Batch) -> Table:
    """A batch's rows with their paths and names. Its other lines are counted in the census."""
    files, _, measured = batch
    if (rowless := measured.columns["outcome"] > UNREADABLE).any():
        _count_rowless(files, measured.take(rowless))
        measured = measured.take(~rowless)
    positions = measured.columns["file"]
    first, last = (int(positions[0]), int(positions[-1]) + 1) if len(positions) else (0, 1)
    paths, names, *_ = zip(*files[first:last], strict=True)
    named = {
        "schema": np.full(len(measured), SCHEMA, np.int8),
        "path": columns.text_column(paths)[positions - first],
        "name": columns.text_column(names, slashes=True)[positions - first],
    }
    return Table(measured.columns | named, measured.census)


def _count_rowless(files: Sequence[File], lines: Table) -> None:
    census, skipped_files = lines.census, set()
    for at, outcome, member, reason in zip(*map(lines.values, ("file", "outcome", "member", "error")), strict=True):
        census.codeless += outcome == CODELESS
        if outcome in (FOREIGN, NOTED):
            census.skipped[reason] += 1
            if member is None and at not in skipped_files:
                skipped_files.add(at)
            else:
                census.skipped_members[reason] += 1
            if outcome == NOTED or (files[at].named and member is None):
                census.examples.setdefault(reason, str(Origin(files[at].path, member)))


def _each_shader_once(tables: Iterable[Table]) -> Iterator[Table]:
    """Leave out each PDB whose shader has a row. That row may come last, so from the first PDB on, all rows wait."""
    keys = array("q")
    with Spool[Table]() as waiting:
        for table in tables:
            keys.extend(table.columns["shader_key"].tolist())
            if waiting or _pdb_keys(table).any():
                waiting.add(Table(table.columns))
                table = table.take(slice(0))  # its census goes on, to show progress
            yield table
        shaders = np.frombuffer(keys, np.int64)
        shaders.sort()
        for table in waiting:
            either = _pdb_keys(table)
            by_hash, by_name = (either != 0) & (shaders.searchsorted(either) < shaders.searchsorted(either, "right"))
            paired = by_hash | by_name
            if len(pdbs := table.take(paired)):
                is_member = pdbs.columns["member"].astype(bool) | (pdbs.columns["offset"] > 0)
                table.census.skipped[_PAIRED] = len(pdbs)
                table.census.skipped_members[_PAIRED] = int(is_member.sum())
            yield table.take(~paired)


def _pdb_keys(table: Table) -> Column:
    return np.stack([table.columns["pdb_hash"], table.columns["pdb_name"]])
