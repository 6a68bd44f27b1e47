"""Ties each input load and output store to its signature element, row and component."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dxilkit.analysis.instructions import DXIL, LLVM, Code, Scope
from dxilkit.analysis.results import Masks, SignatureUse, StreamUse
from dxilkit.dxil.elements import Element
from dxilkit.dxil.entries import Entry
from dxilkit.ir.tables import NONE

_EVALUATIONS = ("EvalSnapped", "EvalSampleIndex", "EvalCentroid")
_OUTPUT_STORES = ("StoreOutput", "StoreVertexOutput")
_PATCH_STORES = ("StorePatchConstant", "StorePrimitiveOutput")
# System values that operations of their own read. The first two have a signature row in some stages.
_SYSTEM_VALUES = {
    "SampleIndex": "SampleIndex", "PrimitiveID": "PrimitiveID", "ThreadId": "DispatchThreadID", "GroupId": "GroupID",
    "ThreadIdInGroup": "GroupThreadID", "FlattenedThreadIdInGroup": "GroupIndex", "ViewID": "ViewID",
    "Coverage": "Coverage", "InnerCoverage": "InnerCoverage", "GSInstanceID": "GSInstanceID",
    "DomainLocation": "DomainLocation", "OutputControlPointID": "OutputControlPointID",
    "StartVertexLocation": "StartVertexLocation", "StartInstanceLocation": "StartInstanceLocation",
}  # fmt: skip
_FAST_MATH = {LLVM[name] for name in ("fadd", "fsub", "fmul", "fdiv", "frem")}
_CHOICES = {LLVM["phi"]: slice(None), LLVM["select"]: slice(1, 3)}


def signature_use(scope: Scope, entry: Entry | None) -> SignatureUse:
    inputs, outputs, patch = (entry.inputs, entry.outputs, entry.patch_constants) if entry else ((), (), ())
    stage = entry.stage if entry else None
    code, calls = scope.code, scope.calls_of
    # A hull shader reads back what it wrote, with the operations by which a domain shader reads its inputs.
    points, constants = ["LoadOutputControlPoint"], ["LoadPatchConstant"]
    own_points, own_constants = (points, constants) if stage == "hull" else ([], [])
    read_points, read_constants = ([], []) if stage == "hull" else (points, constants)
    loaded = _masks(code, inputs, calls("LoadInput", "AttributeAtVertex", *_EVALUATIONS, *read_points))
    stored = _masks(code, outputs, calls(*_OUTPUT_STORES))
    system_values = _system_values(scope)
    for element in inputs:
        if system_values.pop(f"SV_{element.kind}", None):
            loaded[element.id, 0] = column_mask(element)
    distances = (inputs, loaded) if stage == "pixel" else (outputs, stored)
    return SignatureUse(
        inputs=loaded,
        outputs=stored,
        patch_constants=_masks(code, patch, calls(*_PATCH_STORES, *read_constants)),
        evaluated=_masks(code, inputs, calls(*_EVALUATIONS)),
        per_vertex=_masks(code, inputs, calls("AttributeAtVertex")),
        outputs_read=_masks(code, outputs, calls(*own_points)),
        patch_constants_read=_masks(code, patch, calls(*own_constants)),
        precise_outputs=_masks(code, outputs, _precise(code, calls(*_OUTPUT_STORES))),
        precise_patch_constants=_masks(code, patch, _precise(code, calls(*_PATCH_STORES))),
        streams=_streams(scope),
        clip_distances=_components(*distances, "ClipDistance"),
        cull_distances=_components(*distances, "CullDistance"),
        system_values=system_values,
    )


def column_mask(element: Element) -> int:
    """The register columns that an element takes."""
    return (1 << element.columns) - 1 << max(element.start_column, 0)


def stray_accesses(scope: Scope, entry: Entry) -> Iterator[tuple[str, int | None]]:
    """The operation and the element id of each access that falls outside the declared signatures."""
    code = scope.code
    for elements, names in (
        (entry.inputs, ("LoadInput", "AttributeAtVertex", *_EVALUATIONS)),
        (entry.outputs, _OUTPUT_STORES),
        (entry.patch_constants, (*_PATCH_STORES, "LoadPatchConstant")),
    ):
        by_id = {element.id: element for element in elements}
        for name in names:
            for id_, row, column in _addresses(code, scope.calls_of(name)):
                element = None if id_ is None else by_id.get(id_)
                if element is None or (row or 0) >= element.rows or (column or 0) >= element.columns:
                    yield name, id_


def _addresses(code: Code, calls: list[int]) -> set[tuple[int | None, int | None, int | None]]:
    """The element id, row and column of each access. None where it is not a constant."""
    return set(zip(code.constants(calls, 1), code.constants(calls, 2), code.constants(calls, 3), strict=True))


def _masks(code: Code, elements: Sequence[Element], calls: list[int]) -> Masks:
    """An element, row or column that is not a constant stands for all of them."""
    if not calls:
        return {}
    masks: Masks = defaultdict(int)
    every = [(element, column_mask(element)) for element in elements]
    by_id: dict[int | None, list[tuple[Element, int]]] = {pair[0].id: [pair] for pair in every} | {None: every}
    for id_, row, column in _addresses(code, calls):
        for element, whole in by_id.get(id_, ()):
            mask = whole if column is None or column > 3 else whole & (whole & -whole) << column
            if row is None or id_ is None:
                code.spend(1 + len(element.indices))
            for at in range(len(element.indices)) if row is None else (row,):
                masks[element.id, at] |= mask
    return dict(sorted(masks.items()))


def _system_values(scope: Scope) -> dict[str, str]:
    found = {}
    for operation, name in _SYSTEM_VALUES.items():
        if rows := scope.calls.get(DXIL[operation]):
            arguments = {scope.code.argument(row, 1) for row in rows}
            columns = {0 if value == NONE else scope.code.integer(value) for value in arguments}
            found[f"SV_{name}"] = "".join(letter for at, letter in enumerate("xyz") if columns & {at, None})
    return found


def _streams(scope: Scope) -> tuple[StreamUse, ...]:
    emits, cuts = (
        Counter(scope.code.constant(row, 1) or 0 for row in scope.calls_of(name, "EmitThenCutStream"))
        for name in ("EmitStream", "CutStream")
    )
    return tuple(StreamUse(stream, emits[stream], cuts[stream]) for stream in sorted(emits | cuts))


def _components(elements: Sequence[Element], masks: Masks, kind: str) -> int:
    ids = {element.id for element in elements if element.kind == kind}
    return sum(mask.bit_count() for (id_, _), mask in masks.items() if id_ in ids)


def _precise(code: Code, stores: list[int]) -> list[int]:
    """The stores of values that were computed precisely. Compilers mark the computation and not the element."""
    values = code.arguments(stores, 4)
    return [store for store, value in zip(stores, values, strict=True) if _computed_precisely(code, value)]


def _computed_precisely(code: Code, value: int) -> bool:
    verdicts, pending, seen = set(), [value], {value}
    while pending and False not in verdicts:
        row = code.definition(pending.pop())
        if row != NONE and code.opcode[row] in _CHOICES:
            choices = set(code.operands(row)[_CHOICES[code.opcode[row]]])
            code.spend(len(choices))
            pending += choices - seen
            seen |= choices
        elif row != NONE:
            verdicts.add(_is_marked(code, row))
    return verdicts == {True}


def _is_marked(code: Code, row: int) -> bool:
    if code.opcode[row] in _FAST_MATH:
        return not any(code.literals(row))
    return code.opcode[row] == LLVM["call"] and "dx.precise" in code.module.instruction(row).attachments
