"""A module as native code hands it over: flat numpy tables, which `_native/base/rows.pxd` describes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit.native import NONE as NONE
from dxilkit.native import Batch


class ValueKind:
    VARIABLE, FUNCTION, ALIAS, CONSTANT, ARGUMENT, INSTRUCTION = range(6)


class Tables(NamedTuple):
    words: NDArray[np.uint64]
    records: NDArray[Any]
    types: NDArray[Any]
    members: NDArray[np.int32]
    values: NDArray[Any]
    metadata: NDArray[np.int32]  # the record of each metadata number
    bodies: NDArray[Any]
    instructions: NDArray[Any]
    operands: NDArray[np.int32]
    module_types: int  # how many types the file lists
    module_values: int
    module_metadata: int

    @classmethod
    def of(cls, batch: Batch) -> "Tables":
        (module,) = batch.rows("module")
        return cls._make([*map(batch.tables.get, cls._fields[:-3]), module.types, module.values, module.metadata])
