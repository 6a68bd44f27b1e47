"""The page's data: columns, packed for data.js. Being base64, no name in it can end its script element."""

import base64
import gzip
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from dxilkit.compare.join import Rows
from dxilkit.compare.pairs import Pairs
from dxilkit.compare.report.opcodes import Opcodes
from dxilkit.counters import COUNTER_NAMES
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, Column
from dxilkit.text import printable

_METRICS = ("insts", *(name for name in COUNTER_NAMES if name != "insts"), "size")
_TEXTS = ("name", "stage", "model", "format", "hash", "error", "status", "was")


def payload(pairs: Pairs, opcodes: Opcodes, comparing: bool) -> str:
    twin_key = "code_hash" if "code_hash" in pairs.tables["new"].columns else "hash"
    return _pack(
        {
            "new": {name: pairs.column(f"new.{name}") for name in _METRICS},
            "old": {name: pairs.column(f"old.{name}") for name in _METRICS} if comparing else None,
            "offsets": pairs.column("offset"),
            "text": {name: _coded(values) for name, values in _texts(pairs, comparing).items()},
            "twins": _twins(pairs.column(f"new.{twin_key}")),
            "twinsShare": "code" if twin_key == "code_hash" else "bytes",
            "opcodes": opcodes.for_page(len(pairs)),
        }
    )


def _texts(pairs: Pairs, comparing: bool) -> dict[str, list[Any]]:
    rows = np.arange(len(pairs))
    texts = {name: pairs.values(name, rows) for name in _TEXTS}
    if not comparing:
        texts["status"] = ["unreadable" if error else "readable" for error in texts["error"]]
    return texts | {"label": pairs.labels(rows), "within": _within(pairs, rows)}


def _within(pairs: Pairs, rows: Rows) -> list[str | None]:
    """Where each shader is in its file, or None if it has the file to itself."""
    files = columns.numbered(pairs.column("name"))
    shared = np.bincount(files)[files] > 1
    places = zip(pairs.values("member", rows), pairs.values("offset", rows), shared.tolist(), strict=True)
    return [member or (f"@{offset or 0:#x}" if has_others else None) for member, offset, has_others in places]


def _twins(hashes: Column) -> Column:
    """A number that shaders with the same hash share, or NULL for one that is alone."""
    _, numbers, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.where((counts[numbers] > 1) & (hashes != b""), numbers, NULL)


def _coded(texts: Iterable[str | None]) -> dict[str, Any]:
    numbers: dict[str | None, int] = {}
    codes = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
    return {"values": [text and printable(text) for text in numbers], "codes": codes}


def _pack(data: dict[str, Any]) -> str:
    """The length of some JSON, that JSON, and the bytes of the arrays that it points to."""
    arrays = bytearray()

    def point_to(array: Column) -> dict[str, Any]:
        array = columns.narrowed(array)
        array = array.astype(np.float64) if array.itemsize == 8 else array  # JavaScript's widest plain number
        start = len(arrays)
        arrays.extend(array.tobytes())
        return {"array": array.dtype.name, "start": start, "end": len(arrays)}

    head = json.dumps(data, default=point_to, separators=(",", ":")).encode()
    packed = gzip.compress(len(head).to_bytes(4, "little") + head + arrays, compresslevel=5, mtime=0)
    return base64.b64encode(packed).decode()
