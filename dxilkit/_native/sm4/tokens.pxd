# The token stream of shader models 4 and 5, as d3d12TokenizedProgramFormat.hpp defines it.
#
# Here `d.position` and every `end` count tokens. data/sm4_ops.tsv gives the counters that an opcode feeds; this file
# adds those that depend on operands.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport word_at

cdef enum:
    OP_BREAK = 2
    OP_BREAK_IF, OP_CALL_LABEL, OP_CALL_IF, OP_CASE, OP_CONTINUE, OP_CONTINUE_IF
    OP_DEFAULT = 10
    OP_ELSE = 18
    OP_END_IF = 21
    OP_END_LOOP, OP_END_SWITCH
    OP_IF = 31
    OP_LABEL = 44
    OP_LOOP = 48
    OP_CUSTOM_DATA = 53
    OP_RETURN = 62
    OP_RETURN_IF
    OP_SWITCH_ON = 76
    OP_DCL_RESOURCE = 88
    OP_DCL_CONSTANT_BUFFER, OP_DCL_SAMPLER, OP_DCL_INDEX_RANGE
    OP_DCL_TEMPS = 104
    OP_DCL_INDEXABLE_TEMP, OP_DCL_GLOBAL_FLAGS
    OP_CONTROL_POINT_PHASE = 114
    OP_FORK_PHASE, OP_JOIN_PHASE
    OP_INTERFACE_CALL = 120
    OP_DCL_STREAM = 143
    OP_DCL_FUNCTION_TABLE = 145
    OP_DCL_INTERFACE = 146
    OP_DCL_THREAD_GROUP = 155
    OP_DCL_UAV_TYPED, OP_DCL_UAV_RAW, OP_DCL_UAV_STRUCTURED, OP_DCL_TGSM_RAW, OP_DCL_TGSM_STRUCTURED
    OP_DCL_RESOURCE_RAW, OP_DCL_RESOURCE_STRUCTURED
    OP_LD_RAW = 165
    OP_STORE_RAW = 166
    OP_LD_STRUCTURED = 167
    OP_STORE_STRUCTURED = 168
    OP_EVAL_SNAPPED = 203
    OP_EVAL_CENTROID = 205
    OP_DCL_GS_INSTANCE_COUNT = 206
    OP_LAST_KNOWN = 234

cdef enum:
    REG_TEMP, REG_INPUT, REG_OUTPUT, REG_INDEXABLE_TEMP, REG_IMMEDIATE32, REG_IMMEDIATE64, REG_SAMPLER, REG_RESOURCE
    REG_CBUFFER, REG_IMMEDIATE_BUFFER, REG_LABEL, REG_PRIMITIVE_ID, REG_DEPTH, REG_NULL, REG_RASTERIZER, REG_COVERAGE
    REG_STREAM
    REG_OUTPUT_POINT_ID = 22
    REG_INPUT_CONTROL_POINT = 25
    REG_OUTPUT_CONTROL_POINT, REG_PATCH_CONSTANT, REG_DOMAIN_POINT, REG_THIS, REG_UAV, REG_TGSM, REG_THREAD_ID
    REG_GROUP_ID, REG_THREAD_ID_IN_GROUP, REG_INPUT_COVERAGE, REG_FLATTENED_THREAD_ID, REG_GS_INSTANCE_ID, REG_DEPTH_GE
    REG_DEPTH_LE, REG_CYCLE_COUNTER, REG_STENCIL_REF, REG_INNER_COVERAGE

cdef enum:
    IMMEDIATE_CONSTANTS = 3  # a class of custom data

cdef enum:
    INDEX_32, INDEX_64, INDEX_RELATIVE, INDEX_32_RELATIVE, INDEX_64_RELATIVE

cdef struct Operand:  # places count tokens
    uint32_t token, modifiers, kind, dimensions
    uint32_t start, first_number  # where it starts, and where a literal's numbers do
    uint32_t indices[3]
    uint32_t added[3]  # where the operand starts that is added to each index, or 0


cdef inline uint32_t take_token(Decoder* d, uint64_t end) noexcept nogil:
    if d.position >= end:
        return fail(d, "an instruction ends inside its operands", 0, 0)
    d.position += 1
    return word_at(d.data + 4 * d.position - 4)


cdef inline void skip_tokens(Decoder* d, unsigned count, uint64_t end) noexcept nogil:
    for _ in range(count):
        take_token(d, end)


cdef inline uint32_t take_extended(Decoder* d, uint64_t end) noexcept nogil:
    """An opcode or operand token. Its top bit says that another follows it, as does that one's."""
    cdef uint32_t first = take_token(d, end)
    cdef uint32_t last = first
    while last >> 31:
        last = take_token(d, end)
    return first


