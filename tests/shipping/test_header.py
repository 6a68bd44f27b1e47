"""`emit header` and `emit input-layout`, held to C++ compilers. The offsets are those that `dxc -dumpbin` prints."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from container import tokens
from support import FIXTURES, fixture_bytes

import dxilkit
from dxilkit import Resource, Variable

LAYOUTS, MOVED, VERTEX = (FIXTURES / f"shipping/layouts.{name}_dxc16.dxil" for name in ("cs", "moved", "vs"))
OFFSETS = {
    "weights": 0, "afterArray": 36, "turn": 48, "afterMatrix": 92, "skew": 96, "fine": 124, "step": 128, "stamp": 136,
    "lamps": 144, "lit": 200, "Room": 208, "grid": 224, "xor_": 276, "near_": 280, "padding": 284,
}  # fmt: skip
ELEMENTS = {
    "weights[1]": 16, "weights[2]": 32, "turn[2][1]": 84, "skew[1][2]": 120, "fine[1]": 126, "lamps[0].cone": 160,
    "lamps[1].cone[1]": 196, "Room.height": 216, "grid[0][1]": 240, "grid[1][1]": 272,
}  # fmt: skip
HOSTILE = [
    "class", "class_", "", "3d", "$a", "a b", "a-b", "é", "\udc80", "x; int y", "*/ \\", "a\n#error", "??/", "NULL",
    "__LINE__", "_Pragma", "_SIZE_T", "linux", "INT32_MAX", "std", "hlsl", "bindings", "uint32_t", "size_t", "main",
    "offsetof",
]  # fmt: skip


@pytest.fixture(params=["g++", "clang++"])
def compiler(request, tmp_path):
    """Compiles a source with no warning, and if it has a `main`, gives what that prints."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")

    def run(source):
        (tmp_path / "use.cpp").write_text(source.replace("#pragma once", ""), encoding="ascii")
        output = ["-o", "use.exe"] if "int main()" in source else ["-fsyntax-only"]
        command = [request.param, "-std=gnu++17", "-Wall", "-Wextra", "-Wno-unused", "-pedantic", "use.cpp", *output]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return subprocess.check_output([tmp_path / "use.exe"], text=True) if "-o" in output else None

    return run


def header(*paths):
    return dxilkit.emit_header(map(dxilkit.load, paths)).text


def field(name, offset, type_="float", size=4, **more):
    return Variable(name, type_, offset, size, **{"rows": 1, "columns": 1} | more)


def header_of_buffers(buffers):
    resources = [
        Resource(name, "cbuffer", at, 0, at, 1, "CBuffer", variables=tuple(buffers[name]))
        for at, name in enumerate(buffers)
    ]
    return dxilkit.emit_header([SimpleNamespace(origin=dxilkit.Origin("made"), warnings=(), resources=resources)]).text


def test_the_header_of_every_fixture_compiles(compiler):
    shaders = dxilkit.load_all(FIXTURES, on_error=lambda error: None)
    headers = dict.fromkeys(dxilkit.emit_header([shader]).text for shader in shaders)
    apart = (f"namespace n{at} {{\n#undef DXILKIT_HLSL_TYPES\n{text}}}\n" for at, text in enumerate(headers))

    assert len(headers) > 50
    assert not any(re.search(r"uint8_t .*//", text) for text in headers), "a field's type was not understood"
    compiler("#include <cstddef>\n#include <cstdint>\n" + "".join(apart))


def test_each_field_and_element_lies_where_the_shader_reads_it(compiler):
    places = OFFSETS | ELEMENTS
    prints = "".join(f'std::printf("%d ", int((char*)&scene.{name} - (char*)&scene));' for name in places)
    claims = """
        static_assert(sizeof(Scene) == 288 && sizeof(placed) == 20 && offsetof(placed, cone) == 12);
        static_assert(offsetof(fog, density) == 12 && offsetof(Fog, density) == 12);
        static_assert(sizeof(Scene::fine) == 4 && sizeof(Scene::step) == 2 && sizeof(Scene::lit) == 4);
        static_assert(bindings::Scene.shader_register == 2 && bindings::Scene.space == 1 && bindings::Scene.count == 1);
        static_assert(bindings::maps.shader_register == 3 && bindings::maps.count == hlsl::unbounded);
    """
    printed = compiler(f"#include <cstdio>\n{header(LAYOUTS)}{claims}int main() {{ Scene scene{{}}; {prints} }}")

    assert dict(zip(places, map(int, printed.split()), strict=True)) == places


@pytest.mark.parametrize("model", [0x40, 0x50])
def test_the_buffers_of_shader_models_4_and_5(compiler, model):
    claims = "static_assert(offsetof(Scene, lights) == 16 && sizeof(Scene) == 176 && offsetof(queue, ids) == 24);"

    compiler(header(tokens.shader(model=model, parts=[(b"RDEF", tokens.scene(model))])) + claims)


