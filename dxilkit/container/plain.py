"""Parsed parts as values that `json` can write."""

import math
from typing import Any


def plain(value: Any) -> Any:
    """Named tuples become dicts, other tuples lists, and bytes hex. JSON has no infinity, so that becomes text."""
    if isinstance(value, tuple):
        items = [plain(item) for item in value]
        return dict(zip(value._fields, items, strict=True)) if hasattr(value, "_fields") else items
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
