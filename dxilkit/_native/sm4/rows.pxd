# Adds values and instructions to the module's rows. After a fault, what is added is NONE.

from dxilkit._native.bitcode.symbols cimport GROUP_SHARED_SPACE
from dxilkit._native.passes.analysis cimport *

cdef enum:  # the rows of the table of types
    BIT, WORD, FLOAT_WORD, HALF_WORD, SHORT_WORD, DOUBLE_WORD, ROW, LOADED, SHARED_BYTES, SHARED_POINTER

cdef enum:  # the first rows of the table of values
    PROGRAM, SHARED_MEMORY

ctypedef int32_t Arguments[10]  # of a call: its opcode, as many as any pass looks at, and the callee

cdef struct Builder:
    Analysis* a
    int32_t block  # the present one
    bint follows_values  # whether arithmetic gets rows: only byte ranges and loops need it
    bint writes_patch, writes_outputs  # whether it is a hull shader's fork or join phase; whether any output is written
    uint32_t types  # a bit for each of the types above that the code computes with
    uint32_t called  # the token of the last call, after which no register is known
    uint32_t index_ranges[3][32]  # by signature and register, the registers that an index from there can reach


cdef inline void add_type(Decoder* d, int32_t kind, uint64_t length, uint64_t size, int32_t members) noexcept nogil:
    """A struct has so many words, an array holds words, and a pointer leads to the type before it."""
    cdef Type type
    memset(&type, 0, sizeof(Type))
    cdef int32_t element = WORD if kind == TYPE_ARRAY else <int32_t>d.types.count - 1 if kind == TYPE_POINTER else NONE
    type.row = TypeRow(length, size, kind, element, 0, 0, members, NONE, 4)
    push(d, &d.types, &type, sizeof(Type))


cdef inline int32_t add_value(Builder* b, int32_t kind, int32_t type, uint64_t bits) noexcept nogil:
    cdef Decoder* d = &b.a.decoder
    cdef int32_t source = <int32_t>d.tables.instructions.count if kind == INSTRUCTION else 0
    cdef ValueRow row = ValueRow(bits, kind, type, source, NONE, kind == CONSTANT and type == WORD)
    return <int32_t>d.tables.values.count - 1 if push(d, &d.tables.values, &row, sizeof(ValueRow)) else NONE


cdef inline int32_t number(Builder* b, uint32_t bits) noexcept nogil:
    return add_value(b, CONSTANT, WORD, bits)


cdef inline int32_t unless_unknown(Builder* b, int32_t value, int32_t type) noexcept nogil:
    """In place of NONE, a value of which nothing is known, not even that it equals another."""
    return add_value(b, ARGUMENT, type, 0) if value == NONE else value


cdef inline InstructionRow* add_instruction(
    Builder* b, int32_t opcode, int32_t type, const int32_t* operands, int32_t count
) noexcept nogil:
    """A new instruction's row, which is valid until the next is added. NULL after a fault."""
    cdef Decoder* d = &b.a.decoder
    cdef Tables* t = &d.tables
    cdef int32_t value = NONE if type == NONE else add_value(b, INSTRUCTION, type, 0)
    cdef InstructionRow* row = <InstructionRow*>append(d, &t.instructions, sizeof(InstructionRow))
    if not reserve(d, &t.operands, t.operands.count + count + 1, sizeof(int32_t)) or failed(d):
        return NULL
    row[0] = InstructionRow(
        NONE, opcode, type, value, 0, b.block, NONE, <int32_t>t.operands.count, count, <int32_t>t.words.count, 0
    )
    memcpy(<int32_t*>t.operands.items + t.operands.count, operands, count * sizeof(int32_t))
    t.operands.count += count
    return row


cdef inline int32_t add_literal(Builder* b, InstructionRow* row, uint64_t word) noexcept nogil:
    """Add a literal to the last instruction, and give its place in `words`."""
    if row == NULL or not push(&b.a.decoder, &b.a.decoder.tables.words, &word, sizeof(uint64_t)):
        return NONE
    row.literal_count += 1
    return <int32_t>b.a.decoder.tables.words.count - 1


cdef inline int32_t result_of(const InstructionRow* row) noexcept nogil:
    return NONE if row == NULL else row.value


