"""What a scope uses: resources, signature rows and features. A scope is a module, or a function with its callees."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, Protocol, TypeAlias

from dxilkit.container.enums import CLASSES, UNSET, name_in
from dxilkit.data.operations import opcodes, operation_name, operations, system_values
from dxilkit.ir.cached import cached
from dxilkit.native import NONE, Batch
from dxilkit.reflection.entries import SIGNATURES, Element, signatures_of_row
from dxilkit.reflection.records import binding_name
from dxilkit.reflection.resources import row_identity
from dxilkit.reflection.signature_rows import SignatureUse
from dxilkit.stages import stage_name
from dxilkit.usage import USAGE_BITS, Usage

Key: TypeAlias = tuple[str, int]  # a bound resource's class and id

_KINDS_OF_ACCESS = ("read", "write", "atomic", "query")
_ACCESSES = [tuple(name for bit, name in enumerate(_KINDS_OF_ACCESS) if mask >> bit & 1) for mask in range(16)]


class Declarations(Protocol):
    """The declarations that a scope's rows refer to by position."""

    @property
    def resource_rows(self) -> list[Any]: ...
    @property
    def entry_rows(self) -> list[Any]: ...
    @property
    def elements(self) -> list[Element]: ...


class ResourceUse(NamedTuple):
    access: tuple[str, ...] = ()
    samplers: tuple[str, ...] = ()
    spans: tuple[Any, ...] = ()  # rows of the table `spans`
    exact: bool = True


class HeapUse(NamedTuple):
    row: Any  # of the table `uses`
    use: ResourceUse
    cbuffer: Key | None  # that holds its index. One from the heap is ("heap", its position among the heap resources)


class SignatureAccess(NamedTuple):
    """One load or store. A row or column that is not a constant is None, and so is an element that is not declared."""

    instruction: int  # its row in the module's instructions
    operation: str
    signature: str  # "inputs", "outputs" or "patch_constants"
    element: Element | None
    row: int | None  # both count from the element's own first
    column: int | None

    @property
    def is_store(self) -> bool:
        return operations("dxil")[opcodes("dxil")[self.operation]].signature in ("output", "patch_store")


class Scope:
    """One scope's native rows as records. `flags`, `model` and `stages` are those that DXC's validator works out."""

    def __init__(self, program: Declarations, batch: Batch, number: int) -> None:
        self._program, self._batch = program, batch
        self._row, *following = batch.rows("scopes", number, number + 2)
        self._next = following[0] if following else None
        self.flags: int = self._row.flags
        self.model: tuple[int, int] = divmod(self._row.model, 16)
        self.stages: int = self._row.stages

    @cached
    def usage(self) -> Usage:
        return Usage._make([*(self._row.usage & bit != 0 for bit in USAGE_BITS.values()), self._row.groupshared_bytes])

    @cached
    def resources(self) -> dict[Key, ResourceUse]:
        """The bound resources that the code touches. The id of a binding that the module does not declare may be -1."""
        return {_key(row): use for row, use in self._uses.values() if use.access and not row.is_from_heap}

    @cached
    def heap(self) -> list[HeapUse]:
        taken = {number: pair for number, pair in self._uses.items() if pair[0].is_from_heap}
        keys = {number: _key(row) for number, (row, _) in self._uses.items()}
        keys |= {number: ("heap", position) for position, number in enumerate(taken)}
        return [HeapUse(row, use, keys.get(row.field_use)) for row, use in taken.values()]

    @cached
    def signatures(self) -> SignatureUse:
        entries = self._program.entry_rows
        entry = None if self._row.entry == NONE else entries[self._row.entry]
        read = zip(system_values(), self._row.system_values.tolist(), strict=False)
        return SignatureUse(
            signatures_of_row(entry, self._program.elements) if entry else None,
            self._rows("components", "first_component"),
            {name: mask for name, mask in read if mask},
            list(zip(self._row.emits.tolist(), self._row.cuts.tolist(), strict=True)),
            stage_name(entry.stage) if entry else None,
        )

    @property
    def signature_accesses(self) -> list[SignatureAccess]:
        """Each load and store of a signature, in the order of the code."""
        elements = self._program.elements
        return [
            SignatureAccess(
                access.instruction,
                operation_name("dxil", access.operation),
                SIGNATURES[access.signature],
                None if access.element == NONE else elements[access.element],
                None if access.row == NONE else access.row,
                None if access.column == NONE else access.column,
            )
            for access in self._rows("accesses", "first_access")
        ]

    @cached
    def _uses(self) -> dict[int, tuple[Any, ResourceUse]]:
        resources = self._program.resource_rows
        rows = dict(enumerate(self._rows("uses", "first_use"), self._row.first_use))
        samplers = {
            use: tuple(name for _, name in sorted({_sampler(rows[pair.sampler], resources) for pair in pairs}))
            for use, pairs in groupby(self._rows("pairs", "first_pair"), attrgetter("use"))
        }
        spans = {use: tuple(group) for use, group in groupby(self._rows("spans", "first_span"), attrgetter("use"))}
        return {
            use: (row, ResourceUse(_ACCESSES[row.access], samplers.get(use, ()), spans.get(use, ()), row.is_exact == 1))
            for use, row in rows.items()
        }

    def _rows(self, table: str, first: str) -> list[Any]:
        return self._batch.rows(table, getattr(self._row, first), getattr(self._next, first, None))


def _key(use: Any) -> Key:
    return name_in(CLASSES, use.class_), use.id


def _sampler(use: Any, resources: Sequence[Any]) -> tuple[tuple[int, ...], str]:
    """The key that sorts a sampler among those of a texture, and its name there."""
    if use.is_from_heap:
        return ((1, UNSET), "heap") if use.index == NONE else ((1, use.index), f"heap[{use.index}]")
    if use.resource == NONE:
        return (2,), "s?"
    *_, space, register = row_identity(resources[use.resource])
    return (0, space or 0, UNSET if register is None else register), binding_name("sampler", space, register)
