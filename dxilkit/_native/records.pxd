# Blocks, abbreviations and records. Nothing here knows what a record means.

from libc.stdint cimport uint32_t, uint64_t

from dxilkit._native.bits cimport advance, align, read_fixed, read_numbers, read_vbr, skip_numbers
from dxilkit._native.codes cimport (
    BLOCK_INFO, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, FIRST_ABBREVIATION, INFO_SET_BLOCK, KNOWN_BLOCKS,
    UNABBREVIATED,
)
from dxilkit._native.state cimport (
    ARRAY, BLOB, CHAR6, FIXED, LITERAL, VBR, Abbreviation, Block, Decoder, Field, FieldKind, Vector, append, fail,
    failed, reserve, within,
)

cdef enum Entry:
    END  # of the block, or of the road after a fault
    RECORD  # in `d.code` and `d.operands`
    INNER_BLOCK  # in `d.inner`; it has been skipped, and `enter` goes back into it


cdef inline void read_block_header(Decoder* d, uint64_t outer_end) noexcept nogil:
    d.inner.id = read_vbr(d, 8)
    cdef uint64_t width = read_vbr(d, 4)
    align(d)
    cdef uint64_t length = read_fixed(d, 32) * 32
    if d.position > outer_end:
        fail(d, "a block's header is cut short", 0, 0)
    elif length > outer_end - d.position:
        fail(d, "a block needs {0:,} bytes, has {1:,}", length // 8, (outer_end - d.position) // 8)
    elif not 2 <= width <= 32:
        fail(d, "a block's abbreviation width is {0}, not 2 to 32", width, 0)
    else:
        d.inner.width, d.inner.start, d.inner.end = <unsigned>width, d.position, d.position + length
        d.position = d.inner.end


cdef inline Block enter(Decoder* d, Block block, uint64_t brief_codes, unsigned brief_count) noexcept nogil:
    """Start on a block whose id is below KNOWN_BLOCKS. Building needs every operand, so then no record is brief."""
    block.first_local = d.local_abbreviations.count
    block.brief_codes, block.brief_count = 0 if d.building else brief_codes, brief_count
    d.position = block.start
    return block


cdef inline Field read_field(Decoder* d) noexcept nogil:
    if read_fixed(d, 1):
        return Field(read_vbr(d, 8), LITERAL)
    cdef uint64_t kind = read_fixed(d, 3)
    cdef uint64_t width = 6
    if not FIXED <= kind <= BLOB:
        fail(d, "an abbreviation has the unknown encoding {0}", kind, 0)
        return Field(0, LITERAL)
    if kind == FIXED or kind == VBR:
        width = read_vbr(d, 5)
        if width > (64 if kind == FIXED else 32) or (kind == VBR and width == 1):
            fail(d, "an abbreviation has a field of {0} bits", width, 0)
        if width == 0 or failed(d):
            return Field(0, LITERAL)
    return Field(width, <FieldKind>kind)


cdef inline void define_abbreviation(Decoder* d, Vector* into) noexcept nogil:
    cdef uint64_t count = read_vbr(d, 5), i
    cdef size_t first = d.fields.count
    if not within(d, count, d.limits.abbreviation_fields, "an abbreviation has {0:,} fields; the limit is {1}"):
        return
    if not reserve(d, &d.fields, first + count + 1, sizeof(Field)):
        return
    cdef Field* fields = <Field*>d.fields.items + first
    cdef bint sound = count > 0
    for i in range(count):
        fields[i] = read_field(d)
        if fields[i].kind == ARRAY or fields[i].kind == BLOB:
            sound &= i > 0 and i + (2 if fields[i].kind == ARRAY else 1) == count
        # Elements that take no bits would let a few bytes stand for any number of operands.
        if i and fields[i - 1].kind == ARRAY:
            sound &= fields[i].kind == FIXED or fields[i].kind == VBR or fields[i].kind == CHAR6
    if not sound:
        fail(d, "an abbreviation is empty, or has an array or blob that is misplaced or takes no bits", 0, 0)
    elif into != NULL and append(d, into, sizeof(Abbreviation)) != NULL:
        (<Abbreviation*>into.items)[into.count - 1] = Abbreviation(<uint32_t>first, <uint32_t>count)
        d.fields.count += count


cdef inline const Abbreviation* find_abbreviation(const Decoder* d, const Block* block, uint64_t id) noexcept nogil:
    cdef const Vector* shared = &d.shared_abbreviations[block.id]
    cdef uint64_t index = id - FIRST_ABBREVIATION
    if index < shared.count:
        return <Abbreviation*>shared.items + index
    index += block.first_local - shared.count
    return <Abbreviation*>d.local_abbreviations.items + index if index < d.local_abbreviations.count else NULL


cdef inline uint64_t read_scalar(Decoder* d, const Field* field) noexcept nogil:
    cdef const char* letters = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
    cdef uint64_t low
    if field.kind == LITERAL:
        return field.value
    if field.kind == VBR:
        return read_vbr(d, <unsigned>field.value)
    if field.kind == CHAR6:
        return letters[read_fixed(d, 6)]
    if field.value <= 32:
        return read_fixed(d, <unsigned>field.value)
    low = read_fixed(d, 32)
    return low | read_fixed(d, <unsigned>field.value - 32) << 32


cdef inline void read_sequence(Decoder* d, const Block* block, uint64_t count, const Field* element) noexcept nogil:
    """Add `count` operands of one encoding to the record, or for a brief record only as many as are needed."""
    cdef size_t have = d.operands.count, i
    cdef uint64_t wanted = count
    cdef bint six_bit = element.kind == VBR and element.value == 6
    if d.position > block.end or count > block.end or count * element.value > block.end - d.position:
        fail(d, "a record of {0:,} operands runs past the end of its block", count, 0)
        return
    if d.code < 64 and block.brief_codes >> d.code & 1 and (six_bit or element.kind != VBR):
        wanted = min(count, <uint64_t>(block.brief_count - have if have < block.brief_count else 0))
    if not within(d, wanted, d.limits.record_operands, "a record has {0:,} operands; the limit is {1:,}"):
        return
    if not reserve(d, &d.operands, have + wanted + 1, sizeof(uint64_t)):
        return
    cdef uint64_t* operands = <uint64_t*>d.operands.items + have
    d.operands.count += wanted
    if six_bit:
        read_numbers(d, operands, wanted)
        if wanted < count:
            d.position = min(skip_numbers(d.data, d.position, block.end, count - wanted), d.size + 1)
    else:
        for i in range(wanted):
            operands[i] = read_scalar(d, element)
        advance(d, (count - wanted) * element.value)


cdef inline void read_abbreviated(Decoder* d, const Block* block, const Abbreviation* abbreviation) noexcept nogil:
    cdef const Field* field = <Field*>d.fields.items + abbreviation.first_field
    cdef const Field* end = field + abbreviation.field_count
    cdef Field byte = Field(8, FIXED)
    cdef uint64_t count
    if not reserve(d, &d.operands, abbreviation.field_count, sizeof(uint64_t)):
        return
    d.code = read_scalar(d, field)
    field += 1
    while field != end and field.kind != ARRAY and field.kind != BLOB:
        (<uint64_t*>d.operands.items)[d.operands.count] = read_scalar(d, field)
        d.operands.count += 1
        field += 1
    if field == end:
        return
    count = read_vbr(d, 6)
    if field.kind == ARRAY:
        read_sequence(d, block, count, field + 1)
    else:
        align(d)
        read_sequence(d, block, count, &byte)
        align(d)


cdef inline void read_record(Decoder* d, const Block* block, uint64_t id) noexcept nogil:
    cdef Field number = Field(6, VBR)
    cdef const Abbreviation* abbreviation
    cdef uint64_t count
    d.operands.count = d.cursor = 0
    if id == UNABBREVIATED:
        d.code = read_vbr(d, 6)
        count = read_vbr(d, 6)
        read_sequence(d, block, count, &number)
    else:
        abbreviation = find_abbreviation(d, block, id)
        if abbreviation == NULL:
            fail(d, "a record uses abbreviation {0}, which block {1} does not have", id, block.id)
        else:
            read_abbreviated(d, block, abbreviation)
    if d.position > block.end:
        fail(d, "a record runs past the end of its block", 0, 0)


cdef inline Entry next_entry(Decoder* d, const Block* block) noexcept nogil:
    cdef uint64_t id
    while not failed(d):
        d.entry = d.position
        id = read_fixed(d, block.width)
        if d.position > block.end:
            fail(d, "block {0} has no end marker", block.id, 0)
        elif id >= UNABBREVIATED:
            read_record(d, block, id)
            return END if failed(d) else RECORD
        elif id == ENTER_BLOCK:
            read_block_header(d, block.end)
            return END if failed(d) else INNER_BLOCK
        elif id == END_BLOCK:
            align(d)
            if d.position != block.end:
                fail(d, "block {0} ends {1:,} bytes before its length says", block.id, (block.end - d.position) // 8)
            d.local_abbreviations.count = block.first_local
            return END
        elif block.id != BLOCK_INFO:
            define_abbreviation(d, &d.local_abbreviations)
        elif d.info_target == BLOCK_INFO:
            fail(d, "BLOCKINFO defines an abbreviation before it names a block", 0, 0)
        else:
            define_abbreviation(d, &d.shared_abbreviations[d.info_target] if d.info_target < KNOWN_BLOCKS else NULL)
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
