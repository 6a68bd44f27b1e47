"""Modules with sound bitstreams and damaged records, and a walk that touches everything a module offers."""

import random
from functools import cache

from native import bitstream
from support import fixture_bytes, split_parts

from dxilkit.ir.constants import Constant
from dxilkit.ir.metadata import DebugNode, Node


def bitcode_of(name, part=b"DXIL"):
    return dict(split_parts(fixture_bytes(name)))[part][24:]


@cache
def _parsed(bitcode):
    return bitstream.read(bitcode)


def _copied(block):
    return block._replace(entries=[_copied(e) if isinstance(e, bitstream.Block) else e for e in block.entries])


def mutated(bitcode, seed):
    module = _copied(_parsed(bitcode))
    bitstream.mutate(module, random.Random(seed))
    return bitstream.write(module)


def touch_everything(module):
    for name in module.named_metadata:
        repr(module.data(name))
    for type_ in module.types:
        repr((type_, type_.offsets, type_.scalar))
    for value in map(module.value, range(len(module.tables.values))):
        repr((value, value.type, value.users, value.numbers if isinstance(value, Constant) else None))
    for node in map(module.metadata, range(len(module.tables.metadata))):
        repr((isinstance(node, Node) and node.operands, isinstance(node, DebugNode) and node.fields))
    for function in module.functions:
        repr((function.attributes, [argument.function for argument in function.arguments], function.attachments))
        repr([(block.predecessors, block.instructions) for block in function.blocks])
    for each in module.instructions():
        repr((each.type, each.block, each.targets, each.flags, each.predicate, each.attributes, each.location))
        repr((each.attachments, each.callee, [operand.type for operand in each.operands]))
