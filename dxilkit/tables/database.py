"""SQLite as the engine that evaluates and sorts. Its temporary databases spill to disk, so memory stays bounded."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from dxilkit.errors import Error


@contextmanager
def temporary() -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.Error as error:
        raise Error(f"cannot use the temporary folder: {error}") from error


def insert(database: sqlite3.Connection, table: str, columns: Sequence[Iterable[object]]) -> None:
    """Add rows that are given column by column."""
    database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})", zip(*columns, strict=True))
