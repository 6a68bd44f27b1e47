"""The result of a scan: rows to iterate, stored as columns."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from dxilkit.counters import TOTALS
from dxilkit.errors import UsageError
from dxilkit.extras import require
from dxilkit.histogram import Histograms, OpcodeMatrix
from dxilkit.tables import columns
from dxilkit.tables.columns import FIGURE, NULL, NUMBER, TEXT, Column
from dxilkit.tables.expressions import Expression
from dxilkit.text import html_table, plural, printable

_STEP = 4096  # rows that are Python objects at one time
_SHOWN_ROWS = _SHOWN_WIDTH = 10
_SHOWN_COLUMNS = ("name", "member", "stage", "model", "size", "insts", "floats", "ints", "branches", "error")


class Census:
    """What a scan met besides its rows: how many files it read, and what it skipped or could not test."""

    def __init__(self) -> None:
        self.files = 0
        self.cached = 0  # files whose rows came from the cache
        self.codeless = 0  # containers that hold only a root signature or reflection
        self.skipped: Counter[str] = Counter()  # files and members that gave no shader, by reason
        self.skipped_members: Counter[str] = Counter()  # those of them that are members of packs
        self.examples: dict[str, str] = {}  # for each reason that a user must hear, the first place that had it
        self.untested: Counter[str] = Counter()  # by expression, the rows that lack a figure which it needs
        self.remarks: list[str] = []  # what a query left out or did not find

    def add(self, other: "Census") -> None:
        self.files += other.files
        self.cached += other.cached
        self.codeless += other.codeless
        self.skipped.update(other.skipped)
        self.skipped_members.update(other.skipped_members)
        self.untested.update(other.untested)
        self.remarks += other.remarks
        for reason, place in other.examples.items():
            self.examples.setdefault(reason, place)

    @property
    def notes(self) -> list[str]:
        """Why shaders that are there, or a file that was asked for by name, could not be read or tested."""
        notes = []
        for reason, place in self.examples.items():
            others = self.skipped[reason] - 1
            notes.append(f"{place}{f' and {others:,} more' if others else ''}: {reason}")
        for expression, count in self.untested.items():
            notes.append(f"{expression} could not test {plural(count, 'shader')}: a column that it reads is null")
        return notes + self.remarks


class Table:
    """Rows of shaders. Iterating gives dicts, `table["insts"]` a column, and data frames take it as it is."""

    def __init__(self, columns: dict[str, Column], census: Census | None = None) -> None:
        self.columns = columns
        self.census = census or Census()

    def column(self, name: str) -> Column:
        """A column or a total, as stored: see `columns.kind`."""
        if name in self.columns:
            return self.columns[name]
        if name not in TOTALS:
            is_opt_in = name in columns.catalogue().values() and name not in columns.STANDARD
            raise KeyError(columns.no_such_column(name, self.columns, f"; scan with columns={name!r}" * is_opt_in))
        parts = np.array([*map(self.column, TOTALS[name])])
        total: Column = parts.sum(axis=0) if parts.dtype == FIGURE else parts.sum(axis=0, dtype=NUMBER).clip(NULL)
        return total

    def values(self, name: str) -> list[Any]:
        return columns.to_values(self.column(name))

    def kinds(self) -> dict[str, np.dtype[Any]]:
        """Each column's kind, however narrowly it is stored. Those of groups and defines cannot be told by name."""
        return {name: NUMBER if one.dtype.kind == "i" else one.dtype for name, one in self.columns.items()}

    def take(self, rows: slice | Column | list[int]) -> "Table":
        return Table({name: column[rows] for name, column in self.columns.items()}, self.census)

    def select(self, names: Iterable[str]) -> "Table":
        return Table({name: self.column(name) for name in names}, self.census)

    def with_columns(self, added: dict[str, Column]) -> "Table":
        return Table(self.columns | added, self.census)

    def where(self, condition: str | Expression) -> "Table":
        """The rows of which an SQL expression is true. Its `census.notes` say how many could not be tested."""
        if isinstance(condition, str):
            texts = [name for name, kind in self.kinds().items() if kind == TEXT and columns.kind(name) == NUMBER]
            choices = {name: sorted(set(filter(None, self.values(name)))) for name in texts}
            totals = [name for name, parts in TOTALS.items() if self.columns.keys() >= set(parts)]
            condition = Expression(condition, (*self.columns, *totals), "where", {**columns.CHOICES, **choices})
        census = Census()
        census.add(self.census)
        return Table(self.columns, census).take(np.array(evaluate(condition, self, census), bool))

    def histograms(self) -> Histograms:
        """The opcode columns as matrices. A matrix has only the opcodes that were scanned, which may be none."""
        matrices = []
        for group in columns.HISTOGRAMS:
            names = [name for name in columns.group(group) if name in self.columns]
            counts = np.array([self.columns[name] for name in names], np.int64).reshape(len(names), len(self))
            matrices.append(OpcodeMatrix(tuple(name.partition("_")[2] for name in names), counts.T))
        if not any(matrix.names for matrix in matrices):
            raise UsageError(f"this table has no opcodes: scan with columns={','.join(columns.HISTOGRAMS)!r}")
        return Histograms(*matrices)

    def steps(self) -> Iterator["Table"]:
        """The same rows, a few thousand at a time."""
        return (self.take(slice(start, start + _STEP)) for start in range(0, len(self), _STEP))

    def to_dict(self) -> dict[str, list[Any]]:
        """A list for each column."""
        return {name: self.values(name) for name in self.columns}

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`: the quick way from a large scan to a data frame."""
        arrow = require("pyarrow", "parquet")
        return arrow.table({name: self._arrow_array(arrow, name) for name in self.columns})

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. Counts stay whole numbers: a column that has nulls is of the type `Int64`."""
        pandas = require("pandas", "pandas")
        frame = {name: self.column(name) if self.column(name).dtype == FIGURE else self[name] for name in self.columns}
        for name in filter(lambda name: np.ma.is_masked(frame[name]), frame):
            frame[name] = pandas.arrays.IntegerArray(np.ma.getdata(frame[name]), np.ma.getmaskarray(frame[name]))
        return pandas.DataFrame(frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as `scan -o` does, in the format of the suffix: .csv, .jsonl, .sqlite or .parquet."""
        from dxilkit.tables.saved.formats import save

        save(os.fsdecode(path), list(self.columns), [self.take(slice(0)), *self.steps()])

    def __contains__(self, item: object) -> bool:
        """Whether it has the column of this name, or else this row."""
        return item in self.columns if isinstance(item, str) else any(row == item for row in self)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for part in self.steps():
            for row in zip(*part.to_dict().values(), strict=True):
                yield dict(zip(self.columns, row, strict=True))

    def __getitem__(self, key: str | int | slice | Column | Sequence[str] | Sequence[int]) -> Any:
        """A column by name, with null numbers masked; a row by position; a table by names, slice, mask or positions."""
        if isinstance(key, int | np.integer):
            return next(iter(self.take([int(key)])))
        if isinstance(key, slice):
            return self.take(key)
        if not isinstance(key, str):
            picks = np.ma.filled(key, False) if len(key) else np.empty(0, int)
            return self.select(picks.tolist()) if isinstance(next(iter(key), 0), str) else self.take(picks)
        if self.column(key).dtype.kind not in "if":
            return np.array(self.values(key), object)
        numbers, nulls = _numbers(self.column(key))
        return np.ma.masked_array(numbers, nulls) if nulls.any() else numbers

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """How polars, pyarrow and DuckDB take a table. Polars need not have pyarrow beside it."""
        if polars := sys.modules.get("polars"):
            types = {name: {NUMBER: int, FIGURE: float}.get(kind, str) for name, kind in self.kinds().items()}
            return polars.DataFrame(self.to_dict(), types, strict=False).__arrow_c_stream__(requested_schema)
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        names = _SHOWN_COLUMNS if self.columns.keys() >= set(_SHOWN_COLUMNS) else self.columns
        cells = self._preview([*names][:_SHOWN_WIDTH])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join([self._caption(), *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)])

    def _repr_html_(self) -> str:
        header, *rows = self._preview([name for name in self.columns if name not in ("schema", "path")])
        return html_table(self._caption(), header, rows)

    def _caption(self) -> str:
        shape = f"Table of {plural(len(self), 'row')} and {plural(len(self.columns), 'column')}"
        return "; ".join([shape, *map(printable, self.census.notes)])

    def _preview(self, names: list[str]) -> list[list[str]]:
        head = self.take(slice(_SHOWN_ROWS)).select(names)
        rows = [["-" if cell is None else printable(str(cell)) for cell in row.values()] for row in head]
        return [names, *rows, *([["..."] * len(names)] if len(self) > _SHOWN_ROWS else [])]

    def _arrow_array(self, arrow: Any, name: str) -> Any:
        if self.columns[name].dtype.kind in "if":
            numbers, nulls = _numbers(self.columns[name])
            return arrow.array(numbers, mask=nulls)
        return arrow.array(self.values(name), arrow.string())


def _numbers(column: Column) -> tuple[Column, Column]:
    """A copy of a numeric column at full width, and where it is null."""
    return (column.copy(), np.isnan(column)) if column.dtype == FIGURE else (column.astype(NUMBER), column < 0)


def empty(names: Iterable[str]) -> Table:
    return Table({name: columns.nulls(name, 0) for name in names})


def from_rows(names: Iterable[str], rows: Sequence[Sequence[object]]) -> Table:
    by_column = zip(names, zip(*rows, strict=True), strict=True)
    return Table({name: columns.from_values(name, cells) for name, cells in by_column})


def labels(table: Table) -> list[str]:
    """How a person finds each row: `name`, `name[member]`, or `name@0x40` for a container that was carved."""
    places = zip(*(table.columns[name].tolist() for name in ("name", "member", "offset")), strict=True)
    return [f"{name}[{member}]" if member else f"{name}@{at:#x}" if at > 0 else name for name, member, at in places]


def narrowed(table: Table) -> Table:
    return Table({name: columns.narrowed(column) for name, column in table.columns.items()}, table.census)


def concatenate(tables: Iterable[Table]) -> Table:
    """One table from one or more that have the same columns."""
    census, pieces = Census(), dict[str, list[Column]]()
    for table in tables:
        census.add(table.census)
        for name, column in table.columns.items():
            pieces.setdefault(name, []).append(column)
    # Popping frees each column's pieces before the next is joined.
    return Table({name: np.concatenate(pieces.pop(name)) for name in list(pieces)}, census)


def regrouped(batches: Iterable[Table], rows: int) -> Iterator[Table]:
    """The same rows in batches that, but for the last, have at least `rows`."""
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        if count >= rows or len(waiting) >= _STEP:
            yield concatenate(waiting) if len(waiting) > 1 else batch
            waiting, count = [], 0
    if waiting:
        yield concatenate(waiting)


def evaluate(expression: Expression, table: Table, census: Census) -> list[Any]:
    """An expression's value in each row. `census` counts the rows in which it is null because a column is."""
    results: list[Any] = []
    for part in table.select(expression.columns or [*table.columns][:1]).steps():
        results += (found := expression.evaluate(part.values, len(part)))
        if untested := len(expression.untested(part.values, found)):
            census.untested[f"{expression.label} {expression.text!r}"] += untested
    return results
