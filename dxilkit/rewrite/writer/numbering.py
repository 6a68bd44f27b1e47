"""Finds the types, constants and metadata that a draft still uses, and numbers them."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, TypeAlias

from dxilkit.ir.codes import TypeCode
from dxilkit.ir.references import references
from dxilkit.rewrite.writer.draft import Constant, Draft, Linked, Metadata, Type, Value

Record: TypeAlias = tuple[int, list[Any]]  # a code and its fields


class Numbering:
    """What a draft still uses. `numbers` has each type's, value's and metadata's number, in its own sequence."""

    def __init__(self, draft: Draft) -> None:
        reached = list(post_order(roots(draft), Constant | Metadata))
        self.metadata = [item for item in reached if isinstance(item, Metadata) and not is_local(item)]
        constants = [item for item in reached if isinstance(item, Constant)]
        self.types = _used_types(draft, [*draft.globals, *reached])
        self.numbers: dict[Any, int] = {type_: number for number, type_ in enumerate(self.types)}
        # Grouping by type saves the records that change it. Compound constants stay after what they are made of.
        last = {it: len(self.types) for it in constants if any(isinstance(field, Value) for field in it.fields)}
        self.constants = sorted(constants, key=lambda constant: last.get(constant, self.numbers[constant.type]))
        self.module_values = len(draft.globals) + len(constants)
        self.numbers.update(zip([*draft.globals, *self.constants], count()))
        self.numbers.update(zip(self.metadata, count()))

    def record(self, block: int, code: int, fields: list[Any]) -> Record:
        """A record's code, and its fields with a number for each object."""
        numbers = self.numbers
        return code, [
            field if letter == "." else 0 if field is None else numbers[field] + (letter in "VM")
            for letter, field in zip(references(block, code, len(fields)), fields, strict=True)
        ]


def is_local(metadata: Metadata) -> bool:
    """Whether metadata wraps an argument or a result, and so is written inside a function."""
    return metadata.value is not None and not isinstance(metadata.value, Linked)


def post_order(starts: Iterable[Any], through: Any) -> Iterator[Linked]:
    """Each object of the class `through` that `starts` hold or lead to, once, after those that it refers to."""
    seen: set[Linked] = set()
    stack: list[tuple[Linked | None, Iterator[Any]]] = [(None, iter(dict.fromkeys(starts)))]
    while stack:
        for item in stack[-1][1]:
            if item not in seen and isinstance(item, through):
                seen.add(item)
                stack.append((item, iter(item.fields)))
                break
        else:
            if finished := stack.pop()[0]:
                yield finished


def roots(draft: Draft) -> list[Any]:
    """All that the globals, the named metadata and the code refer to directly, apart from results."""
    found = [field for value in draft.globals for field in value.fields]
    for nodes in draft.named_metadata.values():
        found += nodes
    for function in draft.definitions:
        found += function.attachments.values()
        for instruction in function.instructions():
            found += instruction.operands
            if instruction.attachments or instruction.location:
                found += *instruction.attachments.values(), *(instruction.location or ())
    return [item for item in found if isinstance(item, Linked)]


def _used_types(draft: Draft, records: list[Linked]) -> list[Type]:
    """The types that are used, in the draft's order, in which only a named struct is used before it is defined."""
    used = {record.type for record in records}
    used.update(field for record in records for field in record.fields if isinstance(field, Type))
    used |= {instruction.type for instruction in draft.instructions()}
    # LLVM lists these two in every module, and some readers count on it.
    used |= {draft.type(TypeCode.VOID), draft.type(TypeCode.METADATA)}
    fresh = used
    while fresh := {part for type_ in fresh for part in (type_.element, *type_.members) if part and part not in used}:
        used |= fresh
    return [type_ for type_ in draft.types.values() if type_ in used]
