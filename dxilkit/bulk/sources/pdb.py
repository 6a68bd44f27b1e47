"""A shader's PDB, which holds one container."""

from dxilkit.bulk.sources.items import Found, Skipped
from dxilkit.bulk.sources.source import Contents, Source
from dxilkit.container.pdb import read_pdb_container
from dxilkit.container.reading import container_size
from dxilkit.errors import UnsupportedError


def read(source: Source) -> Contents:
    try:
        with source.random_access() as file:
            data = read_pdb_container(file, source.origin)
    except UnsupportedError as error:
        yield Skipped(source.origin, error.reason, known=False)
    else:
        yield Found(source.origin, data[: container_size(data, source.origin)])
