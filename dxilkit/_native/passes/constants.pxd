# The numbers that the code holds, for `has_constant`: its instructions' operands, and its arrays' contents.

from dxilkit._native.passes.analysis cimport *


cdef inline void add_constant(Analysis* a, uint64_t bits, int32_t width, bint is_float) noexcept nogil:
    cdef ConstantRow row = ConstantRow(bits, a.shader, width, is_float)
    push(&a.decoder, &a.constants, &row, sizeof(ConstantRow))


cdef inline void add_scalar(Analysis* a, uint64_t bits, const TypeRow* type) noexcept nogil:
    if type.kind == TYPE_INTEGER and 1 < type.length <= 64:
        add_constant(a, bits, <int32_t>type.length, False)
    elif type.kind in (TYPE_HALF, TYPE_FLOAT, TYPE_DOUBLE):
        add_constant(a, bits, 16 if type.kind == TYPE_HALF else 32 if type.kind == TYPE_FLOAT else 64, True)


cdef inline void reach_constant(Analysis* a, int32_t value) noexcept nogil:
    """Queue a constant, unless it has been."""
    if value >= 0 and value_of(a, value).kind == CONSTANT and not (<uint8_t*>a.marks.items)[value]:
        (<uint8_t*>a.marks.items)[value] = True
        add_pair(&a.decoder, &a.pending, value, 0)


cdef inline void list_constant(Analysis* a, int32_t value) noexcept nogil:
    cdef const RecordRow* record = record_of(a, value_of(a, value).source)
    cdef const TypeRow* type = type_of(a, value)
    cdef int32_t i
    while type.kind == TYPE_ARRAY or type.kind == TYPE_VECTOR:
        type = &type_at(&a.decoder, type.element).row
    if record.code in (CONSTANT_INTEGER, CONSTANT_FLOAT, CONSTANT_NULL):
        add_scalar(a, value_of(a, value).bits, type)
    for i in range(record.count if record.code == CONSTANT_DATA else 0):
        add_scalar(a, words_at(a, record.start)[i], type)
    for i in range(record.count if record.code == CONSTANT_AGGREGATE else 0):
        reach_constant(a, constant_operand(a, value, i))


cdef inline void list_constants(Analysis* a) noexcept nogil:
    """List what instructions and variables hold. The module's other constants serve metadata, or name operations."""
    cdef const InstructionRow* row
    cdef const RecordRow* record
    cdef size_t i
    cdef int32_t position
    a.pending.count = 0
    if zeroed(&a.decoder, &a.marks, a.decoder.tables.values.count, 1) == NULL:
        return
    for i in range(a.decoder.module_values):
        record = record_of(a, value_of(a, i).source) if value_of(a, i).kind == VARIABLE else NULL
        # A variable is [type, flags, one more than its initial value].
        if record != NULL and record.count > 2 and words_at(a, record.start)[2] <= a.decoder.module_values:
            reach_constant(a, <int32_t>words_at(a, record.start)[2] - 1)
    for i in range(a.decoder.tables.instructions.count):
        row = instruction(a, i)
        for position in range(row.operation != NONE, row.operand_count):
            reach_constant(a, operand(a, row, position))
    while a.pending.count and not failed(&a.decoder):
        a.pending.count -= 1
        list_constant(a, <int32_t>(<Pair*>a.pending.items)[a.pending.count].key)
