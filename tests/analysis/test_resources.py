import re

import pytest
from analysis.shaders import COMPILED, by_name, load
from hypothesis import given
from hypothesis import strategies as st
from native.dxil import PARAMETER, dxil
from support import dumpbin

import dxilkit
from dxilkit.reflection.variable_use import reach

FLOW = "analysis/handle_flow.lib_dxc16"


@pytest.mark.parametrize(
    ("function", "touched"),
    [
        ("Day", {"day": ("read",), "smooth": ("read",)}),
        ("Night", {"night": ("read",), "sharp": ("read",)}),
        ("Wrapped", {"night": ("read",), "smooth": ("read",)}),
        ("Page", {"pages": ("read",)}),
        ("Either", {"left": ("read",), "right": ("read",)}),
        ("Swap", {"left": ("atomic",), "right": ("atomic",)}),
        ("Returned", {"right": ("write",)}),
        ("Pick", {}),
        ("Lend", {"lent": ("read", "write", "atomic", "query")}),
    ],
)
def test_handles_are_followed_through_select_phi_calls_and_memory(function, touched):
    resources = by_name(load(FLOW).functions)[function].resources

    assert {resource.name: resource.access for resource in resources} == touched


def test_a_function_pairs_only_the_samplers_that_it_passes():
    functions = by_name(load(FLOW).functions)

    assert by_name(functions["Day"].resources)["day"].samplers == ("s0",)
    assert by_name(functions["Night"].resources)["night"].samplers == ("s1",)


def test_a_resource_that_is_lent_to_another_library_is_not_exact():
    assert [resource.name for resource in load(FLOW).resources if not resource.exact] == ["lent"]


def test_bounded_indices_reach_only_their_own_array():
    tables = by_name(load("analysis/indices.bounded_dxc16").resources)["Tables"]
    masked_x = [16 * row for row in range(4)]
    clamped_y = [64 + 16 * row + 4 for row in range(3)]
    odd_pairs_w = [112 + 16 * row + 12 for row in (1, 3, 5, 7)]

    assert tables.read_ranges == tuple((start, start + 4) for start in masked_x + clamped_y + odd_pairs_w)
    assert not tables.exact
    assert [variable.name for variable in tables.variables if not variable.used] == ["unread", "slot"]


def test_fields_of_a_structured_buffer():
    use = load("analysis/indices.fields_dxc16")._analysis.shader.resources["uav", 0]

    assert use.access == ("read", "write", "atomic")
    assert reach(use.spans, ()).read == [(4, 8), (16, 28)]  # at.y; hits and trail[0 or 1]
    assert reach(use.spans, ()).touched == [(4, 8), (12, 28)]  # and age


def test_heap_resources_say_where_their_index_comes_from():
    heap = load("analysis/indices.heap_dxc16").heap

    assert [(one.class_, one.kind, one.index, one.index_from, one.access) for one in heap] == [
        ("cbuffer", "CBuffer", 7, None, ("read",)),
        ("srv", "Texture2D", None, ("b0", 244, "slot", 2), ("read",)),
        ("srv", "Texture3D", None, None, ("read",)),
        ("sampler", "Sampler", 3, None, ("read",)),
        ("uav", "TypedBuffer", None, ("heap resource 0", 4, None, 0), ("write",)),
    ]
    assert heap[0].read_ranges == ((4, 8),)
    assert heap[1].samplers == ("heap[3]",)
    assert [one.non_uniform for one in heap] == [False, False, True, False, False]


def test_sampler_feedback_writes_the_map_and_only_measures_the_texture():
    resources = load("features/ps_sampler_feedback.ps").resources

    assert {resource.access for resource in resources if resource.kind.startswith("Feedback")} == {("write",)}
    assert all("query" in resource.access for resource in resources if resource.kind.startswith("Texture"))


def test_every_resource_that_dxc_kept_is_touched():
    for name in COMPILED:
        assert [resource.binding for resource in load(name).resources if not resource.access] == [], name


