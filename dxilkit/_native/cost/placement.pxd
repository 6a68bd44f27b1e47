# Where the compiler puts each instruction: fused into those that use it, moved down to them, or where it stands.
#
# Instruction n is at point 2n + 1, and what is moved down to it is at point 2n.

from dxilkit._native.cost.arithmetic cimport width_of
from dxilkit._native.cost.facts cimport *


cdef inline int32_t end_of(const Analysis* a, int32_t block) noexcept nogil:
    return 2 * block_at(a, block).last + 2


cdef inline int32_t point_of_use(const Analysis* a, const Use* use) noexcept nogil:
    """A phi takes its value at the end of the block that it comes from."""
    cdef const InstructionRow* user = instruction(a, use.instruction)
    if user.opcode == OP_PHI:
        return end_of(a, named_block(a, user, use.position)) - 1
    return placement_of(a, use.instruction).point


cdef inline int32_t block_holding(const Analysis* a, int32_t point) noexcept nogil:
    return block_of(a, instruction(a, point // 2))


cdef inline bint is_modifier(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """Negation and the absolute value are free on any float operand, and saturation on a result with no other use."""
    if row.opcode == OP_FSUB:
        return fact_of(a, input_of(a, row, 0)).is_constant and not fact_of(a, input_of(a, row, 0)).bits << 33
    if price_of(a, row).fusion != CLAMPS:
        return price_of(a, row).fusion == MODIFIES
    cdef const InstructionRow* maker = definition(a, input_of(a, row, 1))
    cdef const Use* use = first_use(a, input_of(a, row, 1))
    return maker != NULL and price_of(a, maker).unit == ARITHMETIC and use != NULL and use.next == NONE


cdef inline int32_t adjusted_value(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """What an instruction adds a constant to, or multiplies by one. NONE for any other."""
    if row == NULL or row.opcode not in (OP_ADD, OP_OR, OP_MUL, OP_SHL):
        return NONE
    if level_of(a, row, 1) == KNOWN:
        return input_of(a, row, 0)
    return input_of(a, row, 1) if level_of(a, row, 0) == KNOWN and row.opcode != OP_SHL else NONE


cdef inline bint is_offset(Analysis* a, int32_t number) noexcept nogil:
    """A constant that is added on the way to addresses alone goes into the instructions that take them."""
    cdef const InstructionRow* row = instruction(a, number)
    cdef const Use* use = first_use(a, row.value)
    cdef const InstructionRow* user
    if adjusted_value(a, row) == NONE:
        return False
    while use != NULL:
        user = instruction(a, use.instruction)
        if user.opcode != OP_GEP and not placement_of(a, use.instruction).is_address:
            if not operation_of(a, user).footprint or use.position not in (2, 3):
                return False
        use = next_use(a, use)
    placement_of(a, number).is_address = True
    if row.opcode in (OP_MUL, OP_SHL):  # it is shared with the other offsets from the same index
        row = definition(a, adjusted_value(a, row))
    return adjusted_value(a, row) != NONE and row.opcode in (OP_ADD, OP_OR)


cdef inline bint is_fast(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """A precise operation has no flags."""
    return row.literal_count and words_at(a, row.first_literal)[0]


cdef inline bint can_take(const Analysis* a, const Use* use, const InstructionRow* row) noexcept nogil:
    """Whether one machine instruction can do the work of both `row` and this use of it."""
    cdef const InstructionRow* user = instruction(a, use.instruction)
    cdef int first = price_of(a, row).fusion, second = price_of(a, user).fusion
    cdef bint is_alone = use == first_use(a, row.value) and use.next == NONE
    if placement_of(a, use.instruction).has_fused or placement_of(a, use.instruction).is_fused:
        return False
    if first == PRODUCT:
        return second == SUM and is_fast(a, row) and is_fast(a, user)
    return is_alone and first == second and (first == BITWISE or (first == EXTREME and row.operation == user.operation))


cdef inline bint fuse(Analysis* a, const InstructionRow* row) noexcept nogil:
    """An instruction goes only if all of its uses can take it."""
    cdef const Use* use = first_use(a, row.value)
    if fact_of(a, row.value).level < UNIFORM or width_of(a, row.value) == 1 or use == NULL:
        return False
    while use != NULL:
        if not can_take(a, use, row):
            return False
        use = next_use(a, use)
    use = first_use(a, row.value)
    while use != NULL:
        placement_of(a, use.instruction).has_fused = True
        use = next_use(a, use)
    return True


cdef inline bint can_sink(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """Inputs, addresses, comparisons, and arithmetic that leaves as many values live as it found."""
    cdef int32_t varying = NONE, i
    if operation_of(a, row).port == LOADS_INPUT or row.opcode in (OP_ICMP, OP_FCMP, OP_GEP):
        return True
    if price_of(a, row).unit != ARITHMETIC or price_of(a, row).effect != NO_EFFECT or operation_of(a, row).is_gradient:
        return False
    for i in range(row.operand_count):
        if level_of(a, row, i) != KNOWN:
            if varying not in (NONE, input_of(a, row, i)):
                return False
            varying = input_of(a, row, i)
    return True


cdef inline int32_t before_uses(Analysis* a, const InstructionRow* row) noexcept nogil:
    """The last point that comes before all of a result's uses, and is in no other loop. NONE if there is none."""
    cdef const Use* use = first_use(a, row.value)
    cdef int32_t home = block_of(a, row), block = NONE, best = NONE, point
    cdef uint64_t moves = 0
    while use != NULL:
        point, use = point_of_use(a, use), next_use(a, use)
        if not dominates(a, home, block_holding(a, point)):
            return NONE
        if best == NONE:
            block, best = block_holding(a, point), point
        while block != home and (
            block_at(a, block).loop != block_at(a, home).loop or not dominates(a, block, block_holding(a, point))
        ):
            block, moves = a.cost.flow.dominators[block], moves + 1
            best = end_of(a, block) - 1
        best = min(best, point) if block == block_holding(a, point) else best
    spend_lightly(a, moves)
    return best


cdef inline void place(Analysis* a, int32_t number) noexcept nogil:
    cdef const InstructionRow* row = instruction(a, number)
    cdef Placement* placement = placement_of(a, number)
    cdef int32_t last = a.cost.flow.nodes[a.cost.flow.count - 1], point
    if operation_of(a, row).port == STORES_OUTPUT and a.module.stage in (PIXEL, VERTEX):
        if dominates(a, block_of(a, row), last):  # outputs leave together, at the end
            placement.point = end_of(a, last) - 1
    elif row.value != NONE:
        placement.is_fused = is_modifier(a, row) or is_offset(a, number) or fuse(a, row)
        point = before_uses(a, row) if placement.is_fused or can_sink(a, row) else NONE
        if point != NONE:
            placement.point = point & ~1


cdef inline void place_instructions(Analysis* a) noexcept nogil:
    """Give each instruction its point, last to first, so that uses are placed before what they use."""
    cdef const BasicBlock* block
    cdef int32_t rank, number
    for number in range(<int32_t>a.cost.placements.count):
        placement_of(a, number).point = 2 * number + 1
    for rank in range(a.cost.flow.count - 1, -1, -1):
        block = block_at(a, a.cost.flow.nodes[rank])
        for number in range(block.last, block.first - 1, -1):
            if placement_of(a, number).is_needed and not failed(&a.decoder):
                place(a, number)
