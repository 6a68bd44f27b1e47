# The inner loop of writing a bitstream.

from dxilkit._native.base cimport *

cdef enum:
    LONGEST_FIELD = 10  # bytes: 64 bits as a VBR6


cdef inline size_t put_bits(uint8_t* out, size_t position, uint8_t value, unsigned width) noexcept nogil:
    out[position // 8] |= <uint8_t>(value << position % 8)
    out[position // 8 + 1] |= value >> 8 - position % 8
    return position + width


cdef inline size_t put_field(uint8_t* out, size_t position, uint64_t value, unsigned width) noexcept nogil:
    """Write a value into zeroed bytes, in up to 8 bits, or as a VBR6 for a width of 0. Gives the next position."""
    while not width and value >= 32:
        position = put_bits(out, position, value & 31 | 32, 6)
        value >>= 5
    return put_bits(out, position, <uint8_t>value, min(width, 8U) if width else 6)
