"""Tells formats apart by their first bytes. A format's module is imported only when one of its files is met."""

from dxilkit.bulk.sources.carving import carve_unknown
from dxilkit.bulk.sources.source import Contents, Source


def read_by_content(source: Source) -> Contents:
    if source.peek(24) == b"Microsoft C/C++ MSF 7.00":
        from dxilkit.bulk.sources.pdb import read

        return read(source)
    return carve_unknown(source)
