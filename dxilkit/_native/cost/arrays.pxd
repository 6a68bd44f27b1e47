# A thread's own variables. The compiler keeps them in registers, unless they are large and indexed at run time.

from dxilkit._native.bitcode.types cimport type_at
from dxilkit._native.cost.facts cimport *

cdef enum:
    MOST_INDEXED_REGISTERS = 64


cdef inline bint is_in_memory(const Array* array) noexcept nogil:
    if array.escapes or array.index_level == KNOWN:
        return array.escapes
    return array.is_read_only or array.registers > MOST_INDEXED_REGISTERS


cdef inline int32_t pointer_of(const Analysis* a, const InstructionRow* access) noexcept nogil:
    return input_of(a, access, access.opcode == OP_STORE)


cdef inline Array* array_accessed(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """NULL for anything but a load or store of an array."""
    cdef int32_t array = fact_of(a, pointer_of(a, row)).array if row.opcode in (OP_LOAD, OP_STORE) else NONE
    return NULL if array == NONE else array_at(a, array)


cdef inline void add_array(Analysis* a, int32_t value, bint is_read_only) noexcept nogil:
    cdef const TypeRow* type = &type_at(&a.decoder, type_of(a, value).element).row
    cdef int32_t length = max(<int32_t>min(type.length, <uint64_t>1 << 20), 1) if type.kind == TYPE_ARRAY else 1
    cdef Array array = Array(value, registers_for(type), length, KNOWN, KNOWN, is_read_only, False, False, False)
    if push(&a.decoder, &a.cost.arrays, &array, sizeof(Array)):
        fact_of(a, value).array, fact_of(a, value).element = <int32_t>a.cost.arrays.count - 1, 0


cdef inline void follow_pointer(Analysis* a, int32_t pointer, int32_t base, int32_t index) noexcept nogil:
    """`index` picks an element of an array, or is NONE for any other address."""
    cdef const Fact* start = fact_of(a, base)
    fact_of(a, pointer).array = start.array
    if start.array != NONE and base == array_at(a, start.array).value and fact_of(a, index).is_constant:
        if fact_of(a, index).bits < <uint64_t>array_at(a, start.array).length:
            fact_of(a, pointer).element = <int32_t>fact_of(a, index).bits


cdef inline void note_pointers(Analysis* a, const InstructionRow* row) noexcept nogil:
    cdef Array* array = array_accessed(a, row)
    cdef int32_t value, i
    if row.opcode == OP_ALLOCA:
        add_array(a, row.value, False)
    elif row.opcode in (OP_GEP, OP_BITCAST):
        follow_pointer(a, row.value, input_of(a, row, 0), input_of(a, row, 2) if row.operand_count == 3 else NONE)
    elif array != NULL:
        value = row.value if row.opcode == OP_LOAD else operand(a, row, 0)
        array.is_whole |= fact_of(a, pointer_of(a, row)).element == NONE
        array.is_whole |= registers_for(type_of(a, value)) != array.registers // array.length
    elif not is_annotation(a, row):
        for i in range(row.operand_count):
            if fact_of(a, input_of(a, row, i)).array != NONE:
                array_at(a, fact_of(a, input_of(a, row, i)).array).escapes = True


cdef inline void find_arrays(Analysis* a) noexcept nogil:
    """A variable's record is [type, constant | explicit type << 1 | address space << 2, initializer, ...]."""
    cdef const uint64_t* words
    cdef int32_t value, block, i
    a.cost.arrays.count = 0
    for value in range(<int32_t>a.decoder.tables.values.count):
        if value_of(a, value).kind == VARIABLE and not type_of(a, value).length:
            words = words_at(a, record_of(a, value_of(a, value).source).start)
            if words[2]:  # a library's resources have no initializer
                add_array(a, value, words[1] & 1)
        elif constant_code(a, value) in (CONSTANT_CAST, CONSTANT_GEP, CONSTANT_INBOUNDS_GEP):
            i = constant_operand(a, value, 2) if constant_operand(a, value, 3) == NONE else NONE
            follow_pointer(a, value, base_of(a, value), i)
    for block in a.cost.flow.nodes[:a.cost.flow.count]:
        for i in range(block_at(a, block).first, block_at(a, block).last + 1):
            if not is_replaced(a, instruction(a, i)):
                note_pointers(a, instruction(a, i))
