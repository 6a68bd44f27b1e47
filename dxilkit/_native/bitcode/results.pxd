# What becomes of a decoded instruction: a count in a histogram, a value number, and when building a row.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.tables cimport instruction_at, keep_operand, keep_value, value_row
from dxilkit._native.bitcode.values cimport add_value

cdef struct Result:
    unsigned opcode
    int32_t type  # NONE if the instruction gives no value
    Role role
    uint32_t payload
    int64_t operation
    size_t first_operand, first_literal


cdef inline Result begin_instruction(const Decoder* d) noexcept nogil:
    return Result(0, NONE, PLAIN, 0, NONE, d.tables.operands.count, d.tables.words.count)


cdef inline void count_operation(Decoder* d, uint32_t opcode) noexcept nogil:
    if dxil_slot(opcode) == NONE:
        append_index(d, &d.other_dxil, opcode)
    else:
        d.dxil[dxil_slot(opcode)] += 1


cdef inline void count_instruction(Decoder* d, const Result* result, int32_t value) noexcept nogil:
    d.llvm[result.opcode] += 1
    if d.blocks_ended >= d.blocks_declared:
        fail(d, "an instruction follows the last of the function's {0} basic blocks", d.blocks_declared, 0)
    cdef InstructionRow* row = NULL
    if d.building:
        row = <InstructionRow*>append(d, &d.tables.instructions, sizeof(InstructionRow))
    if row != NULL:
        row[0] = InstructionRow(
            result.operation, result.opcode, result.type, value, d.body, <int32_t>d.blocks_ended, NONE,
            <int32_t>result.first_operand, <int32_t>(d.tables.operands.count - result.first_operand),
            <int32_t>result.first_literal, <int32_t>(d.tables.words.count - result.first_literal),
        )
    d.blocks_ended += result.opcode <= OP_UNREACHABLE


cdef inline void emit(Decoder* d, const Result* result) noexcept nogil:
    cdef int32_t row = <int32_t>d.tables.instructions.count
    if result.type == NONE:
        count_instruction(d, result, NONE)
    else:
        count_instruction(d, result, value_row(d, <uint32_t>d.values.count))
        add_value(d, Value(result.type, result.payload, result.role), INSTRUCTION, row)


cdef inline void emit_unnumbered(Decoder* d, Result* result, unsigned opcode, uint32_t type) noexcept nogil:
    """Emit the first of two instructions that share a record, and begin the second, which takes its result."""
    result.opcode, result.type = opcode, type
    count_instruction(d, result, NONE)
    result[0] = begin_instruction(d)
    keep_operand(d, 0)


cdef inline void number_the_unnumbered(Decoder* d, size_t first_instruction) noexcept nogil:
    """Results that have no number in the file get the rows after the body's other values."""
    cdef size_t i
    cdef InstructionRow* row
    for i in range(first_instruction, d.tables.instructions.count):
        row = instruction_at(d, i)
        if row.type != NONE and row.value == NONE:
            row.value = <int32_t>d.tables.values.count
            (<int32_t*>d.tables.operands.items)[row[1].first_operand] = row.value
            keep_value(d, INSTRUCTION, row.type, <int32_t>i)
