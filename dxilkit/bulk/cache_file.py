"""What earlier scans measured: an SQLite database with an entry for each file, or each piece of a large one.

A key hashes the file's name, size and times with all else that decides its lines, so a stale entry is never found.
An entry is an LZ4 frame, for its checksum: the lines' text as JSON, a zero byte, and their numbers as a matrix.
"""

import glob
import hashlib
import mimetypes
import os
import re
import sqlite3
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import lz4.frame
import numpy as np
import orjson
from xxhash import xxh3_64, xxh3_64_intdigest

from dxilkit import __version__, native
from dxilkit.bulk.batches import UNREADABLE, Request
from dxilkit.bulk.scheduler import UNCACHED, Cache
from dxilkit.container.foreign import describe_foreign
from dxilkit.errors import Error, UsageError
from dxilkit.sources.files import STDIN, File
from dxilkit.sources.items import Skipped
from dxilkit.sources.reader import read_path
from dxilkit.tables.columns import NUMBER, Column, kind
from dxilkit.tables.saved import formats
from dxilkit.tables.table import Table, from_rows

_VERSION = 3
_VERSION_1_MAGIC = b"\x89dxilkit cache\n\0"
_APPLICATION_ID, _APPLICATION_ID_AT = b"dxkc", 68
_LAYOUT = "CREATE TABLE entries (key INTEGER PRIMARY KEY, lines BLOB)"
_CHANGE_TIME_IS_KEPT = sys.platform != "win32"  # there, st_ctime is when the file was created
# A file that changed within one tick of its file system's clock could change again with no trace.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000  # FAT's
_SECOND_NS = 1_000_000_000
_SQLITE_PAGE = 512  # the smallest


@contextmanager
def open_cache(path: str, request: Request) -> Iterator[Cache]:
    """The cache of scans with this request. What is put in it stays, even if the scan is interrupted."""
    with _blaming(path):
        _make_way(path)
        database = sqlite3.connect(os.path.abspath(path), check_same_thread=False)
    with closing(database):
        cache = _CacheFile(path, database, request)
        yield cache
        cache.prune()


class _CacheFile(Cache):
    def __init__(self, path: str, database: sqlite3.Connection, request: Request) -> None:
        self._path, self._database = path, database
        self._rules = xxh3_64_intdigest(ascii((_VERSION, __version__, native.RULES_VERSION, request)).encode())
        self._numbers = ["outcome", *(name for name in request.names if kind(name) == NUMBER)]
        self._texts = [name for name in request.names if kind(name) != NUMBER]
        self._wanted = [np.empty(0, np.int64)]
        with _blaming(path):
            database.execute("PRAGMA synchronous = OFF")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}; {_LAYOUT}")

    def file_keys(self, files: Sequence[File]) -> Column:
        now = time.time_ns()
        return np.array([_file_key(file, now, self._rules) for file in files], np.uint64)

    def get(self, keys: Column) -> tuple[list[Table], Column]:
        self._wanted.append(keys.view(np.int64))
        query = "SELECT asked.key, lines FROM json_each(?) AS asked JOIN entries ON entries.key = asked.value"
        with _blaming(self._path):
            entries = self._database.execute(query, [_listed(keys)]).fetchall()
        positions, texts, numbers = [], [], bytearray()
        for position, entry in entries:
            with suppress(RuntimeError, TypeError, ValueError):  # a damaged entry is measured again
                text, _, matrix = lz4.frame.decompress(entry).partition(b"\0")
                lines = orjson.loads(text)
                if len(matrix) == len(lines) * len(self._numbers) * NUMBER.itemsize:
                    positions += [position] * len(lines)
                    texts += lines
                    numbers += matrix
        if not positions:
            return super().get(keys)
        measured = from_rows(self._texts, texts)
        measured.columns |= zip(self._numbers, np.frombuffer(numbers, "<i8").reshape(len(texts), -1).T, strict=True)
        measured.columns["file"] = np.array(positions)
        return [measured], np.delete(np.arange(len(keys)), positions)

    def put(self, keys: Column, measured: Table) -> None:
        self._wanted.append(keys.view(np.int64))  # of a large file, only the first missing piece was asked for
        texts = list(zip(*map(measured.values, self._texts), strict=True))
        numbers = np.stack([measured.columns[name] for name in self._numbers], axis=1, dtype="<i8")
        files = measured.columns["file"]
        kept = np.setdiff1d(files[keys[files] != UNCACHED], files[measured.columns["outcome"] == UNREADABLE])
        spans = map(slice, np.searchsorted(files, kept), np.searchsorted(files, kept, "right"))
        payloads = (orjson.dumps(texts[span]) + b"\0" + numbers[span].tobytes() for span in spans)
        frames = (lz4.frame.compress(payload, content_checksum=True, store_size=False) for payload in payloads)
        with _blaming(self._path), self._database:
            entries = zip(keys[kept].view(np.int64).tolist(), frames, strict=True)
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries)

    def prune(self) -> None:
        """Once most entries are of files that have changed or gone, drop those."""
        wanted = np.unique(np.concatenate(self._wanted))
        with _blaming(self._path), self._database as database:
            if database.execute("SELECT count(*) FROM entries").fetchone()[0] > 2 * len(wanted):
                database.execute(
                    "DELETE FROM entries WHERE key NOT IN (SELECT value FROM json_each(?))", [_listed(wanted)]
                )


