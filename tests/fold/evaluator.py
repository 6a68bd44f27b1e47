"""Runs one invocation of a DXIL function, so that a shader and its folded form can be compared.

It shares nothing with `dxilkit.rewrite`. Floats are numpy scalars of their own width, and integers are unsigned.
"""

import operator
import random
from typing import NamedTuple

import numpy as np

from dxilkit.container.container import read_container
from dxilkit.container.enums import CLASSES
from dxilkit.data.operations import operations
from dxilkit.ir.constants import Constant
from dxilkit.ir.values import Variable
from dxilkit.reflection.reflection import Reflection

FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
MOST_STEPS = 200_000


class Texture(NamedTuple):
    """A texture with no colour gives noise that depends on where it is read."""

    sides: tuple = (16, 16)
    mips: int = 1
    layers: int | None = None
    samples: int | None = None
    colour: tuple | None = None

    def extent(self, mip):
        if mip >= self.mips:
            return [0, 0, 0]
        return [*(max(1, side >> mip) for side in self.sides), self.layers or 0, 0][:3]


class Device(NamedTuple):
    """`textures` is keyed by binding ("t0", "u1,space2"). Every constant buffer holds `constants`, then noise."""

    textures: dict
    constants: tuple = ()
    seed: int = 0

    def noise(self, type_, *key):
        source = random.Random(repr((self.seed, key)))
        return FLOATS[type_.kind](source.uniform(0.1, 1)) if type_.kind in FLOATS else source.randrange(8)


def run(container, device, function=0):
    """What the function writes, in order."""
    program = Reflection(read_container(container)).code
    with np.errstate(all="ignore"):
        return _Invocation(program, device).run(program.module.definitions[function])


def signed(number, bits):
    return number - (1 << bits) if number >> bits - 1 else number


def _quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1


def _to_integer(number, lowest, highest):
    return 0 if np.isnan(number) else int(min(max(float(number), lowest), highest))


def _dot(*numbers):
    half = len(numbers) // 2
    return sum(map(operator.mul, numbers[1:half], numbers[half + 1 :]), numbers[0] * numbers[half])


PLAIN = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "udiv": lambda a, b: a // b if b else -1, "urem": lambda a, b: a % b if b else -1,
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul, "fdiv": operator.truediv, "frem": np.fmod,
    "select": lambda condition, a, b: a if condition else b, "FAbs": abs, "Sqrt": np.sqrt, "Sin": np.sin, "Cos": np.cos,
    "Exp": np.exp2, "Log": np.log2, "Rsqrt": lambda x: 1 / np.sqrt(x), "Frc": lambda x: x - np.floor(x),
    "Round_ne": np.rint, "Round_ni": np.floor, "Round_pi": np.ceil, "Round_z": np.trunc, "FMax": np.fmax,
    "FMin": np.fmin, "Saturate": lambda x: np.fmin(np.fmax(x, 0), 1), "UMax": max, "UMin": min, "IsNaN": np.isnan,
    "Countbits": int.bit_count, "FirstbitHi": lambda a: f"{a:032b}".find("1"), "Dot2": _dot, "Dot3": _dot, "Dot4": _dot,
    "FirstbitLo": lambda a: f"{a:032b}"[::-1].find("1"), "CheckAccessFullyMapped": bool, "Atan": np.arctan,
    **dict.fromkeys(("FMad", "UMad", "IMad"), lambda a, b, c: a * b + c),
    **dict.fromkeys(("trunc", "zext", "fpext", "fptrunc", "uitofp", "WaveActiveOp"), lambda a, *_: a),
}  # fmt: skip
SIGNED = {
    "sdiv": _quotient, "srem": lambda a, b: a - b * _quotient(a, b), "sext": int, "sitofp": int,
    "IMax": max, "IMin": min,
}  # fmt: skip
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")}
INPUTS = ("LoadInput", "ThreadId", "GroupId", "ThreadIdInGroup", "FlattenedThreadIdInGroup", "ViewID")
OUTPUTS = ("StoreOutput", "TextureStore", "BufferStore", "RawBufferStore", "Barrier", "EmitStream", "CutStream")
SAMPLES = ("Sample", "SampleBias", "SampleLevel", "SampleGrad")


