"""libFuzzer's entry to the native code. It runs with no Python.

An input is a container, bitcode, or `RECS` and a record script (see record_script.pxd). It is counted, then decoded
into tables. Beyond what the sanitizers find, it aborts if the two disagree or if a table holds a bad index.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport abort, calloc, free
from libc.string cimport memcmp

from dxilkit._native.bitcode.bodies cimport read_body
from dxilkit._native.base.bytewise cimport find_container_magic
from dxilkit._native.container cimport Span, locate_program
from dxilkit._native.passes.counters cimport Feed, Feeds, Rules, count_input
from dxilkit._native.bitcode.layout cimport lay_out
from dxilkit._native.bitcode.module cimport read_module
from dxilkit._native.base.rows cimport FORMAT_DXIL, NONE, InstructionRow, TallyRow, ValueRow
from dxilkit._native.base.state cimport Decoder, Limits, Tables, failed, release
from record_script cimport SCRIPT_EXPANSION, encode_script


cdef Decoder* new_decoder() noexcept nogil:
    """Fresh memory for each input lets the sanitizer see more. Low limits let small inputs reach them."""
    cdef Decoder* d = <Decoder*>calloc(1, sizeof(Decoder))
    d.limits = Limits(1 << 20, 64, 1 << 12, 300, 8, 64, 6, 2000, 0xffffffffU, 1 << 22, 32)
    return d


cdef void require(bint holds) noexcept nogil:
    if not holds:
        abort()


cdef void require_row(int64_t row, size_t count, int64_t least) noexcept nogil:
    require(least <= row < <int64_t>count)


cdef void check_tables(const Decoder* d) noexcept nogil:
    cdef const Tables* tables = &d.tables
    cdef const InstructionRow* instruction
    cdef const ValueRow* value
    cdef int32_t operand
    cdef size_t i
    for i in range(tables.values.count):
        value = <ValueRow*>tables.values.items + i
        require_row(value.type, d.types.count, 0)
        require_row(value.name, tables.records.count, NONE)
    for i in range(tables.operands.count):
        operand = (<int32_t*>tables.operands.items)[i]
        require_row(operand, tables.values.count, -<int64_t>tables.metadata.count)
    for i in range(tables.instructions.count):
        instruction = <InstructionRow*>tables.instructions.items + i
        require_row(instruction.type, d.types.count, NONE)
        require_row(instruction.value, tables.values.count, NONE)
        require_row(instruction.location, tables.records.count, NONE)
        require_row(instruction.first_operand + instruction.operand_count, tables.operands.count + 1, 0)
        require_row(instruction.first_literal + instruction.literal_count, tables.words.count + 1, 0)
        require(instruction.value == NONE or (<ValueRow*>tables.values.items)[instruction.value].source == <int32_t>i)


cdef bint build(Decoder* d, const uint8_t* data, size_t size) noexcept nogil:
    cdef Span span = Span(0, size)
    cdef TallyRow row
    cdef size_t i
    row.format = row.debug_bytes = row.reflection_bytes = 0
    d.building = True
    if not locate_program(d, data, &span, &row) or row.format != FORMAT_DXIL:
        return False
    read_module(d, data + span.start, span.size)
    for i in range(d.body_blocks.count):
        if not failed(d):
            read_body(d, <int32_t>i)
    for i in range(d.types.count):
        lay_out(d, <uint32_t>i, 0)
    return not failed(d)


cdef void run(const uint8_t* data, size_t size) noexcept nogil:
    cdef Decoder* counter = new_decoder()
    cdef Decoder* builder = new_decoder()
    cdef Feed feed = Feed(1, 1)
    cdef Rules rules = Rules(Feeds(&feed, 1), Feeds(&feed, 1), Feeds(&feed, 1))
    cdef TallyRow row
    cdef bint counted = count_input(counter, &rules, data, size, &row, size & 1)
    if build(builder, data, size):
        check_tables(builder)
        require(counted)
        require(not memcmp(counter.llvm, builder.llvm, sizeof(counter.llvm)))
        require(not memcmp(counter.dxil, builder.dxil, sizeof(counter.dxil)))
        require(not memcmp(counter.counters, builder.counters, sizeof(counter.counters)))
    release(counter)
    release(builder)
    free(counter)
    free(builder)


cdef public int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) noexcept nogil:
    cdef uint8_t* bitcode
    if size >= 4 and not memcmp(data, b"RECS", 4):
        bitcode = <uint8_t*>calloc(size + 16, SCRIPT_EXPANSION)
        run(bitcode, encode_script(data + 4, size - 4, bitcode))
        free(bitcode)
    else:
        run(data, size)
        find_container_magic(data, 1, min(size, <size_t>600))
    return 0
