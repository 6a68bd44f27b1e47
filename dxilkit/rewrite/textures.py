"""Replaces size queries and reads of known textures."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import starmap
from typing import Any

from dxilkit.data.operations import Operation, opcodes, operations
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.values import signed
from dxilkit.reflection.records import Resource
from dxilkit.rewrite import control_flow
from dxilkit.rewrite.arithmetic import exact_half, float_bits, real
from dxilkit.rewrite.facts import Knowledge, Shape, Size, Texture, is_texture
from dxilkit.rewrite.targets import Targets
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Type, Value, is_undef
from dxilkit.text import plural

_STATUS, _COUNT = 4, 3  # the last field of a read's result, and of a size query's
_UNSIGNED_LESS = 36
_PURE_CALL = (0, 0)


def _use(operation: Operation) -> tuple[str, str] | None:
    """The noun for an operation that measures or reads a texture, and why such a use may be left as it is."""
    if operation.name == "GetDimensions":
        return "GetDimensions call", "the sample count is not known; give samples=N"
    if operation.name == "TextureLoad":
        return "load", "it gives 0 out of range, and is not known to be in range"
    if operation.access != ("srv:read", "sampler:sampler"):
        return None
    if "compareValue" in operation.operands:
        return "comparison", "its result depends on the sampler"
    if "stable" in operation.traits:
        return "sample", "its result is used in a way that cannot be folded"
    return "raw gather", "it gives the stored bits, not the colour"


_USES: dict[str | None, tuple[str, str]] = {it.name: use for it in operations("dxil").values() if (use := _use(it))}
_SAMPLES = {name for name, (noun, _) in _USES.items() if noun == "sample"}


class Substituter:
    """Puts known sizes and colours in place of the uses of textures. `bordered` are samplers with a border colour."""

    def __init__(self, draft: Draft, targets: Targets, known: Knowledge, bordered: Collection[Resource]) -> None:
        self.draft, self.targets, self.known, self.bordered = draft, targets, known, bordered
        self.folded: set[tuple[str, Texture]] = set()  # each with "size" or "colour"
        self._facts = {fact for fact, _ in known}
        self._named = {(fact, texture.resource) for fact, texture in known}

    def concerns(self, function: Function) -> bool:
        return any(self._named_uses(function))

    def substitute(self, function: Function) -> bool:
        """Give the users of each result their values, and say whether there were any. The calls are left dead."""
        uses = self._named_uses(function)
        textures = {call: it for call, it in uses if it.element is not None and self._fact(fact_for(call), it)}
        if not textures:
            return False
        replacements: dict[Value, Value] = {}
        additions: dict[Instruction, list[Instruction]] = defaultdict(list)
        for user in function.instructions():
            is_check = user.operation == "CheckAccessFullyMapped"
            read = user.operands[1] if is_check else user
            if isinstance(read, Instruction) and read.opcode == "extractvalue" and read.operands[0] in textures:
                call, field = read.operands[0], read.literals[0]
                if is_check == (field == _STATUS):
                    value = self._field(call, textures[call], field, user.type, additions[call])
                    if value and value.type is user.type:
                        replacements[user] = value
                        self.folded.add((fact_for(call), textures[call]))
        for block in function.blocks:
            block.instructions = [new for old in block.instructions for new in (*additions.get(old, ()), old)]
        control_flow.replace_values(function, replacements)
        return bool(replacements)

    def left_alone(self) -> Iterator[str]:
        """A line for each kind of use that remains of the textures named, and of those that cannot be told."""
        reasons = starmap(self._why_left, accesses(self.draft.instructions(), self.targets))
        for (subject, noun, reason), count in Counter(filter(None, reasons)).items():
            yield f"{subject}: left {plural(count, noun)}: {reason}"

    def idle_facts(self) -> Iterator[str]:
        done = self.folded | {(fact, texture._replace(element=None)) for fact, texture in self.folded}
        return (f"{texture}: its {fact} folds nothing" for fact, texture in self.known if (fact, texture) not in done)

    def _named_uses(self, function: Function) -> Iterator[tuple[Instruction, Texture]]:
        uses = accesses(function.instructions(), self.targets)
        return ((call, it) for call, it in uses if it and (fact_for(call), it.resource) in self._named)

    def _why_left(self, call: Instruction, texture: Texture | None) -> tuple[str, str, str] | None:
        (noun, reason), fact = _USES[call.operation], fact_for(call)
        if fact not in self._facts or (texture and (fact, texture.resource) not in self._named):
            return None
        if texture is None and self.targets.handle(call.operands[1]).is_from_heap:
            return "the descriptor heap", noun, "which texture a heap slot holds is not known until run time"
        if texture is None:
            return "unknown texture", noun, "its handle is passed in, or is one of several"
        if texture.element is None:
            return str(texture), noun, "the array is indexed dynamically"
        return (str(texture), noun, self._obstacle(call, texture) or reason) if self._fact(fact, texture) else None

    def _fact(self, fact: str, texture: Texture) -> Any:
        """What is said of this element, or else of its whole array."""
        return self.known.get((fact, texture)) or self.known.get((fact, texture._replace(element=None)))

    def _field(
        self, call: Instruction, texture: Texture, field: int, type_: Type, code: list[Instruction]
    ) -> Value | None:
        """A field of a call's result, or for the status whether it is mapped. Any instructions needed go in `code`."""
        size, colour = self._fact("size", texture), self._fact("colour", texture)
        shape = Shape(texture.resource)
        if fact_for(call) == "size":
            return self._dimension(size, shape, call.operands[2], field, code) if size else None
        if call.operation == "TextureLoad":
            gives_colour = size and _is_in_range(call, size, shape.is_multisampled)
        else:
            gives_colour = call.operation in _SAMPLES and not self._obstacle(call, texture)
        gathered = call.argument("channel")
        channel = gathered.bits if gathered else 0
        if not (colour and gives_colour and type_.bits) or channel is None or channel >= len(colour):
            return None
        return self._channel(1 if field >= _STATUS else colour[channel if gathered else field], type_, code)

    def _obstacle(self, call: Instruction, texture: Texture) -> str | None:
        """Why a sample may give something other than the texture's colour."""
        if call.operation not in _SAMPLES:
            return None
        sampler = self.targets.handle(call.operands[2]).resource
        if sampler in self.bordered and not Shape(texture.resource).is_cube:  # a cube has no edge
            return "the root signature gives its sampler a border colour"
        clamp, size = call.argument("clamp"), self._fact("size", texture)
        if clamp and not (is_undef(clamp) or real(clamp) <= (size.mips - 1 if size and size.mips else 0)):
            return "it gives 0 if its LOD clamp is past the last mip, and the clamp is not known to be in range"
        return None

    def _dimension(self, size: Size, shape: Shape, mip: Value, field: int, code: list[Instruction]) -> Value | None:
        """A field of a size query, by Direct3D's rules. Propagation folds the `code` if the mip is a constant."""
        integer, mips = self.draft.integer, size.mips or 1
        if field == _COUNT:
            count = size.samples if shape.is_multisampled else mips
            return integer(count) if count else None
        mip = mip if shape.has_mips and not is_undef(mip) else integer(0)
        length = dict(enumerate([*size.sides, size.layers])).get(field) or 0
        value: Value = integer(length)
        if field < len(size.sides) and mips > 1 and length > 1:
            code.append(value := Instruction("lshr", mip.type, [value, mip]))
            if not length >> (mips - 1):  # this side reaches 1 before the last mip
                operands = [integer(opcodes("dxil")["UMax"]), value, integer(1), self._binary]
                code.append(value := Instruction("call", self.draft.integer_type(32), operands, _PURE_CALL))
                code[-1].operation = "UMax"
        exists = Instruction("icmp", self.draft.integer_type(1), [mip, integer(mips)], [_UNSIGNED_LESS])
        code += exists, Instruction("select", value.type, [exists, value, integer(0)])
        return code[-1]

    @cached
    def _binary(self) -> Function:
        word = self.draft.integer_type(32)
        return self.draft.declare_pure("dx.op.binary.i32", word, (word,) * 3)

    def _channel(self, number: float, type_: Type, code: list[Instruction]) -> Value:
        if type_.code == TypeCode.HALF and exact_half(number) is None:  # the device must round it
            code.append(Instruction("fptrunc", type_, [self._channel(number, self.draft.type(TypeCode.FLOAT), code)]))
            return code[-1]
        return self.draft.scalar(type_, float_bits(number, type_.bits) if type_.is_float else int(number))


def fact_for(call: Instruction) -> str:
    """What must be known of a texture to fold this use of it."""
    return "size" if call.operation == "GetDimensions" else "colour"


def accesses(code: Iterable[Instruction], targets: Targets) -> Iterator[tuple[Instruction, Texture | None]]:
    """Each query and read of a texture, with the texture if that is known."""
    for call in (instruction for instruction in code if instruction.operation in _USES):
        if not (described := targets.described(call.operands[1])) or is_texture(described):
            resource, element, _ = targets.handle(call.operands[1])
            yield call, Texture(resource, element) if resource else None


def _is_in_range(load: Instruction, size: Size, is_multisampled: bool) -> bool:
    level, *coordinates = (operand.bits for operand in load.operands[2:6])
    offsets = [0 if is_undef(operand) else operand.bits for operand in load.operands[6:9]]
    if level is None or level >= ((size.samples if is_multisampled else size.mips) or 1):
        return False
    lengths = [max(1, side >> (0 if is_multisampled else level)) for side in size.sides]
    lengths += [size.layers] if size.layers else []
    return all(
        at is not None and offset is not None and 0 <= signed(at, 32) + signed(offset, 32) < length
        for at, offset, length in zip(coordinates, offsets, lengths, strict=False)
    )
