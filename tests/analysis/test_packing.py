import re

import pytest
from analysis.shaders import VALID, load
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES

from dxilkit.checks.packing import Block, Role, pack_optimized, pack_prefix_stable, rows_used, verify
from dxilkit.checks.signature_layouts import signatures_of


def was_optimized(name):
    stem, variant, _ = name.split(".")
    return bool(re.search(rf"// dxc {variant}:.*pack.optimized", (FIXTURES / f"{stem}.hlsl").read_text("utf-8")))


def test_the_allocator_reproduces_every_layout_of_dxc():
    strategies = set()
    for name in (name for name in VALID if name.startswith(("cases/", "features/"))):
        program, optimized = load(name)._analysis.program, was_optimized(name)
        for signature in (one for entry in program.entries for one in signatures_of(program, entry)):
            assert signature.packed(optimized=optimized) == signature.stored, (name, signature.which)
            strategies.add(optimized)
    assert strategies == {False, True}


@pytest.mark.parametrize(
    ("first", "second", "place", "reason"),
    [
        (Block(1, 2), Block(1, 1), (0, 1), "overlap"),
        (Block(1, 2), Block(1, 3), (1, 2), "does not fit"),
        (Block(1, 2), Block(2, 1), (31, 0), "does not fit"),
        (Block(1, 2, interpolation=2), Block(1, 1, interpolation=1), (0, 2), "interpolation"),
        (Block(1, 2), Block(1, 1, bits=16), (0, 2), "width"),
        (Block(1, 1, Role.SYSTEM), Block(1, 1), (0, 1), "then system values"),
        (Block(1, 1, Role.GENERATED), Block(1, 1, Role.DISTANCE), (0, 1), "then generated"),
        (Block(2, 1), Block(1, 1, Role.SYSTEM), (1, 1), "array"),
        (Block(3, 1), Block(2, 1, Role.TESS_FACTOR), (0, 3), "array"),
        (Block(2, 1, Role.DISTANCE), Block(1, 1, Role.DISTANCE), (2, 0), "two registers"),
    ],
)
def test_each_rule_is_verified(first, second, place, reason):
    ((position, conflict),) = verify([first, second], [(0, 0), place])

    assert position == 1
    assert reason in conflict.reason


def test_largest_first_saves_a_row():
    blocks = [Block(1, 1), Block(1, 1), Block(1, 3), Block(1, 3)]

    assert rows_used(blocks, pack_prefix_stable(blocks)) == 3
    assert pack_optimized(blocks) == [(0, 3), (1, 3), (0, 0), (1, 0)]


def test_what_does_not_fit_has_no_place():
    blocks = [Block(32, 4), Block(1, 1)]

    assert pack_prefix_stable(blocks) == [(0, 0), None]
    assert rows_used(blocks, pack_optimized(blocks)) is None


BLOCKS = st.lists(
    st.builds(
        Block, st.integers(1, 3), st.integers(1, 4), interpolation=st.integers(1, 2), bits=st.sampled_from([16, 32])
    )
    | st.builds(Block, st.just(1), st.just(1), st.sampled_from([Role.SYSTEM, Role.GENERATED]), st.just(1))
    | st.builds(Block, st.integers(1, 2), st.integers(1, 4), st.just(Role.DISTANCE), st.just(2)),
    max_size=10,
)


@given(BLOCKS, st.sampled_from([pack_prefix_stable, pack_optimized]))
def test_a_packing_breaks_no_rule(blocks, pack):
    placed = [(block, place) for block, place in zip(blocks, pack(blocks), strict=True) if place]

    assert list(verify([block for block, _ in placed], [place for _, place in placed])) == []


@given(BLOCKS, st.integers(0, 10))
def test_later_blocks_move_no_earlier_one(blocks, count):
    assert pack_prefix_stable(blocks[:count]) == pack_prefix_stable(blocks)[:count]
