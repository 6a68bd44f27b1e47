"""`--where`, `--hash`, `--unique`, `--sort` and `--top` over a stream of batches, in bounded memory."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, filterfalse, starmap
from typing import Any

import numpy as np

from dxilkit.errors import Error, UsageError
from dxilkit.tables import columns
from dxilkit.tables.expressions import Expression, insert, terms
from dxilkit.tables.table import Census, Table, evaluate

HASH_COLUMNS = ("hash", "code_hash", *columns.HASHES)
_HASH = re.compile("[0-9a-f]{8,32}")
_BATCH_ROWS = 2048
_LARGEST_LIMIT = 1 << 62


class Query:
    """A filter and an order, compiled at once so that a mistake shows early. `columns` are those that they read.

    `sortable` are the columns of the rows that it orders, if those are not shaders.
    """

    def __init__(
        self,
        where: str | None = None,
        sort: str | None = None,
        top: int | None = None,
        unique: bool = False,
        sortable: Sequence[str] = (),
    ) -> None:
        if top is not None and top < 0:
            raise UsageError(f"--top must not be negative, and is {top}")
        self._top, self._unique = top, unique
        names = columns.catalogue().values()
        self._where = None if where is None else Expression(where, names, "--where")
        keys = [] if sort is None else terms(sort, "--sort")
        self._keys = [(Expression(key, sortable or names, "--sort", condition=False), way) for key, way in keys]
        self.tested = self._where.columns if self._where else ()
        self.sorted_by = tuple(name for key, _ in self._keys for name in key.columns)
        self.columns = tuple(dict.fromkeys(self.tested + self.sorted_by))

    def filter(self, batches: Iterable[Table]) -> Iterator[Table]:
        seen: set[int] = set()
        for batch in batches:
            batch = batch.where(self._where) if self._where else batch
            yield _unseen(batch, seen) if self._unique else batch

    def order(self, batches: Iterable[Table]) -> Iterable[Table]:
        """Apply `--sort` and `--top`. By default numbers fall and text rises. Nulls come last; ties keep order."""
        return self._sorted(iter(batches)) if self._keys or self._top is not None else batches

    def _sorted(self, batches: Iterator[Table]) -> Iterator[Table]:
        first, census = next(batches), Census()
        top = _LARGEST_LIMIT if self._top is None else min(self._top, _LARGEST_LIMIT)
        keys = {f"_key{at}": direction for at, (_, direction) in enumerate(self._keys)} or {"_key": "desc"}
        order = f"ORDER BY {', '.join(starmap(_term, keys.items()))}, rowid LIMIT {top}"
        cells = ", ".join(f'"{name}"' for name in first.columns)
        with scratch_database() as database:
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
            yield from fetched(database.execute(f"SELECT {cells} FROM rows {order}"), first.kinds(), census)


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """A temporary database, which spills to disk."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.Error as error:
        raise Error(f"cannot use the temporary folder: {error}") from error


def fetched(cursor: sqlite3.Cursor, kinds: Mapping[str, np.dtype[Any]], census: Census) -> Iterator[Table]:
    """A batch that has only the census, and then the cursor's rows."""
    yield Table({name: np.empty(0, kind) for name, kind in kinds.items()}, census)
    while rows := cursor.fetchmany(_BATCH_ROWS):
        by_column = zip(kinds.items(), zip(*rows, strict=True), strict=True)
        yield Table({name: columns.of_kind(kind, cells) for (name, kind), cells in by_column})


def hash_digits(lists: Iterable[str]) -> list[str]:
    """The hashes in lists such as `0xAB12CD34,ef56…`. An empty one, as from an unset variable, is refused."""
    digits = [typed.strip().lower().removeprefix("0x") for listed in lists for typed in listed.split(",")]
    for wrong in filterfalse(_HASH.fullmatch, digits):
        raise UsageError(f"--hash {wrong!r}: a hash is 8 to 32 hex digits")
    return digits


def with_hashes(batches: Iterable[Table], wanted: Sequence[str], names: Sequence[str]) -> Iterator[Table]:
    """The rows in which one of the columns `names` starts with any of these digits. A remark names those not found."""
    unseen, starts = dict.fromkeys(wanted), tuple(prefix + digits for digits in wanted for prefix in ("", "0x"))
    for batch in batches:
        kept = np.zeros(len(batch), bool)
        for name in names:
            for at, value in enumerate(batch.values(name)):
                if value and (value := value.lower()).startswith(starts):
                    kept[at] = True
                    unseen = {digits: None for digits in unseen if not value.removeprefix("0x").startswith(digits)}
        yield batch.take(kept)
    census, lacking = Census(), [name for name in HASH_COLUMNS if name not in names]
    advice = f", but a saved scan lacks {', '.join(lacking)}: {columns.how_to_scan(lacking)}" if lacking else ""
    census.remarks += [f"no shader has the hash {digits}{advice}" for digits in unseen]
    yield Table(batch.take(slice(0)).columns, census)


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
