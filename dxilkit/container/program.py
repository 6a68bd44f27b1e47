"""The parts that hold code: DXIL, ILDB and DXC's STAT (a header and bitcode), or SHEX and SHDR (tokens)."""

from typing import NamedTuple

from construct import Bytes, Int8ul, Int16ul, Int32ul, Padding

from dxilkit.container.layout import Layout
from dxilkit.container.part import Part
from dxilkit.errors import Origin
from dxilkit.stages import stage_name

_VERSION = Layout("model" / Int8ul, Padding(1), "kind" / Int16ul, "dwords" / Int32ul)
_HEADER = _VERSION.extended(  # DxilProgramHeader in DxilContainer.h
    "magic" / Bytes(4),
    "dxil_minor" / Int8ul,
    "dxil_major" / Int8ul,
    Padding(2),
    "bitcode_offset" / Int32ul,  # from the magic
    "bitcode_size" / Int32ul,
)
_MAGIC = b"DXIL"
_TOKEN_PARTS = ("SHEX", "SHDR")


class Program(NamedTuple):
    """Bitcode or shader model 4 and 5 tokens, with what its header says. Bare bitcode has no header."""

    format: str
    part: str | None
    kind: int | None
    major: int | None
    minor: int | None
    dxil_version: tuple[int, int] | None
    code: bytes
    origin: Origin  # of `code`

    @property
    def stage(self) -> str | None:
        return None if self.kind is None else stage_name(self.kind)

    @property
    def model(self) -> str | None:
        return None if self.major is None else f"{self.major}.{self.minor}"

    def __repr__(self) -> str:
        return f"Program(format={self.format!r}, stage={self.stage!r}, model={self.model!r}, size={len(self.code)})"


def has_program_header(data: bytes | bytearray | memoryview) -> bool:
    return data[_VERSION.size : _VERSION.size + len(_MAGIC)] == _MAGIC


def holds_bitcode(part: Part) -> bool:
    """Whether a STAT part is DXC's, a module, and not FXC's, a list of figures."""
    return has_program_header(part.data)


def parse_program(part: Part) -> Program:
    if part.name in _TOKEN_PARTS:
        header = part.record(_VERSION, "the program header")
        if header.dwords < 2:
            raise part.error(f"the program needs 2 tokens, has {header.dwords}", 4)
        form, dxil_version, code = "dxbc", None, part.slice(0, 4 * header.dwords, "the program")
    else:
        header = part.record(_HEADER, "the program header")
        if header.magic != _MAGIC:
            raise part.error(f"expected the magic {_MAGIC!r}, found {header.magic!r}", _VERSION.size)
        form, dxil_version = "dxil", (header.dxil_major, header.dxil_minor)
        code = part.slice(_VERSION.size + header.bitcode_offset, header.bitcode_size, "the bitcode")
    origin = Origin(part.origin.path, part.origin.member, part.origin.offset + code.offset)
    major, minor = divmod(header.model, 16)
    return Program(form, part.name or None, header.kind, major, minor, dxil_version, code.data, origin)


def build_program(program: Program) -> bytes:
    """The data of a DXIL part."""
    if program.major is None or program.minor is None or program.dxil_version is None:
        raise ValueError("only bitcode that has a program header can be written as a part")
    padded = program.code + bytes(-len(program.code) % 4)
    header = _HEADER.build(
        model=program.major << 4 | program.minor,
        kind=program.kind,
        dwords=(_HEADER.size + len(padded)) // 4,
        magic=_MAGIC,
        dxil_major=program.dxil_version[0],
        dxil_minor=program.dxil_version[1],
        bitcode_offset=_HEADER.size - _VERSION.size,
        bitcode_size=len(program.code),
    )
    return header + padded
