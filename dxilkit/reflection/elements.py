"""Signature elements as the metadata declares them. One element can span several rows."""

from typing import NamedTuple

from dxilkit import limits
from dxilkit.container.enums import FORMATS, SEMANTIC_KINDS, name_in
from dxilkit.reflection.schema import (
    Malformed,
    PastLimit,
    checked_name,
    fields,
    integers,
    items,
    number,
    signed,
    tagged,
)

INTERPOLATIONS = (
    "", "nointerpolation", "linear", "centroid", "noperspective", "noperspective centroid", "sample",
    "noperspective sample",
)  # fmt: skip
_SHAPE = (int, str, int, int, tuple | None, int, int, int, int, int, object)
_STREAM, _DYNAMIC_MASK, _USAGE_MASK = 0, 2, 3


class Element(NamedTuple):
    id: int
    semantic: str
    type: str
    kind: str
    indices: tuple[int, ...]  # the semantic index of each row
    interpolation: str
    rows: int
    columns: int
    start_row: int  # -1 if it is not packed into a register
    start_column: int
    stream: int
    dynamic_mask: int  # in both masks, bit 0 is the element's first column
    usage_mask: int | None


def read_signature(node: object) -> tuple[Element, ...]:
    return tuple(map(_element, items(node, "a signature")))


def _element(record: object) -> Element:
    what = "a signature element"
    id_, name, type_, kind, indices, mode, rows, columns, row, column, extra = fields(record, _SHAPE, what)
    row, column, tags = signed(row), signed(column, 8), tagged(extra, what)
    name, indices = checked_name(name), indices or ()
    if max(rows, len(indices)) > limits.MAX_SIGNATURE_ROWS:
        raise PastLimit(f"signature element {name} has more than {limits.MAX_SIGNATURE_ROWS} rows")
    if not -1 <= column < 4 or max(column, 0) + columns > 4:
        raise Malformed(f"signature element {name} has {columns} columns from column {column}")
    return Element(
        id_,
        name,
        name_in(FORMATS, type_),
        name_in(SEMANTIC_KINDS, kind),
        integers(indices, len(indices), what),
        name_in(INTERPOLATIONS, mode),
        rows,
        columns,
        row,
        column,
        number(tags, _STREAM, what) or 0,
        number(tags, _DYNAMIC_MASK, what) or 0,
        number(tags, _USAGE_MASK, what),
    )
