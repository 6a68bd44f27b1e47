# Finds the program in a container, by the same rules as the schemas in container/. A test holds the two equal.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.bitcode.module cimport is_bitcode

cdef enum:
    HEADER_SIZE = 32
    PART_HEADER_SIZE = 8
    PROGRAM_HEADER_SIZE = 24

cdef enum:
    NOWHERE, IN_TOKENS, IN_DEBUG_DXIL, IN_DXIL

cdef struct Span:
    uint64_t start, size


cdef inline bint fail_at(
    Decoder* d, uint64_t offset, const char* reason, uint64_t first, uint64_t second
) noexcept nogil:
    d.entry = offset * 8
    return fail(d, reason, first, second)


cdef inline void read_version(uint32_t token, ShaderRow* row) noexcept nogil:
    row.stage, row.major, row.minor = token >> 16, token >> 4 & 15, token & 15
    if row.stage == 0xFFF0:  # a function of one of FXC's libraries
        row.stage = 6


cdef inline bint open_program(Decoder* d, const uint8_t* data, Span* span, ShaderRow* row) noexcept nogil:
    """[version, dwords, DXIL, DXIL's version, the bitcode's offset from DXIL, its size]. Narrows `span` to it."""
    cdef const uint8_t* header = data + span.start
    if span.size < PROGRAM_HEADER_SIZE:
        return fail_at(d, span.start, "the program header needs {0} bytes, has {1}", PROGRAM_HEADER_SIZE, span.size)
    if memcmp(header + 8, b"DXIL", 4):
        return fail_at(d, span.start + 8, "the program header lacks the mark DXIL", 0, 0)
    cdef uint64_t offset = <uint64_t>word_at(header + 16) + 8, size = word_at(header + 20)
    if offset + size > span.size:
        return fail_at(d, span.start + 16, "the program needs {0:,} bytes, has {1:,}", offset + size, span.size)
    read_version(word_at(header), row)
    span.start, span.size = span.start + offset, size
    return True


cdef inline int program_rank(const uint8_t* name) noexcept nogil:
    """Which part holds the program, where several could."""
    if not memcmp(name, b"DXIL", 4):
        return IN_DXIL
    if not memcmp(name, b"ILDB", 4):
        return IN_DEBUG_DXIL
    return IN_TOKENS if not memcmp(name, b"SHEX", 4) or not memcmp(name, b"SHDR", 4) else NOWHERE


cdef inline bint is_among(const uint8_t* name, const char* names) noexcept nogil:
    while names[0] and memcmp(name, names, 4):
        names += 4
    return names[0]


cdef inline void weigh_part(const uint8_t* name, uint64_t size, ShaderRow* row) noexcept nogil:
    """Note what stripping the part would save: its data, its header and its entry in the table."""
    if is_among(name, b"ILDBILDNSRCIPDBISDBGSPDB"):
        row.debug_bytes += size + PART_HEADER_SIZE + 4
    elif is_among(name, b"STATRDEF"):
        row.reflection_bytes += size + PART_HEADER_SIZE + 4


cdef inline bint open_container(Decoder* d, const uint8_t* data, Span* span, ShaderRow* row) noexcept nogil:
    """[DXBC, digest, version, size, part count, part offsets...]; a part is [name, size, data]."""
    if span.size < HEADER_SIZE:
        return fail_at(d, 0, "the container's header needs {0} bytes, has {1}", HEADER_SIZE, span.size)
    cdef uint64_t major = word_at(data + 20) & 0xffff, total = word_at(data + 24), count = word_at(data + 28)
    cdef uint64_t table_end = HEADER_SIZE + 4 * count, used = table_end, entry, start, size, i
    cdef const uint8_t* name = NULL
    cdef int best = NOWHERE
    if major != 1:
        return fail_at(d, 20, "the container has version {0}, not 1", major, 0)
    if total > span.size:
        return fail_at(d, 24, "the container is cut short: needs {0:,} bytes, has {1:,}", total, span.size)
    d.entry = 28 * 8
    if not within(d, count, d.limits.parts, "the container has {0:,} parts; the limit is {1}"):
        return False
    if table_end > total:
        return fail_at(d, 28, "the part table needs {0:,} bytes, has {1:,}", table_end, total)
    row.size = total
    for i in range(count):
        entry = HEADER_SIZE + 4 * i
        start = <uint64_t>word_at(data + entry) + PART_HEADER_SIZE
        if start < table_end + PART_HEADER_SIZE or start > total:
            return fail_at(d, entry, "a part starts at {0:#x}, outside the container's body", start - 8, 0)
        size = word_at(data + start - 4)
        if size > total - start:
            memcpy(d.fault.part, data + start - 8, 4)
            return fail_at(d, start - 4, "needs {0:,} bytes, has {1:,}", size, total - start)
        used += PART_HEADER_SIZE + size
        weigh_part(data + start - 8, size, row)
        if program_rank(data + start - 8) > best:
            name = data + start - 8
            best, span.start, span.size = program_rank(name), start, size
    if used > total:
        return fail_at(d, HEADER_SIZE, "parts overlap: they need {0:,} bytes of {1:,}", used, total)
    if name == NULL:
        return True
    memcpy(d.fault.part, name, 4)
    row.code_start, row.code_size = span.start, span.size
    if best == IN_DEBUG_DXIL:
        row.debug_bytes -= span.size + PART_HEADER_SIZE + 4
    row.format = FORMAT_DXIL if best > IN_TOKENS else FORMAT_DXBC
    if best > IN_TOKENS:
        return open_program(d, data, span, row)
    if span.size >= 4:
        read_version(word_at(data + span.start), row)
    return True


cdef inline Span find_part(const uint8_t* container, const char* name) noexcept nogil:
    """The data of the first part of this name, in a container that `open_container` took. Empty if there is none."""
    cdef uint64_t start, i
    for i in range(word_at(container + 28)):
        start = word_at(container + HEADER_SIZE + 4 * i)
        if not memcmp(container + start, name, 4):
            return Span(start + PART_HEADER_SIZE, word_at(container + start + 4))
    return Span(0, 0)


cdef inline bint has_any_part(const uint8_t* container, const char* names) noexcept nogil:
    while names[0] and not find_part(container, names).start:
        names += 4
    return names[0]


cdef inline bint locate_program(Decoder* d, const uint8_t* data, Span* span, ShaderRow* row) noexcept nogil:
    """Narrow `span` from the whole input to its bitcode or tokens. `row.format` stays NO_CODE if it has neither."""
    if span.size >= 4 and not memcmp(data, b"DXBC", 4):
        return open_container(d, data, span, row)
    if span.size >= 4 and is_bitcode(word_at(data)):
        row.format, row.size, row.code_size = FORMAT_DXIL, span.size, span.size
        return True
    if span.size < 12 or memcmp(data + 8, b"DXIL", 4):
        return fail_at(d, 0, "this is neither a DXBC container nor bitcode", 0, 0)
    if not open_program(d, data, span, row):
        return False
    row.format = FORMAT_DXIL
    row.size = row.code_size = span.start + span.size
    return True
