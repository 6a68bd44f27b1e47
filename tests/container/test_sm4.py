import struct

import pytest
from container.building import NULL, part, words
from container.tokens import (
    CBUFFER,
    COMPUTE,
    DEPTH,
    INDEXABLE,
    INPUT,
    INTERFACE,
    OUTPUT,
    RESOURCE,
    SAMPLER,
    TEMP,
    TGSM,
    UAV,
    Rdef,
    literal,
    op,
    register,
    scene,
    shader,
)  # fmt: skip

from dxilkit.container.container import read_container
from dxilkit.container.statistics import parse_statistics
from dxilkit.counts import profile as profile_of
from dxilkit.errors import FormatError, LimitError, Origin, Salvage
from dxilkit.reflection.rdef import parse_creator, parse_rdef
from dxilkit.reflection.sm4 import declared_interpolations, resources

R0 = register(TEMP, 0)
ADD, MOV, RET = 0, 54, 62
EXTENDED = 1 << 31


def counters(*instructions):
    found = profile_of(shader(*instructions), Origin()).counters
    return {name: value for name, value in found.items() if value}


@pytest.mark.parametrize(
    ("opcodes", "names"),
    [
        ((0, 27, 49, 50, 77, 129, 191, 211), "floats"),  # add ftoi lt mad sincos rcp dadd dfma
        ((30, 35, 42, 79, 139), "ints"),  # iadd imad ishr ult ibfe
        ((1, 41, 59, 78, 134, 140), "uints"),  # and ishl not udiv countbits bfi
        ((3, 5, 8, 31, 63), "branches"),  # breakc callc continuec if retc
        ((69, 72, 109, 127, 228), "tex_norm"),  # sample sample_l gather4 gather4_po sample_l_feedback
        ((70, 71, 126, 128, 233), "tex_cmp"),
        ((74, 231), "tex_bias"),
        ((73, 232), "tex_grad"),
        ((45, 46, 163, 165, 167, 223), "tex_load"),
        ((164, 166, 168), "tex_store"),
        ((169, 178, 189), "atomic"),
        ((190,), "barrier"),
        ((19, 117), "gs_emit"),
        ((9, 118), "gs_cut"),
        ((20, 119), "gs_emit gs_cut"),
        ((13, 48, 54, 55, 76, 61, 108, 122, 209), ""),  # discard loop mov movc switch resinfo lod deriv, reserved
    ],
)
def test_opcodes_feed_the_counters_that_their_dxil_counterparts_do(opcodes, names):
    assert counters(*map(op, opcodes)) == dict.fromkeys(["insts", *names.split()], len(opcodes))


def test_declarations_phases_labels_and_custom_data_are_no_instructions():
    custom = [53 | 3 << 11, 202, *[RET | 1 << 24] * 200]
    long_table = [145 | EXTENDED, 204, 0, 200, *range(200)]
    assert counters(op(104, 4), op(113), op(115), op(44, register(10, 0)), custom, long_table, op(206, 2), op(RET)) == {
        "insts": 1
    }


def test_an_unknown_opcode_is_an_instruction_with_a_number():
    profile = profile_of(shader(op(1000, NULL, NULL), op(RET)), Origin())
    assert (profile.counters.insts, dict(profile.sm4_ops)) == (2, {"ret": 1, "op1000": 1})


def test_signature_accesses_are_operands():
    negated = [register(INPUT, 0)[0] | EXTENDED, 0x41, 0]
    assert counters(
        op(95, register(INPUT, 0)),
        op(ADD, register(OUTPUT, 0), negated, register(CBUFFER, 0, (4, register(INPUT, 1)))),
        op(MOV, register(DEPTH), literal(register(INPUT, 0)[0])),
        op(205, R0, register(INPUT, 0)),  # eval_centroid
    ) == {"insts": 3, "floats": 1, "sig_ld": 2, "sig_st": 2}


