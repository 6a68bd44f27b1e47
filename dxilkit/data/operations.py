"""The operation tables: LLVM's opcodes, DXIL's operations and shader model 4 and 5 opcodes, with their counters."""

import os
from functools import cache
from typing import NamedTuple


class Operation(NamedTuple):
    """One row of a table in `data/`. Columns that a table lacks are empty."""

    opcode: int
    name: str
    family: str  # the "class" column: operations that share one declaration, such as dx.op.unary
    category: str
    model: str
    counters: tuple[str, ...]
    memory: str
    traits: tuple[str, ...]
    operands: tuple[str, ...]  # a DXIL operation's arguments after its opcode


@cache
def operations(table: str) -> dict[int, Operation]:
    """The rows of the table `"llvm"`, `"dxil"` or `"sm4"`, by opcode and in file order."""
    with open(os.path.join(os.path.dirname(__file__), f"{table}_ops.tsv"), encoding="utf-8") as file:
        columns, *lines = (line.split("\t") for line in file.read().splitlines())
    rows = (dict(zip(columns, line, strict=False)) for line in lines)
    return {int(row["opcode"]): _operation(row) for row in rows}


@cache
def opcodes(table: str) -> dict[str, int]:
    """The opcode of each name in a table."""
    return {operation.name: opcode for opcode, operation in operations(table).items()}


def operation_name(table: str, opcode: int) -> str:
    known = operations(table).get(opcode)
    return known.name if known else f"op{opcode}"


def _operation(row: dict[str, str]) -> Operation:
    cell = row.get
    return Operation(
        int(row["opcode"]), row["name"], cell("class", ""), cell("category", ""), cell("model", ""),
        _items(cell("counters")), cell("memory", ""), _items(cell("traits")), _items(cell("operands")),
    )  # fmt: skip


def _items(cell: str | None) -> tuple[str, ...]:
    return tuple(cell.split(",")) if cell else ()
