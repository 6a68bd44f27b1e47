"""The HASH part."""

from typing import NamedTuple

from construct import Bytes, Int32ul

from dxilkit.container.part import Part
from dxilkit.container.schema import Record

_HASH = Record("the hash", "flags" / Int32ul, "digest" / Bytes(16))  # DxilShaderHash in DxilContainer.h
_INCLUDES_SOURCE = 0x1


class ShaderHash(NamedTuple):
    """The compiler's digest of the shader, which also names its PDB. It is not the container's checksum."""

    digest: bytes
    includes_source: bool


def parse_hash(part: Part) -> ShaderHash:
    raw = part.parse(_HASH)
    return ShaderHash(raw.digest, includes_source=bool(raw.flags & _INCLUDES_SOURCE))


def build_hash(shader_hash: ShaderHash) -> bytes:
    flags = _INCLUDES_SOURCE if shader_hash.includes_source else 0
    return bytes(_HASH.build({"flags": flags, "digest": shader_hash.digest}))
