"""The parts that hold code: DXIL, ILDB and DXC's STAT (a header and bitcode), or SHEX and SHDR (tokens)."""

from typing import NamedTuple

from construct import Bytes, Int8ul, Int16ul, Int32ul, Padding, Pointer, this

from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section, expected
from dxilkit.errors import Origin
from dxilkit.stages import stage_name

_MAGIC, _MAGIC_AT = b"DXIL", 8
_VERSION = ("model" / Int8ul, Padding(1), "kind" / Int16ul, "dwords" / Int32ul)
_TOKENS = Record("the program header", *_VERSION, "code" / Pointer(0, Section("the program", 4 * this.dwords)))
_BITCODE = Record(  # DxilProgramHeader in DxilContainer.h
    "the program header",
    *_VERSION,
    "magic" / expected(f"the magic {_MAGIC!r}", Bytes(4), [_MAGIC]),
    "dxil_version" / Bytes(2),
    Padding(2),
    "bitcode_offset" / Int32ul,
    "bitcode_size" / Int32ul,
    "code" / Pointer(_MAGIC_AT + this.bitcode_offset, Section("the bitcode", this.bitcode_size)),
)
TOKEN_PARTS = ("SHEX", "SHDR")


class Program(NamedTuple):
    """Bitcode or shader model 4 and 5 tokens, with what its header says. Bare bitcode has no header."""

    format: str
    part: str | None
    kind: int | None
    major: int | None
    minor: int | None
    code: bytes
    origin: Origin  # of `code`

    @property
    def stage(self) -> str | None:
        return None if self.kind is None else stage_name(self.kind)

    @property
    def model(self) -> str | None:
        return None if self.major is None else f"{self.major}.{self.minor}"


def has_program_header(data: bytes | bytearray | memoryview) -> bool:
    return data[_MAGIC_AT : _MAGIC_AT + len(_MAGIC)] == _MAGIC


def holds_bitcode(part: Part) -> bool:
    """Whether a STAT part is DXC's, a module, and not FXC's, a list of figures."""
    return has_program_header(part.data)


def parse_program(part: Part) -> Program:
    form, raw = ("dxbc", part.parse(_TOKENS)) if part.name in TOKEN_PARTS else ("dxil", part.parse(_BITCODE))
    if form == "dxbc" and raw.dwords < 2:
        raise part.error(f"the program needs 2 tokens, has {raw.dwords}", 4)
    origin = Origin(part.origin.path, part.origin.member, part.origin.offset + raw["code"].offset)
    major, minor = divmod(raw["model"], 16)
    return Program(form, part.name or None, raw["kind"], major, minor, raw["code"].data, origin)


def rebuild_program(part: Part, bitcode: bytes) -> bytes:
    """The part with other bitcode, which follows its header at once."""
    raw, padded = part.parse(_BITCODE), bitcode + bytes(-len(bitcode) % 4)
    raw.dwords, raw.code = (_BITCODE.size + len(padded)) // 4, Part("", 0, padded)
    raw.bitcode_offset, raw.bitcode_size = _BITCODE.size - _MAGIC_AT, len(bitcode)
    return bytes(_BITCODE.build(raw))
