"""Which structs a module's text declares, in what order, and under what names."""

from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function, MetadataArgument
from dxilkit.ir.metadata import Node
from dxilkit.ir.module import Module
from dxilkit.ir.printer.loading import Loaded
from dxilkit.ir.tables import NONE, ValueKind
from dxilkit.ir.types import Type


def struct_names(*modules: Module) -> dict[Type, str]:
    """The names that structs have when these modules are loaded together.

    One whose name is taken becomes the owner's twin if their fields are the same, and otherwise gets a number.
    """
    names: dict[Type, str] = {}
    owners: dict[str, tuple[Type, object]] = {}
    twins: dict[Type | None, Type] = {}
    shapes: dict[object, Type] = {}
    suffixes = count()
    for type_ in (type_ for module in modules for type_ in module.types):
        parts = [twins.get(part, part) for part in (type_.element, *type_.members)]
        shape = (type_.kind, type_.bits, type_.length, type_.address_space, type_.is_packed, type_.is_variadic, *parts)
        if not type_.is_identified:
            twins[type_] = shapes.setdefault(shape, type_)
        elif given := type_.name:
            name = given
            while name in owners:
                name = f"{given}.{next(suffixes)}"
            owners[name] = type_, shape
            owner, owner_shape = owners[given]
            twins[type_], names[type_] = (
                (owner, given) if shape == owner_shape and not type_.is_opaque else (type_, name)
            )
    return names


def used_structs(loaded: Loaded) -> list[Type]:
    """The identified structs, in the order in which a walk of the whole module first meets them."""
    seen: set[object] = set()
    structs: list[Type] = []
    for root in _roots(loaded):
        pending = [root]
        while pending:
            item = pending.pop()
            if isinstance(item, Constant | Node) and item not in seen:
                seen.add(item)
                pending += reversed(item.operands)
                pending += [item.type] if isinstance(item, Constant) else []
            elif isinstance(item, Type) and item not in seen:
                structs += _new_structs(item, seen)
    return structs


def _new_structs(root: Type, seen: set[object]) -> Iterator[Type]:
    # A type counts as met when it is queued, not when it is visited, which changes the order.
    seen.add(root)
    pending = [root]
    while pending:
        type_ = pending.pop()
        if type_.is_identified:
            yield type_
        for part in reversed((type_.element, *type_.members)):
            if part and part not in seen:
                seen.add(part)
                pending.append(part)


def _roots(loaded: Loaded) -> Iterator[object]:
    module = loaded.module
    for variable in module.variables:
        yield from (variable.type, variable.initializer)
    for alias in module.aliases:
        yield from (alias.type, alias.aliasee)
    for function in loaded.functions:
        yield from (function.type, *function.attached_constants.values())
        if function.body != NONE:
            yield from _first_uses(function, loaded)
    for nodes in loaded.named_metadata.values():
        yield from nodes


def _first_uses(function: Function, loaded: Loaded) -> Iterable[object]:
    """Each instruction's type, constant and metadata operands, and attachments, leaving out most repeats."""
    module, rows = function.module, function.instruction_rows
    instructions = module.tables.instructions[rows.start : rows.stop]
    uses: list[tuple[int, int, object]] = []
    types, places = np.unique(instructions["type"], return_index=True)
    for type_, place in zip(types.tolist(), (places + rows.start).tolist(), strict=True):
        uses += [(place, 0, module.type(type_))] if type_ != NONE else []
    users, operands = module.uses(rows)
    values = module.tables.values[np.maximum(operands, 0)]
    may_hold_struct = (values["kind"] == ValueKind.CONSTANT) & (values["is_integer"] == 0)
    chosen = np.where(operands < 0, loaded.has_debug_info, may_hold_struct).nonzero()[0]
    firsts = chosen[np.sort(np.unique(operands[chosen], return_index=True)[1])]
    for operand, place in zip(map(module.value, operands[firsts].tolist()), users[firsts].tolist(), strict=True):
        uses.append((place, 1, operand.metadata if isinstance(operand, MetadataArgument) else operand))
    for place, attachments in function.attachments_by_row.items():
        uses += [(place, 2, node) for _, node in loaded.in_order(attachments) if place != NONE]
    return [item for _, _, item in sorted(uses, key=lambda use: use[:2])]
