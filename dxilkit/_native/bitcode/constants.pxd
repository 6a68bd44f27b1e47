# Constants blocks, of the module and of a function.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport low_bits, unrotate
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.records cimport enter, next_operand, next_record
from dxilkit._native.bitcode.shortcuts cimport constant_type_bits, count_constants
from dxilkit._native.bitcode.tables cimport keep_record
from dxilkit._native.bitcode.types cimport integer_type, next_type, type_at
from dxilkit._native.bitcode.values cimport add_value


cdef inline uint64_t read_constant(Decoder* d, Value* value) noexcept nogil:
    """Set the value's role, and give a number's bits or the value that a pointer is derived from."""
    cdef const Type* type = type_at(d, value.type)
    cdef uint64_t bits = 0
    if d.code == CONSTANT_INTEGER or d.code == CONSTANT_NULL:
        if d.code == CONSTANT_INTEGER:
            bits = unrotate(next_operand(d))
            if type.row.kind != TYPE_INTEGER:
                fail(d, "an integer constant has type {0}, which is no integer", value.type, 0)
        if type.row.kind == TYPE_INTEGER and type.row.length <= 64:
            value.role = INTEGER
            return low_bits(bits, <unsigned>type.row.length) if type.row.length < 64 else bits
    elif d.code == CONSTANT_FLOAT and d.building:
        return next_operand(d)
    elif d.code == CONSTANT_CAST:  # [cast, type, value]
        if next_operand(d) == CAST_BITCAST:
            value.role = DERIVED
            next_type(d)
            return next_operand(d)
    elif d.code == CONSTANT_GEP or d.code == CONSTANT_INBOUNDS_GEP:  # [pointee?, (type, value)...]
        value.role = DERIVED
        d.cursor = d.operands.count & 1
        next_type(d)
        return next_operand(d)
    return 0


cdef inline void read_constants(Decoder* d) noexcept nogil:
    cdef uint64_t lists = 1 << CONSTANT_AGGREGATE | 1 << CONSTANT_STRING | 1 << CONSTANT_C_STRING | 1 << CONSTANT_DATA
    cdef Block block = enter(d, d.inner, lists | 1 << CONSTANT_FLOAT, 0)
    cdef int32_t type = NONE, record
    cdef uint64_t bits, last_base = 0
    cdef Value value
    cdef ValueRow* row
    cdef unsigned type_bits = constant_type_bits(d, &block)
    while not failed(d):
        if type_bits:
            type = count_constants(d, &block, type_bits, type)
        if not next_record(d, &block):
            break
        record = keep_record(d, &block)
        if not d.listed_types:
            fail(d, "constants come before the type table", 0, 0)
        elif d.code == CONSTANT_SET_TYPE:
            type = next_type(d)
        else:
            if type == NONE:
                type = integer_type(d, 32)
            value = Value(type, 0, PLAIN)
            bits = read_constant(d, &value)
            value.payload = <uint32_t>bits
            if value.role == DERIVED:
                last_base, bits = max(last_base, bits), 0
            row = add_value(d, value, CONSTANT, record)
            if row != NULL:
                row.bits, row.is_integer = bits, value.role == INTEGER
    if last_base and last_base >= d.values.count:
        fail(d, "a constant refers to value {0}, but there are {1}", last_base, d.values.count)
