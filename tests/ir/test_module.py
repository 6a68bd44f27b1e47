"""The module's views, held against fixtures/ir/rare.ll and DXC's results for the other fixtures."""

import math
import re
from collections import Counter

import pytest
from ir.mutation import bitcode_of
from support import FIXTURES, dumpbin, expected

import dxilkit
from dxilkit.data.operations import operation_name
from dxilkit.ir.attributes import Attribute


@pytest.fixture(scope="module")
def rare():
    return dxilkit.Shader(bitcode_of("ir/rare.dxil", b"ILDB")).module


def variable(module, name):
    return next(each for each in module.variables if each.name == name)


def first(module, opcode):
    return next(each for each in module.instructions() if each.opcode == opcode)


@pytest.mark.parametrize("name", list(expected())[::9])
def test_instructions_and_operations_are_those_that_dxc_counts(name):
    module = dxilkit.load(FIXTURES / name).module

    assert Counter(each.opcode for each in module.instructions()) == expected()[name]["llvm_ops"]
    assert Counter(operation_name("dxil", call.operation) for call in module.calls()) == expected()[name]["dxil_ops"]


def test_users_mirror_operands():
    module = dxilkit.load(FIXTURES / "features/cs_interpreter.cs.dxil").module
    edges = {(operand, user) for user in module.instructions() for operand in user.operands}

    values = map(module.value, range(len(module.tables.values)))
    assert Counter((value, user) for value in values for user in value.users) == Counter(edges)


def test_calls_selects_by_operation():
    name = "features/ps_gather.ps.dxil"
    calls = dxilkit.load(FIXTURES / name).module.calls(73, 74)

    assert [call.arguments[0].integer for call in calls] == list(map(int, re.findall(r"\(i32 (7[34]),", dumpbin(name))))
    assert calls


def test_types(rare):
    linked = variable(rare, "9 lives").value_type
    assert (linked.name, linked.members[0].element, linked.offsets, linked.size) == ("list", linked, (0, 4), 8)
    outside = variable(rare, "outside")
    assert (outside.value_type.name, outside.value_type.is_opaque, outside.address_space) == ("café au lait", True, 2)
    assert str(rare.function("varied").value_type) == "i8 (i8*, i32, ...)"
    assert variable(rare, "tiny").value_type.scalar.bits == 64


def test_constants(rare):
    solo = variable(rare, "solo").initializer
    assert (solo.signed, solo.integer) == (1 - 2**127, 2**127 + 1)
    assert bytes(rare.variables[0].initializer.numbers) == b'a"\\\n\xff\0'
    assert variable(rare, "doubles").initializer.numbers == [0, 0]
    halves = variable(rare, "halves").initializer
    assert ([half.real for half in halves.operands], halves.numbers) == ([1, 2**-24, None], None)
    assert math.copysign(1, rare.variables[1].initializer.operands[1].operands[1].real) == -1
    total = variable(rare, "sum").initializer
    assert (total.opcode, total.flags) == ("add", ("nuw", "nsw"))
    assert total.operands[0].operands == (variable(rare, "solo"),)
    assert rare.aliases[0].aliasee is variable(rare, "sum")


def test_functions_and_attributes(rare):
    varied, odd = rare.function("varied"), rare.function("odd")

    assert (varied.is_declaration, varied.blocks, rare.function("absent")) == (True, (), None)
    assert Attribute("alpha", "1") in varied.attributes.function
    assert varied.attributes.result == (Attribute("zeroext"),)
    assert Attribute("dereferenceable", 8) in varied.attributes.parameter(0)
    assert [(each.name, each.position, each.function) for each in odd.arguments[:2]] == [
        ("a b", 0, odd),
        (None, 1, odd),
    ]
    assert (odd.linkage, odd.alignment, odd.section, list(odd.attachments)) == ("weak", 32, "text", ["mark"])


def test_blocks_and_instructions(rare):
    entry, loop, dead, orphan, *_ = rare.function("odd").blocks

    assert (loop.predecessors, orphan.predecessors, orphan.name) == ((entry, entry, loop, dead), (), "orphan")
    phi = loop.instructions[0]
    assert (phi.targets, phi.operands[2], phi.block) == ((entry, entry, loop, dead), phi, loop)
    assert (first(rare, "fcmp").predicate, first(rare, "fcmp").flags) == ("uno", ("ninf", "nsz"))
    assert first(rare, "load").attachments["range"].data == (0, 9)
    assert first(rare, "call").callee is rare.function("varied")
    assert (str(first(rare, "store").type), first(rare, "store").users) == ("void", [])


def test_metadata_as_plain_data(rare):
    assert rare.data("dx.entryPoints") == ((rare.function("main"), "main", None, None, (4, (8, 1, 1))),)
    assert rare.data("1st name")[0][1:] == ("", "\0\x7f", 0.5)
    assert rare.data("nothing") == rare.data("absent") == ()


def test_debug_information(rare):
    location = rare.function("main").instructions[0].location
    subprogram = location.scope.fields["scope"]

    assert (subprogram.kind, subprogram.fields["function"]) == ("DISubprogram", rare.function("main"))
    assert location.inlined_at.fields == {"line": 4, "column": 2, "scope": subprogram, "inlinedAt": None}
    assert rare.named_metadata["1st name"][3].fields == {"count": -1, "lowerBound": -5}
