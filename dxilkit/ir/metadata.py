"""Metadata: as a graph of nodes, and as plain Python data."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from dxilkit.ir import limits
from dxilkit.ir.codes import MetadataCode
from dxilkit.ir.debug_layouts import Layout, layout
from dxilkit.ir.tables import NONE
from dxilkit.ir.values import Value, signed

if TYPE_CHECKING:
    from dxilkit.ir.module import Module

Metadata: TypeAlias = "str | Value | Node"
_TUPLES = (MetadataCode.NODE, MetadataCode.DISTINCT_NODE)
_UNREAD = object()


class Node:
    """A list of strings, values, other nodes and None. Nodes can form cycles."""

    def __init__(self, module: "Module", row: int, record: int) -> None:
        self.module, self.row, self._record = module, row, record

    @property
    def is_distinct(self) -> bool:
        return self.module.record_columns.code[self._record] == MetadataCode.DISTINCT_NODE

    @cached_property
    def operands(self) -> "tuple[Metadata | None, ...]":
        return tuple(map(self._optional, self.module.record(self._record)))

    @property
    def data(self) -> Any:
        """The node as nested tuples: see `Module.data`."""
        return Unpacker(self.module).item(self.row, 0)

    def _optional(self, number: int) -> "Metadata | None":
        return self.module.metadata(self.module.metadata_row(number - 1, self._record)) if number else None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.row}>"


class DebugNode(Node):
    """A node of debug information, such as a DISubprogram. `fields` has the names that LLVM prints."""

    def __init__(self, module: "Module", row: int, record: int, layout: Layout) -> None:
        super().__init__(module, row, record)
        self.kind, self.layout = layout.kind, layout

    @property
    def is_distinct(self) -> bool:
        return bool(self.module.record(self._record, at_least=1)[0])

    @cached_property
    def fields(self) -> dict[str, Any]:
        marks = self.layout.fields
        has_optional_end = marks[-1][0] == "*" or self.kind == "DICompileUnit"
        words = self.module.record(self._record, at_least=len(marks) + 1 - has_optional_end)[1:]
        if self.kind == "DILocation":
            words[2] += 1  # its scope alone cannot be null, and so is not stored plus one
        pairs = zip(marks, [*words, 0], strict=False)
        fields: dict[str, Any] = {name: self._read(mark, word) for (mark, name), word in pairs}
        if marks[-1][0] == "*":
            rest = words[len(marks) - 1 :]
            fields[marks[-1][1]] = tuple(rest if self.kind == "DIExpression" else map(self._optional, rest))
        return fields

    @cached_property
    def operands(self) -> "tuple[Metadata | None, ...]":
        return (*(self.fields[name] for name in self.layout.operands), *self.fields.get("operands", ()))

    def _read(self, mark: str, word: int) -> "int | Metadata | None":
        if mark in ("^", "$"):
            item = self._optional(word)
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


def read_metadata(module: "Module", row: int) -> Metadata:
    record = module.metadata_records[row]
    code = module.record_columns.code[record]
    if code == MetadataCode.STRING:
        return module.text(record)
    if code == MetadataCode.VALUE:
        return module.value(_wrapped_row(module, record))
    if code in _TUPLES:
        return Node(module, row, record)
    if known := layout(code):
        return DebugNode(module, row, record, known)
    raise module.error(f"metadata of code {code} is not from LLVM 3.7", record)


class Unpacker:
    """Turns nodes into nested tuples straight from the tables. Reflection spends most of its time here."""

    def __init__(self, module: "Module") -> None:
        self._module = module
        self._records, self._codes = module.metadata_records, module.record_columns.code
        self._leaves: dict[int, Any] = {0: None}  # by operand: the module's metadata number plus one
        self._room = limits.MAX_METADATA_ITEMS

    def item(self, row: int, depth: int) -> Any:
        module, record = self._module, self._records[row]
        code = self._codes[record]
        if code in _TUPLES:
            return self._tuple(record, depth + 1)
        if code == MetadataCode.VALUE and module.value_columns.is_integer[value := _wrapped_row(module, record)]:
            leaf: object = module.value_columns.bits[value]
        else:
            leaf = module.metadata(row)
            if isinstance(leaf, Value) and leaf.real is not None:
                leaf = leaf.real
        if row < module.tables.module_metadata:
            self._leaves[row + 1] = leaf
        return leaf

    def _tuple(self, record: int, depth: int) -> tuple[Any, ...]:
        module, known = self._module, self._leaves.get
        numbers = module.record(record)
        self._room -= len(numbers)
        if depth > limits.MAX_METADATA_DEPTH:
            reason = f"metadata contains itself, or nests more than {limits.MAX_METADATA_DEPTH} deep"
            raise module.limit_error(reason, record)
        if self._room < 0:
            raise module.limit_error(f"metadata unpacks to more than {limits.MAX_METADATA_ITEMS} items", record)
        items = []
        for number in numbers:
            item = known(number, _UNREAD)
            items.append(self.item(module.metadata_row(number - 1, record), depth) if item is _UNREAD else item)
        return tuple(items)


def _wrapped_row(module: "Module", record: int) -> int:
    number = module.record(record, 2)[1]
    is_local = module.record_columns.body[record] != NONE
    return module.value_row(number, record) if is_local else module.constant_row(number, record)
