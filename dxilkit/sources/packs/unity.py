"""One program in the Unity editor's `Library/ShaderCache`. Its header changes with the release, so it is carved."""

import re
from struct import Struct

from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve, carve_unknown, no_container
from dxilkit.sources.items import Skipped
from dxilkit.sources.packs.unity_assets import OTHER_API

_HEADER = Struct("<II")  # the format's date and a digit, as a decimal number; the program type
_DATE = re.compile(r"20[1-9]\d(0[1-9]|1[0-2])[0-3]\d\d")
_DIRECT3D_11_TYPES = range(13, 23)


def read(source: ByteStream) -> Contents:
    start = 0 if source.peek(4)[3] else 4  # later releases put the record's size first
    date, program_type = _HEADER.unpack_from(source.peek(start + _HEADER.size), start)
    if not _DATE.fullmatch(str(date)):
        yield from carve_unknown(source)
        return
    item = None
    for item in carve(source):
        yield item
    if item is None:
        yield no_container(source.origin) if program_type in _DIRECT3D_11_TYPES else Skipped(source.origin, OTHER_API)
