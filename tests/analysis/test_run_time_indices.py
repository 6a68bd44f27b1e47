"""What run_time_indices.hlsl reads is plain from its source. Nothing that it reads may be called unused."""

import pytest
from analysis.shaders import load, with_parts
from reflection.samples import walk

ARRAYS = {"first", "second", "view", "lights"}


def marks(entry):
    (scene,) = load(f"analysis/run_time_indices.{entry}_dxc16").resources
    variables = list(walk(scene.variables))
    return {one.name for one in variables if one.used and not one.maybe}, {one.name for one in variables if one.maybe}


@pytest.mark.parametrize(
    ("entry", "read"),
    [
        ("plain", {"second"}),
        ("unoptimised", {"second"}),
        ("looped", {"second", "tail"}),
        ("field", {"lights", "colour"}),
        ("triples", {"second"}),
    ],
)
def test_an_index_that_starts_at_an_array_reaches_only_that_one(entry, read):
    assert marks(entry) == (read, set())


@pytest.mark.parametrize(("entry", "read"), [("before", "second"), ("backwards", "first"), ("previous", "colour")])
def test_an_index_with_a_constant_of_its_own_may_reach_other_arrays_and_nothing_else(entry, read):
    certain, maybe = marks(entry)

    assert certain == set()
    assert read in maybe
    assert maybe <= ARRAYS | {"place", "colour", "cone"}


def test_the_bytes_read_are_those_of_the_array():
    assert load("analysis/run_time_indices.plain_dxc16").resources[0].read_ranges == ((80, 176),)


def test_without_a_layout_an_index_may_reach_the_whole_buffer():
    (scene,) = with_parts("analysis/run_time_indices.plain_dxc16", STAT=None).resources

    assert (scene.variables, scene.read_ranges, scene.exact) == (None, ((0, 400),), False)
