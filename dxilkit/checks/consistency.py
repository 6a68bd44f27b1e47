"""The container around the code: its digest, and whether its other parts agree with that code."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dxilkit.checks.findings import Fault, Subject, counters_of, noun, rows_of
from dxilkit.container.enums import REGISTER_LETTERS, UNSET
from dxilkit.container.features import feature_names
from dxilkit.container.identity import code_hash, parse_hash
from dxilkit.container.psv import PsvElement, PsvResource
from dxilkit.container.rdat import RdatResource
from dxilkit.container.signatures import SIGNATURE_SCHEMAS, signature_part
from dxilkit.data.flags import FLAGS, feature_mask
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import SIGNATURES, Element, Entry, bare_name, semantic_name
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resource_use import by_key
from dxilkit.reflection.scope import Scope
from dxilkit.reflection.signature_rows import SignatureRow, declared_rows
from dxilkit.reflection.sm4_module import Sm4Module
from dxilkit.text import plural

_MODULE_BLOCK = 8
_DESCRIBING_PARTS = {*SIGNATURE_SCHEMAS, "SFI0", "RTS0", "RDAT", "PSV0"}
_RUNTIME_PARTS = {*_DESCRIBING_PARTS, "DXIL", "SHEX", "SHDR"}
# The features that every validator derives from the instructions alone.
CODE_FEATURES = frozenset({
    "shader_extensions_11_1", "tiled_resources", "view_id", "extended_command_info", "doubles", "double_extensions",
    "int64_ops", "minimum_precision", "native_low_precision", "wave_ops", "atomic_int64_on_groupshared",
    "resource_heap_indexing", "sampler_heap_indexing",
})  # fmt: skip
_WIDENED = {"fp16": "float", "int16": "int", "uint16": "uint"}  # a signature part widens minimum precision


def check_container(shader: Subject) -> Iterator[Fault]:
    program = shader._container.program
    if shader.digest_status == "wrong":
        yield "wrong-digest", "digest", "the stored digest is not that of the container's bytes"
    # A PDB's container is never signed.
    elif shader.digest_status in ("unsigned", "bypass") and program and program.part != "ILDB":
        state = "is not signed" if shader.digest_status == "unsigned" else "has a bypass pattern for its digest"
        yield "unsigned", "digest", f"the container {state}"
    for name, count in Counter(part.name for part in shader._container.parts).items():
        if count > 1 and name in _RUNTIME_PARTS:
            yield "repeated-part", name, f"the container has {count} {name} parts"
    if program and program.part == "DXIL" and (spare := _spare_bytes(program.code)):
        yield "spare-bytes", "DXIL", f"the bitcode has {plural(spare, 'byte')} after its module"
    for warning in shader.warnings:
        name = warning.partition(" part")[0]
        yield "damaged-part" if name in _DESCRIBING_PARTS else "damaged-extra", name, warning


def check_parts(shader: Subject, analysis: Analysis) -> Iterator[Fault]:
    yield from _missing_parts(shader, analysis.program)
    yield from (("part-mismatch", culprit, message) for culprit, message in _mismatches(shader, analysis))
    yield from _features(shader, analysis)
    yield from _undeclared(analysis)
    yield from _stale_parts(shader)


def check_tokens(shader: Subject, module: Sm4Module) -> Iterator[Fault]:
    """Whether the parts of a shader of model 4 or 5 agree with its code, as `check_parts` asks of DXIL."""
    scope = module.scope
    for which, name in zip(SIGNATURES, ("ISGN", "OSGN", "PCSG"), strict=True):
        is_needed = which != "patch_constants" or shader.stage in ("hull", "domain")
        if is_needed and not signature_part(shader._container, which):
            yield "missing-part", name, f"the runtime needs a {name} part"
    usage = scope.usage
    for name, is_needed in {"doubles": usage.fp64, "minimum_precision": usage.min_fp16 or usage.min_int16}.items():
        if is_needed and name not in (shader.features or ()):
            yield "feature-flags", name, f"the code needs {name}, which is not in SFI0"
    yield from _undeclared_resources(scope, shader.bindings)
    yield from _undeclared_elements(scope, shader.stage, "the code")


def _spare_bytes(bitcode: bytes) -> int:
    """The count of bytes after the module. A top-level block has a word with its ID, then its length in words."""
    at = 4
    while at + 8 <= len(bitcode):
        header, length = struct.unpack_from("<II", bitcode, at)
        at += 8 + 4 * length
        if header >> 2 & 0xFF == _MODULE_BLOCK:
            return max(0, len(bitcode) - at)
    return 0


def _missing_parts(shader: Subject, program: DxilModule) -> Iterator[Fault]:
    # Validator 0.0 marks an offline library, which is only ever linked.
    if not shader._container.part("DXIL") or program.validator_version == (0, 0):
        return
    needed = ["RDAT"] if program.stage == "library" else ["SFI0", "PSV0"]
    for which, name in zip(SIGNATURES, ("ISG1", "OSG1", "PSG1"), strict=True):
        needed += [name] if getattr(program.entry, which, ()) else []
    for name in needed:
        if not shader._container.part(name):
            yield "missing-part", name, f"the runtime needs a {name} part"


def code_features(analysis: Analysis) -> frozenset[str]:
    """Those of `CODE_FEATURES` that this code needs."""
    precision = analysis.program.flags & FLAGS["native_low_precision"]
    return CODE_FEATURES.intersection(feature_names(feature_mask(analysis.shader.flags | precision)))


def _features(shader: Subject, analysis: Analysis) -> Iterator[Fault]:
    declared = set(feature_names(feature_mask(analysis.program.flags)))
    stored = declared if shader.features is None else set(shader.features)
    where = "SFI0" if shader._container.part("SFI0") else "the module's flags"
    needed = code_features(analysis)
    wrong = (stored & CODE_FEATURES) ^ needed
    for name in sorted(wrong):
        if name in needed:
            yield "feature-flags", name, f"the code needs {name}, which is not in {where}"
        else:
            yield "feature-flags", name, f"{name} is in {where}, and the code does not need it"
    for name in sorted((stored ^ declared) - wrong):
        if not name.startswith("bit"):  # newer than this reader, which cannot know its place among the module's flags
            yield "feature-flags", name, f"SFI0 and the module's flags disagree on {name}"


def _undeclared(analysis: Analysis) -> Iterator[Fault]:
    yield from _undeclared_resources(analysis.shader, analysis.program.resources)
    for entry in analysis.program.entries:
        is_whole = entry is analysis.program.entry or entry.function not in analysis.bodies
        scope = analysis.shader if is_whole else analysis.function(entry.function or 0)
        yield from _undeclared_elements(scope, entry.stage, bare_name(entry.name))


def _undeclared_resources(scope: Scope, declared: Iterable[Resource]) -> Iterator[Fault]:
    for class_, id_ in sorted(scope.resources.keys() - by_key(declared).keys()):
        name = f"{class_} {id_}" if id_ >= 0 else f"a {class_} binding"
        yield "undeclared-use", name, f"the code uses {name}, which the module does not declare"


def _undeclared_elements(scope: Scope, stage: str | None, function: str) -> Iterator[Fault]:
    for _, operation, which, element, row, column in scope.signature_accesses:
        if element is None or (row or 0) >= element.rows or (column or 0) >= element.columns:
            name = element.semantic if element else f"the {noun(which, stage)}s"
            yield "undeclared-use", name, f"a {operation} in {function} is outside {name} as declared"


def _stale_parts(shader: Subject) -> Iterator[Fault]:
    """A HASH or STAT part that is not of this code. The runtime reads neither, and the validator lets both pass."""
    program = shader._container.program
    if not program or program.part != "DXIL":
        return
    stored = shader._parse("HASH", parse_hash)
    if stored and not stored.includes_source and stored.digest != code_hash(program.code):
        yield "stale-part", "HASH", "HASH is not the hash of the code"
    said, counted = shader.stored_counters, counters_of(shader)
    if said and counted and (name := next((name for name in counted if said[name] != counted[name]), None)):
        yield "stale-part", "STAT", f"STAT says that {name} is {said[name]:,}, and in the code it is {counted[name]:,}"


def _mismatches(shader: Subject, analysis: Analysis) -> Iterator[tuple[str, str]]:
    """A culprit and a message, for each thing that the program header, RDAT, a signature part or PSV0 gets wrong."""
    stored, program = shader._container.program, analysis.program
    if stored and stored.kind is not None and program.model and program.stage:
        said, found = f"{stored.stage} {stored.model}", "{} {}.{}".format(program.stage, *program.model)
        if said != found:
            yield stored.part or "header", f"the program header says {said}, and the module says {found}"
    if data := shader._reflection.runtime_data:
        yield from _differences("RDAT", "binding", _stored_bindings(data.resources), _declared_bindings(program))
        defined = set(map(program.module.value_name, analysis.bodies))
        for name in (function.unmangled_name for function in data.functions if function.name not in defined):
            yield name, f"RDAT lists the function {name}, which has no code"
    if entry := program.entry:
        for which in SIGNATURES:
            if part := signature_part(shader._container, which):
                for row, fault in _row_faults(rows_of(shader, which), getattr(entry, which), noun(which, entry.stage)):
                    yield semantic_name(row.semantic, row.index), f"{part.name} {fault}"
        yield from _pipeline_state(shader, program, entry)


def _pipeline_state(shader: Subject, program: DxilModule, entry: Entry) -> Iterator[tuple[str, str]]:
    if not (state := shader.pipeline_state):
        return
    if state.stage and program.stage and state.stage != program.stage:
        yield "PSV0", f"PSV0 describes a {state.stage} shader, and the code is a {program.stage} shader"
    threads = entry.properties.get("threads")
    if threads and state.threads and list(state.threads) != threads:
        yield "PSV0", f"PSV0 has the thread group {list(state.threads)}, and the code has {threads}"
    yield from _differences("PSV0", "binding", _stored_bindings(state.resources), _declared_bindings(program))
    for which in SIGNATURES if state.version else ():
        stored, declared = (map(_element_text, getattr(holder, which)) for holder in (state, entry))
        yield from _differences("PSV0", noun(which, entry.stage), stored, declared)


def _declared_bindings(program: DxilModule) -> Iterator[str]:
    for one in program.resources:
        first = UNSET if one.register is None else one.register
        last = UNSET if one.count is None else (first + one.count - 1) & UNSET
        yield _binding_text(one.class_, one.space, first, last)


def _stored_bindings(resources: Iterable[PsvResource | RdatResource]) -> Iterator[str]:
    return (_binding_text(one.resource_class, one.space, one.lower, one.upper) for one in resources)


def _binding_text(class_: str | None, space: int | None, first: int, last: int) -> str:
    letter = REGISTER_LETTERS.get(class_ or "", "?")
    if first == UNSET:  # left to the linker, and so is its last register
        return f"{letter}?"
    rest = "" if last == first else " onwards" if last == UNSET else f" to {letter}{last}"
    return f"{letter}{first}" + (f",space{space}" if space and space != UNSET else "") + rest


def _element_text(element: Element | PsvElement) -> str:
    name = element.semantic.upper() if element.kind == "Arbitrary" else f"SV_{element.kind}"
    indices = element.indices[: element.rows] if isinstance(element, Element) else element.indices
    packed = element.start_row is not None and element.start_row >= 0
    place = f" at register {element.start_row}, column {element.start_column}" if packed else ""
    return f"{name}{'+'.join(map(str, indices))} of width {element.columns}{place}"


def _differences(part: str, what: str, stored: Iterable[str], declared: Iterable[str]) -> Iterator[tuple[str, str]]:
    if (stored := list(stored)) == (declared := list(declared)):
        return
    in_part, in_code = Counter(stored), Counter(declared)
    yield from ((part, f"{part} has the {what} {text}, which the code does not declare") for text in in_part - in_code)
    yield from ((part, f"{part} lacks the {what} {text}, which the code declares") for text in in_code - in_part)


def _row_faults(
    stored: Sequence[SignatureRow], elements: Sequence[Element], what: str
) -> Iterator[tuple[SignatureRow, str]]:
    # Older compilers gave some mesh outputs more indices than rows, and wrote a row for each in no real place.
    placeless = {element.semantic.lower() for element in elements if len(element.indices) != element.rows}
    unmatched = defaultdict(list)
    for row in declared_rows(elements, _usage_mask):
        if row.semantic.lower() not in placeless:
            unmatched[_place(row)].append(row)
    for row in reversed(stored):
        if same_place := unmatched[_place(row)]:
            if fault := _row_fault(row, same_place.pop(), what):
                yield row, fault
        elif row.semantic.lower() not in placeless:
            yield row, f"has the {what} {_describe(row)}, which the code does not declare"
    for rows in unmatched.values():
        yield from ((row, f"lacks the {what} {_describe(row)}, which the code declares") for row in rows)


def _usage_mask(element: Element, row: int) -> int:
    return (element.usage_mask or 0) << max(element.start_column, 0)


def _place(row: SignatureRow) -> tuple[object, ...]:
    return row.stream, row.index, row.register, row.mask if row.register is not None else None


def _row_fault(stored: SignatureRow, declared: SignatureRow, what: str) -> str | None:
    if stored.register is None:  # such rows have nothing to tell them apart but names, which a part may respell
        return None
    types = {_WIDENED.get(row.type, row.type) for row in (stored, declared)} - {"unknown"}
    renamed = not declared.system_value and stored.semantic.lower() != declared.semantic.lower()
    if renamed or len(types) > 1:
        return f"has the {what} {_describe(stored)}, where the code declares {_describe(declared)}"
    # Before validator 1.5 a module had no usage masks, and the parts said nothing true about use.
    hidden = set(stored.used or "") & set(declared.used or "") - set(stored.stored_used or "")
    if hidden and stored.stored_used is not None:
        return f"says that the {what} {_describe(stored)} is unused in {''.join(sorted(hidden))}, which the code uses"
    return None


def _describe(row: SignatureRow) -> str:
    place = "" if row.register is None else f", register {row.register}.{row.mask}"
    stream = f", stream {row.stream}" if row.stream else ""
    return f"{semantic_name(row.semantic, row.index)} ({row.type}{place}{stream})"
