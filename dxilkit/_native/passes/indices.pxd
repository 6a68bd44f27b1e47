# The values that a 32-bit index can take, as unsigned numbers, and the constant term that it was built on.

from dxilkit._native.passes.analysis cimport *

# How far a constant term can be trusted. Of a choice's operands, the one with the highest rank gives the term.
cdef enum Rank:
    OWN_LOOP  # it depends on the phi that is being worked out
    WHOLE_CONSTANT
    ADDED  # to something that varies
    OBSCURED

cdef struct Steps:  # every `step`th number from `low` up to `high`; a constant has a step of 0
    uint64_t low, high, step
    # Unless it overflows, it is also `base` plus a multiple of `scale`.
    int32_t base
    uint32_t scale
    Rank rank


cdef inline Steps any_number(Rank rank) noexcept nogil:
    return Steps(0, 0xffffffffU, 1, 0, 1, rank)


cdef inline Steps exactly(uint32_t number) noexcept nogil:
    return Steps(number, number, 0, <int32_t>number, 0, WHOLE_CONSTANT)


cdef inline uint64_t gcd(uint64_t one, uint64_t other) noexcept nogil:
    while other:
        one, other = other, one % other
    return one


cdef inline uint64_t alignment_of(Steps steps) noexcept nogil:
    """The largest power of two that divides every number."""
    return <uint64_t>1 << lowest_bit(steps.low | steps.step | <uint64_t>1 << 32)


cdef inline Steps wrapped(Steps steps) noexcept nogil:
    """A sum with an unknown term may wrap, so it has no lower bound."""
    if steps.low >> 32 == steps.high >> 32:
        steps.low, steps.high = <uint32_t>steps.low, <uint32_t>steps.high
        steps.step = min(steps.step, <uint64_t>1 << 32)
    else:
        steps.step = gcd(steps.step, <uint64_t>1 << 32)
        steps.low, steps.high = steps.low % steps.step, 0xffffffffU
    return steps


cdef inline Steps scaled(Steps steps, uint64_t factor) noexcept nogil:
    cdef int32_t base = <int32_t>(<uint32_t>steps.base * factor)
    cdef uint32_t scale = 1 if steps.scale * factor >> 16 else <uint32_t>(steps.scale * factor)
    cdef Rank rank = OBSCURED if factor >> 31 else steps.rank  # an index that counts down starts from no array's start
    return wrapped(Steps(steps.low * factor, steps.high * factor, steps.step * factor, base, scale, rank))


cdef inline Steps summed(Steps left, Steps right) noexcept nogil:
    cdef int32_t base = <int32_t>(<uint32_t>left.base + <uint32_t>right.base)
    cdef Rank rank = max(left.rank, right.rank)
    if rank != OBSCURED and min(left.rank, right.rank) == OWN_LOOP:
        rank = OWN_LOOP
    cdef uint32_t scale = <uint32_t>gcd(left.scale, right.scale)
    return wrapped(Steps(left.low + right.low, left.high + right.high, gcd(left.step, right.step), base, scale, rank))


cdef inline Steps after_operator(int32_t opcode, Steps left, Steps right) noexcept nogil:
    """A mask, a shift right or a remainder is the program's own index, so no constant term lies behind it."""
    if (opcode == OP_MUL or opcode == OP_OR) and right.step:
        left, right = right, left
    cdef bint is_constant = not right.step
    cdef uint64_t number = right.low
    if opcode == OP_ADD or (opcode == OP_OR and is_constant and number < alignment_of(left)):
        return summed(left, right)
    if opcode == OP_SUB and is_constant:
        return summed(left, exactly(<uint32_t>(0 - number)))
    if opcode == OP_AND:
        return Steps(0, min(left.high, right.high), max(alignment_of(left), alignment_of(right)), 0, 1, ADDED)
    if is_constant and (opcode == OP_MUL or (opcode == OP_SHL and number < 32)):
        return scaled(left, number if opcode == OP_MUL else <uint64_t>1 << number)
    if is_constant and opcode == OP_LSHR and number < 32:
        return Steps(left.low >> number, left.high >> number, 1, 0, 1, OBSCURED if left.base >> number else ADDED)
    if is_constant and opcode == OP_UREM and number:
        return Steps(0, number - 1, 1, 0, 1, ADDED)
    return any_number(OBSCURED if opcode in (OP_SUB, OP_XOR, OP_OR) else ADDED)


cdef inline Steps either(Steps one, Steps other) noexcept nogil:
    if other.rank > one.rank or (other.rank == one.rank == WHOLE_CONSTANT and other.base < one.base):
        one, other = other, one
    if one.rank == other.rank == ADDED and one.base != other.base:
        one.rank = OBSCURED
    one.step = gcd(gcd(one.step, other.step), max(one.low, other.low) - min(one.low, other.low))
    one.low, one.high = min(one.low, other.low), max(one.high, other.high)
    one.scale = <uint32_t>gcd(one.scale, other.scale) if one.base == other.base else 1
    return one


cdef inline Steps bounds_of(Analysis* a, int32_t value, uint64_t depth) noexcept nogil:
    cdef int64_t number = integer_of(a, value)
    cdef const InstructionRow* row = definition(a, value)
    if number != NONE:
        return exactly(<uint32_t>number)
    if row == NULL:
        return any_number(ADDED)
    cdef Note* note = note_of(a, value)
    if note.bounds:
        return (<Steps*>a.bounds.items)[note.bounds - 1]
    cdef Steps steps = any_number(OWN_LOOP)
    if depth == a.rules.limits.index_depth or not push(&a.decoder, &a.bounds, &steps, sizeof(Steps)):
        return any_number(OBSCURED)
    note.bounds = <int32_t>a.bounds.count
    cdef int32_t first = first_choice(row), i
    if row.opcode in (OP_ADD, OP_SUB, OP_MUL, OP_SHL, OP_LSHR, OP_AND, OP_OR, OP_XOR, OP_UREM):
        steps = bounds_of(a, operand(a, row, 0), depth + 1)
        steps = after_operator(row.opcode, steps, bounds_of(a, operand(a, row, 1), depth + 1))
    elif first != NONE and row.operand_count:
        steps = bounds_of(a, operand(a, row, first), depth + 1)
        for i in range(first + 1, row.operand_count):
            steps = either(steps, bounds_of(a, operand(a, row, i), depth + 1))
        if steps.rank == WHOLE_CONSTANT and steps.step:
            steps.rank = ADDED
    elif operation_of(a, row).is_minimum:
        steps = Steps(0, bounds_of(a, argument(a, row, 1), depth + 1).high, 1, 0, 1, ADDED)
        steps.high = min(steps.high, bounds_of(a, argument(a, row, 2), depth + 1).high)
    else:
        steps = any_number(ADDED)
    (<Steps*>a.bounds.items)[note.bounds - 1] = steps
    return steps


cdef inline Steps index_bounds(Analysis* a, int32_t value) noexcept nogil:
    """An index that is in bounds does not overflow, so it keeps to the stride of its array."""
    cdef Steps steps = bounds_of(a, value, 0)
    cdef int64_t scale = steps.scale
    if steps.high == 0xffffffffU and steps.rank == ADDED and steps.step < steps.scale:
        steps.low, steps.step = (steps.base % scale + scale) % scale, scale
    return steps
