"""Folds known textures into a module's code, and then all that follows from them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dxilkit import limits
from dxilkit.ir.attributes import Attribute
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import Entry, bare_name
from dxilkit.reflection.records import Resource
from dxilkit.rewrite import control_flow
from dxilkit.rewrite.algebra import Algebra
from dxilkit.rewrite.handles import Handles
from dxilkit.rewrite.immediates import hide_refused_constants
from dxilkit.rewrite.liveness import remove_dead_code
from dxilkit.rewrite.ports import port_of
from dxilkit.rewrite.propagation import propagate
from dxilkit.rewrite.texture_names import Knowledge
from dxilkit.rewrite.textures import Substituter
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Metadata

_NO_REFACTORING = 1 << 1
_FLUSHES = Attribute("fp32-denorm-mode", "ftz")
_DEBUG_METADATA = ("llvm.dbg.", "dx.source.", "dx.dbg.", "llvm.module.flags")


class Original(NamedTuple):
    """A shader to specialise. `resources` are the program's, with their names."""

    program: DxilModule
    resources: Sequence[Resource]
    bordered: Collection[Resource]  # the samplers that are known to use a border colour


class Specialised(NamedTuple):
    draft: Draft
    handles: Handles
    substituter: Substituter
    notes: list[str]


def specialise(source: Original, known: Knowledge) -> Specialised:
    """Only the functions that use a named texture are changed."""
    result, spoiled = _attempt(source, known, {})
    if spoiled:
        result, _ = _attempt(source, known, spoiled)
        result.notes.extend(f"{bare_name(name or '')}: left its branches: {why}" for name, why in spoiled.items())
    return result


def entries_by_function(program: DxilModule) -> dict[str | None, Entry]:
    """The entry point of each function that has signatures, by the function's name."""
    pairs = (
        (function, entry) for entry in program.entries for function in (entry.function, entry.patch_constant_function)
    )
    return {program.module.value_name(function): entry for function, entry in pairs if function is not None}


def _attempt(
    source: Original, known: Knowledge, keep_branches: Collection[str | None]
) -> tuple[Specialised, dict[str | None, str]]:
    """Also gives the functions that losing branches made invalid, each with the reason."""
    program = source.program
    draft = load_draft(program.module)
    _strip_debug_information(draft)
    handles = Handles(draft, source.resources)
    substituter = Substituter(draft, handles, known, source.bordered)
    flushes = any(_FLUSHES in function.attributes.function for function in program.module.definitions)
    algebra, entries = Algebra(draft, bool(program.flags & _NO_REFACTORING), flushes), entries_by_function(program)
    spoiled = {}
    for function in filter(substituter.concerns, draft.definitions):
        entry = entries.get(function.name)
        ended, required = _always_can_end(function), _required_stores(function, entry)
        _fold(function, substituter, algebra, function.name not in keep_branches)
        hide_refused_constants(draft, function, handles, entry)
        if ended and not _always_can_end(function):
            spoiled[function.name] = "with these values a loop never ends, which Direct3D refuses"
        elif required != _required_stores(function, entry):
            spoiled[function.name] = "with these values a system value is never written, which Direct3D refuses"
    return Specialised(draft, handles, substituter, list(substituter.left_alone())), spoiled


def _fold(function: Function, substituter: Substituter, algebra: Algebra, fold_branches: bool) -> None:
    size = None
    for _ in range(limits.MAX_FOLD_ROUNDS):
        substituted = substituter.substitute(function)
        propagate(function, algebra, fold_branches=fold_branches)
        remove_dead_code(algebra.draft, function)
        control_flow.flatten_empty_branches(function)
        control_flow.merge_blocks(function)
        last_size, size = size, sum(len(block.instructions) for block in function.blocks)
        if size == last_size and not substituted:
            break


def _always_can_end(function: Function) -> bool:
    return len(control_flow.joins(function)) == len(function.blocks)


def _required_stores(function: Function, entry: Entry | None) -> set[tuple[str, int, int]]:
    ports = filter(None, (port_of(call, entry) for call in function.instructions())) if entry else ()
    stores = (port for port in ports if port.is_store and port.element.kind not in ("Arbitrary", "Target"))
    return {(port.signature, port.element.id, port.column) for port in stores}


def _strip_debug_information(draft: Draft) -> None:
    named = draft.named_metadata
    draft.named_metadata = {name: nodes for name, nodes in named.items() if not name.startswith(_DEBUG_METADATA)}
    for function in draft.definitions:
        for block in function.blocks:
            block.instructions = [item for item in block.instructions if not _is_debug_call(item)]
            for instruction in block.instructions:
                instruction.location = None


def _is_debug_call(instruction: Instruction) -> bool:
    return instruction.opcode == "call" and any(isinstance(operand, Metadata) for operand in instruction.operands)
