"""SQLite: one table, `shaders`."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from dxilkit.bulk import columns
from dxilkit.bulk.saved import cells
from dxilkit.bulk.saved.cells import Chunk, Malformed
from dxilkit.bulk.table import Table

_APPLICATION_ID = int.from_bytes(b"dxkt")
_CHUNK_ROWS = 4096


def write(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            # The file is a draft until it is whole, so there is nothing for a journal to save.
            database.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {columns.SCHEMA}; CREATE TABLE shaders ({declarations(names)})"
            )
            for batch in batches:
                insert(database, map(batch.values, names), len(names))
            database.commit()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def declarations(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}` {'INTEGER' if columns.kind(name) == columns.NUMBER else 'TEXT'}" for name in names)


def insert(database: sqlite3.Connection, values: Iterable[list[object]], width: int) -> None:
    database.executemany(f"INSERT INTO shaders VALUES ({','.join('?' * width)})", zip(*values, strict=True))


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
        rowids = database.execute("SELECT rowid FROM shaders ORDER BY rowid")
        done = 0
        while some := rowids.fetchmany(_CHUNK_ROWS):
            found = database.execute(f"SELECT {arrays} FROM shaders WHERE rowid BETWEEN ? AND ?", some[0] + some[-1])
            chunk = dict(
                zip(names, (cells.json_cells(array[1:-1].encode()) for array in found.fetchone()), strict=True)
            )
            if len(chunk[names[0]]) != len(some):
                raise Malformed("the database is damaged: its rows are out of order")
            yield Chunk(chunk, cells.rows_after(done))
            done += len(some)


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
