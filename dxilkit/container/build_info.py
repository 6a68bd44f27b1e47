"""How a shader was compiled, from whichever part says so."""

from dxilkit.container.container import Container
from dxilkit.container.pdb_info import parse_pdb_info
from dxilkit.container.source_files import BuildInfo, SourceFile
from dxilkit.container.source_info import parse_source_info

__all__ = ["BuildInfo", "SourceFile", "read_build_info"]


def read_build_info(container: Container) -> BuildInfo | None:
    """From PDBI or SRCI. Without either, the ILDB module's metadata may hold the same facts."""
    part = container.part("PDBI", "SRCI")
    if part is None:
        return None
    return parse_pdb_info(part) if part.name == "PDBI" else parse_source_info(part)
