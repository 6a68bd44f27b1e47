"""Sorting rows through a temporary SQLite database, which spills to disk."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np

from dxilkit.errors import Error
from dxilkit.tables import columns
from dxilkit.tables.columns import Column
from dxilkit.tables.expressions import Expression
from dxilkit.tables.table import Census, Table

_BATCH_ROWS = 2048
_LARGEST_LIMIT = 1 << 62


def sort(batches: Iterable[Table], keys: Sequence[tuple[Expression, str | None]], top: int | None) -> Iterator[Table]:
    """Unless a key says otherwise, numbers fall and text rises. Nulls come last, and ties keep their order."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield from _sort(database, iter(batches), keys, top)
    except sqlite3.Error as error:
        raise Error(f"cannot sort in the temporary folder: {error}") from error


def _sort(
    database: sqlite3.Connection,
    batches: Iterator[Table],
    keys: Sequence[tuple[Expression, str | None]],
    top: int | None,
) -> Iterator[Table]:
    first, census = next(batches), Census()
    names, directions = list(first.columns), [direction for _, direction in keys]
    database.execute(f"CREATE TABLE rows ({''.join(f'key{at}, ' for at in range(len(keys)))} row)")
    leaders = np.empty(0)
    for batch in chain([first], batches):
        census.add(batch.census)
        values = [_key_values(key, batch) for key, _ in keys]
        directions = [direction or _natural(found) for direction, found in zip(directions, values, strict=True)]
        if top and not any(isinstance(value, str | bytes) for value in values[0]):
            keep, leaders = _contenders(values[0], directions[0], leaders, top)
            batch, values = batch.take(keep), [[found[at] for at in keep.tolist()] for found in values]
        rows = map(marshal.dumps, zip(*(batch.columns[name].tolist() for name in names), strict=True))
        database.executemany(f"INSERT INTO rows VALUES ({'?,' * len(keys)}?)", zip(*values, rows, strict=True))
    yield Table(first.take(slice(0)).columns, census)
    order = "".join(f"key{at} IS NULL, key{at} {direction or ''}, " for at, direction in enumerate(directions))
    limit = _LARGEST_LIMIT if top is None else min(top, _LARGEST_LIMIT)
    cursor = database.execute(f"SELECT row FROM rows ORDER BY {order} rowid LIMIT {limit}")
    while found := cursor.fetchmany(_BATCH_ROWS):
        cells = zip(*(marshal.loads(row) for (row,) in found), strict=True)
        yield Table({name: np.array(column, columns.kind(name)) for name, column in zip(names, cells, strict=True)})


def _key_values(key: Expression, batch: Table) -> list[Any]:
    values = {name: batch.values(name) for name in key.columns}
    if key.text.lower() == "model":  # 6.10 comes after 6.9
        return [model and model.replace(".", ".0" if len(model) == 3 else ".") for model in values["model"]]
    return values[key.text] if key.text in values else key.evaluate(values, len(batch))


def _natural(values: list[Any]) -> str | None:
    return next(("asc" if isinstance(value, str) else "desc" for value in values if value is not None), None)


def _contenders(values: list[Any], direction: str | None, leaders: Column, top: int) -> tuple[Column, Column]:
    """The positions that may still reach the top, and the best scores so far. This keeps the database small."""
    scores = np.array(values, float) * (1 if direction == "asc" else -1)
    scores[np.isnan(scores)] = np.inf
    leaders = np.sort(np.concatenate([leaders, scores]), kind="stable")[:top]
    return np.flatnonzero(scores <= leaders.max(initial=-np.inf)), leaders
