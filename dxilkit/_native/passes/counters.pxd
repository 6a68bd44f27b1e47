# One input to one row: locate the program, walk it, and map its histograms to the counters.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from dxilkit._native.bitcode.bits cimport load_stream
from dxilkit._native.bitcode.bodies cimport read_body
from dxilkit._native.container cimport Span, locate_program
from dxilkit._native.bitcode.module cimport read_module
from dxilkit._native.base.rows cimport COUNTERS, FORMAT_DXBC, FORMAT_DXIL, NONE, FunctionRow, TallyRow
from dxilkit._native.sm4.tokens cimport walk_tokens
from dxilkit._native.base.state cimport Decoder, Fault, append, failed, index_at, release

cdef enum:
    RETAINED_BYTES = 1 << 24  # memory is reused between inputs, but one giant must not use up the others' allowance

# One fact of an operation table: this slot of its histogram adds to this counter.
cdef struct Feed:
    uint32_t slot, counter

cdef struct Feeds:
    const Feed* items
    size_t count

cdef struct Rules:
    Feeds llvm, dxil, sm4


cdef inline void apply_feeds(Feeds feeds, const uint32_t* histogram, int64_t* counters) noexcept nogil:
    cdef size_t i
    for i in range(feeds.count):
        counters[feeds.items[i].counter] += histogram[feeds.items[i].slot]


cdef inline void dxil_counters(const Decoder* d, const Rules* rules, int64_t* counters) noexcept nogil:
    memcpy(counters, d.counters, sizeof(d.counters))
    apply_feeds(rules.llvm, d.llvm, counters)
    apply_feeds(rules.dxil, d.dxil, counters)


cdef inline void count_function(Decoder* d, const Rules* rules, int32_t body) noexcept nogil:
    """Read a body, and note what it added to the counters."""
    cdef int64_t before[24]
    cdef int counter
    dxil_counters(d, rules, before)
    read_body(d, body)
    cdef FunctionRow* row = <FunctionRow*>append(d, &d.functions, sizeof(FunctionRow))
    if row != NULL:
        row.value = index_at(&d.definitions, body)
        dxil_counters(d, rules, row.counters)
        for counter in range(<int>COUNTERS):
            row.counters[counter] -= before[counter]


cdef inline void count_bitcode(
    Decoder* d, const Rules* rules, const uint8_t* bitcode, uint64_t size, bint by_function
) noexcept nogil:
    cdef int32_t body = 0
    memset(d.llvm, 0, sizeof(d.llvm))
    memset(d.dxil, 0, sizeof(d.dxil))
    d.other_dxil.count = 0
    read_module(d, bitcode, size)
    while <size_t>body < d.body_blocks.count and not failed(d):
        if by_function:
            count_function(d, rules, body)
        else:
            read_body(d, body)
        body += 1


cdef inline bint count_input(
    Decoder* d, const Rules* rules, const uint8_t* data, uint64_t size, TallyRow* row, bint by_function
) noexcept nogil:
    """On failure, `d.fault` has its offset from the start of `data`."""
    cdef Span span = Span(0, size)
    if d.allocated > RETAINED_BYTES:
        release(d)
    memset(&d.fault, 0, sizeof(Fault))
    memset(d.counters, 0, sizeof(d.counters))
    memset(row, 0, sizeof(TallyRow))
    row.stage = row.major = row.minor = NONE
    if not locate_program(d, data, &span, row):
        return False
    d.entry = 0
    if row.format == FORMAT_DXIL:
        count_bitcode(d, rules, data + span.start, span.size, by_function)
        dxil_counters(d, rules, row.counters)
    elif row.format == FORMAT_DXBC and load_stream(d, data + span.start, span.size):
        memset(d.sm4, 0, sizeof(d.sm4))
        walk_tokens(d)
        memcpy(row.counters, d.counters, sizeof(d.counters))
        apply_feeds(rules.sm4, d.sm4, row.counters)
    d.fault.offset += span.start
    return not failed(d)
