# Which values are the same in every lane, and so which unit makes them and which registers hold them.
#
# Levels only rise, and the blocks are visited until none does. A loop's counter stays uniform even if lanes leave the
# loop at different times, since those that remain agree.

from dxilkit._native.cost.arrays cimport array_accessed, is_in_memory, pointer_of
from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.frequency cimport chance_of
from dxilkit._native.cost.resources cimport can_be_scalar

cdef enum:
    MOST_ROUNDS = 8  # then whatever a loop or a variable carries counts as divergent


cdef inline int32_t divergence_after(const Analysis* a, int32_t block) noexcept nogil:
    if is_choice(a, block) and level_of(a, instruction(a, block_at(a, block).last), 0) == DIVERGENT:
        return a.cost.flow.ranks[block]
    return block_at(a, block).divergent_branch


cdef inline int choice_level(Analysis* a, int32_t number) noexcept nogil:
    """The least level of a block's phis, which follows from the branches that choose the way to it."""
    cdef const Ordering* flow = &a.cost.flow
    cdef const Neighbours* sources = &flow.graph.predecessors
    cdef BasicBlock* block = block_at(a, number)
    cdef int32_t latest = NONE, source
    if block.origin == number:
        return SCALAR
    for source in sources.nodes[sources.starts[number]:sources.starts[number + 1]]:
        if 0 <= flow.ranks[source] < flow.ranks[number]:
            latest = max(latest, divergence_after(a, source))
    block.divergent_branch = latest if chance_of(a, number) < 1 else block_at(a, block.origin).divergent_branch
    if is_header(a, number):
        return KNOWN if loop_at(a, block.loop).is_unrolled else SCALAR
    return DIVERGENT if latest >= flow.ranks[block.origin] else SCALAR


cdef inline bint raise_level(uint8_t* level, int least) noexcept nogil:
    if level[0] >= least:
        return False
    level[0] = least
    return True


cdef inline bint visit_access(Analysis* a, const InstructionRow* row, Array* array, int floor) noexcept nogil:
    """One level serves for all of an array's elements. `floor` is the least that a store leaves."""
    cdef int index = fact_of(a, pointer_of(a, row)).level
    cdef bint rose = raise_level(&array.index_level, index)
    if row.opcode == OP_STORE:
        return raise_level(&array.level, max(level_of(a, row, 0), index, floor)) or rose
    floor = DIVERGENT if array.escapes else UNIFORM if is_in_memory(array) and not array.is_read_only else KNOWN
    return raise_level(&fact_of(a, row.value).level, max(array.level, index, floor)) or rose


cdef inline int result_level(Analysis* a, const InstructionRow* row, int floor) noexcept nogil:
    """How much an instruction's result varies. `floor` is the least for a phi."""
    cdef const Price* price = price_of(a, row)
    cdef int level = floor if row.opcode == OP_PHI else KNOWN
    cdef int32_t i
    if price.result in (FOR_LANE, FOR_WAVE):
        return DIVERGENT if price.result == FOR_LANE else SCALAR
    for i in range(row.operand_count):
        level = max(level, level_of(a, row, i))
    if level == DIVERGENT or (level == KNOWN and price.unit in (ARITHMETIC, NO_UNIT) and price.effect == NO_EFFECT):
        return level
    if row.opcode in (OP_ICMP, OP_FCMP) or (row.opcode == OP_LOAD and type_of(a, row.value).kind == TYPE_NAMED_STRUCT):
        return SCALAR  # a condition, or a resource that a library loads
    if not can_be_scalar(a, row):
        return UNIFORM
    return SCALAR if price.unit in (MEMORY, TEXTURE) else max(level, <int>SCALAR)


cdef inline bint visit_block(Analysis* a, int32_t block, bint gives_up) noexcept nogil:
    """Raise the levels of a block's values, and tell whether any rose."""
    cdef int phi_floor = choice_level(a, block), store_floor = DIVERGENT if gives_up else SCALAR
    cdef const InstructionRow* row
    cdef bint rose = False
    cdef int32_t i
    if gives_up and is_header(a, block):
        phi_floor = DIVERGENT
    for i in range(block_at(a, block).first, block_at(a, block).last):
        row = instruction(a, i)
        if array_accessed(a, row) != NULL:
            rose |= visit_access(a, row, array_accessed(a, row), store_floor)
        elif row.value != NONE and row.opcode != OP_ALLOCA and fact_of(a, row.value).level < DIVERGENT:
            if not is_replaced(a, row):
                rose |= raise_level(&fact_of(a, row.value).level, result_level(a, row, phi_floor))
    return rose


cdef inline void find_levels(Analysis* a) noexcept nogil:
    cdef int32_t block, round
    cdef bint rose
    for round in range(MOST_ROUNDS if a.cost.loops.count or a.cost.arrays.count else 1):
        rose = False
        for block in a.cost.flow.nodes[:a.cost.flow.count]:
            rose |= visit_block(a, block, round == MOST_ROUNDS - 1)
        if not rose:
            return
