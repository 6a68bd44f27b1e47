"""The result of a scan: rows to iterate, stored as columns."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from dxilkit.extras import require
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, TOTALS, Column
from dxilkit.text import plural, printable

if TYPE_CHECKING:
    from dxilkit.tables.expressions import Expression

_STEP = 4096  # rows that are Python objects at one time
_SHOWN_ROWS = 10
_SHOWN_COLUMNS = ("name", "member", "stage", "model", "size", "insts", "floats", "ints", "branches", "error")
_REGISTERS = re.compile(r"([a-z])([0-9]{1,10})(-[a-z]?([0-9]{0,10}))?(?:,space0|(,space[0-9]+))?")


class Census:
    """What a scan met besides its rows."""

    def __init__(self) -> None:
        self.files = 0
        self.cached = 0  # files whose rows came from the cache
        self.codeless = 0  # containers that hold only a root signature or reflection
        self.skipped: Counter[str] = Counter()  # files and members that gave no shader, by reason
        self.examples: dict[str, str] = {}  # for each reason that a user must hear, the first place that had it

    def add(self, other: "Census") -> None:
        self.files += other.files
        self.cached += other.cached
        self.codeless += other.codeless
        self.skipped.update(other.skipped)
        for reason, place in other.examples.items():
            self.examples.setdefault(reason, place)

    @property
    def notes(self) -> list[str]:
        """Why shaders that are there, or a file that was asked for by name, could not be read."""
        others = {reason: self.skipped[reason] - 1 for reason in self.examples}
        return [
            f"{place}{f' and {others[reason]:,} more' if others[reason] else ''}: {reason}"
            for reason, place in self.examples.items()
        ]


class Table:
    """Rows of shaders. Iterating gives dicts, `table["insts"]` a column, and data frames take it as it is."""

    def __init__(self, columns: dict[str, Column], census: Census | None = None) -> None:
        self.columns = columns
        self.census = census or Census()

    def column(self, name: str) -> Column:
        """A column or a total, as stored: see `columns.kind`."""
        if name in self.columns or name not in TOTALS:
            return self.columns[name]
        total: Column = np.array([self.columns[part] for part in TOTALS[name]], np.int64).sum(axis=0).clip(NULL)
        return total

    def values(self, name: str) -> list[Any]:
        return columns.to_values(self.column(name))

    def take(self, rows: slice | Column | list[int]) -> "Table":
        return Table({name: column[rows] for name, column in self.columns.items()}, self.census)

    def select(self, names: Iterable[str]) -> "Table":
        return Table({name: self.column(name) for name in names}, self.census)

    def where(self, condition: "str | Expression") -> "Table":
        """The rows of which an SQL expression is true."""
        if isinstance(condition, str):
            condition = row_expression(condition, (*self.columns, *TOTALS), "where")
        keep: list[bool | None] = []
        for part in self.select(condition.columns or [*self.columns][:1]).steps():
            keep += condition.test({name: part.values(name) for name in condition.columns}, len(part))
        return self.take(np.array(keep, bool))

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

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for part in self.steps():
            for row in zip(*part.to_dict().values(), strict=True):
                yield dict(zip(self.columns, row, strict=True))

    def __getitem__(self, key: str | int | slice | Column) -> Any:
        """A column by name, with null numbers masked; a row by position; or a table by slice, mask or positions."""
        if isinstance(key, int | np.integer):
            return next(iter(self.take([int(key)])))
        if not isinstance(key, str):
            return self.take(np.ma.filled(key, False) if isinstance(key, np.ndarray) else key)
        if columns.kind(key) != columns.NUMBER:
            return np.array(self.values(key), object)
        numbers = self.column(key).astype(np.int64)
        return np.ma.masked_less(numbers, 0) if (numbers < 0).any() else numbers

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """How polars, pyarrow and DuckDB take a table. Polars need not have pyarrow beside it."""
        if polars := sys.modules.get("polars"):
            types = {name: int if columns.kind(name) == columns.NUMBER else str for name in self.columns}
            return polars.DataFrame(self.to_dict(), types).__arrow_c_stream__(requested_schema)
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        cells = self._preview([name for name in _SHOWN_COLUMNS if name in self.columns] or [*self.columns])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join([self._caption(), *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)])

    def _repr_html_(self) -> str:
        from html import escape

        header, *rows = self._preview([name for name in self.columns if name not in ("schema", "path")])
        lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
        lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        return f"<p>{escape(self._caption())}</p><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"

    def _caption(self) -> str:
        shape = f"Table of {plural(len(self), 'row')} and {plural(len(self.columns), 'column')}"
        return "; ".join([shape, *map(printable, self.census.notes)])

    def _preview(self, names: list[str]) -> list[list[str]]:
        head = self.take(slice(_SHOWN_ROWS)).select(names).to_dict()
        rows = [
            ["-" if cell is None else printable(str(cell)) for cell in row] for row in zip(*head.values(), strict=True)
        ]
        return [names, *rows, *([["..."] * len(names)] if len(self) > _SHOWN_ROWS else [])]

    def _arrow_array(self, arrow: Any, name: str) -> Any:
        if columns.kind(name) == columns.NUMBER:
            return arrow.array(self.columns[name].astype(np.int64), mask=self.columns[name] < 0)
        return arrow.array(self.values(name), arrow.string())


def empty(names: Iterable[str]) -> Table:
    return Table({name: columns.nulls(name, 0) for name in names})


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


def row_expression(text: str, names: Iterable[str], label: str) -> "Expression":
    """An SQL expression over scan columns, which may also call `has`."""
    from dxilkit.tables.expressions import Expression

    return Expression(text, names, label, {"has": _has})


def _has(listed: object, register: object) -> bool | None:
    """Whether a list of bindings, such as `t0 u2-u5 t8-,space1`, covers a register. LIKE would find u3 in u30."""
    wanted = _REGISTERS.fullmatch(str(register).lower().replace(" ", ""))
    if not wanted or wanted[3]:
        raise ValueError(f"{register!r} is not a register, such as 'u3' or 't0,space1'")
    if listed is None:
        return None
    for span in filter(None, map(_REGISTERS.fullmatch, str(listed).split())):
        last = span[4] or "inf" if span[3] else span[2]
        if (span[1], span[5]) == (wanted[1], wanted[5]) and int(span[2]) <= int(wanted[2]) <= float(last):
            return True
    return False
