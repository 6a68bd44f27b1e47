"""A container's modules, and each fact taken from whichever of them still holds it."""

import os
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from dxilkit.container import program as stored
from dxilkit.container.container import Container
from dxilkit.errors import Salvage
from dxilkit.ir.cached import cached
from dxilkit.ir.module import Module
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.layouts import buffer_layouts
from dxilkit.reflection.records import Resource, Variable
from dxilkit.reflection.resources import BUFFER_KINDS, Identity, identity, named_resource, row_identity

if TYPE_CHECKING:
    from dxilkit.container.pdb import PdbFinder
    from dxilkit.container.rdat import RuntimeData

PdbPlace: TypeAlias = "str | os.PathLike[str] | PdbFinder"
_T = TypeVar("_T")


class Reflection:
    """What a container says of its shader. A damaged program raises; a damaged STAT, ILDB, RDAT or PDB only warns."""

    def __init__(self, container: Container, pdb: "PdbPlace | None" = None) -> None:
        self.container = container
        self.salvage = Salvage(container.origin)
        self._pdb_place = pdb
        self._side_programs: dict[tuple[bool, str], DxilModule | None] = {}

    @cached
    def code(self) -> DxilModule | None:
        """The program with its function bodies."""
        program = self.container.program
        return _load(program, bodies=True) if program and program.format == "dxil" else None

    @cached
    def head(self) -> DxilModule | None:
        """The module that says what is declared: the program, or in a reflection blob, STAT."""
        if "code" in vars(self) and self.code:
            return self.code
        if program := self.container.program:
            return _load(program) if program.format == "dxil" else None
        part = self.container.part("STAT")
        if not part or not stored.holds_bitcode(part):
            return None
        is_essential = self.container.contents == "reflection"  # a slim PDB still has its sources without it
        return _load(stored.parse_program(part)) if is_essential else self.side_program("STAT")

    @cached
    def analysis(self) -> Analysis | None:
        """What the program's code does, if it is DXIL."""
        return Analysis(self.head) if self.container.program and self.head else None

    @cached
    def bindings(self) -> tuple[Resource, ...]:
        """The declared resources, named if anything at hand still has their names."""
        if not self.head:
            return ()
        rows, own = self.head.resource_rows, self.head.resource_names
        keys = list(map(row_identity, rows))
        names = self._gather(set(keys), own, attrgetter("resource_names"))
        if not names.keys() >= set(keys) and self.runtime_data:
            by_id = {(known.resource_class, known.id): known.name for known in self.runtime_data.resources}
            names = {key: name for key in keys if (name := by_id.get(key[:2]))} | names
        return tuple(map(named_resource, rows, map(names.get, keys)))

    @cached
    def layouts(self) -> dict[Identity, tuple[Variable, ...]]:
        """The variables of each buffer, if anything at hand still has them."""
        buffers = {identity(resource) for resource in self.bindings if resource.kind in BUFFER_KINDS}
        own = self.salvage.attempt(buffer_layouts, self.head) if self.head and buffers else None
        return self._gather(buffers, own or {}, buffer_layouts)

    @property
    def has_locations(self) -> bool:
        """Whether debug information may give the code source lines."""
        return bool(self.head and (any(self.side_programs("ILDB")) or self.head.module.data("llvm.dbg.cu")))

    @cached
    def runtime_data(self) -> "RuntimeData | None":
        if not (part := self.container.part("RDAT")):
            return None
        from dxilkit.container.rdat import parse_rdat

        return self.salvage.attempt(parse_rdat, part)

    @cached
    def pdb(self) -> Container | None:
        """The container in the PDB that is embedded in this one, or that matches it in the place given."""
        if self._pdb_place is None and not self.container.part("PRIV"):
            return None
        from dxilkit.container.pdb import embedded_pdb, find_pdb

        found = self.salvage.attempt(embedded_pdb, self.container)
        if found or self._pdb_place is None:
            return found
        found = self.salvage.attempt(find_pdb, self.container, self._pdb_place)
        if not found:
            self.salvage.warn("no PDB in the place given matches this shader")
        return found

    def side_program(self, name: str, *, in_pdb: bool = False) -> DxilModule | None:
        """The module in STAT or ILDB, without bodies."""
        if (in_pdb, name) not in self._side_programs:
            container = self.pdb if in_pdb else self.container
            self._side_programs[in_pdb, name] = container and self.salvage.attempt(_load_side, container, name, in_pdb)
        return self._side_programs[in_pdb, name]

    def side_programs(self, *names: str) -> Iterator[DxilModule]:
        """The modules in these parts, the container's own before its PDB's. Each is decoded only if it is reached."""
        found = (self.side_program(name, in_pdb=in_pdb) for in_pdb in (False, True) for name in names)
        return filter(None, found)

    def _gather(
        self, wanted: set[Identity], found: dict[Identity, _T], read: Callable[[DxilModule], dict[Identity, _T]]
    ) -> dict[Identity, _T]:
        programs = self.side_programs("STAT", "ILDB")
        while not wanted <= found.keys() and (program := next(programs, None)):
            found = (self.salvage.attempt(read, program) or {}) | found
        return found


def _load(program: stored.Program, *, bodies: bool = False) -> DxilModule:
    return DxilModule(Module(program.code, program.origin, program.part, bodies=bodies))


def _load_side(container: Container, name: str, in_pdb: bool) -> DxilModule | None:
    if part := container.part(name):
        return _load(stored.parse_program(part))
    # Early versions of DXC wrote the debug module itself where later ones write a PDB.
    return _load(container.program) if in_pdb and name == "ILDB" and container.bare and container.program else None
