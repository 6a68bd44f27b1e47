"""Builds the container around a module that has been written anew."""

import hashlib
from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any

from dxilkit.container.container import Container, build_container
from dxilkit.container.features import build_features, parse_features
from dxilkit.container.identity import ShaderHash, build_hash
from dxilkit.container.part import Part
from dxilkit.container.pdb import is_pdb
from dxilkit.container.program import Program, holds_bitcode, parse_program, rebuild_program
from dxilkit.container.psv import PipelineState, parse_psv, rebuild_psv, with_tables
from dxilkit.container.signatures import parse_signature, rebuild_signature, signature_part
from dxilkit.ir.module import Module
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import SIGNATURES, is_input
from dxilkit.rewrite import declarations
from dxilkit.rewrite.changes import Changes
from dxilkit.rewrite.runtime_data import rebuild_runtime_data
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft

# The debug module, the PDB's name, the sources and the build's arguments.
_DEBUG_PARTS = ("ILDB", "ILDN", "SRCI", "PDBI")
_MODULE_PARTS = ("DXIL", "ILDB", "STAT")


def rewritten(container: Container) -> bytes:
    """The same shader, with every module read and written again."""
    if container.bare and (program := container.program):
        code = _written_again(program)
        return code if program.major is None else rebuild_program(Part("", 0, container.data, container.origin), code)
    modules = (part for part in container.parts if part.name in _MODULE_PARTS and holds_bitcode(part))
    return assembled(container, {part: rebuild_program(part, _written_again(parse_program(part))) for part in modules})


def rebuilt(container: Container, code: bytes, changes: Changes) -> bytes:
    """The container for edited code, with each part that depends on the code brought up to date."""
    new: dict[Part, bytes | None] = {}
    signatures = {signature_part(container, name): name for name in SIGNATURES}
    for part in container.parts:
        if is_debug_information(part):
            new[part] = None
        elif part.name == "DXIL":
            new[part] = rebuild_program(part, code)
        elif part.name == "STAT":  # a converter may have kept FXC's figures, which are stale now
            new[part] = _statistics(part, changes) if holds_bitcode(part) else None
        elif part.name == "SFI0":
            new[part] = build_features(changes.flags(parse_features(part), as_features=True))
        elif part.name == "PSV0":
            new[part] = rebuild_psv(part, _pipeline_state(parse_psv(part, changes.program.stage), changes))
        elif part.name == "RDAT":
            new[part] = rebuild_runtime_data(part, changes)
        elif part in signatures:
            new[part] = _signature(part, signatures[part], changes)
    return assembled(container, new)


def is_debug_information(part: Part) -> bool:
    return part.name in _DEBUG_PARTS or (part.name == "PRIV" and is_pdb(part.data))


def assembled(container: Container, new: Mapping[Part, bytes | None]) -> bytes:
    """Replace or drop these parts, renew the shader's hash, and sign."""
    parts = [(part.name, data) for part in container.parts if (data := new.get(part, part.data)) is not None]
    if program := dict(reversed(parts)).get("DXIL"):
        digest = hashlib.md5(parse_program(Part("DXIL", 0, program)).code, usedforsecurity=False).digest()
        parts = [(name, build_hash(ShaderHash(digest, False)) if name == "HASH" else data) for name, data in parts]
    return build_container(parts)


def _written_again(program: Program) -> bytes:
    return write_bitcode(load_draft(_module_of(program)))


def stored_module(part: Part) -> DxilModule:
    return DxilModule(_module_of(parse_program(part)))


def _module_of(program: Program) -> Module:
    return Module(program.code, program.origin, program.part)


def _statistics(part: Part, changes: Changes) -> bytes:
    program = stored_module(part)
    draft = load_draft(program.module)
    declarations.update_variable_use(draft, program, changes)
    declarations.drop_unused(draft, program, changes.unused)
    declarations.describe_code(draft, program, changes)
    return rebuild_program(part, write_bitcode(draft))


def _pipeline_state(state: PipelineState, changes: Changes) -> PipelineState:
    declared = changes.program.resources
    removed = {(it.class_, it.space, it.register) for it in declared if it in changes.unused}
    kept = tuple(row for row in state.resources if (row.resource_class, row.space, row.lower) not in removed)
    uses_view_id = state.uses_view_id and (changes.has_view_id or not changes.had_view_id)
    freed = changes.before.shader.usage.groupshared_bytes - changes.after.shader.usage.groupshared_bytes
    if state.groupshared_bytes:
        state = state._replace(groupshared_bytes=max(0, state.groupshared_bytes - freed))
    if state.info.groupshared_bytes:
        state = state._replace(info=state.info._replace(groupshared_bytes=max(0, state.info.groupshared_bytes - freed)))
    elements: dict[str, Any] = {}
    for name in SIGNATURES:
        lost = [changes.lost_columns(name, element, "indexed") for element in getattr(changes.program.entry, name, ())]
        rows = zip(getattr(state, name), chain(lost, repeat(0)), strict=False)
        elements[name] = tuple(row._replace(dynamic_mask=row.dynamic_mask & ~mask) for row, mask in rows)
    state = state._replace(resources=kept, uses_view_id=uses_view_id, **elements)
    return with_tables(state, changes.influence.narrow) if changes.influence else state


def _signature(part: Part, name: str, changes: Changes) -> bytes:
    """A signature part with new masks: an input's has the components read, and an output's those never written."""
    is_read = is_input(name, changes.program.stage)
    lost = {}
    for element in getattr(changes.program.entry, name, ()):
        if element.usage_mask:
            mask = changes.lost_columns(name, element, "used") << max(0, element.start_column)
            lost.update({(element.semantic.lower(), index, element.stream): mask for index in element.indices})
    rows = []
    for row in parse_signature(part):
        mask = lost.get((row.semantic.lower(), row.index, row.stream), 0)
        rows.append(row._replace(rw_mask=row.rw_mask & ~mask if is_read else row.rw_mask | mask))
    return rebuild_signature(part, tuple(rows))
