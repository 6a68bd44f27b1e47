"""Counters, opcode histograms and lookup hashes: of many buffers as numpy arrays, and of one shader as mappings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit.counters import COUNTER_NAMES, Counters
from dxilkit.data.operations import opcodes
from dxilkit.errors import Origin, UnsupportedError
from dxilkit.estimates import FIGURES, REASONS, Estimates
from dxilkit.histogram import Histogram, Histograms, OpcodeMatrix
from dxilkit.native import NONE, OPCODE_TABLES, Batch, Buffer, Wish, analyse

_COUNT = np.dtype([*((name, "<i8") for name in COUNTER_NAMES), ("ok", "?")], align=True)
_BATCH = 1024


class Profile(NamedTuple):
    counters: Counters
    llvm_ops: Histogram
    dxil_ops: Histogram
    sm4_ops: Histogram
    functions: dict[int, Counters]  # each definition's own counters, by its value number in the module


def count(buffers: Iterable[Buffer], *, strict: bool = True) -> NDArray[Any]:
    """Count containers or bare bitcode on the calling thread, with the GIL released.

    Gives a structured array with a row for each buffer: the 24 counters, and `ok`. A buffer that is damaged or holds
    no code raises an error, or without `strict` gives a row whose `ok` is false and whose counters are -1.
    """
    parts = [
        np.column_stack([np.where(ok[:, None], batch.tables["shaders"]["counters"], NONE), ok])
        for batch, ok in _batches(buffers, "counters", strict)
    ]
    return np.concatenate(parts).view(_COUNT)[:, 0]  # numpy copies plain integers far faster than records


def histograms(buffers: Iterable[Buffer], *, strict: bool = True) -> Histograms:
    """As `count`, but for opcodes: a matrix for each instruction set, with a row for each buffer."""
    batches = list(_batches(buffers, "opcodes", strict))
    return Histograms._make(
        OpcodeMatrix((*opcodes(table), "other"), np.concatenate([opcode_matrix(*each, table) for each in batches]))
        for table in OPCODE_TABLES
    )


def opcode_matrix(batch: Batch, ok: NDArray[np.bool_], table: str) -> NDArray[np.int64]:
    """Counts with a row for each shader, and a contiguous column for each listed opcode and one for all others."""
    rows, known = batch.tables["opcodes"], _listed_opcodes(table)
    rows = rows[rows["table"] == OPCODE_TABLES.index(table)]
    places = np.searchsorted(known, rows["opcode"])
    places[known.take(places, mode="clip") != rows["opcode"]] = len(known)
    matrix = np.zeros((len(ok), len(known) + 1), np.int64, order="F")
    np.add.at(matrix, (rows["shader"], places), rows["count"].astype(np.int64))
    matrix[~ok] = NONE
    return matrix


def counted(batch: Batch) -> NDArray[np.bool_]:
    """Which inputs hold code that could be counted."""
    ok: NDArray[np.bool_] = batch.tables["shaders"]["format"] != 0
    ok[[fault.shader for fault in batch.faults if fault.step == "counting"]] = False
    return ok


def profile(data: Buffer, origin: Origin) -> Profile | None:
    """All that counting learns about one shader, or None for a container that holds no code."""
    batch = analyse([data], "opcodes", "functions")
    batch.require(origin, None, "counting")
    if not counted(batch)[0]:
        return None
    counts = [Counter[int]() for _ in OPCODE_TABLES]
    for row in batch.rows("opcodes"):
        counts[row.table][row.opcode] += row.count
    llvm, dxil, sm4 = map(Histogram, OPCODE_TABLES, counts)
    functions = {row.value: Counters(row.counters) for row in batch.rows("functions")}
    return Profile(Counters(batch.tables["shaders"]["counters"][0]), llvm, dxil, sm4, functions)


def estimate(data: Buffer) -> Estimates:
    """The `cost` columns of one shader."""
    row = analyse([data], "cost").rows("costs")[0]
    return Estimates._make(
        [*(None if figure == NONE else figure for figure in row[: len(FIGURES)]), REASONS[row.reason]]
    )


def _batches(buffers: Iterable[Buffer], wish: Wish, strict: bool) -> Iterator[tuple[Batch, NDArray[np.bool_]]]:
    """The native results in at least one batch, each with a mask of the buffers that could be counted."""
    if isinstance(buffers, str | Buffer):
        raise TypeError("this takes a sequence of buffers; put a single one in a list")
    pending, done = iter(buffers), 0
    while True:
        ok = counted(batch := analyse(islice(pending, _BATCH), wish))
        if strict and not ok.all():
            first = int(ok.argmin())
            origin, faults = Origin(f"<buffer {done + first}>"), [one for one in batch.faults if one.shader == first]
            raise faults[0].error(origin) if faults else UnsupportedError("the container holds no code", str(origin))
        yield batch, ok
        if len(ok) < _BATCH:
            return
        done += _BATCH


@cache
def _listed_opcodes(table: str) -> NDArray[np.int64]:
    """The opcodes in an operation table, which lists them in rising order."""
    return np.array(list(opcodes(table).values()), np.int64)


def lookup_hashes(batch: Batch) -> dict[str, list[str | None]]:
    """A list for each kind of hash, with an item for each input, spelled as the tool that uses it names its files."""
    rows = batch.tables["hashes"]

    def digests(name: str) -> list[str | None]:
        return [
            words.tobytes().hex() if has else None for words, has in zip(rows[name], rows[f"has_{name}"], strict=True)
        ]

    return {
        "digest": digests("digest"),
        "shader_hash": digests("shader_hash"),
        "vkd3d_proton": [f"{number:016x}" for number in rows["vkd3d_proton"].tolist()],
        "migoto": [f"{number:016x}" for number in rows["migoto"].tolist()],
        "reshade": [f"0x{number:08X}" for number in rows["reshade"].tolist()],
    }
