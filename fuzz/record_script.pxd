# Turns a record script into bitcode whose framing is always sound, so that mutating bytes mutates records.
#
# A script is LEB128 numbers. Each entry starts with 4 * n + kind: 0 ends a block, 1 enters block n, and 2 or 3 is a
# record with code n, an operand count and the operands. Kind 2 uses an abbreviation like DXC's, where one fits.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from dxilkit._native.bitcode.codes cimport *

cdef enum:
    SCRIPT_EXPANSION = 128  # bytes of bitcode for a byte of script, at most
    MOST_OPERANDS = 63

cdef struct Script:
    const uint8_t* next
    const uint8_t* end
    uint8_t* out
    uint64_t position
    uint64_t starts[8]
    uint64_t blocks[8]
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


cdef inline bint is_variable(unsigned width) noexcept nogil:
    return width == 6 or width == 8


cdef inline void put_field(Script* s, uint64_t value, unsigned width) noexcept nogil:
    if is_variable(width):
        put_vbr(s, value, width)
    else:
        put(s, value, width)


cdef inline void enter_block(Script* s, uint64_t id) noexcept nogil:
    put(s, 1, 4 if s.depth else 2)
    put_vbr(s, id, 8)
    put(s, 4, 4)
    s.position += (0 - s.position & 31) + 32
    s.starts[s.depth], s.blocks[s.depth] = s.position, id
    s.depth += 1


cdef inline void end_block(Script* s) noexcept nogil:
    s.position += 4
    s.position += 0 - s.position & 31
    s.depth -= 1
    cdef uint32_t words = <uint32_t>((s.position - s.starts[s.depth]) // 32)
    memcpy(s.out + s.starts[s.depth] // 8 - 4, &words, 4)


cdef inline const char* abbreviations(uint64_t block) noexcept nogil:
    """From number 4 on, six bytes each: a record's code, its operand count and their widths. A zero ends them."""
    if block == BLOCK_FUNCTION:  # binary, binary with flags, cast
        return b"\2\3\6\6\4\0" b"\2\4\6\6\4\7" b"\3\3\6\11\4\0"
    return b"\1\1\11\0\0\0" b"\4\1\10\0\0\0" if block == BLOCK_CONSTANTS else b""  # set type, integer


cdef inline void put_block_info(Script* s) noexcept nogil:
    """Only abbreviations that are shared in this way lead to shortcuts."""
    cdef const char* form
    cdef unsigned block
    cdef int i
    enter_block(s, BLOCK_INFO)
    for block in range(BLOCK_CONSTANTS, BLOCK_FUNCTION + 1):
        put(s, UNABBREVIATED | INFO_SET_BLOCK << 4 | 1 << 10 | block << 16, 22)
        form = abbreviations(block)
        while form[0]:
            put(s, DEFINE_ABBREVIATION | (form[1] + 1) << 4 | 1 << 9 | form[0] << 10, 18)
            for i in range(2, 2 + form[1]):
                put(s, (2 if is_variable(form[i]) else 1) << 1 | form[i] << 4, 9)
            form += 6
    end_block(s)


cdef inline void put_record(Script* s, uint64_t code, bint abbreviate) noexcept nogil:
    cdef unsigned count = take(s) & MOST_OPERANDS, number = FIRST_ABBREVIATION, i
    cdef const char* form = abbreviations(s.blocks[s.depth - 1] if abbreviate else BLOCK_INFO)
    while form[0] and (<uint64_t>form[0] != code or <unsigned>form[1] != count):
        form, number = form + 6, number + 1
    put(s, number if form[0] else UNABBREVIATED, 4)
    if not form[0]:
        put_vbr(s, code, 6)
        put_vbr(s, count, 6)
    for i in range(count):
        put_field(s, take(s), form[2 + i] if form[0] else 6)


cdef inline size_t encode_script(const uint8_t* script, size_t size, uint8_t* out) noexcept nogil:
    cdef Script s
    cdef uint64_t tag
    s.next, s.end, s.out, s.position, s.depth = script, script + size, out, 0, 0
    put(&s, 0xdec04342U, 32)
    enter_block(&s, BLOCK_MODULE)
    put_block_info(&s)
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
