"""Whether the signature parts say what the module declares and the code uses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dxilkit.checks.subject import SIGNATURES, Subject, noun, rows_of
from dxilkit.container.signatures import signature_part
from dxilkit.reflection.elements import Element, semantic_name
from dxilkit.reflection.entries import Entry
from dxilkit.reflection.signature_rows import SignatureRow, declared_rows

# A part widens the types of minimum precision.
_WIDENED = {"fp16": "float", "int16": "int", "uint16": "uint"}


def signature_mismatches(shader: Subject, entry: Entry) -> Iterator[tuple[str, str]]:
    """The semantic at fault, and a message."""
    for which in SIGNATURES:
        if part := signature_part(shader._container, which):
            for row, fault in _compare(rows_of(shader, which), getattr(entry, which), noun(which, entry.stage)):
                yield semantic_name(row.semantic, row.index), f"{part.name} {fault}"


def _compare(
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
            if fault := _difference(row, same_place.pop(), what):
                yield row, fault
        elif row.semantic.lower() not in placeless:
            yield row, f"has the {what} {_describe(row)}, which the code does not declare"
    for rows in unmatched.values():
        yield from ((row, f"lacks the {what} {_describe(row)}, which the code declares") for row in rows)


def _usage_mask(element: Element, row: int) -> int:
    return (element.usage_mask or 0) << max(element.start_column, 0)


def _place(row: SignatureRow) -> tuple[object, ...]:
    return row.stream, row.index, row.register, row.mask if row.register is not None else None


def _difference(stored: SignatureRow, declared: SignatureRow, what: str) -> str | None:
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
