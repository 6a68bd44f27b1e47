"""The VERS part: the compiler that built a library or a PDB."""

from typing import NamedTuple

from construct import Int16ul, Int32ul

from dxilkit import text
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part

_HEADER = Layout(  # DxilCompilerVersion in DxilContainer.h
    "major" / Int16ul, "minor" / Int16ul, "flags" / Int32ul, "commit_count" / Int32ul, "strings_size" / Int32ul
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
    header = part.record(_HEADER, "the version")
    strings = text.decode(part.slice(_HEADER.size, header.strings_size, "the version's text").data)
    commit, custom, _ = (strings + "\0\0").split("\0", 2)
    return CompilerVersion(
        header.major, header.minor, header.flags, header.commit_count, commit or None, custom or None
    )
