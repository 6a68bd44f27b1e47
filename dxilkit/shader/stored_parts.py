"""The half of `Shader` that reads what the container stores beside the code.

A large parser is imported only if the shader has its part, which keeps `inspect` quick to start.
"""

import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from dxilkit.container.container import read_container
from dxilkit.container.features import feature_names, parse_features
from dxilkit.container.identity import ShaderHash, parse_compiler_version, parse_debug_name, parse_hash
from dxilkit.container.part import Part
from dxilkit.container.program import holds_bitcode
from dxilkit.container.statistics import parse_statistics
from dxilkit.counts import lookup_hashes
from dxilkit.data.flags import feature_mask
from dxilkit.errors import Origin
from dxilkit.ir.cached import cached
from dxilkit.native import DIGEST_STATUSES, Buffer, analyse
from dxilkit.reflection.reflection import PdbPlace, Reflection

if TYPE_CHECKING:
    from dxilkit.container.build_info import BuildInfo
    from dxilkit.container.psv import PipelineState
    from dxilkit.container.rdat import RuntimeData, Subobject
    from dxilkit.container.root_signature import RootSignature

_T = TypeVar("_T")
_UNNAMED = Origin()


class lazy(cached[_T]):
    """A cached attribute computed under the instance's `_lock`: IR views compare by identity, so each is made once."""

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        if instance is None:
            return super().__get__(instance, owner)
        with instance._lock:
            known: dict[str, _T] = vars(instance)  # another thread may have got here first
            return known[self._name] if self._name in known else super().__get__(instance, owner)


class StoredParts:
    def __init__(self, data: Buffer, origin: Origin = _UNNAMED, pdb: "PdbPlace | None" = None) -> None:
        """`data` is a container or bare bitcode. `pdb` is its PDB, or a folder to look for it in."""
        self._container = read_container(data, origin)
        self.origin, self.data, self.parts = origin, self._container.data, self._container.parts
        self.path, self.member, self.offset = origin
        self.size = len(self.data)
        self._reflection = Reflection(self._container, pdb)
        self._pdb = pdb
        self._attempt = self._reflection.salvage.attempt
        self._lock = threading.RLock()

    @property
    def contents(self) -> str:
        """One of "program", "reflection", "root signature", "debug information" and "no code"."""
        return self._container.contents

    @lazy
    def digest_status(self) -> str | None:
        """One of "valid", "unsigned", "bypass" and "wrong"; None for bare bitcode."""
        return DIGEST_STATUSES[int(analyse([self.data], "digest_status").tables["shaders"]["digest_status"][0])]

    @lazy
    def hashes(self) -> dict[str, str | None]:
        """The hashes that tools look shaders up by."""
        return {name: found for name, (found,) in lookup_hashes(analyse([self.data], "hashes")).items()}

    @lazy
    def debug_name(self) -> str | None:
        """The file name that the compiler gave this shader's PDB."""
        return self._parse("ILDN", parse_debug_name) or None

    @lazy
    def pdb(self) -> str | None:
        """The path of the PDB that matches this shader."""
        return str(self._reflection.pdb.origin) if self._reflection.pdb else None

    @lazy
    def features(self) -> tuple[str, ...] | None:
        """The optional hardware features that the compiler says the shader needs."""
        mask = self._parse("SFI0", parse_features)
        if mask is None and self._reflection.head:
            mask = feature_mask(self._reflection.head.flags)
        return None if mask is None else feature_names(mask)

    @lazy
    def stored_counters(self) -> Mapping[str, int] | None:
        """What the compiler wrote into STAT, which can be stale."""
        part, program = self._container.part("STAT"), self._container.program
        if part is None:
            return None
        if program.format == "dxbc" if program else not holds_bitcode(part):
            return self._attempt(parse_statistics, part)
        module = self._reflection.side_program("STAT")
        return self._attempt(lambda: module.stored_counters) if module else None

    @lazy
    def compiler(self) -> str | None:
        for container in filter(None, (self._container, self._reflection.pdb)):
            if (part := container.part("VERS")) and (version := self._attempt(parse_compiler_version, part)):
                return version
        if part := self._container.part("RDEF"):
            from dxilkit.reflection.rdef import parse_creator

            return self._attempt(parse_creator, part)
        head = self._reflection.head
        return self._attempt(lambda: head.compiler) if head else None

    @lazy
    def build(self) -> "BuildInfo | None":
        """The arguments, defines and sources, from a PDB or from embedded debug information."""
        for container in filter(None, (self._container, self._reflection.pdb)):
            if container.part("PDBI", "SRCI"):
                from dxilkit.container.build_info import read_build_info

                if build := self._attempt(read_build_info, container):
                    return build
        for program in filter(None, (*self._reflection.side_programs("ILDB"), self._reflection.head)):
            if self._attempt(program.module.data, "llvm.dbg.cu"):
                from dxilkit.reflection.embedded_build import read_embedded_build

                if build := self._attempt(read_embedded_build, program):
                    return build
        return None

    @lazy
    def root_signature(self) -> "RootSignature | None":
        part, head = self._container.part("RTS0"), self._reflection.head
        if part is None and head and (data := self._attempt(lambda: head.root_signature)):
            part = Part("RTS0", 0, data, self.origin)
        if part is None:
            return None
        from dxilkit.container.root_signature import parse_root_signature

        return self._attempt(parse_root_signature, part)

    @lazy
    def pipeline_state(self) -> "PipelineState | None":
        """The PSV0 part."""
        if not (part := self._container.part("PSV0")):
            return None
        from dxilkit.container.psv import parse_psv

        return self._attempt(parse_psv, part, self._container.program.stage if self._container.program else None)

    @lazy
    def runtime_data(self) -> "RuntimeData | None":
        """The RDAT part of a library."""
        return self._reflection.runtime_data

    @lazy
    def subobjects(self) -> "tuple[Subobject, ...]":
        """A ray tracing library's hit groups, root signatures and configurations."""
        if self.runtime_data:
            return self.runtime_data.subobjects
        head = self._reflection.head
        if not head or head.stage != "library":
            return ()
        from dxilkit.reflection.subobjects import read_subobjects

        return self._attempt(read_subobjects, head) or ()

    @lazy
    def _shader_hash(self) -> ShaderHash | None:
        return self._parse("HASH", parse_hash)

    def _parse(self, name: str, parse: Callable[[Part], _T]) -> _T | None:
        part = self._container.part(name)
        return self._attempt(parse, part) if part else None
