"""Gives a stage new signatures: its loads and stores go to the new places, and every part describes those."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from dxilkit.container.container import Container
from dxilkit.container.enums import number_in
from dxilkit.container.part import Part
from dxilkit.container.program import holds_bitcode, rebuild_program
from dxilkit.container.psv import PipelineState, PsvElement, parse_psv, rebuild_psv, with_tables
from dxilkit.container.signatures import SignatureElement, build_signature, parse_signature, signature_part
from dxilkit.counters import Counters
from dxilkit.data.flags import FLAGS
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import INTERPOLATIONS, Element, is_input
from dxilkit.rewrite import declarations
from dxilkit.rewrite.allocation import Layout, Slot, components_spanned, elements_of, names_of, registers_spanned
from dxilkit.rewrite.changes import analysed, validator_of
from dxilkit.rewrite.influence import COMPONENTS
from dxilkit.rewrite.rebuild import assembled, stored_module
from dxilkit.rewrite.targets import Port, is_use, ports, ports_by_instruction
from dxilkit.rewrite.writer.bitcode import write_bitcode
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import Draft, Instruction, collector_paused

_Rows: TypeAlias = list[SignatureElement]  # of one element, as a signature part has them


@collector_paused()
def lowered(
    container: Container, analysis: Analysis, layout: Layout, earlier: Container | None
) -> tuple[bytes, Counters]:
    """A stage's container with the signatures of `layout`, and its counters.

    The container has no debug information. Inputs that it did not declare are the `earlier` stage's outputs.
    """
    moves, program, new = _Moves(analysis, layout), analysis.program, dict[Part, bytes | None]()
    rows = {which: list(_stored_rows(moves, which, container, earlier)) for which in layout}
    for which in layout:
        if part := signature_part(container, which):
            new[part] = _signature(part.name, rows[which], program)
    draft = load_draft(program.module)
    has_grown = moves.lower_code(draft)
    counters = analysed(draft, analysis).counters if has_grown else analysis.counters
    for part in container.parts:
        if part.name == "DXIL":
            new[part] = rebuild_program(part, moves.declared_in(draft, program, counters))
        elif part.name == "STAT" and holds_bitcode(part):
            copy = stored_module(part)
            new[part] = rebuild_program(part, moves.declared_in(load_draft(copy.module), copy, counters))
        elif part.name == "PSV0":
            new[part] = rebuild_psv(part, _pipeline_state(parse_psv(part, program.stage), moves, rows))
    return assembled(container, new), counters


class _Moves:
    """Where each signature component goes. `elements` are in the order of their places, with new ids and masks."""

    def __init__(self, analysis: Analysis, layout: Layout) -> None:
        self.analysis, self.elements = analysis, dict[str, list[Element]]()
        self._places: dict[tuple[object, ...], tuple[int, int, int]] = {}
        for which, slots in layout.items():
            ordered = sorted(slots, key=_order)
            self.elements[which] = [slot.element._replace(id=at) for at, slot in enumerate(ordered)]
            for at, (element, kept) in enumerate(ordered):
                self._places |= {(which, *name): (at, row, kept) for row, name in enumerate(names_of(element))}
        self._mark_use()

    def find(self, which: str, element: Element, row: int, column: int) -> tuple[Element, int, int] | None:
        at, new_row, kept = self._places.get((which, *names_of(element)[row]), (0, 0, 0))
        if kept >> column & 1:
            return self.elements[which][at], new_row, (kept & (1 << column) - 1).bit_count()
        return None

    def target(self, port: Port) -> tuple[Element, int, int] | None:
        """The new element, row and column of a load or store, or None in a signature that stays as it is.

        A row that is chosen at run time counts from the row given.
        """
        return self.find(port.signature, port.element, port.row or 0, port.column)

    def _mark_use(self) -> None:
        program = self.analysis.program
        has_masks = validator_of(program) >= (1, 5)
        for port in ports(self.analysis.shader):
            if target := self.target(port):
                element, _, column = target
                self.elements[port.signature][element.id] = element._replace(
                    usage_mask=(element.usage_mask or 0) | (has_masks and is_use(port, program.stage)) << column,
                    dynamic_mask=element.dynamic_mask | (port.row is None) << column,
                )

    def lower_code(self, draft: Draft) -> bool:
        """Point the loads and stores at their new places, and say whether that took new instructions.

        It does for an array that moves inside a larger one.
        """
        found, has_grown = ports_by_instruction(draft, self.analysis), False
        for block in (block for function in draft.definitions for block in function.blocks):
            calls, block.instructions = block.instructions, []
            for call in calls:
                if (port := found.get(call)) and (target := self.target(port)):
                    (element, first, column), row = target, call.operands[2]
                    if port.row is not None:
                        row = draft.scalar(row.type, first)
                    elif first:
                        row = Instruction("add", row.type, [row, draft.scalar(row.type, first)])
                        block.instructions.append(row)
                        has_grown = True
                    call.operands[1:4] = draft.integer(element.id), row, draft.scalar(call.operands[3].type, column)
                block.instructions.append(call)
        return has_grown

    def declared_in(self, draft: Draft, program: DxilModule, counters: Counters) -> bytes:
        """The bitcode of the draft, with the new signatures in its metadata."""
        if not program.entry:  # the copy in STAT may be damaged, or another shader's
            raise program.module.error("it has no entry point")
        declarations.declare_signatures(draft, self.elements)
        sizes = {(which, 0): components_spanned(elements) for which, elements in self.elements.items()}
        declarations.edit_view_id_state(draft, program, self.move_table, sizes, bool(program.flags & FLAGS["view_id"]))
        declarations.store_counters(draft, counters)
        return write_bitcode(draft)

    def move_table(self, source: str, signature: str, stream: int, masks: Sequence[int]) -> list[int]:
        """A `TableEdit` that moves each source and target to its new component."""
        moved, targets = [0] * COMPONENTS, self._components(signature, stream)
        for old, new in self._components(source, 0).items():
            for old_bit, new_bit in targets.items() if old < len(masks) else ():
                moved[new] |= (masks[old] >> old_bit & 1) << new_bit
        return moved

    def _components(self, which: str, stream: int) -> dict[int, int]:
        """The new number of each old component that is kept."""
        if which not in self.elements or stream:
            return {number: number for number in range(COMPONENTS)}
        return {
            element.component(row, column): Element.component(*target)
            for element in elements_of(self.analysis, which)
            if element.start_row >= 0 and not element.stream
            for row in range(element.rows)
            for column in range(element.columns)
            if (target := self.find(which, element, row, column))
        }


def _order(slot: Slot) -> tuple[int, ...]:
    element = slot.element
    return element.stream, element.start_row < 0, element.start_row, element.start_column


def _stored_rows(moves: _Moves, which: str, container: Container, earlier: Container | None) -> Iterator[_Rows]:
    """Each element's rows for a signature part, whose types and system values are as they were stored."""
    program = moves.analysis.program
    feeding = ["outputs", "patch_constants"] if which == "inputs" else [which]
    parts = [signature_part(container, which), *(earlier and signature_part(earlier, name) for name in feeding)]
    rows = (row for part in reversed(parts) if part for row in parse_signature(part))
    stored = {(row.stream, row.semantic.lower(), row.index): row for row in rows}
    for element in moves.elements[which]:
        if not stored.keys() >= set(names_of(element)):
            raise container.origin.error(f"the signature parts have no row named {element.semantic}")
        used = (element.usage_mask or 0) << max(element.start_column, 0)
        unwritten = ~used & 15 if validator_of(program) >= (1, 5) else ~element.mask & 0xFF
        yield [
            stored[name]._replace(
                semantic=element.semantic if element.kind == "Arbitrary" else stored[name].semantic,
                register=element.start_row + row if element.start_row >= 0 else None,
                mask=element.mask,
                rw_mask=used if is_input(which, program.stage) else unwritten,
            )
            for row, name in enumerate(names_of(element))
        ]


