import pytest
from sources.building import PIXEL, ROOT_SIGNATURE, VERTEX, bgfx, c_array, contents, errors, shadermake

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
