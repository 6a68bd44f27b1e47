"""Godot 4's shader cache: variants, each with a zstd frame for every stage and a root signature that is not packed.

The records around them are raw structs that change between releases, so frames and names are found by pattern.
"""

import re
from collections.abc import Iterator

from dxilkit import limits
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.carver import carve_entry
from dxilkit.sources.codecs import ZSTD_MAGIC, frame
from dxilkit.sources.items import Damaged, Found, Skipped

_NAME = re.compile(rb"(?<!\w)[A-Za-z_]\w*+(?::\d+)+")  # as in BlitShaderRD:0
_NAME_WITHIN = 4096
_OTHER_API = "this Godot cache was written for Vulkan or Metal; run with `--rendering-driver d3d12`"


def read(source: ByteStream) -> Contents:
    source.take(8, "the header")
    for index in range(source.u32("the count of variants")):
        size, start = source.u32("a variant's size"), source.position
        if not size:
            continue
        variant = source.take(size, "a variant")
        match = _NAME.search(variant, 0, _NAME_WITHIN)
        origin = source.place(match[0].decode() if match else f"variant{index}", start)
        # From 4.5 on, a header names the API and counts the shaders.
        has_header = variant.startswith(b"GRSC")
        items = [] if has_header and variant[8:12] != b"D3DC" else list(_containers(source, variant, origin))
        yield from items
        if not items:
            yield Skipped(source.origin, _OTHER_API)
        elif has_header and len(items) <= (stages := int.from_bytes(variant[16:20], "little")):
            reason = f"expected {stages} shaders and a root signature, found {len(items)} containers"
            yield Damaged(origin, origin.error(reason))


def _containers(source: ByteStream, variant: bytes, origin: Origin) -> Iterator[Found | Damaged]:
    rest, after_damage = ByteStream(origin, (variant,)), False
    for _ in range(limits.MAX_VARIANT_STAGES + 1):
        at = rest.position
        start = variant.find(ZSTD_MAGIC, at)
        gap = rest.read((len(variant) if start < 0 else start) - at)
        plain_items = carve_entry(gap, origin._replace(offset=origin.offset + at))
        # What is left of a damaged frame may show the header of the container in it.
        yield from (item for item in plain_items if isinstance(item, Found) or not after_damage)
        if start < 0:
            return
        unpacked = source.member(None, frame(rest, "zstd"))
        try:
            code, after_damage = unpacked.whole(), False
        except FormatError as error:
            yield Damaged(origin, error)
            rest.advance(start + len(ZSTD_MAGIC) - rest.position)
            code, after_damage = b"", True
        yield from carve_entry(code, origin._replace(offset=0))
    yield Damaged(origin, source.past_limit("the count of a variant's stages", "MAX_VARIANT_STAGES"))
