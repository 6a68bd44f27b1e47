import pytest
from fold.evaluator import Device, Texture, run
from fold.shaders import assert_same_output, shader

import dxilkit
from dxilkit.rewrite.facts import Size

KNOWN = {
    "t0": ("100,mips=7", Texture((100,), 7)),
    "t1": ("8x1,mips=2,layers=5", Texture((8,), 2, 5)),
    "t2": ("64x5,mips=7", Texture((64, 5), 7)),
    "t3": ("32x8,mips=4,layers=6", Texture((32, 8), 4, 6)),
    "t4": ("32x16x9,mips=6", Texture((32, 16, 9), 6)),
    "t5": ("16x16,mips=1", Texture((16, 16))),
    "t0,space1": ("4x4,mips=3,layers=2", Texture((4, 4), 3, 2)),
    "t7": ("640x480,samples=4", Texture((640, 480), samples=4)),
    "t8": ("640x480,layers=2", Texture((640, 480), layers=2, samples=8)),
    "t10": ("1x2,mips=2", Texture((1, 2), 2)),
    "u1": ("7x9", Texture((7, 9))),
    "u2": ("2x3x4,mips=1", Texture((2, 3, 4))),
    "u3": ("12,layers=3", Texture((12,), layers=3)),
}
SIZES = {name: size for name, (size, _) in KNOWN.items()}


@pytest.fixture(scope="module", params=["sizes.cs", "sizes.cs66"])
def pair(request):
    original = shader(request.param)
    return original, original.fold(sizes=SIZES)


@pytest.mark.parametrize("mip", [0, 1, 2, 3, 5, 6, 7, 31, 32, 33, 2**31, 2**32 - 1])
def test_every_dimension_gives_what_the_device_would(pair, mip):
    assert_same_output(*pair, {name: texture for name, (_, texture) in KNOWN.items()}, [mip])


@pytest.mark.parametrize(
    ("mip", "sheet", "array", "volume"),
    [
        (0, (64, 5), (32, 8, 6, 4), (32, 16, 9, 6)),
        (3, (8, 1), (4, 1, 6, 4), (4, 2, 1, 6)),
        (4, (4, 1), (0, 0, 0, 4), (2, 1, 1, 6)),
        (32, (0, 0), (0, 0, 0, 4), (0, 0, 0, 6)),
    ],
)
def test_sides_shrink_to_one_layers_stay_and_a_missing_mip_is_empty(pair, mip, sheet, array, volume):
    stored = [store[4:8] for store in run(pair[1].data, Device({}, [mip]))]

    assert (stored[2][:2], stored[3], stored[4]) == (sheet, array, volume)


def test_textures_that_were_only_measured_are_no_longer_bound(pair):
    folded = dxilkit.load(pair[1].data)

    assert "GetDimensions" not in folded.dxil_ops
    assert [(it.name, it.id) for it in folded.bindings] == [("list", 0), ("sizes", 0), ("Pick", 0)]
    assert len(pair[1].removed) == len(KNOWN)


@pytest.mark.parametrize("name", ["t10", "T10", "t10,space0", "pile[1]", "pile"])
def test_a_texture_is_named_by_register_or_by_name(name):
    assert shader("sizes.cs").fold(sizes={name: Size(4, 4, mips=1)}).removed == ("pile (t9)",)


def test_another_element_of_the_array_folds_nothing():
    folded = shader("sizes.cs").fold(sizes={"pile[2]": "4x4,mips=1"})

    assert folded.after == folded.before
    assert folded.notes == ("pile[2] (t11): its size folds nothing",)


def test_a_sample_count_that_is_not_given_is_still_asked_for():
    folded = shader("sizes.cs").fold(sizes={"rough": "8x8"})

    assert folded.removed == ()
    assert folded.notes == ("rough (t7): left 1 GetDimensions call: the sample count is not known; give samples=N",)


@pytest.mark.parametrize(
    ("name", "size", "reason"),
    [
        ("t6", "4x4,mips=1", "binds no such resource; its textures are row (t0), rows (t1)"),
        ("t2,space1", "4x4,mips=1", "binds no such resource"),
        ("pile[3]", "4x4,mips=1", "binds no such resource"),
        ("list", "4,mips=1", "list (t12) is a TypedBuffer, not a texture"),
        ("b0", "4,mips=1", "is a CBuffer, not a texture"),
        ("row", "4x4,mips=1", "the size of a Texture1D is W, not 4x4"),
        ("sheet", "4,mips=1", "the size of a Texture2D is WxH, not 4"),
        ("sheet", "4x4x4,mips=1", "is WxH, not 4x4x4"),
        ("volume", "4x4,mips=1", "is WxHxD, not 4x4"),
        ("sheet", "4x0,mips=1", "from 1 to 16384, not 0"),
        ("volume", "4x4x4096,mips=1", "from 1 to 2048, not 4096"),
        ("sheet", "4x4", "needs mips=N"),
        ("sheet", "8x2,mips=5", "from 1 to 4, not 5"),
        ("sheet", "8x2,mips=0", "from 1 to 4, not 0"),
        ("sheet", "4x4,mips=1,layers=2", "a Texture2D has no layers"),
        ("sheet", "4x4,mips=1,samples=2", "a Texture2D has no samples"),
        ("sheets", "4x4,mips=1", "needs layers=N"),
        ("sky", "4x8,mips=1", "square"),
        ("canvas", "4x4,mips=2", "a RWTexture2D has no mips"),
        ("rough", "4x4,samples=3", "a power of two"),
        ("roughs", "4x4,layers=1,samples=4", "declares 8 samples"),
        ("sheet", "4x4,mips=1,mips=2", "a size is WxH"),
        ("sheet", "-4x4,mips=1", "a size is WxH"),
        ("sheet", Size(4.5, 4, mips=1), "a size is WxH"),
    ],
)
def test_a_size_must_suit_its_texture(name, size, reason):
    with pytest.raises(dxilkit.UsageError) as caught:
        shader("sizes.cs").fold(sizes={name: size})

    assert f"sizes.cs_dxc16.dxil: {name}: " in str(caught.value)
    assert reason in str(caught.value)


def test_one_texture_cannot_have_two_sizes():
    with pytest.raises(dxilkit.UsageError, match="given twice"):
        shader("sizes.cs").fold(sizes={"t2": "4x4,mips=1", "sheet": "8x8,mips=1"})
