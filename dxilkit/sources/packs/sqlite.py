"""A D3D12 state object database, or any SQLite file with containers in its blobs.

These cannot be carved: a large row goes on in other pages, so a sound header would come with a wrong body.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from tempfile import TemporaryDirectory
from urllib.parse import quote

from dxilkit import limits, text
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve, carve_entry, no_container
from dxilkit.sources.items import Damaged, Item, Skipped, out_of_reach

_APPLICATION_ID = slice(68, 72), b"\x0d\x3d\x50\xdb"
_BLOB_COLUMNS = {"shader_bytecode": "Bytecode", "root_signatures": "value"}
# Each gives the key of a blob and the application's own key for something that uses it.
_NAME_QUERIES = [
    *(
        f"SELECT p.{column}, g.Key FROM groups g JOIN pipeline_states p ON p.Key = g.PSOKey"
        for column in (f"ByteCode_{stage}" for stage in ("VS", "PS", "HS", "DS", "GS", "AS", "MS", "CS"))
    ),
    "SELECT a.DxilLibKey, g.Key FROM groups g JOIN so_to_dxil_lib_associations a ON a.StateObjectKey = g.SOKey",
]
_STORED_TABLES = "SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'"
_STEPS_PER_CALL = 10_000
_ERRORS = (sqlite3.Error, UnicodeDecodeError)  # SQLite's messages can quote a damaged schema


def read(source: ByteStream) -> Contents:
    if source.peek(6) != b"SQLite":
        yield _log_alone(source)
        return
    where, application_id = _APPLICATION_ID
    is_state_objects, item = source.peek(100)[where] == application_id, None
    try:
        with ExitStack() as stack:
            database = stack.enter_context(closing(_opened(source, stack)))
            tables = [name for (name,) in database.execute(_STORED_TABLES)]
            is_state_objects |= "shader_bytecode" in tables
            for item in (_state_objects if is_state_objects else _blobs)(source, database, tables):
                yield item
    except _ERRORS as error:
        if is_state_objects or item:
            source.expect_shaders()
            raise source.origin.error(f"damaged SQLite database: {error}") from error
    if item is None:
        kind = "state object database" if is_state_objects else "SQLite database"
        yield Skipped(source.origin, f"this {kind} holds no shaders", known=is_state_objects)


def _log_alone(log: ByteStream) -> Skipped:
    """The note for a write-ahead log that is met as a file. It holds pages, so it cannot be carved."""
    path = log.origin.path
    if not log.depth and path.endswith("-wal") and os.path.isfile(path.removesuffix("-wal")):
        return Skipped(log.origin, "this write-ahead log is read with its SQLite database", known=False)
    if next(carve(log), None):
        return out_of_reach(log.origin, "a write-ahead log needs its SQLite database beside it, in a local folder")
    return Skipped(log.origin, "this write-ahead log holds no shaders", known=False)


def _opened(source: ByteStream, stack: ExitStack) -> sqlite3.Connection:
    """Open a database. One with a log is copied first, since SQLite writes beside it and may merge the two."""
    path = os.path.realpath(source.origin.path)
    log = f"{path}-wal"
    if source.depth or not (os.path.isfile(log) and os.path.getsize(log)):
        return _connect(stack.enter_context(source.local_path()), "immutable=1", source.size or 0)
    copy = os.path.join(stack.enter_context(TemporaryDirectory(prefix="dxilkit-")), "database")
    copies = shutil.copyfile(path, copy), shutil.copyfile(log, f"{copy}-wal")
    source.size = sum(map(os.path.getsize, copies))
    return _connect(copy, "mode=ro", source.size)


def _connect(path: str, mode: str, size: int) -> sqlite3.Connection:
    """Open a database with bounds on its work, since a hostile schema could compute without end."""
    # Path.as_uri would make a Windows share's server the URI's host, which SQLite refuses.
    uri = "file:///" + quote(os.fsencode(os.path.abspath(path).replace(os.sep, "/").removeprefix("/")))
    database = sqlite3.connect(f"{uri}?{mode}", uri=True, check_same_thread=False)
    database.text_factory = text.decode
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(size + 4096, limits.MAX_HELD_BYTES))
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_FUNCTION else sqlite3.SQLITE_OK
    )
    calls = count()
    database.set_progress_handler(
        lambda: next(calls) * _STEPS_PER_CALL > limits.MAX_SQL_STEPS_PER_BYTE * size, _STEPS_PER_CALL
    )
    return database


def _state_objects(source: ByteStream, database: sqlite3.Connection, tables: list[str]) -> Iterator[Item]:
    """The shaders and root signatures. Each row is fetched by itself, so that a damaged page costs only its own."""
    users = _users(database)
    for table, column in _BLOB_COLUMNS.items():
        for (key,) in database.execute(f"SELECT DISTINCT Key FROM {table} ORDER BY Key") if table in tables else ():
            origin = source.place(users.get(key) or _spelled(key))
            try:
                blobs = database.execute(f"SELECT {column} FROM {table} WHERE Key = ?", (key,)).fetchall()
            except _ERRORS as error:
                yield Damaged(origin, origin.error(f"damaged SQLite row: {error}"))
                continue
            for (blob,) in blobs:
                if isinstance(blob, bytes) and blob:
                    source.charge(len(blob))
                    yield from carve_entry(blob, origin) or [no_container(origin)]


def _users(database: sqlite3.Connection) -> dict[object, str]:
    """A name for each shader's key: the first pipeline that uses it. The key itself changes with the code."""
    users: dict[object, str] = {}
    for query in _NAME_QUERIES:
        with suppress(*_ERRORS):  # names are optional, and so are their tables
            for key, user in database.execute(query):
                if key is not None:
                    name = _spelled(user)
                    users[key] = min(users.get(key, name), name)
    return users


def _spelled(key: object) -> str:
    """A key as the text that it is, or else in hex."""
    if not isinstance(key, bytes):
        return str(key)
    spelling = key.decode("utf-16-le" if key[1:2] == b"\0" else "ascii", "replace").rstrip("\0")
    return spelling if len(spelling) > 2 and spelling.isascii() and spelling.isprintable() else key.hex()


def _blobs(source: ByteStream, database: sqlite3.Connection, tables: list[str]) -> Iterator[Item]:
    for table in map(str, tables):
        for row in database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""'))):
            for value in row:
                if isinstance(value, bytes):
                    source.charge(len(value))
                    yield from carve_entry(value, source.place(table))
