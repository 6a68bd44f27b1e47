"""What folding changed in a shader's needs: the analysis of the bytes written, against that of the original."""

from collections import Counter

from dxilkit.data.flags import FLAGS, feature_mask
from dxilkit.ir.module import Module
from dxilkit.native import NONE
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import Element
from dxilkit.reflection.records import Resource
from dxilkit.reflection.scope import Key
from dxilkit.rewrite.influence import Influence
from dxilkit.rewrite.targets import is_use, ports
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.draft import Draft


class Unused:
    """The resources and globals that the code named before it was folded, and no longer does."""

    def __init__(self, before: Analysis, after: Analysis) -> None:
        self.resources = named_resources(before) - named_resources(after)
        self.names = _idle_globals(after) - _idle_globals(before)
        self.ids: dict[Key, int] = {}  # the new id of each resource that is kept; a class's ids have no gaps
        counts = Counter[str]()
        for resource in before.program.resources:
            if resource not in self:
                self.ids[resource.class_, resource.id] = counts[resource.class_]
                counts[resource.class_] += 1
        is_idle = not self.resources and not self.names and all(old == new for (_, old), new in self.ids.items())
        self.final_analysis = after if is_idle else None  # which holds only if there is nothing to drop or renumber

    def new_id(self, resource: Resource) -> int:
        return self.ids.get((resource.class_, resource.id), resource.id)

    def __contains__(self, resource: Resource) -> bool:
        return (resource.class_, resource.id) in self.resources


class Changes:
    """A shader's analysis before and after an edit.

    The draft has lost what is `unused`. `held_flags` are the shader flags that something outside the code calls for.
    """

    def __init__(self, before: Analysis, draft: Draft, unused: Unused, held_flags: int) -> None:
        self.program, self.unused, self._held_flags = before.program, unused, held_flags
        self.before, self.after = before, unused.final_analysis or analysed(draft, before)
        self.influence = Influence(draft, self.after) if self.program.entry else None
        self.had_view_id, self.has_view_id = (bool(it.shader.flags & FLAGS["view_id"]) for it in (before, self.after))
        self._columns = _columns(before), _columns(self.after)

    def flags(self, stored: int, *, as_features: bool = False) -> int:
        return self.carry_over(stored, self.before.shader.flags, self.after.shader.flags, as_features=as_features)

    def carry_over(self, stored: int, before: int, after: int, *, as_features: bool) -> int:
        """Shader flags, or SFI0's features, without the flags that were lost and with those that were gained.

        The rules differ a little between versions of the validator, so only their difference is trusted.
        """
        lost, gained = before & ~after & ~self._held_flags, after & ~before
        if as_features:
            lost, gained = feature_mask(lost) | feature_mask(lost | FLAGS["native_low_precision"]), feature_mask(gained)
        return stored & ~lost | gained

    def lost_columns(self, signature: str, element: Element, how: str) -> int:
        """A mask of an element's columns, from its first, that are no longer "used", or "indexed" by a run-time row."""
        before, after = (masks[signature, element.id, how] for masks in self._columns)
        return before & ~after


def analysed(draft: Draft, original: Analysis) -> Analysis:
    """Write the draft, and analyse those bytes."""
    module = original.program.module
    return Analysis(DxilModule(Module(write_bitcode(draft), module.origin, module.part, bodies=False)))


def validator_of(program: DxilModule) -> tuple[int, int]:
    """The validator whose rules a module follows. One that is meant for none says 0.0, and follows the newest."""
    return (2, 0) if program.validator_version == (0, 0) else program.validator_version or (1, 0)


def named_resources(analysis: Analysis) -> set[Key]:
    named = (analysis.program.resources[it.resource] for it in analysis.mentions if it.resource != NONE)
    return {(resource.class_, resource.id) for resource in named}


def _idle_globals(analysis: Analysis) -> set[str | None]:
    """The names of the globals that no code uses."""
    module = analysis.program.module
    idle = set(range(module.tables.module_values)) - {mention.value for mention in analysis.mentions}
    return {None, *map(module.value_name, idle)}


def _columns(analysis: Analysis) -> Counter[tuple[str, int, str]]:
    found = Counter[tuple[str, int, str]]()
    for port in ports(analysis.shader):
        if is_use(port, analysis.program.stage):
            found[port.signature, port.element.id, "used"] |= 1 << port.column
            found[port.signature, port.element.id, "indexed"] |= (port.row is None) << port.column
    return found
