# Ways to read the cost passes' state. Like `passes.analysis` it is vocabulary, and is imported whole.

from dxilkit._native.cost.state cimport *
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.notes cimport body_defining, callee_of

cdef enum:
    LIGHT_STEPS = 16  # so many moves along a list or a graph count as one step against the limit


cdef inline bint spend_lightly(Analysis* a, uint64_t moves) noexcept nogil:
    return moves < LIGHT_STEPS or spend(a, moves // LIGHT_STEPS)


cdef inline void* scratch(Analysis* a, Vector* memory, uint64_t count, size_t item_size) noexcept nogil:
    """Zeros, in memory that each pass fills with items of its own. NULL after a fault."""
    return zeroed(&a.decoder, memory, count * item_size, 1)


cdef inline BasicBlock* block_at(const Analysis* a, size_t block) noexcept nogil:
    return <BasicBlock*>a.cost.blocks.items + block


cdef inline Routine* routine_at(const Analysis* a, size_t body) noexcept nogil:
    return <Routine*>a.cost.routines.items + body


cdef inline LoopRow* loop_at(const Analysis* a, size_t loop) noexcept nogil:
    return <LoopRow*>a.cost.loops.items + loop


cdef inline Array* array_at(const Analysis* a, size_t array) noexcept nogil:
    return <Array*>a.cost.arrays.items + array


cdef inline Placement* placement_of(const Analysis* a, size_t row) noexcept nogil:
    return <Placement*>a.cost.placements.items + row


cdef inline Fact* fact_of(const Analysis* a, int32_t value) noexcept nogil:
    """What is known of a value. NONE has a fact too."""
    return <Fact*>a.cost.facts.items + (value + 1)


cdef inline const Use* first_use(const Analysis* a, int32_t value) noexcept nogil:
    return NULL if fact_of(a, value).first_use == NONE else <Use*>a.cost.uses.items + fact_of(a, value).first_use


cdef inline const Use* next_use(const Analysis* a, const Use* use) noexcept nogil:
    return NULL if use.next == NONE else <Use*>a.cost.uses.items + use.next


cdef inline int32_t input_of(const Analysis* a, const InstructionRow* row, int32_t position) noexcept nogil:
    """An operand, seen through copies and duplicates."""
    return fact_of(a, operand(a, row, position)).same


cdef inline int level_of(const Analysis* a, const InstructionRow* row, int32_t position) noexcept nogil:
    return fact_of(a, input_of(a, row, position)).level


cdef inline int32_t block_of(const Analysis* a, const InstructionRow* row) noexcept nogil:
    return routine_at(a, row.body).first_block + row.block


cdef inline int32_t named_block(const Analysis* a, const InstructionRow* row, int32_t position) noexcept nogil:
    """A branch's target, or where a phi's value comes from."""
    return routine_at(a, row.body).first_block + <int32_t>words_at(a, row.first_literal)[position]


cdef inline bint is_taken(const Analysis* a, int32_t source, int32_t target) noexcept nogil:
    return block_at(a, source).can_run and block_at(a, source).taken in (NONE, target)


cdef inline bint is_replaced(const Analysis* a, const InstructionRow* row) noexcept nogil:
    return fact_of(a, row.value).same != row.value or fact_of(a, row.value).is_constant


cdef inline bint holds(Subtree outer, Subtree inner) noexcept nogil:
    return outer.first <= inner.first < outer.first + outer.size


cdef inline bint dominates(const Analysis* a, int32_t block, int32_t other) noexcept nogil:
    return holds(a.cost.flow.dominated[block], a.cost.flow.dominated[other])


cdef inline bint is_in_loop(const Analysis* a, int32_t block, int32_t loop) noexcept nogil:
    """Whether a block is in a loop or in one inside it. Every block is in NONE."""
    return loop == NONE or loop <= block_at(a, block).loop < loop + loop_at(a, loop).size


cdef inline bint is_header(const Analysis* a, int32_t block) noexcept nogil:
    return block_at(a, block).loop != NONE and loop_at(a, block_at(a, block).loop).header == block


cdef inline bint is_choice(const Analysis* a, int32_t block) noexcept nogil:
    """Whether a block ends in a branch that can go several ways."""
    return instruction(a, block_at(a, block).last).literal_count > 1 and block_at(a, block).taken == NONE


cdef inline int32_t called_body(Analysis* a, const InstructionRow* row) noexcept nogil:
    return body_defining(a, callee_of(a, row)) if row.opcode == OP_CALL and row.operation == NONE else NONE


cdef inline bint is_annotation(Analysis* a, const InstructionRow* row) noexcept nogil:
    """A call of llvm.dbg.*, llvm.lifetime.* or the like, which runs nothing."""
    if row.opcode != OP_CALL or row.operation != NONE or callee_of(a, row) == NONE:
        return False
    return starts_with(a, value_of(a, callee_of(a, row)).name, 1, "llvm.")


cdef inline const Price* price_of(const Analysis* a, const InstructionRow* row) noexcept nogil:
    cdef int slot = NONE if row.operation == NONE else dxil_slot(<uint32_t>row.operation)
    if row.operation == NONE:
        return &a.rules.prices[row.opcode]
    return &a.rules.prices[FIRST_DXIL_PRICE + (2 * DXIL_RANGE if slot == NONE else slot)]


cdef inline int32_t rough_size(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """An instruction's size, for the compiler's choices, which must not move with the fitted prices."""
    cdef int unit = price_of(a, row).unit
    return max(row.operand_count // 2 - 1, 1) if unit == ARITHMETIC else unit != NO_UNIT


cdef inline int32_t registers_for(const TypeRow* type) noexcept nogil:
    return <int32_t>min((type.size + 3) // 4, <uint64_t>1 << 20)
