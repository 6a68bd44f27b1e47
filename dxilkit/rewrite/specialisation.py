"""Folds known textures into a module's code, and then all that follows from them."""

from collections.abc import Collection

from dxilkit import limits
from dxilkit.container.root_signature import parse_root_signature
from dxilkit.data.flags import FLAGS
from dxilkit.errors import UnsupportedError
from dxilkit.ir.attributes import Attribute
from dxilkit.native import NONE
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import bare_name
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite import control_flow
from dxilkit.rewrite.algebra import Algebra
from dxilkit.rewrite.facts import Knowledge
from dxilkit.rewrite.immediates import hide_refused_constants
from dxilkit.rewrite.liveness import remove_dead_code
from dxilkit.rewrite.propagation import propagate
from dxilkit.rewrite.targets import Targets
from dxilkit.rewrite.textures import Substituter
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import Draft, Function, Instruction, Metadata

_BORDER = 4  # an address mode
_FLUSHES = Attribute("fp32-denorm-mode", "ftz")
_DEBUG_METADATA = ("llvm.dbg.", "dx.source.", "dx.dbg.", "llvm.module.flags")


class Original:
    """A shader to specialise. `resources` have their names, and `bordered` are samplers with a border colour."""

    def __init__(self, reflection: Reflection) -> None:
        container = reflection.container
        if not container.part("DXIL") or not reflection.code:
            found = "bare bitcode" if container.bare else "a container without one"
            found = "shader model 4 or 5" if container.program and container.program.format == "dxbc" else found
            reason = f"folding needs a container with a DXIL part, and this is {found}"
            raise UnsupportedError(reason, str(container.origin))
        self.analysis, self.resources = Analysis(reflection.code), reflection.bindings
        static = parse_root_signature(part).samplers if (part := container.part("RTS0")) else ()
        places = {(it.space, it.register) for it in static if _BORDER in (it.address_u, it.address_v, it.address_w)}
        # A static sampler cannot be an element of an array.
        self.bordered = {it for it in self.resources if it.class_ == "sampler" and (it.space, it.register) in places}

    def load(self) -> tuple[Draft, Targets]:
        draft = load_draft(self.analysis.program.module)
        return draft, Targets(draft, self.analysis, self.resources)


def specialise(
    source: Original, known: Knowledge, keep_branches: Collection[str | None] = ()
) -> tuple[Substituter, list[str]]:
    """Fold the functions that use a named texture. Gives the substituter, which has the draft, and notes.

    A function that would be invalid without its branches is folded again, keeping them.
    """
    program, (draft, targets) = source.analysis.program, source.load()
    strip_debug_information(draft)
    substituter = Substituter(draft, targets, known, source.bordered)
    flushes = any(_FLUSHES in function.attributes.function for function in program.module.definitions)
    algebra = Algebra(draft, bool(program.flags & FLAGS["no_refactoring"]), flushes)
    spoiled = {}
    for function, row in zip(draft.definitions, source.analysis.batch.rows("functions"), strict=True):
        if not substituter.concerns(function):
            continue
        ended, required = _always_can_end(function), _required_stores(function, targets)
        _fold(function, substituter, algebra, function.name not in keep_branches)
        entry = None if row.entry == NONE else program.entry_records[row.entry]
        hide_refused_constants(draft, function, targets, entry)
        if ended and not _always_can_end(function):
            spoiled[function.name] = "with these values a loop never ends, which Direct3D refuses"
        elif required != _required_stores(function, targets):
            spoiled[function.name] = "with these values a system value is never written, which Direct3D refuses"
    if keep_branches or not spoiled:
        return substituter, list(substituter.left_alone())
    substituter, notes = specialise(source, known, spoiled)
    return substituter, notes + [f"{bare_name(name or '')}: left its branches: {why}" for name, why in spoiled.items()]


def _fold(function: Function, substituter: Substituter, algebra: Algebra, fold_branches: bool) -> None:
    size = None
    for _ in range(limits.MAX_FOLD_ROUNDS):
        substituted = substituter.substitute(function)
        if propagate(function, algebra, fold_branches=fold_branches) or substituted or size is None:
            remove_dead_code(algebra.draft, function)
        control_flow.flatten_empty_branches(function)
        control_flow.merge_blocks(function)
        last_size, size = size, sum(len(block.instructions) for block in function.blocks)
        if size == last_size and not substituted:
            break


def _always_can_end(function: Function) -> bool:
    return len(control_flow.joins(function)) == len(function.blocks)


def _required_stores(function: Function, targets: Targets) -> set[tuple[str, int, int]]:
    ports = filter(None, map(targets.ports.get, function.instructions()))
    stores = (port for port in ports if port.is_store and port.element.kind not in ("Arbitrary", "Target"))
    return {(port.signature, port.element.id, port.column) for port in stores}


def strip_debug_information(draft: Draft) -> None:
    named = draft.named_metadata
    draft.named_metadata = {name: nodes for name, nodes in named.items() if not name.startswith(_DEBUG_METADATA)}
    for function in draft.definitions:
        for block in function.blocks:
            block.instructions = [item for item in block.instructions if not _is_debug_call(item)]
            for instruction in block.instructions:
                instruction.location = None


def _is_debug_call(instruction: Instruction) -> bool:
    return instruction.opcode == "call" and any(isinstance(operand, Metadata) for operand in instruction.operands)
