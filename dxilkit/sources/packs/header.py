"""Text with containers: as arrays, as `dxc -Fh`, `fxc /Fh` and `xxd -i` write them, as strings, or as base64."""

import base64
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from json import detect_encoding

from dxilkit import limits
from dxilkit.sources.byte_stream import DETOUR, ByteStream, Contents
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.items import Damaged
from dxilkit.sources.spellings import BASE64, CAST_ELEMENT, ESCAPED, has_numbers, spells_container

_CONDITIONAL = re.compile(r"^[^\S\n]*+#[^\S\n]*+(if[^\S\n]++0\b(?!\s*\|)|if|el|endif).*", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'"(?>\\.|[^"\\\n])*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z)|\\\n')
_NUMBERS = re.compile(r"(?<![\w.])-?\d\w*+(?>\s*+,\s*+-?\d\w*+){7,}+")
_HAS_CASTS = re.compile(r"[)}]\s*+(?:,|-?\d)")
_NUMBER = re.compile(r"(-?)(?:0x([\da-f]{1,16})|(0[0-7]{,22})|([1-9]\d{,19}))_?(?:u?l{,2}|[ui]\d+)")
_BRACKETED = re.compile(r"\[[^][]*\]|<[^<>]*>|\([^()]*\)")
_DECLARATION = re.compile(r"(?<!\w)(\w++)\s*+(?::[^:=;]*)?(?:=[^=;{}]*)?[{[]\s*$")
_STRING_NAME = re.compile(r"""(?<![\w+/])([A-Za-z_]\w{,60}+)["']?\s*+(?::[^:=;,"]*)?[=:][^=;:,"]*"?$""")
_DECLARATION_WITHIN = 300
_NULS_IN_A_CONTAINER = 12  # at the least, in its header
_LONGEST_QUOTATION = 96  # a string this short is the start of a shader, to recognise it by
_SEARCH_WORK = 16  # for each byte

_LITERAL = r""""(?>\\.|[^"\\\n])*+"|'(?>\\.|[^'\\\n])*+'"""
_LITERALS_OR_COMMENT = re.compile(
    rf"(?:{_LITERAL})(?>[\s\\+b]*+(?:{_LITERAL}))*+|//[^\n]*|/\*.*?(?:\*/|\Z)|[\"'][^\n]*", re.DOTALL
)
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{1,2})|([0-3]?[0-7]{1,2})|(.))", re.DOTALL)
_ESCAPED_LETTERS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}
# Base64 goes on over line ends, and from one string to the next.
_BASE64_JOINT = re.compile(r"""["'](?:;\s*+\w++\s*+\+=)?[\s\\+,&_.b]*+["']|(?:\\[rn])+|\\?\n[ \t]*+|\\(?=/)""")
_BASE64_RUN = re.compile(rf"(?>[A-Za-z0-9+/_-]++|(?:{_BASE64_JOINT.pattern})(?!RFhCQ))*+")


