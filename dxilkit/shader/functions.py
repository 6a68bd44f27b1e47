"""The functions of a shader or library."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from dxilkit.container.features import feature_names
from dxilkit.counters import Counters
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import SIGNATURES, Entry, bare_name
from dxilkit.reflection.records import Resource
from dxilkit.reflection.reflection import Reflection
from dxilkit.reflection.resource_use import HeapResource, by_key, heap_resources, touched_resources
from dxilkit.reflection.scope import Key, Scope
from dxilkit.reflection.signature_rows import SignatureRow, declared_rows
from dxilkit.usage import Usage

if TYPE_CHECKING:
    from dxilkit.container.rdat import RdatFunction


class Function(NamedTuple):
    """One function of a shader. `counters` are its own; `usage`, `resources` and `heap` include what it calls."""

    name: str
    mangled_name: str
    stage: str | None  # None unless it is an entry point
    properties: dict[str, Any]
    features: tuple[str, ...] | None  # those that RDAT says it needs
    inputs: tuple[SignatureRow, ...]
    outputs: tuple[SignatureRow, ...]
    patch_constants: tuple[SignatureRow, ...]
    signature_use: dict[str, Any] | None
    counters: Counters | None = None
    usage: Usage | None = None
    resources: tuple[Resource, ...] | None = None  # only those that it touches, without their variables
    heap: tuple[HeapResource, ...] | None = None


def defined_functions(
    reflection: Reflection, analysis: Analysis, counters: Mapping[int, Counters], resources: Mapping[Key, Resource]
) -> tuple[Function, ...]:
    records = _records(reflection)
    entries = {entry.function: entry for entry in analysis.program.entries}

    def describe(row: int, name: str, entry: Entry | None) -> Function:
        use = analysis.function(row)
        return _declared(name, entry, records.get(name), use if entry else None)._replace(
            usage=use.usage,
            resources=touched_resources(use, resources, len(counters)),
            heap=heap_resources(use, resources),
        )

    functions = []
    for value in analysis.bodies:
        entry = entries.get(value)
        name = analysis.program.module.value_name(value) or (entry.name if entry else "")
        function = reflection.salvage.attempt(describe, value, name, entry)
        function = function or _declared(name, entry, records.get(name), None)
        functions.append(function._replace(counters=counters.get(value)))
    return tuple(functions)


def listed_functions(reflection: Reflection) -> tuple[Function, ...]:
    """The functions of a container with no code: its entry points, and the exports that RDAT lists."""
    records = _records(reflection)
    entries = {entry.name: entry for entry in reflection.head.entries} if reflection.head else {}
    bindings, functions = by_key(reflection.bindings), []
    for name in {**entries, **records}:
        function = _declared(name, entries.get(name), records.get(name), None)
        if name in records:
            keys = ((resource.resource_class, resource.id) for resource in records[name].resources)
            function = function._replace(resources=tuple(bindings[key] for key in keys if key in bindings))
        functions.append(function)
    return tuple(functions)


def _records(reflection: Reflection) -> "dict[str, RdatFunction]":
    return {record.name: record for record in reflection.runtime_data.functions} if reflection.runtime_data else {}


def _declared(name: str, entry: Entry | None, record: "RdatFunction | None", use: Scope | None) -> Function:
    inputs, outputs, patch_constants = (
        declared_rows(getattr(entry, which, ()), use.signatures.mask if use else None) for which in SIGNATURES
    )
    return Function(
        bare_name(name),
        name,
        entry.stage if entry else None,
        entry.properties if entry else {},
        feature_names(record.feature_flags) if record else None,
        inputs,
        outputs,
        patch_constants,
        use.signatures.details() if use else None,
    )
