"""CSV, as dxilkit writes it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

from dxilkit import limits
from dxilkit.tables.columns import STANDARD, Column, to_values
from dxilkit.tables.saved.cells import Malformed, formatted, lines_of

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

UNIT = "line"
_FORMULA_STARTS = tuple("=+-@'")
_NEEDS_QUOTES = re.compile('[",\r\n]')


def text_of(names: Sequence[str], batches: Iterable["Table"]) -> Iterator[str]:
    yield ",".join(names) + "\n"
    separators = ["", *[","] * (len(names) - 1), "\n"]
    for batch in batches:
        yield from formatted(batch.select(names), separators, "", _written)


def header(path: str, known: Sequence[str] = STANDARD) -> list[str]:
    with lines_of(path) as lines:
        return _find_header(lines, known)[0]


def rows(path: str, wanted: Sequence[str], known: Sequence[str] = STANDARD) -> Iterator[Sequence[object]]:
    with lines_of(path) as lines:
        headings, delimiter, above = _find_header(lines, known)
        padded = any(heading != heading.strip() for heading in headings)  # then the cells are padded too
        pick = itemgetter(*map(headings.index, wanted))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
        try:
            for row in reader:
                joined = "".join(row)
                if not joined or joined.isspace():
                    continue
                if len(row) != len(headings) and (len(row) < len(headings) or any(row[len(headings) :])):
                    raise csv.Error(f"it has {len(row)} cells and the header has {len(headings)}")
                if padded or "'" in joined:
                    row = [cell.strip(" " if padded else "").removeprefix("'") for cell in row]
                yield above + reader.line_num, *pick(row)
        except csv.Error as error:
            raise Malformed(f"line {above + reader.line_num}: {error}") from None


def _written(column: Column) -> list[str]:
    texts = [text or "" for text in to_values(column)]
    joined = "\0" + "\0".join(texts)  # no cell holds a NUL, so this finds whether any needs care
    marks = [*'",\r\n', *(f"\0{start}" for start in _FORMULA_STARTS if start in joined)]
    return list(map(_guarded, texts)) if any(mark in joined for mark in marks) else texts


def _guarded(text: str) -> str:
    text = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _find_header(lines: Iterator[str], known: Sequence[str]) -> tuple[list[str], str, int]:
    """The headings, their delimiter, and the number of their line, which is the first with two `known` ones."""
    for number, line in enumerate(islice(lines, limits.MAX_TITLE_LINES), 1):
        delimiter = max(",;\t|", key=line.count)
        headings = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
        if len({heading.strip(' "').lower() for heading in headings}.intersection(known)) > 1:
            return headings, delimiter, number
    return [], ",", 0
