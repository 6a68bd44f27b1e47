"""Replaces size queries and reads of known textures."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from dxilkit.data.operations import Operation, opcodes, operations
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.values import signed
from dxilkit.reflection.records import Resource
from dxilkit.rewrite import control_flow
from dxilkit.rewrite.arithmetic import exact_half, float_bits, real
from dxilkit.rewrite.effects import argument, operation_named
from dxilkit.rewrite.facts import Colour, Size, shape_of
from dxilkit.rewrite.targets import Targets
from dxilkit.rewrite.texture_names import Knowledge, Texture, look_up
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Type, Value, is_undef
from dxilkit.text import plural

_STATUS, _COUNT = 4, 3  # the last field of a read's result, and of a size query's
_UNSIGNED_LESS = 36
_PURE_CALL = (0, 0)


def _use(operation: Operation) -> tuple[str, str] | None:
    """What this way to measure or read a texture is called, and why it may be left as it is."""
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
    """`bordered` has the samplers that are known to use a border colour."""

    def __init__(self, draft: Draft, targets: Targets, known: Knowledge, bordered: Collection[Resource]) -> None:
        self.draft, self.targets, self.known, self.bordered = draft, targets, known, bordered
        self.folded_sizes: set[Texture] = set()
        self.folded_colours: set[Texture] = set()
        self._sized = {texture.resource for texture in known.sizes}
        self._coloured = {texture.resource for texture in known.colours}

    def concerns(self, function: Function) -> bool:
        return any(texture and self._is_named(call, texture) for call, texture in accesses(function, self.targets))

    def substitute(self, function: Function) -> bool:
        """Give the users of each result their values, and say whether there were any. The calls are left dead."""
        users: dict[Value, list[Instruction]] = defaultdict(list)
        for instruction in function.instructions():
            for operand in instruction.operands:
                users[operand].append(instruction)
        replacements: dict[Value, Value] = {}
        additions: dict[Instruction, list[Instruction]] = {}
        for call, texture in accesses(function, self.targets):
            if texture and texture.element is not None:
                fields = [(user, user.literals[0]) for user in users[call] if user.opcode == "extractvalue"]
                code = additions[call] = []
                if is_query(call):
                    replacements |= self._sizes(call, texture, fields, code)
                else:
                    replacements |= self._colours(call, texture, fields, users, code)
        for block in function.blocks:
            block.instructions = [new for old in block.instructions for new in (*additions.get(old, ()), old)]
        control_flow.replace_values(function, replacements)
        return bool(replacements)

    def left_alone(self) -> Iterator[str]:
        """A line for each kind of use that remains of the textures named, and of those that cannot be told."""
        counts: Counter[tuple[str, str, str]] = Counter()
        for function in self.draft.definitions:
            for call, texture in accesses(function, self.targets):
                if found := self._why_left(call, texture):
                    counts[found] += 1
        for (subject, noun, reason), count in counts.items():
            yield f"{subject}: left {plural(count, noun)}: {reason}"

    def _why_left(self, call: Instruction, texture: Texture | None) -> tuple[str, str, str] | None:
        noun, reason = _USES[call.operation]
        if texture is None:
            if not (self._sized if is_query(call) else self._coloured):
                return None
            if self.targets.handle(call.operands[1]).is_from_heap:
                return "the descriptor heap", noun, "which texture a heap slot holds is not known until run time"
            return "unknown texture", noun, "its handle is passed in, or is one of several"
        if not self._is_named(call, texture):
            return None
        if texture.element is None:
            return str(texture), noun, "the array is indexed dynamically"
        if not (look_up(self.known.sizes, texture) if is_query(call) else look_up(self.known.colours, texture)):
            return None
        return str(texture), noun, self._obstacle(call, texture) or reason

    def _is_named(self, call: Instruction, texture: Texture) -> bool:
        return texture.resource in (self._sized if is_query(call) else self._coloured)

    def _sizes(
        self, call: Instruction, texture: Texture, fields: list[tuple[Instruction, int]], code: list[Instruction]
    ) -> dict[Value, Value]:
        if not (size := look_up(self.known.sizes, texture)):
            return {}
        query = _SizeQuery(self.draft, size, texture.resource, call.operands[2], code)
        values = ((user, query.field(field)) for user, field in fields)
        found: dict[Value, Value] = {user: value for user, value in values if value and value.type is user.type}
        if found:
            self.folded_sizes.add(texture)
        return found

    def _colours(
        self,
        call: Instruction,
        texture: Texture,
        fields: list[tuple[Instruction, int]],
        users: dict[Value, list[Instruction]],
        code: list[Instruction],
    ) -> dict[Value, Value]:
        colour = look_up(self.known.colours, texture)
        if not colour or not (colour := self._result(call, texture, colour)):
            return {}
        found: dict[Value, Value] = {}
        for user, field in fields:
            if field < _STATUS and user.type.bits:
                found[user] = self._channel(colour[field], user.type, code)
            elif field == _STATUS:
                checks = (check for check in users[user] if check.operation == "CheckAccessFullyMapped")
                found |= {check: self.draft.scalar(check.type, 1) for check in checks if check.type.bits}
        if found:
            self.folded_colours.add(texture)
        return found

    def _result(self, call: Instruction, texture: Texture, colour: Colour) -> Colour | None:
        if call.operation == "TextureLoad":
            size = look_up(self.known.sizes, texture)
            return colour if size and _is_in_range(call, size, texture.resource) else None
        if call.operation not in _SAMPLES or self._obstacle(call, texture):
            return None
        if call.operation != "TextureGather":
            return colour
        channel = call.operands[argument(call, "channel")].bits
        return None if channel is None or channel >= len(colour) else (colour[channel],) * 4

    def _obstacle(self, call: Instruction, texture: Texture) -> str | None:
        """Why a sample may give something other than the texture's colour."""
        if call.operation not in _SAMPLES:
            return None
        sampler = self.targets.handle(call.operands[2]).resource
        if sampler in self.bordered and "Cube" not in texture.resource.kind:  # a cube has no edge
            return "the root signature gives its sampler a border colour"
        if "clamp" in operation_named(call.operation).operands:
            clamp, size = call.operands[argument(call, "clamp")], look_up(self.known.sizes, texture)
            last_mip = size.mips - 1 if size and size.mips else 0
            if not (is_undef(clamp) or real(clamp) <= last_mip):
                return "it gives 0 if its LOD clamp is past the last mip, and the clamp is not known to be in range"
        return None

    def _channel(self, number: float, type_: Type, code: list[Instruction]) -> Value:
        if type_.code == TypeCode.HALF and exact_half(number) is None:  # the device must round it
            code.append(Instruction("fptrunc", type_, [self._channel(number, self.draft.type(TypeCode.FLOAT), code)]))
            return code[-1]
        return self.draft.scalar(type_, float_bits(number, type_.bits) if type_.is_float else int(number))


