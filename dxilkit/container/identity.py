"""The parts that identify a build: its hash (HASH), the name of its PDB (ILDN) and its compiler (VERS)."""

import hashlib
from typing import NamedTuple

from construct import Bytes, Int16ul, Int32ul, this

from dxilkit import text
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section, words

# DxilShaderHash, DxilShaderDebugName and DxilCompilerVersion in DxilContainer.h.
_HASH = Record("the hash", "flags" / Int32ul, "digest" / Bytes(16))
_INCLUDES_SOURCE = 0x1
_DEBUG_NAME = Record(
    "the debug name's header", "flags" / Int16ul, "length" / Int16ul, "name" / Section("the debug name", this.length)
)
_VERSION = Record(
    "the version",
    "major" / Int16ul,
    "minor" / Int16ul,
    *words("flags", "commit_count", "strings_size"),
    "strings" / Section("the version's text", this.strings_size),
)


class ShaderHash(NamedTuple):
    """The compiler's digest of the shader, which also names its PDB. It is not the container's checksum."""

    digest: bytes
    includes_source: bool


def parse_hash(part: Part) -> ShaderHash:
    raw = part.parse(_HASH)
    return ShaderHash(raw.digest, includes_source=bool(raw.flags & _INCLUDES_SOURCE))


def code_hash(bitcode: bytes) -> bytes:
    """The digest that DXC puts in the HASH part, unless -Zss has it hash the source too."""
    return hashlib.md5(bitcode, usedforsecurity=False).digest()


def build_hash(shader_hash: ShaderHash) -> bytes:
    flags = _INCLUDES_SOURCE if shader_hash.includes_source else 0
    return bytes(_HASH.build({"flags": flags, "digest": shader_hash.digest}))


def parse_debug_name(part: Part) -> str:
    return text.decode(part.parse(_DEBUG_NAME).name.data)


def parse_compiler_version(part: Part) -> str:
    """The compiler's version, such as "1.8.4662 (commit 416fab6b)"."""
    raw = part.parse(_VERSION)
    commit, custom, _ = (text.decode(raw.strings.data) + "\0\0").split("\0", 2)
    details = ", ".join(filter(None, [commit and f"commit {commit}", custom]))
    return f"{raw.major}.{raw.minor}.{raw.commit_count}" + (f" ({details})" if details else "")
