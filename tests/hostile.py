"""A small hostile input for each family of limit, with words of the refusal that it must get."""

import bz2
import struct
import zlib
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from container.building import pdb, pdb_info, words
from ir.building import FIRST_TYPE, METADATA, named, node, variable
from native.bitstream import Abbreviation, Block, Record, write
from native.modules import (
    ARRAY,
    ATTRIBUTES,
    CONSTANTS,
    I32,
    MODULE,
    RET,
    SHARED_I32_POINTER,
    array_variable,
    module,
    text,
)
from sources.building import COMPUTE, zip_of
from support import join_parts, split_parts

DEEP = 5000


class Hostile(NamedTuple):
    build: Callable[[], bytes]
    refusal: str  # empty if it is within the limits, and must only be quick


def compute_shader(bitcode):
    header = struct.pack("<II4sIII", 0x50060, 6 + len(bitcode) // 4, b"DXIL", 0x100, 16, len(bitcode))
    return join_parts([(b"DXIL", header + bitcode)])


def program(*body, metadata=(), globals=(), **options):
    return compute_shader(module(*body, RET, globals=[*globals, Block(METADATA, list(metadata))], **options))


def with_part(name, data):
    return join_parts([*split_parts(COMPUTE), (name, data)])


def repeated(record, count):
    """A record many times over, at four bits each."""
    fields = tuple(("literal", number) for number in (record.code, *record.operands))
    return [Abbreviation(fields), *[Record(record.code, [], 4, fields[:1])] * count]


def trillion_operands(element):
    """A record that only says how long its array is."""
    fields = (("literal", 1), ("array",), element)
    claim = Record(1, [2**40], 4, (("literal", 1), ("vbr", 6)))
    return compute_shader(write(Block(MODULE, [Block(ATTRIBUTES, [Abbreviation(fields), claim])])))


def overlapping_parts(count):
    size = 32 + 4 * count + 8 + 4096
    return (
        struct.pack("<4s16xHHII", b"DXBC", 1, 0, size, count)
        + words(*[32 + 4 * count] * count)
        + (b"PRIV" + words(4096) + bytes(4096))
    )


def shared_ranges(count):
    """Every table of a root signature lists the same ranges."""
    table = 24 + 12 * count
    return words(1, count, 24, 0, 0, 0) + words(0, 0, table) * count + words(count, table + 8) + bytes(20 * count)


def with_types(types):
    return program(types=types, globals=[array_variable(FIRST_TYPE + len(types) - 1)])


def with_sums(operands):
    """A global, value 2, starts as the last of some sums. Value 3 is the number 1, and the sums follow it."""
    sums = [Record(1, [I32]), Record(4, [2]), *(Record(10, [0, left, right]) for left, right in operands)]
    return program(globals=[variable(I32, len(sums) + 1), Block(CONSTANTS, sums)])


def with_compiler_name(nodes):
    return program(metadata=[*nodes, *named("llvm.ident", len(nodes) - 1)])


def long_text():
    """A node that names one long string many times."""
    return program(metadata=[Record(1, text("x" * 30_000)), node(*[0] * 30_000), *named("a", 1)])


def pointer_chain():
    first, step = Record(43, [1, ARRAY, 2, 1, 1]), Record(3, [1, SHARED_I32_POINTER, 11])
    loads = [Record(20, [1 + at, I32, 0, 0]) for at in range(DEEP)]
    return program(first, *[step] * DEEP, *loads, globals=[array_variable(ARRAY, 3)])


def huge_pdb_stream():
    sound = pdb(COMPUTE, bytes(16))
    return sound.replace(words(0, 0, len(COMPUTE)), words(0, 0, 1 << 30))


INPUTS = {
    "zero_width_elements": Hostile(partial(trillion_operands, ("fixed", 0)), "abbreviation"),
    "trillion_operands": Hostile(partial(trillion_operands, ("fixed", 1)), "runs past the end"),
    "trillion_blocks": Hostile(partial(program, blocks=2**40), "basic blocks"),
    "free_instructions": Hostile(lambda: program(*repeated(Record(2, [1, 1, 0]), 100_000)), "times its size"),
    "free_operands": Hostile(lambda: program(metadata=repeated(node(*[None] * 63), 100_000)), "times its size"),
    "many_parts": Hostile(partial(overlapping_parts, 1000), "parts"),
    "overlapping_parts": Hostile(partial(overlapping_parts, 256), "overlap"),
    "shared_ranges": Hostile(lambda: with_part(b"RTS0", shared_ranges(2000)), "past the limit"),
    "huge_pdb_stream": Hostile(huge_pdb_stream, "the file has"),
    "huge_array": Hostile(lambda: with_types([Record(11, [2**62, ARRAY])]), "arrays take"),
    "cyclic_type": Hostile(lambda: with_types([Record(20, [0, FIRST_TYPE]), Record(11, [2, FIRST_TYPE])]), "itself"),
    "deep_type": Hostile(lambda: with_types([Record(11, [1, FIRST_TYPE - 1 + at]) for at in range(DEEP)]), "nested"),
    "doubling_type": Hostile(
        lambda: with_types([Record(18, [0, *[FIRST_TYPE - 1 + at] * 2]) for at in range(60)]), "spelled with"
    ),
    "cyclic_constant": Hostile(lambda: with_sums([(4, 3)]), "contains itself"),
    "deep_constant": Hostile(lambda: with_sums((3 + at, 3) for at in range(DEEP)), "nests more than"),
    "doubling_constant": Hostile(lambda: with_sums((3 + at, 3 + at) for at in range(60)), "items"),
    "cyclic_metadata": Hostile(lambda: with_compiler_name([node(0)]), "contains itself"),
    "deep_metadata": Hostile(lambda: with_compiler_name([node(), *map(node, range(DEEP))]), "nests more than"),
    "doubling_metadata": Hostile(lambda: with_compiler_name([node(), *(node(at, at) for at in range(60))]), "items"),
    "long_text": Hostile(long_text, "text takes more than"),
    "pointer_chain": Hostile(pointer_chain, ""),
    "source_bomb": Hostile(lambda: with_part(b"PDBI", pdb_info(claimed=1 << 31).data), "past the limit"),
    "bzip2_bomb": Hostile(lambda: bz2.compress(bytes(1 << 24)) * 1000, "MAX_EXPANSION"),
    "gzip_in_gzip": Hostile(
        lambda: zlib.compress(zlib.compress(bytes(1 << 24), wbits=31) * 1000, wbits=31), "MAX_EXPANSION"
    ),
    "nested_zips": Hostile(lambda: reduce(lambda inner, _: zip_of({"a": inner}), range(50), COMPUTE), "MAX_NESTING"),
}
