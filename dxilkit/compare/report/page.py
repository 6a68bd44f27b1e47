"""Fills the page's template. Its data is columns, packed for data.js: being base64, no name can end their script."""

import base64
import gzip
import json
import os
from itertools import pairwise
from typing import Any

import numpy as np

from dxilkit import __version__
from dxilkit.compare.diff import Diff
from dxilkit.compare.pairs import Pairs
from dxilkit.compare.sides import COLUMNS, Side
from dxilkit.counters import COUNTER_NAMES
from dxilkit.estimates import CAVEAT, FIGURES
from dxilkit.extras import require
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, Column
from dxilkit.tables.table import Table, empty
from dxilkit.text import plural, printable

_METRICS = (*COUNTER_NAMES, "size")
_TEXTS = ("name", "stage", "model", "format", "hash", "error", "status", "was")
_KINDS = {"dxil": "DXIL operations", "llvm": "LLVM opcodes", "sm4": "SM4 and SM5 opcodes"}
_OPCODES = {name: code for code, name in enumerate(columns.expand(f"{kind}_ops" for kind in _KINDS))}
EXTRA_COLUMNS = ("code_hash", *_OPCODES)


class Page:
    """Made before anything is scanned, so that a missing extra shows at once."""

    def __init__(self, rank: str = "insts") -> None:
        self._rank = rank
        jinja = require("jinja2", "report")
        environment = jinja.Environment(loader=jinja.FileSystemLoader(os.path.dirname(__file__)), autoescape=True)
        self._template = environment.get_template("page.html")
        self._plotly = require("plotly.offline", "report").get_plotlyjs()

    def write(self, path: str, new: Side, old: Side | None = None) -> tuple[list[str], bool]:
        """Gives the warnings at the top of the page, and whether one of them is of damage."""
        if old is None:
            pairs, warnings = Pairs(empty(COLUMNS), new.table), new.table.census.notes + new.out_of_reach
            warnings += [f"{plural(len(pairs.broken), 'shader')} could not be read"] if len(pairs.broken) else []
            warnings += [] if len(pairs) else ["no shaders were found"]
        else:
            diff = Diff(old, new)
            pairs, warnings = diff.pairs, diff.problems + diff.notes
        self._template.stream(
            version=__version__,
            title=printable(new.title),
            baseline=old and printable(old.title),
            warnings=map(printable, warnings),
            data=payload(pairs, comparing=old is not None, rank=self._rank),
            caveat=CAVEAT,
            plotly=self._plotly,
        ).dump(path, encoding="utf-8")
        return warnings, len(pairs.broken) > 0


def with_sparse_opcodes(batch: Table) -> Table:
    """Hundreds of opcode columns are nearly all zero. They give way to one, `opcodes`, with the bytes of the rest."""
    names = [name for name in _OPCODES if name in batch.columns]
    matrix = np.array([batch.columns[name] for name in names]).reshape(len(names), len(batch)).T
    rows, places = np.nonzero(matrix > 0)
    codes = np.array([_OPCODES[name] for name in names], np.int64)
    entries = matrix[rows, places].astype(np.int64) * len(_OPCODES) + codes[places]  # a count and its opcode in one
    spans = pairwise(np.searchsorted(rows, np.arange(len(batch) + 1)).tolist())
    sparse = batch.select(name for name in batch.columns if name not in _OPCODES)
    sparse.columns["opcodes"] = np.array([entries[start:end].tobytes() for start, end in spans], object)
    return sparse


def payload(pairs: Pairs, comparing: bool, rank: str = "insts") -> str:
    metrics = dict.fromkeys(["insts", *filter(pairs.has, FIGURES), rank, *_METRICS])
    twin_key = "code_hash" if "code_hash" in pairs.tables["new"].columns else "hash"
    return _pack(
        {
            "new": {name: pairs.column(f"new.{name}") for name in metrics},
            "old": {name: pairs.column(f"old.{name}") for name in metrics} if comparing else None,
            "rank": rank,
            "offsets": pairs.column("offset"),
            "text": _texts(pairs, comparing),
            "twins": _twins(pairs.column(f"new.{twin_key}")),
            "twinsShare": "code" if twin_key == "code_hash" else "bytes",
            "opcodes": _opcodes(pairs),
        }
    )


def _texts(pairs: Pairs, comparing: bool) -> dict[str, list[Any]]:
    texts = {name: pairs.values(name) for name in _TEXTS}
    if not comparing:
        texts["status"] = ["unreadable" if error else "readable" for error in texts["error"]]
    texts["cost_reason"] = pairs.values("cost_reason") if pairs.has("cost_reason") else [None] * len(pairs)
    texts |= {"label": pairs.labels(), "within": _within(pairs)}
    return {name: [text and printable(text) for text in values] for name, values in texts.items()}


def _within(pairs: Pairs) -> list[str | None]:
    """Where each shader is in its file, or None if it has the file to itself."""
    files = columns.numbered(pairs.column("name"))
    shared = np.bincount(files)[files] > 1
    places = zip(pairs.values("member"), pairs.values("offset"), shared.tolist(), strict=True)
    return [member or (f"@{offset or 0:#x}" if has_others else None) for member, offset, has_others in places]


def _opcodes(pairs: Pairs) -> dict[str, Any]:
    """A sparse matrix with a row for each shader. One that was lost or removed has no entries."""
    packed = [row if isinstance(row, bytes) else b"" for row in pairs.tables["new"].columns["opcodes"]]
    counts, codes = map(columns.narrowed, np.divmod(np.frombuffer(b"".join(packed), np.int64), len(_OPCODES)))
    used, codes = np.unique(codes, return_inverse=True)
    names = [name.partition("_") for name, code in _OPCODES.items() if code in used]
    ends = np.cumsum([0, *map(len, packed), *[0] * (len(pairs) - len(packed))])
    return {
        "names": [name for _, _, name in names],
        "kinds": [_KINDS[kind] for kind, _, _ in names],
        "starts": ends // columns.NUMBER.itemsize,
        "codes": codes,
        "counts": counts,
    }


def _twins(hashes: Column) -> Column:
    """A number that shaders with the same hash share, or NULL for one that is alone."""
    _, numbers, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.where((counts[numbers] > 1) & (hashes != b""), numbers, NULL)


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
