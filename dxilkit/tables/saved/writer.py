"""Saving a scan."""

from collections.abc import Iterable, Sequence

from dxilkit.output import replacing
from dxilkit.tables.saved import formats
from dxilkit.tables.table import Table


def save(path: str, names: Sequence[str], batches: Iterable[Table]) -> None:
    """Stream rows to a file in the format of its suffix. An earlier file stays whole until the new one is."""
    writer = formats.module(formats.for_output(path))
    with replacing(path) as draft:
        writer.write(draft, names, batches)
