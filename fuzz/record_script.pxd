# Turns a record script into bitcode whose framing is always sound, so that mutating bytes mutates records.
#
# A script is LEB128 numbers. Each entry starts with 4 * n + kind: 0 ends a block, 1 enters block n, and 2 or 3 is a
# record with code n, an operand count and the operands. Kind 2 uses DXC's abbreviation, where one fits.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    SCRIPT_EXPANSION = 128  # bytes of bitcode for a byte of script, at most
    MOST_OPERANDS = 63

cdef struct Script:
    const uint8_t* next
    const uint8_t* end
    uint8_t* out
    uint64_t position
    uint64_t starts[8]
    int depth


cdef inline uint64_t take(Script* s) noexcept nogil:
    cdef uint64_t number = 0, byte = 128
    cdef unsigned shift = 0
    while byte & 128 and s.next < s.end and shift < 64:
        byte, s.next = s.next[0], s.next + 1
        number |= (byte & 127) << shift
        shift += 7
    return number


cdef inline void put(Script* s, uint64_t value, unsigned width) noexcept nogil:
    cdef uint64_t window = s.out[s.position >> 3] | (value & ((1ULL << width) - 1)) << (s.position & 7)
    memcpy(s.out + (s.position >> 3), &window, 8)
    s.position += width


cdef inline void put_vbr(Script* s, uint64_t value, unsigned width) noexcept nogil:
    while value >> (width - 1):
        put(s, value | 1 << (width - 1), width)
        value >>= width - 1
    put(s, value, width)


cdef inline void define(Script* s, unsigned code, const char* widths, unsigned count) noexcept nogil:
    """A width of 6 is variable, any other fixed."""
    cdef unsigned i
    put(s, 2 | (count + 1) << 4 | 1 << 9 | code << 10, 18)
    for i in range(count):
        put(s, (2 if widths[i] == 6 else 1) << 1 | widths[i] << 4, 9)


cdef inline const char* widths_of(unsigned number) noexcept nogil:
    return b"\x06\x09\x04" if number == 6 else b"\x06\x06\x04\x08"


cdef inline void enter_block(Script* s, uint64_t id) noexcept nogil:
    put(s, 1, 4 if s.depth else 2)
    put_vbr(s, id, 8)
    put(s, 4, 4)
    s.position += (0 - s.position & 31) + 32
    s.starts[s.depth] = s.position
    s.depth += 1
    if id == 12:
        define(s, 2, widths_of(4), 3)
        define(s, 2, widths_of(5), 4)
        define(s, 3, widths_of(6), 3)


cdef inline void end_block(Script* s) noexcept nogil:
    s.position += 4
    s.position += 0 - s.position & 31
    s.depth -= 1
    cdef uint32_t words = <uint32_t>((s.position - s.starts[s.depth]) // 32)
    memcpy(s.out + s.starts[s.depth] // 8 - 4, &words, 4)


cdef inline void put_record(Script* s, uint64_t code, bint abbreviate) noexcept nogil:
    cdef unsigned count = take(s) & MOST_OPERANDS, number = 3, width, i
    if abbreviate and code == 2 and 3 <= count <= 4:
        number = count + 1
    elif abbreviate and code == 3 and count == 3:
        number = 6
    put(s, number, 4)
    if number == 3:
        put_vbr(s, code, 6)
        put_vbr(s, count, 6)
    for i in range(count):
        width = 6 if number == 3 else widths_of(number)[i]
        if width == 6:
            put_vbr(s, take(s), 6)
        else:
            put(s, take(s), width)


cdef inline size_t encode_script(const uint8_t* script, size_t size, uint8_t* out) noexcept nogil:
    cdef Script s
    cdef uint64_t tag
    s.next, s.end, s.out, s.position, s.depth = script, script + size, out, 0, 0
    put(&s, 0xdec04342U, 32)
    enter_block(&s, 8)
    while s.next < s.end:
        tag = take(&s)
        if tag & 2:
            put_record(&s, tag >> 2, not tag & 1)
        elif tag & 1 and s.depth < 8:
            enter_block(&s, tag >> 2)
        elif s.depth > 1:
            end_block(&s)
    while s.depth:
        end_block(&s)
    return s.position // 8
