# Abbreviations: a stream's own descriptions of how its records are encoded.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport MOST_FIELDS, Bits, read_fixed, read_vbr
from dxilkit._native.bitcode.codes cimport *


cdef inline Field read_field(Decoder* d, Bits* bits) noexcept nogil:
    if read_fixed(bits, 1):
        return Field(read_vbr(bits, 8), LITERAL)
    cdef uint64_t kind = read_fixed(bits, 3)
    cdef uint64_t width = 6
    if not FIXED <= kind <= BLOB:
        fail(d, "an abbreviation has the unknown encoding {0}", kind, 0)
    elif kind == FIXED or kind == VBR:
        width = read_vbr(bits, 5)
        if width > (64 if kind == FIXED else 32) or (kind == VBR and width == 1):
            fail(d, "an abbreviation has a field of {0} bits", width, 0)
    return Field(0, LITERAL) if width == 0 or failed(d) else Field(width, <FieldKind>kind)


cdef inline bint is_sound(const Field* fields, size_t scalars, size_t count) noexcept nogil:
    """The code, other single values, then perhaps a blob, or an array and the encoding of its elements."""
    if scalars == 0 or scalars == count:
        return scalars > 0
    if fields[scalars].kind == BLOB:
        return scalars + 1 == count
    # Elements that take no bits would let a few bytes stand for any number of operands.
    return scalars + 2 == count and fields[scalars + 1].kind in (FIXED, VBR, CHAR6)


cdef inline Vector* home_of_abbreviations(Decoder* d, const Block* block) noexcept nogil:
    """NULL for those of a block that is never read."""
    if block.id != BLOCK_INFO:
        return &d.local_abbreviations
    if d.info_target == BLOCK_INFO:
        fail(d, "BLOCKINFO defines an abbreviation before it names a block", 0, 0)
    return &d.shared_abbreviations[d.info_target] if d.info_target < KNOWN_BLOCKS else NULL


cdef inline uint64_t define_abbreviation(Decoder* d, const Block* block, Bits bits) noexcept nogil:
    """Gives the position after it."""
    cdef uint64_t count = read_vbr(&bits, 5), most = min(d.limits.abbreviation_fields, <uint64_t>MOST_FIELDS)
    cdef size_t first = d.fields.count, scalars = 0, i
    if not within(d, count, most, "an abbreviation has {0:,} fields; the limit is {1}"):
        return bits.end
    if not reserve(d, &d.fields, first + count + 1, sizeof(Field)):
        return bits.end
    cdef Field* fields = <Field*>d.fields.items + first
    for i in range(count):
        fields[i] = read_field(d, &bits)
        scalars += scalars == i and fields[i].kind != ARRAY and fields[i].kind != BLOB
    cdef Vector* home = home_of_abbreviations(d, block)
    if not is_sound(fields, scalars, count):
        fail(d, "an abbreviation is empty, or has an array or blob that is misplaced or takes no bits", 0, 0)
    elif home != NULL and append(d, home, sizeof(Abbreviation)) != NULL:
        (<Abbreviation*>home.items)[home.count - 1] = Abbreviation(<uint32_t>first, <uint32_t>count, <uint32_t>scalars)
        d.fields.count += count
    return bits.position


cdef inline const Abbreviation* find_abbreviation(const Decoder* d, const Block* block, uint64_t id) noexcept nogil:
    cdef const Vector* shared = &d.shared_abbreviations[block.id]
    cdef uint64_t index = id - FIRST_ABBREVIATION
    if index < shared.count:
        return <Abbreviation*>shared.items + index
    index += block.first_local - shared.count
    return <Abbreviation*>d.local_abbreviations.items + index if index < d.local_abbreviations.count else NULL
