"""Fills the page's template. Its data is columns, packed for data.js: being base64, no name can end their script."""

import base64
import gzip
import json
import os
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from dxilkit import __version__
from dxilkit.compare.diff import Diff
from dxilkit.compare.interface import InterfaceChange, by_shaders
from dxilkit.compare.pairs import FLAGS, SIDES, STATUSES, Pairs
from dxilkit.compare.sides import COLUMNS, Side
from dxilkit.counters import COUNTER_NAMES
from dxilkit.estimates import CAVEAT, FIGURES
from dxilkit.extras import require
from dxilkit.tables import columns
from dxilkit.tables.columns import NULL, Column
from dxilkit.tables.table import Table, empty
from dxilkit.text import plural, printable

_METRICS = (*COUNTER_NAMES, "size")
_TEXTS = ("name", "member", "stage", "model", "format", "error", "status", "was")
_HASHES = ("code_hash", *columns.HASHES)
_KINDS = {"dxil": "DXIL operations", "llvm": "LLVM opcodes", "sm4": "SM4 and SM5 opcodes"}
_OPCODES = {name: code for code, name in enumerate(columns.expand(f"{kind}_ops" for kind in _KINDS))}
OLD_COLUMNS = (*columns.COST, *_HASHES)  # what each side is asked for, beyond the standard columns
NEW_COLUMNS = (*OLD_COLUMNS, *_OPCODES)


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
        changes: list[InterfaceChange] = []
        if old is None:
            pairs, warnings = Pairs(empty(COLUMNS), new.table), new.table.census.notes + new.out_of_reach
            warnings += [f"{plural(len(pairs.broken), 'shader')} could not be read"] if len(pairs.broken) else []
            warnings += [] if len(pairs) else ["no shaders were found"]
        else:
            diff = Diff(old, new)
            pairs, warnings, changes = diff.pairs, diff.problems + diff.notes, diff.interface or []
        self._template.stream(
            version=__version__,
            title=printable(new.title),
            baseline=old and printable(old.title),
            warnings=map(printable, warnings),
            remarks=[remark for side in (new, old) if side for remark in _remarks(side)],
            data=payload(pairs, comparing=old is not None, rank=self._rank, changes=changes),
            caveat=CAVEAT,
            plotly=self._plotly,
        ).dump(path, encoding="utf-8")
        return warnings, len(pairs.broken) > 0


def _remarks(side: Side) -> Iterator[tuple[str, list[str]]]:
    """What the page cannot show of a side: a summary, and any lines to unfold."""
    census, title = side.table.census, printable(side.title)
    members = census.skipped_members.total()
    skipped = {"file": census.skipped.total() - members, "pack member": members, "codeless container": census.codeless}
    if counts := [plural(count, noun) for noun, count in skipped.items() if count]:
        reasons = [f"{count:,}: {printable(reason)}" for reason, count in census.skipped.most_common()]
        yield f"Skipped in {title}: {', '.join(counts)}", reasons
    if len(side.table) and "est_cycles" not in side.table.columns:
        yield f"{title} was saved without estimates: {columns.how_to_scan(FIGURES)}", []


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


def payload(pairs: Pairs, comparing: bool, rank: str, changes: list[InterfaceChange]) -> str:
    new = pairs.tables["new"].columns
    metrics = dict.fromkeys(["insts", *(name for name in FIGURES if name in new), rank, *_METRICS])
    # A baseline may lack an estimate, unless the page is ranked by it.
    old = {name: pairs.column(f"old.{name}") if name == rank else _saved(pairs, "old", name) for name in metrics}
    hashes = [name for name in ("hash", *_HASHES) if any(name in table.columns for table in pairs.tables.values())]
    twin_key = "code_hash" if "code_hash" in new else "hash"
    return _pack(
        {
            "new": {name: pairs.column(f"new.{name}") for name in metrics},
            "old": old if comparing else None,
            "hashes": hashes,
            "flags": {name: pairs.column(name) for name in FLAGS if comparing and pairs.has(name)},
            "interface": [{"changes": list(map(_told, group)), "rows": group[0].rows} for group in by_shaders(changes)],
            "choices": columns.CHOICES | {"status": STATUSES if comparing else ("readable", "unreadable")},
            "rank": rank,
            "offsets": pairs.column("offset"),
            "text": _texts(pairs, comparing) | _hashes(pairs, hashes),
            "twins": _twins(pairs.column(f"new.{twin_key}")),
            "twinsShare": "code" if twin_key == "code_hash" else "bytes",
            "opcodes": _opcodes(pairs),
        }
    )


def _told(change: InterfaceChange) -> str:
    if change.item is None:
        return f"{change.part} changed"
    return printable(f"{change.part} of {change.item}: {change.old or 'none'} → {change.new or 'none'}")


def _saved(pairs: Pairs, side: str, name: str) -> Column:
    """One side's column, or nulls if it was saved without."""
    return pairs.column(f"{side}.{name}") if name in pairs.tables[side].columns else columns.nulls(name, len(pairs))


def _hashes(pairs: Pairs, names: list[str]) -> dict[str, list[Any]]:
    """Each kind of hash, and the baseline's where that is another."""
    found, removed = {}, pairs.having("removed")
    for name in names:
        old, new = (_saved(pairs, side, name) for side in SIDES)
        new[removed] = old[removed]
        found[name] = columns.to_values(new)
        found[f"old.{name}"] = columns.to_values(np.where(old == new, columns.nulls(name, 1), old))
    return found


def _texts(pairs: Pairs, comparing: bool) -> dict[str, list[Any]]:
    texts = {name: pairs.values(name) for name in _TEXTS}
    if not comparing:
        texts["status"] = ["unreadable" if error else "readable" for error in texts["error"]]
    for name in ("stage", "model", "format"):  # a damaged shader may have lost these
        texts[name] = [now or before for now, before in zip(texts[name], pairs.values(f"old.{name}"), strict=True)]
    texts |= {"old.error": pairs.values("old.error"), "cost_reason": _saved(pairs, "new", "cost_reason").tolist()}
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
        "formats": {title: "dxbc" if kind == "sm4" else "dxil" for kind, title in _KINDS.items()},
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
