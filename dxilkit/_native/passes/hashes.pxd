# A container's digest, and the hashes that people look shaders up by.

from dxilkit._native.base cimport *
from dxilkit._native.base.bytewise cimport add_md5_blocks, begin_md5
from dxilkit._native.container cimport Span, find_part, has_any_part

cdef enum:
    DIGEST_END = 20


cdef inline void container_digest(uint32_t* state, const uint8_t* data, uint64_t size, bint for_debug) noexcept nogil:
    """MD5 of all that follows the digest, with a padding of its own: the last block has two forms of the length.

    FXC gives the debug variant to assembled shaders, and to those with debug instructions.
    """
    cdef uint32_t length = <uint32_t>(size - DIGEST_END), tail = length % 64
    cdef uint32_t opening = length << 4 | 0xf if for_debug else length << 3
    cdef uint32_t closing = length << 2 | 0x10000000 if for_debug else length << 1 | 1
    cdef bint spills = tail >= 56
    cdef uint8_t last[128]
    memset(last, 0, sizeof(last))
    memcpy(last + (0 if spills else 4), data + size - tail, tail)
    last[tail + (0 if spills else 4)] = 0x80
    memcpy(last + 64 * spills, &opening, 4)
    memcpy(last + 64 * spills + 60, &closing, 4)
    begin_md5(state)
    add_md5_blocks(state, data + DIGEST_END, length // 64)
    add_md5_blocks(state, last, 1 + spills)


cdef inline DigestStatus digest_status(const uint8_t* data, uint64_t size) noexcept nogil:
    cdef uint32_t state[4]
    cdef int for_debug
    if data[4] <= 2 and not memcmp(data + 4, data + 5, 15):
        return DIGEST_BYPASS if data[4] else DIGEST_UNSIGNED
    for for_debug in range(2):
        container_digest(state, data, size, for_debug)
        if not memcmp(state, data + 4, 16):
            return DIGEST_VALID
    if has_any_part(data, "ILDBSRCIPDBI") and not has_any_part(data, "SFI0DXILSHEXSHDR"):
        return DIGEST_UNSIGNED  # a PDB only carries its shader's digest
    return DIGEST_WRONG


cdef inline const uint8_t* shader_hash(const uint8_t* container) noexcept nogil:
    """The HASH part is [flags, digest]. NULL if it is absent or cut short."""
    cdef Span part = find_part(container, "HASH")
    if part.size < 20:
        return NULL
    return container + part.start + 4


cdef inline void find_hashes(HashRow* row, const uint8_t* data, uint64_t size, bint is_container) noexcept nogil:
    """vkd3d-proton and 3Dmigoto use FNV-1 from different seeds, and ReShade CRC-32. One loop overlaps their delays."""
    cdef uint64_t proton = 0xcbf29ce484222325ULL, migoto = 0, prime = 0x100000001b3ULL, i
    cdef uint32_t crc = 0xffffffffU, remainder
    cdef uint32_t remainders[256]
    for i in range(256):
        remainder = <uint32_t>i
        for _ in range(8):
            remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320U
        remainders[i] = remainder
    for i in range(size):
        proton, migoto = proton * prime ^ data[i], migoto * prime ^ data[i]
        crc = crc >> 8 ^ remainders[(crc ^ data[i]) & 0xff]
    row.vkd3d_proton, row.migoto, row.reshade, row.has_digest = proton, migoto, ~crc, is_container
    row.has_shader_hash = is_container and shader_hash(data) != NULL
    if row.has_digest:
        memcpy(row.digest, data + 4, 16)
    if row.has_shader_hash:
        memcpy(row.shader_hash, shader_hash(data), 16)
