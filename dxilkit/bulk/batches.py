"""One batch of a scan: files or containers in, columns out. Runs on any thread, or on a cluster's worker.

A measured table has no `path` or `name`, so that a cache can keep it however the scan's root is spelled. In their
place it has `file`, a position in the batch, and `outcome`, since it also has a line for whatever gave no row.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from dxilkit import native
from dxilkit.counters import COUNTER_NAMES
from dxilkit.counts import counted
from dxilkit.errors import FormatError, LimitError, Origin
from dxilkit.sources.files import STDIN, File
from dxilkit.sources.items import Damaged, Found, Item, Skipped, runs
from dxilkit.sources.media import has_media_name
from dxilkit.sources.members import NoSuchMember, select
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, STANDARD, Column
from dxilkit.tables.native_columns import measure
from dxilkit.tables.table import Table, concatenate

# The values of `outcome`. All but ROW, CODELESS, LARGE and END have their reason in `error`.
ROW = 0  # a shader: sound, damaged or out of reach
UNREADABLE = 1  # a row too, but one that a cache must not keep: the next attempt may succeed
CODELESS = 2  # a container with no program, such as a root signature
FOREIGN = 3  # a file that has nothing to do with shaders
NOTED = 4  # a known pack that has no shader to read
LARGE = 5  # a file that is left to be measured in pieces
END = 6  # closes the last piece of a large file

LARGE_BYTES = 256 << 10
_ARENA_BYTES = 16 << 20  # holds most batches whole, so that their columns need no joining
_PIECE_ITEMS = 1024
_PIECE_BYTES = 8 << 20
_KEYS = ("shader_key", "pdb_hash", "pdb_name")  # the fields of `sources.pdb.Keys`
_ALWAYS = ("member", "offset", "size", "format", "stage", "model", "hash", *COUNTER_NAMES, "error", *_KEYS)

# What a piece is made of: a file's position in its batch, and an item or a bare outcome.
Entry = tuple[int, Item | int]
Contents = Sequence[native.Buffer | None]  # of some files; None for one that is large, or could not be read


class Request(NamedTuple):
    """All that decides a file's measured table, besides the file."""

    names: tuple[str, ...]
    member: str | int | None

    @classmethod
    def for_columns(cls, names: Iterable[str], member: str | int | None) -> "Request":
        return cls((*_ALWAYS, *sorted(set(columns.stored(names)).difference(STANDARD))), member)


def read_small_files(files: Sequence[File]) -> Iterator[Contents]:
    """The contents of one run of files after another. Each run overwrites the buffer of the one before."""
    paths = [file.path if _is_read_ahead(file) else "" for file in files]
    view = np.empty(_ARENA_BYTES, np.uint8).data
    while paths:
        starts, sizes = native.read_files(paths, view, LARGE_BYTES)
        spans = zip(starts.tolist(), sizes.tolist(), strict=True)
        yield [None if size == native.UNREAD else view[start : start + size] for start, size in spans]
        del paths[: len(starts)]


def _is_read_ahead(file: File) -> bool:
    """Whether to read the file whole at once: not a pipe, a texture or a pack from which a member is picked."""
    if file.named:
        return file.path != STDIN and not file.member and os.path.isfile(file.path)
    return not has_media_name(file.path)


def measure_files(
    files: Sequence[File], request: Request, read: Callable[[Sequence[File]], Iterable[Contents]] = read_small_files
) -> Table:
    """The measured table of some files. Any but a lone, sound container is handed to `sources`, or marked LARGE."""
    tables, done = [], 0
    for contents in read(files) if request.member is None else [[None] * len(files)]:
        run = dict(enumerate(zip(files[done:], contents, strict=False), done))
        done += len(run)
        if containers := {at: data for at, (_, data) in run.items() if data is not None and data[:4] == b"DXBC"}:
            tables.append(_lone_containers(containers, request.names))
            for at in tables[-1].columns["file"].tolist():
                del run[at]
        if run:
            tables += _other_files(run, request.names)
    return in_file_order(tables)


def _lone_containers(files: dict[int, native.Buffer], names: Sequence[str]) -> Table:
    buffers = list(files.values())
    batch, table = _measured(buffers, names)
    rows = batch.tables["shaders"]
    lone = (rows["size"] == list(map(len, buffers))) & (rows["code_start"] > 0) & ~_needs_keys(batch, buffers)
    lone[[fault.shader for fault in batch.faults]] = False
    table.columns |= {"offset": np.zeros(len(files), np.int64), "file": np.array(list(files))}
    return table if lone.all() else table.take(lone)


def _other_files(files: dict[int, tuple[File, native.Buffer | None]], names: Sequence[str]) -> Iterator[Table]:
    from dxilkit.sources.glance import glance  # which imports construct

    passed = {at: reason for at, (file, data) in files.items() if (reason := glance(file, data))}
    if passed:
        lines = {name: columns.nulls(name, len(passed)) for name in names if name not in _KEYS}
        lines |= {name: np.zeros(len(passed), np.int64) for name in _KEYS}
        lines |= {"file": np.array(list(passed)), "error": np.array(list(passed.values()), object)}
        yield Table(lines | {"outcome": np.full(len(passed), FOREIGN, np.int8)})
    entries = ((at, item) for at, (file, data) in files.items() if at not in passed for item in _items(file, data))
    yield from (measure_entries(piece, names) for piece in _pieces(entries))


