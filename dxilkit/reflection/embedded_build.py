"""The arguments and sources that a debug module carries, from before PDBs had parts for them."""

from dxilkit.container.build_info import BuildInfo, SourceFile
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.schema import Node, expect, fields
from dxilkit.stages import PROFILES

_PREFIXES = ("dx.source.", "llvm.dbg.")  # the second is the spelling of DXC's first releases


def read_embedded_build(program: DxilModule) -> BuildInfo | None:
    for prefix in _PREFIXES:
        sources = program.read(f"{prefix}contents", _sources)
        arguments, defines = (program.first(f"{prefix}{name}", _strings) or () for name in ("args", "defines"))
        if sources or arguments:
            entry = program.entry.name if program.entry else None
            return BuildInfo(arguments, defines, entry, _profile(program), sources)
    return None


def _profile(program: DxilModule) -> str | None:
    prefix = next((prefix for prefix, stage in PROFILES.items() if stage == program.stage), None)
    return f"{prefix}_{program.model[0]}_{program.model[1]}" if prefix and program.model else None


def _sources(nodes: Node) -> tuple[SourceFile, ...]:
    return tuple(SourceFile(*fields(node, (str, str), "a source file")) for node in nodes)


def _strings(node: Node) -> tuple[str, ...]:
    return tuple(expect(str, item, "an item") for item in node)
