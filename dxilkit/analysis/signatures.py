"""Ties each input load and output store to its signature element, row and component."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from dxilkit.analysis.instructions import CHOICES, DXIL, LLVM, Code, Scope
from dxilkit.analysis.results import Masks, SignatureUse, StreamUse
from dxilkit.container.signatures import mask_letters
from dxilkit.ir.tables import NONE
from dxilkit.reflection.elements import Element
from dxilkit.reflection.entries import Entry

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


class SignatureAccess(NamedTuple):
    """One load or store. A row or column that is not a constant is None, and so is an element that is not declared."""

    instruction: int  # its row in the module's instructions
    operation: str
    signature: str  # "inputs", "outputs" or "patch_constants"
    element: Element | None
    row: int | None  # both count from the element's own first
    column: int | None


def signature_use(scope: Scope, entry: Entry | None) -> SignatureUse:
    inputs, outputs, patch = (entry.inputs, entry.outputs, entry.patch_constants) if entry else ((), (), ())
    stage = entry.stage if entry else None
    code, calls = scope.code, scope.calls_of
    names, is_hull = _operations(stage, read_back=False), stage == "hull"
    loaded, stored = _masks(code, inputs, calls(*names["inputs"])), _masks(code, outputs, calls(*names["outputs"]))
    system_values = _system_values(scope)
    for element in inputs:
        if system_values.pop(f"SV_{element.kind}", None):
            loaded[element.id, 0] = _column_mask(element)
    distances = (inputs, loaded) if stage == "pixel" else (outputs, stored)
    return SignatureUse(
        inputs=loaded,
        outputs=stored,
        patch_constants=_masks(code, patch, calls(*names["patch_constants"])),
        evaluated=_masks(code, inputs, calls(*_EVALUATIONS)),
        per_vertex=_masks(code, inputs, calls("AttributeAtVertex")),
        outputs_read=_masks(code, outputs, calls("LoadOutputControlPoint")) if is_hull else {},
        patch_constants_read=_masks(code, patch, calls("LoadPatchConstant")) if is_hull else {},
        precise_outputs=_masks(code, outputs, _precise(code, calls(*_OUTPUT_STORES))),
        precise_patch_constants=_masks(code, patch, _precise(code, calls(*_PATCH_STORES))),
        streams=_streams(scope),
        clip_distances=_components(*distances, "ClipDistance"),
        cull_distances=_components(*distances, "CullDistance"),
        system_values=system_values,
    )


def _column_mask(element: Element) -> int:
    """The register columns that an element takes."""
    return (1 << element.columns) - 1 << max(element.start_column, 0)


def signature_accesses(scope: Scope, entry: Entry) -> list[SignatureAccess]:
    """Each load and store of a signature, in the order of the code."""
    code, found = scope.code, []
    for which, names in _operations(entry.stage, read_back=True).items():
        by_id: dict[int | None, Element] = {element.id: element for element in getattr(entry, which)}
        for name in names:
            for call in scope.calls_of(name):
                id_, row, column = (code.constant(call, position) for position in (1, 2, 3))
                found.append(SignatureAccess(call, name, which, by_id.get(id_), row, column))
    return sorted(found, key=lambda access: access.instruction)


def signature_details(use: SignatureUse, entry: Entry) -> dict[str, Any]:
    """What signature rows do not show, as values that JSON can hold. Masks are letters, by semantic and index."""
    return {
        "evaluated": _named(entry.inputs, use.evaluated),
        "per_vertex": _named(entry.inputs, use.per_vertex),
        "precise": _named(entry.outputs, use.precise_outputs)
        | _named(entry.patch_constants, use.precise_patch_constants),
        "read_back": _named(entry.outputs, use.outputs_read) | _named(entry.patch_constants, use.patch_constants_read),
        "streams": [stream._asdict() for stream in use.streams],
        "clip_distances": use.clip_distances,
        "cull_distances": use.cull_distances,
        "system_values": dict(use.system_values),
    }


def semantic_name(semantic: str, index: int) -> str:
    return semantic if not index and semantic.lower().startswith("sv_") else f"{semantic}{index}"


def _named(elements: Sequence[Element], masks: Masks) -> dict[str, str]:
    named: dict[str, int] = defaultdict(int)  # geometry streams can share a semantic
    for element in elements if masks else ():
        for row, index in enumerate(element.indices):
            named[semantic_name(element.semantic, index)] |= masks.get((element.id, row), 0)
    return {name: mask_letters(mask) for name, mask in named.items() if mask}


def _operations(stage: str | None, *, read_back: bool) -> dict[str, list[str]]:
    """A hull shader reads back its outputs with the operations by which a domain shader reads its inputs."""
    names = {
        "inputs": ["LoadInput", "AttributeAtVertex", *_EVALUATIONS],
        "outputs": [*_OUTPUT_STORES],
        "patch_constants": [*_PATCH_STORES],
    }
    if stage != "hull" or read_back:
        names["outputs" if stage == "hull" else "inputs"].append("LoadOutputControlPoint")
        names["patch_constants"].append("LoadPatchConstant")
    return names


def _addresses(code: Code, calls: list[int]) -> set[tuple[int | None, int | None, int | None]]:
    """The element id, row and column of each access. None where it is not a constant."""
    return set(zip(code.constants(calls, 1), code.constants(calls, 2), code.constants(calls, 3), strict=True))


def _masks(code: Code, elements: Sequence[Element], calls: list[int]) -> Masks:
    """An element, row or column that is not a constant stands for all of them."""
    if not calls:
        return {}
    masks: Masks = defaultdict(int)
    every = [(element, _column_mask(element)) for element in elements]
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
    choosers, computed = _choices_behind(code, values)
    marked = {value for value, row in computed.items() if _is_marked(code, row)}
    if not marked:
        return []
    precise = _chosen_from(marked, choosers) - _chosen_from(computed.keys() - marked, choosers)
    return [store for store, value in zip(stores, values, strict=True) if value in precise]


def _choices_behind(code: Code, values: list[int]) -> tuple[dict[int, list[int]], dict[int, int]]:
    """The phis and selects that can pick each value on the way to these, and the instruction of each other value."""
    choosers: dict[int, list[int]] = {value: [] for value in values}
    computed, pending = {}, list(choosers)
    for value in pending:
        row = code.definition(value)
        if row != NONE and code.opcode[row] in CHOICES:
            choices = code.operands(row)[CHOICES[code.opcode[row]]]
            code.spend(len(choices))
            for choice in choices:
                if choice not in choosers:
                    pending.append(choice)
                choosers.setdefault(choice, []).append(value)
        elif row != NONE:
            computed[value] = row
    return choosers, computed


def _chosen_from(values: set[int], choosers: dict[int, list[int]]) -> set[int]:
    """These values, and all that may be one of them."""
    found, pending = set(values), list(values)
    while pending:
        new = set(choosers[pending.pop()]) - found
        found |= new
        pending += new
    return found


def _is_marked(code: Code, row: int) -> bool:
    if code.opcode[row] in _FAST_MATH:
        return not any(code.literals(row))
    return code.opcode[row] == LLVM["call"] and "dx.precise" in code.module.instruction(row).attachments
