import re
import struct

import pytest
from analysis.shaders import VALID, load, part_of, with_parts
from container import tokens
from support import FIXTURES, join_parts, split_parts

from dxilkit.checks.declarations import overlaps, span
from dxilkit.checks.findings import RULES
from dxilkit.checks.roots import check_root_signature
from dxilkit.checks.verdicts import check_pipeline, check_shader
from dxilkit.container.root_signature import DescriptorRange, RootParameter, RootSignature
from dxilkit.errors import Origin
from dxilkit.shader import Shader

VS, PS = "cases/link_stages.vs", "cases/link_stages.same"
SAMPLING = "cases/root_signature.covered"  # t0, t1, s0 and b0,space1


def errors(findings):
    return {(found.rule, found.culprit) for found in findings if found.severity == "error"}


def advice(findings, rule):
    return {found.culprit: found.message for found in findings if (found.severity, found.rule) == ("advice", rule)}


def patched(data, at, number):
    return data[:at] + struct.pack("<I", number) + data[at + 4 :]


def test_no_valid_fixture_has_an_error():
    for name in VALID:
        assert errors(check_shader(load(name))) == set(), name


def test_a_changed_byte_breaks_the_digest():
    data = bytearray(load(VS).data)
    data[4] ^= 1

    assert errors(check_shader(Shader(data))) == {("wrong-digest", "digest")}


@pytest.mark.parametrize(
    ("name", "part", "donor", "said"),
    [
        (PS, "ISG1", "cases/link_stages.swapped", "lacks the input NORMAL0"),
        (PS, "ISG1", "cases/link_stages.retyped", "has the input MATERIAL0 (float, register 4.x)"),
        (PS, "OSG1", VS, "has the output TEXCOORD0"),
        (PS, "PSV0", SAMPLING, "has the binding b0,space1"),
        (PS, "PSV0", VS, "describes a vertex shader"),
        ("cases/cbuffer_dynamic.cs", "PSV0", "cases/number_widths.plain", "thread group [8, 1, 1]"),
        ("cases/library_calls.lib", "RDAT", "features/lib_exports.lib", "function luminance, which has no code"),
    ],
)
def test_a_part_of_another_shader_contradicts_the_code(name, part, donor, said):
    findings = check_shader(with_parts(name, **{part: part_of(donor, part)}))

    assert any(found.rule == "part-mismatch" and said in found.message for found in findings)


@pytest.mark.parametrize("variant", ["unorm", "mesh"])
def test_odd_signatures_that_dxc_accepts(variant):
    assert errors(check_shader(load(f"analysis/odd_signatures.{variant}_dxc16"))) == set()


def test_a_signature_that_hides_a_read():
    hiding = bytearray(part_of(PS, "ISG1"))
    hiding[8 + 32 + 25] = 0  # the second row's mask of components read

    assert errors(check_shader(with_parts(PS, ISG1=bytes(hiding)))) == {("part-mismatch", "TEXCOORD0")}


def test_a_program_header_of_another_model():
    findings = check_shader(with_parts(PS, DXIL=patched(part_of(PS, "DXIL"), 0, 0x62)))

    assert errors(findings) == {("part-mismatch", "DXIL")}


@pytest.mark.parametrize(
    ("name", "mask", "feature"),
    [("cases/number_widths.double", 0, "doubles"), (PS, 1 << 14, "wave_ops"), (PS, 1 << 9, "stencil_ref")],
)
def test_feature_flags_that_the_code_contradicts(name, mask, feature):
    assert errors(check_shader(with_parts(name, SFI0=struct.pack("<Q", mask)))) == {("feature-flags", feature)}


def test_missing_damaged_and_repeated_parts():
    parts = split_parts(load(PS).data)

    assert errors(check_shader(with_parts(PS, PSV0=None))) == {("missing-part", "PSV0")}
    assert errors(check_shader(with_parts(PS, PSV0=b"\xff" * 8))) == {("damaged-part", "PSV0")}
    assert errors(check_shader(Shader(join_parts([*parts, parts[0]])))) == {("repeated-part", "SFI0")}


@pytest.mark.parametrize(
    ("name", "part"), [(PS, "ISG1"), (PS, "OSG1"), (PS, "SFI0"), (PS, "RTS0"), ("cases/library_calls.lib", "RDAT")]
)
def test_damage_to_a_part_that_the_runtime_reads_is_an_error(name, part):
    assert ("damaged-part", part) in errors(check_shader(with_parts(name, **{part: b"cut"})))