class _Invocation:
    def __init__(self, program, device):
        self.program, self.device = program, device
        self.values, self.memory, self.written = {}, {}, []

    def run(self, function):
        self.values |= {
            argument: self.device.noise(argument.type, argument.position) for argument in function.arguments
        }
        previous, block = None, function.blocks[0]
        for _ in range(MOST_STEPS):
            *body, end = block.instructions
            phis = [item for item in body if item.opcode == "phi"]
            self.values |= {phi: self.read(phi.operands[phi.targets.index(previous)]) for phi in phis}
            for instruction in body[len(phis) :]:
                self.values[instruction] = self.fitted(self.execute(instruction), instruction.type)
            operands = [self.read(operand) for operand in end.operands]
            if end.opcode == "ret":
                return self.written + [tuple(operands)] * bool(operands)
            if end.opcode == "switch":
                taken = dict(zip(operands[1:], end.targets[1:], strict=True)).get(operands[0], end.targets[0])
            else:
                taken = end.targets[0 if not operands or operands[0] else 1]
            previous, block = block, taken
        raise TimeoutError("the shader does not end")

    def read(self, value):
        if isinstance(value, Variable):
            return value, ()
        if not isinstance(value, Constant):
            return self.values[value]
        if value.opcode:
            return self.address(value.opcode, [self.read(operand) for operand in value.operands])
        if value.type.kind == "struct":
            return [self.read(operand) for operand in value.operands] or [0] * len(value.type.members)
        return self.fitted(value.real if value.real is not None else value.integer or 0, value.type)

    def fitted(self, result, type_):
        if type_.kind in FLOATS:
            return FLOATS[type_.kind](result)
        return int(result) % (1 << type_.bits) if type_.kind == "integer" else result

    def from_bits(self, bits, type_):
        return np.array(bits, f"u{type_.bits // 8}").view(FLOATS[type_.kind])[()] if type_.kind in FLOATS else bits

    def address(self, opcode, operands):
        owner, path = operands[0]
        return (owner, (*path, *operands[2:])) if opcode == "getelementptr" else operands[0]

    def execute(self, instruction):
        if instruction.opcode == "call":
            if instruction.operation is None:  # llvm.lifetime
                return None
            name, operands = operations("dxil")[instruction.operation].name, instruction.arguments[1:]
        else:
            name, operands = instruction.opcode, instruction.operands
        values, width = [self.read(operand) for operand in operands], operands[0].type.bits if operands else 0
        if name in PLAIN:
            return PLAIN[name](*values)
        if name in SIGNED:
            return SIGNED[name](*(signed(value, width) for value in values))
        if instruction.opcode == "call":
            return self.call(name, values, instruction.type)
        return self.instruction(instruction, values, width)

    def instruction(self, instruction, values, width):
        type_, test = instruction.type, instruction.predicate
        match instruction.opcode, values:
            case "shl", [a, b]:
                return a << b % width
            case "lshr" | "ashr" as opcode, [a, b]:
                return (signed(a, width) if opcode == "ashr" else a) >> b % width
            case "icmp", _:
                return RELATIONS[test[-2:]](*(signed(value, width) if test[0] == "s" else value for value in values))
            case "fcmp", [a, b]:
                if np.isnan(a) or np.isnan(b):
                    return test[0] == "u"
                return test == "ord" if test in ("ord", "uno") else RELATIONS[test[1:]](a, b)
            case "fptoui", [a]:
                return _to_integer(a, 0, 2**type_.bits - 1)
            case "fptosi", [a]:
                return _to_integer(a, -(2 ** (type_.bits - 1)), 2 ** (type_.bits - 1) - 1)
            case "extractvalue", [aggregate]:
                return aggregate[instruction.literals[0]]
            case "bitcast", [a] if type_.bits:
                return self.from_bits(a, type_) if type_.kind in FLOATS else a.view(f"u{width // 8}")
            case "getelementptr" | "bitcast" as opcode, _:
                return self.address(opcode, values)
            case "alloca", _:
                return instruction, ()
            case "store", [value, pointer]:
                self.memory[pointer] = value
                return None
            case "load", [pointer]:
                return self.load(pointer, type_)
        raise NotImplementedError(instruction.opcode)

    def load(self, pointer, type_):
        owner, path = pointer
        for resource, row in zip(self.program.resources, self.program.resource_rows, strict=True):
            if row.symbol == getattr(owner, "row", None):
                return self.handle(resource, resource.register + sum(path))
        if pointer in self.memory:
            return self.memory[pointer]
        numbers = getattr(getattr(owner, "initializer", None), "numbers", None) or ()
        return self.from_bits(numbers[path[0]], type_) if path and path[0] < len(numbers) else 0

    def handle(self, resource, register):
        return resource._replace(register=register).binding

    def call(self, name, values, type_):
        if name == "CreateHandle":
            key = (CLASSES[values[0]], values[1])
            (resource,) = (it for it in self.program.resources if (it.class_, it.id) == key)
            assert resource.count != 1 or resource.register == values[2]
            return self.handle(resource, values[2])
        if name == "CreateHandleFromBinding":
            first, _, space, class_ = values[0]
            key = (CLASSES[class_], space, first)
            (resource,) = (it for it in self.program.resources if (it.class_, it.space, it.register) == key)
            return self.handle(resource, values[1])
        if name in ("AnnotateHandle", "CreateHandleForLib"):
            return values[0]
        if name == "CreateHandleFromHeap":
            return f"heap{values[0]}"
        if name in INPUTS:
            return self.device.noise(type_, name, values)
        if name in OUTPUTS or name == "Discard":
            self.written += [(name, *values)] * (name != "Discard" or values[0])
            return None
        if name == "CBufferLoadLegacy":
            words = enumerate(type_.members, 4 * values[1])
            known = self.device.constants
            return [
                self.fitted(known[at], item) if at < len(known) else self.device.noise(item, at) for at, item in words
            ]
        return self.resource_read(name, values, type_)

    def resource_read(self, name, values, type_):
        texture = self.device.textures.get(values[0], Texture())
        if name == "GetDimensions":
            return [*texture.extent(values[1]), texture.samples or texture.mips]
        channel_type = type_.members[0]
        place = [round(float(value), 3) + 0.0 for value in values if not isinstance(value, str)]
        channels = [self.device.noise(channel_type, name, values[0], place, channel) for channel in range(4)]
        if texture.colour and name in SAMPLES:
            is_past_the_last_mip = name != "SampleLevel" and values[-1] > texture.mips - 1
            channels = [0] * 4 if is_past_the_last_mip else texture.colour
        elif texture.colour and name == "TextureGather":
            channels = [texture.colour[values[-1]]] * 4
        elif texture.colour and name == "TextureLoad":
            extent = [side for side in texture.extent(0 if texture.samples else values[1]) if side]
            at = [signed(at, 32) + signed(offset, 32) for at, offset in zip(values[2:5], values[5:], strict=True)]
            is_inside = extent and all(0 <= at < side for at, side in zip(at, extent, strict=False))
            channels = texture.colour if is_inside else [0] * 4
        return [*(self.fitted(channel, channel_type) for channel in channels), 1]
