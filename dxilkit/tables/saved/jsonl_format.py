"""JSON Lines: one flat object for each row."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from json.encoder import encode_basestring_ascii
from typing import Any

from dxilkit import limits
from dxilkit.tables.columns import Column, to_values
from dxilkit.tables.saved import cells
from dxilkit.tables.saved.cells import Cells, Chunk, Malformed
from dxilkit.tables.saved.jsonl_cutting import cut_columns
from dxilkit.tables.table import Table

_BLOCK = 2 << 20


def text_of(names: Sequence[str], batches: Iterable[Table]) -> Iterator[str]:
    line = "%s".join(_keys(names)) + "%s}\n"
    for batch in batches:
        yield "".join(map(line.__mod__, zip(*(_written(batch.columns[name]) for name in names), strict=True)))


def write(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    with open(path, "w", encoding="ascii", newline="") as file:
        file.writelines(text_of(names, batches))


def header(path: str) -> list[str] | None:
    """The first row's keys. A scan with no rows has no header, so it has every column."""
    for block, first in _blocks(path):
        for _, row in _objects(block, first):
            return list(row)
    return None


def read(path: str, names: Sequence[str]) -> Iterator[Chunk]:
    headings = header(path) or []
    keys = {
        name: key for name, key in zip(cells.known_names(headings), headings, strict=True) if name and name in names
    }
    for block, first in _blocks(path):
        if chunk := _read_plain(block, headings, keys, first) or _read_any(block, keys, first):
            yield chunk


def _keys(names: Sequence[str]) -> list[str]:
    """What stands before each value of a line."""
    return [f"{',' if position else '{'}{json.dumps(name)}:" for position, name in enumerate(names)]


def _written(column: Column) -> list[str]:
    if column.dtype.kind == "i":
        return cells.numerals(column, "null")
    return ["null" if text is None else encode_basestring_ascii(text) for text in to_values(column)]


def _blocks(path: str) -> Iterator[tuple[str, int]]:
    """Whole lines, with the number of the first."""
    number = 1
    with cells.open_text(path, newline=None) as file:
        while block := file.read(_BLOCK) + file.readline(limits.MAX_SAVED_LINE_BYTES):
            yield block, number
            number += block.count("\n")


def _objects(block: str, first: int) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(io.StringIO(block), first):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise Malformed(f"line {number} is not one whole JSON object: {getattr(error, 'msg', error)}") from None
            if not isinstance(row, dict):
                raise Malformed(f"line {number} is not a JSON object")
            yield number, row


def _read_any(block: str, keys: dict[str, str], first: int) -> Chunk | None:
    rows = dict(_objects(block, first))
    for number, row in rows.items():
        if missing := [key for key in keys.values() if key not in row]:
            raise Malformed(f"line {number} lacks {missing[0]}")
    found: dict[str, Cells] = {name: [row[key] for row in rows.values()] for name, key in keys.items()}
    return Chunk(found, lambda position: f"line {list(rows)[position]}") if rows else None


def _read_plain(block: str, headings: list[str], keys: dict[str, str], first: int) -> Chunk | None:
    wanted = {name: headings.index(key) for name, key in keys.items()}
    found = cut_columns(block.encode(), [key.encode() for key in _keys(headings)], wanted)
    return Chunk(found, lambda position: f"line {first + position}") if found else None
