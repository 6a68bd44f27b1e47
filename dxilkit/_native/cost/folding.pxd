# Finds constants, copies and decided branches, in one pass over the blocks. What a loop changes is never constant.

from dxilkit._native.cost.arithmetic cimport (
    Number, all_ones, as_float, compute, is_computable, number_of, target_for, width_of,
)
from dxilkit._native.cost.facts cimport *


cdef inline bint begin_facts(Analysis* a) noexcept nogil:
    cdef int32_t count = <int32_t>a.decoder.tables.values.count, value
    if not reserve(&a.decoder, &a.cost.facts, count + 1, sizeof(Fact)):
        return False
    for value in range(NONE, count):
        fact_of(a, value)[0] = Fact(0, value, NONE, NONE, NONE, NONE, False, KNOWN, False)
        if value != NONE and value_of(a, value).kind == ARGUMENT:
            fact_of(a, value).level = DIVERGENT
        elif constant_code(a, value) in (CONSTANT_NULL, CONSTANT_INTEGER, CONSTANT_FLOAT) and width_of(a, value):
            fact_of(a, value).bits, fact_of(a, value).is_constant = value_of(a, value).bits, True
    return True


cdef inline bint are_equal(const Analysis* a, int32_t one, int32_t other) noexcept nogil:
    if fact_of(a, one).is_constant and fact_of(a, other).is_constant:
        return fact_of(a, one).bits == fact_of(a, other).bits
    return one == other


cdef inline int32_t sole_choice(const Analysis* a, const InstructionRow* phi, int32_t block) noexcept nogil:
    """The one value that a phi takes, or NONE. An edge that has not been visited yet may be taken."""
    cdef int32_t chosen = NONE, value, source, i
    for i in range(phi.operand_count):
        source, value = named_block(a, phi, i), input_of(a, phi, i)
        if value != phi.value and (is_taken(a, source, block) or a.cost.flow.ranks[source] >= a.cost.flow.ranks[block]):
            if chosen != NONE and not are_equal(a, chosen, value):
                return NONE
            chosen = value
    return chosen


cdef inline bint is_identity(const Analysis* a, const InstructionRow* row, int32_t position) noexcept nogil:
    """Whether this operand leaves the other one as it is."""
    cdef Number number = number_of(a, input_of(a, row, position))
    if not number.is_known:
        return False
    if row.opcode == OP_FMUL or (row.opcode == OP_FDIV and position):
        return as_float(number.bits) == 1
    if row.opcode == OP_MUL or row.opcode == OP_AND:
        return number.bits == (1 if row.opcode == OP_MUL else all_ones(width_of(a, row.value)))
    if row.opcode in (OP_SUB, OP_FSUB, OP_SHL, OP_LSHR, OP_ASHR):
        return position and not number.bits
    return row.opcode in (OP_ADD, OP_FADD, OP_OR, OP_XOR) and not number.bits


cdef inline int32_t copied_value(const Analysis* a, const InstructionRow* row, int32_t block) noexcept nogil:
    """The operand that is the result, or NONE."""
    cdef Number condition
    if row.opcode == OP_PHI:
        return sole_choice(a, row, block)
    if row.opcode == OP_SELECT:
        condition = number_of(a, input_of(a, row, 0))
        if condition.is_known or are_equal(a, input_of(a, row, 1), input_of(a, row, 2)):
            return input_of(a, row, 1 if condition.bits else 2)
    elif row.opcode == OP_BITCAST and type_of(a, row.value).kind != TYPE_POINTER:
        return input_of(a, row, 0)
    elif OP_ADD <= row.opcode <= OP_XOR and (is_identity(a, row, 1) or is_identity(a, row, 0)):
        return input_of(a, row, not is_identity(a, row, 1))
    return NONE


cdef inline void fold_instruction(Analysis* a, const InstructionRow* row, int32_t block) noexcept nogil:
    cdef Fact* fact = fact_of(a, row.value)
    cdef Number number = Number(0, False)
    if is_computable(row):
        number = compute(a, row, number_of(a, input_of(a, row, 0)), number_of(a, input_of(a, row, 1)))
    cdef int32_t copied = NONE if number.is_known else copied_value(a, row, block)
    fact.bits, fact.is_constant = number.bits, number.is_known
    if copied != NONE:
        fact.same = copied


cdef inline void fold_constants(Analysis* a) noexcept nogil:
    cdef const Ordering* flow = &a.cost.flow
    cdef const InstructionRow* branch
    cdef BasicBlock* block
    cdef int32_t number, i
    for number in flow.nodes[:flow.count]:
        block = block_at(a, number)
        branch = instruction(a, block.last)
        # Only an irreducible loop can be reached from a block that comes later.
        if not branch.block or (block.loop != NONE and loop_at(a, block.loop).is_irreducible):
            block.can_run = True
        if not block.can_run:
            continue
        for i in range(block.first, block.last):
            if instruction(a, i).value != NONE and instruction(a, i).opcode != OP_CALL:
                fold_instruction(a, instruction(a, i), number)
        if branch.literal_count > 1:
            block.taken = target_for(a, branch, number_of(a, input_of(a, branch, 0)))
        for i in range(branch.literal_count):
            block_at(a, named_block(a, branch, i)).can_run |= block.taken in (NONE, named_block(a, branch, i))
