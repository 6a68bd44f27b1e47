"""A program of shader model 4 or 5 in the shape of a `DxilModule`, so that `Scope` can describe what it uses."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from dxilkit.container.container import Container
from dxilkit.container.signatures import SignatureElement, parse_signature, signature_part
from dxilkit.errors import Salvage
from dxilkit.ir.cached import cached
from dxilkit.native import analyse
from dxilkit.reflection.entries import SIGNATURES, Element, Elements
from dxilkit.reflection.scope import Scope
from dxilkit.reflection.sm4 import with_system_value


class Sm4Module:
    def __init__(self, container: Container, salvage: Salvage) -> None:
        self._container, self._salvage = container, salvage
        self.stage = container.program.stage if container.program else None

    @cached
    def signatures(self) -> Elements | None:
        """The three signatures, with an element for each row, or None if one of them is damaged."""
        parts = [signature_part(self._container, which) for which in SIGNATURES]
        stored = [self._salvage.attempt(parse_signature, part) if part else () for part in parts]
        if None in stored:
            return None
        first_rows = count()
        return Elements._make(
            tuple(_element(id_, row, next(first_rows)) for id_, row in enumerate(self._named(which, rows or ())))
            for which, rows in zip(SIGNATURES, stored, strict=True)
        )

    @cached
    def scope(self) -> Scope:
        """What all the code uses. It raises if a pass refuses the tokens."""
        container = self._container
        batch = analyse([container.data], "declarations", "ranges", "signatures" if self.signatures else "ranges")
        batch.require(container.origin, container.program and container.program.part, "counting", "resources", "code")
        self.resource_rows: list[Any] = batch.rows("resources")
        self.entry_rows: list[Any] = batch.rows("entries")
        self.elements = [element for elements in self.signatures or () for element in elements]
        return Scope(self, batch, 0)

    def _named(self, which: str, rows: Iterable[SignatureElement]) -> Iterable[SignatureElement]:
        return map(with_system_value, rows) if (self.stage, which) == ("pixel", "outputs") else rows


def _element(id_: int, row: SignatureElement, first_row: int) -> Element:
    """A signature part's row as an element. The part does not give its interpolation, nor which rows are arrays."""
    start = (row.mask & -row.mask).bit_length() - 1
    place = (-1, -1) if row.register is None else (row.register, max(start, 0))
    kind, columns = row.system_value or "Arbitrary", (row.mask & 15).bit_count()
    return Element(
        id_, row.semantic, row.type, kind, (row.index,), "", 1, columns, *place, row.stream, 0, None, first_row
    )