cdef inline void read_any_operand(Decoder* d, uint64_t end, Operand* operand) noexcept nogil:
    """[components:2, selection:10, kind:8, dimensions:2, the form of each index:3].

    An index can hold an operand. Each takes a token, so the 127 of an instruction bound the depth.
    """
    cdef Operand added
    cdef unsigned dimension, form
    operand.start = <uint32_t>d.position
    cdef uint32_t token = take_extended(d, end)
    operand.token, operand.kind = token, token >> 12 & 0xff
    operand.modifiers = word_at(d.data + 4 * <size_t>operand.start + 4) if token >> 31 else 0
    operand.dimensions, operand.first_number = token >> 20 & 3, <uint32_t>d.position
    if operand.kind in (REG_IMMEDIATE32, REG_IMMEDIATE64):
        skip_tokens(d, 4 if token & 3 == 2 else 1 if operand.kind == REG_IMMEDIATE32 else 2, end)
    for dimension in range(operand.dimensions):
        form = token >> (22 + 3 * dimension) & 7
        if form > INDEX_64_RELATIVE:
            fail(d, "an operand's index has the unknown form {0}", form, 0)
        skip_tokens(d, form in (INDEX_64, INDEX_64_RELATIVE), end)
        operand.indices[dimension] = 0 if form == INDEX_RELATIVE else take_token(d, end)
        operand.added[dimension] = <uint32_t>d.position if form >= INDEX_RELATIVE else 0
        if form >= INDEX_RELATIVE and not failed(d):
            read_any_operand(d, end, &added)


cdef inline void read_operand(Decoder* d, uint64_t end, Operand* operand) noexcept nogil:
    """Most have no modifier and only plain indices. Those are read with no branch, as four tokens follow the stream."""
    cdef const uint8_t* at = d.data + 4 * d.position
    cdef uint32_t token = word_at(at), kind = token >> 12 & 0xff, dimensions = token >> 20 & 3
    cdef uint32_t numbers = (kind == REG_IMMEDIATE32) * (1 + 3 * (token & 3 == 2))
    if token >> 22 or kind == REG_IMMEDIATE64 or numbers * dimensions or d.position + 1 + numbers + dimensions > end:
        read_any_operand(d, end, operand)
        return
    operand.token, operand.modifiers, operand.kind, operand.dimensions = token, 0, kind, dimensions
    operand.start, operand.first_number = <uint32_t>d.position, <uint32_t>d.position + 1
    memcpy(operand.indices, at + 4, sizeof(operand.indices))
    memset(operand.added, 0, sizeof(operand.added))
    d.position += 1 + numbers + dimensions


cdef inline unsigned precision_of(const Operand* operand) noexcept nogil:
    return operand.modifiers >> 14 & 7


cdef inline void read_added(Decoder* d, const Operand* operand, unsigned dimension, Operand* added) noexcept nogil:
    """The operand inside an index. It has been read once, so it ends before the present position."""
    cdef uint64_t position = d.position
    d.position = operand.added[dimension]
    read_any_operand(d, position, added)
    d.position = position


cdef inline void count_registers(Decoder* d, unsigned opcode, const Operand* operand) noexcept nogil:
    cdef unsigned kind = operand.kind, dimension
    cdef Operand added
    if kind in (REG_INPUT, REG_INPUT_CONTROL_POINT, REG_OUTPUT_CONTROL_POINT, REG_PATCH_CONSTANT):
        d.counters[<int>SIG_LD] += not OP_EVAL_SNAPPED <= opcode <= OP_EVAL_CENTROID  # DXC leaves these out too
    elif kind in (REG_OUTPUT, REG_DEPTH, REG_COVERAGE, REG_DEPTH_GE, REG_DEPTH_LE, REG_STENCIL_REF):
        d.counters[<int>SIG_ST] += 1
    elif kind == REG_INDEXABLE_TEMP:
        d.counters[<int>ARRAY_LOCAL_LDST] += 1
    for dimension in range(operand.dimensions if operand.token >> 22 else 0):
        if operand.added[dimension] and not failed(d):
            read_added(d, operand, dimension, &added)
            count_registers(d, opcode, &added)


cdef inline unsigned walk_operand(Decoder* d, unsigned opcode, uint64_t end) noexcept nogil:
    """Count one operand, and give its kind of register."""
    cdef Operand operand
    read_operand(d, end, &operand)
    count_registers(d, opcode, &operand)
    return operand.kind


