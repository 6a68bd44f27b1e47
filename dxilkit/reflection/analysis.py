"""What a module's code does and needs, for the whole module or for one function, from the native passes."""

from typing import Any

from dxilkit.counters import Counters
from dxilkit.ir.cached import cached
from dxilkit.native import Batch, Wish, analyse
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.scope import Scope


class Analysis:
    """A run of the passes. Damaged code raises at once; code that a pass refuses raises when a scope is asked for."""

    def __init__(self, program: DxilModule) -> None:
        self.program = program
        self.batch = self._run()

    @cached
    def shader(self) -> Scope:
        """What all the module's functions use together."""
        return self._scope(self.batch, 0)

    def function(self, value: int) -> Scope:
        """What the function at this row of the values uses, with its patch constant function and all that they call."""
        return self._scope(self._by_function, 1 + self.bodies[value])

    @cached
    def bodies(self) -> dict[int, int]:
        """The row in the table `functions` of each definition, by its value."""
        return {value: body for body, value in enumerate(self.batch.tables["functions"]["value"].tolist())}

    @cached
    def counters(self) -> Counters:
        return Counters(self.batch.tables["shaders"]["counters"][0])

    @cached
    def mentions(self) -> list[Any]:
        """The globals and resources that each function's code names."""
        module = self.program.module
        self.batch.require(module.origin, module.part, "target", "resources", "entries", "code")
        return self.batch.rows("mentions")

    @cached
    def _by_function(self) -> Batch:
        return self._run("functions")

    def _run(self, *more: Wish) -> Batch:
        module = self.program.module
        batch = analyse([module.bitcode], "as_bitcode", "ranges", "signatures", "requirements", *more)
        batch.require(module.origin, module.part, "decoding")
        return batch

    def _scope(self, batch: Batch, number: int) -> Scope:
        if number >= len(batch.tables["scopes"]):
            batch.require(self.program.module.origin, self.program.module.part, "target", "code")
        return Scope(self.program, batch, number)
