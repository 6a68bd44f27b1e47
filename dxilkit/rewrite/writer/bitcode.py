"""From an editable module to LLVM 3.7 bitcode."""

from collections.abc import Iterable, Mapping

from dxilkit.ir.codes import BlockId, ConstantCode, MetadataCode, ModuleCode, SymbolCode, TypeCode, UseListCode
from dxilkit.ir.references import LOCATION
from dxilkit.rewrite.writer.bitstream import BitWriter
from dxilkit.rewrite.writer.draft import NO_TYPE, Block, Draft, Function, Instruction, Metadata, Type, Value
from dxilkit.rewrite.writer.instructions import InstructionEncoder
from dxilkit.rewrite.writer.numbering import Numbering, is_local
from dxilkit.text import encode

_RELATIVE_OPERANDS = 1  # the module's version
_DECLARE_BLOCKS, _SAME_LOCATION = 1, 33


def write_bitcode(draft: Draft) -> bytes:
    writer = _Writer(draft)
    try:
        writer.write_module()
    except KeyError:
        raise draft.error("the module uses a value outside the code that defines it") from None
    return bytes(writer.stream.data)


class _Writer:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.stream, self.numbering = draft, BitWriter(), Numbering(draft)
        self.numbers = self.numbering.numbers

    def write_module(self) -> None:
        with self.stream.block(BlockId.MODULE):
            self.stream.record(ModuleCode.VERSION, [_RELATIVE_OPERANDS])
            for block in (BlockId.ATTRIBUTE_GROUPS, BlockId.ATTRIBUTES):
                self._block(block, self.draft.verbatim[block])
            self._types()
            for record in self.draft.verbatim[BlockId.MODULE]:
                self.stream.record(*record)
            for value in self.draft.globals:
                self.stream.record(*self.numbering.record(BlockId.MODULE, value.code, value.fields))
            self._block(BlockId.CONSTANTS, self._constant_records())
            self._metadata(self.numbering.metadata, self.draft.named_metadata)
            self._attachment_kinds()
            self._symbols(self.draft.globals)
            for function in self.draft.definitions:
                with self.stream.block(BlockId.FUNCTION):
                    self._body(function)

    def _block(self, block: int, records: Iterable[tuple[int, list[int]]]) -> None:
        if listed := list(records):
            with self.stream.block(block):
                for record in listed:
                    self.stream.record(*record)

    def _types(self) -> None:
        with self.stream.block(BlockId.TYPES):
            self.stream.record(TypeCode.NUMENTRY, [len(self.numbering.types)])
            for type_ in self.numbering.types:
                if type_.name:
                    self.stream.text(TypeCode.STRUCT_NAME, encode(type_.name))
                self.stream.record(type_.code, self._type_fields(type_))

    def _type_fields(self, type_: Type) -> list[int]:
        parts = [self.numbers[part] for part in (type_.element, *type_.members) if part]
        match type_.code:
            case TypeCode.INTEGER | TypeCode.ARRAY | TypeCode.VECTOR:
                return [type_.length, *parts]
            case TypeCode.POINTER:
                return [*parts, type_.length]
            case TypeCode.FUNCTION | TypeCode.STRUCT_ANON | TypeCode.STRUCT_NAMED | TypeCode.OPAQUE:
                return [int(type_.flag), *parts]
        return []

    def _constant_records(self) -> Iterable[tuple[int, list[int]]]:
        current = None
        for constant in self.numbering.constants:
            if constant.type is not current:
                current = constant.type
                yield ConstantCode.SETTYPE, [self.numbers[current]]
            yield self.numbering.record(BlockId.CONSTANTS, constant.code, constant.fields)

    def _metadata(self, items: list[Metadata], named: Mapping[str, list[Metadata]]) -> None:
        if not items and not named:
            return
        with self.stream.block(BlockId.METADATA):
            for item in items:
                if item.code == MetadataCode.STRING:
                    self.stream.text(item.code, *item.fields)
                else:
                    self.stream.record(*self.numbering.record(BlockId.METADATA, item.code, item.fields))
            for name, nodes in named.items():
                self.stream.text(MetadataCode.NAME, encode(name))
                self.stream.record(MetadataCode.NAMED_NODE, [self.numbers[node] for node in nodes])

    def _attachment_kinds(self) -> None:
        if self.draft.attachment_kinds:
            with self.stream.block(BlockId.METADATA):
                for name, number in self.draft.attachment_kinds.items():
                    self.stream.text(MetadataCode.KIND, encode(name), number)

    def _symbols(self, items: Iterable[Value | Block]) -> None:
        if named := [(item, item.name) for item in items if item.name]:
            with self.stream.block(BlockId.SYMBOLS):
                for item, name in named:
                    code = SymbolCode.BLOCK if isinstance(item, Block) else SymbolCode.VALUE
                    self.stream.text(code, encode(name), self.numbers[item])

    def _body(self, function: Function) -> None:
        instructions = list(function.instructions())
        values = [*function.arguments, *(item for item in instructions if item.type is not NO_TYPE)]
        wrapped = (operand for item in instructions for operand in item.operands if isinstance(operand, Metadata))
        local_metadata = list(dict.fromkeys(filter(is_local, wrapped)))
        self.numbering.add(values, self.numbering.module_values)
        self.numbering.add(local_metadata, len(self.numbering.metadata))
        self.numbers |= {block: number for number, block in enumerate(function.blocks)}

        self.stream.record(_DECLARE_BLOCKS, [len(function.blocks)])
        self._metadata(local_metadata, {})
        self._instructions(instructions, self.numbering.module_values + len(function.arguments))
        self._symbols([*values, *function.blocks])
        attached = [self._attached(function.attachments)]
        attached += ([at, *self._attached(it.attachments)] for at, it in enumerate(instructions) if it.attachments)
        self._block(BlockId.ATTACHMENTS, ((MetadataCode.ATTACHMENT, fields) for fields in attached if fields))
        orders = ([*block.use_order, self.numbers[block]] for block in function.blocks if block.use_order)
        self._block(BlockId.USE_LISTS, ((UseListCode.BLOCK, order) for order in orders))

    def _instructions(self, instructions: list[Instruction], first_value: int) -> None:
        encoder, location = InstructionEncoder(self.numbers, first_value), None
        for instruction in instructions:
            self.stream.record(*encoder.record(instruction))
            encoder.next_value += instruction.type is not NO_TYPE
            if instruction.location is None:
                continue
            if instruction.location == location:
                self.stream.record(_SAME_LOCATION, [])
            else:
                location = instruction.location
                self.stream.record(*self.numbering.record(BlockId.FUNCTION, LOCATION, location))

    def _attached(self, nodes: Mapping[str, Metadata]) -> list[int]:
        kinds = self.draft.attachment_kinds
        return [field for kind, node in nodes.items() for field in (kinds[kind], self.numbers[node])]
