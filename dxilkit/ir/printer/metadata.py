"""Metadata as text. Nodes are numbered in the order in which they are first referred to, depth first."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from dxilkit.ir.metadata import DebugNode, Location, Metadata, Node
from dxilkit.ir.printer.debug import debug_text
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import escaped, quoted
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
        self._twins: dict[int, int] = {}
        self._merge_equal_nodes()

    def reference(self, row: int) -> str:
        """How an item is referred to. A node is numbered now, with all that it leads to, if it was not before."""
        texts, pending = self._texts, [row]
        while pending:
            met = pending.pop()
            twin = self._twins.get(met, met)
            if not texts[twin]:
                texts[twin], node = self._number(twin), self._nodes[twin]
                pending += filterfalse(
                    texts.__getitem__, reversed(node if isinstance(node, list) else node.operand_rows)
                )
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
            if isinstance(node, list) and row not in node:
                twins[row] = firsts.setdefault(tuple([texts[item] or twins.get(item, item) for item in node]), row)
            elif isinstance(node, DebugNode) and not _is_distinct(node) and node.kind == "DILocation":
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
        held = self._nodes[node]
        if isinstance(held, DebugNode):
            text = self._budget.spend(debug_text(held, self._operand))
        else:
            rows = held if isinstance(held, list) else held.operand_rows
            text = f"!{{{self._budget.join([*map(self._texts.__getitem__, rows)])}}}"
        return f"distinct {text}" if (node in held if isinstance(held, list) else _is_distinct(held)) else text


def _is_distinct(node: Node) -> bool:
    return node.is_distinct or node.row in node.operand_rows


def _name(name: str) -> str:
    return escaped(encode(name), _NOT_IN_NAMES) or "<empty name> "
