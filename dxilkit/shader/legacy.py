"""What shader models 4 and 5 can say in place of DXIL's metadata."""

from collections.abc import Iterable
from typing import Any

from dxilkit.bindings import Resource, name_in
from dxilkit.container.program import Program
from dxilkit.container.reading import Container
from dxilkit.dxil.elements import INTERPOLATIONS
from dxilkit.dxil.rows import SignatureRow
from dxilkit.dxil.salvage import Salvage
from dxilkit.sm4.declared import declared_interpolations
from dxilkit.sm4.reflection import read_resources, read_threads


def resources(container: Container, salvage: Salvage) -> tuple[Resource, ...]:
    declared = read_resources(container, use_rdef=False)
    named = salvage.attempt(read_resources, container)
    return declared if named is None else named


def properties(container: Container) -> dict[str, Any]:
    threads = read_threads(container)
    return {"threads": list(threads)} if threads else {}


def with_interpolation(inputs: Iterable[SignatureRow], program: Program) -> tuple[SignatureRow, ...]:
    """Only the inputs that a pixel shader reads are declared with a mode."""
    modes = declared_interpolations(program)

    def interpolation(row: SignatureRow) -> str | None:
        places = [(row.register or 0, "xyzw".index(letter)) for letter in row.mask if row.register is not None]
        return next((name_in(INTERPOLATIONS, modes[place]) for place in places if place in modes), "") or None

    return tuple(row._replace(interpolation=interpolation(row)) for row in inputs)
