"""Semantics and registers that one shader declares twice, and signatures that break the packing rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from dxilkit.checks.findings import Fault, Subject, noun, resource_name, rows_of
from dxilkit.checks.packing import verify
from dxilkit.checks.signature_layouts import Signature, signatures_of
from dxilkit.container.enums import UNSET
from dxilkit.reflection.entries import SIGNATURES, Element, semantic_name
from dxilkit.reflection.signature_rows import SignatureRow, declared_rows


class Span(NamedTuple):
    """Registers `first` to `last` of one class and space, which a resource takes or a root signature provides."""

    class_: str
    space: int
    first: int
    last: int
    name: str
    visibility: str = "all"
    parameter: int | None = None  # its position in a root signature


def span(class_: str, space: int | None, first: int, count: int | None, name: str) -> Span:
    return Span(class_, space or 0, first, UNSET if count is None else first + count - 1, name)


def overlaps(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Pairs of a span and a later one that starts inside it."""
    filled = sorted(one for one in spans if one.first <= one.last)
    for _, (furthest, *rest) in groupby(filled, attrgetter("class_", "space")):
        for one in rest:
            if one.first <= furthest.last:
                yield furthest, one
            furthest = max(furthest, one, key=attrgetter("last"))


def check_declarations(shader: Subject) -> Iterator[Fault]:
    spans = (
        span(resource.class_, resource.space, resource.register, resource.count, resource_name(resource))
        for resource in shader.resources
        if resource.register is not None
    )
    for earlier, later in overlaps(spans):
        yield "register-overlap", later.name, f"{later.name} overlaps {earlier.name}"
    if not shader._analysis:
        for which in SIGNATURES:
            yield from _repeated_semantics(noun(which, shader.stage), rows_of(shader, which))
            yield from _shared_components(noun(which, shader.stage), rows_of(shader, which))
        return
    for entry in shader._analysis.program.entries:
        for which in SIGNATURES:
            yield from _repeated_semantics(noun(which, entry.stage), declared_rows(getattr(entry, which), None))
        for signature in signatures_of(shader._analysis.program, entry):
            yield from _misplaced(signature)


def _misplaced(signature: Signature) -> Iterator[Fault]:
    for position, (reason, other) in verify(signature.blocks, signature.stored):
        name, what = _element_name(signature.elements[position]), noun(signature.which, signature.stage)
        beside = "" if other is None else f" beside {_element_name(signature.elements[other])}"
        register = signature.elements[position].start_row
        yield "signature-layout", name, f"{what} {name} cannot be in register {register}{beside}: {reason}"


def _element_name(element: Element) -> str:
    return semantic_name(element.semantic, element.indices[0] if element.indices else 0)


def _repeated_semantics(what: str, rows: Sequence[SignatureRow]) -> Iterator[Fault]:
    seen = set()
    for row in rows:
        key, name = (row.stream, row.semantic.lower(), row.index), semantic_name(row.semantic, row.index)
        if key in seen:
            yield "semantic-overlap", name, f"{what} {name} is declared more than once"
        seen.add(key)


def _shared_components(what: str, rows: Sequence[SignatureRow]) -> Iterator[Fault]:
    """Rows that share a component. FXC's signatures have no interpolation modes or array bounds to verify more by."""
    owners: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for row in rows:
        if row.register is not None:
            name, taken = semantic_name(row.semantic, row.index), owners[row.stream, row.register]
            if other := next((taken[letter] for letter in row.mask if letter in taken), None):
                message = f"{what} {name} cannot be in register {row.register} beside {other}: they overlap"
                yield "signature-layout", name, message
            taken.update(dict.fromkeys(row.mask, name))
