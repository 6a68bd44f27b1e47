"""A scan's columns, from one native call on many containers."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from xxhash import xxh3_64_digest

from dxilkit.counters import COUNTER_NAMES
from dxilkit.counts import counted, lookup_hashes, opcode_matrix
from dxilkit.estimates import FIGURES, REASONS
from dxilkit.native import DIGEST_STATUSES, FORMATS, NONE, OPCODE_TABLES, Batch, Buffer, Wish, analyse
from dxilkit.stages import STAGES
from dxilkit.tables import columns, constants, fingerprints
from dxilkit.tables.columns import BINDINGS, HASH, Column
from dxilkit.text import decode
from dxilkit.usage import USAGE_BITS


def measure(buffers: Sequence[Buffer], names: tuple[str, ...]) -> tuple[Batch, dict[str, Column]]:
    """The native results, and these columns for each buffer. Those of its place, such as `path`, are null."""
    batch = analyse(buffers, *_wishes(names))
    rows, ok = batch.tables["shaders"], counted(batch)
    numbers = dict(zip(COUNTER_NAMES, np.where(ok, rows["counters"].T, NONE), strict=True))
    found = numbers | {
        "size": rows["size"].copy(),
        "format": np.array(FORMATS, object)[rows["format"]],
        "stage": np.array([*STAGES, None], object)[np.minimum(rows["stage"], len(STAGES))],
        "model": _models(rows["major"], rows["minor"]),
        "hash": _hashes(buffers),
        "digest_status": np.array(DIGEST_STATUSES, object)[rows["digest_status"]],
    }
    found |= {name: np.where(ok, rows[name], NONE) for name in ("debug_bytes", "reflection_bytes", "groupshared_bytes")}
    if "code_hash" in names:
        spans = zip(buffers, rows["code_start"].tolist(), rows["code_size"].tolist(), strict=True)
        found["code_hash"] = np.where(ok, _hashes([data[start : start + size] for data, start, size in spans]), b"")
    if "usage" in _wishes(names):
        flags = rows["usage"] & np.array([*USAGE_BITS.values()])[:, None] != 0
        found |= zip(USAGE_BITS, np.where(rows["usage"] == NONE, NONE, flags), strict=True)
    if "costs" in batch.tables:
        costs = batch.tables["costs"]
        found |= {name: costs[name].copy() for name in FIGURES}
        found["cost_reason"] = np.array(REASONS, object)[np.where(ok, costs["reason"], 0)]
    if "registers" in batch.tables:
        lists = batch.tables["registers"].reshape(-1, len(BINDINGS)).T
        found |= zip(BINDINGS, np.where(lists == "", np.array(None), lists), strict=True)
    if "hashes" in batch.tables:
        for name, hashes in lookup_hashes(batch).items():
            found[name] = np.where(ok, np.array(hashes, object), np.array(None))
    if "interfaces" in batch.tables:
        found |= _interface(batch)
    for name in filter(constants.is_column, names):
        found[name] = np.where(ok, 0, NONE)
        found[name][constants.holders(name, batch.tables["constants"])] = 1
        found[name][[fault.shader for fault in batch.faults]] = NONE
    for table in OPCODE_TABLES if "opcodes" in batch.tables else ():
        if not set(group := columns.group(f"{table}_ops")).isdisjoint(names):
            found |= zip(group, opcode_matrix(batch, ok, table).T, strict=True)
    return batch, {name: found[name] if name in found else columns.nulls(name, len(rows)) for name in names}


@cache
def _wishes(names: tuple[str, ...]) -> list[Wish]:
    needs: dict[Wish, Sequence[str]] = {
        "usage": columns.group("usage"),
        "registers": BINDINGS,
        "access": BINDINGS[1:],
        "hashes": columns.HASHES,
        "digest_status": ["digest_status"],
        "cost": columns.COST,
        "interface": columns.INTERFACE,
        "opcodes": [name for name in names if name.partition("_")[0] in OPCODE_TABLES],
        "constants": list(filter(constants.is_column, names)),
    }
    return ["counters", "target", *(wish for wish, some in needs.items() if not set(some).isdisjoint(names))]


def _interface(batch: Batch) -> dict[str, Column]:
    rows = batch.tables["interfaces"]
    found = {name: [*map(fingerprints.spelled, rows[fields].tolist())] for name, fields in fingerprints.PARTS.values()}
    found["threads"] = list(map(_threads, *rows["threads"].T.tolist(), (rows["signatures"] != 0).tolist()))
    found["entry"] = list(map(decode, batch.tables["entry_names"]))
    return {name: columns.text_column(texts) for name, texts in found.items()}


@lru_cache(256)
def _threads(x: int, y: int, z: int, is_known: bool) -> str | None:
    return f"{x}x{y}x{z}" if x or y or z else "none" if is_known else None


def _models(major: Column, minor: Column) -> Column:
    models, places = np.unique(major.astype(np.int64) << 16 | minor, return_inverse=True)
    spelled = [None if model < 0 else f"{model >> 16}.{model & 0xFFFF}" for model in models.tolist()]
    return np.array(spelled, object)[places]


def _hashes(buffers: Sequence[Buffer]) -> Column:
    return np.frombuffer(bytearray(b"".join(map(xxh3_64_digest, buffers)).hex(), "ascii"), HASH)