def test_constant_rows_read_the_bytes_that_the_disassembly_shows():
    compared = 0
    for name in COMPILED:
        text, uses = dumpbin(name), {(one.class_, one.id): one for one in load(name).resources}
        handles = re.findall(r"(%\S+) = call \S+ @dx\.op\.createHandle\(i32 57, i8 2, i32 (\d+)", text)
        for handle, id_ in (
            handles if text.count("\ndefine ") == 1 and len(dict(map(reversed, handles))) == len(handles) else ()
        ):
            loads = re.findall(
                rf"(%\S+) = call (\S+) @dx\.op\.cbufferLoadLegacy\S+ 59, \S+ {handle}, i32 (\S+)\)", text
            )
            use = uses["cbuffer", int(id_)]
            assert use.exact == all(row.isdigit() for *_, row in loads), name
            if use.exact and loads:
                wanted = {byte for load_ in loads for byte in _bytes_taken(text, *load_)}
                assert {byte for span in use.read_ranges for byte in range(*span)} == wanted, name
                compared += 1
    assert compared > 50


def _bytes_taken(text, result, type_, row):
    size = 2 if type_.endswith(".8") else 8 if type_.endswith("64") else 4
    for lane in re.findall(rf"extractvalue \S+ {result}, (\d)", text):
        start = 16 * int(row) + size * int(lane)
        yield from range(start, start + size)


OPERATORS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "xor": lambda a, b: a ^ b,
    "mul": lambda a, b: a * b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "shl": lambda a, b: a << b % 32,
    "lshr": lambda a, b: a >> b % 32,
    "urem": lambda a, b: a % (b or 1),
}


def signed(word):
    return word - 2**32 * (word >> 31)


WORDS = st.integers(0, 40) | st.integers(2**32 - 40, 2**32 - 1) | st.integers(0, 2**32 - 1)


@given(
    st.lists(WORDS, min_size=8, max_size=8), st.lists(st.tuples(st.sampled_from(list(OPERATORS)), WORDS), max_size=5)
)
def test_the_bounds_of_an_index_hold_its_value(values, steps):
    code = [(57, 2, 0), ("add", PARAMETER, 0)]  # CreateHandle of constant buffer 0, which takes 4 GB
    for operator, constant in steps:
        if operator in ("add", "sub", "mul", "shl"):  # an index that is in bounds does not overflow
            values = [value for value in values if abs(OPERATORS[operator](signed(value), signed(constant))) < 2**31]
        values = [OPERATORS[operator](value, constant) % 2**32 for value in values]
        code.append((operator, [len(code) - 1], constant))
    buffers = ((0, None, "b", 0, 0, 1, 2**32 - 1),)
    shader = dxilkit.Shader(dxil({"dx.resources": ((None, None, buffers),)}, [*code, (58, [0], [len(code) - 1])]))

    for value in set(values) - {2**32 - 1}:
        assert any(start <= value < end for start, end in shader.resources[0].read_ranges)


def test_analysis_stops_at_its_limit():
    """Each of the calls may be on any of the textures."""
    textures = tuple((id_, None, "t", 0, id_, 1, 2, 0, None) for id_ in range(1100))
    shader = dxilkit.Shader(dxil({"dx.resources": ((textures,),)}, [(57, 0, PARAMETER), *[(72, [0])] * 1000]))

    assert shader.counters.insts == 1002
    assert shader.usage is None and shader.resources[0].access is None
    assert re.search(r"following its code takes more than [\d,]+ steps", shader.warnings[0])


@pytest.mark.parametrize("variant", ["vs", "sm66"])
def test_a_dynamic_index_stays_near_a_tbuffer_whose_size_is_not_stored(variant):
    # 48 matrices of three rows, then two scalars.
    palette = by_name(load(f"features/tbuffer_palette.{variant}").resources)["Palette"]

    ((start, end),) = palette.read_ranges
    assert start == 0
    assert 48 * 48 + 8 <= end <= 48 * 48 + 32