def _listed(keys: Column) -> str:
    """The keys as a JSON array of signed numbers, as SQLite's integers are."""
    return str(keys.view(np.int64).tolist())


def _file_key(file: File, now: int, rules: int) -> int:
    with suppress(OSError, ValueError):
        about = os.stat(file.path)
        written = about.st_mtime_ns
        is_fresh = 0 <= now - written < (_FINE_TICK_NS if written % _SECOND_NS else _COARSE_TICK_NS)
        if file.path != STDIN and stat.S_ISREG(about.st_mode) and not is_fresh:
            # The last of these facts gives away a file whose size and time of writing were put back.
            change = about.st_ctime_ns if _CHANGE_TIME_IS_KEPT else _content_hash(file.path)
            name = (file.name, file.member) if file.member else file.name
            facts = b"%a %d %d %d %d %d" % (name, file.named, about.st_size, written, about.st_ino, change)
            return xxh3_64_intdigest(facts + _companions(file.path, about.st_size), rules)
    return UNCACHED


def _companions(path: str, size: int) -> bytes:
    """The sizes and times of the files that are read with this one: IoStore's two kinds, or a database and its log."""
    if path.endswith((".utoc", ".ucas")):
        stem = glob.escape(re.sub(r"(_s\d+)?\.u...$", "", path))
        paths = [*glob.glob(f"{stem}.u[tc][oa][cs]"), *sorted(glob.glob(f"{stem}_s*.ucas"))]
    elif size % _SQLITE_PAGE == 0 or path.endswith("-wal"):
        database = os.path.realpath(path).removesuffix("-wal")
        paths = list(filter(os.path.isfile, [database, f"{database}-wal"]))
    else:
        return b""
    return ascii([(about.st_size, about.st_mtime_ns) for about in map(os.stat, paths)]).encode()


def _content_hash(path: str) -> int:
    with open(path, "rb", buffering=0) as file:
        return int.from_bytes(hashlib.file_digest(file, xxh3_64).digest())


def _make_way(path: str) -> None:
    """Leave a sound cache at `path`, or an empty file, or none. Another file is never destroyed."""
    if not os.path.exists(path):
        return
    if not os.path.isfile(path):
        raise UsageError(f"{path}: a cache must be a regular file")
    with open(path, "rb") as file:
        head = file.read(formats.HEAD_BYTES)
    is_cut_short = len(head) < _APPLICATION_ID_AT + 4 and formats.SQLITE_MAGIC.startswith(head[:16])
    if is_cut_short or head.startswith(_VERSION_1_MAGIC) or head.startswith(_APPLICATION_ID, _APPLICATION_ID_AT):
        if not _is_sound(path):
            os.truncate(path, 0)
    elif _is_something_else(path, head):
        raise UsageError(f"{path}: this file is not a scan cache, so it is left alone: name another for the cache")
    else:
        os.rename(path, f"{path}.damaged-{os.urandom(3).hex()}")  # it may be a cache with a damaged start


def _is_sound(path: str) -> bool:
    query = "SELECT sql FROM sqlite_master UNION ALL SELECT * FROM pragma_quick_check"
    with suppress(sqlite3.DatabaseError, UnicodeError), closing(sqlite3.connect(os.path.abspath(path))) as database:
        return database.execute(query).fetchall() == [(_LAYOUT,), ("ok",)]
    return False


def _is_something_else(path: str, head: bytes) -> bool:
    typed = mimetypes.MimeTypes().guess_type(path)[0] not in (None, "application/octet-stream")
    is_text = b"\n" in head and "".join(head.decode(errors="replace").split()).isprintable() and head[:16].isascii()
    if typed or is_text or formats.by_content(head) or describe_foreign(head):
        return True
    return any(not isinstance(item, Skipped) or item.known for item in read_path(path))


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise Error(f"{path}: cannot use this cache: {getattr(error, 'strerror', None) or error}") from error
