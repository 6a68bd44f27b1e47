# Resources from a descriptor heap: what they are annotated as, and where their index comes from.

from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.handles cimport annotated_resource, annotation_of, row_of, sources_of
from dxilkit._native.passes.ranges cimport ROW_BYTES, lanes_of


cdef inline void find_index_field(Analysis* a, int32_t index, UseRow* use) noexcept nogil:
    """Fill in the field, if the index is one constant buffer's field plus a constant."""
    cdef const InstructionRow* row = definition(a, index)
    cdef int32_t add = 0, side
    for side in range(2 if row != NULL and row.opcode == OP_ADD else 0):
        if integer_of(a, operand(a, row, 1 - side)) != NONE:
            add, row = <int32_t>integer_of(a, operand(a, row, 1 - side)), definition(a, operand(a, row, side))
            break
    if row != NULL and row.opcode == OP_BITCAST:  # asuint
        row = definition(a, operand(a, row, 0))
    cdef bint is_member = row != NULL and row.opcode == OP_EXTRACT_VALUE and row.literal_count > 0
    cdef const InstructionRow* load = definition(a, operand(a, row, 0)) if is_member else row
    cdef int footprint = operation_of(a, load).footprint
    if not (footprint == LOADS_VALUE or (footprint == LOADS_ROW and is_member)) or constant(a, load, 2) == NONE:
        return
    cdef Matches sources = sources_of(a, argument(a, load, 1))
    if sources.count != 1:
        return
    use.field_source, use.field_offset, use.field_add = sources.pairs[0].key, constant(a, load, 2), add
    if footprint == LOADS_ROW:
        use.field_offset *= ROW_BYTES
        use.field_offset += (words_at(a, row.first_literal)[0] & 7) * (ROW_BYTES // lanes_of(type_of(a, load.value)))


cdef inline void describe_heap_slot(Analysis* a, uint64_t source, UseRow* use) noexcept nogil:
    """The operation that made the handle is [index, is from the sampler heap, is not uniform]."""
    cdef const InstructionRow* call = instruction(a, row_of(source))
    cdef int64_t words[2]
    cdef ResourceRow resource
    use.is_from_heap, use.index, use.is_sampler_heap = True, constant(a, call, 1), constant(a, call, 2) > 0
    use.class_ = SAMPLER if use.is_sampler_heap else NONE
    if read_fields(a, annotation_of(source), 2, words):
        use.basic, use.extra = words[0] & 0x1f0ff, words[1]  # without the alignment
        resource = annotated_resource(use.basic, use.extra)
        use.class_, use.kind, use.size = resource.class_, resource.kind, use.extra
    find_index_field(a, argument(a, call, 1), use)
    if use.index == NONE and use.field_source == NONE:
        use.computed = argument(a, call, 1)
