# Sizes and alignments under the module's data layout, worked out when first needed.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.types cimport is_struct, member_of, type_at

# One item of the layout string, such as i16:32 or p:32:32. Its numbers count bits, or name an address space.
cdef struct Item:
    char letter
    uint32_t numbers[3]


cdef inline const char* read_item(const char* text, Item* item) noexcept nogil:
    """Gives where the next item starts."""
    cdef unsigned position = 0
    item.letter = text[0]
    item.numbers[0] = item.numbers[1] = item.numbers[2] = 0
    while text[0] and text[0] != b"-":
        if text[0] == b":":
            position += 1
        elif b"0" <= text[0] <= b"9" and position < 3:
            item.numbers[position] = min(item.numbers[position] * 10 + (text[0] - 48), <uint32_t>1 << 24)
        text += 1
    return text + 1 if text[0] else text


cdef inline bint find_item(Decoder* d, char letter, uint64_t subject, Item* found) noexcept nogil:
    cdef const char* text = &d.data_layout[0]
    cdef Item item
    cdef bint present = False
    while text[0]:
        text = read_item(text, &item)
        if item.letter == letter and item.numbers[0] == subject:
            found[0], present = item, True
    return present


cdef inline uint64_t round_up(uint64_t size, uint64_t alignment) noexcept nogil:
    return (size + alignment - 1) // alignment * alignment


cdef inline uint64_t largest_size() noexcept nogil:
    """Sizes stop growing here, far past any limit, so that they cannot wrap."""
    return <uint64_t>1 << 60


cdef inline void lay_out_scalar(Decoder* d, Type* type) noexcept nogil:
    cdef int32_t kind = type.row.kind
    cdef uint64_t bits = type.row.length, alignment, standard = 8
    cdef Item item
    if kind == TYPE_POINTER:
        bits = alignment = 64
        if find_item(d, b"p", type.row.length, &item) or find_item(d, b"p", 0, &item):
            bits, alignment = item.numbers[1], item.numbers[2]
    elif kind == TYPE_INTEGER:
        while standard < min(bits, <uint64_t>64):  # an odd width aligns as the next standard one
            standard *= 2
        alignment = 8 if bits == 1 else min(standard, <uint64_t>32)
        if find_item(d, b"i", bits, &item) or (bits > 1 and find_item(d, b"i", standard, &item)):
            alignment = item.numbers[1]
    elif type.is_float:
        bits = 16 if kind == TYPE_HALF else 32 if kind == TYPE_FLOAT else 64 if kind == TYPE_DOUBLE else 128
        alignment = item.numbers[1] if find_item(d, b"f", 80 if kind == TYPE_FP80 else bits, &item) else bits
    else:
        return
    type.row.align = <int32_t>max(alignment // 8, <uint64_t>1)
    type.row.size = round_up((bits + 7) // 8, type.row.align)


cdef inline void lay_out(Decoder* d, uint32_t number, uint32_t depth) noexcept nogil:
    """Set a type's size and alignment. The alignment stays 0 for a type that has no size."""
    cdef Type* type = type_at(d, number)
    cdef const Type* part
    cdef bint is_sequence = type.row.kind == TYPE_ARRAY or type.row.kind == TYPE_VECTOR, sized = True
    cdef uint64_t size = 0, alignment = 1, part_alignment
    cdef uint32_t nesting = 0, part_number
    cdef int32_t i
    cdef const char* too_deep = "a type contains itself, or is nested more than {1} deep"
    if type.nesting or failed(d) or not within(d, depth, d.limits.type_depth, too_deep):
        return
    if not is_sequence and not is_struct(type):
        lay_out_scalar(d, type)
        type.nesting = 1
        return
    for i in range(1 if is_sequence else type.row.member_count):
        part_number = type.row.element if is_sequence else member_of(d, type, i)
        lay_out(d, part_number, depth + 1)
        part = type_at(d, part_number)
        nesting, sized = max(nesting, part.nesting), sized and part.row.align != 0
        part_alignment = 1 if type.row.flag or not sized else part.row.align  # in DXIL a vector aligns as its element
        size = min(round_up(size, part_alignment) + part.row.size, largest_size())
        alignment = max(alignment, part_alignment)
    if is_sequence:
        size = size * type.row.length if not size or type.row.length <= largest_size() // size else largest_size()
    if sized:
        type.row.size, type.row.align = round_up(size, alignment), <int32_t>alignment
    type.nesting = nesting + 1
    within(d, type.nesting, d.limits.type_depth, too_deep)


cdef inline void count_array_bytes(Decoder* d, int counter, uint32_t array) noexcept nogil:
    lay_out(d, array, 0)
    cdef uint64_t total = d.counters[counter] + type_at(d, array).row.size
    if not type_at(d, array).row.align:
        fail(d, "an array of type {0} has no size", array, 0)
    elif within(d, total, d.limits.array_bytes, "arrays take {0:,} bytes or more; the limit is {1:,}"):
        d.counters[counter] = total