def measure_entries(entries: Sequence[Entry], names: Sequence[str]) -> Table:
    """A line for each entry. A shader whose metadata is damaged keeps its counters, and gains an error."""
    positions, items = zip(*entries, strict=True)
    buffers = [item.data if type(item) is Found else b"" for item in items]
    origins = [Origin() if isinstance(item, int) else item.origin for item in items]
    batch, table = _measured(buffers, names)
    _, members, offsets = zip(*origins, strict=True)
    lines = table.columns
    lines["file"], lines["offset"] = np.array(positions), np.array(offsets, np.int64)
    lines["member"] = columns.text_column(members, slashes=True)
    lines["size"] = np.array([len(data) or NULL for data in buffers], np.int64)
    lines["hash"][lines["size"] == NULL] = b""
    for at in np.flatnonzero(_needs_keys(batch, buffers)).tolist():
        from dxilkit.sources.pdb import keys_of

        for name, key in zip(_KEYS, keys_of(items[at]), strict=True):
            lines[name][at] = key
    for fault in reversed(batch.faults):  # an entry with no container has one too
        at = fault.shader
        lines["outcome"][at], reason = _outcome(items[at], fault)
        lines["error"][at] = columns.storable(reason) or None
    return table


def pieces_of_file(file: File, items: Iterable[Item], member: str | int | None) -> Iterator[list[Entry]]:
    if (member := file.member or member) is not None:
        items = _members(file, items, member)
    return _pieces(zip(repeat(0), chain(items, [END])))


def in_file_order(tables: Sequence[Table]) -> Table:
    table = tables[0] if len(tables) == 1 else concatenate(tables)
    positions = table.columns["file"]
    return table.take(np.argsort(positions, kind="stable")) if (positions[1:] < positions[:-1]).any() else table


def _pieces(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Entries in pieces to measure. The same input is always cut at the same places, so pieces can be cached."""
    return runs(entries, _PIECE_ITEMS, _PIECE_BYTES)


def _items(file: File, data: native.Buffer | None) -> Iterable[Item | int]:
    from dxilkit.sources.reader import read_file

    if data is None and not file.problem:
        return [LARGE]
    # A small file can unpack to any number of rows, and a batch holds all of its own.
    first, *more = islice(_pieces(zip(repeat(0), read_file(file, data))), 2)
    return [LARGE] if more else [item for _, item in first]


def _members(file: File, items: Iterable[Item], member: str | int) -> Iterator[Item]:
    """The items that `member` picks. A file that lacks it is skipped, and is no error."""
    for item in select(items, member, file.path):
        if isinstance(item, Damaged) and isinstance(item.error, NoSuchMember):
            item = Skipped(item.origin, item.error.reason if file.named else f"no member {member!r}", known=False)
        yield item


def _measured(buffers: Sequence[native.Buffer], names: Sequence[str]) -> tuple[native.Batch, Table]:
    batch, found = measure(buffers, tuple(names))
    rows = batch.tables["shaders"]
    outcome = np.where(rows["format"] == 0, CODELESS, ROW).astype(np.int8)
    found |= {name: np.zeros(len(rows), np.int64) for name in _KEYS}
    return batch, Table(found | {"outcome": outcome, "shader_key": rows["hash_key"].copy()})


def _needs_keys(batch: native.Batch, buffers: Sequence[native.Buffer]) -> Column:
    """Which rows need `keys_of` to pair a shader and its PDB: those with code in ILDB, or debug parts and no hash."""
    rows = batch.tables["shaders"]
    needs: Column = counted(batch) & (rows["format"] == native.FORMATS.index("dxil")) & (rows["debug_bytes"] > 0)
    hashed = np.flatnonzero(needs & (rows["hash_key"] != 0)).tolist()
    starts = zip(hashed, rows["code_start"][hashed].tolist(), strict=True)
    needs[hashed] = [buffers[at][start - 8 : start - 4] == b"ILDB" for at, start in starts]
    return needs


def _outcome(item: Item | int, fault: native.Fault) -> tuple[int, str]:
    if isinstance(item, int):
        return item, ""
    if isinstance(item, Skipped):
        return ROW if item.fails else NOTED if item.known else FOREIGN, item.reason
    if isinstance(item, Found) and item.data.startswith(b"STAT"):  # a reflection blob
        return CODELESS, ""
    error = fault.error(item.origin) if isinstance(item, Found) else item.error
    may_be_raised = isinstance(item, Damaged) and isinstance(error, LimitError)  # a limit on unpacking
    return ROW if isinstance(error, FormatError) and not may_be_raised else UNREADABLE, error.detail
