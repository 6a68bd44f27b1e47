"""What the scheduler asks of a cache. `cache_file.py` has the one that keeps something."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from dxilkit.sources.files import File
from dxilkit.tables.columns import Column
from dxilkit.tables.table import Table

UNCACHED = 0  # the key of a file that must be read every time


class Cache:
    """Knows nothing and keeps nothing: a scan without `--cache`."""

    def file_keys(self, files: Sequence[File]) -> Column:
        return np.full(len(files), UNCACHED, np.uint64)

    def piece_keys(self, file_key: int, number: int) -> Column:
        """The one key of a piece of a large file."""
        return np.array([file_key and xxh3_64_intdigest(b"%d" % number, file_key)], np.uint64)

    def get(self, keys: Column) -> tuple[list[Table], Column]:
        """Measured tables whose `file` is a position in `keys`, and the positions that they lack."""
        return [], np.arange(len(keys))

    def put(self, keys: Column, measured: Table) -> None:
        pass
