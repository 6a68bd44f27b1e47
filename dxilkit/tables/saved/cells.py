"""Cells on their way from a file to a column. Every format's reader is held to the same rules here."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from dxilkit import limits
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, NUMBER, Column

CHUNK_ROWS = 1024
AS_TEXT = "if a spreadsheet changed it, import the column as text, or use the file that dxilkit wrote"
_REMEMBERED_CELLS = 4096
_LARGEST = 1 << 53  # past this, JSON readers and spreadsheets round
# pandas writes 12.0 in a column that has nulls. 1.000 and 1,000 stay refused, since either may be a thousand.
_WHOLE_NUMBER = re.compile(r"([0-9]{1,16})(?:[.,]00?)?")
_HASH = re.compile(r"[0-9a-fA-F]{16}")
_MODEL = re.compile(r"([0-9]{1,2})(?:[.,]([0-9]|[1-9][0-9]|00))?")


class Malformed(Exception):
    """A saved scan is not as it must be. `reader` adds the file's name."""


class Chunk(NamedTuple):
    """Some rows as a format found them."""

    numbers: Sequence[int]  # of their lines, or of the rows themselves in a format that has no lines
    columns: Sequence[Sequence[Any]]


def in_chunks(rows: Iterator[Sequence[Any]], width: int) -> Iterator[Chunk]:
    """Each row is its number and then `width` cells."""
    while flat := list(chain.from_iterable(islice(rows, CHUNK_ROWS))):
        numbers, *cells = (flat[at :: width + 1] for at in range(width + 1))
        yield Chunk(numbers, cells)


@contextmanager
def lines_of(path: str) -> Iterator[Iterator[str]]:
    """The lines of a file in UTF-8, or in the UTF-16 that PowerShell's `>` writes."""
    with open(path, "rb") as start:
        wide = start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with open(path, encoding="utf-16" if wide else "utf-8-sig", newline="") as file:
        yield iter(partial(file.readline, limits.MAX_SAVED_LINE_BYTES), "")


class ColumnReader(dict[object, object]):
    """Turns the cells of one column into its values. Most cells repeat, so it remembers what each one meant."""

    def __init__(self, name: str) -> None:
        self._name, self._kind = name, columns.kind(name)
        self._parse = _PARSERS.get(name) or {NUMBER: _number, columns.HASH: _hash}.get(self._kind, _text)

    def read(self, cells: Sequence[Any], place: Callable[[int], str]) -> Column:
        """`place` names the row at a position, for the error about a cell that this column cannot hold."""
        if len(self) > _REMEMBERED_CELLS:
            self.clear()
        try:
            parse = self._parse if self._kind == columns.HASH else self.__getitem__  # hashes seldom repeat
            return np.fromiter(map(parse, cells), self._kind, len(cells))
        except (ValueError, TypeError):  # a list, which JSON may hold, is no key
            for position, cell in enumerate(cells):
                try:
                    self._parse(cell)
                except ValueError as error:
                    raise Malformed(f"{place(position)}, column {self._name}: {cell!r:.60} {error}") from None
            raise

    def __missing__(self, cell: object) -> object:
        return self.setdefault(cell, self._parse(cell))


def _number(cell: Any) -> int:
    if isinstance(cell, str) and (match := _WHOLE_NUMBER.fullmatch(cell.strip())):
        cell = int(match[1])
    if isinstance(cell, (int, float)) and 0 <= cell < _LARGEST and cell == int(cell):
        return int(cell)
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return NULL
    raise ValueError("is not a count in plain digits, with no sign, fraction or separator")


def _schema(cell: Any) -> int:
    version = _number(cell)
    if version > columns.SCHEMA:
        raise ValueError(f"is newer than this dxilkit, which reads schema {columns.SCHEMA}: upgrade it")
    if version < 1:
        raise ValueError("is not a schema version, so this is not a row of a scan")
    return version


def _text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return columns.storable(cell) or None
    if cell is not None:
        raise ValueError("is not text")
    return None


def _slashed(cell: Any) -> str | None:
    return (columns.storable(cell.replace("\\", "/")) or None) if isinstance(cell, str) else _text(cell)


def _name(cell: Any) -> str:
    if name := _slashed(cell):
        return name
    raise ValueError("is empty, and every row has a name")


def _hash(cell: Any) -> str:
    if isinstance(cell, str) and _HASH.fullmatch(cell := cell.strip()):
        return cell.lower()
    if cell is None or cell == "":
        return ""
    raise ValueError(f"is not 16 hex digits: {AS_TEXT}")


def _model(cell: Any) -> str | None:
    if cell is None or not str(cell).strip():
        return None
    if match := _MODEL.fullmatch(str(cell).strip()):
        return f"{int(match[1])}.{int(match[2] or 0)}"
    raise ValueError(f"is not a shader model: {AS_TEXT}")


def _one_of(choices: Sequence[str]) -> Callable[[Any], str | None]:
    def parse(cell: Any) -> str | None:
        word = (_text(cell) or "").strip().lower() or None
        if word and word not in choices:
            raise ValueError(f"is not one of {', '.join(choices)}")
        return word

    return parse


_PARSERS: dict[str, Callable[[Any], object]] = {
    "schema": _schema, "name": _name, "member": _slashed, "model": _model,
    **{name: _one_of(choices) for name, choices in columns.CHOICES.items()},
}  # fmt: skip
