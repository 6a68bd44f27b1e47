"""The way in: what a module, a function or an entry point uses."""

from functools import cached_property
from typing import Any

from dxilkit.analysis.access import Accesses
from dxilkit.analysis.flow import Flow
from dxilkit.analysis.handles import Handles
from dxilkit.analysis.instructions import Code, Scope
from dxilkit.analysis.results import HeapResource, Key, ResourceUse, SignatureUse
from dxilkit.analysis.signatures import SignatureAccess, signature_accesses, signature_details, signature_use
from dxilkit.analysis.usage import usage
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import Entry
from dxilkit.usage import Usage


class Use:
    """What some functions use. Each answer is worked out when it is first asked for."""

    def __init__(self, flow: Flow, bodies: frozenset[int], library_entry: Entry | None) -> None:
        self.scope, self.handles = Scope(flow.code, bodies), Handles(flow, bodies)
        self._program, self._library_entry = flow.program, library_entry

    @cached_property
    def usage(self) -> Usage:
        return usage(self.scope, self._program)

    @cached_property
    def resources(self) -> dict[Key, ResourceUse]:
        """The bound resources that the code touches."""
        return self._accesses.bound()

    @cached_property
    def access(self) -> dict[Key, tuple[str, ...]]:
        """The `access` of each of `resources`, without the cost of their byte ranges."""
        return self._accesses.bound_access()

    @cached_property
    def heap(self) -> tuple[HeapResource, ...]:
        return self._accesses.heap()

    @cached_property
    def signatures(self) -> SignatureUse:
        return signature_use(self.scope, self._entry)

    @cached_property
    def signature_details(self) -> dict[str, Any] | None:
        return signature_details(self.signatures, self._entry) if self._entry else None

    @cached_property
    def signature_accesses(self) -> list[SignatureAccess]:
        return signature_accesses(self.scope, self._entry) if self._entry else []

    @property
    def _entry(self) -> Entry | None:
        return self._library_entry or self._program.entry

    @cached_property
    def _accesses(self) -> Accesses:
        return Accesses(self.scope, self.handles)


class Analysis:
    """The analysis of a program whose module has its bodies."""

    def __init__(self, program: DxilModule) -> None:
        self.program, self._code = program, Code(program.module)
        self._flow = Flow(self._code, program)
        self._uses: dict[tuple[frozenset[int], int], Use] = {}

    @cached_property
    def shader(self) -> Use:
        """The use of every function in the module."""
        return self._use(frozenset(self._code.bodies.values()), None)

    @property
    def handles(self) -> Handles:
        return self.shader.handles

    def function(self, value: int) -> Use:
        """The use of the function at this row of the module's values, with all that it calls."""
        return self._use(self._called_from([value]), None)

    def entry(self, entry: Entry) -> Use:
        """The use of an entry point, with its patch constant function and all that they call."""
        roots = [function.row for function in (entry.function, entry.patch_constant_function) if function]
        return self._use(self._called_from(roots), None if entry is self.program.entry else entry)

    def _called_from(self, functions: list[int]) -> frozenset[int]:
        bodies = self._code.bodies
        return self._code.reachable(bodies[value] for value in functions if value in bodies)

    def _use(self, bodies: frozenset[int], entry: Entry | None) -> Use:
        key = (bodies, id(entry))
        if key not in self._uses:
            self._uses[key] = Use(self._flow, bodies, entry)
        return self._uses[key]
