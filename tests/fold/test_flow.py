"""The passes on graphs that no fixture has."""

import random

import pytest

import dxilkit
from dxilkit import limits
from dxilkit.errors import Origin
from dxilkit.rewrite import control_flow
from dxilkit.rewrite.algebra import Algebra
from dxilkit.rewrite.liveness import remove_dead_code
from dxilkit.rewrite.propagation import propagate
from dxilkit.rewrite.writer.draft import NO_TYPE, Block, Draft, Function, Instruction, Value


def function_of(successors, condition):
    function = Function(NO_TYPE)
    function.blocks = [Block() for _ in successors]
    for block, targets in zip(function.blocks, successors, strict=True):
        block.instructions = [Instruction("br" if targets else "ret", NO_TYPE, [condition] * (len(targets) == 2))]
        block.instructions[0].targets = [function.blocks[target] for target in targets]
    return function


def can_end(start, avoiding):
    reached = control_flow.reachable([start], lambda block: [it for it in block.successors if it is not avoiding])
    return any(not block.successors for block in reached)


@pytest.mark.parametrize("seed", range(60))
def test_a_join_is_the_nearest_block_on_every_path_to_the_end(seed):
    source = random.Random(seed)
    successors = [source.choices(range(1, 12), k=source.choice([0, 1, 1, 2, 2, 2, 2])) for _ in range(11)]
    function = function_of([*successors, []], Value(NO_TYPE))
    ending = [block for block in function.blocks if can_end(block, None)]
    unavoidable = {block: [it for it in ending if it is not block and not can_end(block, it)] for block in ending}
    nearest = {
        block: max(found, key=lambda it: len(unavoidable[it]), default=None) for block, found in unavoidable.items()
    }

    assert control_flow.joins(function) == nearest


@pytest.mark.parametrize("is_constant", [True, False])
def test_thousands_of_nested_branches_fold_without_recursion(is_constant):
    draft, depth = Draft(Origin().error), 3000
    opening = [[level + 1, 2 * depth - level] for level in range(depth)]
    closing = [[level + 1] for level in range(depth, 2 * depth)]
    function = function_of([*opening, *closing, []], draft.integer(1, 1) if is_constant else Value(NO_TYPE))

    propagate(function, Algebra(draft, all_precise=False, flushes=False), fold_branches=True)
    remove_dead_code(draft, function)
    control_flow.merge_blocks(function)

    assert [instruction.opcode for instruction in function.instructions()] == ["ret"]


def test_loops_nested_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONTROL_DEPENDENCES", 100)
    function = function_of(
        [*([level + 1] for level in range(20)), *([20 - level, 21 + level] for level in range(20)), []], None
    )

    with pytest.raises(dxilkit.LimitError, match="past the limit of 100"):
        control_flow.deciders(Draft(Origin().error), control_flow.joins(function))
