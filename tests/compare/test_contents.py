import pytest
from compare.builds import LEAN, MESH, SKY, UNOPTIMISED
from support import FIXTURES, expected

import dxilkit


def differences(old, new, topic):
    found = dxilkit.diff(FIXTURES / old, FIXTURES / new).contents
    return {(one.item, one.field): (one.old, one.new) for one in found if one.topic == topic}


@pytest.mark.parametrize("topic", ["llvm_ops", "dxil_ops"])
@pytest.mark.parametrize(("old", "new"), [(LEAN, UNOPTIMISED), (SKY, MESH)])
def test_opcodes_differ_as_dxc_says(old, new, topic):
    before, after = expected()[old][topic], expected()[new][topic]
    counts = {(name, None): (before.get(name, 0), after.get(name, 0)) for name in before | after}

    assert differences(old, new, topic) == {key: pair for key, pair in counts.items() if pair[0] != pair[1]}


def test_usage_that_came_and_went():
    found = differences("cases/pixel_features.discard.dxil", "cases/pixel_features.wave.dxil", "usage")

    assert found == {("discard", None): (True, False), ("wave_ops", None): (False, True)}


def test_signature_rows_that_moved_or_came():
    found = differences("cases/link_stages.prefix.dxil", "cases/link_stages.swapped.dxil", "inputs")

    assert found.keys() == {("TEXCOORD0", "register"), ("TEXCOORD1", None)}
    assert found["TEXCOORD0", "register"] == (1, 2)
    assert found["TEXCOORD1", None][0] is None


def test_bindings_and_variables_that_the_code_uses_differently():
    sides = "cases/number_widths.double.dxil", "cases/number_widths.plain.dxil"

    assert differences(*sides, "resources")["Mixed", "read_ranges"] == ([[24, 32]], [[40, 44]])
    assert differences(*sides, "variables") == {
        ("Mixed.extent", "used"): (True, False),
        ("Mixed.gain", "used"): (False, True),
    }


def test_a_stripped_shader_pairs_its_bindings_by_register():
    found = differences("cases/cbuffer_fields.ps66.dxil", "cases/cbuffer_fields.stripped.dxil", "resources")

    assert found == {("b0", "name"): ("Surface", None), ("b3,space2", "name"): ("Frame", None)}


def test_a_shader_has_no_differences_from_itself():
    assert dxilkit.diff(FIXTURES / MESH, FIXTURES / MESH).contents == []


@pytest.mark.parametrize("form", [(), ("--markdown",)])
def test_the_command_shows_each_topic(cli, form):
    code, out, _ = cli("diff", FIXTURES / SKY, FIXTURES / "features/cs_wave_ops.cs.dxil", *form)

    assert code == 0
    for title in ("Counters", "LLVM opcodes", "DXIL operations", "Bindings", "Outputs", "Usage"):
        assert f"{title}\n" in out
