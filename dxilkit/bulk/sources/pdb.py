"""A shader's PDB, which holds one container."""

from dxilkit.bulk.sources import limits
from dxilkit.bulk.sources.items import Found, Skipped
from dxilkit.bulk.sources.source import Contents, Source
from dxilkit.container.pdb import pdb_container
from dxilkit.container.reading import container_size
from dxilkit.errors import UnsupportedError

_DXC_BLOCK_SIZE = (512).to_bytes(4, "little")


def read(source: Source) -> Contents:
    # A game's own PDBs are far too large to load only to learn that they are not a shader's.
    is_small = len(source.peek(limits.MAX_FOREIGN_PDB_BYTES)) < limits.MAX_FOREIGN_PDB_BYTES
    if not is_small and source.peek(36)[32:] != _DXC_BLOCK_SIZE:
        yield Skipped(source.origin, "this is the PDB of a native program, not of a shader", known=False)
        return
    try:
        data = pdb_container(source.whole(), source.origin)
    except UnsupportedError as error:
        yield Skipped(source.origin, error.reason, known=False)
    else:
        yield Found(source.origin, data[: container_size(data, source.origin)])
