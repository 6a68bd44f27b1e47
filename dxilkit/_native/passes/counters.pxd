# From a front end's histograms to the 24 counters, and to rows of the opcodes that occur.

from dxilkit._native.bitcode.bodies cimport read_body
from dxilkit._native.passes.analysis cimport *


cdef inline void apply_feeds(const Feeds* feeds, const uint32_t* histogram, int64_t* counters) noexcept nogil:
    cdef size_t i
    for i in range(feeds.count):
        counters[feeds.items[i].counter] += histogram[feeds.items[i].slot]


cdef inline void read_counters(const Analysis* a, int32_t format, int64_t* counters) noexcept nogil:
    memcpy(counters, a.decoder.counters, sizeof(a.decoder.counters))
    if format == FORMAT_DXIL:
        apply_feeds(&a.rules.llvm, a.decoder.llvm, counters)
        apply_feeds(&a.rules.dxil, a.decoder.dxil, counters)
    else:
        apply_feeds(&a.rules.sm4, a.decoder.sm4, counters)


cdef inline void count_function(Analysis* a, int32_t body) noexcept nogil:
    """Read a body, and give it a row with what it added to the counters."""
    cdef FunctionRow row
    cdef int64_t before[24]
    cdef int counter
    memset(&row, 0, sizeof(FunctionRow))
    row.value, row.entry = index_at(&a.decoder.definitions, body), NONE
    read_counters(a, FORMAT_DXIL, before)
    read_body(&a.decoder, body)
    read_counters(a, FORMAT_DXIL, row.counters)
    for counter in range(<int>COUNTERS):
        row.counters[counter] -= before[counter]
    push(&a.decoder, &a.functions, &row, sizeof(FunctionRow))


cdef inline void list_slots(
    Analysis* a, int32_t table, const uint32_t* histogram, uint32_t slots, uint32_t first_opcode
) noexcept nogil:
    cdef OpcodeRow row = OpcodeRow(0, a.shader, table, 0)
    cdef uint32_t slot
    for slot in range(slots):
        if histogram[slot]:
            row.opcode, row.count = first_opcode + slot, histogram[slot]
            push(&a.decoder, &a.opcodes, &row, sizeof(OpcodeRow))


cdef inline void list_opcodes(Analysis* a, int32_t format) noexcept nogil:
    """An opcode with no slot in the histogram gets a row for each call."""
    cdef const Decoder* d = &a.decoder
    cdef uint32_t one = 1
    cdef size_t i
    if format == FORMAT_DXBC:
        list_slots(a, 2, d.sm4, SM4_OPCODES, 0)
        return
    list_slots(a, 0, d.llvm, LLVM_OPCODES, 0)
    list_slots(a, 1, d.dxil, DXIL_RANGE, 0)
    list_slots(a, 1, d.dxil + DXIL_RANGE, DXIL_RANGE, 0x80000000U)
    for i in range(d.other_dxil.count):
        list_slots(a, 1, &one, 1, index_at(&d.other_dxil, i))
