import re

import pytest
from analysis.shaders import COMPILED, VALID, by_name, load
from support import dumpbin, expected

from dxilkit.checks.consistency import CODE_FEATURES, code_features

# What each use looks like in DXC's disassembly.
MARKS = {
    "workgroup_id": r"; GroupId\(",
    "local_invocation_id": r"; (Flattened)?ThreadIdInGroup\(",
    "global_invocation_id": r"; ThreadId\(",
    "discard": r"; Discard\(",
    "derivatives": r"; (Deriv\w+|Sample(Cmp)?(Bias)?|CalculateLOD|WriteSamplerFeedback(Bias)?)\(",
    "wave_ops": r"; (Wave|Quad)\w+\(",
    "quad_ops": r"; Quad\w+\(",
    "ray_query": r"; AllocateRayQuery2?\(",
    "ray_tracing": r"; (HitObject_)?TraceRay\(",
    "barriers": r"; Barrier\w*\(",
    "atomics": r"; Atomic\w+\(|= (atomicrmw|cmpxchg) ",
    "atomics64": r"call i64 @dx\.op\.atomic|= (atomicrmw \w+|cmpxchg) i64",
    "resource_heap": r"\(i32 218, [^,]+, i1 false",
    "sampler_heap": r"\(i32 218, [^,]+, i1 true",
    "non_uniform_indexing": r"i1 true\).*; CreateHandle|getelementptr.*!dx\.nonuniform",
}


def test_usage_is_what_the_disassembly_shows():
    for name in COMPILED:
        usage, text = load(name).usage, dumpbin(name)
        assert {use: getattr(usage, use) for use in MARKS} == {
            use: bool(re.search(mark, text)) for use, mark in MARKS.items()
        }, name


def test_usage_agrees_with_the_flags_that_dxc_stored():
    for name in VALID:
        usage, stored = load(name).usage, set(load(name).features)
        assert usage.fp64 == ("doubles" in stored), name
        assert usage.wave_ops == ("wave_ops" in stored), name
        assert usage.resource_heap == ("resource_heap_indexing" in stored), name
        assert usage.sampler_heap == ("sampler_heap_indexing" in stored), name
        assert (usage.min_fp16 or usage.min_int16) == ("minimum_precision" in stored), name
        assert usage.int64 == ("int64_ops" in stored), name
        if "long_vectors" not in name:  # DXC overlooks types that are only in vectors
            assert (usage.fp16 or usage.int16) == ("native_low_precision" in stored), name


def test_code_features_are_those_that_dxc_stored():
    for name in VALID:
        assert code_features(load(name)._analysis) == CODE_FEATURES & set(load(name).features), name


def test_halves_in_long_vectors_count():
    assert load("features/cs_long_vectors.cs").usage.fp16


@pytest.mark.parametrize(("name", "native"), [("ps", False), ("native", True)])
def test_minimum_precision_is_told_from_native(name, native):
    usage = load(f"features/ps_min_precision.{name}").usage

    assert (usage.fp16, usage.min_fp16) == (native, not native)


def test_a_constant_i64_index_is_no_use_of_int64():
    # Its vectors are indexed by i64 constants, and llvm.lifetime.start takes an i64 size.
    assert not load("analysis/handle_flow.lib_dxc16").usage.int64


def test_groupshared_bytes_hold_at_least_the_arrays_that_dxc_counts():
    for name in COMPILED:
        arrays, found = expected()[name]["counters"]["array_tgsm_bytes"], load(name).usage.groupshared_bytes
        assert found >= arrays, name
        assert bool(found) == ("addrspace(3) global" in dumpbin(name)), name


def test_a_library_marks_non_uniform_indexing_in_the_function_that_does_it():
    functions = by_name(load("analysis/handle_flow.lib_dxc16").functions)

    assert [name for name, function in functions.items() if function.usage.non_uniform_indexing] == ["Page"]