cdef inline void add_array(Decoder* d, Counter counter, uint64_t count, uint64_t stride) noexcept nogil:
    if within(d, count * stride, d.limits.array_bytes, "an array has {0:,} bytes; the limit is {1:,}"):
        d.counters[<int>counter] += count * stride


cdef inline void walk_operands(Decoder* d, unsigned opcode, uint64_t end) noexcept nogil:
    cdef bint shared = False
    if opcode == OP_INTERFACE_CALL:
        take_token(d, end)  # the call site's number
    while d.position < end and not failed(d):
        shared |= walk_operand(d, opcode, end) == REG_TGSM
    if shared and OP_LD_RAW <= opcode <= OP_STORE_STRUCTURED:
        # The same opcodes serve buffers, so this takes back what the table adds.
        d.counters[<int>(TEX_LOAD if opcode in (OP_LD_RAW, OP_LD_STRUCTURED) else TEX_STORE)] -= 1
        d.counters[<int>ARRAY_TGSM_LDST] += 1


cdef inline void walk_declaration(Decoder* d, unsigned opcode, uint64_t end) noexcept nogil:
    cdef uint64_t first
    if opcode == OP_DCL_INDEXABLE_TEMP:  # [register, length, components]
        take_token(d, end)
        first = take_token(d, end)
        add_array(d, ARRAY_LOCAL_BYTES, first, 4 * min(take_token(d, end), <uint32_t>4))
    elif opcode in (OP_DCL_TGSM_RAW, OP_DCL_TGSM_STRUCTURED):  # [operand, bytes] or [operand, stride, count]
        walk_operand(d, opcode, end)
        first = take_token(d, end)
        add_array(d, ARRAY_TGSM_BYTES, 1 if opcode == OP_DCL_TGSM_RAW else take_token(d, end), first)


cdef inline bint is_declaration(unsigned opcode) noexcept nogil:
    return (
        OP_DCL_RESOURCE <= opcode <= OP_DCL_GLOBAL_FLAGS
        or OP_DCL_STREAM <= opcode <= OP_DCL_RESOURCE_STRUCTURED
        or opcode == OP_DCL_GS_INSTANCE_COUNT
    )


cdef inline bint is_long(uint32_t token) noexcept nogil:
    """Whether an instruction keeps its length in the next token."""
    cdef unsigned opcode = token % SM4_OPCODES
    return opcode == OP_CUSTOM_DATA or (opcode in (OP_DCL_FUNCTION_TABLE, OP_DCL_INTERFACE) and token >> 31)


cdef inline uint64_t instruction_end(Decoder* d, uint64_t total) noexcept nogil:
    """Where the present instruction ends: [opcode:11, controls:13, length:7, extended:1]. `total` after a fault."""
    cdef uint64_t start = d.position
    cdef uint32_t token = word_at(d.data + 4 * start)
    # Zeros follow the stream, so the next token can be read at its end.
    cdef uint64_t length = max(word_at(d.data + 4 * start + 4), <uint32_t>2) if is_long(token) else token >> 24 & 0x7f
    d.entry = start * 32
    if not 0 < length <= total - start:
        fail(d, "an instruction has {0:,} tokens, and {1:,} are left", length, total - start)
        return total
    return start + length


cdef inline void walk_instruction(Decoder* d, uint64_t total) noexcept nogil:
    cdef uint64_t start = d.position, length = instruction_end(d, total) - start
    cdef uint32_t token = word_at(d.data + 4 * start)
    cdef unsigned opcode = token % SM4_OPCODES
    if failed(d):
        return
    d.sm4[opcode] += 1
    cdef DeclarationRow row = DeclarationRow(<int32_t>start, <int32_t>length)
    if d.building and is_declaration(opcode):
        push(d, &d.declarations, &row, sizeof(DeclarationRow))
    if opcode > OP_LAST_KNOWN:
        d.counters[<int>INSTS] += 1
    elif not is_long(token):
        take_extended(d, start + length)
        if is_declaration(opcode):
            walk_declaration(d, opcode, start + length)
        else:
            walk_operands(d, opcode, start + length)
    d.position = start + length


cdef inline void walk_tokens(Decoder* d) noexcept nogil:
    """[version, length, instructions...]. Fills `d.sm4`, and adds to `d.counters` what a histogram cannot tell."""
    cdef uint64_t available = d.size // 32, total = word_at(d.data + 4)
    if not 2 <= total <= available:
        fail(d, "the program needs {0:,} tokens, has {1:,}", max(total, <uint64_t>2), available)
    memset(d.sm4, 0, sizeof(d.sm4))
    memset(d.counters, 0, sizeof(d.counters))
    d.position, d.declarations.count = 2, 0
    while d.position < total and not failed(d):
        walk_instruction(d, total)
