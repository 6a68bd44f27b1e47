"""One module's DXIL metadata, read as it is asked for."""

from collections.abc import Callable
from typing import TypeVar

from dxilkit.counters import COUNTER_NAMES
from dxilkit.ir.cached import cached
from dxilkit.ir.module import Module
from dxilkit.ir.types import Type
from dxilkit.reflection.annotations import StructAnnotation, read_annotations
from dxilkit.reflection.entries import Elements, Entry, entry_signatures, entry_tags, read_entries
from dxilkit.reflection.flags import NATIVE_LOW_PRECISION
from dxilkit.reflection.properties import Tag
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import Declaration, read_declarations, read_resources
from dxilkit.reflection.schema import Malformed, Node, PastLimit, array, blob, expect, fields, integers, number, tagged
from dxilkit.stages import PROFILES

_T = TypeVar("_T")


class DxilModule:
    """The DXIL view of a module. No attribute needs function bodies, and malformed metadata raises `FormatError`."""

    def __init__(self, module: Module) -> None:
        self.module = module

    @cached
    def version(self) -> tuple[int, int] | None:
        return self.first("dx.version", _version)

    @cached
    def validator_version(self) -> tuple[int, int] | None:
        return self.first("dx.valver", _version)

    @property
    def stage(self) -> str | None:
        return PROFILES.get(self._target[0]) if self._target else None

    @property
    def model(self) -> tuple[int, int] | None:
        return self._target[1] if self._target else None

    @cached
    def compiler(self) -> str | None:
        return self.first("llvm.ident", lambda node: str(fields(node, (str,), "the name")[0]))

    @cached
    def resources(self) -> tuple[Resource, ...]:
        return self.first("dx.resources", read_resources, views=False) or ()

    @cached
    def declarations(self) -> tuple[Declaration, ...]:
        return self.first("dx.resources", lambda lists: read_declarations(lists, self.resources)) or ()

    @cached
    def entries(self) -> tuple[Entry, ...]:
        """A library's first record describes the module, not a function, and is left out."""
        stage = self.stage
        entries = self.read("dx.entryPoints", lambda records: list(read_entries(records, stage)))
        return tuple(entry for entry in entries if entry.function or stage != "library")

    @property
    def entry(self) -> Entry | None:
        return self.entries[0] if self.stage != "library" and self.entries else None

    @cached
    def signatures(self) -> Elements | None:
        """Those of `entry`, for less than the whole of it costs."""
        return self.first("dx.entryPoints", entry_signatures, views=False)

    @cached
    def flags(self) -> int:
        return self.first("dx.entryPoints", lambda record: number(entry_tags(record), Tag.FLAGS, "the flags")) or 0

    @property
    def min_precision(self) -> bool:
        """Whether 16-bit types are hints, which take 32 bits in memory."""
        return not self.flags & NATIVE_LOW_PRECISION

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

    def read(self, name: str, parse: Callable[[Node], _T], *, views: bool = True) -> _T:
        """Parse the nodes of some named metadata. It is quicker without `views`, which `Module.data` explains."""
        try:
            return parse(self.module.data(name, views=views))
        except Malformed as fault:
            error = self.module.limit_error if isinstance(fault, PastLimit) else self.module.error
            raise error(f"{name}: {fault}") from None

    def first(self, name: str, parse: Callable[[Node], _T], *, views: bool = True) -> _T | None:
        """Parse the first node of some named metadata, if the module has it."""
        return self.read(name, lambda nodes: parse(expect(tuple, nodes[0], "its node")) if nodes else None, views=views)

    @cached
    def _target(self) -> tuple[str, tuple[int, int]] | None:
        return self.first("dx.shaderModel", _target, views=False)


def _version(node: Node) -> tuple[int, int]:
    major, minor = integers(node, 2, "the version")
    return major, minor


def _target(node: Node) -> tuple[str, tuple[int, int]]:
    profile, major, minor = fields(node, (str, int, int), "the target")
    return profile, (major, minor)


def _counters(node: Node) -> dict[str, int]:
    """The compiler leaves out those that are zero."""
    stored = tagged(node, "the list")
    return {name: expect(int, stored.get(name, 0), f"the counter {name}") for name in COUNTER_NAMES}
