import pytest
from fold.evaluator import Device, Texture, run
from fold.shaders import WHITE, shader
from support import FIXTURES, join_parts, split_parts

import dxilkit
from dxilkit.rewrite.facts import checked_knowledge

COLOURS = {
    "t0": (0.1, 0.2, 0.3, 0.7),
    "t1": (1, -7, 3, 4),
    "t2": (0.1, 255, 1e-4, -3),
    "t3": (0, 0.25, 0.5, 1),
    "t4": WHITE,
    "t7": (2, 3, 4, 5),
}


@pytest.mark.parametrize("which", [0, 2, 3, 8])
@pytest.mark.parametrize("sizes", [{}, {"t0": "8x8,mips=2"}])
def test_the_folded_shader_writes_the_same_values(which, sizes):
    original = shader("colours.ps")
    device = Device({name: Texture((8, 8), 2, colour=colour) for name, colour in COLOURS.items()}, [which])

    assert run(original.fold(colors=COLOURS, sizes=sizes).data, device) == run(original.data, device)


def test_samples_and_gathers_go_and_the_rest_stay_with_a_reason():
    folded = shader("colours.ps").fold(colors=COLOURS)
    reads = {name: count for name, count in dxilkit.load(folded.data).dxil_ops.items() if name.startswith(("Sa", "Te"))}

    assert reads == {"Sample": 1, "SampleCmp": 1, "TextureLoad": 3}
    assert folded.removed == ("whole (t1)", "narrow (t2)", "unit (t3)")
    assert folded.notes == (
        "depth (t4): left 1 comparison: its result depends on the sampler",
        "pile (t5): left 1 sample: the array is indexed dynamically",
        "flat (t0): left 3 loads: it gives 0 out of range, and is not known to be in range",
        "depth (t4): its colour folds nothing",
        "assumed that no sampler reaches a border colour, and that one-colour textures are fully resident",
    )


def test_only_a_load_that_is_known_to_be_in_range_goes():
    folded = shader("colours.ps").fold(colors={"flat": WHITE}, sizes={"flat": "8x8,mips=2"})

    assert (folded.before.tex_load, folded.after.tex_load) == (3, 2)


def test_the_last_check_of_residency_takes_the_tiled_resources_flag_with_it():
    original = shader("colours.ps")
    old, new = (dict(split_parts(it.data))[b"SFI0"] for it in (original, original.fold(colors={"flat": WHITE})))

    assert (int.from_bytes(old, "little"), int.from_bytes(new, "little")) == (1 << 18 | 1 << 8, 1 << 18)


def test_a_texture_from_the_heap_stays():
    folded = shader("colours.heap").fold(colors={"t0": WHITE})

    assert folded.after.tex_norm == 1
    assert folded.notes[0].startswith("the descriptor heap: left 1 sample: ")


def test_a_sample_stays_if_the_root_signature_gives_it_a_border():
    folded = shader("colours.border").fold(colors={"t0": WHITE})

    assert folded.removed == ("smooth (s0)",)
    assert "flat (t0): left 1 sample: the root signature gives its sampler a border colour" in folded.notes


def test_debug_information_is_dropped_with_a_message_and_the_root_signature_stays():
    original = shader("colours.border")
    folded = original.fold(colors={"t0": WHITE})
    old, new = dict(split_parts(original.data)), dict(split_parts(folded.data))

    assert old.keys() - new.keys() == {b"ILDB", b"ILDN"}
    assert new[b"RTS0"] == old[b"RTS0"]
    assert folded.notes[-1] == "dropped debug information that would be stale: ILDB, ILDN"


def test_debug_information_in_the_program_itself_is_dropped():
    parts = dict(split_parts(shader("colours.border").data))
    folded = dxilkit.load(join_parts([(b"DXIL", parts[b"ILDB"])])).fold(colors={"t0": WHITE})
    text = dxilkit.load(folded.data).disassemble()

    assert "dbg" not in text and "dx.source" not in text
    assert folded.notes[-1].endswith("the module's own")


def test_a_stripped_shader_is_folded_by_register():
    stripped = dxilkit.load(FIXTURES / "cases/sampler_pairs.stripped_dxc16.dxil")

    assert stripped.fold(colors={"t0": WHITE}).removed[0] == "t0"


