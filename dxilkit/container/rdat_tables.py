"""The storage that RDAT and PDBI share: strings, index arrays, raw bytes and tables of records that refer to them."""

from typing import Any

from construct import Int32ul

from dxilkit import limits
from dxilkit.container.enums import UNSET
from dxilkit.container.layout import Layout, newest_within
from dxilkit.container.part import ExpansionLimit, Part
from dxilkit.errors import FormatError

_HEADER = Layout("version" / Int32ul, "section_count" / Int32ul)  # RuntimeDataHeader in DxilRuntimeReflection.h
_SECTION = Layout("type" / Int32ul, "size" / Int32ul)
_TABLE = Layout("count" / Int32ul, "stride" / Int32ul)
_FIRST_VERSION = 0x10
_STRINGS, _INDICES, _RAW_BYTES = 1, 2, 5


class Tables:
    """A reference of all ones is null. Sections of unknown types are passed over."""

    def __init__(self, part: Part) -> None:
        header = part.record(_HEADER, "the header")
        if header.version < _FIRST_VERSION:
            raise part.error(f"expected version {_FIRST_VERSION:#x} or later, found {header.version:#x}")
        self._part, self._budget = part, ExpansionLimit(part)
        self._budget.spend(header.section_count)
        self._spans: dict[int, tuple[int, int]] = {}
        self._sections: dict[int, Part] = {}
        for at in part.words("the section table", _HEADER.size, header.section_count):
            section = part.record(_SECTION, "a section's header", at)
            part.require(at + _SECTION.size, section.size, f"section {section.type}")
            self._spans[section.type] = at + _SECTION.size, section.size

    def __contains__(self, table: int) -> bool:
        return table in self._spans

    def count(self, table: int) -> int:
        return int(self._section(table).record(_TABLE, "a table's header").count) if table in self else 0

    def record(self, table: int, index: int, *versions: Layout) -> Any:
        """One record, in the newest of these layouts that the table's stride allows."""
        section = self._section(table)
        header = section.record(_TABLE, f"table {table}")
        if index >= header.count:
            raise self._dangling(table, index, header.count)
        self._budget.spend(4)
        layout, at = newest_within(header.stride, versions), _TABLE.size + index * header.stride
        return section.records(layout, f"table {table}", at, 1, header.stride)[0]

    def records(self, table: int, *versions: Layout) -> list[Any]:
        return [self.record(table, index, *versions) for index in range(self.count(table))]

    def indices(self, start: int) -> tuple[int, ...]:
        if start == UNSET:
            return ()
        section = self._section(_INDICES)
        count = section.word("an index array", 4 * start)
        section.require(4 * start + 4, 4 * count, "an index array")
        self._budget.spend(count)
        return section.words("an index array", 4 * start + 4, count)

    def references(self, table: int, start: int) -> tuple[int, ...]:
        """An index array whose every item is a record of `table`."""
        indices, count = self.indices(start), self.count(table)
        if indices and max(indices) >= count:
            raise self._dangling(table, max(indices), count)
        return indices

    def dimensions(self, start: int) -> tuple[int, ...]:
        """X, Y and Z, of which trailing ones may be left out."""
        return (*self.indices(start), 1, 1, 1)[:3]

    def string(self, offset: int, longest: int = limits.MAX_NAME_BYTES) -> str:
        found = "" if offset == UNSET else self._section(_STRINGS).string(offset, "a string", longest)
        self._budget.spend(size=len(found))
        return found

    def strings(self, start: int) -> tuple[str, ...]:
        return tuple(map(self.string, self.indices(start)))

    def raw_bytes(self, offset: int, size: int) -> bytes:
        found = self._section(_RAW_BYTES).slice(offset, size, "a run of bytes").data if size else b""
        self._budget.spend(size=size)
        return found

    def _dangling(self, table: int, index: int, count: int) -> FormatError:
        return self._section(table).error(f"a reference to record {index} of table {table}, which has {count}")

    def _section(self, kind: int) -> Part:
        if kind not in self._sections:
            self._sections[kind] = self._part.slice(*self._spans.get(kind, (0, 0)), f"section {kind}")
        return self._sections[kind]
