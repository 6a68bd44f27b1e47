# Loops over every byte of an input, which Python is too slow for: searches, and MD5.

from libc.math cimport fabs, sin
from libc.stdint cimport int64_t, uint32_t, uint8_t
from libc.string cimport memcmp, memset

from dxilkit._native.bitcode.bits cimport word_at

cdef enum:
    STRIDE = 256


cdef inline bint stride_has_magic(const uint8_t* data) noexcept nogil:
    """It has no early exit, so compilers vectorise it, and no content makes it slow."""
    cdef uint8_t nearest = 255
    cdef int i
    for i in range(STRIDE):
        nearest = min(nearest, <uint8_t>(data[i] ^ 68 | data[i + 1] ^ 88 | data[i + 2] ^ 66 | data[i + 3] ^ 67))
    return nearest == 0


cdef inline int64_t find_container_magic(const uint8_t* data, int64_t start, int64_t end) noexcept nogil:
    while end - start >= STRIDE + 3 and not stride_has_magic(data + start):
        start += STRIDE
    while end - start >= 4:
        if not memcmp(data + start, b"DXBC", 4):
            return start
        start += 1
    return -1


cdef inline bint has_any_word(const uint8_t* data, int64_t size, const uint8_t* words) noexcept nogil:
    """Each word follows its length, and a length of 0 ends them. They are sought by their last bytes."""
    cdef uint8_t[256] is_last
    cdef const uint8_t* word = words
    cdef int64_t at
    memset(is_last, 0, 256)
    while word[0]:
        is_last[word[word[0]]] = 1
        word += 1 + word[0]
    for at in range(size):
        if is_last[data[at]]:
            word = words
            while word[0]:
                if word[0] <= at + 1 and word[1] == data[at + 1 - word[0]]:
                    if not memcmp(word + 1, data + at + 1 - word[0], word[0]):
                        return True
                word += 1 + word[0]
    return False


cdef inline uint32_t md5_step(uint32_t b, uint32_t mixed, const char* turns, unsigned step) noexcept nogil:
    return b + (mixed << turns[step & 3] | mixed >> (32 - turns[step & 3]))


cdef inline void md5_block(uint32_t* state, const uint32_t* sines, const uint8_t* block) noexcept nogil:
    """Each round is a loop that is short enough to be unrolled. `b` is the last to be known, and so is used last."""
    cdef uint32_t a = state[0], b = state[1], c = state[2], d = state[3]
    cdef unsigned step
    for step in range(16):
        a += sines[step] + word_at(block + 4 * step)
        a, d, c, b = d, c, b, md5_step(b, a + (d ^ b & (c ^ d)), b"\x07\x0c\x11\x16", step)
    for step in range(16):
        a += sines[16 + step] + word_at(block + 4 * (5 * step + 1 & 15)) + (c & ~d)
        a, d, c, b = d, c, b, md5_step(b, a + (b & d), b"\x05\x09\x0e\x14", step)
    for step in range(16):
        a += sines[32 + step] + word_at(block + 4 * (3 * step + 5 & 15))
        a, d, c, b = d, c, b, md5_step(b, a + (c ^ d ^ b), b"\x04\x0b\x10\x17", step)
    for step in range(16):
        a += sines[48 + step] + word_at(block + 4 * (7 * step & 15))
        a, d, c, b = d, c, b, md5_step(b, a + (c ^ (b | ~d)), b"\x06\x0a\x0f\x15", step)
    state[0] += a
    state[1] += b
    state[2] += c
    state[3] += d


cdef inline void begin_md5(uint32_t* state) noexcept nogil:
    state[0], state[1], state[2], state[3] = 0x67452301U, 0xefcdab89U, 0x98badcfeU, 0x10325476U


cdef inline void add_md5_blocks(uint32_t* state, const uint8_t* blocks, size_t count) noexcept nogil:
    """RFC 1321 without its padding: a container's digest pads in its own way, which hashlib cannot do."""
    cdef uint32_t sines[64]
    cdef size_t i
    for i in range(64):
        sines[i] = <uint32_t>(fabs(sin(i + 1.0)) * 4294967296.0)
    for i in range(count):
        md5_block(state, sines, blocks + 64 * i)
