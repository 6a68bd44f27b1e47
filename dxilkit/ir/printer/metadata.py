"""Metadata as text. Nodes are numbered in the order in which they are first referred to, depth first."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from dxilkit.ir.metadata import DebugNode, Location, Metadata, Node
from dxilkit.ir.module import Module
from dxilkit.ir.printer.debug import debug_text
from dxilkit.ir.spelling import Budget, quoted
from dxilkit.ir.values import Value
from dxilkit.text import encode

# What gets a number. An instruction's location is a node in the text, though not in the file.
_Numbered: TypeAlias = Node | Location
_NOT_IN_NAMES = re.compile(rb"^[0-9]|[^-$._0-9A-Za-z]")


class MetadataTexts:
    def __init__(self, module: Module, typed: list[str], budget: Budget) -> None:
        self._typed, self._budget = typed, budget
        self._numbers: dict[_Numbered, str] = {}
        self._strings: dict[str, str] = {}
        self._twins: dict[object, _Numbered] = {}
        self._merge_equal_nodes(module)

    def operand(self, item: "Metadata | Location | None") -> str:
        """How the item is referred to. A node is numbered now, with all that it leads to, if it was not before."""
        if isinstance(item, Value):
            return self._typed[item.row]
        if isinstance(item, str):
            return self._strings.get(item) or self._strings.setdefault(item, f"!{quoted(item)}")
        if item is None:
            return "null"
        node = self._twins.get(item, item)
        if node not in self._numbers:
            self._number(node)
        return self._numbers[node]

    def attachments(self, attachments: Sequence[tuple[str, _Numbered]], separator: str) -> str:
        spend = self._budget.spend
        return "".join([spend(f"{separator}!{_name(kind)} {self.operand(node)}") for kind, node in attachments])

    def named(self, name: str, nodes: Sequence[Node]) -> str:
        return f"!{_name(name)} = !{{{', '.join(map(self.operand, nodes))}}}"

    def lines(self) -> list[str]:
        """The definition of each node that has been numbered."""
        return [self._budget.spend(f"{number} = {self._definition(node)}") for node, number in self._numbers.items()]

    def _merge_equal_nodes(self, module: Module) -> None:
        """LLVM keeps one copy of equal nodes that are not distinct, and not every writer does."""
        firsts: dict[tuple[object, ...], Node] = {}
        for node in map(module.metadata, range(len(module.tables.metadata))):
            if not isinstance(node, Node) or _is_distinct(node):
                continue
            if not isinstance(node, DebugNode):
                self._twins[node] = firsts.setdefault(tuple(map(self._identity, node.operands)), node)
            elif node.kind == "DILocation":
                self._twins.setdefault(Location(*node.fields.values()), node)

    def _identity(self, item: "Metadata | None") -> object:
        return self._twins.get(item, item) if isinstance(item, Node) else self.operand(item)

    def _number(self, root: _Numbered) -> None:
        pending = [root]
        while pending:
            node = pending.pop()
            node = self._twins.get(node, node)
            if node not in self._numbers:
                self._numbers[node] = f"!{len(self._numbers)}"
                operands = node.operands if isinstance(node, Node) else (node.scope, node.inlined_at)
                pending += [item for item in reversed(operands) if isinstance(item, Node)]

    def _definition(self, node: _Numbered) -> str:
        if isinstance(node, Location):
            column = f", column: {node.column}" if node.column else ""
            caller = f", inlinedAt: {self.operand(node.inlined_at)}" if node.inlined_at else ""
            return f"!DILocation(line: {node.line}{column}, scope: {self.operand(node.scope)}{caller})"
        if isinstance(node, DebugNode):
            text = debug_text(node, lambda item: self._budget.spend(self.operand(item)))
        else:
            text = f"!{{{self._budget.join(list(map(self.operand, node.operands)))}}}"
        return f"distinct {text}" if _is_distinct(node) else text


def _is_distinct(node: Node) -> bool:
    return node.is_distinct or node in node.operands


def _name(name: str) -> str:
    return _NOT_IN_NAMES.sub(lambda match: b"\\%02X" % match[0][0], encode(name)).decode() or "<empty name> "