def test_bit_fields_fill_their_integer(compiler):
    fields = [field("low", 0, "uint", bits=(0, 3)), field("high", 0, "uint", bits=(3, 5)), field("next", 4)]
    use = 'int main() { Bits b{}; b.low = 1; b.high = 2; std::printf("%d %d", *(char*)&b, int(offsetof(Bits, next))); }'

    assert compiler("#include <cstdio>\n" + header_of_buffers({"Bits": fields}) + use) == f"{1 | 2 << 3} 4"


def test_no_name_becomes_code(compiler):
    fields = [field(name, 4 * at) for at, name in enumerate(HOSTILE)]
    structs = [field(name, 4 * at, name, members=(field(name, 4 * at),)) for at, name in enumerate(HOSTILE)]
    text = header_of_buffers({"Structs": structs, "Unity": [field("_Color", 0)]} | dict.fromkeys(HOSTILE, fields))

    assert "#error" not in text
    assert "int y" not in re.sub("//.*", "", text)
    compiler(text + "static_assert(offsetof(Unity, _Color) == 0);")


def test_fields_that_overlap_are_refused():
    with pytest.raises(dxilkit.InputError, match=r"made: Odd \(b0\) cannot be a struct: second overlaps"):
        header_of_buffers({"Odd": [field("first", 0, "double", 8), field("second", 4)]})


def test_buffers_of_one_name_must_agree(cli, tmp_path):
    code, _, err = cli("emit", "header", LAYOUTS, MOVED, "-o", tmp_path / "out.h")

    assert (code, list(tmp_path.iterdir())) == (2, [])
    assert all(word in err for word in ("Scene", LAYOUTS.name, MOVED.name, "first"))
    assert header(LAYOUTS, LAYOUTS) == header(LAYOUTS)


def test_a_name_with_two_registers_gets_no_constant_that_is_wrong_for_one():
    shaders = [
        SimpleNamespace(origin=None, warnings=(), resources=[Resource("sky", "srv", 0, 0, register, 1, "Texture2D")])
        for register in (0, 3)
    ]
    text, [note] = dxilkit.emit_header(shaders)

    assert (re.findall(r"Binding (\w+)\{(\d)", text), "sky" in note) == ([("sky_t0", "0"), ("sky_t3", "3")], True)


def test_a_stripped_shader_says_what_is_missing(cli):
    code, out, err = cli("emit", "header", FIXTURES / "cases/cbuffer_fields.stripped.dxil")

    assert (code, "Binding b3_space2{3u, 2u, 1u}" in out, "b0 has no struct" in err) == (0, True, True)


@pytest.mark.parametrize("what", ["header", "root-signature", "input-layout"])
def test_bad_input_writes_nothing(cli, tmp_path, what):
    (cut := tmp_path / "cut.dxil").write_bytes(VERTEX.read_bytes()[:-8])
    (copy := tmp_path / "copy.dxil").write_bytes(VERTEX.read_bytes())

    assert cli("emit", what, VERTEX, cut, "-o", tmp_path / "out").code == 2
    assert cli("emit", what, FIXTURES / "odd/shipped.rts", "-o", tmp_path / "out").code == 2
    assert cli("emit", what, copy, "-o", copy).code == 2
    assert (set(tmp_path.iterdir()), copy.read_bytes()) == ({cut, copy}, VERTEX.read_bytes())


def test_an_input_layout_has_what_vertex_buffers_give(cli):
    assert re.findall(r'"(\w+)", (\d), DXGI_FORMAT_(\w+)', cli("emit", "input-layout", VERTEX, LAYOUTS).out) == [
        ("SV_Position", "0", "R32G32B32_FLOAT"),
        ("CELL", "3", "R32G32_SINT"),
        ("NORMAL", "0", "R16G16B16A16_FLOAT"),
        ("BONE", "0", "R16_UINT"),
        ("WARP", "0", "R32G32_FLOAT"),
        ("WARP", "1", "R32G32_FLOAT"),
    ]
    assert "empty" in cli("emit", "input-layout", FIXTURES / "features/vs_fullscreen.vs.dxil").out
    assert "needs a vertex shader" in cli("emit", "input-layout", LAYOUTS).err


def test_a_semantic_stays_inside_its_string():
    hostile = fixture_bytes("shipping/layouts.vs_dxc16.dxil").replace(b"NORMAL\0", b'"\n\\;\xff1\0', 1)

    assert r'{"\042\012\134\073\3771", 0, ' in dxilkit.emit_input_layout([dxilkit.load(hostile)]).text
