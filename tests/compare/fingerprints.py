"""Version 1 of the fingerprints, worked out from what `Shader` reads with its own parsers."""

from functools import reduce

from dxilkit.container.enums import CLASSES, FORMATS, KINDS

SCALARS = {
    "bool": 1, "int16_t": 2, "uint16_t": 3, "int": 4, "uint": 5, "int64_t": 6, "uint64_t": 7, "half": 8, "float": 9,
    "double": 10, "snorm half": 11, "unorm half": 12, "snorm float": 13, "unorm float": 14, "int8_t_packed": 17,
    "uint8_t_packed": 18, "min16int": 34, "min16uint": 35, "min16float": 40,
}  # fmt: skip
ROW_TYPES = {
    "int16": 2, "min16int": 2, "uint16": 3, "min16uint": 3, "int": 4, "uint": 5, "int64": 6, "uint64": 7, "fp16": 8,
    "min16float": 8, "min10float": 8, "float": 9, "double": 10, "unknown": 0,
}  # fmt: skip
BUFFERS = ("CBuffer", "TBuffer", "StructuredBuffer")


def mix(*numbers, start=1):
    def step(state, number):
        state = (state ^ (-1 if number is None else number)) * 0x9E3779B97F4A7C15 % 2**64
        return state ^ state >> 32

    return reduce(step, numbers, start)


def text(name):
    return mix(*name.encode("utf-8", "surrogateescape"))


def spelled(*sums):
    return "-".join(["v1", *(f"{(1 + sum(terms)) % 2**64 >> 16:012x}" for terms in sums if terms is not None)])


def place(one):
    detail = FORMATS.index(one.format or "invalid") if 1 <= KINDS.index(one.kind) <= 10 else one.comparison
    return mix(CLASSES.index(one.class_), KINDS.index(one.kind), detail, one.space, one.register, one.count)


def bindings(shader):
    found = shader.bindings
    if not all(one.name for one in found):
        return spelled(map(place, found))
    names = [text(one.name) for one in found]
    return spelled(map(place, found), names, [mix(place(one), start=text(one.name)) for one in found])


def shape(variable, in_registers):
    if variable.rows is None:
        return mix(fields(variable.members, variable.offset, in_registers), 0, 0, 0, variable.elements or 1)
    scalar = max((name for name in SCALARS if variable.type.startswith(name)), key=len)
    return mix(SCALARS[scalar], variable.rows, variable.columns, bool(variable.row_major), variable.elements or 1)


def fields(variables, base, in_registers):
    state = 1
    for one in variables:
        width = one.bits[1:] if one.bits else ()
        state = mix(text(one.name), (one.offset - base) * in_registers, shape(one, in_registers), *width, start=state)
    return state


def layout(shader):
    buffers = [one for one in shader.resources if one.kind in BUFFERS]
    sizes = [mix(KINDS.index(one.kind), one.stride or (shader.format == "dxil" and one.size) or 0) for one in buffers]
    if any(one.variables is None for one in buffers):
        return spelled(sizes)
    contents = (shape(one.variables[0], False) if one.stride else fields(one.variables, 0, True) for one in buffers)
    return spelled(
        sizes, map(mix, (KINDS.index(one.kind) for one in buffers), (one.stride or 0 for one in buffers), contents)
    )


def signature(shader):
    return spelled(
        mix(
            which, text(row.semantic.upper()), row.index, row.register,
            sum(1 << "xyzw".index(letter) for letter in row.mask), row.stream, ROW_TYPES[row.min_precision or row.type],
        )
        for which, rows in enumerate(shader.signatures)
        for row in rows or ()
    )  # fmt: skip
