# Which bytes an operation reaches in a constant buffer, or in one element of a structured buffer.

from libc.stdlib cimport qsort

from dxilkit._native.bitcode.layout cimport round_up
from dxilkit._native.bitcode.types cimport is_struct, member_of, type_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.indices cimport OBSCURED, Steps, index_bounds

cdef enum:
    ROW_BYTES = 16
    LARGEST_CBUFFER = 4096 * 16


cdef inline uint64_t size_in_rows(Analysis* a, uint32_t number) noexcept nogil:
    """The bytes that a type would take if each scalar and vector in it started a row: all that bounds a tbuffer."""
    cdef const Type* type = type_at(&a.decoder, number)
    cdef uint64_t size = 0, most = 0xffffffffU
    cdef int32_t i
    if type.row.kind == TYPE_ARRAY:
        size = min(type.row.length, most) * size_in_rows(a, type.row.element)
    elif is_struct(type):
        for i in range(type.row.member_count if spend(a, 1 + type.row.member_count // 8) else 0):
            size += size_in_rows(a, member_of(&a.decoder, type, i))
    else:
        size = round_up(type.row.size, ROW_BYTES)
    return min(size, most)


cdef inline bint has_ranges(const UseRow* use) noexcept nogil:
    return use.kind in (CONSTANT_BUFFER, TEXTURE_BUFFER, STRUCTURED_BUFFER)


cdef inline uint64_t end_of(const UseRow* use) noexcept nogil:
    return use.size if use.size > 0 else <int64_t>LARGEST_CBUFFER


cdef inline void add_span(Analysis* a, SpanRow span, uint64_t start, uint64_t end) noexcept nogil:
    span.start, span.end = start, end
    if start < end:
        push(&a.decoder, &a.spans, &span, sizeof(SpanRow))


cdef inline void reach_everything(Analysis* a, int32_t use, bint is_written) noexcept nogil:
    cdef UseRow* row = <UseRow*>a.uses.items + use
    row.is_exact = False
    add_span(a, SpanRow(use, is_written, NONE, False, 0, 0, 0), 0, end_of(row))


cdef inline void reach(
    Analysis* a, int32_t use, bint is_written, Steps index, uint64_t unit, uint64_t first, uint64_t size
) noexcept nogil:
    """`size` bytes, `first` bytes past an index that counts in `unit`s. A run-time index stops at the buffer's end."""
    cdef UseRow* row = <UseRow*>a.uses.items + use
    cdef uint64_t low = index.low * unit + first, step = index.step * unit, limit = end_of(row), count, i
    cdef SpanRow span = SpanRow(use, is_written, step, False, 0, 0, 0)
    if not step:
        add_span(a, span, low, low + size)
        return
    row.is_exact = False
    if index.rank != OBSCURED:
        span.has_base, span.base = True, index.base * <int64_t>unit + <int64_t>first
    if low >= limit:
        return
    count = (min(index.high * unit + first, limit - 1) - low) // step + 1
    if step <= size or count > a.rules.limits.dynamic_ranges:
        add_span(a, span, low, min(low + (count - 1) * step + size, limit))
    else:
        for i in range(count if spend(a, count // 4) else 0):
            add_span(a, span, low + i * step, min(low + i * step + size, limit))


cdef inline void reach_members(
    Analysis* a, int32_t use, bint is_written, int32_t offset, uint64_t unit, uint32_t mask, uint64_t size
) noexcept nogil:
    """Each run of the members in `mask`, which take `size` bytes each."""
    cdef Steps index = index_bounds(a, offset)
    cdef unsigned first, count
    size = min(size, <uint64_t>0xffffffffU)
    while mask:
        first = lowest_bit(mask)
        count = lowest_bit(~(mask >> first))
        reach(a, use, is_written, index, unit, first * size, count * size)
        mask = mask >> (first + count) << (first + count)


cdef inline int32_t lanes_of(const TypeRow* result) noexcept nogil:
    """How many values a load of one row gives. At minimum precision there are four, as for floats."""
    return result.member_count if result != NULL and result.member_count in (2, 8) else 4


cdef inline void find_ranges(Analysis* a, int32_t use, const InstructionRow* call, bint is_written) noexcept nogil:
    """A load reaches only the members of its result that the code takes out."""
    cdef int64_t kind = (<UseRow*>a.uses.items)[use].kind
    cdef int footprint = operation_of(a, call).footprint
    cdef const TypeRow* type = type_of(a, call.value)
    cdef uint32_t mask = 0xff if type == NULL else note_of(a, call.value).extracted
    cdef int32_t offset = argument(a, call, 4 if footprint == COMBINES else 3), lanes = lanes_of(type)
    if footprint == LOADS_ROW or (footprint == LOADS_FIELDS and kind == TEXTURE_BUFFER):
        reach_members(a, use, False, argument(a, call, 2), ROW_BYTES, mask & ((1 << lanes) - 1), ROW_BYTES // lanes)
        return
    if footprint == LOADS_VALUE:
        offset, mask = argument(a, call, 2), 1
    elif kind != STRUCTURED_BUFFER or footprint == ANY_BYTES:
        type = NULL
    elif footprint == NO_BYTES:
        return
    elif footprint == LOADS_FIELDS and (type == NULL or type.member_count < 2):
        type = NULL
    elif footprint == LOADS_FIELDS:  # the last member is a status
        mask &= (1 << min(type.member_count - 1, 4)) - 1
        type = &type_at(&a.decoder, index_at(&a.decoder.members, type.first_member)).row
    elif footprint == STORES_FIELDS:
        type = type_of(a, argument(a, call, 4))
        mask = constant(a, call, 8) & 0xf
    else:
        type = type_of(a, argument(a, call, 4 if footprint == STORES_VECTOR else 6))
        mask = 1
    if type == NULL:
        reach_everything(a, use, is_written)
    else:
        reach_members(a, use, is_written, offset, 1, mask, type.size)


cdef inline int compare_spans(const void* left, const void* right) noexcept nogil:
    cdef const int64_t* one = <int64_t*>left
    cdef const int64_t* other = <int64_t*>right
    cdef size_t i
    for i in range(sizeof(SpanRow) // sizeof(int64_t)):
        if one[i] != other[i]:
            return 1 if one[i] > other[i] else -1
    return 0


cdef inline void merge_spans(Analysis* a, size_t first) noexcept nogil:
    cdef SpanRow* spans = <SpanRow*>a.spans.items
    cdef size_t last = first, i
    if a.spans.count < first + 2:
        return
    qsort(spans + first, a.spans.count - first, sizeof(SpanRow), compare_spans)
    for i in range(first + 1, a.spans.count):
        if spans[i].start <= spans[last].end and not memcmp(spans + i, spans + last, 5 * sizeof(int64_t)):
            spans[last].end = max(spans[last].end, spans[i].end)
        else:
            last += 1
            spans[last] = spans[i]
    a.spans.count = last + 1
