# Bits: fixed-width and variable-width numbers, low bit first.
#
# The stream is followed by zeros, which end any number. So a single read needs no check: its caller compares the
# position with the block's end once for each record, and for each element of an array whose width varies.

from dxilkit._native.base cimport *

cdef enum:
    MOST_FIELDS = 64  # in an abbreviation
    PADDING = 2048  # bytes; more than MOST_FIELDS numbers of the greatest length take

# A reader is a local variable, so that its position can live in a register.
cdef struct Bits:
    const uint8_t* data
    uint64_t position, end


cdef inline bint load_stream(Decoder* d, const uint8_t* data, uint64_t size) noexcept nogil:
    """Copy the input, which also keeps it from changing while it is read."""
    if not within(d, size, d.limits.bitcode_bytes, "the program has {0:,} bytes; the limit is {1:,}"):
        return False
    if not reserve(d, &d.copy, size + PADDING, 1) or not reserve(d, &d.operands, MOST_FIELDS, sizeof(uint64_t)):
        return False
    if size:
        memcpy(d.copy.items, data, size)
    memset(<uint8_t*>d.copy.items + size, 0, PADDING)
    d.data, d.position, d.size = <uint8_t*>d.copy.items, 0, size * 8
    return True


cdef inline uint32_t word_at(const uint8_t* data) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, data, 4)
    return word


cdef inline uint64_t peek(const uint8_t* data, uint64_t position) noexcept nogil:
    """The next 57 bits or more."""
    cdef uint64_t window
    memcpy(&window, data + (position >> 3), 8)
    return window >> (position & 7)


cdef inline uint64_t low_bits(uint64_t window, unsigned width) noexcept nogil:
    return window & ((<uint64_t>1 << width) - 1)


cdef inline void align(Bits* bits) noexcept nogil:
    bits.position += (0 - bits.position) & 31


cdef inline uint64_t read_fixed(Bits* bits, unsigned width) noexcept nogil:
    """`width` is at most 32."""
    cdef uint64_t value = low_bits(peek(bits.data, bits.position), width)
    bits.position += width
    return value


cdef inline uint64_t read_vbr(Bits* bits, unsigned width) noexcept nogil:
    """Chunks of `width` bits (2 to 32), whose top bit says that another follows. Past 64 bits, it leaves the block."""
    cdef uint64_t more = <uint64_t>1 << (width - 1)
    cdef uint64_t chunk = read_fixed(bits, width)
    cdef uint64_t value = chunk & (more - 1)
    cdef unsigned shift = width - 1
    while chunk & more:
        if shift >= 64:
            bits.position = max(bits.position, bits.end + 1)
            break
        chunk = read_fixed(bits, width)
        value |= (chunk & (more - 1)) << shift
        shift += width - 1
    return value


cdef inline uint64_t unrotate(uint64_t field) noexcept nogil:
    """A signed number is stored as its magnitude, with the sign in the lowest bit. Minus zero is the least one."""
    if not field & 1:
        return field >> 1
    return 0 - (field >> 1) if field != 1 else <uint64_t>1 << 63


# Most numbers have 6-bit chunks. A window holds nine of them, which are looked at all at once.

cdef inline uint64_t stops_in(uint64_t window) noexcept nogil:
    """The top bit of each chunk that ends a number."""
    return ~window & 0x20820820820820ULL


cdef inline uint32_t short_number(uint64_t window) noexcept nogil:
    """The number at the start of a window, if it has at most three chunks."""
    cdef uint64_t stops = stops_in(window)
    cdef uint32_t chunks = <uint32_t>(window & (stops ^ (stops - 1)))
    return (chunks & 0x1f) | (chunks >> 1 & 0x3e0) | (chunks >> 2 & 0x7c00)


cdef inline bint is_short(uint64_t window) noexcept nogil:
    return (~window & 0x20820) != 0


cdef inline uint64_t skip_numbers(const uint8_t* data, uint64_t position, uint64_t end, uint64_t count) noexcept nogil:
    """The position after `count` numbers (one or more), or one past `end`."""
    cdef uint64_t ones = 0x1041041041041ULL
    cdef uint64_t totals, here
    while position <= end:
        totals = (stops_in(peek(data, position)) >> 5) * ones  # each chunk: how many numbers have ended so far
        here = totals >> 48 & 63
        if here >= count:
            return position + lowest_bit((totals + (32 - count) * ones) & (ones << 5)) + 1
        count -= here
        position += 54
    return end + 1
