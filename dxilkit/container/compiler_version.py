"""The VERS part: the compiler that built a library or a PDB."""

from typing import NamedTuple

from construct import Int16ul, this

from dxilkit import text
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section, words

_VERSION = Record(  # DxilCompilerVersion in DxilContainer.h
    "the version",
    "major" / Int16ul,
    "minor" / Int16ul,
    *words("flags", "commit_count", "strings_size"),
    "strings" / Section("the version's text", this.strings_size),
)


class CompilerVersion(NamedTuple):
    major: int
    minor: int
    flags: int  # 1 for a debug build, 2 for an internal one
    commit_count: int
    commit: str | None
    custom: str | None

    def __str__(self) -> str:
        details = [f"commit {self.commit}" if self.commit else None, self.custom]
        known = ", ".join(filter(None, details))
        return f"{self.major}.{self.minor}.{self.commit_count}" + (f" ({known})" if known else "")


def parse_compiler_version(part: Part) -> CompilerVersion:
    raw = part.parse(_VERSION)
    commit, custom, _ = (text.decode(raw.strings.data) + "\0\0").split("\0", 2)
    return CompilerVersion(raw.major, raw.minor, raw.flags, raw.commit_count, commit or None, custom or None)
