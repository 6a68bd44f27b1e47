"""The rules that rebuild a container's parts, held against the parts that DXC wrote, and against damage."""

import random

import pytest
from fold.shaders import WHITE, shader
from support import FIXTURES, expected, join_parts, split_parts

import dxilkit
from dxilkit.data.flags import FLAGS
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.view_id import read_view_id_state
from dxilkit.rewrite.changes import Changes, Unused
from dxilkit.rewrite.runtime_data import rebuild_runtime_data
from dxilkit.rewrite.writer.copy import load_draft

FEATURES = [name for name in expected() if name.startswith("features/")]
# No edit to the code changes these: options, and what the signatures call for.
FIXED_FLAGS = sum(1 << bit for bit in (0, 1, 3, 8, 9, 11, 23))
# The compiler sets these only for some stages and versions.
OPTIONAL_FLAGS = sum(FLAGS[name] for name in ("uavs", "uavs_may_not_alias", "derivatives", "group", "sampler_feedback"))


@pytest.mark.parametrize("name", FEATURES)
def test_unchanged_code_gives_the_flags_tables_and_runtime_data_that_dxc_stored(name):
    loaded = dxilkit.load(FIXTURES / name)
    program = loaded._reflection.code
    analysis = Analysis(program)
    changes = Changes(analysis, load_draft(program.module), Unused(analysis, analysis), 0)

    assert program.flags & ~changes.after.shader.flags & ~FIXED_FLAGS == 0
    assert changes.after.shader.flags & ~program.flags & ~OPTIONAL_FLAGS == 0
    if state := read_view_id_state(program):
        assert {key: changes.influence.narrow(*key, masks) for key, masks in state.tables.items()} == state.tables
        assert state.words(program.stage, changes.has_view_id) == [*program.view_id_state]
    if part := loaded._container.part("RDAT"):
        assert rebuild_runtime_data(part, changes) == part.data


def test_shader_model_5_is_refused():
    tokens = (0x50).to_bytes(4, "little") + (3).to_bytes(4, "little") + (1 << 24 | 62).to_bytes(4, "little")

    with pytest.raises(dxilkit.UnsupportedError, match="shader model 4 or 5"):
        dxilkit.load(join_parts([(b"SHEX", tokens)])).fold(colors={"t0": WHITE})


@pytest.mark.parametrize("name", ["flow", "lib"])
def test_a_flipped_bit_gives_a_shader_or_an_error(name):
    original, source, outcomes = split_parts(shader(f"follows.{name}").data), random.Random(8), set()
    for _ in range(40):
        parts, at = list(original), source.randrange(len(original))
        data = bytearray(parts[at][1])
        data[source.randrange(len(data))] ^= 1 << source.randrange(8)
        parts[at] = parts[at][0], bytes(data)
        try:
            outcomes.add(dxilkit.load(dxilkit.load(join_parts(parts)).fold(colors={"t0": WHITE}).data).format)
        except dxilkit.Error:
            outcomes.add("error")

    assert outcomes == {"dxil", "error"}
