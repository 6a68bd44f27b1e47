import base64
import json
import textwrap

import pytest
from sources.building import PIXEL, ROOT_SIGNATURE, VERTEX, bgfx, c_array, contents, errors, shadermake, u32

SPELLINGS = {
    "hex": {},
    "upper case": {"spell": "0X{:02X}".format},
    "decimal": {"spell": "{:3}".format},
    "tight": {"spell": str, "between": ","},
    "octal": {"spell": lambda n: str(n) if n > 65 else f"0{n:o}"},
    "signed": {"spell": str, "layout": "b"},
    "suffixed": {"spell": "0x{:02x}u".format},
    "commented": {"between": ", // a, {1}\n"},
    "words": {"spell": "0x{:08X}UL".format, "layout": "I"},
    "decimal words": {"spell": str, "layout": "i"},
    "long words": {"spell": "0x{:016x}ull".format, "layout": "Q"},
    "std::byte": {"spell": "std::byte{{0x{:02x}}}".format},
    "static_cast": {"spell": "static_cast<unsigned char>({})".format},
    "C casts": {"spell": "(unsigned char) 0x{:02x}".format},
    "Java": {"spell": lambda n: f"(byte){n:#x}" if n > 127 else hex(n)},
    "C#": {"spell": "unchecked((sbyte){})".format},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_numbers_may_be_spelled_in_any_way(spelling):
    assert contents(c_array(PIXEL, **SPELLINGS[spelling]).encode()) == [("g_main", PIXEL)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end(encoding, line_end):
    text = "#pragma once\n// éclairage\n" + c_array(ROOT_SIGNATURE)

    assert contents(text.replace("\n", line_end).encode(encoding)) == [("g_main", ROOT_SIGNATURE)]


@pytest.mark.parametrize(
    "declaration",
    [
        "static const uint8_t sky[4096] =",
        "int other = 1;\nalignas(4) inline constexpr std::array<std::uint8_t, 12> sky",
        "const unsigned char ns::sky[] =",
        "public static readonly byte[] sky = new byte[]",
        "pub const sky: [u8; 12] =",
        '#include "a/*b.h"\nconst char* url = "http://x"; BYTE sky[] /* the sky */ =',
    ],
)
def test_the_identifier_is_the_name(declaration):
    assert contents(c_array(ROOT_SIGNATURE, declaration=declaration).encode()) == [("sky", ROOT_SIGNATURE)]


def test_numbers_alone_have_no_name():
    assert contents(", ".join(map(hex, PIXEL)).encode()) == [(None, PIXEL)]


def test_what_a_compiler_would_not_see_is_left_out():
    old, new = c_array(VERTEX, declaration="BYTE old[] ="), c_array(PIXEL)
    text = f'#if 0\n/* "open\n#ifdef A\n#else\n#endif\n{old}#else\n{new}#endif\n/*\n{old}*/\nint t[] = {{{"1," * 20}}};'

    assert contents(text.encode()) == [("g_main", PIXEL)]


def test_an_array_may_hold_a_pack():
    text = c_array(bgfx(PIXEL), declaration="uint8_t fs[] =") + c_array(shadermake({"A=1": VERTEX}))

    assert contents(text.encode()) == [("fs", PIXEL), ("g_main/A=1", VERTEX)]


@pytest.mark.parametrize(
    ("typed", "cause"), [("0x1ff,", "does not fit"), ("0xZZ,", "not an integer"), ("0", "truncated")]
)
def test_a_damaged_array_costs_only_itself(typed, cause):
    data = (c_array(VERTEX, declaration="BYTE a[] =").replace("0xc0,", typed, 1) + c_array(PIXEL)).encode()

    assert contents(data) == [("a", "damaged"), ("g_main", PIXEL)]
    assert cause in errors(data)[0].reason


def test_text_in_front_of_a_binary_container_is_carved():
    assert contents(b'{"sizes": [68, 88, 66, 67]}' * 9 + PIXEL) == [(None, PIXEL)]


def test_other_lists_of_numbers_are_not_damage():
    text = "int a[] = {0x42, 0x43, 0x100, 1, 2, 3, 4, 5};\nfixes 64, 65, 66, 67, 68, 69, 6A, 6B\n143425844" + ", 1" * 9

    assert contents(text.encode()) == []


BASE64 = base64.b64encode(PIXEL).decode()
LINES = textwrap.wrap(BASE64, 76)
ESCAPES = textwrap.wrap("".join(map("\\x{:02X}".format, PIXEL)), 64)
STRINGS = {
    "C#": 'static readonly byte[] sky = Convert.FromBase64String(\n  "' + '" +\n  "'.join(LINES) + '");',
    "appended": 'std::string sky = "' + '";\n  sky += "'.join(LINES) + '";',
    "JSON": json.dumps({"stage": "ps", "sky": BASE64}).replace("/", "\\/"),
    "JSON with lines": json.dumps({"sky": "\n".join(LINES)}),
    "YAML": "sky: !!binary |\r\n  " + "\r\n  ".join(LINES) + "\r\nstage: ps\r\n",
    "for URLs": "const sky: string = '" + base64.urlsafe_b64encode(PIXEL).decode().rstrip("=") + "';",
    "hex": "// it's lit\nstatic const char sky[] =\n  \"" + '"\n  "'.join(ESCAPES) + '";',
    "octal": 'char sky[] = "' + "".join(map("\\{:03o}".format, PIXEL)) + '";',
    "Python": f"sky = {PIXEL!r}",
    "Rust": 'const sky: &[u8] = b"' + "".join(ESCAPES).lower() + '";',
}


@pytest.mark.parametrize("kind", STRINGS)
def test_strings_are_named_by_what_they_are_assigned_to(kind):
    assert contents(STRINGS[kind].encode()) == [("sky", PIXEL)]


@pytest.mark.parametrize("padding", [b"", b"\0", b"\0\0"])
def test_each_line_of_base64_may_be_a_shader(padding):
    lines = [base64.b64encode(code + padding) for code in (PIXEL, VERTEX)]
    heaps = b"VERSION" + u32(1) + b"".join(u32(3) + b"key" + u32(len(line)) + line + b"\n" for line in lines * 9)

    assert contents(b"\n".join(lines)) == [(None, PIXEL), (None, VERTEX)]
    assert contents(heaps) == [(None, PIXEL), (None, VERTEX)] * 9


@pytest.mark.parametrize("kind", ["C#", "hex"])
def test_a_string_that_lacks_a_line_is_damage(kind):
    lines = STRINGS[kind].split("\n")

    assert contents("\n".join(lines[:9] + lines[10:]).encode()) == [("sky", "damaged")]


def test_text_that_only_names_the_magic_is_no_damage():
    assert contents(b'if (memcmp(data, "\\x44\\x58\\x42\\x43", 4) || starts_with(text, "RFhCQ")) return;') == []
    assert contents(f'char known[] = "{"".join(ESCAPES[:3])}", other[] = "{BASE64[:64]}";'.encode()) == []
