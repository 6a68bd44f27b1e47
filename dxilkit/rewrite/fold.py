"""Folds what is known of a shader's textures into its container."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dxilkit.container.container import Container
from dxilkit.container.root_signature import parse_root_signature
from dxilkit.counters import COUNTER_NAMES, Counters
from dxilkit.counts import profile
from dxilkit.errors import Origin, UnsupportedError, UsageError
from dxilkit.reflection.records import Resource
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite import declarations, rebuild
from dxilkit.rewrite.changes import Changes
from dxilkit.rewrite.facts import Size
from dxilkit.rewrite.handles import Handles
from dxilkit.rewrite.inventory import Inventory
from dxilkit.rewrite.specialisation import Original, Specialised, specialise
from dxilkit.rewrite.texture_names import Knowledge, Texture, checked_knowledge
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft

_BORDER = 4  # an address mode
_ALLOWS_ADDITIONS = 4  # a flag of a state object


class Folded(NamedTuple):
    data: bytes  # the new container, signed
    before: Counters
    after: Counters
    removed: tuple[str, ...]  # the resources that the shader no longer binds
    notes: tuple[str, ...]  # what was assumed, left as it was, or dropped

    def __repr__(self) -> str:
        return f"<Folded from {self.before.insts} to {self.after.insts} instructions>"


def fold(
    reflection: Reflection,
    *,
    sizes: Mapping[str, str | Size] | None = None,
    colors: Mapping[str, str | Sequence[float]] | None = None,
) -> Folded:
    """Specialise a container. If there is nothing to fold, the result is the same shader, written again and signed."""
    container, origin = reflection.container, reflection.container.origin
    if not sizes and not colors and reflection.code:
        same = counters_of(container.data, origin)
        return Folded(rebuild.rewritten(container), same, same, (), ("no size or colour was given",))
    source, before = read_source(reflection), counters_of(container.data, origin)
    try:
        known = checked_knowledge(source.resources, sizes or {}, colors or {})
    except UsageError as error:  # a warning may say why a name is missing
        raise UsageError("; ".join([f"{origin}: {error}", *reflection.warnings])) from None
    result = specialise(source, known)
    notes = [*reflection.warnings, *result.notes, *_unused_facts(known, result)]
    if not result.substituter.folded_sizes and not result.substituter.folded_colours:
        return Folded(rebuild.rewritten(container), before, before, (), tuple(notes))

    changes = _changes(source, result, reflection)
    declarations.renumber_handles(result.draft, changes.ids)
    declarations.update_declarations(result.draft, source.program, changes)
    code = write_bitcode(result.draft)
    after = counters_of(code, origin)
    if "dx.counters" in result.draft.named_metadata:
        declarations.update_counters(result.draft, after)
        code = write_bitcode(result.draft)
    if result.substituter.folded_colours:
        notes.append("assumed that no sampler reaches a border colour, and that one-colour textures are fully resident")
    if dropped := _debug_information(container, source):
        notes.append(f"dropped debug information that would be stale: {', '.join(dropped)}")
    removed = tuple(str(Texture(resource, None)) for resource in changes.removed)
    return Folded(rebuild.rebuilt(container, code, after, changes), before, after, removed, tuple(notes))


def read_source(reflection: Reflection) -> Original:
    container = reflection.container
    if not container.part("DXIL") or not reflection.code:
        is_legacy = container.program and container.program.format == "dxbc"
        found = "shader model 4 or 5" if is_legacy else "bare bitcode" if container.bare else "a container without one"
        raise UnsupportedError(
            f"folding needs a container with a DXIL part, and this is {found}", str(container.origin)
        )
    return Original(reflection.code, reflection.bindings, set(_bordered_samplers(container, reflection.bindings)))


def counters_of(data: bytes, origin: Origin) -> Counters:
    counted = profile(data, origin)
    return counted.counters if counted else Counters([0] * len(COUNTER_NAMES))


def _bordered_samplers(container: Container, resources: Sequence[Resource]) -> Iterator[Resource]:
    part = container.part("RTS0")
    static = parse_root_signature(part).samplers if part else ()
    places = {(it.space, it.register) for it in static if _BORDER in (it.address_u, it.address_v, it.address_w)}
    # A static sampler cannot be an element of an array.
    return (it for it in resources if it.class_ == "sampler" and (it.space, it.register) in places)


def _changes(source: Original, result: Specialised, reflection: Reflection) -> Changes:
    original = load_draft(source.program.module)
    before = Inventory(original, Handles(original, source.resources), source.program)
    after = Inventory(result.draft, result.handles, source.program)
    subobjects = reflection.runtime_data.subobjects if reflection.runtime_data else ()
    # Before 1.8, these subobjects gave the module and every function the flag.
    is_held = after.rules.validator < (1, 8) and any(
        item.kind == "RaytracingPipelineConfig1"
        or (item.kind == "StateObjectConfig" and (item.flags or 0) & _ALLOWS_ADDITIONS)
        for item in subobjects
    )
    return Changes(source.program, before, after, ["raytracing_1_1"] if is_held else [])


def _unused_facts(known: Knowledge, result: Specialised) -> Iterator[str]:
    folded = result.substituter
    for given, done, what in (
        (known.sizes, folded.folded_sizes, "size"),
        (known.colours, folded.folded_colours, "colour"),
    ):
        covered = done | {texture._replace(element=None) for texture in done}
        yield from (f"{texture}: its {what} folds nothing" for texture in given if texture not in covered)


def _debug_information(container: Container, source: Original) -> list[str]:
    inline = ["the module's own"] if "llvm.dbg.cu" in source.program.module.named_metadata else []
    return [part.name for part in container.parts if rebuild.is_debug_information(part)] + inline