def test_parts_that_the_runtime_ignores_give_only_advice():
    stale = check_shader(with_parts(PS, STAT=part_of(VS, "STAT"), HASH=part_of(VS, "HASH")))
    damaged = check_shader(with_parts(PS, STAT=b"junk"))

    assert errors(stale) == errors(damaged) == set()
    assert advice(stale, "stale-part").keys() == {"STAT", "HASH"}
    assert advice(damaged, "damaged-extra").keys() == {"STAT"}


@pytest.mark.parametrize(
    ("variant", "error"),
    [("registers", ("register-overlap", "last (t2)")), ("semantics", ("semantic-overlap", "TEXCOORD1"))],
)
def test_overlapping_declarations(variant, error):
    assert error in errors(check_shader(load(f"analysis/overlaps.{variant}_dxc16")))


def test_a_long_span_overlaps_all_that_it_holds():
    spans = [span("srv", 0, 0, None, "all"), span("srv", 0, 2, 1, "a"), span("srv", 0, 9, 1, "b")]
    apart = [span("srv", 1, 2, 1, "other space"), span("uav", 0, 2, 1, "other class")]

    assert [(one.name, other.name) for one, other in overlaps(spans + apart)] == [("all", "a"), ("all", "b")]


def table(class_, register, count, space=0, visibility="all"):
    return RootParameter("table", visibility, (DescriptorRange(class_, count, register, space, 0, None),))


def root(*parameters, flags=0):
    return RootSignature("1.1", flags, parameters, ())


REST = (table("sampler", 0, 1), RootParameter("cbv", "pixel", (), 0, 1))


@pytest.mark.parametrize(
    ("signature", "found"),
    [
        (root(table("srv", 0, None), *REST), set()),
        (root(table("srv", 0, 1), table("srv", 1, 1, visibility="pixel"), *REST), set()),
        (root(table("srv", 1, 8), *REST), {("root-missing", "baseMap (t0)")}),
        (root(table("srv", 0, 1), table("uav", 1, 1), *REST), {("root-missing", "detailMap (t1)")}),
        (root(table("srv", 1, 1), RootParameter("srv", "all", (), 0, 0), *REST), {("root-descriptor", "baseMap (t0)")}),
        (root(table("srv", 0, 2), *REST, flags=1 << 5), {("root-denied", "DENY_PIXEL_SHADER_ROOT_ACCESS")}),
        (root(table("srv", 0, 2), *REST, flags=1 << 1), set()),
    ],
)
def test_root_signature_coverage(signature, found):
    assert errors(check_shader(load(SAMPLING), signature)) == found


def test_an_array_needs_one_range_and_an_unbounded_one_only_its_start():
    # t4,space1 and u0,space3 are unbounded; ramps is t2 to t7.
    rest = (
        table("srv", 4, 1, 1),
        table("uav", 0, 1, 3),
        table("srv", 8, 1),
        table("sampler", 3, 1),
        table("cbuffer", 0, 1),
    )
    shader = load("cases/bindless.ps")

    assert errors(check_shader(shader, root(table("srv", 2, 6), *rest))) == set()
    assert errors(check_shader(shader, root(table("srv", 2, 5), *rest))) == {("root-missing", "ramps (t2)")}


def test_heap_indexing_needs_its_root_flags():
    shader, bound = load("analysis/indices.heap_dxc16"), table("cbuffer", 0, 1)

    assert errors(check_shader(shader, root(bound, flags=1 << 10))) == {("root-heap", "SAMPLER_HEAP_DIRECTLY_INDEXED")}
    assert errors(check_shader(shader, root(bound, flags=3 << 10))) == set()


def test_an_embedded_root_signature_that_binds_a_register_twice():
    constants = struct.pack("<3I", 5, 0, 1)
    twice = struct.pack("<6I", 2, 2, 24, 0, 0, 0) + struct.pack("<6I", 1, 0, 48, 1, 5, 48) + constants

    assert errors(check_shader(with_parts(PS, RTS0=twice))) == {("root-overlap", "b5")}


def pipeline(*names):
    return check_pipeline([load(name if "/" in name else f"analysis/pipelines.{name}_dxc16") for name in names])


