# The token stream of shader models 4 and 5, as d3d12TokenizedProgramFormat.hpp defines it.
#
# Here `d.position` and every `end` count tokens. data/sm4_ops.tsv gives the counters that an opcode feeds; this file
# adds those that depend on operands.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.bits cimport word_at

cdef enum:
    OP_CUSTOM_DATA = 53
    OP_DCL_RESOURCE = 88
    OP_DCL_CONSTANT_BUFFER, OP_DCL_SAMPLER
    OP_DCL_INDEXABLE_TEMP = 105
    OP_DCL_GLOBAL_FLAGS = 106
    OP_INTERFACE_CALL = 120
    OP_DCL_STREAM = 143
    OP_DCL_FUNCTION_TABLE = 145
    OP_DCL_INTERFACE = 146
    OP_DCL_UAV_TYPED = 156
    OP_DCL_UAV_RAW, OP_DCL_UAV_STRUCTURED, OP_DCL_TGSM_RAW, OP_DCL_TGSM_STRUCTURED, OP_DCL_RESOURCE_RAW
    OP_DCL_RESOURCE_STRUCTURED
    OP_LD_RAW = 165
    OP_STORE_RAW = 166
    OP_LD_STRUCTURED = 167
    OP_STORE_STRUCTURED = 168
    OP_EVAL_SNAPPED = 203
    OP_EVAL_CENTROID = 205
    OP_DCL_GS_INSTANCE_COUNT = 206
    OP_LAST_KNOWN = 234

cdef enum:
    REG_INPUT = 1
    REG_OUTPUT = 2
    REG_INDEXABLE_TEMP = 3
    REG_IMMEDIATE32 = 4
    REG_IMMEDIATE64 = 5
    REG_DEPTH = 12
    REG_COVERAGE = 15
    REG_INPUT_CONTROL_POINT = 25
    REG_OUTPUT_CONTROL_POINT = 26
    REG_PATCH_CONSTANT = 27
    REG_TGSM = 31
    REG_DEPTH_GE = 38
    REG_DEPTH_LE = 39
    REG_STENCIL_REF = 41

cdef enum:
    INDEX_32, INDEX_64, INDEX_RELATIVE, INDEX_32_RELATIVE, INDEX_64_RELATIVE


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


cdef inline void count_register(Decoder* d, unsigned opcode, unsigned kind) noexcept nogil:
    if kind in (REG_INPUT, REG_INPUT_CONTROL_POINT, REG_OUTPUT_CONTROL_POINT, REG_PATCH_CONSTANT):
        d.counters[<int>SIG_LD] += not OP_EVAL_SNAPPED <= opcode <= OP_EVAL_CENTROID  # DXC leaves these out too
    elif kind in (REG_OUTPUT, REG_DEPTH, REG_COVERAGE, REG_DEPTH_GE, REG_DEPTH_LE, REG_STENCIL_REF):
        d.counters[<int>SIG_ST] += 1
    elif kind == REG_INDEXABLE_TEMP:
        d.counters[<int>ARRAY_LOCAL_LDST] += 1


cdef inline unsigned walk_operand(Decoder* d, unsigned opcode, uint64_t end) noexcept nogil:
    """[components:2, selection:10, kind:8, dimensions:2, the form of each index:3]. Gives the register's kind.

    An index can hold an operand. Each takes a token, so the 127 of an instruction bound the depth.
    """
    cdef uint32_t token = take_extended(d, end)
    cdef unsigned kind = token >> 12 & 0xff, dimension, form
    if kind in (REG_IMMEDIATE32, REG_IMMEDIATE64):
        skip_tokens(d, 4 if token & 3 == 2 else 1 if kind == REG_IMMEDIATE32 else 2, end)
    for dimension in range(token >> 20 & 3):
        form = token >> (22 + 3 * dimension) & 7
        if form > INDEX_64_RELATIVE:
            fail(d, "an operand's index has the unknown form {0}", form, 0)
        skip_tokens(d, 0 if form == INDEX_RELATIVE else 2 if form in (INDEX_64, INDEX_64_RELATIVE) else 1, end)
        if form >= INDEX_RELATIVE and not failed(d):
            walk_operand(d, opcode, end)
    count_register(d, opcode, kind)
    return kind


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


cdef inline void walk_instruction(Decoder* d, uint64_t total) noexcept nogil:
    """[opcode:11, controls:13, length:7, extended:1]. Those that can be longer keep their length in the next token."""
    cdef uint64_t start = d.position
    cdef uint32_t token = word_at(d.data + 4 * start)
    cdef unsigned opcode = token % SM4_OPCODES
    cdef bint lists_functions = opcode in (OP_DCL_FUNCTION_TABLE, OP_DCL_INTERFACE)
    cdef bint is_long = opcode == OP_CUSTOM_DATA or (lists_functions and token >> 31)
    # Zeros follow the stream, so the next token can be read at its end.
    cdef uint64_t length = max(word_at(d.data + 4 * start + 4), <uint32_t>2) if is_long else token >> 24 & 0x7f
    d.entry = start * 32
    if not 0 < length <= total - start:
        fail(d, "an instruction has {0:,} tokens, and {1:,} are left", length, total - start)
        return
    d.sm4[opcode] += 1
    cdef DeclarationRow row = DeclarationRow(<int32_t>start, <int32_t>length)
    if d.building and is_declaration(opcode):
        push(d, &d.declarations, &row, sizeof(DeclarationRow))
    if opcode > OP_LAST_KNOWN:
        d.counters[<int>INSTS] += 1
    elif not is_long:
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
