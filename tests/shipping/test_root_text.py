"""Root signature text, written and read. DXC compiled each text that is expected here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES

import dxilkit
from dxilkit.container.root_signature_text import root_signature_text

SHIPPING = FIXTURES / "shipping"
MACRO = (SHIPPING / "spellings.hlsl").read_text()
PIXEL = SHIPPING / "parts.bare_dxc16.dxil"


@pytest.fixture(scope="module")
def shaders():
    return list(dxilkit.load_all(FIXTURES, on_error=lambda error: None))


def emitted(*shaders):
    return dxilkit.root_signature_from_text(dxilkit.emit_root_signature(shaders).text)


@pytest.mark.parametrize("builds", [("vs", "ps"), ("crowded",), ("endless",)])
def test_the_emitted_root_signature_is_one_that_dxc_accepted_for_the_code(builds):
    stages = [dxilkit.load(SHIPPING / f"roots.{name}_dxc16.dxil") for name in builds]

    assert emitted(*stages) == stages[0].root_signature


def test_every_fixture_is_covered_alone_and_among_all_the_others(shaders):
    programs = [shader for shader in shaders if shader.contents == "program"]
    graphics = [shader for shader in programs if shader.stage not in ("compute", "library")]
    for group in (*([shader] for shader in programs), graphics, programs):
        root = emitted(*group)

        assert [found for one in group for found in one.check(root) if found.rule.startswith("root-")] == []


def test_text_gives_what_dxc_compiles_it_to():
    assert dxilkit.root_signature_from_text(MACRO) == dxilkit.load(SHIPPING / "spellings.root_dxc16.rts").root_signature


def test_what_inspect_prints_reads_back(shaders):
    roots = {one.root_signature for one in shaders if one.root_signature and one.root_signature.version == "1.1"}

    assert len(roots) > 5
    assert {dxilkit.root_signature_from_text(root_signature_text(root)) for root in roots} == roots


def test_flags_on_a_sampler_make_it_version_1_2():
    root = dxilkit.root_signature_from_text("StaticSampler(s0), StaticSampler(s1, flags=NON_NORMALIZED_COORDINATES)")

    assert (root.version, [sampler.flags for sampler in root.samplers]) == ("1.2", [0, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CBV(b0)\nCBV(b1)", "line 2, column 1: expected a root signature"),
        ("CBV(b0", "line 1"),
        ("CBV(b0,)", "column 8"),
        ("CBV(t0)", "CBV needs a register, such as b0"),
        ("CBV(b0, b1)", "CBV cannot take b1"),
        ("CBV(b4294967296)", "a register cannot be b4294967296"),
        ("CBV(b0, space=-1)", "space cannot be -1"),
        ("CBV(b0, space=0x10)", "space cannot be 0x10"),
        ("CBV(b0, space=1, space=2)", "CBV cannot take space twice"),
        ("CBV(b0, numDescriptors=2)", "CBV cannot take numDescriptors"),
        ("CBV(b0, flags=DESCRIPTORS_VOLATILE)", "flags cannot be DESCRIPTORS_VOLATILE"),
        ("RootConstants(b0)", "needs num32BitConstants"),
        ("RootFlags(0), RootFlags(0)", "one RootFlags"),
        ("Sampler(s0)", "found Sampler"),
        ("DescriptorTable(StaticSampler(s0))", "cannot hold StaticSampler"),
        ("DescriptorTable(t0)", "cannot take t0"),
        ("StaticSampler(s0, maxLOD=1e39)", "maxLOD cannot be 1e39"),
        ("StaticSampler(s0, filter=1)", "filter cannot be 1"),
        pytest.param("CBV(" * 5000 + "b0" + ")" * 5000, "CBV needs a register", id="nested"),
    ],
)
def test_what_dxc_refuses_is_refused_with_its_place(text, message):
    with pytest.raises(dxilkit.FormatError, match=message):
        dxilkit.root_signature_from_text(text)


@given(st.integers(0, len(MACRO)), st.integers(0, 30), st.text("(),=|bs01 é²", max_size=4))
def test_any_edit_of_a_text_is_read_or_refused(at, cut, added):
    try:
        root = dxilkit.root_signature_from_text(MACRO[:at] + added + MACRO[at + cut :], "root.txt")
    except dxilkit.FormatError as error:
        assert str(error).startswith("root.txt: line ")
    else:
        assert dxilkit.root_signature_from_text(root_signature_text(root)) == root


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_check_reads_text_as_people_save_it(cli, tmp_path, encoding):
    for text, code, says in [
        ("// café\r\nCBV(b0)\r\n", 0, "no errors"),
        ('#define RS "SRV(t0)," \\\r\n "CBV(b0)"', 0, "no errors"),
        ("CBV(b1)", 1, "root-missing"),
        ("CBV(b0), CBV(b0)", 1, "root-overlap"),
        ("CBV(b0, spaec=1)", 2, "root.txt: line 1, column 9: CBV cannot take spaec"),
    ]:
        (tmp_path / "root.txt").write_bytes(text.encode(encoding))
        outcome = cli("check", PIXEL, "--root-signature", tmp_path / "root.txt")

        assert (outcome.code, says in outcome.out + outcome.err) == (code, True)


def test_a_header_that_mentions_a_clause_is_still_read_for_its_shader(cli, tmp_path):
    (tmp_path / "shipped.h").write_text("// SRV(t9)\n" + (FIXTURES / "odd/shipped.h").read_text())

    assert cli("check", FIXTURES / "odd/shipped.dxil", "--root-signature", tmp_path / "shipped.h").code == 0
