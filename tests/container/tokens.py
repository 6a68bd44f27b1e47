"""Shader model 4 and 5 token streams and RDEF parts, built without dxilkit."""

import struct

from container.building import NULL, words
from support import join_parts

TEMP, INPUT, OUTPUT, INDEXABLE, SAMPLER, RESOURCE, CBUFFER, DEPTH, INTERFACE, UAV, TGSM = (
    0, 1, 2, 3, 6, 7, 8, 12, 19, 30, 31,
)  # fmt: skip
PIXEL, COMPUTE = 0, 5


def register(kind, *indices, mask=15):
    """An operand. An index is a number, or a number and an operand that is added to it."""
    token, rest = 2 | mask << 4 | kind << 12 | len(indices) << 20, []
    for position, index in enumerate(indices):
        if isinstance(index, tuple):
            token |= 3 << 22 + 3 * position
            rest += [index[0], *index[1]]
        else:
            rest.append(index)
    return [token, *rest]


def literal(*values):
    return [(1 if len(values) == 1 else 2) | 4 << 12, *values]


def op(opcode, *operands, controls=0):
    """An instruction. Each operand is a list of tokens, or one token."""
    body = [token for operand in operands for token in (operand if isinstance(operand, list) else [operand])]
    return [opcode | controls | (1 + len(body)) << 24, *body]


def shader(*instructions, stage=PIXEL, model=0x50, parts=()):
    body = [token for instruction in instructions for token in instruction]
    return join_parts([*parts, (b"SHEX", words(stage << 16 | model, 2 + len(body), *body))])


class Rdef:
    """Builds an RDEF part. Each method stores a record and gives its offset."""

    def __init__(self, model):
        self.model, self.data = model, bytes(60)

    def add(self, data):
        self.data += data
        return len(self.data) - len(data)

    def name(self, text):
        return self.add(text.encode() + b"\0")

    def type(self, shape, scalar, rows, columns, elements=0, members=(), name=""):
        listed = self.add(b"".join([words(self.name(member), type_, at) for member, type_, at in members]))
        tail = bytes(16) + words(self.name(name)) if self.model >= 0x50 else b""
        return self.add(struct.pack("<6HI", shape, scalar, rows, columns, elements, len(members), listed) + tail)

    def buffer(self, name, kind, size, *variables):
        tail = bytes(16 * (self.model >= 0x50))
        listed = self.add(b"".join([words(self.name(variable), *rest, 0) + tail for variable, *rest in variables]))
        return words(self.name(name), len(variables), listed, size, 0, kind)

    def binding(self, name, *fields, space=0, id=0):
        return words(self.name(name), *fields) + (words(space, id) if self.model > 0x50 else b"")

    def finish(self, buffers, bindings):
        lists = words(len(buffers), self.add(b"".join(buffers)), len(bindings), self.add(b"".join(bindings)))
        header = lists + bytes([self.model & 15, self.model >> 4, 255, 255]) + words(0, self.name("FXC 10.1"))
        return header + b"RD11" + words(60, 24, len(bindings[0]), 40, 36, 12, 0) + self.data[60:]


def scene(model):
    """cbuffer Scene { float exposure; Light lights[2]; } with struct Light { float3x2 turn; uint ids[3]; }"""
    rdef = Rdef(model)
    turn, ids = rdef.type(3, 3, 3, 2), rdef.type(0, 19, 1, 1, elements=3)
    lights = rdef.type(5, 0, 1, 9, 2, [("turn", turn, 0), ("ids", ids, 32)], "Light")
    element = rdef.type(5, 0, 1, 9, 0, [("turn", turn, 0), ("ids", ids, 24)], "Light")
    buffers = [
        rdef.buffer("Scene", 0, 176, ("exposure", 0, 4, 0, rdef.type(0, 3, 1, 1)), ("lights", 16, 148, 2, lights)),
        rdef.buffer("queue", 3, 36, ("$Element", 0, 36, 2, element)),
    ]
    bindings = [
        rdef.binding("sky", 2, 5, 9, NULL, 3, 4, 8, space=2, id=1),
        rdef.binding("queue", 9, 6, 1, 36, 0, 1, 0),
        rdef.binding("Scene", 0, 0, 0, 0, 1, 1, 0),
    ]
    return rdef.finish(buffers, bindings)
