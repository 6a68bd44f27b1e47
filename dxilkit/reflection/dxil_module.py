"""One module's DXIL metadata, read as it is asked for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from dxilkit.counters import COUNTER_NAMES
from dxilkit.data.flags import FLAGS
from dxilkit.ir.cached import cached
from dxilkit.ir.module import Module
from dxilkit.ir.types import Type
from dxilkit.native import NONE, Step
from dxilkit.reflection.annotations import StructAnnotation, read_annotations
from dxilkit.reflection.entries import Element, Elements, Entry, named_elements, named_entries, signatures_of_row
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import Identity, named_resource, row_identity
from dxilkit.reflection.schema import Malformed, Node, PastLimit, array, blob, expect, fields, tagged
from dxilkit.stages import stage_name

_T = TypeVar("_T")


class DxilModule:
    """The DXIL view of a module. No attribute needs function bodies, and malformed metadata raises `FormatError`."""

    def __init__(self, module: Module) -> None:
        self.module = module

    @property
    def validator_version(self) -> tuple[int, int] | None:
        (target,) = self._rows("module", "validator")
        return None if target.validator_major == NONE else (target.validator_major, target.validator_minor)

    @property
    def stage(self) -> str | None:
        return stage_name(self._target.stage)

    @property
    def model(self) -> tuple[int, int] | None:
        return None if self._target.major == NONE else (self._target.major, self._target.minor)

    @cached
    def compiler(self) -> str | None:
        return self.first("llvm.ident", lambda node: str(fields(node, (str,), "the name")[0]))

    @cached
    def resources(self) -> tuple[Resource, ...]:
        return tuple(named_resource(row, self.module.name(row.name, 0)) for row in self.resource_rows)

    @cached
    def resource_rows(self) -> list[Any]:
        return self._rows("resources", "resources")

    @property
    def resource_names(self) -> dict[Identity, str]:
        return {row_identity(row): name for row in self.resource_rows if (name := self.module.name(row.name, 0))}

    @cached
    def declarations(self) -> list[tuple[Resource, Type | None]]:
        """Each resource with the type that HLSL declared, which has the dimensions of a resource array."""
        types = (None if row.type == NONE else self.module.type(row.type) for row in self.resource_rows)
        return list(zip(self.resources, types, strict=True))

    @cached
    def elements(self) -> list[Element]:
        return named_elements(self.module) if self.entry_rows else []

    @cached
    def entry_records(self) -> list[Entry]:
        """Every record of dx.entryPoints. A library's first describes the module, and has no function."""
        with self._blaming("dx.entryPoints"):
            return named_entries(self.module, self.elements)

    @cached
    def entries(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entry_records if entry.function is not None or self.stage != "library")

    @property
    def entry(self) -> Entry | None:
        return self.entries[0] if self.stage != "library" and self.entries else None

    @cached
    def signatures(self) -> Elements | None:
        """The entry point's signatures, without the cost of reading its properties."""
        return signatures_of_row(self.entry_rows[0], self.elements) if self.entry_rows else None

    @property
    def flags(self) -> int:
        return int(self._target.flags)

    @property
    def min_precision(self) -> bool:
        """Whether 16-bit types are hints, which take 32 bits in memory."""
        return not self.flags & FLAGS["native_low_precision"]

    @cached
    def annotations(self) -> dict[Type, StructAnnotation]:
        return self.read("dx.typeAnnotations", read_annotations)

    @cached
    def view_id_state(self) -> tuple[int, ...] | None:
        return self.first("dx.viewIdState", lambda node: tuple(array(node, "the state")))

    @cached
    def root_signature(self) -> bytes | None:
        """The serialised root signature of a module that has not been put in a container."""
        return self.first("dx.rootSignature", lambda node: blob(node, "the root signature"))

    @cached
    def stored_counters(self) -> dict[str, int] | None:
        return self.first("dx.counters", _counters)

    def read(self, name: str, parse: Callable[[Node], _T]) -> _T:
        """Parse the nodes of some named metadata."""
        with self._blaming(name):
            return parse(self.module.data(name))

    def first(self, name: str, parse: Callable[[Node], _T]) -> _T | None:
        """Parse the first node of some named metadata, if the module has it."""
        return self.read(name, lambda nodes: parse(expect(tuple, nodes[0], "its node")) if nodes else None)

    @cached
    def _target(self) -> Any:
        return self._rows("module", "target")[0]

    @cached
    def entry_rows(self) -> list[Any]:
        return self._rows("entries", "entries")

    def _rows(self, table: str, step: Step) -> list[Any]:
        self.module.decoded.require(self.module.origin, self.module.part, step)
        return self.module.decoded.rows(table)

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except Malformed as fault:
            error = self.module.limit_error if isinstance(fault, PastLimit) else self.module.error
            raise error(f"{name}: {fault}") from None


def _counters(node: Node) -> dict[str, int]:
    """The compiler leaves out those that are zero."""
    stored = tagged(node, "the list")
    return {name: expect(int, stored.get(name, 0), f"the counter {name}") for name in COUNTER_NAMES}
