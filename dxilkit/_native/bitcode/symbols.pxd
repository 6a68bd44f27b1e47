# Global values, and the symbol tables that name values.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.layout cimport count_array_bytes
from dxilkit._native.bitcode.records cimport enter, next_operand, next_record, operands_left
from dxilkit._native.bitcode.tables cimport keep_record, value_row
from dxilkit._native.bitcode.types cimport derived_type, element_of, next_type, type_at
from dxilkit._native.bitcode.values cimport add_value, value_at

cdef enum:
    GROUP_SHARED_SPACE = 3


cdef inline void read_variable(Decoder* d, int32_t record) noexcept nogil:
    """[type, constant | explicit type << 1 | address space << 2, initializer, linkage, ...]"""
    cdef uint32_t pointer = next_type(d), content = pointer
    cdef uint64_t flags = next_operand(d)
    next_operand(d)
    cdef bint is_static = next_operand(d) == LINKAGE_INTERNAL and not flags & 1
    if flags & 2:
        pointer = derived_type(d, TYPE_POINTER, content, flags >> 2)
    else:
        content = element_of(d, pointer, TYPE_POINTER)
    cdef Value value = Value(pointer, 0, PLAIN)
    cdef uint64_t space = type_at(d, pointer).row.length
    if type_at(d, content).row.kind == TYPE_ARRAY:
        if space == GROUP_SHARED_SPACE:
            count_array_bytes(d, ARRAY_TGSM_BYTES, content)
            value = Value(pointer, ARRAY_TGSM_LDST, IN_ARRAY)
        elif space == 0 and is_static:
            count_array_bytes(d, ARRAY_STATIC_BYTES, content)
            value = Value(pointer, ARRAY_STATIC_LDST, IN_ARRAY)
    add_value(d, value, VARIABLE, record)


cdef inline void read_function(Decoder* d, int32_t record) noexcept nogil:
    """[type or a pointer to it, convention, is a declaration, ...]"""
    cdef uint32_t type = next_type(d)
    if type_at(d, type).row.kind == TYPE_POINTER:
        type = type_at(d, type).row.element
    if type_at(d, type).row.kind != TYPE_FUNCTION:
        fail(d, "a function has type {0}, which is no function type", type, 0)
    next_operand(d)
    if not next_operand(d):
        append_index(d, &d.definitions, <uint32_t>d.values.count)
    add_value(d, Value(derived_type(d, TYPE_POINTER, type, 0), type, CALLABLE), FUNCTION, record)


cdef inline void read_alias(Decoder* d, int32_t record) noexcept nogil:
    """[pointer type, target, ...]"""
    add_value(d, Value(next_type(d), 0, PLAIN), ALIAS, record)


cdef inline bint names_an_operation(Decoder* d) noexcept nogil:
    cdef const char* prefix = b"dx.op."
    cdef size_t i
    if operands_left(d) < 6:
        return False
    for i in range(6):
        if next_operand(d) != <uint64_t>prefix[i]:
            return False
    return True


cdef inline void read_symbols(Decoder* d) noexcept nogil:
    """A value's record is [value, characters...]."""
    cdef Block block = enter(d, d.inner, 1 << SYMBOL_VALUE, 7)
    cdef int32_t record
    cdef uint64_t number
    cdef Value* value
    while next_record(d, &block):
        record = keep_record(d, &block)
        if d.code != SYMBOL_VALUE:
            continue
        number = next_operand(d)
        if number >= d.values.count:
            fail(d, "a name is given to value {0}, but there are {1}", number, d.values.count)
        if failed(d) or (d.body != NONE and number < d.module_values):
            continue
        value = value_at(d, <uint32_t>number)
        if value.role == CALLABLE or value.role == OPERATION:
            value.role = OPERATION if names_an_operation(d) else CALLABLE
        if d.building:
            (<ValueRow*>d.tables.values.items)[value_row(d, <uint32_t>number)].name = record
