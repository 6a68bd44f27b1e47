import re

import pytest
from container.tokens import CBUFFER, TEMP, literal, op, register, shader
from support import FIXTURES, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit import Shader
from dxilkit.native import analyse

FOLDER = FIXTURES / "fxc"
BUILDS = sorted(path.stem for path in FOLDER.glob("*.dxbc"))
SIGNATURES = ("inputs", "outputs", "patch_constants")
BREAK_IF, CALL, CONTINUE_IF, ELSE, END_IF, END_LOOP, ADD, IF, SHIFT, LOOP, MOV = 3, 4, 8, 18, 21, 22, 30, 31, 41, 48, 54
AT_LEAST, MULTIPLY = 33, 56
R0, R1 = (register(TEMP, number, mask=1) for number in (0, 1))
X0, X1 = ([0x10000A, number] for number in (0, 1))  # the same, as sources


def load(name):
    return dxilkit.load(FOLDER / f"{name}.dxbc")


def used(variables, path=""):
    return [
        name
        for one in variables or ()
        for name in (used(one.members, f"{path}{one.name}.") if one.members else [path + one.name] * one.used)
    ]


def uses(shader):
    return {one.name: (one.access, one.samplers, one.read_ranges, used(one.variables)) for one in shader.resources}


@pytest.mark.parametrize("name", BUILDS)
def test_usage_never_contradicts_what_fxc_stored(name):
    loaded, listing = load(name), (FOLDER / f"{name}.asm").read_text()
    stored = {
        name: not unused for name, unused in re.findall(r"(\w+)(?:\[\d+\])?; *//.* Size: +\d+( \[unused\])?", listing)
    }
    variables = [
        one for resource in loaded.resources if resource.kind != "StructuredBuffer" for one in resource.variables or ()
    ]
    rows = [row for which in SIGNATURES for row in getattr(loaded, which)]

    assert [one.used for one in variables] == [stored[one.name] for one in variables]
    assert [row.used for row in rows] == [row.stored_used for row in rows]
    assert all(resource.access for resource in loaded.resources)  # FXC binds nothing else


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        *((f"material.{build}", "material.ps") for build in ("ps", "ps51")),
        *((f"particles.{build}", "particles.cs") for build in ("cs", "cs51")),
        *((name, name) for name in ("material.vs", "patches.hs", "patches.ds")),
    ],
)
def test_both_compilers_builds_of_one_source_use_the_same(name, twin):
    old, new = load(name), dxilkit.load(FOLDER / f"{twin}_dxc16.dxil")

    assert (old.usage, uses(old)) == (new.usage, uses(new))
    assert [row.used for row in old.inputs] == [row.used for row in new.inputs]
    assert old.signature_use | {"precise": None} == new.signature_use | {"precise": None}


def test_what_the_material_uses():
    colours = tuple((32 + 48 * light, 44 + 48 * light) for light in range(4))

    assert uses(load("material.ps")) == {
        "Scene": (("read",), (), ((0, 4), (12, 16), *colours), ["exposure", "count", "lights.colour"]),
        "Grading": (("read",), (), ((20, 24),), ["gain"]),
        "albedo": (("read",), ("s0",), None, []),
        "shadow": (("read",), ("s1",), None, []),
        "sky": (("query",), (), None, []),
        **dict.fromkeys(("smooth", "compared"), (("read",), (), None, [])),
    }


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("material.ps", "discard derivatives"),
        ("particles.cs", "fp64 local_invocation_id global_invocation_id barriers atomics groupshared_bytes"),
        ("rare.small", "min_fp16 min_int16"),
        ("bindless.ps51", "derivatives non_uniform_indexing"),
    ],
)
def test_usage_in_a_shader_and_in_a_scan(name, flags):
    (row,) = dxilkit.scan(FOLDER / f"{name}.dxbc", columns="usage")

    assert [field for field, value in load(name).usage._asdict().items() if value] == flags.split()
    assert [field for field in dxilkit.Usage._fields if row[field]] == flags.split()


def test_a_scan_lists_what_is_read_and_written():
    (row,) = dxilkit.scan(FOLDER / "particles.cs.dxbc", columns="bindings")

    assert (row["reads"], row["writes"], row["unused"]) == ("t0 t1 u0 u1 u2 b0", "u0 u1 u2", "none")


def test_stripping_rdef_loses_only_names():
    parts = split_parts(fixture_bytes("fxc/particles.cs.dxbc"))
    stripped = Shader(join_parts([part for part in parts if part[0] != b"RDEF"]))

    assert [one[-4:] for one in stripped.resources] == [one[-4:] for one in load("particles.cs").resources]


def test_signature_details():
    streams = load("patches.gs").signature_use["streams"]

    assert streams == [{"stream": 0, "emits": 1, "cuts": 0}, {"stream": 1, "emits": 1, "cuts": 1}]
    assert load("rare.small").signature_use["evaluated"] == {"TAP0": "x"}
    assert load("patches.ds").signature_use["precise"] == {"SV_Position": "x"}


