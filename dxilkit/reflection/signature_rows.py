"""Signature rows: what the container stores, joined with what the metadata declares and what the code uses."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from dxilkit.container.signatures import SignatureElement, mask_letters
from dxilkit.reflection.elements import Element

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
    """A signature is None if its part is damaged, or if the container describes no shader."""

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
    """For a signature that no part stores: that of bare bitcode, or of a library's entry point."""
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