@pytest.mark.parametrize(
    ("stages", "found"),
    [
        ((VS, "cases/link_stages.swapped"), {("link-register", "TEXCOORD0"), ("link-register", "TEXCOORD1")}),
        ((VS, "cases/link_stages.lacking"), {("link-missing", "TANGENT0")}),
        ((VS, "cases/link_stages.retyped"), {("link-type", "MATERIAL0")}),
        ((VS, "cases/link_stages.wider"), {("link-mask", "NORMAL0")}),
        (("vs", "depth"), {("link-unwritten", "TEXCOORD0")}),
        (("depth", "vs", "gs"), set()),
        (("vs", "numbered"), set()),
        (("vs", "gs", "numbered"), {("link-missing", "SV_PrimitiveID")}),
        (("ms", "ps"), set()),
        (("ms", "numbered"), {("link-missing", "SV_PrimitiveID")}),
        (("as", "ms"), {("link-state", "payload size")}),
        (("features/meshlets.as", "features/meshlets.ms"), set()),
        (("features/tess_terrain.hs", "features/tess_terrain.ds"), set()),
        (("features/tess_hair.hs", "features/tess_hair.ds"), set()),
        (("features/tess_triangles.hs", "features/tess_triangles.ds"), set()),
        (("cases/patch_constants.hs", "ps"), {("link-stages", "pixel")}),
        (("vs", "ms"), {("link-stages", "mesh")}),
    ],
)
def test_linkage(stages, found):
    assert errors(pipeline(*stages)) == found


def stages(names):
    """Those of checks/pipeline.hlsl, or with a `+` those of checks/tessellators.hlsl."""
    return [
        load(f"checks/tessellators.{name[1:]}_dxc16" if name[0] == "+" else f"checks/pipeline.{name}")
        for name in names.split()
    ]


PRIMITIVE = {("link-state", "input primitive")}


@pytest.mark.parametrize(
    ("names", "found"),
    [
        ("vs hs ds gs_triangle ps", set()),
        ("vs hs ds_prefix ps", {("link-undeclared", "TEXCOORD0"), ("link-undeclared", "BULGE0")}),
        ("hs +ds_narrow", {("link-mask", "TEXCOORD0")}),
        ("vs hs ds gs_line ps", PRIMITIVE),
        ("hs ds +gs_adjacent", PRIMITIVE),
        ("hs ds +gs_point", PRIMITIVE),
        ("+hs_points ds +gs_point", set()),
        ("+hs_points ds gs_triangle", PRIMITIVE),
        ("ds +gs_point", set()),
        ("ds gs_line", PRIMITIVE),
        ("vs +gs_adjacent ps", set()),
        ("ms ps", set()),
        ("ms ps_narrow", {("link-mask", "TEXCOORD0")}),
        ("vs ps_narrow", set()),
        ("vs +gs_second_stream ps", {("link-missing", "TEXCOORD0")}),
        ("vs_no_position ps_uv", {("link-position", "SV_Position")}),
    ],
)
def test_what_direct3d_demands_of_a_pipeline(names, found):
    findings = check_pipeline(stages(names))

    assert errors(findings) == found
    assert not any("prefix" in one.fix for one in findings)


def test_a_pipeline_is_all_dxil_or_has_none():
    old = Shader(tokens.shader(tokens.op(62), parts=[(b"ISGN", struct.pack("<II", 0, 8))]))

    assert (old.stage, errors(check_pipeline([load(VS), old]))) == ("pixel", {("link-format", "pixel")})


def test_vertex_inputs_need_the_root_flag_unless_they_are_generated():
    lack = {("root-input-layout", "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT")}

    assert errors(check_shader(load("checks/pipeline.vs_no_layout_flag"))) == lack
    assert errors(check_shader(load("checks/pipeline.vs"), root())) == lack
    assert errors(check_shader(load("checks/pipeline.vs"), root(flags=1))) == set()
    assert errors(check_shader(load("checks/shared_buffers.vs_dxc16"), root(table("cbuffer", 0, 3)))) == set()


def ranges(*rows):
    return RootParameter("table", "all", tuple(DescriptorRange(*row) for row in rows))


def constants(count):
    return RootParameter("constants", "all", (), 9, 0, count)


ADDRESS, INVALID = RootParameter("uav", "all", (), 9, 0), {("root-invalid", "root parameter 0")}


# DXC's validator refuses each of those that are INVALID.
@pytest.mark.parametrize(
    ("signature", "found"),
    [
        (root(constants(61), ADDRESS, table("srv", 0, 100)), set()),
        (root(constants(62), ADDRESS, table("srv", 0, 100)), {("root-size", "RTS0")}),
        (root(constants(100), flags=0x80), set()),
        (root(ranges(("srv", 1, 0, 0, 0, None), ("sampler", 1, 0, 0, 0, None))), INVALID),
        (root(ranges(("srv", None, 0, 0, 0, None), ("uav", 1, 0, 0, 0, None))), INVALID),
        (root(ranges(("srv", None, 0, 0, 0, None), ("uav", None, 0, 0, 0, 0))), set()),
        (root(ranges(("srv", 1, 0, 0, 2 | 4, None))), INVALID),
        (root(ranges(("srv", 1, 0, 0, 1 | 2, None))), set()),
        (root(table("srv", 0, 0)), INVALID),
        (root(table("srv", 0xFFFFFFFD, 8)), INVALID),
        (root(table("srv", 0, 1, space=0xFFFFFFF0)), INVALID),
        (root(table("srv", 0, 1, space=0xFFFFFFEF)), set()),
    ],
)
def test_root_signatures_that_direct3d_cannot_create(signature, found):
    assert errors(check_root_signature(Origin(), signature)) == found


