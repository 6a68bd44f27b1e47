"""All that a module's code uses, to be compared before and after folding."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from dxilkit import limits
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Resource
from dxilkit.rewrite.control_flow import reachable
from dxilkit.rewrite.handles import CREATIONS, Handles
from dxilkit.rewrite.ports import Port, port_of
from dxilkit.rewrite.requirements import Requirements, Rules, is_groupshared
from dxilkit.rewrite.specialisation import entries_by_function
from dxilkit.rewrite.writer.draft import Constant, Draft, Function, Global
from dxilkit.rewrite.writer.numbering import post_order


class Uses(NamedTuple):
    """What one function's own instructions use."""

    resources: set[Resource]
    symbols: set[Global]
    requirements: Requirements


class Inventory:
    def __init__(self, draft: Draft, handles: Handles, program: DxilModule) -> None:
        self.draft, self.handles, self.entries = draft, handles, entries_by_function(program)
        # A module that is not meant for any one validator says 0.0, and follows the newest rules.
        version = program.validator_version or (1, 0)
        self.rules = Rules(handles, (2, 0) if version == (0, 0) else version)
        self._call_pairs = 0
        self.has_native_16_bits = not program.min_precision
        self.functions = {function: self._uses(function) for function in draft.definitions}
        self.resources = {resource for uses in self.functions.values() for resource in uses.resources}
        self.symbols = {symbol for uses in self.functions.values() for symbol in uses.symbols}
        self.ports = set(self._ports(program))

    def flags(self, declared: Collection[Resource]) -> set[str]:
        """The whole module's."""
        own = (flag for uses in self.functions.values() for flag in uses.requirements.flags)
        return {*own, *self.rules.of_resources(declared)}

    def with_callees(self, function: Function) -> list[Uses]:
        def callees(caller: Function) -> Iterable[Function]:
            return (
                symbol for symbol in self.functions[caller].symbols if isinstance(symbol, Function) and symbol.blocks
            )

        found = [self.functions[called] for called in reachable([function], callees)]
        self._call_pairs += len(found)
        self.draft.check_limit(self._call_pairs, limits.MAX_CALL_PAIRS, "pairs of a caller and a callee")
        return found

    def _uses(self, function: Function) -> Uses:
        requirements = self.rules.of_function(function, self.entries.get(function.name))
        return Uses(*resources_and_symbols(function, self.handles), requirements)

    def _ports(self, program: DxilModule) -> Iterable[Port]:
        if not (entry := program.entry):
            return ()
        return filter(None, (port_of(call, entry) for function in self.functions for call in function.instructions()))


def resources_and_symbols(function: Function, handles: Handles) -> tuple[set[Resource], set[Global]]:
    operands = {operand for instruction in function.instructions() for operand in instruction.operands}
    operands.update(field for constant in list(post_order(operands, Constant)) for field in constant.fields)
    symbols = {operand for operand in operands if isinstance(operand, Global)}
    created = {handles.follow(call).resource for call in function.instructions() if call.operation in CREATIONS}
    if None in created:  # a handle that cannot be told may be any
        return set(handles.resources), symbols
    return set(filter(None, (*created, *map(handles.by_symbol.get, symbols)))), symbols


def groupshared_bytes(symbols: Iterable[Global]) -> int:
    return sum(
        symbol.type.element.size for symbol in set(symbols) if is_groupshared(symbol.type) and symbol.type.element
    )
