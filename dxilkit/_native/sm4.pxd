# The token stream of shader models 4 and 5.

from libc.stdint cimport uint64_t

from dxilkit._native.bits cimport word_at
from dxilkit._native.state cimport SM4_OPCODES, Decoder, fail

cdef enum:
    CUSTOM_DATA = 53


cdef inline void walk_tokens(Decoder* d) noexcept nogil:
    """Fill `d.sm4` from the part's bytes in `d.data`, and add to `d.counters` what a histogram cannot tell."""
    cdef uint64_t available = d.size // 32, at = 2, length
    cdef uint64_t total = word_at(d.data + 4)
    cdef unsigned token
    if not 2 <= total <= available:
        fail(d, "the program needs {0:,} tokens, has {1:,}", max(total, <uint64_t>2), available)
        return
    while at < total:
        d.entry = at * 32
        token = word_at(d.data + 4 * at)
        length = word_at(d.data + 4 * at + 4) if token % SM4_OPCODES == CUSTOM_DATA else token >> 24 & 0x7f
        if not 0 < length <= total - at:
            fail(d, "an instruction has {0:,} tokens, and {1:,} are left", length, total - at)
            return
        d.sm4[token % SM4_OPCODES] += 1
        at += length
