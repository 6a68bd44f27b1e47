# A function's body.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.constants cimport read_constants
from dxilkit._native.bitcode.instructions cimport read_instruction
from dxilkit._native.bitcode.records cimport END, INNER_BLOCK, Entry, enter, next_entry, next_operand
from dxilkit._native.bitcode.results cimport Result, begin_instruction, number_the_unnumbered
from dxilkit._native.bitcode.shortcuts cimport Shortcuts, build_by_shortcuts, count_by_shortcuts, find_shortcuts
from dxilkit._native.bitcode.symbols cimport read_symbols
from dxilkit._native.bitcode.tables cimport instruction_at, keep_block, keep_record
from dxilkit._native.bitcode.types cimport member_of, type_at
from dxilkit._native.bitcode.values cimport add_value, has_room_for_values, settle_accesses, value_at


cdef inline BodyRow begin_body(Decoder* d, int32_t body) noexcept nogil:
    cdef uint32_t function = index_at(&d.definitions, body)
    cdef const Type* type = type_at(d, value_at(d, function).payload)
    cdef int32_t i
    d.body, d.location = body, NONE
    d.first_value, d.first_metadata = <int32_t>d.tables.values.count, <int32_t>d.tables.metadata.count
    d.values_needed = d.blocks_declared = d.blocks_ended = d.unsettled_accesses.count = 0
    for i in range(type.row.member_count):
        add_value(d, Value(member_of(d, type, i), 0, PLAIN), ARGUMENT, i)
    return BodyRow(
        function, 0, d.first_value, 0, <int32_t>d.tables.instructions.count, 0, <int32_t>d.tables.records.count, 0,
        d.first_metadata, 0,
    )


cdef inline void end_body(Decoder* d, BodyRow* row) noexcept nogil:
    if d.values_needed > d.values.count:
        fail(d, "an instruction refers to value {0}, but there are {1}", d.values_needed - 1, d.values.count)
    if d.blocks_ended != d.blocks_declared or not d.blocks_declared:
        fail(d, "a function declares {0} basic blocks and has {1}", d.blocks_declared, d.blocks_ended)
    if failed(d) or not has_room_for_values(d):
        return
    settle_accesses(d)
    d.total_values += d.values.count - d.module_values
    d.values.count = d.module_values
    if d.building and append(d, &d.tables.bodies, sizeof(BodyRow)) != NULL:
        number_the_unnumbered(d, row.first_instruction)
        row.block_count = <int32_t>d.blocks_ended
        row.value_count = <int32_t>d.tables.values.count - row.first_value
        row.instruction_count = <int32_t>d.tables.instructions.count - row.first_instruction
        row.record_count = <int32_t>d.tables.records.count - row.first_record
        row.metadata_count = <int32_t>d.tables.metadata.count - row.first_metadata
        (<BodyRow*>d.tables.bodies.items)[d.body] = row[0]


cdef inline void read_inner_block(Decoder* d) noexcept nogil:
    if d.inner.id == BLOCK_CONSTANTS:
        read_constants(d)
    elif d.inner.id == BLOCK_SYMBOLS and d.building:
        read_symbols(d)
    elif d.inner.id in (BLOCK_METADATA, BLOCK_ATTACHMENTS, BLOCK_USE_LISTS):
        keep_block(d)


cdef inline void read_location(Decoder* d, const Block* block, const BodyRow* row) noexcept nogil:
    """[line, column, scope, inlined at] or the same again, for the instruction before it."""
    if d.code == CODE_LOCATION:
        d.location = keep_record(d, block)
        if d.operands.count < 4:
            fail(d, "a debug location has {0} operands, not 4", d.operands.count, 0)
    if d.tables.instructions.count > <size_t>row.first_instruction:
        instruction_at(d, d.tables.instructions.count - 1).location = d.location


cdef inline void read_body(Decoder* d, int32_t body) noexcept nogil:
    cdef BodyRow row = begin_body(d, body)
    cdef Block block = enter(d, (<Block*>d.body_blocks.items)[body], 0, 0)
    cdef Shortcuts shortcuts
    cdef bint may_hurry = find_shortcuts(d, &block, &shortcuts)
    cdef Entry entry
    cdef Result result
    while not failed(d):
        if may_hurry and d.building:
            build_by_shortcuts(d, &block, &shortcuts)
        elif may_hurry:
            count_by_shortcuts(d, &block, &shortcuts)
        entry = next_entry(d, &block)
        if entry == END:
            break
        if entry == INNER_BLOCK:
            read_inner_block(d)
        elif d.code == CODE_LOCATION or d.code == CODE_SAME_LOCATION:
            read_location(d, &block, &row)
        elif d.code == CODE_DECLARE_BLOCKS and not d.blocks_declared:  # [count]
            keep_record(d, &block)
            d.blocks_declared = next_operand(d)
        else:
            result = begin_instruction(d)
            read_instruction(d, &result)
    end_body(d, &row)
