"""JSON Lines: one flat object for each row."""

from collections.abc import Iterable, Iterator, Sequence
from json.encoder import encode_basestring_ascii
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import orjson

from dxilkit.tables.columns import STANDARD, Column, to_values
from dxilkit.tables.saved.cells import Malformed, formatted, lines_of

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

UNIT = "line"


def text_of(names: Sequence[str], batches: Iterable["Table"]) -> Iterator[str]:
    separators = [f'{{"{names[0]}":', *(f',"{name}":' for name in names[1:]), "}\n"]
    for batch in batches:
        yield from formatted(batch.select(names), separators, "null", _written)


def header(path: str) -> list[str]:
    """The first row's keys. A scan with no rows has no header, and is taken to have the standard columns."""
    return next((list(row) for _, row in _objects(path)), list(STANDARD))


def rows(path: str, headings: Sequence[str]) -> Iterator[Sequence[object]]:
    pick = itemgetter(*headings)
    for number, row in _objects(path):
        try:
            yield number, *pick(row)
        except KeyError as error:
            raise Malformed(f"line {number} lacks {error.args[0]}") from None


def _written(column: Column) -> list[str]:
    return ["null" if text is None else encode_basestring_ascii(text) for text in to_values(column)]


def _objects(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    with lines_of(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                row = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise Malformed(f"line {number} is not one whole JSON object: {error.msg}") from None
            if not isinstance(row, dict):
                raise Malformed(f"line {number} is not a JSON object")
            yield number, row
