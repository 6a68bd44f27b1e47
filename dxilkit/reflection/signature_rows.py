"""Signature rows: what the container stores, joined with what the metadata declares and what the code uses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from dxilkit.container.signatures import SignatureElement, mask_letters
from dxilkit.reflection.entries import Element, Elements, semantic_name

# The components in use, of an element and a row in it.
Masks: TypeAlias = Callable[[Element, int], int]

# Containers have fewer types than the metadata.
_STORED_TYPES = {
    "i1": "uint", "i16": "int16", "u16": "uint16", "i32": "int", "u32": "uint", "i64": "int64", "u64": "uint64",
    "f16": "fp16", "f32": "float", "f64": "double",
}  # fmt: skip
_STORED_KINDS = {"Arbitrary": None, "DepthGreaterEqual": "DepthGE", "DepthLessEqual": "DepthLE"}


class SignatureRow(NamedTuple):
    """One semantic index of a signature. Masks are letters by register column."""

    semantic: str
    index: int  # type: ignore[assignment]
    register: int | None
    stream: int
    type: str
    min_precision: str | None
    interpolation: str | None
    system_value: str | None
    mask: str
    stored_used: str | None
    used: str | None


class Signatures(NamedTuple):
    """A shader's three signatures. One is None if its part is damaged, or if the container describes no shader."""

    inputs: tuple[SignatureRow, ...] | None
    outputs: tuple[SignatureRow, ...] | None
    patch_constants: tuple[SignatureRow, ...] | None


def stored_rows(
    stored: Iterable[SignatureElement], elements: Iterable[Element], is_input: bool, masks: Masks | None
) -> tuple[SignatureRow, ...]:
    declared = {(one.stream, one.semantic.lower(), index): (one, row) for one, row, index in _each_row(elements)}
    rows = []
    for one in stored:
        element, row = declared.get((one.stream, one.semantic.lower(), one.index), (None, 0))
        rows.append(
            SignatureRow(
                one.semantic,
                one.index,
                one.register,
                one.stream,
                one.type,
                one.min_precision,
                (element.interpolation or None) if element else None,
                one.system_value,
                mask_letters(one.mask),
                mask_letters(one.stored_used(is_input)),
                _used(element, row, masks) if element else None,
            )
        )
    return tuple(rows)


def declared_rows(elements: Iterable[Element], masks: Masks | None) -> tuple[SignatureRow, ...]:
    """The rows of a signature that only the metadata holds: that of bare bitcode, or of a library's entry point."""
    return tuple(
        SignatureRow(
            element.semantic,
            index,
            element.start_row + row if element.start_row >= 0 else None,
            element.stream,
            _STORED_TYPES.get(element.type.rpartition("_")[2], "unknown"),
            None,
            element.interpolation or None,
            _STORED_KINDS.get(element.kind, element.kind),
            mask_letters(element.mask),
            None,
            _used(element, row, masks),
        )
        for element, row, index in _each_row(elements)
    )


def _each_row(elements: Iterable[Element]) -> Iterator[tuple[Element, int, int]]:
    return ((element, row, index) for element in elements for row, index in enumerate(element.indices))


def _used(element: Element, row: int, masks: Masks | None) -> str | None:
    return None if masks is None else mask_letters(masks(element, row))


class SignatureUse(NamedTuple):
    elements: Elements | None  # None unless the scope has an entry point
    components: Sequence[Any]  # a row of the table `components` for each row of those elements
    system_values: dict[str, int]  # the components that are read, of those that have an operation of their own
    streams: Sequence[tuple[int, int]]  # how many instructions emit a vertex to each, and how many cut its strip
    stage: str | None

    def mask(self, element: Element, row: int, how: str = "used") -> int:
        """The columns of a row that are `how`: "used", "evaluated", "per_vertex", "read_back" or "precise"."""
        if how == "used" and not row and self._has_own_operation(element):
            return element.mask
        return int(getattr(self.components[element.first_row + row], how))

    def details(self) -> dict[str, Any] | None:
        """What signature rows do not show, as values that JSON can hold. Masks are letters, by semantic and index."""
        if self.elements is None:
            return None
        inputs, outputs, patch_constants = self.elements
        distances, with_rows = inputs if self.stage == "pixel" else outputs, {f"SV_{one.kind}" for one in inputs}
        return {
            "evaluated": self._named(inputs, "evaluated"),
            "per_vertex": self._named(inputs, "per_vertex"),
            "precise": self._named(outputs, "precise") | self._named(patch_constants, "precise"),
            "read_back": self._named(outputs, "read_back") | self._named(patch_constants, "read_back"),
            "streams": [
                {"stream": stream, "emits": emits, "cuts": cuts}
                for stream, (emits, cuts) in enumerate(self.streams)
                if emits or cuts
            ],
            "clip_distances": self._count(distances, "ClipDistance"),
            "cull_distances": self._count(distances, "CullDistance"),
            "system_values": {
                name: mask_letters(mask & 7) for name, mask in self.system_values.items() if name not in with_rows
            },
        }

    def _has_own_operation(self, element: Element) -> bool:
        """Whether an input is read by its own operation, not its row, as SV_PrimitiveID and SV_SampleIndex can be."""
        return (
            f"SV_{element.kind}" in self.system_values and self.elements is not None and element in self.elements.inputs
        )

    def _named(self, elements: Iterable[Element], how: str) -> dict[str, str]:
        named: dict[str, int] = defaultdict(int)  # geometry streams can share a semantic
        for element in elements:
            for row, index in enumerate(element.indices):
                if mask := self.mask(element, row, how):
                    named[semantic_name(element.semantic, index)] |= mask
        return {name: mask_letters(mask) for name, mask in named.items()}

    def _count(self, elements: Iterable[Element], kind: str) -> int:
        return sum(self.mask(one, row).bit_count() for one in elements if one.kind == kind for row in range(one.rows))
