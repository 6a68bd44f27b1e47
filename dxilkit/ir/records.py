"""The decoder's tables, read a cell at a time, and the checks on the numbers that records hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dxilkit import _core
from dxilkit.errors import FormatError, LimitError, Origin
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import ValueKind
from dxilkit.native import NONE, Buffer, Wish, analyse
from dxilkit.text import decode

_Item = TypeVar("_Item")


class Tables(NamedTuple):
    """A module as native code hands it over. `_native/base/rows.pxd` describes the rows."""

    words: NDArray[np.uint64]
    records: NDArray[Any]
    types: NDArray[Any]
    members: NDArray[np.int32]
    values: NDArray[Any]
    metadata: NDArray[np.int32]  # the record of each metadata number
    bodies: NDArray[Any]
    instructions: NDArray[Any]
    operands: NDArray[np.int32]
    module_types: int  # how many types the file lists
    module_values: int
    module_metadata: int


class Columns:
    """A table's columns as memoryviews, which give a Python int several times faster than numpy does."""

    def __init__(self, table: NDArray[Any]) -> None:
        self._table = table

    def __getattr__(self, name: str) -> memoryview:
        vars(self)[name] = column = self._table[name].data
        return column


class Records:
    """The layer under Module, which deals in rows and numbers only."""

    def __init__(self, bitcode: Buffer, origin: Origin, part: str | None = None, *, bodies: bool = True) -> None:
        """Decode some bitcode. Without `bodies`, functions' bodies are skipped and have no rows."""
        self.bitcode, self.origin, self.part = bitcode, origin, part
        wishes: tuple[Wish, ...] = ("counters",) if bodies else ()
        self.decoded = analyse([bitcode], "as_bitcode", "tables", "declarations", *wishes)
        self.decoded.require(origin, part, "decoding")
        (own,), arrays = self.decoded.rows("module"), map(self.decoded.tables.get, Tables._fields[:-3])
        self.tables = tables = Tables._make([*arrays, own.types, own.values, own.metadata])
        self.words, self.operand_rows = tables.words.data, tables.operands.data
        self.metadata_records = tables.metadata.data
        self.record_columns, self.value_columns = Columns(tables.records), Columns(tables.values)
        self.type_columns, self.body_columns = Columns(tables.types), Columns(tables.bodies)
        self.instruction_columns = Columns(tables.instructions)
        self._starts, self._counts = self.record_columns.start, self.record_columns.count

    @property
    def table_bytes(self) -> int:
        return sum(table.nbytes for table in self.tables if isinstance(table, np.ndarray))

    def error(self, reason: str, record: int | None = None) -> FormatError:
        return self.origin.error(reason, self.part, 0 if record is None else self.record_columns.offset[record])

    def limit_error(self, reason: str, record: int | None = None) -> LimitError:
        return LimitError(*self.error(reason, record).args)

    def record(self, row: int, at_least: int = 0) -> list[int]:
        start, count = self._starts[row], self._counts[row]
        if count < at_least:
            raise self.error(f"a record needs {at_least} operands, has {count}", row)
        return self.words[start : start + count].tolist()

    def text(self, row: int, skip: int = 0) -> str:
        """A record's operands, after the first `skip`, as a string."""
        start = self._starts[row]
        return decode(self._characters[start + skip : start + self._counts[row]])

    def name(self, row: int, skip: int) -> str | None:
        return None if row == NONE else self.text(row, skip) or None

    def value_name(self, value: int) -> str | None:
        return self.name(self.value_columns.name[value], 1)

    def select(self, block: int, code: int, body: int = NONE) -> list[int]:
        """The rows of one kind of record: the module's own, or one body's."""
        records, bodies = self.tables.records, self.body_columns
        if body != NONE:
            return _core.select_records(records, bodies.first_record[body], bodies.record_count[body], block, code)
        return _core.select_records(records, 0, bodies.first_record[0] if bodies.value else len(records), block, code)

    def value_row(self, number: int, record: int) -> int:
        """The row of the value that a record names."""
        if number < self.tables.module_values:
            return number
        columns = self.body_columns
        return self._local_row(number, self.tables.module_values, columns.first_value, columns.value_count, record)

    def constant_row(self, number: int, record: int) -> int:
        """The row of the value that a record names, where only a constant or a global will do."""
        row = self.value_row(number, record)
        if row >= self.tables.module_values and self.value_columns.kind[row] != ValueKind.CONSTANT:
            raise self.error(f"value {number} is not a constant", record)
        return row

    def metadata_row(self, number: int, record: int) -> int:
        shared = self.tables.module_metadata
        if number < shared:
            return number
        columns = self.body_columns
        return self._local_row(number, shared, columns.first_metadata, columns.metadata_count, record)

    def numbered(self, items: Sequence[_Item], number: int, what: str) -> _Item | None:
        """An item counted from 1, where 0 means none."""
        if number > len(items):
            raise self.error(f"{what} {number} is named, but there are only {len(items)}")
        return items[number - 1] if number else None

    def user_rows(self, value: int) -> list[int]:
        """The instructions that have this value as an operand, each once and in order."""
        starts, users = self._users
        return list(dict.fromkeys(users[starts[value] : starts[value + 1]]))

    @cached
    def _users(self) -> tuple[memoryview, memoryview]:
        """The user of each operand, sorted by the operand, and where those of each value start."""
        counts, used = self.tables.instructions["operand_count"], self.tables.operands
        users = np.repeat(np.arange(len(counts)), counts)
        order = np.argsort(used, kind="stable")
        return np.searchsorted(used[order], np.arange(len(self.tables.values) + 1)).data, users[order].data

    @cached
    def _characters(self) -> bytes:
        return self.tables.words.astype(np.uint8).tobytes()

    def _local_row(self, number: int, shared: int, first: memoryview, count: memoryview, record: int) -> int:
        body = self.record_columns.body[record]
        total = shared if body == NONE else shared + count[body]
        if number >= total:
            raise self.error(f"a record refers to item {number} of {total}", record)
        return first[body] + number - shared
