"""Semantics and registers that one shader declares twice, and signatures that break the packing rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from dxilkit.checks.findings import Finding, finding
from dxilkit.checks.signature_layouts import conflicts, signatures_of
from dxilkit.checks.subject import SIGNATURES, Subject, noun, resource_name, rows_of
from dxilkit.container.enums import UNSET
from dxilkit.errors import Origin
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.elements import Element, semantic_name
from dxilkit.reflection.signature_rows import SignatureRow, declared_rows


class Span(NamedTuple):
    """Registers `first` to `last` of one class and space."""

    class_: str
    space: int
    first: int
    last: int
    name: str


def span(class_: str, space: int | None, first: int, count: int | None, name: str) -> Span:
    return Span(class_, space or 0, first, UNSET if count is None else first + count - 1, name)


def overlaps(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Each span that starts inside an earlier one, after that one."""
    filled = sorted(one for one in spans if one.first <= one.last)
    for _, (furthest, *rest) in groupby(filled, attrgetter("class_", "space")):
        for one in rest:
            if one.first <= furthest.last:
                yield furthest, one
            furthest = max(furthest, one, key=attrgetter("last"))


def check_declarations(shader: Subject) -> Iterator[Finding]:
    spans = (
        span(resource.class_, resource.space, resource.register, resource.count, resource_name(resource))
        for resource in shader.resources
        if resource.register is not None
    )
    for earlier, later in overlaps(spans):
        yield finding(shader.origin, "register-overlap", later.name, f"{later.name} overlaps {earlier.name}")
    if shader._analysis:
        yield from _entry_signatures(shader.origin, shader._analysis.program)
        return
    for which in SIGNATURES:
        yield from _repeated_semantics(shader.origin, noun(which, shader.stage), rows_of(shader, which))
        yield from _shared_components(shader.origin, noun(which, shader.stage), rows_of(shader, which))


def _entry_signatures(origin: Origin, program: DxilModule) -> Iterator[Finding]:
    for entry in program.entries:
        for which in SIGNATURES:
            yield from _repeated_semantics(origin, noun(which, entry.stage), declared_rows(getattr(entry, which), None))
        for signature in signatures_of(program, entry):
            for element, reason, other in conflicts(signature):
                name, what = _element_name(element), noun(signature.which, entry.stage)
                beside = f" beside {_element_name(other)}" if other else ""
                message = f"{what} {name} cannot be in register {element.start_row}{beside}: {reason}"
                yield finding(origin, "signature-layout", name, message)


def _element_name(element: Element) -> str:
    return semantic_name(element.semantic, element.indices[0] if element.indices else 0)


def _repeated_semantics(origin: Origin, what: str, rows: Sequence[SignatureRow]) -> Iterator[Finding]:
    seen = set()
    for row in rows:
        key, name = (row.stream, row.semantic.lower(), row.index), semantic_name(row.semantic, row.index)
        if key in seen:
            yield finding(origin, "semantic-overlap", name, f"{what} {name} is declared more than once")
        seen.add(key)


def _shared_components(origin: Origin, what: str, rows: Sequence[SignatureRow]) -> Iterator[Finding]:
    """All that can be verified of a signature that has no interpolation modes or array bounds."""
    owners: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for row in rows:
        if row.register is not None:
            name, taken = semantic_name(row.semantic, row.index), owners[row.stream, row.register]
            if other := next((taken[letter] for letter in row.mask if letter in taken), None):
                message = f"{what} {name} cannot be in register {row.register} beside {other}: they overlap"
                yield finding(origin, "signature-layout", name, message)
            taken.update(dict.fromkeys(row.mask, name))
