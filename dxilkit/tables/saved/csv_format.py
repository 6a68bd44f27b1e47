"""CSV, as dxilkit writes it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TextIO

import numpy as np

from dxilkit import limits
from dxilkit.tables import columns
from dxilkit.tables.columns import HASH, NUMBER, Column
from dxilkit.tables.saved import cells
from dxilkit.tables.saved.cells import Cells, Chunk, Malformed
from dxilkit.tables.table import Table

_FORMULA_STARTS = tuple("=+-@'")
_NEEDS_QUOTES = re.compile('[",\r\n]')
_CHUNK_LINES = 2048
_LOADTXT_IS_STRICT = np.lib.NumpyVersion(np.__version__) >= "2.3.0"  # before, it read 1.234 as the integer 1


def text_of(names: Sequence[str], batches: Iterable[Table]) -> Iterator[str]:
    yield ",".join(names) + "\n"
    for batch in filter(len, batches):
        yield "\n".join(map(",".join, zip(*(_written(batch.columns[name]) for name in names), strict=True))) + "\n"


def write(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.writelines(text_of(names, batches))


def header(path: str) -> list[str]:
    with cells.open_text(path, newline="") as file:
        return _find_header(_lines(file))[0]


def read(path: str, names: Sequence[str]) -> Iterator[Chunk]:
    with cells.open_text(path, newline="") as file:
        lines = _lines(file)
        headings, delimiter, line_number = _find_header(lines)
        layout = [name if name in names else None for name in cells.known_names(headings)]
        spaced = any(heading != heading.strip() for heading in headings)  # then the cells are padded too
        while block := _whole_records(lines):
            chunk = None if spaced else _read_plain(block, layout, delimiter, line_number)
            chunk = chunk or _read_any(block, layout, delimiter, line_number, spaced)
            if chunk:
                yield chunk._replace(cells=_unguarded(chunk.cells)) if "'" in "".join(block) else chunk
            line_number += len(block)


def _written(column: Column) -> list[str]:
    if column.dtype.kind == "i":
        return cells.numerals(column, "")
    if column.dtype == HASH:
        return b" ".join(column.tolist()).decode().split(" ")
    texts = [text or "" for text in column.tolist()]
    joined = "\0" + "\0".join(texts)  # no cell holds a NUL, so this finds whether any needs care
    if any(mark in joined for mark in '",\r\n') or any(mark in joined and f"\0{mark}" in joined for mark in "=+-@'"):
        return list(map(_guarded, texts))
    return texts


def _guarded(text: str) -> str:
    text = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _unguarded(found: dict[str, Cells]) -> dict[str, Cells]:
    return {
        name: column if columns.kind(name) == NUMBER else [text.removeprefix("'") for text in column]
        for name, column in found.items()
    }


def _lines(file: TextIO) -> Iterator[str]:
    return iter(partial(file.readline, limits.MAX_SAVED_LINE_BYTES), "")


def _find_header(lines: Iterator[str]) -> tuple[list[str], str, int]:
    """The headings, their delimiter, and the number of the next line."""
    for number, line in enumerate(islice(lines, limits.MAX_TITLE_LINES), 2):
        delimiter = max(",;\t|", key=line.count)
        headings = line.rstrip("\r\n").replace('"', "").split(delimiter)
        if len({heading.strip().lower() for heading in headings}.intersection(columns.STANDARD)) > 1:
            return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter)), delimiter, number
    return [], ",", 1


def _whole_records(lines: Iterator[str]) -> list[str]:
    """The next lines, never ending inside a quoted cell."""
    block = list(islice(lines, _CHUNK_LINES))
    quotes = text.count('"') if '"' in (text := "".join(block)) else 0
    while quotes % 2 and len(block) < 2 * _CHUNK_LINES and (line := next(lines, "")):
        block.append(line)
        quotes += line.count('"')
    return block


def _read_plain(block: list[str], layout: list[str | None], delimiter: str, first: int) -> Chunk | None:
    """The quick way, for lines of one row each with no empty or odd number."""
    types = [(name or f"_{at}", columns.TEXT if name else "U1") for at, name in enumerate(layout)]
    types = [(name, NUMBER if name in layout and columns.kind(name) == NUMBER else kind) for name, kind in types]
    # loadtxt takes a quote that is never closed.
    if not _LOADTXT_IS_STRICT or not block[0].strip() or block[-1].count('"') % 2:
        return None
    try:
        rows = np.loadtxt(block, types, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except ValueError:
        return None
    found: dict[str, Cells] = {name: rows[name] for name in layout if name}
    return Chunk(found, lambda position: f"line {first + position}") if len(rows) == len(block) else None


def _read_any(block: list[str], layout: list[str | None], delimiter: str, first: int, spaced: bool) -> Chunk | None:
    reader = csv.reader(block, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    rows, numbers = [], []
    try:
        for row in reader:
            if not any(map(str.strip, row)):
                continue
            if len(row) < len(layout) or any(row[len(layout) :]):
                raise csv.Error(f"it has {len(row)} cells and the header has {len(layout)}")
            rows.append([cell.strip(" ") for cell in row] if spaced else row)
            numbers.append(first + reader.line_num - 1)
    except csv.Error as error:
        raise Malformed(f"line {first + reader.line_num - 1}: {error}") from None
    found: dict[str, Cells] = {
        name: column for name, column in zip(layout, zip(*rows, strict=False), strict=False) if name
    }
    return Chunk(found, lambda position: f"line {numbers[position]}") if rows else None
