"""The columns of a scan: their names, their kinds, and how their values are stored."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dxilkit.counters import COUNTER_NAMES, TOTALS
from dxilkit.data.operations import opcodes
from dxilkit.errors import UsageError
from dxilkit.estimates import Estimates
from dxilkit.native import DIGEST_STATUSES, FORMATS
from dxilkit.stages import STAGES
from dxilkit.tables import constants, fingerprints
from dxilkit.text import decode, did_you_mean, encode, nearest
from dxilkit.usage import Usage

Column: TypeAlias = NDArray[Any]

SCHEMA = 1
STANDARD = (
    "schema", "path", "name", "member", "offset", "size", "format", "stage", "model", "hash", *COUNTER_NAMES, "error",
)  # fmt: skip
WASTE = ("code_hash", "debug_bytes", "reflection_bytes")
BINDINGS = ("binds", "reads", "writes", "unused")
HASHES = ("digest", "shader_hash", "vkd3d_proton", "migoto", "reshade")
COST = Estimates._fields
INTERFACE = ("entry", "threads", *(column for column, _ in fingerprints.PARTS.values()))
HISTOGRAMS = ("llvm_ops", "dxil_ops", "sm4_ops")
GROUPS = ("waste", "usage", "bindings", "hashes", "digest_status", "cost", "interface", *HISTOGRAMS)
CHOICES = {"stage": STAGES, "format": FORMATS[1:], "digest_status": DIGEST_STATUSES[1:]}

# A column's kind is its numpy type. Null is -1 in a number, None in text, and b"" in a hash.
NUMBER, TEXT, HASH = np.dtype(np.int64), np.dtype(object), np.dtype("S16")
FIGURE = np.dtype(np.float64)  # a computed column of groups or defines, which may be negative. Null is NaN
NULL = -1
_NULLS = {NUMBER: NULL, TEXT: None, HASH: b""}
_EXACT = 1 << 53  # the whole numbers that a float holds
_TEXT_COLUMNS = {"path", "name", "member", "model", "error", "cost_reason", *CHOICES, *BINDINGS, *HASHES, *INTERFACE}
_BYTES = re.compile("[\udc80-\udcff]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# The `bindings` columns are lists of these spans of registers: `t0 u2-u5 t8-,space1`.
_SPAN = re.compile(r"([a-z])([0-9]{1,10})(-[a-z]?([0-9]{0,10}))?(?:,space0|(,space[0-9]+))?")


def kind(name: str) -> np.dtype[Any]:
    return TEXT if name in _TEXT_COLUMNS else HASH if name in ("hash", "code_hash") else NUMBER


@cache
def group(name: str) -> tuple[str, ...]:
    """The columns of one of `GROUPS`."""
    if name in HISTOGRAMS:
        table = name.removesuffix("_ops")
        return tuple(f"{table}_{operation}" for operation in (*opcodes(table), "other"))
    groups = {"waste": WASTE, "usage": Usage._fields, "bindings": BINDINGS, "hashes": HASHES}
    groups |= {"cost": COST, "interface": INTERFACE}
    return groups.get(name, (name,))


@cache
def catalogue() -> dict[str, str]:
    """Every column that a scan can have, by its name in lower case. `has_constant` stands for one for each number."""
    names = (*STANDARD, *TOTALS, *(column for name in GROUPS for column in group(name)), constants.FUNCTION)
    return {name.lower(): name for name in names}


def expand(requests: Iterable[str]) -> list[str]:
    """The columns that some names of groups and of single columns stand for."""
    names: list[str] = []
    for request in requests:
        if request in GROUPS:
            names += group(request)
        elif request.lower() in catalogue() and request.lower() != constants.FUNCTION:
            names.append(catalogue()[request.lower()])
        else:
            raise UsageError(no_such_column(request, {*GROUPS, *catalogue().values()} - {constants.FUNCTION}))
    return names


def no_such_column(name: str, known: Iterable[str], advice: str = "") -> str:
    """The message for an unknown column. For a gate, it suggests names on the side that was typed, or else `new.`."""
    known = list(known)
    side, dot, bare = name.rpartition(".")
    prefix = f"{side}." if f"{side}.insts" in known else "new."
    bare_names = [column.removeprefix(prefix) for column in known if column.startswith(prefix) or "." not in column]
    if bare.lower() in catalogue() and catalogue()[bare.lower()] not in bare_names:  # it is not misspelt
        return f"there is no column {name!r}{advice or ' here'}"
    found = [near if near in known and not dot else prefix + near for near in nearest(bare, bare_names)]
    hint = did_you_mean([near if near in known else near.removeprefix(prefix) for near in found])
    return f"there is no column {name!r}{hint + advice or '; docs/scan.md lists the columns'}"


def how_to_scan(missing: Iterable[str]) -> str:
    groups = ",".join(name for name in GROUPS if not set(missing).isdisjoint(group(name)))
    return f"scan the shaders again with --columns {groups}" if groups else "that needs the shaders themselves"


def stored(names: Iterable[str]) -> tuple[str, ...]:
    """The same columns once each, with every total as the counters that it adds up."""
    return tuple(dict.fromkeys(part for name in names for part in TOTALS.get(name, (name,))))


def nulls(name: str, length: int) -> Column:
    return np.full(length, _NULLS[kind(name)], kind(name))


def from_values(name: str, values: Sequence[object]) -> Column:
    return of_kind(kind(name), values)


def of_kind(kind: np.dtype[Any], values: Sequence[object]) -> Column:
    """The reverse of `to_values`."""
    null = _NULLS.get(kind)  # numpy makes NaN of None in a figure
    return np.array([null if value is None else value for value in values], kind)


def text_column(texts: Sequence[str | None], slashes: bool = False) -> Column:
    """A column of `storable` names. With `slashes`, as in `name` and `member`, a backslash becomes a slash."""
    joined = "".join(filter(None, texts))
    if "" in texts or not joined.isprintable() or (slashes and "\\" in joined):
        texts = [storable(text.replace("\\", "/") if slashes else text) if text else None for text in texts]
    return np.fromiter(texts, TEXT, len(texts))


def to_values(column: Column) -> list[Any]:
    """Python's int, float, str or None for each row. A figure that is whole is an int."""
    if column.dtype == FIGURE:
        return [None if x != x else int(x) if x.is_integer() and abs(x) < _EXACT else x for x in column.tolist()]
    if column.dtype == HASH:
        return [value.decode() or None for value in column.tolist()]
    if column.dtype != TEXT and (column < 0).any():
        return [None if value < 0 else value for value in column.tolist()]
    values: list[Any] = column.tolist()
    return values