def is_query(call: Instruction) -> bool:
    return call.operation == "GetDimensions"


def accesses(function: Function, targets: Targets) -> Iterator[tuple[Instruction, Texture | None]]:
    """Each query and read of a texture, with the texture if that is known."""
    for call in function.instructions():
        if call.operation in _USES and (not (described := targets.described(call.operands[1])) or shape_of(described)):
            resource, element, _ = targets.handle(call.operands[1])
            yield call, Texture(resource, element) if resource else None


class _SizeQuery:
    """The fields of one query, by Direct3D's rules. Instructions for a mip that is not constant go in `code`."""

    def __init__(self, draft: Draft, size: Size, resource: Resource, mip: Value, code: list[Instruction]) -> None:
        self.draft, self.size, self.code, self.mips = draft, size, code, size.mips or 1
        shape = shape_of(resource)
        self.count = size.samples if shape and shape.is_multisampled else self.mips
        self.mip = mip if shape and shape.has_mips and not is_undef(mip) else draft.integer(0)

    def field(self, number: int) -> Value | None:
        sides = self.size.sides
        if number == _COUNT:
            return self.draft.integer(self.count) if self.count else None
        if number < len(sides):
            return self._if_mip_exists(self._side(sides[number]))
        layers = self.size.layers if number == len(sides) else None
        return self._if_mip_exists(self.draft.integer(layers or 0))

    def _side(self, length: int) -> Value:
        integer = self.draft.integer
        if self.mips == 1 or length == 1:
            return integer(length)
        shifted = self._add(Instruction("lshr", self.mip.type, [integer(length), self.mip]))
        if length >> (self.mips - 1):
            return shifted
        word = self.draft.integer_type(32)
        callee = self.draft.declare_pure("dx.op.binary.i32", word, (word,) * 3)
        call = Instruction("call", word, [integer(opcodes("dxil")["UMax"]), shifted, integer(1), callee], _PURE_CALL)
        call.operation = "UMax"
        return self._add(call)

    def _if_mip_exists(self, value: Value) -> Value:
        draft = self.draft
        exists = Instruction("icmp", draft.integer_type(1), [self.mip, draft.integer(self.mips)], [_UNSIGNED_LESS])
        return self._add(Instruction("select", value.type, [self._add(exists), value, draft.integer(0)]))

    def _add(self, instruction: Instruction) -> Instruction:
        self.code.append(instruction)
        return instruction


def _is_in_range(load: Instruction, size: Size, resource: Resource) -> bool:
    level, *coordinates = (operand.bits for operand in load.operands[2:6])
    offsets = [0 if is_undef(operand) else operand.bits for operand in load.operands[6:9]]
    is_multisampled = "MS" in resource.kind
    if level is None or level >= ((size.samples if is_multisampled else size.mips) or 1):
        return False
    lengths = [max(1, side >> (0 if is_multisampled else level)) for side in size.sides]
    lengths += [size.layers] if size.layers else []
    return all(
        at is not None and offset is not None and 0 <= signed(at, 32) + signed(offset, 32) < length
        for at, offset, length in zip(coordinates, offsets, lengths, strict=False)
    )
