"""From bytes to a container: its parts and its program."""

from typing import NamedTuple

from dxilkit.container.foreign import foreign_error
from dxilkit.container.header import MAGIC, PART_HEADER, read_part_table
from dxilkit.container.part import Part
from dxilkit.container.program import TOKEN_PARTS, Program, has_program_header, parse_program
from dxilkit.errors import Origin

_BITCODE_MAGIC = b"BC\xc0\xde"
_HEAD_BYTES = 20
_UNNAMED = Origin()
# What a container with no program is for, by the first row that names one of its parts.
_PURPOSES = {
    "debug information": ("SRCI", "PDBI"),
    "reflection": ("STAT", "RDAT", "RDEF"),
    "root signature": ("RTS0",),
}


class Container(NamedTuple):
    """A container whose structure is whole. A `bare` one has no header: it is bitcode, or a reflection blob."""

    data: bytes
    origin: Origin
    bare: bool
    parts: tuple[Part, ...]
    program: Program | None

    @property
    def contents(self) -> str:
        """What it holds: "program", "debug information", "reflection", "root signature" or "no code"."""
        if self.program:
            return "program"
        return next((purpose for purpose, names in _PURPOSES.items() if self.part(*names)), "no code")

    def part(self, *names: str) -> Part | None:
        """The first part that has the first of these names, or failing that the second, and so on."""
        for name in names:
            for part in self.parts:
                if part.name == name:
                    return part
        return None


def shader_wrapping(head: bytes | bytearray | memoryview) -> str | None:
    """What the first 20 bytes announce: "container", "bitcode", "program" (a header and bitcode) or "reflection"."""
    if head[:4] == MAGIC:
        return "container"
    if head[:4] == _BITCODE_MAGIC:
        return "bitcode"
    if head[:4] == b"STAT" and has_program_header(head[PART_HEADER.size : _HEAD_BYTES]):
        return "reflection"
    return "program" if has_program_header(head) else None


def container_size(data: bytes, origin: Origin = _UNNAMED) -> int:
    """The size of the container that starts `data`, whose part table must be whole."""
    return read_part_table(data, origin)[0]


def read_container(data: bytes | bytearray | memoryview, origin: Origin = _UNNAMED) -> Container:
    """Read anything that `shader_wrapping` knows. The result keeps no hold on `data`."""
    wrapping = shader_wrapping(data)
    if wrapping is None:
        raise foreign_error(data, origin)
    whole = bytes(data)
    if wrapping == "reflection":
        return _read_reflection(whole, origin)
    if wrapping == "program":
        return Container(whole, origin, True, (), parse_program(Part("", 0, whole, origin)))
    if wrapping == "bitcode":
        return Container(whole, origin, True, (), Program("dxil", None, None, None, None, None, whole, origin))
    size, spans = read_part_table(whole, origin)
    parts = tuple([Part(name, start, whole[start : start + length], origin) for name, start, length in spans])
    container = Container(whole[:size], origin, False, parts, None)
    code = container.part("DXIL", "ILDB") or next((part for part in parts if part.name in TOKEN_PARTS), None)
    return container._replace(program=code and parse_program(code))


def _read_reflection(data: bytes, origin: Origin) -> Container:
    """What `dxc -Fre` writes: a STAT part and, for a library, an RDAT part, with no container around them."""
    parts, at = [], 0
    for name in ("STAT", "RDAT"):
        if data.startswith(name.encode(), at):
            whole = Part(name, 0, data, origin)
            size = whole.parse(PART_HEADER, at).size
            parts.append(whole.slice(at + PART_HEADER.size, size, "the part"))
            at += PART_HEADER.size + size
    return Container(data, origin, True, tuple(parts), None)