def numbered(values: Iterable[object]) -> Column:
    """For each value, the position at which it first occurs."""
    first: dict[object, int] = {}
    return np.fromiter(map(first.setdefault, values, count()), np.int64)


def hash_numbers(hashes: Column) -> Column:
    """A uint64 for each hash, to compare and sort by. Null gives 0."""
    return np.frombuffer(bytes.fromhex(hashes.tobytes().replace(b"\0", b"0").decode()), np.uint64)


def narrowed(column: Column) -> Column:
    """Numbers in the smallest type that holds them: most counters need one byte."""
    return column.astype(np.min_scalar_type(-1 - int(column.max(initial=0)))) if column.dtype.kind == "i" else column


def has_register(listed: object, register: object) -> bool | None:
    """Whether a list covers a register, or None if either is not one. LIKE would find u3 in u30."""
    wanted = _SPAN.fullmatch(re.sub("^cb", "b", str(register).lower().replace(" ", "")))  # listings print cb0
    if listed is None or not wanted or wanted[3]:
        return None
    for span in filter(None, map(_SPAN.fullmatch, str(listed).split())):
        last = span[4] or "inf" if span[3] else span[2]
        if (span[1], span[5]) == (wanted[1], wanted[5]) and int(span[2]) <= int(wanted[2]) <= float(last):
            return True
    return False


def storable(text: str) -> str:
    """Text that every format and data frame can hold: a byte that was not UTF-8 becomes U+FFFD and its hex digits."""
    if text.isprintable():
        return text
    # In a locale that is not UTF-8, good UTF-8 in a file's name arrives as single bytes too.
    return _UNSTORABLE.sub(_spell, _BYTES.sub(lambda run: decode(encode(run[0])), text))


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\ufffd{code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else code:02x}"
