"""Metadata: as a graph of nodes, and as plain Python data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from dxilkit import _core, limits
from dxilkit.data.debug_info import NodeLayout, node_layouts
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import MetadataCode
from dxilkit.ir.values import Value, signed
from dxilkit.native import NONE

if TYPE_CHECKING:
    from dxilkit.ir.module import Module

Metadata: TypeAlias = "str | Value | Node"


class Node:
    """A list of strings, values, other nodes and None. Nodes can form cycles."""

    def __init__(self, module: "Module", row: int, record: int) -> None:
        self.module, self.row, self._record = module, row, record

    @property
    def is_distinct(self) -> bool:
        return self.module.record_columns.code[self._record] == MetadataCode.DISTINCT_NODE

    @cached
    def operand_rows(self) -> list[int]:
        """Its operands' rows in the metadata table, with NONE for null."""
        return self._rows(self.module.record(self._record))

    @cached
    def operands(self) -> "tuple[Metadata | None, ...]":
        return tuple([None if row == NONE else self.module.metadata(row) for row in self.operand_rows])

    @property
    def data(self) -> Any:
        """The node as nested tuples: see `Module.data`."""
        return unpack(self.module, [self.row])[0]

    def _rows(self, words: list[int]) -> list[int]:
        """The metadata rows of a record's operands, each of which it holds as its number plus one."""
        return [self.module.metadata_row(word - 1, self._record) for word in words]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.row}>"


class DebugNode(Node):
    """A node of debug information, such as a DISubprogram. `fields` has the names that LLVM prints."""

    def __init__(self, module: "Module", row: int, record: int, layout: NodeLayout) -> None:
        super().__init__(module, row, record)
        self.kind, self.layout = layout.kind, layout

    @property
    def is_distinct(self) -> bool:
        return bool(self.module.record(self._record, at_least=1)[0])

    @cached
    def fields(self) -> dict[str, Any]:
        fields = {name: self._read(mark, self._words[name]) for name, mark in self.layout.marks.items()}
        if self.layout.rest:
            is_numbers = self.kind == "DIExpression"
            fields[self.layout.rest] = tuple(self._rest if is_numbers else self.operands[len(self.layout.operands) :])
        return fields

    @cached
    def operand_rows(self) -> list[int]:
        rest = self._rest if self.layout.rest == "operands" else []
        return self._rows([self._words[name] for name in self.layout.operands] + rest)

    @cached
    def _words(self) -> dict[str, int]:
        has_optional_end = self.kind == "DICompileUnit"
        words = self.module.record(self._record, at_least=1 + len(self.layout.marks) - has_optional_end)
        if self.kind == "DILocation":
            words[3] += 1  # its scope alone cannot be null, and so is not stored plus one
        return dict(zip(self.layout.marks, [*words[1:], 0], strict=False))

    @property
    def _rest(self) -> list[int]:
        return self.module.record(self._record)[1 + len(self.layout.marks) :]

    def _read(self, mark: str, word: int) -> Any:
        if mark in ("^", "$"):
            item = self.module.metadata(self._rows([word])[0]) if word else None
            if mark == "$" and not isinstance(item, str | None):
                raise self.module.error(f"a name in a {self.kind} is not a string", self._record)
            return item
        if mark == "~":
            return ~(word >> 1) if word & 1 else word >> 1
        return signed(word, 64) if mark == "-" else word


class Location(NamedTuple):
    line: int
    column: int
    scope: Node
    inlined_at: Node | None

    @property
    def file(self) -> str | None:
        """The source file's name, as the debug information spells it."""
        file = self.scope.fields.get("file") if isinstance(self.scope, DebugNode) else None
        return file.fields.get("filename") if isinstance(file, DebugNode) else None


def read_metadata(module: "Module", row: int) -> Metadata:
    record = module.metadata_records[row]
    code = module.record_columns.code[record]
    if code == MetadataCode.STRING:
        return module.text(record)
    if code == MetadataCode.VALUE:
        return module.value(module.value_row(module.record(record, at_least=2)[1], record))  # [type, value]
    if code in (MetadataCode.NODE, MetadataCode.DISTINCT_NODE):
        return Node(module, row, record)
    if layout := node_layouts().get(code):
        return DebugNode(module, row, record, layout)
    raise module.error(f"metadata of code {code} is not from LLVM 3.7", record)


def unpack(module: "Module", rows: Sequence[int]) -> tuple[Any, ...]:
    """These rows of the metadata table as nested tuples: see `Module.data`."""
    return _core.unpack_metadata(module, rows, limits)
