# The decoder's state, its memory, and how it fails.
#
# A fault is sticky: the first one is kept, the function that met it gives a harmless value, and every loop over
# records stops at it. So a rule reads straight through, and no index that comes from the file is used unchecked.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t, uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

from dxilkit._native.base.rows cimport TypeRow

cdef enum:
    LLVM_OPCODES = 64
    SM4_OPCODES = 2048
    DXIL_RANGE = 512  # DXIL opcodes count up from 0 and from 0x80000000; this many of each have a histogram slot
    LAYOUT_LENGTH = 256

cdef struct Limits:  # each is MAX_ and its name in limits.py
    uint64_t bitcode_bytes, abbreviation_fields, record_operands, types, type_depth, type_weight, derived_types
    uint64_t values, array_bytes, module_bytes, module_expansion, parts, constant_depth, name_length, resources
    uint64_t signature_rows, module_signature_rows, analysis_steps, dynamic_ranges, index_depth, signature_elements

cdef struct Fault:
    const char* reason  # NULL, or a format for str.format that takes `first` and `second`
    uint64_t first, second, offset
    char part[4]
    bint past_limit, lacks_memory

cdef struct Vector:  # its capacity counts items, so all its users must give the same size of item
    void* items
    size_t count, capacity
    Vector* earlier  # all that hold memory form a list, by which `release` finds them

cdef enum FieldKind:
    LITERAL, FIXED, VBR, ARRAY, CHAR6, BLOB

cdef struct Field:
    uint64_t value  # a literal's value, or a width
    FieldKind kind

cdef struct Abbreviation:
    uint32_t first_field, field_count, scalar_count

cdef struct Block:
    uint64_t id, start, end  # in bits
    uint64_t brief_codes  # a bit for each record code of which only the first `brief_count` operands are needed
    size_t first_local  # where this block's own abbreviations start
    unsigned width, brief_count

cdef struct Type:
    TypeRow row
    int32_t first_derived, next_derived  # a list of the pointers to, vectors of and pairs that start with a type
    uint32_t depth, weight, nesting  # depth and weight of its spelling; nesting of its memory, 0 until laid out
    uint32_t is_float  # a floating-point scalar or vector
    uint32_t has_metadata  # among its parts

cdef enum Role:
    PLAIN
    INTEGER  # a constant whose value is the payload
    CALLABLE, OPERATION  # a function whose type is the payload; an OPERATION is named dx.op.*
    IN_ARRAY  # a pointer whose loads and stores feed the counter that is the payload
    DERIVED  # a pointer that leads wherever the value that is the payload does
    VISITED

cdef struct Value:
    uint32_t type, payload
    Role role

cdef struct Tables:
    Vector words, records, values, metadata, bodies, instructions, operands

cdef struct Decoder:
    Limits limits
    Fault fault
    uint64_t allocated
    Vector* last_allocated

    # The bitstream: a private copy, followed by zeros so that a read near its end needs no check of its own.
    Vector copy
    const uint8_t* data
    uint64_t position, size  # in bits
    uint64_t entry  # where the current record starts, which is where faults are reported

    Vector fields, local_abbreviations
    Vector shared_abbreviations[19]  # from BLOCKINFO, for each known block
    uint64_t info_target
    bint has_info
    Block inner  # the header of the block last met

    # The current record.
    Vector operands
    uint64_t code
    size_t cursor

    Vector types, members, values, definitions, body_blocks
    uint32_t listed_types, module_values, module_metadata
    int32_t integer_types[65]  # by their width
    uint64_t total_values
    bint relative
    char data_layout[256]

    # The current function.
    Vector unsettled_accesses
    uint64_t values_needed, blocks_declared, blocks_ended
    uint32_t last_operand
    int32_t body, first_value, first_metadata, location

    uint32_t llvm[64]
    uint32_t dxil[1024]
    uint32_t sm4[2048]
    Vector other_dxil  # opcodes with no slot, once for each call
    int64_t counters[24]  # what the histograms do not tell

    bint building  # whether `tables` is filled
    bint no_shortcuts
    Tables tables
    Vector declarations  # of shader model 4 or 5


cdef inline bint failed(const Decoder* d) noexcept nogil:
    return d.fault.reason != NULL


cdef inline bint fail(Decoder* d, const char* reason, uint64_t first, uint64_t second) noexcept nogil:
    """Keep this fault unless there is an earlier one. Always false."""
    if not failed(d):
        d.fault.reason, d.fault.first, d.fault.second = reason, first, second
        d.fault.offset = d.entry >> 3
    return False


cdef inline bint within(Decoder* d, uint64_t amount, uint64_t limit, const char* reason) noexcept nogil:
    if amount <= limit:
        return True
    if not failed(d):
        d.fault.past_limit = True
    return fail(d, reason, amount, limit)


cdef inline bint grow(Decoder* d, Vector* vector, uint64_t wanted, size_t item_size) noexcept nogil:
    cdef uint64_t capacity = max(wanted, <uint64_t>vector.capacity * 3 // 2, <uint64_t>64)
    cdef uint64_t total = d.allocated + (capacity - vector.capacity) * item_size
    if not within(d, total, d.limits.module_bytes, "decoding needs {0:,} bytes of memory; the limit is {1:,}"):
        return False
    cdef void* items = realloc(vector.items, capacity * item_size)
    if items == NULL:
        d.fault.lacks_memory |= not failed(d)
        return fail(d, "out of memory for {0:,} bytes", capacity * item_size, 0)
    if not vector.capacity:
        vector.earlier, d.last_allocated = d.last_allocated, vector
    vector.items, vector.capacity, d.allocated = items, capacity, total
    return True


cdef inline bint reserve(Decoder* d, Vector* vector, uint64_t wanted, size_t item_size) noexcept nogil:
    return wanted <= vector.capacity or grow(d, vector, wanted, item_size)


cdef inline void* append(Decoder* d, Vector* vector, size_t item_size) noexcept nogil:
    """Room for one more item, or NULL after a fault."""
    if not reserve(d, vector, vector.count + 1, item_size):
        return NULL
    vector.count += 1
    return <char*>vector.items + (vector.count - 1) * item_size


cdef inline bint push(Decoder* d, Vector* vector, const void* item, size_t item_size) noexcept nogil:
    cdef void* slot = append(d, vector, item_size)
    if slot != NULL:
        memcpy(slot, item, item_size)
    return slot != NULL


cdef inline void* zeroed(Decoder* d, Vector* vector, size_t count, size_t item_size) noexcept nogil:
    """Make it this many items of zeros. NULL after a fault."""
    if not reserve(d, vector, count + 1, item_size):
        return NULL
    vector.count = count
    return memset(vector.items, 0, count * item_size)


cdef inline void append_index(Decoder* d, Vector* vector, uint32_t index) noexcept nogil:
    cdef uint32_t* slot = <uint32_t*>append(d, vector, sizeof(uint32_t))
    if slot != NULL:
        slot[0] = index


cdef inline uint32_t index_at(const Vector* vector, size_t position) noexcept nogil:
    return (<uint32_t*>vector.items)[position]


cdef inline void release(Decoder* d) noexcept nogil:
    """Free all memory, which leaves every vector empty."""
    cdef Vector* vector
    while d.last_allocated != NULL:
        vector = d.last_allocated
        d.last_allocated = vector.earlier
        free(vector.items)
        memset(vector, 0, sizeof(Vector))
    d.allocated = 0
