"""LLVM bitcode with no header, which every compiler that is built on LLVM writes."""

from dxilkit.container.foreign import refusal
from dxilkit.errors import FormatError
from dxilkit.ir.module import Module
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.items import Found, Skipped

_IDENTIFICATION_BLOCK = b"\x35"  # follows the magic from LLVM 3.8 on


def read(source: ByteStream) -> Contents:
    data = source.whole()
    try:
        triple = Module(data, source.origin, bodies=False).triple
        foreign = "for another target" if triple and not triple.startswith("dxil") else None
    except FormatError:  # damage is reported by whatever reads the program
        foreign = "of a version after 3.7" if data.startswith(_IDENTIFICATION_BLOCK, 4) else None
    if foreign:
        yield Skipped(source.origin, refusal(f"LLVM bitcode {foreign}"), known=False)
    else:
        yield Found(source.origin, data)