@pytest.mark.parametrize(
    ("name", "colour", "reason"),
    [
        ("flat", "1,1,1", "four finite numbers"),
        ("flat", "1,1,1,red", "four finite numbers"),
        ("flat", "1,1,1,nan", "four finite numbers"),
        ("flat", 1, "four finite numbers"),
        ("flat", "1,1,1,1e39", "f32 cannot hold 1e+39"),
        ("narrow", "1,1,1,70000", "f16 cannot hold 70000"),
        ("whole", "1,1,1,0.5", "i32 holds whole numbers, not 0.5"),
        ("whole", "1,1,1,2147483648", "holds -2147483648 to 2147483647, not 2147483648"),
        ("unit", "1,1,1,-0.5", "unorm_f32 holds 0 to 1, not -0.5"),
        ("smooth", WHITE, "is a Sampler, not a texture"),
    ],
)
def test_a_colour_must_suit_its_format(name, colour, reason):
    with pytest.raises(dxilkit.UsageError) as caught:
        shader("colours.ps").fold(colors={name: colour})

    assert reason in str(caught.value)


def test_a_name_that_a_sampler_has_too_means_the_texture():
    resources = [it._replace(name="both") for it in shader("colours.ps").bindings if it.name in ("flat", "smooth")]
    known = checked_knowledge(resources, {"size": {}, "colour": {"both": WHITE}})

    assert [(fact, str(texture)) for fact, texture in known] == [("colour", "both (t0)")]


def test_a_uav_has_no_one_colour():
    with pytest.raises(dxilkit.UsageError, match="only its size"):
        shader("sizes.cs").fold(colors={"canvas": WHITE})


def test_private_data_stays_unless_it_is_a_pdb():
    parts = split_parts(shader("colours.heap").data)
    pdb = next(FIXTURES.glob("odd/*.pdb")).read_bytes()
    kept = [dxilkit.load(join_parts([*parts, (b"PRIV", data)])).fold(colors={"t0": WHITE}) for data in (b"mine", pdb)]

    assert [dict(split_parts(folded.data)).get(b"PRIV") for folded in kept] == [b"mine", None]


@pytest.mark.parametrize(("mips", "left"), [(None, 3), (1, 3), (2, 3), (3, 2), (4, 1)])
@pytest.mark.parametrize("resident", [0, 7])
def test_a_sample_stays_unless_its_clamp_is_known_to_leave_a_mip(mips, left, resident):
    original, colour = shader("inexact.clamped"), (1, 0.5, 0.25, 0)
    folded = original.fold(colors={"tiles": colour}, sizes={"tiles": f"8x8,mips={mips}"} if mips else {})
    device = Device({"t0": Texture((8, 8), mips or 1, colour=colour)}, [resident])

    assert folded.after.tex_norm + folded.after.tex_bias + folded.after.tex_grad == left
    assert "it gives 0 if its LOD clamp is past the last mip" in folded.notes[0]
    assert run(folded.data, device) == run(original.data, device)


def test_the_device_rounds_each_channel_that_is_no_half():
    folded = shader("inexact.halves").fold(colors={"tiles": (0.5, 65520, 2049, 1), "narrow": (0.25, 0, 1, 1 + 2**-11)})
    instructions = dxilkit.load(folded.data).module.instructions()

    assert [it.operands[0].real for it in instructions if it.opcode == "fptrunc"] == [65520, 2049, 1 + 2**-11]
    assert folded.after.tex_norm == 0


def returned(folded, function):
    return dxilkit.load(folded.data).module.definitions[function].blocks[-1].terminator.operands[0].real


@pytest.mark.parametrize("name", ["grid.lib", "grid.lib66"])
def test_elements_of_a_librarys_nested_array_count_as_its_registers_do(name):
    colours = {"t7": (8, 0, 0, 0), "grid[1]": (0, 3, 0, 0), "grid[5]": (0, 0, 6, 0)}
    fixed, picked = (shader(name).fold(colors=colours | more) for more in ({}, {"pick": (1, 2, 0, 0)}))

    assert (returned(fixed, 0), returned(fixed, 1), returned(picked, 1)) == (5, None, 6)
    assert fixed.notes[0] == "grid (t4): left 1 sample: the array is indexed dynamically"
    assert set(picked.removed) == {"grid (t4)", "pick (t0)", "smooth (s0)"}
