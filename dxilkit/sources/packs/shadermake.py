"""A ShaderMake blob: the permutations of one shader, each named by its defines."""

from struct import Struct

from dxilkit import text
from dxilkit.container.foreign import describe_foreign
from dxilkit.errors import FormatError
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_entry, no_container
from dxilkit.sources.items import Damaged, Skipped

_ENTRY = Struct("<II")  # the sizes of the name and the code


def read(source: ByteStream) -> Contents:
    source.advance(len(b"NVSP"))
    while not source.at_end():
        name_size, code_size = source.fields(_ENTRY, "an entry")
        if not code_size:
            return
        name = text.decode(source.take(name_size, "a permutation's name"))
        origin = source.place(name, source.position)
        try:
            code = source.take(code_size, "a permutation")
        except FormatError as error:
            yield Damaged(origin, error)
            return
        if items := carve_entry(code, origin):
            yield from items
        elif describe_foreign(code[:4]) == "SPIR-V":
            yield Skipped(source.origin, "this ShaderMake blob was built for Vulkan, and holds SPIR-V")
        else:
            yield no_container(origin)
