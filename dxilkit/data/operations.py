"""The operation tables: LLVM's opcodes, DXIL's operations, and the opcodes of shader models 4 and 5."""

import os
from functools import cache
from typing import Any, NamedTuple


class Operation(NamedTuple):
    """One row of a table. Columns that a table lacks are empty; docs/architecture.md lists the words in each."""

    opcode: int
    name: str
    family: str = ""  # the "class" column: operations that share one declaration, such as dx.op.unary
    category: str = ""
    model: str = ""
    counters: tuple[str, ...] = ()
    memory: str = ""
    traits: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()  # a DXIL operation's arguments after its opcode
    overload: str = ""  # the type that its function is named after
    stages: tuple[str, ...] = ()  # that can run it; none means all
    feature: tuple[str, ...] = ()  # the shader flags that it sets
    usage: tuple[str, ...] = ()  # the fields of `Usage` that it sets
    handle: str = ""  # how it makes a handle
    access: tuple[str, ...] = ()  # operand:access, for each operand that is a resource or a sampler
    footprint: str = ""  # which bytes of a buffer it reaches
    signature: str = ""  # what it does with a signature, or the system value that it reads
    unit: str = ""  # the kind of work that it is. Without one it has no price
    result: str = ""  # how that varies between lanes
    insts: str = ""  # its fitted price, in machine instructions
    cycles: str = ""
    spelling: str = ""  # FXC's, where that is not its name
    literals: str = ""  # how FXC shows them: float, int, or any where they are only moved
    converted: tuple[str, ...] = ()  # the operands, from 0, that take the result's precision


_LISTS = {name for name, default in Operation._field_defaults.items() if default == ()}


def read_table(name: str) -> list[list[str]]:
    """The cells of one of this package's TSV files, the header's first."""
    with open(os.path.join(os.path.dirname(__file__), f"{name}.tsv"), encoding="utf-8") as file:
        return [line.split("\t") for line in file.read().splitlines()]


@cache
def operations(table: str) -> dict[int, Operation]:
    """The rows of the table `"llvm"`, `"dxil"` or `"sm4"`, by opcode and in file order."""
    header, *lines = read_table(f"{table}_ops")
    columns = ["family" if name == "class" else name for name in header[2:]]
    rows = {}
    for opcode, name, *cells in lines:
        facts: dict[str, Any] = {
            column: tuple(cell.split(",")) if column in _LISTS else cell
            for column, cell in zip(columns, cells, strict=False)
            if cell
        }
        rows[int(opcode)] = Operation(int(opcode), name, **facts)
    return rows


@cache
def opcodes(table: str) -> dict[str, int]:
    """The opcode of each name in a table."""
    return {operation.name: opcode for opcode, operation in operations(table).items()}


def operation_name(table: str, opcode: int) -> str:
    known = operations(table).get(opcode)
    return known.name if known else f"op{opcode}"


@cache
def system_values() -> list[str]:
    """The system values that operations of their own read."""
    return [row.signature for row in operations("dxil").values() if row.signature.startswith("SV_")]
