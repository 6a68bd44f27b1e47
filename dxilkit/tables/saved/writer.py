"""Saving a scan, and the lines of the two text formats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import cast

import numpy as np

from dxilkit.output import replacing
from dxilkit.tables.columns import Column
from dxilkit.tables.saved import formats
from dxilkit.tables.table import Table

_SMALL_NUMBERS = 1 << 13


def save(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    """Stream rows to a file in the format of its suffix. An earlier file stays whole until the new one is."""
    writer = formats.module(formats.for_output(path))
    with replacing(path) as draft:
        if hasattr(writer, "text_of"):
            with open(draft, "w", encoding="utf-8", newline="") as file:
                file.writelines(writer.text_of(names, batches))
        else:
            writer.write(draft, names, batches)


def formatted(
    batch: Table, separators: Sequence[str], null: str, quote: Callable[[Column], list[str]]
) -> Iterator[str]:
    """A line for each row. `separators` stand before each cell and after the last, and `quote` spells a text column."""
    cells: list[Iterable[str]] = []
    fixed = separators[0]
    for column, separator in zip(batch.columns.values(), separators[1:], strict=True):
        is_number = column.dtype.kind == "i"
        # Most opcode columns are zero throughout a batch, and then cost nothing for each row.
        if is_number and not np.count_nonzero(column):
            fixed += f"0{separator}"
        else:
            cells += repeat(fixed), _numerals(column, null) if is_number else quote(column)
            fixed = separator
    return map("".join, zip(*cells, repeat(fixed, len(batch)), strict=False))


def _numerals(column: Column, null: str) -> list[str]:
    """Looking a small number up is several times quicker than `str`."""
    if column.max() < _SMALL_NUMBERS:
        return cast(list[str], _small_numerals(null)[column].tolist())  # NULL, being -1, picks the last
    return [null if number < 0 else str(number) for number in column.tolist()]


@cache
def _small_numerals(null: str) -> Column:
    return np.array([*map(str, range(_SMALL_NUMBERS)), null], object)
