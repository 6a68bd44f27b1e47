"""SQLite: one table, `shaders`."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from dxilkit.tables import columns
from dxilkit.tables.saved import cells
from dxilkit.tables.saved.cells import Chunk, Malformed
from dxilkit.tables.table import Table

_APPLICATION_ID = int.from_bytes(b"dxkt")
_CHUNK_ROWS = 4096
_LAST_ROWID = (1 << 63) - 1
_NEXT_CHUNK = "SELECT (SELECT rowid FROM shaders WHERE rowid >= ? ORDER BY rowid LIMIT 1 OFFSET ?)"
_IN_CHUNK = "FROM shaders WHERE rowid BETWEEN ? AND ?"


def write(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            # The file is a draft until it is whole, so there is nothing for a journal to save.
            database.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {columns.SCHEMA}; CREATE TABLE shaders ({_declarations(names)})"
            )
            for batch in batches:
                rows = zip(*map(batch.values, names), strict=True)
                database.executemany(f"INSERT INTO shaders VALUES ({','.join('?' * len(names))})", rows)
            database.commit()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _declarations(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}` {'INTEGER' if columns.kind(name) == columns.NUMBER else 'TEXT'}" for name in names)


def header(path: str) -> list[str]:
    with _opened(path) as database:
        # A view, a virtual table or a generated column would run whatever the file says.
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'shaders' AND rootpage > 0").fetchone():
            return []
        return [name for _, name, *_ in database.execute("PRAGMA table_info(shaders)")]


def read(path: str, names: Sequence[str]) -> Iterator[Chunk]:
    # An array for each column is several times quicker than a Python object for each cell.
    arrays = ", ".join(f"json_group_array(`{name}`)" for name in names)
    with _opened(path) as database:
        done, (first,) = 0, database.execute("SELECT min(rowid) FROM shaders").fetchone()
        while first is not None:
            (following,) = database.execute(_NEXT_CHUNK, [first, _CHUNK_ROWS]).fetchone()
            span = (first, _LAST_ROWID if following is None else following - 1)
            count, *found = database.execute(f"SELECT count(*), {arrays} {_IN_CHUNK}", span).fetchone()
            if not count or (following is not None and (count != _CHUNK_ROWS or following <= first)):
                raise Malformed("the database is damaged: its rows are out of order")
            chunk = {name: cells.json_cells(array[1:-1].encode()) for name, array in zip(names, found, strict=True)}
            yield Chunk(chunk, cells.rows_after(done))
            done, first = done + count, following


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    # An empty authority, unlike Path.as_uri's, lets SQLite open a path on a Windows share too.
    uri = Path(path).absolute().as_uri()
    uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
    try:
        with closing(sqlite3.connect(f"{uri}?mode=ro", uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except (sqlite3.Error, ValueError) as error:
        raise Malformed(f"SQLite cannot read it: {error!s:.200}") from None
