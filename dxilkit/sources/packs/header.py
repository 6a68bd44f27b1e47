"""Source code with containers as arrays of bytes or words, as `dxc -Fh`, `fxc /Fh`, `xxd -i` and bin2c write them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from json import detect_encoding

from dxilkit import limits
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.items import Damaged

_GAP = r"[\s\\]*+(?:(?://.{,200}+|/\*[^*]{,200}+\*/)\s*+){,3}+"
_COMMA = rf"[uU_8]{{,3}}{_GAP},{_GAP}"
# `DXBC` as four bytes or as the low half of a word, in hex and in decimal. A search for one leading literal is fast.
_MAGICS = (
    re.compile(rf"44{_COMMA}0[xX]0*58{_COMMA}0[xX]0*42{_COMMA}0[xX]0*43"),
    re.compile(rf"68{_COMMA}88{_COMMA}66{_COMMA}67{_COMMA}"),
    re.compile(r"43425844(?:(?<=[xX].{8})|(?<=[xX].{16}))"),
    re.compile(r"1128421444(?<!\d.{10})(?!\d)"),
)

_CONDITIONAL = re.compile(r"^[^\S\n]*+#[^\S\n]*+(if[^\S\n]++0\b(?!\s*\|)|if|el|endif).*", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*+"?|//.*|/\*(?s:.*?)(?:\*/|\Z)|\\\n')
_NUMBERS = re.compile(r"(?<![\w.])-?\d\w*+(?:\s*+,\s*+-?\d\w*+){7,}+")
_NUMBER = re.compile(r"(-?)(?:0x([\da-f]{1,16})|(0[0-7]{,22})|([1-9]\d{,19}))_?(?:u?l{,2}|[ui]\d+)")
_BRACKETED = re.compile(r"\[[^][]*\]|<[^<>]*>|\([^()]*\)")
_DECLARATION = re.compile(r"(?<!\w)(\w++)\s*+(?::[^:=;]*)?(?:=[^=;{}]*)?[{[]\s*$")
_DECLARATION_WITHIN = 300
_NULS_IN_A_CONTAINER = 12  # at the least, in its header


def read(source: ByteStream) -> Contents:
    head = source.peek(limits.MAX_TEXT_SEARCHED)
    encoding = detect_encoding(head)
    start = head.decode(encoding, "replace").rstrip("\0")
    is_text = start.count("\0") < _NULS_IN_A_CONTAINER
    # A compiler's disassembly comes first, and can be of any length.
    is_source = is_text and (_has_magic(start) or "#if 0" in start[:1000])
    item = None
    if is_source:
        data = source.peek(limits.MAX_HELD_BYTES + 1)
        if len(data) > limits.MAX_HELD_BYTES:
            raise source.past_limit("the size of this header", "MAX_HELD_BYTES")
        for item in _arrays(source, data.decode(encoding, "replace")):
            yield item
    if item is None:
        yield from carve_unknown(source)
    else:
        source.window(len(data) + 1)  # raises if the text was cut short by a failure


def _has_magic(text: str) -> bool:
    return "8" in text and any(magic.search(text) for magic in _MAGICS)  # each spelling has an 8


def _arrays(source: ByteStream, text: str) -> Iterator[ByteStream | Damaged]:
    code = _STRING_OR_COMMENT.sub(" ", "".join(_live_text(text.replace("\r\n", "\n").replace("\r", "\n"))))
    for numbers in _NUMBERS.finditer(code):
        if not _has_magic(numbers[0]):
            continue
        name = _name(code[max(numbers.start() - _DECLARATION_WITHIN, 0) : numbers.start()])
        try:
            data = _packed(numbers[0].split(","))
        except ValueError as error:
            yield Damaged(source.place(name), source.place(name).error(str(error)))
        else:
            if b"DXBC" in data:
                yield source.member(name, (data,))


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
