"""Folds what is known of a shader's textures into its container."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dxilkit.counters import Counters
from dxilkit.counts import profile
from dxilkit.data.flags import FLAGS
from dxilkit.errors import UsageError
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite import declarations, rebuild
from dxilkit.rewrite.changes import Changes, Unused, analysed, validator_of
from dxilkit.rewrite.facts import Size, Texture, checked_knowledge
from dxilkit.rewrite.specialisation import Original, specialise
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.draft import Draft, collector_paused

_ALLOWS_ADDITIONS = 4  # a flag of a state object


class Folded(NamedTuple):
    data: bytes  # the new container, signed
    before: Counters
    after: Counters
    removed: tuple[str, ...]  # the resources that the shader no longer binds
    notes: tuple[str, ...]  # what was assumed, left as it was, or dropped

    def __repr__(self) -> str:
        return f"<Folded from {self.before.insts} to {self.after.insts} instructions>"


@collector_paused()
def fold(
    reflection: Reflection,
    *,
    sizes: Mapping[str, str | Size] | None = None,
    colors: Mapping[str, str | Sequence[float]] | None = None,
) -> Folded:
    """Specialise a container. If there is nothing to fold, the result is the same shader, written again and signed."""
    container = reflection.container
    if not sizes and not colors and reflection.code and (counted := profile(container.data, container.origin)):
        same = counted.counters
        return Folded(rebuild.rewritten(container), same, same, (), ("no size or colour was given",))
    source = Original(reflection)
    try:
        known = checked_knowledge(source.resources, {"size": sizes or {}, "colour": colors or {}})
    except UsageError as error:  # a warning may say why a name is missing
        raise UsageError("; ".join([f"{container.origin}: {error}", *reflection.salvage.warnings])) from None
    before, (result, notes) = source.analysis, specialise(source, known)
    notes = [*reflection.salvage.warnings, *notes, *result.idle_facts()]
    if not result.folded:
        return Folded(rebuild.rewritten(container), before.counters, before.counters, (), tuple(notes))

    if any(fact == "colour" for fact, _ in result.folded):
        notes.append("assumed that no sampler reaches a border colour, and that one-colour textures are fully resident")
    folded = finish(reflection, before, result.draft)
    return folded._replace(notes=(*notes, *folded.notes))


def finish(reflection: Reflection, before: Analysis, draft: Draft) -> Folded:
    """The container for a draft that has lost code and its debug information."""
    container = reflection.container
    # The flags and counters depend on the declarations that are left, so those go first.
    unused = Unused(before, analysed(draft, before))
    declarations.drop_unused(draft, before.program, unused)
    changes = Changes(before, draft, unused, _held_flags(reflection, before.program))
    declarations.describe_code(draft, before.program, changes)
    data = rebuild.rebuilt(container, write_bitcode(draft), changes)

    dropped = [part.name for part in container.parts if rebuild.is_debug_information(part)]
    dropped += ["the module's own"] if "llvm.dbg.cu" in before.program.module.named_metadata else []
    notes = (f"dropped debug information that would be stale: {', '.join(dropped)}",) if dropped else ()
    removed = tuple(str(Texture(it, None)) for it in reflection.bindings if it in unused)
    return Folded(data, before.counters, changes.after.counters, removed, notes)


def _held_flags(reflection: Reflection, program: DxilModule) -> int:
    """The flag that some subobjects gave the module and every function before validator 1.8, or 0."""
    subobjects = reflection.runtime_data.subobjects if reflection.runtime_data else ()
    is_held = validator_of(program) < (1, 8) and any(
        item.kind == "RaytracingPipelineConfig1"
        or (item.kind == "StateObjectConfig" and (item.flags or 0) & _ALLOWS_ADDITIONS)
        for item in subobjects
    )
    return FLAGS["raytracing_1_1"] if is_held else 0
