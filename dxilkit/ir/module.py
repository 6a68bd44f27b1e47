"""A read-only module. Its parts are views of the decoder's tables, made on demand and only once."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from dxilkit.data.operations import opcodes
from dxilkit.errors import Origin, UsageError
from dxilkit.ir.attributes import Attributes, read_attribute_lists
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import BlockId, MetadataCode, ModuleCode, ValueKind
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Argument, Function, Instruction, MetadataArgument
from dxilkit.ir.metadata import Location, Metadata, Node, read_metadata, unpack
from dxilkit.ir.records import Records
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.types import Type, spell_types
from dxilkit.ir.values import Alias, Comdat, Value, Variable
from dxilkit.native import NONE, Buffer
from dxilkit.text import did_you_mean, nearest

_VIEWS: dict[int, type[Value]] = {
    ValueKind.VARIABLE: Variable,
    ValueKind.FUNCTION: Function,
    ValueKind.ALIAS: Alias,
    ValueKind.ARGUMENT: Argument,
}
_SELECTIONS = {2: "exactmatch", 3: "largest", 4: "noduplicates", 5: "samesize"}


class Module(Records):
    """An LLVM module. A fault in the file raises a FormatError from the property that meets it."""

    def __init__(self, bitcode: Buffer, origin: Origin, part: str | None = None, *, bodies: bool = True) -> None:
        super().__init__(bitcode, origin, part, bodies=bodies)
        self._types: dict[int, Type] = {}
        self._values: dict[int, Value] = {}
        self._instructions: dict[int, Instruction] = {}
        self._metadata: dict[int, Metadata] = {}
        self._locations: dict[int, Location | None] = {NONE: None}
        # `Shader.module` sets these: the printer is built on the views, and debug information lies beside the module.
        self.spell: Callable[[Any], str] = repr
        self.locate: Callable[[int], Location | None] = lambda row: None

    @cached
    def variables(self) -> tuple[Variable, ...]:
        return self._globals(ValueKind.VARIABLE)

    @cached
    def functions(self) -> tuple[Function, ...]:
        return self._globals(ValueKind.FUNCTION)

    @cached
    def aliases(self) -> tuple[Alias, ...]:
        return self._globals(ValueKind.ALIAS)

    @cached
    def definitions(self) -> tuple[Function, ...]:
        """The function of each row of `tables.bodies`."""
        return tuple(value for value in map(self.value, self.body_rows) if isinstance(value, Function))

    @cached
    def types(self) -> tuple[Type, ...]:
        return tuple(map(self.type, range(len(self.tables.types))))

    def function(self, name: str) -> Function | None:
        return self._functions_by_name.get(name)

    def instructions(self) -> Iterator[Instruction]:
        return map(self.instruction, range(len(self.tables.instructions)))

    def calls(self, *operations: int | str) -> list[Instruction]:
        """The dx.op calls of these operations, given by opcode or by name, or all of them."""
        column = self.tables.instructions["operation"]
        wanted = [_opcode(one) if isinstance(one, str) else one for one in operations]
        chosen = np.isin(column, wanted) if operations else column != NONE
        return list(map(self.instruction, chosen.nonzero()[0].tolist()))

    def data(self, name: str) -> tuple[Any, ...]:
        """Named metadata as nested tuples of int (zero-extended), float, str and None; `()` if there is none.

        Other values, and debug information nodes, stay as their views.
        """
        return unpack(self, self._named_rows(name))

    @cached
    def named_metadata(self) -> dict[str, tuple[Node, ...]]:
        return {name: tuple(map(self._node_at, self._named_rows(name))) for name in self._named_records}

    @property
    def triple(self) -> str:
        return self._string(ModuleCode.TRIPLE)

    @property
    def data_layout(self) -> str:
        return self._string(ModuleCode.DATALAYOUT)

    @property
    def assembly(self) -> str:
        return self._string(ModuleCode.ASM)

    def __str__(self) -> str:
        return self.spell(self)

    # From a row of a table to its view.

    def type(self, row: int) -> Type:
        view = self._types.get(row)
        if view is None:
            view = self._types[row] = Type(self, row)
        return view

    def value(self, row: int, nesting: int = 0) -> Value:
        """The view of a value, or of any entry of `tables.operands`. `nesting` counts the constants around this one."""
        view = self._values.get(row)
        if view is None:
            kind = self.value_columns.kind[row] if row >= 0 else None
            if kind is None:
                view = MetadataArgument(self, self.metadata(~row))
            elif kind == ValueKind.INSTRUCTION:
                view = self.instruction(self.value_columns.source[row])
            elif kind == ValueKind.CONSTANT:
                view = Constant(self, row, nesting)
            else:
                view = _VIEWS[kind](self, row)
            self._values[row] = view
        return view

    def instruction(self, row: int) -> Instruction:
        view = self._instructions.get(row)
        if view is None:
            view = self._instructions[row] = Instruction(self, row)
        return view

    def metadata(self, row: int) -> Metadata:
        view = self._metadata.get(row)
        if view is None:
            view = self._metadata[row] = read_metadata(self, row)
        return view

    # What the views ask of their module.

    def node(self, number: int, record: int) -> Node:
        return self._node_at(self._node_row(number, record))

    def location(self, record: int) -> Location | None:
        if record not in self._locations:
            self._locations[record] = self._read_location(record)
        return self._locations[record]

    def _read_location(self, record: int) -> Location | None:
        line, column, scope, inlined_at, *_ = self.record(record, at_least=4)
        if not scope:
            return None
        caller = self.node(inlined_at - 1, record) if inlined_at else None
        return Location(line, column if column < 1 << 16 else 0, self.node(scope - 1, record), caller)

    def attributes(self, number: int) -> Attributes:
        # LLVM reads a number past the last list as no attributes.
        return self._attribute_lists[number - 1] if 0 < number <= len(self._attribute_lists) else Attributes({})

    def owner(self, row: int) -> Function:
        """The function that an argument, a local constant or a result belongs to."""
        return self.definitions[bisect_right(self.body_columns.first_value, row) - 1]

    def simple_type(self, kind: str) -> Type:
        if kind not in self._types_by_kind:
            raise self.error(f"the module uses the {kind} type but does not list it")
        return self._types_by_kind[kind]

    @cached
    def type_texts(self) -> list[str]:
        return spell_types(self, {}, TextLimit(self))

    @cached
    def body_rows(self) -> dict[int, int]:
        """The row in `tables.bodies` of each function that has one, by its value."""
        return {value: body for body, value in enumerate(self.body_columns.value)}

    @cached
    def metadata_kinds(self) -> dict[int, str]:
        records = self.select(BlockId.METADATA, MetadataCode.KIND)
        return {self.record(record, at_least=2)[0]: self.text(record, 1) for record in records}

    @cached
    def sections(self) -> list[str]:
        return list(map(self.text, self.select(BlockId.MODULE, ModuleCode.SECTIONNAME)))

    @cached
    def collectors(self) -> list[str]:
        return list(map(self.text, self.select(BlockId.MODULE, ModuleCode.GCNAME)))

    @cached
    def comdats(self) -> list[Comdat]:
        records = self.select(BlockId.MODULE, ModuleCode.COMDAT)
        return [Comdat(self.text(row, 2), _SELECTIONS.get(self.record(row, at_least=2)[0], "any")) for row in records]

    @cached
    def _attribute_lists(self) -> list[Attributes]:
        return read_attribute_lists(self)

    @cached
    def _types_by_kind(self) -> dict[str, Type]:
        return {type_.kind: type_ for type_ in self.types}

    @cached
    def _functions_by_name(self) -> dict[str | None, Function]:
        return {function.name: function for function in self.functions}

    @cached
    def _named_records(self) -> dict[str, list[int]]:
        """Each name's lists of nodes. A list is the record after its name."""
        found: dict[str, list[int]] = {}
        codes = self.record_columns.code
        for record in self.select(BlockId.METADATA, MetadataCode.NAME):
            if record + 1 == len(codes) or codes[record + 1] != MetadataCode.NAMED_NODE:
                raise self.error("a metadata name is not followed by its nodes", record)
            found.setdefault(self.text(record), []).append(record + 1)
        return found

    def _named_rows(self, name: str) -> list[int]:
        records = self._named_records.get(name, ())
        return [self._node_row(number, record) for record in records for number in self.record(record)]

    def _node_row(self, number: int, record: int) -> int:
        row = self.metadata_row(number, record)
        if self.record_columns.code[self.metadata_records[row]] in (MetadataCode.STRING, MetadataCode.VALUE):
            raise self.error(f"metadata {number} is not a node", record)
        return row

    def _node_at(self, row: int) -> Node:
        return cast(Node, self.metadata(row))

    def _globals(self, kind: int) -> tuple[Any, ...]:
        kinds = self.tables.values["kind"][: self.tables.module_values]
        return tuple(map(self.value, (kinds == kind).nonzero()[0].tolist()))

    def _string(self, code: int) -> str:
        records = self.select(BlockId.MODULE, code)
        return self.text(records[-1]) if records else ""


def _opcode(name: str) -> int:
    for known, opcode in opcodes("dxil").items():
        if known.lower() == name.lower():
            return opcode
    raise UsageError(f"there is no DXIL operation {name!r}{did_you_mean(nearest(name, opcodes('dxil')))}")
