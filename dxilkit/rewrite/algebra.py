"""What one instruction can be replaced with, given its operands."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from dxilkit.ir.codes import ConstantCode, ModuleCode, TypeCode, flag_names
from dxilkit.rewrite import arithmetic
from dxilkit.rewrite.arithmetic import real
from dxilkit.rewrite.writer.draft import Constant, Draft, Global, Instruction, Value, is_undef

_COMMUTATIVE = ("add", "mul", "and", "or", "xor", "fadd", "fmul", "UMax", "UMin")
# With this right operand the result is the left one, or that operand itself. -1 stands for all ones.
_NEUTRAL = {
    "add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "lshr": 0, "ashr": 0, "mul": 1, "udiv": 1, "sdiv": 1, "and": -1,
    "UMax": 0, "UMin": -1,
}  # fmt: skip
_ABSORBING = {"mul": 0, "and": 0, "or": -1, "UMin": 0, "UMax": -1}
_KEEP_ZERO = ("shl", "lshr", "ashr")
_NEUTRAL_FLOATS = {"fadd": -0.0, "fsub": 0.0, "fmul": 1.0, "fdiv": 1.0}
# DXC keeps wave operations inside a loop by branching on this table, which must look unknown until the driver.
_OPAQUE_TABLE = "dx.break.cond"
_TABLES = (ConstantCode.AGGREGATE, ConstantCode.DATA, ConstantCode.NULL)
_flag_names = lru_cache(flag_names)


class Algebra(NamedTuple):
    draft: Draft
    all_precise: bool  # the module forbids refactoring
    flushes: bool  # some function must flush denormals, so that even x * 1 can change x

    def simplify(self, instruction: Instruction, operands: Sequence[Value]) -> Value | None:
        """A constant or an earlier value that equals the instruction, if it had these operands."""
        name, found = instruction.opcode, None
        if instruction.operation:
            name, operands = instruction.operation, operands[1:-1]
        if name == "select":
            found = _selected(*operands)
        elif name == "call" or not instruction.type.bits or not operands:
            return None
        elif name == "load":
            found = self._table_entry(instruction, operands[0])
        elif operands[0].bits is not None and all(operand.bits is not None for operand in operands):
            result = arithmetic.evaluate(instruction, operands, precise=self.is_precise(instruction))
            found = None if result is None else self.draft.scalar(instruction.type, result)
        elif len(operands) == 2:
            left, right = operands[::-1] if operands[0].bits is not None and name in _COMMUTATIVE else operands
            if left.bits is right.bits is None and left is not right:  # by far the most common case
                found = self._cancelled(instruction, left, right) if name == "fadd" else None
            else:
                identity = self._float_identity if instruction.type.is_float else self._integer_identity
                found = identity(name, instruction, left, right)
        elif name in ("FMad", "IMad", "UMad"):
            found = self._multiply_add(instruction, *operands)
        return found if found and found.type is instruction.type and not is_undef(found) else None

    def is_precise(self, instruction: Instruction) -> bool:
        if self.all_precise or "dx.precise" in instruction.attachments:
            return True
        return instruction.opcode != "call" and "fast" not in _flag_names(instruction.opcode, instruction.literals)

    def _integer_identity(self, name: str, instruction: Instruction, left: Value, right: Value) -> Value | None:
        ones = (1 << right.type.bits) - 1
        if name in _NEUTRAL and right.bits == _NEUTRAL[name] & ones:
            return left
        if name in _ABSORBING and right.bits == _ABSORBING[name] & ones:
            return right
        if (name in _KEEP_ZERO and left.bits == 0) or (name in ("and", "or") and left is right):
            return left
        if (name in ("sub", "xor") and left is right) or (name in ("urem", "srem") and right.bits == 1):
            return self.draft.scalar(instruction.type, 0)
        return self._unsigned_bound(instruction, left, right) if name == "icmp" else None

    def _unsigned_bound(self, comparison: Instruction, left: Value, right: Value) -> Value | None:
        """The outcome of an unsigned comparison with zero. Loops and bounds checks come to this when a size is 0."""
        predicate = arithmetic.predicate(comparison)
        outcomes = {"ult": 0, "uge": 1} if right.bits == 0 else {"ugt": 0, "ule": 1} if left.bits == 0 else {}
        return self.draft.scalar(comparison.type, outcomes[predicate]) if predicate in outcomes else None

    def _float_identity(self, name: str, instruction: Instruction, left: Value, right: Value) -> Value | None:
        if name not in _NEUTRAL_FLOATS:
            return None
        if self.is_precise(instruction):
            neutral = arithmetic.float_bits(_NEUTRAL_FLOATS[name], instruction.type.bits)
            return left if right.bits == neutral and not self.flushes else None
        # Without `precise`, a shader may ignore the sign of zero, NaN and infinity, and may regroup sums.
        if real(right) == _NEUTRAL_FLOATS[name]:
            return left
        if name == "fadd":
            return self._cancelled(instruction, left, right)
        is_zero = left is right if name == "fsub" else real(right if name == "fmul" else left) == 0
        return self.draft.scalar(instruction.type, 0) if is_zero else None

    def _cancelled(self, total: Instruction, left: Value, right: Value) -> Value | None:
        """The b of (b - a) + a, which is what lerp(a, b, 1) comes to. DXC adds -a instead if it is a constant."""
        for inner, addend in ((left, right), (right, left)):
            if isinstance(inner, Instruction) and inner.opcode in ("fsub", "fadd"):
                kept, other = inner.operands
                cancels = other is addend if inner.opcode == "fsub" else real(other) == -real(addend)
                if cancels and not self.is_precise(inner) and not self.is_precise(total):
                    return kept
        return None

    def _multiply_add(self, instruction: Instruction, left: Value, right: Value, addend: Value) -> Value | None:
        if not instruction.type.is_float:
            return addend if 0 in (left.bits, right.bits) else None
        return addend if 0 in (real(left), real(right)) and not self.is_precise(instruction) else None

    def _table_entry(self, load: Instruction, pointer: Value) -> Value | None:
        """An element of a constant array, at a constant index."""
        if not isinstance(pointer, Instruction) or pointer.opcode != "getelementptr" or any(load.literals[1:]):
            return None
        match pointer.operands:
            case [Global(code=ModuleCode.GLOBALVAR, fields=[_, flags, Constant() as table, *_]) as owner, first, index]:
                is_constant = flags & 1 and owner.name != _OPAQUE_TABLE and table.code in _TABLES
                is_element = table.type.code == TypeCode.ARRAY and table.type.element is load.type and first.bits == 0
                if is_constant and is_element and index.bits is not None and index.bits < table.type.length:
                    entry = 0 if table.code == ConstantCode.NULL else table.fields[index.bits]
                    return entry if isinstance(entry, Value) else self.draft.scalar(load.type, entry)
        return None


def _selected(condition: Value, true: Value, false: Value) -> Value | None:
    if condition.bits is not None:
        return true if condition.bits else false
    if true.type.bits == 1 and (true.bits, false.bits) == (1, 0):
        return condition
    return true if true is false else None