cdef inline int32_t add_binary(Builder* b, int32_t opcode, int32_t left, int32_t right) noexcept nogil:
    cdef int32_t operands[2]
    operands[0], operands[1] = unless_unknown(b, left, WORD), unless_unknown(b, right, WORD)
    return result_of(add_instruction(b, opcode, WORD, operands, 2))


cdef inline int32_t add_comparison(Builder* b, int32_t predicate, int32_t left, int32_t right) noexcept nogil:
    cdef int32_t operands[2]
    operands[0], operands[1] = unless_unknown(b, left, WORD), unless_unknown(b, right, WORD)
    cdef InstructionRow* row = add_instruction(b, OP_ICMP, BIT, operands, 2)
    add_literal(b, row, predicate)
    return result_of(row)


cdef inline void clear_arguments(int32_t* arguments) noexcept nogil:
    memset(arguments, NONE, sizeof(Arguments))


cdef inline int32_t add_call(
    Builder* b, int32_t operation, int32_t type, const int32_t* arguments, int32_t count
) noexcept nogil:
    """Call a DXIL operation with its opcode and `count` more arguments. Those that no pass needs are NONE."""
    cdef InstructionRow* row = add_instruction(b, OP_CALL, type, arguments, count + 2)
    if row != NULL:
        row.operation = operation
    return result_of(row)


cdef inline void extract_members(Builder* b, int32_t aggregate, uint32_t mask) noexcept nogil:
    cdef uint32_t member
    for member in range(4):
        if mask >> member & 1:
            add_literal(b, add_instruction(b, OP_EXTRACT_VALUE, WORD, &aggregate, 1), member)


cdef inline void begin_rows(Builder* b) noexcept nogil:
    """The module has one function. Its one record is that of every constant."""
    cdef Decoder* d = &b.a.decoder
    cdef Tables* t = &d.tables
    cdef RecordRow record = RecordRow(BLOCK_CONSTANTS, CONSTANT_INTEGER, NONE, 0, 0, 0)
    t.words.count = t.records.count = t.values.count = t.metadata.count = t.bodies.count = t.instructions.count = 0
    t.operands.count = d.types.count = d.members.count = d.module_values = d.module_metadata = 0
    push(d, &t.records, &record, sizeof(RecordRow))
    reserve(d, &t.words, 1, sizeof(uint64_t))
    for _ in range(5):
        append_index(d, &d.members, WORD)
    add_type(d, TYPE_INTEGER, 1, 1, 0)
    add_type(d, TYPE_INTEGER, 32, 4, 0)
    add_type(d, TYPE_FLOAT, 0, 4, 0)
    add_type(d, TYPE_HALF, 0, 2, 0)
    add_type(d, TYPE_INTEGER, 16, 2, 0)
    add_type(d, TYPE_DOUBLE, 0, 8, 0)
    add_type(d, TYPE_STRUCT, 0, 16, 4)
    add_type(d, TYPE_STRUCT, 0, 20, 5)  # the last member is a status
    add_type(d, TYPE_ARRAY, d.counters[<int>ARRAY_TGSM_BYTES] // 4, d.counters[<int>ARRAY_TGSM_BYTES], 0)
    add_type(d, TYPE_POINTER, GROUP_SHARED_SPACE, 4, 0)
    add_value(b, FUNCTION, WORD, 0)
    add_value(b, VARIABLE, SHARED_POINTER, 0)


cdef inline void end_rows(Builder* b) noexcept nogil:
    cdef Decoder* d = &b.a.decoder
    cdef FunctionRow function
    cdef int32_t type, shared = SHARED_MEMORY
    for type in range(HALF_WORD, DOUBLE_WORD + 1):
        if b.types >> type & 1:
            add_instruction(b, OP_BITCAST, type, &shared, 0)
    add_instruction(b, OP_LOAD, WORD, &shared, 1)
    add_instruction(b, OP_RET, NONE, &shared, 0)
    cdef BodyRow body = BodyRow(
        PROGRAM, b.block + 1, SHARED_MEMORY + 1, <int32_t>d.tables.values.count - SHARED_MEMORY - 1,
        0, <int32_t>d.tables.instructions.count, 1, 0, 0, 0,
    )
    memset(&function, 0, sizeof(FunctionRow))
    function.value, function.entry = PROGRAM, NONE
    push(d, &d.tables.bodies, &body, sizeof(BodyRow))
    push(d, &b.a.functions, &function, sizeof(FunctionRow))
