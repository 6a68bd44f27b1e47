"""Cells on their way between a file and a column. Every format's reader is held to the same rules here."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TextIO, TypeAlias

import numpy as np

from dxilkit.native import FORMATS
from dxilkit.stages import STAGES
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, NUMBER, Column

Cells: TypeAlias = Sequence[Any] | Column

_LARGEST = 1 << 53  # past this, JSON readers and spreadsheets round
# pandas writes 12.0 in a column that has nulls. 1.000 and 1,000 stay refused, since either may be a thousand.
_WHOLE_NUMBER = re.compile(r"([0-9]{1,16})(?:[.,]00?)?")
_HASH = re.compile(r"[0-9a-fA-F]{16}")
_MODEL = re.compile(r"([0-9]{1,2})(?:[.,]([0-9]|[1-9][0-9]|00))?")
_HEX = b"0123456789abcdef"
_PLAIN = ("path", "name", "member", "hash", "code_hash")
_SMALL_NUMBERS = 1 << 13
AS_TEXT = "if a spreadsheet changed it, import the column as text, or use the file that dxilkit wrote"


class Malformed(Exception):
    """A saved scan is not as it must be. `reading` adds the file's name."""


class Chunk(NamedTuple):
    """Some rows as a format found them."""

    cells: dict[str, Cells]
    place: Callable[[int], str]  # "line 7", for a position among these rows


def rows_after(done: int) -> Callable[[int], str]:
    return lambda position: f"row {done + position + 1}"


def open_text(path: str, newline: str | None) -> TextIO:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    with open(path, "rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return open(path, encoding="utf-16" if wide else "utf-8-sig", newline=newline)


def column_of(name: str, chunk: Chunk) -> Column:
    cells = chunk.cells[name]
    if isinstance(cells, np.ndarray):
        least, most = (1, columns.SCHEMA) if name == "schema" else (0, _LARGEST - 1)
        if cells.dtype == NUMBER == columns.kind(name) and least <= cells.min() and cells.max() <= most:
            return columns.narrowed(cells)
        cells = cells.tolist()
    if name in _PLAIN and (column := _plain_column(name, cells)) is not None:
        return column
    parse = _PARSERS.get(name) or {NUMBER: _number, columns.HASH: _hash}.get(columns.kind(name), _text)
    try:
        parsed = {cell: parse(cell) for cell in set(cells)}
    except (ValueError, TypeError):
        raise _first_mistake(name, cells, parse, chunk) from None
    return columns.narrowed(np.fromiter(map(parsed.__getitem__, cells), columns.kind(name), len(cells)))


def json_cells(items: bytes) -> Cells:
    """JSON values between commas. Plain whole numbers, most of any scan, never become Python objects."""
    if not items.translate(None, b"0123456789,") and b",," not in b",%b," % items:
        return np.fromstring(items, NUMBER, sep=",")
    values: list[Any] = json.loads(b"[%b]" % items)
    return values


def known_names(header: Iterable[str]) -> list[str | None]:
    """The column that each heading stands for, or None for one that a user added."""
    names = [columns.catalogue().get(heading.strip().strip('"').lower()) for heading in header]
    for name in filter(None, names):
        if names.count(name) > 1:
            raise Malformed(f"it has two columns named {name}")
    return names


def numerals(column: Column, null: str) -> list[str]:
    """Numbers as text. Looking the small ones up is several times quicker than `str`."""
    large = np.flatnonzero(column >= _SMALL_NUMBERS)
    texts = _small_numerals(null)[column.clip(None, _SMALL_NUMBERS) if len(large) else column]  # NULL is the last
    texts[large] = list(map(str, column[large].tolist()))
    result: list[str] = texts.tolist()
    return result


@cache
def _small_numerals(null: str) -> Column:
    return np.array([*map(str, range(_SMALL_NUMBERS)), null], object)


def _plain_column(name: str, cells: Sequence[Any]) -> Column | None:
    """A short cut for the columns whose cells mostly differ, if none of them needs a change."""
    try:
        joined = "".join(cells)
    except TypeError:
        return None
    if columns.kind(name) == columns.HASH:
        plain = set(map(len, cells)) == {16} and joined.isascii() and not joined.encode().translate(None, _HEX)
        return np.frombuffer(joined.encode(), columns.HASH) if plain else None
    if not all(cells) or not joined.isprintable() or (name != "path" and "\\" in joined):
        return None
    return columns.shared_texts(cells)


def _first_mistake(name: str, cells: Sequence[Any], parse: Callable[[Any], object], chunk: Chunk) -> Malformed:
    for position, cell in enumerate(cells):
        try:
            parse(cell)
        except ValueError as error:
            return Malformed(f"{chunk.place(position)}, column {name}: {cell!r:.60} {error}")
    raise AssertionError("a cell failed to parse, and then none did")


def _number(cell: Any) -> int:
    if isinstance(cell, str) and (match := _WHOLE_NUMBER.fullmatch(cell.strip())):
        cell = int(match[1])
    if isinstance(cell, int | float) and 0 <= cell < _LARGEST and cell == int(cell):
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
    return _text(cell.replace("\\", "/") if isinstance(cell, str) else cell)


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


def _one_of(choices: Sequence[str | None]) -> Callable[[Any], str | None]:
    def parse(cell: Any) -> str | None:
        word = (_text(cell) or "").strip().lower() or None
        if word and word not in choices:
            raise ValueError(f"is not one of {', '.join(filter(None, choices))}")
        return word

    return parse


_PARSERS: dict[str, Callable[[Any], object]] = {
    "schema": _schema, "name": _name, "member": _slashed, "model": _model,
    "format": _one_of(FORMATS), "stage": _one_of(STAGES),
}  # fmt: skip
