"""Long chains take steps in proportion to their length, so they stay within a limit that their square would pass."""

import pytest
from analysis.shaders import load

from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import Instruction
from dxilkit.shader import Shader

LENGTH = 500


def with_chain(shader, operation, position):
    """The first call of an operation is repeated for each of a chain of selects of one argument, last first."""
    draft = load_draft(shader.module)
    blocks = (block for function in draft.definitions for block in function.blocks)
    block, call = next((block, it) for block in blocks for it in block.instructions if it.operation == operation)
    value, selects, calls = call.operands[position], [], []
    for _ in range(LENGTH):
        selects.append(value := Instruction("select", value.type, [draft.integer(1, 1), value, value]))
        calls.append(Instruction("call", call.type, call.operands, call.literals))
        calls[-1].operands[position] = value
    block.instructions[-1:-1] = [*selects, *reversed(calls)]
    return Shader(write_bitcode(draft))


@pytest.mark.parametrize(
    ("operation", "position", "answer"), [("CBufferLoadLegacy", 1, "resources"), ("StoreOutput", 4, "signature_use")]
)
def test_each_link_of_a_chain_is_followed_once(set_limit, operation, position, answer):
    set_limit("MAX_ANALYSIS_STEPS", 20 * LENGTH)
    plain = load("cases/cbuffer_fields.ps")
    chained = with_chain(plain, operation, position)

    assert getattr(chained, answer) == getattr(Shader(plain.module.bitcode), answer)
    assert not chained.warnings
