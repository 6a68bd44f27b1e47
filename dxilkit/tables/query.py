"""`--where`, `--unique`, `--sort` and `--top` over a stream of batches, in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, starmap

import numpy as np

from dxilkit.errors import Error, UsageError
from dxilkit.tables import columns
from dxilkit.tables.expressions import Expression, insert, sort_keys
from dxilkit.tables.table import Census, Table, evaluate, from_rows

_BATCH_ROWS = 2048
_LARGEST_LIMIT = 1 << 62


class Query:
    """Compiles at once, so a mistake is heard before any file is read. `columns` are those that it needs."""

    def __init__(
        self, where: str | None = None, sort: str | None = None, top: int | None = None, unique: bool = False
    ) -> None:
        if top is not None and top < 0:
            raise UsageError(f"--top must not be negative, and is {top}")
        self._top, self._unique = top, unique
        names = columns.catalogue().values()
        self._where = None if where is None else Expression(where, names, "--where")
        self._keys = [] if sort is None else sort_keys(sort, names)
        expressions = [*filter(None, [self._where]), *(key for key, _ in self._keys)]
        self.columns = tuple(dict.fromkeys(name for expression in expressions for name in expression.columns))

    def filter(self, batches: Iterable[Table]) -> Iterator[Table]:
        seen: set[int] = set()
        for batch in batches:
            batch = batch.where(self._where) if self._where else batch
            yield _unseen(batch, seen) if self._unique else batch

    def order(self, batches: Iterable[Table]) -> Iterator[Table]:
        """Unless a key says otherwise, numbers fall and text rises. Nulls come last, and ties keep their order."""
        try:
            yield from self._sorted(iter(batches)) if self._keys or self._top is not None else batches
        except sqlite3.Error as error:
            raise Error(f"cannot use the temporary folder: {error}") from error

    def _sorted(self, batches: Iterator[Table]) -> Iterator[Table]:
        first, census = next(batches), Census()
        top = _LARGEST_LIMIT if self._top is None else min(self._top, _LARGEST_LIMIT)
        keys = {f"key{at}": direction for at, (_, direction) in enumerate(self._keys)} or {"key": "desc"}
        order = f"ORDER BY {', '.join(starmap(_term, keys.items()))}, rowid LIMIT {top}"
        cells = ", ".join(f'"{name}"' for name in first.columns)
        with closing(sqlite3.connect("")) as database:  # a temporary one, which spills to disk
            database.execute(f"CREATE TABLE rows ({', '.join(keys)}, {cells})")
            database.execute(f"CREATE TABLE batch ({', '.join(keys)})")
            for batch in chain([first], batches):
                census.add(batch.census)
                values = [evaluate(key, batch, census) for key, _ in self._keys] or [batch.values("insts")]
                if top < len(batch):  # only the leaders of a batch can reach the top, so only they are stored
                    database.execute("DELETE FROM batch")
                    insert(database, "batch", values)
                    leaders = [at for (at,) in database.execute(f"SELECT rowid - 1 FROM batch {order}")]
                    batch, values = batch.take(leaders), [[found[at] for at in leaders] for found in values]
                insert(database, "rows", [*values, *batch.to_dict().values()])
            yield Table(first.take(slice(0)).columns, census)
            cursor = database.execute(f"SELECT {cells} FROM rows {order}")
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield from_rows(first.columns, rows)


def _term(key: str, direction: str) -> str:
    natural = f"iif(typeof({key}) = 'text', {key}, NULL), {key} DESC"
    return f"{key} IS NULL, {f'{key} {direction}' if direction else natural}"


def _unseen(batch: Table, seen: set[int]) -> Table:
    """The first row with each hash. Rows with none are all kept."""
    keep = np.ones(len(batch), bool)
    for position, number in enumerate(columns.hash_numbers(batch.columns["hash"]).tolist()):
        if number:
            keep[position] = number not in seen
            seen.add(number)
    return batch.take(keep)