def test_extended_tokens_literals_and_call_sites_are_stepped_over():
    lookalike = register(INPUT, 0)[0]
    assert counters(
        op(69, EXTENDED | 0x1001, 0x1002, R0, literal(*[lookalike] * 4), controls=EXTENDED),
        op(199, R0, [1 | 5 << 12, lookalike, lookalike]),
        op(120, 0x1000, register(INTERFACE, 0, 0)),
    ) == {"insts": 3, "tex_norm": 1}


def test_indexable_temps_are_local_arrays():
    assert counters(
        op(105, 0, 10, 4), op(105, 1, 3, 1), op(MOV, register(INDEXABLE, 0, (0, register(INDEXABLE, 1, 2))), R0)
    ) == {"insts": 1, "array_local_bytes": 172, "array_local_ldst": 2}


def test_groupshared_memory_is_no_texture():
    shared, at = register(TGSM, 0), literal(0)
    assert counters(
        op(159, shared, 64), op(160, register(TGSM, 1), 12, 100),
        op(165, R0, at, shared), op(168, shared, at, at, R0), op(173, shared, at, R0),
        op(165, R0, at, register(UAV, 0)),
    ) == {"insts": 4, "array_tgsm_bytes": 1264, "array_tgsm_ldst": 2, "atomic": 1, "tex_load": 1}  # fmt: skip


@pytest.mark.parametrize(
    ("tokens", "reason"),
    [
        ([MOV], "has 0 tokens"),
        ([MOV | 5 << 24, 0], "has 5 tokens, and 2 are left"),
        ([53], "has 2 tokens, and 1 are left"),
        ([53, NULL], "and 2 are left"),
        (op(MOV, R0[0]), "ends inside its operands"),
        (op(MOV, *[2 | 1 << 20 | 2 << 22] * 126), "ends inside its operands"),
        (op(MOV, 2 | 1 << 20 | 7 << 22, 0), "unknown form 7"),
        (op(160, register(TGSM, 0), NULL, NULL), "the limit is"),
    ],
)
def test_a_broken_instruction_says_where_it_is(tokens, reason):
    data = shader(op(RET), tokens)
    with pytest.raises(FormatError, match=reason) as caught:
        profile_of(data, Origin())
    assert (caught.value.part, caught.value.offset) == ("SHEX", len(data) - 4 * len(tokens))


def read_resources(container):
    return resources(container, Salvage(container.origin))


def facts(resource, *names):
    return (resource.binding, resource.kind, *(getattr(resource, name) for name in names))


def test_declarations_give_the_bindings_where_rdef_is_stripped():
    container = read_container(shader(
        op(158, register(UAV, 1), 20, controls=1 << 16 | 1 << 23),
        op(88, register(RESOURCE, 4), 0x3333, controls=4 << 11 | 8 << 16),
        op(161, register(RESOURCE, 2)),
        op(90, register(SAMPLER, 3), controls=1 << 11),
        op(89, register(CBUFFER, 2, 5)),
        op(155, 8, 4, 1),
        stage=COMPUTE,
    ))  # fmt: skip
    cbuffer, sampler, raw, texture, uav = read_resources(container)
    assert facts(cbuffer, "name", "size") == ("b2", "CBuffer", None, 80)
    assert facts(sampler, "comparison") == ("s3", "Sampler", True)
    assert facts(raw, "format", "stride") == ("t2", "RawBuffer", "byte", None)
    assert facts(texture, "format", "samples") == ("t4", "Texture2DMS", "i32", 8)
    assert facts(uav, "stride", "counter", "globally_coherent") == ("u1", "StructuredBuffer", 20, True, True)


