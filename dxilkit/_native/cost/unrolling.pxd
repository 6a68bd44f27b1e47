# Which loops the compiler unrolls: short ones with known trips, from the inside out. It ignores [loop].

from dxilkit._native.cost.arrays cimport array_accessed, pointer_of
from dxilkit._native.cost.facts cimport *

cdef enum:
    MOST_TRIPS = 32
    MOST_TRIPS_WITH_LOADS = 128  # in one block, where unrolling lets them overlap
    SIZE_PER_TRIP = 26  # times the most trips, it bounds the unrolled size

cdef struct Body:
    double size
    int32_t choices
    bint has_loads, walks_array, must_stay


cdef inline void measure_block(Analysis* a, int32_t block, Body* body) noexcept nogil:
    cdef const LoopRow* loop = loop_at(a, block_at(a, block).loop)
    cdef const InstructionRow* row
    cdef const Array* array
    cdef int32_t i
    body.choices += is_choice(a, block) and not block_at(a, block).is_flattened
    for i in range(block_at(a, block).first, block_at(a, block).last):
        row, array = instruction(a, i), array_accessed(a, instruction(a, i))
        if is_replaced(a, row) or row.opcode in (OP_PHI, OP_EXTRACT_VALUE) or is_annotation(a, row):
            continue
        body.size += rough_size(a, row)
        body.has_loads |= operation_of(a, row).accesses[0] == READ
        if array != NULL and fact_of(a, pointer_of(a, row)).element == NONE and loop.is_tested_first:
            body.walks_array |= array.length == loop.trips


cdef inline void unroll_loops(Analysis* a) noexcept nogil:
    cdef Body* bodies = <Body*>scratch(a, &a.cost.work, a.cost.loops.count, sizeof(Body))
    cdef LoopRow* loop
    cdef Body body
    cdef int32_t number, most
    cdef int64_t returns  # to the header, which is what the compiler counts
    if bodies == NULL:
        return
    for number in a.cost.flow.nodes[:a.cost.flow.count]:
        if block_at(a, number).loop != NONE:
            measure_block(a, number, bodies + block_at(a, number).loop)
    for number in range(<int32_t>a.cost.loops.count - 1, -1, -1):
        loop, body = loop_at(a, number), bodies[number]
        most = MOST_TRIPS_WITH_LOADS if body.has_loads and body.choices == 1 else MOST_TRIPS
        returns = loop.trips - (not loop.is_tested_first)
        if loop.trips != NONE and returns <= most and not body.must_stay:
            loop.is_unrolled = body.walks_array or returns * body.size <= most * SIZE_PER_TRIP
        if loop.parent != NONE:
            bodies[loop.parent].size += loop.trips * body.size
            bodies[loop.parent].choices += max(body.choices - 1, 0)
            bodies[loop.parent].has_loads |= body.has_loads
            bodies[loop.parent].must_stay |= not loop.is_unrolled
