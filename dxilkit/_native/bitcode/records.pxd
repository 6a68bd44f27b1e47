# Blocks and records. Nothing here knows what a record means.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.abbreviations cimport define_abbreviation, find_abbreviation
from dxilkit._native.bitcode.bits cimport Bits, align, read_fixed, read_vbr, skip_numbers
from dxilkit._native.bitcode.codes cimport *

cdef enum Entry:
    END  # of the block, or of the road after a fault
    RECORD  # in `d.code` and `d.operands`
    INNER_BLOCK  # in `d.inner`; it has been skipped, and `enter` goes back into it


cdef inline void read_block_header(Decoder* d, Bits bits) noexcept nogil:
    d.inner.id = read_vbr(&bits, 8)
    cdef uint64_t width = read_vbr(&bits, 4)
    align(&bits)
    cdef uint64_t length = read_fixed(&bits, 32) * 32
    if bits.position > bits.end:
        fail(d, "a block's header is cut short", 0, 0)
    elif length > bits.end - bits.position:
        fail(d, "a block needs {0:,} bytes, has {1:,}", length // 8, (bits.end - bits.position) // 8)
    elif not 2 <= width <= 32:
        fail(d, "a block's abbreviation width is {0}, not 2 to 32", width, 0)
    else:
        d.inner.width, d.inner.start, d.inner.end = <unsigned>width, bits.position, bits.position + length
        d.position = d.inner.end


cdef inline Block enter(Decoder* d, Block block, uint64_t brief_codes, unsigned brief_count) noexcept nogil:
    """Start on a block whose id is below KNOWN_BLOCKS. Building needs every operand, so then no record is brief."""
    block.first_local = d.local_abbreviations.count
    block.brief_codes, block.brief_count = 0 if d.building else brief_codes, brief_count
    d.position = block.start
    return block


cdef inline void leave(Decoder* d, const Block* block, Bits bits) noexcept nogil:
    align(&bits)
    if bits.position != block.end:
        fail(d, "block {0} ends {1:,} bytes before its length says", block.id, (block.end - bits.position) // 8)
    d.position, d.local_abbreviations.count = block.end, block.first_local


cdef inline uint64_t read_scalar(Bits* bits, Field field) noexcept nogil:
    cdef const char* letters = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
    cdef uint64_t low
    if field.kind == LITERAL:
        return field.value
    if field.kind == VBR:
        return read_vbr(bits, <unsigned>field.value)
    if field.kind == CHAR6:
        return letters[read_fixed(bits, 6)]
    if field.value <= 32:
        return read_fixed(bits, <unsigned>field.value)
    low = read_fixed(bits, 32)
    return low | read_fixed(bits, <unsigned>field.value - 32) << 32


cdef inline size_t room_for_array(
    Decoder* d, const Block* block, uint64_t position, uint64_t count, uint64_t width
) noexcept nogil:
    """Check an array's length, and give how many of its elements to read: of a brief record, only those needed."""
    cdef size_t have = d.operands.count
    if count > block.end or position + count * width > block.end:
        return fail(d, "a record of {0:,} operands runs past the end of its block", count, 0)
    if d.code < 64 and block.brief_codes >> d.code & 1:
        count = min(count, <uint64_t>(block.brief_count - have if have < block.brief_count else 0))
    if not within(d, count, d.limits.record_operands, "a record has {0:,} operands; the limit is {1:,}"):
        return 0
    if not reserve(d, &d.operands, have + count, sizeof(uint64_t)):
        return 0
    d.operands.count += count
    return count


cdef inline void read_array(Decoder* d, const Block* block, Bits* bits, uint64_t count, Field element) noexcept nogil:
    cdef size_t have = d.operands.count, i
    cdef size_t wanted = room_for_array(d, block, bits.position, count, element.value)
    cdef uint64_t* operands = <uint64_t*>d.operands.items + have
    cdef uint64_t number
    if failed(d):
        return
    if element.kind != VBR:  # all of it is known to be in the block
        for i in range(wanted):
            operands[i] = read_scalar(bits, element)
        bits.position += (count - wanted) * element.value
        return
    for i in range(count):
        if bits.position > bits.end:
            return
        number = read_vbr(bits, <unsigned>element.value)
        if i < wanted:
            operands[i] = number


cdef inline void read_unabbreviated(Decoder* d, const Block* block, Bits* bits) noexcept nogil:
    d.code = read_vbr(bits, 6)
    cdef uint64_t count = read_vbr(bits, 6)
    cdef size_t wanted = room_for_array(d, block, bits.position, count, 6), i
    cdef uint64_t* operands = <uint64_t*>d.operands.items
    for i in range(wanted):
        operands[i] = read_vbr(bits, 6)
        if bits.position > bits.end:
            return
    if count > wanted and not failed(d):
        bits.position = skip_numbers(bits.data, bits.position, bits.end, count - wanted)


cdef inline void read_abbreviated(Decoder* d, const Block* block, Bits* bits, uint64_t id) noexcept nogil:
    cdef const Abbreviation* abbreviation = find_abbreviation(d, block, id)
    if abbreviation == NULL:
        fail(d, "a record uses abbreviation {0}, which block {1} does not have", id, block.id)
        return
    cdef const Field* fields = <Field*>d.fields.items + abbreviation.first_field
    cdef uint64_t* operands = <uint64_t*>d.operands.items  # it always has room for MOST_FIELDS
    cdef size_t scalars = abbreviation.scalar_count, i
    cdef uint64_t count
    d.code = read_scalar(bits, fields[0])
    for i in range(1, scalars):
        operands[i - 1] = read_scalar(bits, fields[i])
    d.operands.count = scalars - 1
    if scalars == abbreviation.field_count:
        return
    count = read_vbr(bits, 6)
    if fields[scalars].kind == BLOB:
        align(bits)
    read_array(d, block, bits, count, Field(8, FIXED) if fields[scalars].kind == BLOB else fields[scalars + 1])
    if fields[scalars].kind == BLOB:
        align(bits)


cdef inline Entry next_entry(Decoder* d, const Block* block) noexcept nogil:
    cdef Bits bits = Bits(d.data, d.position, block.end)
    cdef uint64_t id
    while not failed(d):
        d.entry = min(bits.position, bits.end)
        id = read_fixed(&bits, block.width)
        if bits.position > bits.end:
            fail(d, "block {0} has no end marker", block.id, 0)
        elif id >= UNABBREVIATED:
            d.operands.count = d.cursor = 0
            if id == UNABBREVIATED:
                read_unabbreviated(d, block, &bits)
            else:
                read_abbreviated(d, block, &bits, id)
            if bits.position > bits.end:
                fail(d, "a record runs past the end of its block, or has a number of over 64 bits", 0, 0)
            d.position = bits.position
            return END if failed(d) else RECORD
        elif id == ENTER_BLOCK:
            read_block_header(d, bits)
            return END if failed(d) else INNER_BLOCK
        elif id == END_BLOCK:
            leave(d, block, bits)
            return END
        else:
            bits.position = define_abbreviation(d, block, bits)
    return END


cdef inline bint next_record(Decoder* d, const Block* block) noexcept nogil:
    """For a block whose inner blocks mean nothing."""
    cdef Entry entry = next_entry(d, block)
    while entry == INNER_BLOCK:
        entry = next_entry(d, block)
    return entry == RECORD


cdef inline size_t operands_left(const Decoder* d) noexcept nogil:
    return 0 if failed(d) else d.operands.count - d.cursor


cdef inline uint64_t next_operand(Decoder* d) noexcept nogil:
    if d.cursor >= d.operands.count:
        return fail(d, "a record with code {0} has too few operands ({1})", d.code, d.operands.count)
    d.cursor += 1
    return (<uint64_t*>d.operands.items)[d.cursor - 1]


cdef inline void read_block_info(Decoder* d) noexcept nogil:
    if d.has_info:  # LLVM reads only the first
        return
    cdef Block block = enter(d, d.inner, 0, 0)
    d.has_info, d.info_target = True, BLOCK_INFO
    while next_record(d, &block):
        if d.code == INFO_SET_BLOCK:
            d.info_target = next_operand(d)