def _signature(name: str, rows: Sequence[_Rows], program: DxilModule) -> bytes:
    """A signature part. Validator 1.7 pads it and stores each name once; its early builds, named clang, only pad."""
    validator = validator_of(program)
    is_early = validator == (1, 7) and "clang version" in str(program.module.data("llvm.ident"))
    data = build_signature(name, rows, shares_names=validator >= (1, 7) and not is_early)
    return data + bytes(-len(data) % 4 if validator >= (1, 7) else 0)


def _pipeline_state(state: PipelineState, moves: _Moves, rows: Mapping[str, Sequence[_Rows]]) -> PipelineState:
    vectors = {which: registers_spanned(moves.elements[which]) for which in rows}
    elements = {which: tuple(map(_psv_element, moves.elements[which], rows[which])) for which in rows}
    return with_tables(state, moves.move_table)._replace(
        inputs=elements.get("inputs", state.inputs),
        outputs=elements.get("outputs", state.outputs),
        patch_constants=elements.get("patch_constants", state.patch_constants),
        input_vectors=vectors.get("inputs", state.input_vectors),
        output_vectors=(vectors.get("outputs", state.output_vectors[0]), *state.output_vectors[1:]),
        patch_constant_vectors=vectors.get("patch_constants", state.patch_constant_vectors),
    )


def _psv_element(one: Element, rows: _Rows) -> PsvElement:
    is_placed = one.start_row >= 0
    return PsvElement(
        semantic=one.semantic if one.kind == "Arbitrary" else "",
        indices=one.indices,
        start_row=one.start_row if is_placed else None,
        start_column=one.start_column if is_placed else None,
        columns=one.columns,
        kind=one.kind,
        type=rows[0].type,
        interpolation=number_in(INTERPOLATIONS, one.interpolation),
        stream=one.stream,
        dynamic_mask=one.dynamic_mask,
    )
