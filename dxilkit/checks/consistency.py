"""The container around the code: its digest, and whether its other parts agree with that code."""

import hashlib
import struct
from collections import Counter
from collections.abc import Iterable, Iterator

from dxilkit.checks.findings import Finding, finding
from dxilkit.checks.signature_parts import signature_mismatches
from dxilkit.checks.subject import SIGNATURES, Subject, counters_of, noun
from dxilkit.container.enums import REGISTER_LETTERS, UNSET
from dxilkit.container.features import feature_names
from dxilkit.container.identity import parse_hash
from dxilkit.container.psv import PsvElement, PsvResource
from dxilkit.container.rdat import RdatResource
from dxilkit.container.signatures import SIGNATURE_SCHEMAS
from dxilkit.data.flags import FLAGS, feature_mask
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.elements import Element
from dxilkit.reflection.entries import Entry, bare_name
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


def check_container(shader: Subject) -> Iterator[Finding]:
    origin, program = shader.origin, shader._container.program
    if shader.digest_status == "wrong":
        yield finding(origin, "wrong-digest", "digest", "the stored digest is not that of the container's bytes")
    # A PDB's container is never signed.
    elif shader.digest_status in ("unsigned", "bypass") and program and program.part != "ILDB":
        state = "is not signed" if shader.digest_status == "unsigned" else "has a bypass pattern for its digest"
        yield finding(origin, "unsigned", "digest", f"the container {state}")
    for name, count in Counter(part.name for part in shader._container.parts).items():
        if count > 1 and name in _RUNTIME_PARTS:
            yield finding(origin, "repeated-part", name, f"the container has {count} {name} parts")
    if program and program.part == "DXIL" and (spare := _spare_bytes(program.code)):
        yield finding(origin, "spare-bytes", "DXIL", f"the bitcode has {plural(spare, 'byte')} after its module")
    for warning in shader.warnings:
        name = warning.partition(" part")[0]
        yield finding(origin, "damaged-part" if name in _DESCRIBING_PARTS else "damaged-extra", name, warning)


def check_parts(shader: Subject, analysis: Analysis) -> Iterator[Finding]:
    program = analysis.program
    faults = [*_header(shader, program), *_runtime_data(shader, analysis)]
    if entry := program.entry:
        faults += [*signature_mismatches(shader, entry), *_pipeline_state(shader, program, entry)]
    for rule, found in (
        ("missing-part", _missing_parts(shader, program)),
        ("part-mismatch", faults),
        ("feature-flags", _features(shader, analysis)),
        ("undeclared-use", _undeclared(analysis)),
        ("stale-part", _stale_parts(shader)),
    ):
        yield from (finding(shader.origin, rule, culprit, message) for culprit, message in found)


def _spare_bytes(bitcode: bytes) -> int:
    """A top-level block starts with a word that has its ID, and then one that has its length in words."""
    at = 4
    while at + 8 <= len(bitcode):
        header, length = struct.unpack_from("<II", bitcode, at)
        at += 8 + 4 * length
        if header >> 2 & 0xFF == _MODULE_BLOCK:
            return max(0, len(bitcode) - at)
    return 0


def _missing_parts(shader: Subject, program: DxilModule) -> Iterator[tuple[str, str]]:
    # Validator 0.0 marks an offline library, which is only ever linked.
    if not shader._container.part("DXIL") or program.validator_version == (0, 0):
        return
    needed = ["RDAT"] if program.stage == "library" else ["SFI0", "PSV0"]
    for which, name in zip(SIGNATURES, ("ISG1", "OSG1", "PSG1"), strict=True):
        needed += [name] if getattr(program.entry, which, ()) else []
    yield from ((name, f"the runtime needs a {name} part") for name in needed if not shader._container.part(name))


def _header(shader: Subject, program: DxilModule) -> Iterator[tuple[str, str]]:
    stored = shader._container.program
    if stored and stored.kind is not None and program.model and program.stage:
        said, found = f"{stored.stage} {stored.model}", "{} {}.{}".format(program.stage, *program.model)
        if said != found:
            yield stored.part or "header", f"the program header says {said}, and the module says {found}"


