"""Which structs a module's text declares, and in what order."""

from collections.abc import Callable, Iterable
from operator import itemgetter

import numpy as np

from dxilkit.ir.codes import ConstantCode
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.tables import NONE
from dxilkit.ir.types import IDENTIFIED
from dxilkit.ir.values import Global, Value


def used_structs(loaded: Loaded) -> list[int]:
    """The rows of the identified structs, in the order in which a walk of the whole module first meets them."""
    module, walk = loaded.module, _Walk(loaded)
    for variable in module.variables:
        walk.global_value(variable, [variable.initializer])
    for alias in module.aliases:
        walk.global_value(alias, [alias.aliasee])
    for function in loaded.functions:
        walk.global_value(function, function.attached_constants.values())
        if function.body != NONE:
            walk.body(function)
    structs = {row for row, kind in enumerate(module.type_columns.kind) if kind in IDENTIFIED}
    for nodes in loaded.named_metadata.values():
        if structs <= walk.met_types:  # most metadata follows the last struct, and is slow to walk
            break
        for node in nodes:
            walk.operand(~node.row)
    return [row for row in walk.types if row in structs]


class _Walk:
    """Values and metadata are both numbered as in `tables.operands`."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self._module = loaded, loaded.module
        self.types: list[int] = []
        self.met_types: set[int] = set()
        tables, constants = self._module.tables, self._module.constant_rows
        codes = tables.records["code"][tables.values["source"][constants]]
        # What is still to be visited: constants that are not plain numbers, and (from the end) metadata.
        self._is_wanted = np.zeros(len(tables.values) + len(tables.metadata), np.bool_)
        self._is_wanted[constants] = (codes != ConstantCode.INTEGER) & (codes != ConstantCode.FLOAT)
        self._is_wanted[len(tables.values) :] = True

    def global_value(self, value: Global, constants: Iterable[Value | None]) -> None:
        self._type(self._module.value_columns.type[value.row])
        for constant in filter(None, constants):
            self.operand(constant.row)

    def body(self, function: Function) -> None:
        """For each instruction in turn its type, its operands and its attachments, leaving out most repeats."""
        module, rows = self._module, function.instruction_rows
        types = module.instruction_columns.type[rows.start : rows.stop].tolist()
        visits: list[tuple[int, Callable[[int], None], int]] = []
        place = 0
        for type_ in dict.fromkeys(types):
            place = types.index(type_, place)
            visits += [(rows[place], self._type, type_)] if type_ != NONE else []
        users, operands = module.uses(rows)
        wanted = self._is_wanted[operands] & ((operands >= 0) | self._loaded.has_debug_info)
        met = set()
        for row, operand in zip(users[wanted].tolist(), operands[wanted].tolist(), strict=True):
            if operand not in met:
                met.add(operand)
                visits.append((row, self.operand, operand))
        for row, attachments in function.attachments_by_row.items():
            visits += [(row, self.operand, ~node.row) for _, node in self._loaded.in_order(attachments) if row != NONE]
        for _, visit, number in sorted(visits, key=itemgetter(0)):
            visit(number)

    def operand(self, root: int) -> None:
        loaded, is_wanted, pending = self._loaded, self._is_wanted.data, [root]
        values, codes = self._module.value_columns, self._module.record_columns.code
        while pending:
            number = pending.pop()
            if number < 0:
                number = loaded.wrapped_values.get(~number, number)
            if not is_wanted[number]:
                continue
            is_wanted[number] = False
            if number >= 0:
                self._type(values.type[number])
                is_leaf = codes[values.source[number]] in (ConstantCode.NULL, ConstantCode.UNDEF)
                if not is_leaf and isinstance(constant := self._module.value(number), Constant):
                    pending += [operand.row for operand in reversed(constant.operands)]
            elif ~number in loaded.nodes:
                pending += [~row for row in reversed(loaded.nodes[~number].operand_rows) if row != NONE]

    def _type(self, root: int) -> None:
        """A type counts as met when it is queued, not when it is visited, which changes the order."""
        met, pending = self.met_types, [] if root in self.met_types else [root]
        met.add(root)
        while pending:
            self.types.append(pending.pop())
            for part in reversed(self._module.type_parts[self.types[-1]]):
                if part not in met:
                    met.add(part)
                    pending.append(part)
