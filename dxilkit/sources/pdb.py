"""A shader's PDB, which holds one container."""

from dxilkit.container.container import read_part_table
from dxilkit.container.pdb import read_pdb_container
from dxilkit.errors import UnsupportedError
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.items import Found, Skipped


def read(source: ByteStream) -> Contents:
    try:
        with source.random_access() as file:
            data = read_pdb_container(file, source.origin)
    except UnsupportedError as error:
        yield Skipped(source.origin, error.reason, known=False)
    else:
        yield Found(source.origin, data[: read_part_table(data, source.origin)[0]])