def code_features(analysis: Analysis) -> frozenset[str]:
    """Those of `CODE_FEATURES` that must be set."""
    precision = analysis.program.flags & FLAGS["native_low_precision"]
    return CODE_FEATURES.intersection(feature_names(feature_mask(analysis.shader.flags | precision)))


def _features(shader: Subject, analysis: Analysis) -> Iterator[tuple[str, str]]:
    declared = set(feature_names(feature_mask(analysis.program.flags)))
    stored = declared if shader.features is None else set(shader.features)
    where = "SFI0" if shader._container.part("SFI0") else "the module's flags"
    needed = code_features(analysis)
    wrong = (stored & CODE_FEATURES) ^ needed
    for name in sorted(wrong):
        if name in needed:
            yield name, f"the code needs {name}, which is not in {where}"
        else:
            yield name, f"{name} is in {where}, and the code does not need it"
    for name in sorted((stored ^ declared) - wrong):
        if not name.startswith("bit"):  # newer than this reader, which cannot know its place among the module's flags
            yield name, f"SFI0 and the module's flags disagree on {name}"


def _undeclared(analysis: Analysis) -> Iterator[tuple[str, str]]:
    declared = {(resource.class_, resource.id) for resource in analysis.program.resources}
    for class_, id_ in sorted(analysis.shader.resources.keys() - declared):
        name = f"{class_} {id_}" if id_ >= 0 else f"a {class_} binding"
        yield name, f"the code uses {name}, which the module does not declare"
    for entry in analysis.program.entries:
        is_whole = entry is analysis.program.entry or entry.function not in analysis.bodies
        scope = analysis.shader if is_whole else analysis.function(entry.function or 0)
        for _, operation, which, element, row, column in scope.signature_accesses:
            if element is None or (row or 0) >= element.rows or (column or 0) >= element.columns:
                name = element.semantic if element else f"the {noun(which, entry.stage)}s"
                yield name, f"a {operation} in {bare_name(entry.name)} is outside {name} as declared"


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
        yield _binding_text(
            one.class_, one.space, first, UNSET if one.count is None else (first + one.count - 1) & UNSET
        )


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


def _runtime_data(shader: Subject, analysis: Analysis) -> Iterator[tuple[str, str]]:
    program = analysis.program
    if not (data := shader._reflection.runtime_data):
        return
    yield from _differences("RDAT", "binding", _stored_bindings(data.resources), _declared_bindings(program))
    defined = set(map(program.module.value_name, analysis.bodies))
    for function in data.functions:
        if function.name not in defined:
            yield function.unmangled_name, f"RDAT lists the function {function.unmangled_name}, which has no code"


def _differences(part: str, what: str, stored: Iterable[str], declared: Iterable[str]) -> Iterator[tuple[str, str]]:
    in_part, in_code = Counter(stored), Counter(declared)
    yield from ((part, f"{part} has the {what} {text}, which the code does not declare") for text in in_part - in_code)
    yield from ((part, f"{part} lacks the {what} {text}, which the code declares") for text in in_code - in_part)


def _stale_parts(shader: Subject) -> Iterator[tuple[str, str]]:
    """The runtime reads neither of these, and the validator lets both pass."""
    program = shader._container.program
    if not program or program.part != "DXIL":
        return
    stored, digest = shader._parse("HASH", parse_hash), hashlib.md5(program.code, usedforsecurity=False).digest()
    if stored and not stored.includes_source and stored.digest != digest:
        yield "HASH", "HASH is not the hash of the code"
    said, counted = shader.stored_counters, counters_of(shader)
    if said and counted and (name := next((name for name in counted if said[name] != counted[name]), None)):
        yield "STAT", f"STAT says that {name} is {said[name]:,}, and in the code it is {counted[name]:,}"
