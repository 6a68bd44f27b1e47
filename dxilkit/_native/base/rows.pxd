# The rows that Python receives. counting.py and ir/tables.py give the same layouts, and say what the columns mean.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum:
    NONE = -1

cdef enum Counter:
    ARRAY_LOCAL_BYTES, ARRAY_LOCAL_LDST, ARRAY_STATIC_BYTES, ARRAY_STATIC_LDST, ARRAY_TGSM_BYTES, ARRAY_TGSM_LDST
    ATOMIC, BARRIER, BRANCHES, FENCE, FLOATS, GS_CUT, GS_EMIT, INSTS, INTS, SIG_LD, SIG_ST
    TEX_BIAS, TEX_CMP, TEX_GRAD, TEX_LOAD, TEX_NORM, TEX_STORE, UINTS
    COUNTERS

cdef enum Format:
    NO_CODE, FORMAT_DXIL, FORMAT_DXBC

cdef enum ValueKind:
    VARIABLE, FUNCTION, ALIAS, CONSTANT, ARGUMENT, INSTRUCTION

cdef struct TallyRow:
    int64_t counters[24]
    int64_t size, code_start, code_size, debug_bytes, reflection_bytes
    int32_t format, stage, major, minor

cdef struct FunctionRow:
    int64_t value
    int64_t counters[24]

cdef struct RecordRow:
    int32_t block, code, body, start, count, offset

cdef struct TypeRow:
    uint64_t length, size
    int32_t kind, element, flag, first_member, member_count, name, align

cdef struct ValueRow:
    uint64_t bits
    int32_t kind, type, source, name, is_integer

cdef struct BodyRow:
    int32_t value, block_count, first_value, value_count, first_instruction, instruction_count
    int32_t first_record, record_count, first_metadata, metadata_count

cdef struct InstructionRow:
    int64_t operation
    int32_t opcode, type, value, body, block, location, first_operand, operand_count, first_literal, literal_count
