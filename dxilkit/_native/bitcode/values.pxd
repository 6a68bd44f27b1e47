# Value numbers, and which array a pointer leads back to.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.tables cimport keep_value


cdef inline Value* value_at(const Decoder* d, uint32_t number) noexcept nogil:
    return <Value*>d.values.items + number


cdef inline bint has_room_for_values(Decoder* d) noexcept nogil:
    return within(d, d.total_values + d.values.count, d.limits.values, "the module has more than {1:,} values")


cdef inline ValueRow* add_value(Decoder* d, Value value, int32_t kind, int32_t source) noexcept nogil:
    """Give a value the next number. The result is its row if the decoder is building."""
    cdef Value* slot = <Value*>append(d, &d.values, sizeof(Value))
    if slot == NULL:
        return NULL
    slot[0] = value
    return keep_value(d, kind, value.type, source) if has_room_for_values(d) else NULL


cdef inline void count_access(Decoder* d, uint32_t pointer) noexcept nogil:
    """A pointer, or a step of its chain, may be defined later: so loads and stores are settled at the body's end."""
    append_index(d, &d.unsettled_accesses, pointer)


cdef inline void settle_pointer(Decoder* d, uint32_t pointer) noexcept nogil:
    """Follow a chain to its start, and give every step the answer so that no chain is walked twice."""
    cdef Value* step = value_at(d, pointer)
    while step.role == DERIVED:
        step.role = VISITED  # unreachable code may hold a cycle
        step = value_at(d, step.payload)
    cdef Role role = IN_ARRAY if step.role == IN_ARRAY else PLAIN
    cdef uint32_t counter = step.payload
    step = value_at(d, pointer)
    while step.role == VISITED:
        pointer = step.payload
        step.role, step.payload = role, counter
        step = value_at(d, pointer)


cdef inline void settle_accesses(Decoder* d) noexcept nogil:
    """Every value that the body refers to must have been defined."""
    cdef size_t i
    cdef uint32_t pointer
    for i in range(d.unsettled_accesses.count):
        pointer = index_at(&d.unsettled_accesses, i)
        settle_pointer(d, pointer)
        if value_at(d, pointer).role == IN_ARRAY:
            d.counters[value_at(d, pointer).payload] += 1
