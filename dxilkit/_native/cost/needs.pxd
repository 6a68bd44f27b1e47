# The instructions that the results depend on, and the uses that they make of each value. The rest is dead code.

from dxilkit._native.cost.arrays cimport array_accessed, pointer_of
from dxilkit._native.cost.facts cimport *


cdef inline void need(Analysis* a, int32_t number) noexcept nogil:
    if not placement_of(a, number).is_needed and block_at(a, block_of(a, instruction(a, number))).can_run:
        placement_of(a, number).is_needed = True
        append_index(&a.decoder, &a.cost.targets, number)


cdef inline void need_stores(Analysis* a, int32_t array) noexcept nogil:
    cdef Matches stores
    cdef size_t i
    if not array_at(a, array).is_needed:
        array_at(a, array).is_needed, stores = True, look_up(&a.cost.accesses, array)
        for i in range(stores.count):
            need(a, <int32_t>stores.pairs[i].value)


cdef inline void need_operands(Analysis* a, int32_t number) noexcept nogil:
    cdef const InstructionRow* row = instruction(a, number)
    cdef Use use = Use(number, 0, NONE)
    cdef int32_t value, position
    if row.opcode == OP_LOAD and array_accessed(a, row) != NULL:
        need_stores(a, fact_of(a, pointer_of(a, row)).array)
    for position in range(row.operand_count):
        value = input_of(a, row, position)
        if fact_of(a, value).level == KNOWN:
            continue
        if row.opcode == OP_PHI and not is_taken(a, named_block(a, row, position), block_of(a, row)):
            continue
        use.position, use.next = position, fact_of(a, value).first_use
        if push(&a.decoder, &a.cost.uses, &use, sizeof(Use)):
            fact_of(a, value).first_use = <int32_t>a.cost.uses.count - 1
        if value_of(a, value).kind == INSTRUCTION:
            need(a, value_of(a, value).source)


cdef inline void find_needs(Analysis* a) noexcept nogil:
    cdef Vector* pending = &a.cost.targets
    cdef const InstructionRow* row
    cdef const Array* array
    cdef int32_t block, i
    pending.count = a.cost.uses.count = a.cost.accesses.count = 0
    if zeroed(&a.decoder, &a.cost.placements, a.decoder.tables.instructions.count, sizeof(Placement)) == NULL:
        return
    for block in a.cost.flow.nodes[:a.cost.flow.count]:
        for i in range(block_at(a, block).first, block_at(a, block).last + 1):
            row, array = instruction(a, i), array_accessed(a, instruction(a, i))
            if row.opcode == OP_STORE and array != NULL and not array.escapes:
                add_pair(&a.decoder, &a.cost.accesses, fact_of(a, pointer_of(a, row)).array, i)
            elif price_of(a, row).effect == WRITES and not is_annotation(a, row):
                need(a, i)
    sort_index(&a.cost.accesses)
    while pending.count:
        pending.count -= 1
        need_operands(a, index_at(pending, pending.count))
