"""The ways in which text can spell the start of a container."""

import re

from dxilkit import _core

# A group with a possessive quantifier is atomic too: before Python 3.11.5, a failed last repeat kept what it had read.
_GAP = r"[\s\\]*+(?>(?://.{,200}+|/\*[^*]{,200}+\*/)\s*+){,3}+"
_CAST = r"(?>\(\s*+[\w: ]{1,30}+\)\s*+|[A-Za-z_][\w:]{,30}+(?:<[\w: ]{1,30}+>)?[({]\s*+)"
_COMMA = rf"[uU_8]{{,3}}(?:\s*+[)}}]){{,2}}{_GAP},{_GAP}{_CAST}{{,2}}"
# `DXBC` as four bytes or as the low half of a word, in hex and in decimal. A search for one leading literal is fast.
_NUMBERS = (
    re.compile(rf"44{_COMMA}0[xX]0*58{_COMMA}0[xX]0*42{_COMMA}0[xX]0*43"),
    re.compile(rf"68{_COMMA}88{_COMMA}66{_COMMA}67{_COMMA}"),
    re.compile(r"43425844(?:(?<=[xX].{8})|(?<=[xX].{16}))"),
    re.compile(r"1128421444(?<!\d.{10})(?!\d)"),
)
# A container's magic, digest and version in base64, and then as a string of escapes.
BASE64 = re.compile(r"RFhCQ(?<![A-Za-z\d+/].{5})(?:\\?[\w+/-]){22}BAAAA")
ESCAPED = re.compile(
    r"(?:\\x44\\x58\\x42\\x43|\\104\\130\\102\\103|DXBC)(?s:.{16,160}?)" r"""\\(?:x0|0{,2})1(?:["'\s+b\\]*\\x?0+){3}"""
)
# Every match of the patterns above holds one of these strings, which are far quicker to rule out.
MARKS = _core.Words(
    [
        b"x58",
        b"X58",
        b"058",
        b"434258",
        b"1128",
        b"RFhCQ",
        b"\\104\\",
        b"DXBC",
        *(b"%c88" % gap for gap in b" ,\t\r\n(){/"),
    ]
)
# An element in a cast, such as `(byte) 0x44` or `std::byte{0x44}`.
CAST_ELEMENT = re.compile(rf"(?<![\w:]){_CAST}{{1,2}}+(-?\d\w*+)(?:\s*+\)){{,2}}(?:\s*+}}(?=\s*+[,}}]))?")


def has_numbers(text: str) -> bool:
    """Whether the text spells `DXBC` as the elements of an array."""
    return any(magic.search(text) for magic in _NUMBERS)


def spells_container(text: str) -> bool:
    return MARKS.occur_in(text.encode("ascii", "replace")) and any(
        magic.search(text) for magic in (*_NUMBERS, BASE64, ESCAPED)
    )
