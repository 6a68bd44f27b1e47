"""The storage that RDAT and PDBI share: strings, index arrays, raw bytes and tables of records that refer to them."""

from collections.abc import Callable, Iterator
from typing import Any

from construct import ExprAdapter, Int32ul, Padding, Pointer, Switch, Tell, this

from dxilkit import limits
from dxilkit.container.enums import UNSET
from dxilkit.container.part import ExpansionLimit, Part
from dxilkit.container.schema import Record, Table, expected, words

_SECTION = Record("a section's header", *words("type", "size"), "start" / Tell)
_LISTED_SECTION = Record("a section's offset", "offset" / Int32ul, "header" / Pointer(this.offset, _SECTION))
_STORAGE = Record(  # RuntimeDataHeader in DxilRuntimeReflection.h
    "the header",
    "version" / expected("version 16 or later", Int32ul, range(16, 1 << 32)),
    "count" / Int32ul,
    "sections" / Table("the section table", this.count, _LISTED_SECTION),
)
_TABLE_HEADER = 8  # a count and a stride
_STRINGS, _INDICES, _RAW_BYTES = 1, 2, 5


class Tables:
    """The sections of an RDAT or PDBI part. A reference of all ones is null. Unknown sections are passed over."""

    def __init__(self, part: Part) -> None:
        self._part, self._expansion = part, ExpansionLimit(part)
        self._spans: dict[int, tuple[int, int]] = {}
        self._sections: dict[int, Part] = {}
        for section in (listed.header for listed in part.parse(_STORAGE).sections):
            part.require(section.start, section.size, f"section {section.type}")
            self._spans[section.type] = section.start, section.size

    def __iter__(self) -> Iterator[int]:
        """The sections' types, in file order."""
        return iter(self._spans)

    def __contains__(self, table: int) -> bool:
        return table in self._spans

    def count(self, table: int) -> int:
        return self.section(table).words("a table's header", 0, 2)[0] if table in self else 0

    def record(self, table: int, index: int, schema: Record) -> Any:
        section = self.section(table)
        _, stride = section.words(f"table {table}", 0, 2)
        self.require(table, index)
        self._expansion.spend(4)
        return section.parse(schema, _TABLE_HEADER + index * stride, stride=stride, tables=self)

    def require(self, table: int, index: int) -> None:
        if index >= (count := self.count(table)):
            raise self.section(table).error(f"a reference to record {index} of table {table}, which has {count}")

    def records(self, table: int, schema: Record) -> tuple[Any, ...]:
        return tuple(self.record(table, index, schema) for index in range(self.count(table)))

    def indices(self, start: int) -> tuple[int, ...]:
        if start == UNSET:
            return ()
        section = self.section(_INDICES)
        count = section.word("an index array", 4 * start)
        section.require(4 * start + 4, 4 * count, "an index array")
        self._expansion.spend(count)
        return section.words("an index array", 4 * start + 4, count)

    def string(self, offset: int, longest: int = limits.MAX_NAME_BYTES) -> str:
        found = "" if offset == UNSET else self.section(_STRINGS).string(offset, "a string", longest)
        self._expansion.spend(size=len(found))
        return found

    def strings(self, start: int) -> tuple[str, ...]:
        return tuple(map(self.string, self.indices(start)))

    def raw_bytes(self, offset: int, size: int) -> bytes:
        found = self.section(_RAW_BYTES).slice(offset, size, "a run of bytes").data if size else b""
        self._expansion.spend(size=size)
        return found

    def section(self, kind: int) -> Part:
        if kind not in self._sections:
            self._sections[kind] = self._part.slice(*self._spans.get(kind, (0, 0)), f"section {kind}")
        return self._sections[kind]


def row(what: str, *fields: Any, into: Any = None) -> Record:
    """A table's record. A newer compiler's may be longer."""
    return Record(what, *fields, stored_size=this.stride, into=into)


def reference(follow: Callable[[Tables, Any], object], field: Any = Int32ul) -> Any:
    """A field that refers to something in the tables."""
    return ExprAdapter(field, lambda value, context: follow(context["_params"]["tables"], value), None)


def rows_of(table: int, schema: Record) -> Any:
    """A reference to an index array, whose items are records of `table`."""
    return reference(lambda tables, start: tuple(tables.record(table, at, schema) for at in tables.indices(start)))


def union(name: str, size: int, members: dict[str, Any]) -> tuple[Any, ...]:
    """The fields for a value that the record's `kind` explains. It is None for an unknown kind."""
    return "union_at" / Tell, Padding(size), name / Pointer(this.union_at, Switch(this.kind, members))


STRING, STRINGS = reference(Tables.string), reference(Tables.strings)
