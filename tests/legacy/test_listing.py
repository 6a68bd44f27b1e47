import random
import re

import pytest
from container.tokens import TEMP, literal, op, register, shader
from legacy.every_opcode import every_opcode
from support import FIXTURES, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit import Shader, limits

FOLDER = FIXTURES / "fxc"
BUILDS = sorted(path.stem for path in FOLDER.glob("*.dxbc") if "level9" not in path.name)
MOV, IF, RET = 54, 31, 62


def code_of(text):
    return text[re.search(r"(?m)^[vphdgc]s_[45]_[01]$", text).start() :]


def listing(name):
    return (FOLDER / f"{name}.asm").read_text()


@pytest.mark.parametrize("name", BUILDS)
def test_the_listing_is_fxcs(name):
    assert dxilkit.load(FOLDER / f"{name}.dxbc").disassemble() == listing(name)


def test_every_opcode_and_operand_is_spelled_as_fxc_does():
    assert Shader(every_opcode()).disassemble() == listing("every_opcode")


def test_level_9_code_is_noted_and_left_out():
    text = dxilkit.load(FOLDER / "material.level9.dxbc").disassemble()

    assert code_of(text) == code_of(listing("material.level9"))
    assert "// Note: the Direct3D 9 code for feature level 9 is left out.\n" in text


def test_an_unknown_opcode_is_a_number_and_the_listing_goes_on():
    assert Shader(shader(op(300, 7), op(RET))).disassemble() == "ps_5_0\nop300 0x00000007\nret \n"


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ([MOV], "an instruction has 0 tokens"),
        (op(MOV, register(TEMP, 0)[:1]), "ends inside its operands"),
        (op(155, 8, 4), "a dcl_thread_group ends inside its operands"),
        (op(103, register(2, 0)), "a dcl_output_siv ends inside its operands"),
        ([53 | 4 << 11, 7, 0, 0, 0, 9, 0], "a customdata ends inside its operands"),
    ],
)
def test_broken_tokens_are_one_located_error(broken, reason):
    with pytest.raises(dxilkit.FormatError, match=reason) as caught:
        Shader(shader(op(RET), broken)).disassemble()

    assert (caught.value.part, caught.value.offset) == ("SHEX", 44 + 12)  # the headers, two tokens and the ret


def test_a_damaged_part_costs_only_its_section():
    parts = [
        (name, data[:30] if name == b"RDEF" else data)
        for name, data in split_parts(fixture_bytes("fxc/material.vs.dxbc"))
    ]
    damaged = Shader(join_parts(parts))
    text = damaged.disassemble()

    assert code_of(text) == code_of(listing("material.vs"))
    assert "Input signature" in text and "Buffer Definitions" not in text
    assert damaged.warnings[0].startswith("RDEF part")


def test_deep_nesting_cannot_make_endless_text(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MODULE_TEXT", 10_000)

    with pytest.raises(dxilkit.LimitError, match="bytes of text"):
        Shader(shader(*[op(IF, literal(1))] * 200)).disassemble()


def test_text_in_the_code_stays_text():
    message = [53 | 4 << 11, 9, 0x200102, 0, 4, 0, 0, int.from_bytes(b"\x1b[2J", "little"), 0]

    assert 'printf "\\x1b[2J"' in Shader(shader(message)).disassemble()


@pytest.mark.parametrize("name", ["material.ps", "rare.linked", "particles.cs51", "patches.hs"])
def test_damage_anywhere_is_an_error_or_an_answer(name):
    sound, choose, answers = fixture_bytes(f"fxc/{name}.dxbc"), random.Random(name), 0
    for _ in range(150):
        data = bytearray(sound)
        data[choose.randrange(32, len(data))] = choose.choice((0, 1, 0x80, 0xFF, choose.randrange(256)))
        try:
            damaged = Shader(data)
            damaged.disassemble(readable=True), damaged.to_dict(), damaged.check()
        except dxilkit.Error:
            continue
        answers += 1

    assert answers > 50


def line_with(text, *pieces):
    return next(line for line in text.splitlines() if all(piece in line for piece in pieces))


@pytest.mark.parametrize("name", ["material.ps.dxbc", "material.ps51.dxbc", "material.ps_dxc16.dxil"])
def test_a_readable_listing_has_decimals_and_names(name):
    plain, readable = (dxilkit.load(FOLDER / name).disassemble(readable=flag) for flag in (False, True))

    assert re.search(r"-0\.1593\b", readable) and not re.search(r"-0\.1593\b", plain)
    assert line_with(readable, "ample", " albedo, smooth")
    assert re.search(r"(//|;) lights\[\?\]\.colour\.x", readable)
    assert re.search(r"(//|;) exposure$", readable, re.MULTILINE)
    assert len(readable.splitlines()) == len(plain.splitlines())


def test_a_readable_double_is_named_by_its_own_width():
    assert line_with(dxilkit.load(FOLDER / "particles.cs.dxbc").disassemble(readable=True), "dmul").endswith("// time")


def test_disasm_takes_several_inputs_and_names_each(cli, tmp_path):
    files = [FOLDER / "material.vs.dxbc", FOLDER / "material.vs_dxc16.dxil"]
    texts = [dxilkit.load(file).disassemble() for file in files]
    both = f"// ==== {files[0]}\n{texts[0]}\n; ==== {files[1]}\n{texts[1]}"

    assert cli("disasm", *files).out == both + "\n"
    assert cli("disasm", *files, "-o", tmp_path / "all.txt").code == 0
    assert (tmp_path / "all.txt").read_text() == both
    assert cli("disasm", FOLDER).out.count(" ==== ") == len([*FOLDER.glob("*.dxbc"), *FOLDER.glob("*.dxil")])


def test_disasm_goes_on_past_a_damaged_shader(cli, tmp_path):
    (tmp_path / "a.dxbc").write_bytes(shader([MOV]))
    (tmp_path / "b.dxbc").write_bytes(shader(op(RET)))
    code, out, err = cli("disasm", tmp_path)

    assert (code, out) == (1, f"// ==== {tmp_path / 'b.dxbc'}\nps_5_0\nret \n\n")
    assert "a.dxbc: SHEX part" in err


def test_disasm_never_writes_over_one_of_several_inputs(cli, tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(shader(op(RET)))

    assert cli("disasm", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "b").code == 2
    assert (tmp_path / "b").read_bytes() == shader(op(RET))
