# Filling the tables of the IR. Each function does nothing unless the decoder is building.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.records cimport enter, next_record


cdef inline int32_t keep_record(Decoder* d, const Block* block) noexcept nogil:
    """Store the current record, and give its row."""
    cdef size_t start = d.tables.words.count, count = d.operands.count
    if not d.building or not reserve(d, &d.tables.words, start + count + 1, sizeof(uint64_t)):
        return NONE
    cdef RecordRow* row = <RecordRow*>append(d, &d.tables.records, sizeof(RecordRow))
    if row == NULL:
        return NONE
    row.block, row.code, row.body = <int32_t>block.id, <int32_t>min(d.code, <uint64_t>0x7fffffff), d.body
    row.start, row.count, row.offset = <int32_t>start, <int32_t>count, <int32_t>(d.entry >> 3)
    memcpy(<uint64_t*>d.tables.words.items + start, d.operands.items, count * sizeof(uint64_t))
    d.tables.words.count += count
    return <int32_t>d.tables.records.count - 1


cdef inline bint defines_metadata(uint64_t code) noexcept nogil:
    if code == METADATA_NAME or code == METADATA_KIND or code == METADATA_NAMED_NODE or code == METADATA_ATTACHMENT:
        return False
    return 0 < code <= METADATA_LAST


cdef inline void keep_block(Decoder* d) noexcept nogil:
    """Store the records of the block last met. Counting has no use for it, and leaves it skipped."""
    if not d.building:
        return
    cdef Block block = enter(d, d.inner, 0, 0)
    cdef int32_t record
    while next_record(d, &block):
        record = keep_record(d, &block)
        if block.id == BLOCK_METADATA and defines_metadata(d.code):
            append_index(d, &d.tables.metadata, record)


cdef inline uint32_t value_row(const Decoder* d, uint32_t number) noexcept nogil:
    return number if d.body == NONE or number < d.module_values else number - d.module_values + d.first_value


cdef inline ValueRow* keep_value(Decoder* d, int32_t kind, uint32_t type, int32_t source) noexcept nogil:
    cdef ValueRow* row = <ValueRow*>append(d, &d.tables.values, sizeof(ValueRow)) if d.building else NULL
    if row != NULL:
        row[0] = ValueRow(0, kind, type, source, NONE, False)
    return row


cdef inline void keep_operand(Decoder* d, uint32_t row) noexcept nogil:
    if d.building:
        append_index(d, &d.tables.operands, row)


cdef inline void keep_literal(Decoder* d, uint64_t literal) noexcept nogil:
    cdef uint64_t* slot = <uint64_t*>append(d, &d.tables.words, sizeof(uint64_t)) if d.building else NULL
    if slot != NULL:
        slot[0] = literal


cdef inline void move_operand_last(Decoder* d, size_t count) noexcept nogil:
    """Of the last `count` operands, the first goes to the end: a record's order is not always the instruction's."""
    if not d.building or failed(d):
        return
    cdef int32_t* operands = <int32_t*>d.tables.operands.items + d.tables.operands.count - count
    cdef int32_t first = operands[0]
    memmove(operands, operands + 1, (count - 1) * sizeof(int32_t))
    operands[count - 1] = first


cdef inline InstructionRow* instruction_at(const Decoder* d, size_t row) noexcept nogil:
    return <InstructionRow*>d.tables.instructions.items + row
