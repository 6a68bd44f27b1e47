"""Cells between a file and a column: the rules that every format is read by, and how the text formats spell them."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from dxilkit import limits
from dxilkit.tables import columns, fingerprints
from dxilkit.tables.columns import FIGURE, NULL, NUMBER, Column

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

AS_TEXT = "if a spreadsheet changed it, import the column as text, or use the file that dxilkit wrote"
NOT_WHOLE = "what --select, --group-by or --defines wrote cannot be read back, so save the scan without them"
_REMEMBERED_CELLS = 4096
_SMALL_NUMBERS = 1 << 13
_LARGEST = 1 << 53  # past this, JSON readers and spreadsheets round
# pandas writes 12.0 in a column that has nulls. 1.000 and 1,000 stay refused, since either may be a thousand.
_WHOLE_NUMBER = re.compile(r"([0-9]{1,16})(?:[.,]00?)?")
_HASH = re.compile(r"[0-9a-fA-F]{16}")
_LOWER_HEX = re.compile(r"[0-9a-f]*")
_SELDOM_REPEATED = ("path", "name", "member", "offset", "hash", "code_hash")
_MODEL = re.compile(r"([0-9]{1,2})(?:[.,]([0-9]|[1-9][0-9]|00))?")


class Malformed(Exception):
    """A saved scan is not as it must be. `reader` adds the file's name."""


class ColumnReader(dict[object, object]):
    """Turns the cells of one column into its values. Most cells repeat, so it remembers what each one meant."""

    def __init__(self, name: str) -> None:
        self._name, self._kind = name, columns.kind(name)
        self._parse = _PARSERS.get(name) or {NUMBER: _number, columns.HASH: _hash}.get(self._kind, _text)

    def read(self, cells: Sequence[Any], place: Callable[[int], str]) -> Column:
        """`place` names the row at a position, for the error about a cell that this column cannot hold."""
        if self._name in _SELDOM_REPEATED and set(map(type, cells)) == {str}:
            column = self._plain(cells)
            if column is not None:
                return column
        if len(self) > _REMEMBERED_CELLS:
            self.clear()
        try:
            return np.fromiter(map(self.__getitem__, cells), self._kind, len(cells))
        except (ValueError, TypeError):  # a list, which JSON may hold, is no key
            for position, cell in enumerate(cells):
                try:
                    self._parse(cell)
                except ValueError as error:
                    raise Malformed(f"{place(position)}, column {self._name}: {cell!r:.60} {error}") from None
            raise

    def _plain(self, cells: Sequence[str]) -> Column | None:
        """The column, if one look at all its cells shows that none needs parsing by itself."""
        lengths, joined = set(map(len, cells)), "".join(cells)
        if self._kind == NUMBER:
            is_plain = joined.isascii() and joined.isdecimal() and 0 < min(lengths) <= max(lengths) < 16
            return np.fromiter(map(int, cells), NUMBER, len(cells)) if is_plain else None
        if self._kind == columns.HASH:
            return np.array(cells, columns.HASH) if lengths == {16} and _LOWER_HEX.fullmatch(joined) else None
        shared = list(map(dict[str, str]().setdefault, cells, cells))  # the rows of a pack have one path
        return None if 0 in lengths else columns.text_column(shared, slashes=self._name != "path")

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


def _fingerprint(cell: Any) -> str | None:
    text = (_text(cell) or "").strip().lower() or None
    if text and not fingerprints.FORM.fullmatch(text):
        raise ValueError("is not a fingerprint that this dxilkit knows")
    return text


def _one_of(choices: Sequence[str], cell: Any) -> str | None:
    word = (_text(cell) or "").strip().lower() or None
    if word and word not in choices:
        raise ValueError(f"is not one of {', '.join(choices)}")
    return word


_PARSERS: dict[str, Callable[[Any], object]] = {
    "schema": _schema, "name": _name, "member": _slashed, "model": _model,
    **{name: _fingerprint for name, _ in fingerprints.PARTS.values()},
    **{name: partial(_one_of, choices) for name, choices in columns.CHOICES.items()},
}  # fmt: skip


def formatted(
    batch: "Table", separators: Sequence[str], null: str, quote: Callable[[Column], list[str]]
) -> Iterator[str]:
    """A line for each row. `separators` stand before each cell and after the last, and `quote` spells a text column."""
    cells: list[Iterable[str]] = []
    fixed = separators[0]
    for column, separator in zip(batch.columns.values(), separators[1:], strict=True):
        is_number = column.dtype.kind == "i"
        # Most opcode columns are zero throughout a batch, and then cost nothing for each row.
        if is_number and not np.count_nonzero(column):
            fixed += f"0{separator}"
        elif column.dtype == FIGURE:
            cells += repeat(fixed), [null if figure is None else str(figure) for figure in columns.to_values(column)]
            fixed = separator
        else:
            cells += repeat(fixed), _numerals(column, null) if is_number else quote(column)
            fixed = separator
    return map("".join, zip(*cells, repeat(fixed, len(batch)), strict=False))


def _numerals(column: Column, null: str) -> list[str]:
    """A column of numbers as text. Small ones are looked up, which is several times quicker than `str`."""
    large = column >= _SMALL_NUMBERS
    texts = _small_numerals(null)[np.where(large, 0, column)]  # NULL, being -1, picks the last
    texts[large] = list(map(str, column[large].tolist()))
    return cast(list[str], texts.tolist())


@cache
def _small_numerals(null: str) -> Column:
    return np.array([*map(str, range(_SMALL_NUMBERS)), null], object)


@contextmanager
def lines_of(path: str) -> Iterator[Iterator[str]]:
    """The lines of a file in UTF-8, or in the UTF-16 that PowerShell's `>` writes."""
    with open(path, "rb") as start:
        wide = start.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with open(path, encoding="utf-16" if wide else "utf-8-sig", newline="") as file:
        yield iter(partial(file.readline, limits.MAX_SAVED_LINE_BYTES), "")
