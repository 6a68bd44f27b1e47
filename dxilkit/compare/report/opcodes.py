"""Each shader's opcode counts. A scan gives hundreds of columns that are nearly all zero; the page keeps the rest."""

from collections.abc import Sequence

import numpy as np

from dxilkit.bulk.scan import available, input_paths, scan_batches
from dxilkit.compare.sides import COLUMNS, OPTIONAL, Progress, Side, side_of
from dxilkit.tables import columns
from dxilkit.tables.columns import Column
from dxilkit.tables.table import Table

_KINDS = {"dxil": "DXIL operations", "llvm": "LLVM opcodes", "sm4": "SM4 and SM5 opcodes"}


class Opcodes:
    """A sparse matrix with a row for each shader."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        nothing: Column = np.empty(0, np.int8)
        self._lengths, self._codes, self._counts = [nothing], [nothing], [nothing]

    def take_from(self, batch: Table) -> Table:
        """Keep the opcode columns of a batch, and give back the others."""
        if self.names:
            matrix = np.stack([batch.columns[name] for name in self.names], axis=1)
            rows, codes = np.nonzero(matrix > 0)
            self._lengths.append(np.bincount(rows, minlength=len(batch)))
            self._codes.append(columns.narrowed(codes))
            self._counts.append(columns.narrowed(matrix[rows, codes]))
        return batch.select(name for name in batch.columns if name in (*COLUMNS, *OPTIONAL, "code_hash"))

    def for_page(self, rows: int) -> dict[str, list[str] | Column]:
        """`rows` counts those that follow the scanned ones too, which have no opcodes."""
        used, codes = np.unique(np.concatenate(self._codes), return_inverse=True)
        names = [self.names[position].partition("_") for position in used]
        lengths = np.concatenate(self._lengths)
        return {
            "names": [name for _, _, name in names],
            "kinds": [_KINDS[table] for table, _, _ in names],
            "starts": np.cumsum(np.pad(lengths, (1, rows - len(lengths)))),
            "codes": codes,
            "counts": np.concatenate(self._counts),
        }


def read_with_opcodes(
    paths: Sequence[str], member: str | None, jobs: int | None, progress: Progress
) -> tuple[Side, Opcodes]:
    """A side that has `code_hash` too, and its opcodes. Saved scans give only what they were saved with."""
    paths = input_paths(paths)
    opcodes = Opcodes(available(paths, columns.expand(f"{table}_ops" for table in _KINDS)))
    names = [*COLUMNS, *available(paths, [*OPTIONAL, "code_hash"]), *opcodes.names]
    batches = scan_batches(paths, names, member=member, jobs=jobs, progress=progress)
    return side_of(paths, member, map(opcodes.take_from, batches)), opcodes
