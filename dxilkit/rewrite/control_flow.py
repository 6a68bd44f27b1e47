"""A function's control-flow graph: questions about it, and edits that keep it sound."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from dxilkit import _core, limits
from dxilkit.rewrite.writer.draft import Block, Draft, Function, Instruction, Value, is_undef

_Node = TypeVar("_Node")


def joins(function: Function) -> dict[Block, Block | None]:
    """The first block that every path from a block goes through, or None if the paths only meet at the end.

    A block that can never reach the end has no entry.
    """
    blocks, end = [*function.blocks, None], len(function.blocks)
    numbers = {block: number for number, block in enumerate(blocks)}
    successors = [[numbers[successor] for successor in block.successors] or [end] for block in function.blocks]
    _, dominators = _core.control_flow([*successors, []], end, True)
    return {block: blocks[number] for block, number in zip(blocks, dominators, strict=True) if block and number >= 0}


def _ways_in(function: Function) -> Counter[Block]:
    return Counter(successor for block in function.blocks for successor in block.successors)


def reachable(roots: Iterable[_Node], neighbours: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """The nodes that `roots` lead to. Each follows one that leads to it, and so follows its dominators."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def reachable_blocks(function: Function) -> list[Block]:
    return reachable(function.blocks[:1], lambda block: block.successors)


def phis(block: Block) -> list[Instruction]:
    return [instruction for instruction in block.instructions if instruction.opcode == "phi"]


def jump(block: Block, target: Block) -> None:
    """End the block with a plain branch. `prune` must follow."""
    branch = block.instructions[-1]
    branch.opcode, branch.operands, branch.targets, branch.location = "br", [], [target], None
    branch.attachments = {kind: node for kind, node in branch.attachments.items() if kind == "llvm.loop"}


def prune(function: Function) -> None:
    """Remove the blocks that cannot run, and the values of phis whose edges are gone."""
    kept = set(reachable_blocks(function))
    function.blocks = [block for block in function.blocks if block in kept]
    edges = Counter((block, successor) for block in function.blocks for successor in block.successors)
    for block in function.blocks:
        for phi in phis(block):
            seen, values, sources = dict.fromkeys(phi.targets, 0), [], []
            for value, source in zip(phi.operands, phi.targets, strict=True):
                if seen[source] < edges[source, block]:
                    seen[source] += 1
                    values.append(value)
                    sources.append(source)
            phi.operands, phi.targets = values, sources


def flatten_empty_branches(function: Function) -> None:
    """Turn a branch that only picks between values into selects, unless the source said [branch]."""
    ways_in = _ways_in(function)
    for block in function.blocks:
        branch = block.instructions[-1]
        if branch.opcode != "br" or not branch.operands or branch.attachments:
            continue
        empty = [arm for arm in branch.targets if len(arm.instructions) == len(arm.successors) == ways_in[arm] == 1]
        edges = [(arm, arm.successors[0]) if arm in empty else (block, arm) for arm in branch.targets]
        (if_true, join), (if_false, other_join) = edges
        if join is not other_join or ways_in[join] != 2:
            continue
        choices = phis(join)
        is_plain = all(phi.type.bits and set(phi.targets) == {if_true, if_false} for phi in choices)
        if is_plain and not any(is_undef(value) for phi in choices for value in phi.operands):
            for phi in choices:
                values = dict(zip(phi.targets, phi.operands, strict=True))
                phi.opcode, phi.targets = "select", []
                phi.operands = [*branch.operands, values[if_true], values[if_false]]
            jump(block, join)
    if ways_in != _ways_in(function):
        prune(function)


def merge_blocks(function: Function) -> None:
    """Join each block to the one before it, where that is the only way in and the only way on."""
    ways_in, merged_into = _ways_in(function), {}
    for block in reachable_blocks(function):
        while block not in merged_into and len(block.successors) == 1:
            after = block.successors[0]
            if ways_in[after] > 1 or after is function.blocks[0] or phis(after):
                break
            block.instructions[-1:] = after.instructions
            merged_into[after] = block
    function.blocks = [block for block in function.blocks if block not in merged_into]
    for block in function.blocks:
        block.use_order = []
        for phi in phis(block):
            phi.targets = [merged_into.get(source, source) for source in phi.targets]


def replace_values(function: Function, replacements: Mapping[Value, Value]) -> None:
    """Remove these instructions, and have their users take the new values."""
    if not replacements:
        return
    replaced = replacements.keys()
    for block in function.blocks:
        block.instructions = [instruction for instruction in block.instructions if instruction not in replaced]
        for instruction in block.instructions:
            if not replaced.isdisjoint(instruction.operands):
                instruction.operands = [replacements.get(operand, operand) for operand in instruction.operands]


def deciders(draft: Draft, joins: Mapping[Block, Block | None]) -> dict[Block, list[Block]]:
    """The blocks whose branches decide whether each block runs, for those that can reach the end."""
    found: dict[Block, list[Block]] = {block: [] for block in joins}
    count = 0
    for block, join in joins.items():
        for successor in block.successors:
            runner: Block | None = successor
            while runner in joins and runner and runner is not join and found[runner][-1:] != [block]:
                found[runner].append(block)
                runner, count = joins[runner], count + 1
        draft.check_limit(count, limits.MAX_CONTROL_DEPENDENCES, "dependences of a block on a branch")
    return found
