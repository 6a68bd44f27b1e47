"""A ShaderMake blob: the permutations of one shader, each named by its defines."""

from collections.abc import Iterator
from struct import Struct

from dxilkit import _core, text
from dxilkit.container.foreign import describe_foreign
from dxilkit.errors import FormatError
from dxilkit.native import decoder_setup
from dxilkit.sources.byte_stream import CHUNK, ByteStream, Contents
from dxilkit.sources.carver import carve_entry, no_container
from dxilkit.sources.items import Damaged, Found, Skipped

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
            yield from _plain_entries(source)
        elif describe_foreign(code[:4]) == "SPIR-V":
            yield Skipped(source.origin, "this ShaderMake blob was built for Vulkan, and holds SPIR-V")
        else:
            yield no_container(origin)


def _plain_entries(source: ByteStream) -> Iterator[Found]:
    """The next entries in the buffer that are one sound container each. A short cut, as a scan's threads wait on it."""
    data, first = source.window(0)
    at, shift = first, source.position - first
    for start, end in _core.find_containers(decoder_setup(), memoryview(data)[: first + CHUNK], first):
        if _ENTRY.unpack_from(data, at) != (start - at - _ENTRY.size, end - start):
            break
        yield Found(source.place(text.decode(data[at + _ENTRY.size : start]), shift + start), data[start:end])
        at = end
    source.advance(at - first)