def read(source: ByteStream) -> Contents:
    head = source.peek(limits.MAX_TEXT_SEARCHED)
    source.charge(len(head) * _SEARCH_WORK)
    encoding = detect_encoding(head)
    start = head.decode(encoding, "replace").rstrip("\0")
    is_text = start.count("\0") < _NULS_IN_A_CONTAINER or start.startswith("VERSION")
    # A compiler's disassembly comes first, and can be of any length.
    is_source = is_text and (spells_container(start) or "#if 0" in start[:1000])
    item = None
    if is_source:
        data = source.peek(limits.MAX_HELD_BYTES + 1)
        if len(data) > limits.MAX_HELD_BYTES:
            raise source.past_limit("the size of this header", "MAX_HELD_BYTES")
        source.charge(len(data) * _SEARCH_WORK)
        text = "".join(_live_text(data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")))
        for item in chain(_arrays(source, text), _strings(source, text), _base64(source, text)):
            source.expect_shaders()
            yield item
    if item is None:
        yield from carve_unknown(source)
    else:
        source.window(len(data) + 1)  # raises if the text was cut short by a failure


def _arrays(source: ByteStream, text: str) -> Iterator[ByteStream | Damaged]:
    code = _STRING_OR_COMMENT.sub(" ", text)
    if _HAS_CASTS.search(code):
        code = CAST_ELEMENT.sub(r"\1", code)
    for numbers in _NUMBERS.finditer(code):
        if not has_numbers(numbers[0]):
            continue
        name = _name(code[max(numbers.start() - _DECLARATION_WITHIN, 0) : numbers.start()])
        try:
            data = _packed(numbers[0].split(","))
        except ValueError as error:
            yield Damaged(source.place(name), source.place(name).error(str(error)))
        else:
            if b"DXBC" in data:
                yield source.member(name, (data,))


def _strings(source: ByteStream, text: str) -> Iterator[ByteStream]:
    for literals in _LITERALS_OR_COMMENT.finditer(text) if ESCAPED.search(text) else ():
        if literals[0][0] != "/" and ESCAPED.search(literals[0]):
            parts = (_ESCAPE.sub(_unescaped, literal[1:-1]) for literal in re.findall(_LITERAL, literals[0], re.DOTALL))
            if len(data := "".join(parts).encode("latin-1", "replace")) > _LONGEST_QUOTATION:
                yield _member(source, text, literals.start(), data)


def _unescaped(escape: re.Match[str]) -> str:
    hexadecimal, octal, letter = escape.groups()
    return _ESCAPED_LETTERS.get(letter, letter) if letter else chr(int(hexadecimal or octal, 16 if hexadecimal else 8))


def _base64(source: ByteStream, text: str) -> Iterator[ByteStream]:
    end = 0
    while (start := BASE64.search(text, end)) and (run := _BASE64_RUN.match(text, start.start())):
        end, digits = run.end(), _BASE64_JOINT.sub("", run[0])
        # What follows the container may have been taken too, and a last lone digit is no byte.
        data = base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
        if len(data) > _LONGEST_QUOTATION:
            yield _member(source, text, run.start(), data)


def _member(source: ByteStream, text: str, at: int, data: bytes) -> ByteStream:
    """A string's bytes as a member, named by what it is assigned to, or else with its offset in the text."""
    source.charge(DETOUR)
    name = _STRING_NAME.search(_BRACKETED.sub(" ", text[max(at - _DECLARATION_WITHIN, 0) : at]))
    return ByteStream(source.place(name[1]) if name else source.place(None, at), (data,), source)


def _live_text(text: str) -> Iterator[str]:
    """The text without what `#if 0` hides, and without the lines of conditionals."""
    hidden_depth = start = 0
    for line in _CONDITIONAL.finditer(text):
        if not hidden_depth:
            yield text[start : line.start()]
            hidden_depth = int(line[1].endswith("0"))
        elif line[1].startswith("if"):
            hidden_depth += 1
        elif line[1] == "endif" or hidden_depth == 1:
            hidden_depth -= 1
        if not hidden_depth:
            start = line.end()
    yield text[start:]


def _name(before: str) -> str | None:
    declaration = _DECLARATION.search(_BRACKETED.sub(" ", before))
    return declaration[1] if declaration else None


def _packed(elements: list[str]) -> bytes:
    """An array's bytes. The element that holds the magic shows how wide they all are."""
    values = list(map(_value, elements))
    word = next((value for value in values if value & 0xFFFFFFFF == 0x43425844), 0)
    bits = 64 if word >> 32 else 32 if word else 8
    if not -(1 << bits - 1) <= min(values) <= max(values) < 1 << bits:
        raise ValueError(f"the element {max(values, key=abs):#x} does not fit the array's {bits} bits")
    if bits == 8:
        return bytes([value & 0xFF for value in values])
    return b"".join([(value % (1 << bits)).to_bytes(bits // 8, "little") for value in values])


@lru_cache(4096)
def _value(element: str) -> int:
    number = _NUMBER.fullmatch(element.strip().lower())
    if number is None:
        raise ValueError(f"the element {element.strip()[:40]!r} is not an integer")
    sign, hexadecimal, octal, decimal = number.groups()
    return int(sign + (hexadecimal or octal or decimal), 16 if hexadecimal else 8 if octal else 10)
