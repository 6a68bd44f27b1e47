"""Computed columns, as of groups and defines, whose numbers may be negative or fractions."""

from typing import Any

import numpy as np

from dxilkit.tables.columns import Column, to_values

FIGURE = np.dtype(np.float64)  # their kind. Null is NaN
_EXACT = 1 << 53


def values_of(column: Column) -> list[Any]:
    """Python's int, float, str or None for each row of any column. A figure that is whole is an int."""
    if column.dtype != FIGURE:
        return to_values(column)
    figures = column.tolist()
    return [None if one != one else int(one) if one.is_integer() and abs(one) < _EXACT else one for one in figures]
