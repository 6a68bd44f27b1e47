"""The columns that need a `Shader`: usage, bindings, lookup hashes, histograms, and bare bitcode's stage and model."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import compress

import numpy as np

from dxilkit.container.enums import REGISTER_LETTERS
from dxilkit.container.lookup import LOOKUP_HASHES
from dxilkit.data.operations import opcodes
from dxilkit.errors import InputError
from dxilkit.histogram import Histogram
from dxilkit.reflection.records import Resource
from dxilkit.shader import Shader
from dxilkit.sources.items import Found
from dxilkit.tables import columns
from dxilkit.tables.columns import Column
from dxilkit.tables.table import Table

Details = Mapping[str, int | str | None]

_HISTOGRAMS = ("llvm_ops", "dxil_ops", "sm4_ops")


def fill_details(table: Table, found: Mapping[int, Found]) -> None:
    """Fill in these rows. One whose metadata is damaged keeps its counters, and gains an error."""
    wanted = {group: [name for name in columns.group(group) if name in table.columns] for group in _FINDERS}
    counts = {
        group: np.zeros((len(table), len(columns.group(group))), np.int64)
        for group in _HISTOGRAMS
        if not table.columns.keys().isdisjoint(columns.group(group))
    }
    for row, (origin, data) in found.items():
        try:
            shader = Shader(data, origin)
            details = {"stage": shader.stage, "model": shader.model} if table.columns["model"][row] is None else {}
            _store(table, row, details)
            for group, matrix in counts.items():
                _add_histogram(matrix[row], getattr(shader, group))
            for group, names in wanted.items():
                if names:
                    _store(table, row, _FINDERS[group](shader, names))
        except InputError as error:
            table.columns["error"][row] = columns.storable(error.detail)
    rows = np.array(list(found))
    for group, matrix in counts.items():
        for name, column in zip(columns.group(group), matrix[rows].T, strict=True):
            if name in table.columns:
                table.columns[name][rows] = column


def _store(table: Table, row: int, details: Details) -> None:
    for name, value in details.items():
        if value is not None and name in table.columns:
            table.columns[name][row] = value


def _usage(shader: Shader, names: list[str]) -> Details:
    """Not `shader.usage`, which turns damage into a warning: a query must not pass over such a shader in silence."""
    return shader._analysis.shader.usage._asdict() if shader._analysis else {}


def _bindings(shader: Shader, names: list[str]) -> Details:
    if names == ["binds"] or not (analysis := shader._analysis):
        return {"binds": _registers(shader.bindings)}
    resources, uses = analysis.program.resources, analysis.shader.access
    accesses = [uses.get((resource.class_, resource.id), ()) for resource in resources]
    return {
        "binds": _registers(resources),
        "reads": _registers(compress(resources, ("read" in access or "atomic" in access for access in accesses))),
        "writes": _registers(compress(resources, ("write" in access or "atomic" in access for access in accesses))),
        "unused": _registers(compress(resources, (not access for access in accesses))),
    }


def _registers(resources: Iterable[Resource]) -> str:
    """As in `t0 u2-u5 t8-,space1`. No registers is "none", since null means that the file does not say."""
    return " ".join(map(_span, resources)) or "none"


def _span(resource: Resource) -> str:
    first, comma, space = resource.binding.partition(",")
    if resource.register is None or resource.count in (0, 1):
        return resource.binding
    last = f"{REGISTER_LETTERS[resource.class_]}{resource.register + resource.count - 1}" if resource.count else ""
    return f"{first}-{last}{comma}{space}"


def _hashes(shader: Shader, names: list[str]) -> Details:
    return {name: LOOKUP_HASHES[name](shader._container) for name in names}


@cache
def _opcode_slots(table: str) -> dict[int, int]:
    """Each known opcode's position in its group of columns. The last column, for all others, is -1."""
    return {opcode: slot for slot, opcode in enumerate(opcodes(table).values())}


def _add_histogram(counts: Column, histogram: Histogram | None) -> None:
    if histogram:
        known = _opcode_slots(histogram.table)
        np.add.at(counts, [known.get(opcode, -1) for opcode in histogram.opcodes.tolist()], histogram.counts)


_FINDERS = {
    "digest_status": lambda shader, _: {"digest_status": shader.digest_status},
    "hashes": _hashes,
    "usage": _usage,
    "bindings": _bindings,
}