def test_an_embedded_root_signature_of_66_dwords():
    (found,) = (one for one in load("checks/pipeline.vs_large_root_dxc16").check() if one.severity == "error")

    assert (found.rule, found.message) == ("root-size", "the root signature takes 66 DWORDs of 64")


@pytest.mark.parametrize("spare", [4, 8, 12])
def test_padding_is_refused_only_within_the_bitcodes_size(spare):
    """As DXC's validator has it."""
    code = part_of(PS, "DXIL") + bytes(spare)
    outside = patched(code, 4, len(code) // 4)

    assert errors(check_shader(with_parts(PS, DXIL=outside))) == set()
    assert errors(check_shader(with_parts(PS, DXIL=patched(outside, 20, len(code) - 24)))) == {("spare-bytes", "DXIL")}


def test_stages_built_from_different_versions_of_a_buffer():
    assert pipeline("checks/stale_include.vs", "checks/stale_include.ps") == []
    (found,) = pipeline("checks/stale_include.vs", "checks/stale_include.ps_stale")
    assert (found.rule, found.severity) == ("link-constants", "error")
    assert re.fullmatch(r"swell in Water \(b3\) is read at byte 64, and the vertex .* at byte 68", found.message)


APART = root(table("cbuffer", 0, 3, visibility="vertex"), table("cbuffer", 0, 3, visibility="pixel"))


@pytest.mark.parametrize(
    ("pixel", "signature", "found"),
    [
        ("stride", None, [("error", "lights")]),
        ("member", None, [("error", "fog.end")]),
        ("apart", None, []),
        ("global", None, [("advice", "time")]),
        ("global", root(table("cbuffer", 0, 3)), [("error", "time")]),
        ("member", APART, []),
    ],
)
def test_which_fields_two_stages_share(pixel, signature, found):
    findings = check_pipeline([load(f"checks/shared_buffers.{name}_dxc16") for name in ("vs", pixel)], signature)

    assert [(one.severity, one.culprit) for one in findings] == found


def test_tessellation_stages_of_different_domains():
    assert ("link-state", "domain") in errors(pipeline("features/tess_terrain.hs", "features/tess_triangles.ds"))


def test_stages_share_one_root_signature():
    assert ("root-mismatch", "RTS0") in errors(pipeline("vs", SAMPLING))
    assert "up to byte 8" in advice(pipeline("vs", "depth"), "short-root-constants")["Tint (b0)"]


def test_unread_outputs_and_the_rows_that_they_cost():
    findings = pipeline(VS, "cases/link_stages.prefix")

    assert advice(findings, "unread-output").keys() == {"TEXCOORD1", "NORMAL0", "MATERIAL0"}
    assert "2 rows, not 5" in advice(findings, "droppable-rows")["outputs"]
    assert pipeline(VS, PS) == []


@pytest.mark.parametrize(
    ("name", "rule", "said"),
    [
        ("cases/cbuffer_fields.ps", "sparse-cbuffer", "Frame (b3,space2) in only 4 of its 96 bytes (92-95)"),
        ("cases/number_widths.double", "doubles", "doubles"),
        ("features/cs_interpreter.cs", "local-array", "48 bytes"),
        ("cases/cbuffer_fields.ps_dxc16", "unsigned", "not signed"),
        ("features/vs_clipplanes.vs", "loose-packing", "take 3 rows, and would fit in 2"),
        ("analysis/overlaps.unused_dxc16", "unused-resource", "never used"),
    ],
)
def test_advice(name, rule, said):
    assert any(said in message for message in advice(check_shader(load(name)), rule).values())


def test_the_manual_lists_every_rule():
    manual = (FIXTURES.parent / "docs" / "check.md").read_text("utf-8")

    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []


def test_a_local_root_signature_covers_part_of_a_library():
    # Its local root signature has b0,space1.
    library, scene = load("features/lib_ray_pipeline.lib"), RootParameter("srv", "all", (), 0, 0)

    assert errors(check_shader(library, root(scene, table("uav", 0, 1)))) == set()
    assert errors(check_shader(library, root(scene))) == {("root-missing", "image (u0)")}
