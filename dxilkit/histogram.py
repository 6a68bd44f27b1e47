"""How often each opcode occurs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit.data.operations import operation_name


class Histogram(Mapping[str, int]):
    """Counts by opcode name, without the zeros. `opcodes` and `counts` are the same facts as numpy arrays."""

    def __init__(self, table: str, counts: Mapping[int, int]) -> None:
        self.table = table
        self.opcodes: NDArray[np.int64] = np.array(sorted(counts), np.int64)
        self.counts: NDArray[np.int64] = np.array([counts[opcode] for opcode in sorted(counts)], np.int64)
        self._by_name = {operation_name(table, opcode): counts[opcode] for opcode in sorted(counts)}

    def most_common(self, limit: int | None = None) -> list[tuple[str, int]]:
        return sorted(self.items(), key=lambda item: -item[1])[:limit]

    def __getitem__(self, name: str) -> int:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self.opcodes)

    def __repr__(self) -> str:
        return f"Histogram({dict(self.most_common())})"


class OpcodeMatrix(NamedTuple):
    """A row for each shader and a column for each opcode. A shader that could not be counted has -1 throughout."""

    names: tuple[str, ...]  # the last, "other", stands for every opcode that is newer than dxilkit
    counts: NDArray[np.int64]


class Histograms(NamedTuple):
    """The opcodes of many shaders. A shader has zeros in the matrices of the other format."""

    llvm_ops: OpcodeMatrix
    dxil_ops: OpcodeMatrix
    sm4_ops: OpcodeMatrix
