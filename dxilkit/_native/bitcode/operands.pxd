# The ways in which an instruction's record gives an operand.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport unrotate
from dxilkit._native.bitcode.records cimport next_operand, operands_left
from dxilkit._native.bitcode.tables cimport keep_literal, keep_operand, value_row
from dxilkit._native.bitcode.types cimport next_type
from dxilkit._native.bitcode.values cimport value_at


cdef inline uint32_t use_value(Decoder* d, uint32_t number) noexcept nogil:
    """The value may not be defined yet: the body's end checks that it came."""
    d.values_needed = max(d.values_needed, <uint64_t>number + 1)
    d.last_operand = number
    keep_operand(d, value_row(d, number))
    return number


cdef inline uint32_t next_number(Decoder* d) noexcept nogil:
    """Numbers count back from the instruction's own, in 32-bit arithmetic."""
    cdef uint32_t field = <uint32_t>next_operand(d)
    return <uint32_t>d.values.count - field if d.relative else field


cdef inline uint32_t take_value(Decoder* d) noexcept nogil:
    """An operand whose type follows from the others. Gives its number."""
    return use_value(d, next_number(d))


cdef inline uint32_t take_typed(Decoder* d) noexcept nogil:
    """An operand that carries its type if it is a forward reference. Gives its type, and sets `last_operand`."""
    cdef uint32_t number = take_value(d)
    return value_at(d, number).type if number < d.values.count else next_type(d)


cdef inline void take_absolute(Decoder* d) noexcept nogil:
    use_value(d, <uint32_t>next_operand(d))


cdef inline void take_signed(Decoder* d) noexcept nogil:
    cdef uint64_t field = next_operand(d)
    use_value(d, <uint32_t>(d.values.count - unrotate(field) if d.relative else field))


cdef inline void take_metadata(Decoder* d) noexcept nogil:
    """Counting never reads the metadata blocks, so only building can check the number."""
    cdef uint64_t row = next_number(d)
    if not d.building:
        return
    if row >= d.module_metadata:
        row += d.first_metadata - d.module_metadata
    if row >= d.tables.metadata.count:
        fail(d, "a call passes metadata {0}, but there are {1}", row, d.tables.metadata.count)
    keep_operand(d, ~<uint32_t>row)


cdef inline uint64_t take_literal(Decoder* d) noexcept nogil:
    cdef uint64_t literal = next_operand(d)
    keep_literal(d, literal)
    return literal


cdef inline void take_literals(Decoder* d, size_t least, size_t most) noexcept nogil:
    """The rest of the record."""
    if not least <= operands_left(d) <= most:
        fail(d, "an instruction with code {0} cannot have {1} operands", d.code, d.operands.count)
    while operands_left(d):
        take_literal(d)


cdef inline void take_block(Decoder* d) noexcept nogil:
    cdef uint64_t block = take_literal(d)
    if block >= d.blocks_declared:
        fail(d, "an instruction names basic block {0}, but the function has {1}", block, d.blocks_declared)
