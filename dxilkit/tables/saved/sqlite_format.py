"""SQLite: one table, `shaders`."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dxilkit.tables.columns import FIGURE, NUMBER, SCHEMA
from dxilkit.tables.expressions import insert
from dxilkit.tables.saved.cells import NOT_WHOLE, Malformed

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

UNIT = "row"
_APPLICATION_ID = int.from_bytes(b"dxkt")
_TYPES = {NUMBER: "INTEGER", FIGURE: "REAL"}


def write(path: str, like: "Table", batches: Iterable["Table"]) -> None:
    declarations = ", ".join(f"`{name}` {_TYPES.get(kind, 'TEXT')}" for name, kind in like.kinds().items())
    try:
        with closing(sqlite3.connect(path)) as database:
            # The file is a draft until it is whole, so there is nothing for a journal to save.
            database.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {SCHEMA}; CREATE TABLE shaders ({declarations})"
            )
            for batch in batches:
                insert(database, "shaders", [batch.values(name) for name in like.columns])
            database.commit()
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def header(path: str) -> list[str]:
    with _opened(path) as database:
        # A view, a virtual table or a generated column would run whatever the file says.
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'shaders' AND rootpage > 0").fetchone():
            return []
        names = [name for _, name, *_ in database.execute("PRAGMA table_info(shaders)")]
        if "schema" not in names and database.execute("PRAGMA application_id").fetchone() == (_APPLICATION_ID,):
            raise Malformed(f"it is not a saved scan: it has no column schema; {NOT_WHOLE}")
        return names


def rows(path: str, headings: Sequence[str]) -> Iterator[Sequence[object]]:
    query = f"SELECT rowid, {', '.join(f'`{heading}`' for heading in headings)} FROM shaders ORDER BY rowid"
    with _opened(path) as database:
        last = None
        for row in database.execute(query):
            if last and row[0] <= last[0]:  # pages that are linked in twice could give rows without end
                raise Malformed("the database is damaged: its rows are out of order")
            yield (last := row)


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
