"""What folding changed in a shader's needs, in the terms that its metadata and parts use."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.elements import Element
from dxilkit.reflection.scope import Key
from dxilkit.rewrite.influence import Influence
from dxilkit.rewrite.inventory import Inventory, groupshared_bytes
from dxilkit.rewrite.ports import Port
from dxilkit.rewrite.requirements import carry_over
from dxilkit.rewrite.writer.draft import Global


class Columns(NamedTuple):
    """Masks over a signature element, in which bit 0 is its first column."""

    used: int = 0
    indexed: int = 0  # those whose row is chosen at run time


class Changes:
    """`held_flags` are those that something outside the code calls for."""

    def __init__(self, program: DxilModule, before: Inventory, after: Inventory, held_flags: Collection[str]) -> None:
        self.program, self.before, self.after, self.held_flags = program, before, after, held_flags
        declared, unused = after.handles.resources, before.resources - after.resources
        self.removed = [resource for resource in declared if resource in unused]
        self.kept = [resource for resource in declared if resource not in unused]
        self.dropped_keys = {(resource.class_, resource.id) for resource in unused}
        self._flags = before.flags(declared), {*after.flags(self.kept), *(before.flags(declared) & {*held_flags})}
        self._columns = _columns(before.ports, program), _columns(after.ports, program)

    @cached_property
    def ids(self) -> dict[Key, int]:
        """The new id of each resource that is kept. A class's ids have no gaps."""
        ids, counts = {}, Counter[str]()
        for resource in self.kept:
            ids[resource.class_, resource.id] = counts[resource.class_]
            counts[resource.class_] += 1
        return ids

    @cached_property
    def dropped_names(self) -> set[str]:
        """The names of the declarations and variables that the code no longer uses."""
        added = _names(self.after.draft.globals) - _names(self.before.draft.globals)
        return (_names(self.before.symbols) | added) - _names(self.after.symbols)

    @cached_property
    def influence(self) -> Influence | None:
        return Influence(self.after.draft, self.program.entry) if self.program.entry else None

    @property
    def freed_groupshared_bytes(self) -> int:
        return groupshared_bytes(self.before.draft.globals) - groupshared_bytes(self.after.draft.globals)

    @property
    def view_id_use(self) -> tuple[bool, bool]:
        """Before, and after."""
        return "view_id" in self._flags[0], "view_id" in self._flags[1]

    def flags(self, stored: int, *, as_features: bool = False) -> int:
        return carry_over(stored, *self._flags, as_features=as_features)

    def lost_columns(self, signature: str, element: Element) -> Columns:
        before, after = (columns.get((signature, element.id), Columns()) for columns in self._columns)
        return Columns(before.used & ~after.used, before.indexed & ~after.indexed)


def _names(symbols: Iterable[Global]) -> set[str]:
    return {symbol.name for symbol in symbols if symbol.name}


def _columns(ports: Iterable[Port], program: DxilModule) -> dict[tuple[str, int], Columns]:
    found: dict[tuple[str, int], Columns] = defaultdict(Columns)
    for port in ports:
        if port.is_store or port.signature == "inputs" or program.stage == "domain":
            used, indexed = found[port.signature, port.element.id]
            column = 1 << port.column
            found[port.signature, port.element.id] = Columns(used | column, indexed | column * (port.row is None))
    return found