def test_model_5_1_declares_ranges_in_spaces():
    cbuffer, sampler, texture = read_resources(read_container(shader(
        op(89, register(CBUFFER, 0, 3, 4), 2, 7),
        op(90, register(SAMPLER, 0, 6, 6), 8),
        op(88, register(RESOURCE, 1, 5, NULL), 0x1111, 9, controls=3 << 11),
        model=0x51,
    )))  # fmt: skip
    assert facts(cbuffer, "count", "size") == ("b3,space7", "CBuffer", 2, 32)
    assert facts(sampler, "count") == ("s6,space8", "Sampler", 1)
    assert facts(texture, "id", "count", "format") == ("t5,space9", "Texture2D", 1, None, "unorm_f32")


def test_interpolation_comes_from_the_declarations():
    data = shader(
        op(98, register(INPUT, 1, mask=0b0110), controls=3 << 11),
        op(100, register(INPUT, 0, mask=1), 1, controls=4 << 11),
    )
    assert declared_interpolations(read_container(data).program) == {(1, 1): 3, (1, 2): 3, (0, 0): 4}


@pytest.mark.parametrize(
    ("model", "struct_name", "space"), [(0x40, "struct", ""), (0x50, "Light", ""), (0x51, "Light", ",space2")]
)
def test_rdef_gives_names_and_layouts(model, struct_name, space):
    ordered = op(158, register(UAV, 0, 0, 0) if model == 0x51 else register(UAV, 0), 36, 0, controls=1 << 17)
    container = read_container(shader(ordered, model=model, parts=[(b"RDEF", scene(model))]))
    cbuffer, sky, queue = read_resources(container)
    assert facts(sky, "name", "count", "format", "components") == (f"t3{space}", "TextureCube", "sky", 4, "f32", 3)
    assert facts(queue, "stride", "counter", "rasterizer_ordered") == ("u0", "StructuredBuffer", 36, True, True)
    assert facts(cbuffer, "size") == ("b1", "CBuffer", 176)
    exposure, lights = cbuffer.variables
    assert (exposure[:5], lights[:5]) == (
        ("exposure", "float", 0, 4, False),
        ("lights", f"{struct_name}[2]", 16, 148, True),
    )
    assert (lights.stride, lights.members[0].row_major) == (80, False)
    assert [member[:4] for member in lights.members] == [("turn", "float3x2", 16, 28), ("ids", "uint[3]", 48, 36)]
    assert [member[:4] for member in queue.variables[0].members] == [
        ("turn", "float3x2", 0, 24),
        ("ids", "uint[3]", 24, 12),
    ]
    assert parse_creator(container.part("RDEF")) == "FXC 10.1"
    damaged = read_container(shader(ordered, model=model, parts=[(b"RDEF", scene(model)[:40])]))
    assert [resource.name for resource in read_resources(damaged)] == [None]


@pytest.mark.parametrize("cyclic", [True, False])
def test_types_that_hold_themselves_or_double_at_each_level_are_refused(cyclic):
    rdef = Rdef(0x50)
    type_ = rdef.type(0, 3, 1, 1)
    for _ in range(40):
        type_ = rdef.type(5, 0, 1, 1, 0, [("a" * 16000, type_, 0), ("b" * 16000, type_, 0)])
    if cyclic:
        type_ = len(rdef.data) + 12
        rdef.add(words(60, type_, 0) + struct.pack("<6HI20x", 5, 0, 1, 1, 0, 1, type_ - 12))
    data = rdef.finish([rdef.buffer("B", 0, 16, ("v", 0, 4, 2, type_))], [rdef.binding("B", 0, 0, 0, 0, 0, 1, 0)])
    with pytest.raises(LimitError, match="nested types" if cyclic else "records and names"):
        parse_rdef(part("RDEF", data))


@pytest.mark.parametrize(("length", "barrier"), [(28, None), (29, None), (37, 34), (40, 34)])
def test_the_figures_of_fxc(length, barrier):
    figures = parse_statistics(part("STAT", words(*range(length))))
    wanted = {"insts": 0, "floats": 4, "gs_cut": 12, "gs_emit": 13, "tex_norm": 14, "tex_grad": 18, "barrier": barrier}
    assert {name: figures.get(name) for name in wanted} == wanted
