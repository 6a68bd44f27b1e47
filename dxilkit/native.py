"""The Python face of the native counting path."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dxilkit import _core, limits
from dxilkit.counters import COUNTER_NAMES, Counters
from dxilkit.data.operations import operations
from dxilkit.errors import FormatError, LimitError, Origin, UnsupportedError
from dxilkit.histogram import Histogram

Buffer: TypeAlias = bytes | bytearray | memoryview
Fault: TypeAlias = tuple[str, str | None, int, bool]

# Raise this with any change that can alter a shader's row: stored scan caches are then rebuilt.
RULES_VERSION = 1

FORMATS = (None, "dxil", "dxbc")
_COUNTERS = [(name, "<i8") for name in COUNTER_NAMES]
# size: the length that the container or program header gives    format: indexes FORMATS, so 0 means no code
# stage, major, minor: from the program's header, or -1 if it has none
# code_start, code_size: the part that was counted    debug_bytes, reflection_bytes: what stripping would save
TALLY = np.dtype(
    _COUNTERS
    + [(name, "<i8") for name in ("size", "code_start", "code_size", "debug_bytes", "reflection_bytes")]
    + [(name, "<i4") for name in ("format", "stage", "major", "minor")]
)
_COUNT = np.dtype([*_COUNTERS, ("ok", "?")], align=True)
_BATCH = 1024

UNREAD = -1


class Profile(NamedTuple):
    """All that one counting pass learns about a program."""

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
    if isinstance(buffers, str | Buffer):
        raise TypeError("count takes a sequence of buffers; put a single one in a list")
    pending, batches = iter(buffers), [np.empty((0, len(COUNTER_NAMES) + 1), np.int64)]
    while batch := list(islice(pending, _BATCH)):
        rows, faults = tally(batch)
        ok = rows["format"] != 0
        ok[list(faults)] = False
        if strict and not ok.all():
            index = int(ok.argmin())
            raise _refusal(faults.get(index), Origin(f"<buffer {(len(batches) - 1) * _BATCH + index}>"))
        counter_matrix(rows)[~ok] = -1
        batches.append(np.column_stack([counter_matrix(rows), ok]))
    return np.concatenate(batches).view(_COUNT)[:, 0]  # numpy copies plain integers far faster than records


def counter_matrix(rows: NDArray[Any]) -> NDArray[np.int64]:
    """The counters of some rows as a view with 24 columns."""
    return rows.view(np.int64).reshape(len(rows), rows.itemsize // 8)[:, : len(COUNTER_NAMES)]


def tally(buffers: Sequence[Buffer]) -> tuple[NDArray[Any], dict[int, Fault]]:
    """A TALLY row for each buffer, and the fault of each that is damaged, whose counters then mean nothing."""
    rows = np.empty(len(buffers), TALLY)
    return rows, _core.tally(decoder_setup(), buffers, rows.view(np.uint8))


def tally_spans(
    arena: Buffer, starts: NDArray[np.int64], sizes: NDArray[np.int64]
) -> tuple[NDArray[Any], dict[int, Fault]]:
    """`tally` for spans of one buffer, with no Python object for each."""
    rows = np.empty(len(starts), TALLY)
    starts, sizes = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(sizes, np.int64)
    return rows, _core.tally_spans(decoder_setup(), arena, starts, sizes, rows.view(np.uint8))


def read_files(paths: Sequence[str], arena: bytearray, largest: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Read regular files into `arena` without the GIL, in three system calls each, and give their starts and sizes.

    A file that cannot be read, or has `largest` bytes or more, gets the size UNREAD. Reading stops, and the arrays
    are shorter than `paths`, once the arena has less than `largest` bytes left.
    """
    starts, sizes = np.empty((2, len(paths)), np.int64)
    done = _core.read_files(paths, arena, largest, starts, sizes)
    return starts[:done], sizes[:done]


def profile(data: Buffer, origin: Origin) -> Profile | None:
    """Counters, histograms and each function's counters, or None for a container that holds no code."""
    row = np.empty(1, TALLY)
    fault, histograms, functions = _core.profile(decoder_setup(), data, row.view(np.uint8))
    if fault is not None:
        raise native_error(fault, origin)
    if not row["format"][0]:
        return None
    per_function = np.frombuffer(functions, np.int64).reshape(-1, 1 + len(COUNTER_NAMES)).tolist()
    return Profile(
        Counters(counter_matrix(row)[0].tolist()),
        Histogram("llvm", histograms["llvm"]),
        Histogram("dxil", histograms["dxil"]),
        Histogram("sm4", histograms["sm4"]),
        {value: Counters(counters) for value, *counters in per_function},
    )


def native_error(fault: Fault, origin: Origin, part: str | None = None) -> FormatError:
    reason, found_in, offset, past_limit = fault
    return (LimitError if past_limit else FormatError)(reason, str(origin), found_in or part, origin.offset + offset)


@cache
def decoder_setup() -> _core.Setup:
    feeds = (
        [(row.opcode, COUNTER_NAMES.index(name)) for row in operations(table).values() for name in row.counters]
        for table in ("llvm", "dxil", "sm4")
    )
    return _core.Setup(vars(limits), *feeds)


def _refusal(fault: Fault | None, origin: Origin) -> Exception:
    return native_error(fault, origin) if fault else UnsupportedError("the container holds no code", str(origin))
