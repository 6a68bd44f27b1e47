"""Metadata as text. Nodes are numbered in the order in which they are first referred to, depth first."""

import re
from collections.abc import Sequence

from dxilkit.ir.metadata import DebugNode, Location, Metadata, Node
from dxilkit.ir.printer.debug import debug_text
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import quoted
from dxilkit.ir.values import Value
from dxilkit.text import encode

_NOT_IN_NAMES = re.compile(rb"^[0-9]|[^-$._0-9A-Za-z]")


class MetadataTexts:
    def __init__(self, loaded: Loaded, values: ValueTexts) -> None:
        self._budget, self._typed = loaded.budget, values.typed
        self._nodes: dict[int, list[int] | Node] = {}
        # By row, how each item is referred to. A node has nothing until it is numbered; NONE finds "null" at the end.
        self._texts = [""] * len(loaded.metadata) + ["null"]
        for row, item in enumerate(loaded.metadata):
            if isinstance(item, int):
                self._texts[row] = values.typed(item)
            elif isinstance(item, str):
                self._texts[row] = f"!{quoted(item)}"
            else:
                self._nodes[row] = item
        self._numbered: list[int | Location] = []
        self._locations: dict[Location, str] = {}
        self._location_rows: dict[Location, int] = {}
        self._distinct: set[int] = set()
        self._twins: dict[int, int] = {}
        self._merge_equal_nodes()

    def reference(self, row: int) -> str:
        """How an item is referred to. A node is numbered now, with all that it leads to, if it was not before."""
        texts, pending = self._texts, [row]
        while pending:
            met = pending.pop()
            twin = self._twins.get(met, met)
            if not texts[twin]:
                texts[twin] = self._number(twin)
                pending += [item for item in reversed(_operand_rows(self._nodes[twin])) if not texts[item]]
            texts[met] = texts[twin]
        return texts[row]

    def location(self, location: Location) -> str:
        """The reference to an instruction's location, which is a node in the text, though not in the file."""
        if location in self._location_rows:
            return self.reference(self._location_rows[location])
        if location not in self._locations:
            self._locations[location] = self._number(location)
            self._operand(location.scope)
            self._operand(location.inlined_at)
        return self._locations[location]

    def attachments(self, attachments: Sequence[tuple[str, Node]], separator: str) -> str:
        spend = self._budget.spend
        return "".join([spend(f"{separator}!{_name(kind)} {self.reference(node.row)}") for kind, node in attachments])

    def named(self, name: str, nodes: Sequence[Node]) -> str:
        return f"!{_name(name)} = !{{{', '.join(map(self._operand, nodes))}}}"

    def lines(self) -> list[str]:
        """The definition of each node that has been numbered."""
        return [f"!{number} = {self._definition(node)}" for number, node in enumerate(self._numbered)]

    def _merge_equal_nodes(self) -> None:
        """LLVM keeps one copy of equal nodes that are not distinct, and not every writer does."""
        texts, twins, firsts = self._texts, self._twins, dict[tuple[object, ...], int]()
        for row, node in self._nodes.items():
            if (isinstance(node, Node) and node.is_distinct) or row in _operand_rows(node):
                self._distinct.add(row)
            elif not isinstance(node, DebugNode):
                contents = tuple([texts[item] or twins.get(item, item) for item in _operand_rows(node)])
                twins[row] = firsts.setdefault(contents, row)
            elif node.kind == "DILocation":
                twins[row] = self._location_rows.setdefault(Location(*node.fields.values()), row)

    def _number(self, node: int | Location) -> str:
        self._numbered.append(node)
        return f"!{len(self._numbered) - 1}"

    def _operand(self, item: "Metadata | None") -> str:
        if isinstance(item, Node):
            return self.reference(item.row)
        if isinstance(item, Value):
            return self._typed(item.row)
        return "null" if item is None else self._budget.spend(f"!{quoted(item)}")

    def _definition(self, node: int | Location) -> str:
        if isinstance(node, Location):
            column = f", column: {node.column}" if node.column else ""
            caller = f", inlinedAt: {self._operand(node.inlined_at)}" if node.inlined_at else ""
            return f"!DILocation(line: {node.line}{column}, scope: {self._operand(node.scope)}{caller})"
        if isinstance(held := self._nodes[node], DebugNode):
            text = self._budget.spend(debug_text(held, self._operand))
        else:
            text = f"!{{{self._budget.join([self._texts[item] for item in _operand_rows(held)])}}}"
        return f"distinct {text}" if node in self._distinct else text


def _operand_rows(node: list[int] | Node) -> list[int]:
    return node if isinstance(node, list) else node.operand_rows


def _name(name: str) -> str:
    return _NOT_IN_NAMES.sub(lambda match: b"\\%02X" % match[0][0], encode(name)).decode() or "<empty name> "
