# Operations on constants: enough to decide branches and to count trips.
#
# `fold` has arithmetic of its own, because what it writes must be exact on every device for every operation. Here a
# result that is not worked out is merely unknown.

from dxilkit._native.cost.facts cimport *

cdef enum:  # icmp's predicates. The signed ones follow the unsigned ones, in the same order
    EQUAL = 32
    UNEQUAL, ABOVE, AT_LEAST, BELOW, AT_MOST, FIRST_SIGNED

cdef struct Number:
    uint64_t bits
    bint is_known

cdef union Single:
    uint32_t bits
    float number


cdef inline Number number_of(const Analysis* a, int32_t value) noexcept nogil:
    return Number(fact_of(a, value).bits, fact_of(a, value).is_constant)


cdef inline unsigned width_of(const Analysis* a, int32_t value) noexcept nogil:
    """0 for anything but a float, and an integer of up to 64 bits."""
    cdef const TypeRow* type = type_of(a, value)
    if type != NULL and type.kind == TYPE_INTEGER and type.length <= 64:
        return <unsigned>type.length
    return 32 if type != NULL and type.kind == TYPE_FLOAT else 0


cdef inline uint64_t all_ones(unsigned width) noexcept nogil:
    return ~<uint64_t>0 >> (64 - width) if width else 0


cdef inline int64_t signed_value(uint64_t bits, unsigned width) noexcept nogil:
    return <int64_t>(bits | ~all_ones(width) if bits > all_ones(width) >> 1 else bits)


cdef inline float as_float(uint64_t bits) noexcept nogil:
    cdef Single single
    single.bits = <uint32_t>bits
    return single.number


cdef inline Number from_float(float number) noexcept nogil:
    cdef Single single
    single.number = number
    return Number(single.bits, True)


cdef inline Number compare_integers(uint64_t predicate, uint64_t x, uint64_t y, unsigned width) noexcept nogil:
    cdef uint64_t sign = <uint64_t>1 << (width - 1)
    if predicate >= FIRST_SIGNED:
        predicate, x, y = predicate - FIRST_SIGNED + ABOVE, x ^ sign, y ^ sign
    if x == y:
        return Number(predicate in (EQUAL, AT_LEAST, AT_MOST), True)
    return Number(predicate == UNEQUAL or (predicate in (ABOVE, AT_LEAST) if x > y else predicate >= BELOW), True)


cdef inline Number on_integers(int32_t opcode, uint64_t x, uint64_t y, unsigned width) noexcept nogil:
    if opcode in (OP_ADD, OP_SUB, OP_MUL):
        return Number(x + y if opcode == OP_ADD else x - y if opcode == OP_SUB else x * y, True)
    if opcode in (OP_AND, OP_OR, OP_XOR):
        return Number(x & y if opcode == OP_AND else x | y if opcode == OP_OR else x ^ y, True)
    if opcode in (OP_SHL, OP_LSHR):
        return Number(x << y % width if opcode == OP_SHL else x >> y % width, True)
    if opcode == OP_ASHR:
        return Number(signed_value(x, width) >> y % width, True)
    if opcode in (OP_UDIV, OP_UREM) and y:
        return Number(x // y if opcode == OP_UDIV else x % y, True)
    if opcode == OP_SDIV and signed_value(y, width) > 0:
        return Number(signed_value(x, width) // signed_value(y, width), True)
    if opcode == OP_SREM and signed_value(y, width) > 0:
        return Number(signed_value(x, width) % signed_value(y, width), True)
    if opcode in (OP_UI_TO_FP, OP_SI_TO_FP):
        return from_float(<float>x if opcode == OP_UI_TO_FP else <float>signed_value(x, width))
    return Number(signed_value(x, width), True) if opcode == OP_SEXT else Number(x, opcode in (OP_TRUNC, OP_ZEXT))


cdef inline Number on_floats(int32_t opcode, uint64_t predicate, float x, float y) noexcept nogil:
    if opcode == OP_FCMP:  # a predicate has a bit for each outcome that satisfies it
        return Number(predicate >> (0 if x == y else 1 if x > y else 2 if x < y else 3) & 1, True)
    if opcode in (OP_FADD, OP_FSUB, OP_FMUL):
        return from_float(x + y if opcode == OP_FADD else x - y if opcode == OP_FSUB else x * y)
    if opcode == OP_FDIV and y:
        return from_float(x / y)
    if opcode in (OP_FP_TO_UI, OP_FP_TO_SI) and (0 if opcode == OP_FP_TO_UI else -2e9) <= x <= 2e9:
        return Number(<int64_t>x, True)
    return Number(0, False)


cdef inline bint is_computable(const InstructionRow* row) noexcept nogil:
    return OP_ADD <= row.opcode <= OP_XOR or OP_TRUNC <= row.opcode <= OP_FCMP


cdef inline Number compute(const Analysis* a, const InstructionRow* row, Number x, Number y) noexcept nogil:
    """The result of an operator, a cast or a comparison. One operand can be enough to decide it."""
    cdef unsigned width = width_of(a, operand(a, row, 0)), result_width = width_of(a, row.value)
    cdef uint64_t predicate = words_at(a, row.first_literal)[0] if row.literal_count else 0
    cdef Number result = x if x.is_known else y
    if not width or not result_width or not result.is_known:
        return Number(0, False)
    if not x.is_known or (not y.is_known and row.operand_count > 1):
        if row.opcode == OP_OR:
            return Number(result.bits, result.bits == all_ones(width))
        return Number(0, not result.bits and row.opcode in (OP_AND, OP_MUL, OP_FMUL))
    if row.opcode == OP_ICMP:
        result = compare_integers(predicate, x.bits, y.bits, width)
    elif type_of(a, operand(a, row, 0)).kind == TYPE_INTEGER and row.opcode != OP_BITCAST:
        result = on_integers(row.opcode, x.bits, y.bits, width)
    elif row.opcode != OP_BITCAST:
        result = on_floats(row.opcode, predicate, as_float(x.bits), as_float(y.bits))
    return Number(result.bits & all_ones(result_width), result.is_known)


cdef inline int32_t target_for(const Analysis* a, const InstructionRow* branch, Number condition) noexcept nogil:
    """Where a conditional branch or a switch goes, or NONE if that is not known."""
    cdef int32_t i
    if not condition.is_known:
        return NONE
    if branch.opcode == OP_BR:
        return named_block(a, branch, not condition.bits)
    for i in range(1, branch.operand_count):
        if value_of(a, operand(a, branch, i)).bits == condition.bits:
            return named_block(a, branch, i)
    return named_block(a, branch, 0)
