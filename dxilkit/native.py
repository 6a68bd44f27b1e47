"""The one native call, which every answer comes from. `_native/base/rows.pxd` says what its tables hold."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dxilkit import _core, limits
from dxilkit.counters import COUNTER_NAMES
from dxilkit.data.flags import FLAGS
from dxilkit.data.operations import operations, system_values
from dxilkit.errors import FormatError, InputError, LimitError, Origin
from dxilkit.stages import PROFILES, STAGES
from dxilkit.usage import USAGE_BITS

Buffer: TypeAlias = bytes | bytearray | memoryview
# The fields of `Wanted`, in _native/passes/analysis.pxd.
Wish: TypeAlias = Literal[
    "counters", "opcodes", "hashes", "digest_status", "registers", "target", "tables", "declarations", "usage",
    "access", "ranges", "signatures", "requirements", "functions", "cost", "charges", "constants", "interface",
    "as_bitcode", "as_tokens", "no_shortcuts",
]  # fmt: skip
Step: TypeAlias = Literal[
    "counting", "decoding", "target", "validator", "resources", "entries", "cost", "constants", "code"
]

# Raise this with any change that can alter a shader's row: stored scan caches are then rebuilt.
RULES_VERSION = 3

NONE = UNREAD = -1
FORMATS = (None, "dxil", "dxbc")
DIGEST_STATUSES = (None, "valid", "unsigned", "bypass", "wrong")
OPCODE_TABLES = ("llvm", "dxil", "sm4")


class Fault(NamedTuple):
    """What stopped one step for one input. Steps that do not build on that one still have their rows."""

    shader: int  # its position in the batch
    step: Step
    reason: str
    part: str | None
    offset: int
    past_limit: bool
    lacks_memory: bool

    def error(self, origin: Origin, part: str | None = None) -> InputError:
        kind = InputError if self.lacks_memory else LimitError if self.past_limit else FormatError
        return kind(self.reason, str(origin), self.part or part, origin.offset + self.offset)


class Batch(NamedTuple):
    """The results of one native call. Tables behind scan columns cover every input; the rest need a batch of one."""

    tables: dict[str, NDArray[Any]]
    faults: list[Fault]

    def rows(self, table: str, start: int = 0, end: int | None = None) -> list[Any]:
        """Some rows of a table, as named tuples."""
        rows = self.tables[table]
        return list(map(tuple.__new__, repeat(_row_type(rows.dtype.names)), rows[start:end].tolist()))

    def require(self, origin: Origin, part: str | None, *steps: Step) -> None:
        """Raise the first fault in any of these steps."""
        for fault in self.faults:
            if fault.step in steps:
                raise fault.error(origin, part)


def analyse(buffers: Iterable[Buffer], *wishes: Wish) -> Batch:
    """Work out what is asked for, and no more, for containers or bare bitcode. The GIL is released meanwhile."""
    tables, faults = _core.analyse(decoder_setup(), buffers, defaultdict(bool, dict.fromkeys(wishes, True)))
    return Batch(tables, list(map(Fault._make, faults)))


def read_files(paths: Sequence[str], arena: Buffer, largest: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Read regular files into `arena` without the GIL, in three system calls each, and give their starts and sizes.

    A file that cannot be read, or has `largest` bytes or more, gets the size UNREAD. Reading stops, and the arrays
    are shorter than `paths`, once the arena has less than `largest` bytes left.
    """
    starts, sizes = np.empty((2, len(paths)), np.int64)
    done = _core.read_files(paths, arena, largest, starts, sizes)
    return starts[:done], sizes[:done]


@cache
def decoder_setup() -> _core.Setup:
    caps = {name.removeprefix("MAX_").lower(): value for name, value in vars(limits).items()}
    tables = {table: operations(table).values() for table in (*OPCODE_TABLES, "machine")}
    return _core.Setup(caps, tables, COUNTER_NAMES, USAGE_BITS, FLAGS, STAGES, PROFILES, system_values())


@cache
def _row_type(fields: tuple[str, ...]) -> Any:
    return namedtuple("Row", fields)
