"""The hashes that people look shaders up by, each spelled as the tool that uses it names its files."""

import zlib
from collections.abc import Callable

from dxilkit import _core
from dxilkit.container.container import Container
from dxilkit.container.shader_hash import parse_hash
from dxilkit.errors import FormatError

_FNV_OFFSET_BASIS = 0xCBF29CE484222325


def _stored_digest(container: Container) -> str | None:
    return None if container.digest is None else container.digest.hex()


def _shader_hash(container: Container) -> str | None:
    part = container.part("HASH")
    try:
        return None if part is None else parse_hash(part).digest.hex()
    except FormatError:
        return None  # a damaged part must not cost the other hashes


LOOKUP_HASHES: dict[str, Callable[[Container], str | None]] = {
    "digest": _stored_digest,
    "shader_hash": _shader_hash,
    "vkd3d_proton": lambda container: f"{_core.fnv1_64(container.data, _FNV_OFFSET_BASIS):016x}",
    "migoto": lambda container: f"{_core.fnv1_64(container.data, 0):016x}",
    "reshade": lambda container: f"0x{zlib.crc32(container.data):08X}",
}


def lookup_hashes(container: Container) -> dict[str, str | None]:
    return {name: compute(container) for name, compute in LOOKUP_HASHES.items()}