def test_a_class_instance_may_take_any_resource_of_a_class():
    images = [one for one in load("rare.linked").resources if one.class_ == "srv"]

    assert [(one.access, one.samplers) for one in images] == [(("read",), ("s0", "s1"))] * 2


def rows_read(*code):
    """Of cb0[8], by `mov r1.x, cb0[r0.x].x` wherever the code has None."""
    read = op(MOV, R1, [0x20800A | 3 << 25, 0, 0, *X0])
    program = shader(op(89, register(CBUFFER, 0, 8)), op(104, 2), *(step or read for step in code))
    return [start // 16 for start, _ in Shader(program).resources[0].read_ranges]


def assign(number):
    return op(MOV, R0, literal(number))


ALL = list(range(8))


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ([None], ALL),
        ([assign(3), None], [3]),
        ([assign(3), op(ADD, R0, X0, literal(2)), None], [5]),
        ([op(SHIFT, R0, X1, literal(2)), None], [0, 4]),
        ([assign(3), op(IF, X1), None, op(END_IF), None], [3]),
        ([assign(3), op(IF, X1), assign(4), op(END_IF), None], ALL),
        ([op(IF, X1), assign(4), op(ELSE), None, op(END_IF)], ALL),
        ([op(IF, X1), assign(4), op(END_IF), op(IF, X1), None, op(END_IF)], ALL),
        ([assign(3), op(LOOP), op(LOOP), None, op(END_LOOP), op(CONTINUE_IF, X1), op(END_LOOP), None], [3]),
        ([assign(3), op(LOOP), None, op(IF, X1), assign(4), op(END_IF), op(END_LOOP)], ALL),
        ([assign(3), op(LOOP), None, assign(4), op(END_LOOP)], [3, 4]),
        ([assign(3), op(LOOP), None, assign(6), op(CONTINUE_IF, X1), assign(3), op(END_LOOP)], ALL),
        ([assign(3), op(LOOP), op(MOV, R1, X0), assign(4), op(BREAK_IF, X1), op(MOV, R0, X1), op(END_LOOP), None], ALL),
        ([assign(3), op(CALL, [0x10A000, 0]), None], ALL),
        ([assign(3), op(LOOP), None, op(CALL, [0x10A000, 0]), op(END_LOOP)], ALL),
    ],
)
def test_an_index_is_followed_only_where_every_path_agrees(code, rows):
    assert rows_read(*code) == rows


def counted_loop(start, limit, step, *body):
    """for (r0.x = start; r0.x < limit; r0.x += step)"""
    test = [op(AT_LEAST, R1, X0, literal(limit)), op(BREAK_IF, X1, controls=1 << 18)]
    return [assign(start), op(LOOP), *test, *body, op(ADD, R0, X0, literal(step)), op(END_LOOP)]


@pytest.mark.parametrize(
    ("code", "loops"),
    [
        ([], []),
        (counted_loop(0, 10, 1), [(1, 10)]),
        ([*counted_loop(0, 10, 1)[:2], op(MULTIPLY, R1, X1, X1), *counted_loop(0, 10, 1)[2:]], [(1, 11)]),
        (counted_loop(2, 9, 3) + counted_loop(0, 4, 1), [(1, 3), (1, 4)]),
        (counted_loop(0, 10, 1, op(IF, [0x10000A, 2]), assign(0), op(END_IF)), [(1, None)]),
        (counted_loop(0, 10, 1, op(CONTINUE_IF, [0x10000A, 2])), [(1, None)]),
        (counted_loop(0, 10, 1, op(LOOP), op(BREAK_IF, [0x10000A, 2]), op(END_LOOP)), [(1, 10), (2, None)]),
    ],
)
def test_loops_and_their_trips(code, loops):
    cost = Shader(shader(op(104, 3), *code)).cost

    assert [(loop.depth, loop.trips) for loop in cost.loops] == loops
    assert cost.estimates[:3] == (len(loops), max((depth for depth, _ in loops), default=0), None)


def test_both_compilers_builds_have_the_same_loops():
    rows = dxilkit.scan([FOLDER / "material.ps.dxbc", FOLDER / "material.ps_dxc16.dxil"], columns="cost")

    assert [(row["loop_count"], row["loop_depth"]) for row in rows] == [(2, 2)] * 2
    assert [loop.trips for loop in load("material.ps").cost.loops] == [None, 3]


@pytest.mark.parametrize("code", [[op(END_IF)], [op(IF, X1)], [op(LOOP), op(END_IF)], [op(BREAK_IF, X1)], [op(300)]])
def test_code_that_cannot_be_followed_keeps_its_counters(code):
    broken = Shader(shader(*code))

    assert (broken.usage, broken.counters.insts) == (None, len(code))
    assert re.match(r"SHEX part, offset 0x\w+: (the program's control flow|opcode 300)", broken.warnings[0])


def test_every_constant_has_a_row():
    values = analyse([fixture_bytes("fxc/particles.cs.dxbc")], "constants").tables["constants"]["bits"].tolist()

    # 70000, the double 0.1, and -3.0 from the immediate constant buffer
    assert {70000, 0x3FB999999999999A, 0xC0400000} <= set(values)
