# The rows that Python receives. `_core` derives numpy's types from these structs, so each layout stands only here.
#
# Rows refer to each other by position, and NONE means none. Every such index has been checked. The contents of `words`
# have not: they are the file's.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef enum:
    NONE = -1

cdef enum Counter:
    ARRAY_LOCAL_BYTES, ARRAY_LOCAL_LDST, ARRAY_STATIC_BYTES, ARRAY_STATIC_LDST, ARRAY_TGSM_BYTES, ARRAY_TGSM_LDST
    ATOMIC, BARRIER, BRANCHES, FENCE, FLOATS, GS_CUT, GS_EMIT, INSTS, INTS, SIG_LD, SIG_ST
    TEX_BIAS, TEX_CMP, TEX_GRAD, TEX_LOAD, TEX_NORM, TEX_STORE, UINTS
    COUNTERS

cdef enum Format:
    NO_CODE, FORMAT_DXIL, FORMAT_DXBC

cdef enum DigestStatus:
    NO_DIGEST, DIGEST_VALID, DIGEST_UNSIGNED, DIGEST_BYPASS, DIGEST_WRONG

cdef enum ValueKind:
    VARIABLE, FUNCTION, ALIAS, CONSTANT, ARGUMENT, INSTRUCTION

cdef enum ResourceClass:
    SRV, UAV, CBUFFER, SAMPLER

cdef enum Signature:
    INPUTS, OUTPUTS, PATCH_CONSTANTS

cdef enum Access:
    READ = 1
    WRITE = 2
    MODIFY = 4  # atomically
    QUERY = 8

cdef enum NoEstimate:
    ESTIMATED, NOT_READ, NOT_DXIL, PAST_LIMIT, RECURSION, OUTSIDE_CALL, UNPRICED_OPERATION, TOO_COSTLY

# ---- One or more for each input of a batch.

cdef struct ShaderRow:
    int64_t counters[24]
    int64_t size  # as the container's or the program's header gives it
    int64_t code_start, code_size  # the part that was counted
    int64_t debug_bytes, reflection_bytes  # what stripping would save
    int64_t hash_key  # the start of the digest in the HASH part, which pairs a shader with its PDB; 0 if there is none
    int64_t usage, groupshared_bytes  # a bit for each flag of `Usage`, or NONE if that was not worked out
    int32_t format, stage, major, minor, digest_status

cdef struct OpcodeRow:
    int64_t opcode
    int32_t shader, table, count  # the tables are LLVM's, DXIL's, and that of shader models 4 and 5

cdef struct HashRow:
    uint64_t vkd3d_proton, migoto
    uint64_t digest[2]
    uint64_t shader_hash[2]
    uint32_t reshade, has_digest, has_shader_hash

cdef struct ConstantRow:  # a number that the code holds
    uint64_t bits
    int32_t shader, width, is_float

cdef struct InterfaceRow:  # fingerprints, which are 0 where they are not known
    uint64_t places, names, named_places  # of the resources
    uint64_t sizes, fields  # of the buffers
    uint64_t signatures
    uint32_t threads[3]

cdef struct CostRow:
    int64_t loop_count, loop_depth, est_insts, est_cycles, est_live, est_vgprs
    int32_t reason  # why some of those are NONE
    int32_t culprit, peak  # instructions: the one behind that reason, and where the most values are live
    int32_t peak_loop

# ---- The module. A front end fills these, and the passes read them.

# Every record that is not an instruction: the module's own first, then each body's, in file order.
cdef struct RecordRow:
    int32_t block, code, body
    int32_t start, count  # its operands, in `words`
    int32_t offset  # its byte in the bitcode

# Types that instructions give but that the file does not list (an i1, a pointer) follow those that it lists.
cdef struct TypeRow:
    uint64_t length  # an integer's bits, an array's or vector's elements, a pointer's address space
    uint64_t size  # in bytes, under the data layout
    int32_t kind  # the code of its record; an old-style function type has the new one
    int32_t element  # or the pointee, or the result
    int32_t flag  # packed, or variadic
    int32_t first_member, member_count  # fields or parameters, in `members`
    int32_t name  # a record
    int32_t align  # 0 if it has no size

# The module's values under the file's own numbers, then each body's arguments, constants and results.
cdef struct ValueRow:
    uint64_t bits  # an integer constant, zero-extended; a half, float or double constant's pattern; else 0
    int32_t kind, type
    int32_t source  # the record of a global or constant; an argument's position; an instruction's row
    int32_t name  # a record
    int32_t is_integer  # an integer constant (null too) of at most 64 bits

# A function definition. Inside its records, value number n means row n of `values` below the module's count of values,
# and from there on counts from `first_value`. Metadata numbers continue in the same way.
cdef struct BodyRow:
    int32_t value, block_count, first_value, value_count, first_instruction, instruction_count
    int32_t first_record, record_count, first_metadata, metadata_count

# Operands are rows of `values`, or ~row of `metadata`. Literals are the record's other fields, in the file's encoding.
#
#   opcode                      operands                    literals
#   binary                      left, right                 [flags]
#   cast                        value
#   icmp, fcmp                  left, right                 predicate, [flags]
#   select                      condition, true, false
#   getelementptr               pointer, indices...         inbounds
#   extractvalue, insertvalue   aggregate, [value]          indices...
#   extractelement              vector, index
#   insertelement               vector, element, index
#   shufflevector               left, right, mask
#   phi                         values...                   blocks...
#   call                        arguments..., callee        attributes, convention and flags
#   alloca                      count                       alignment and flags
#   load, store                 [value], pointer            alignment, volatile, [ordering, scope]
#   atomicrmw                   pointer, value              operation, volatile, ordering, scope
#   cmpxchg                     pointer, expected, new      volatile, ordering, scope, [failure ordering, weak]
#   fence                                                   ordering, scope
#   va_arg                      list
#   ret                         [value]
#   br                          [condition]                 block, [block if false]
#   switch                      condition, cases...         default block, case blocks...
cdef struct InstructionRow:
    int64_t operation  # the constant first argument of a call to dx.op.*
    int32_t opcode  # LLVM's
    int32_t type, value  # of its result
    int32_t body, block  # the block is counted from 0 in its body
    int32_t location  # a record
    int32_t first_operand, operand_count  # in `operands`
    int32_t first_literal, literal_count  # in `words`

# ---- What a shader declares. Numbers are the file's, and NONE where it has none.

cdef struct ModuleRow:
    uint64_t flags
    int64_t stage, major, minor, validator_major, validator_minor
    int32_t types, values, metadata  # how many the module itself lists

cdef struct ResourceRow:
    int64_t class_, id, space, first_register, count, kind, format, components, stride, size, samples, feedback
    int32_t name  # a record
    int32_t symbol, type  # a library's global variable or an undef, and the type that HLSL declared
    int32_t comparison, counter, globally_coherent, reorder_coherent, rasterizer_ordered, atomic64

cdef struct EntryRow:
    int64_t stage
    int32_t name  # a record
    int32_t function, patch_constant_function  # values
    int32_t properties  # a row of `metadata`
    int32_t elements[4]  # where each of its three signatures starts, and where the last ends

cdef struct ElementRow:
    int64_t id, type, kind, interpolation, rows, columns, start_row, start_column, stream, dynamic_mask, usage_mask
    int32_t name  # a record
    int32_t first_index, index_count  # in `semantic_indices`
    int32_t first_row  # counted over all the signatures of its entry point

cdef struct DeclarationRow:  # of shader model 4 or 5
    int32_t start, length  # in tokens

# ---- What the code does.

# What a function's own instructions use and need.
cdef struct FunctionRow:
    int64_t counters[24]
    uint64_t flags  # the shader flags, as DXC's validator derives them
    uint32_t usage, stages  # masks
    int32_t model  # the least that can run it, as 16 × major + minor
    int32_t value, entry, first_mention, mention_count

cdef struct MentionRow:  # a function's code names this global, or makes a handle of this resource, or both
    int32_t body, value, resource

cdef struct HandleRow:  # the result of an operation that makes or annotates a handle
    int32_t value, resource, is_from_heap  # no resource if it may be several

# Scope 0 is the whole module. Scope n + 1 is body n, with all that it calls and with its patch constant function.
cdef struct ScopeRow:
    uint64_t flags
    int64_t groupshared_bytes
    uint32_t usage, stages
    int32_t model, entry
    int32_t first_use, first_pair, first_span, first_component, first_access
    int32_t emits[4]  # by stream
    int32_t cuts[4]
    int32_t system_values[32]  # the components read, for each operation in the table that reads one

# A resource that a scope touches: one that is declared, one that is not, or one from a descriptor heap. The last two
# kinds are told apart by the fields before `access`.
cdef struct UseRow:
    int64_t class_, id, kind, size  # the size is what bounds its byte ranges
    int64_t basic, extra  # the words of a heap resource's annotation
    int64_t index  # in the heap, if that is a constant
    int64_t field_source, field_offset, field_add  # if it is a constant buffer's field plus a constant
    int32_t computed  # the index's value, if it is neither
    int32_t is_from_heap, is_sampler_heap
    int32_t resource, access, is_exact, is_non_uniform
    int32_t field_use  # the constant buffer that holds its index

cdef struct PairRow:  # a texture and a sampler that it is read with
    int32_t use, sampler

# Bytes of a constant buffer, or of one element of a structured buffer. Spans that differ only in their ends are merged.
cdef struct SpanRow:
    int64_t use, is_written
    int64_t step  # between the places that a run-time index can reach; 0 for a constant one, NONE if there is no index
    int64_t has_base, base  # the constant term of that index, in bytes
    int64_t start, end

cdef struct ComponentRow:  # masks over one row of a signature element, in which bit 0 is the register's x
    int32_t used, evaluated, per_vertex, read_back, precise

cdef struct AccessRow:  # a load or store of a signature. What is not a constant, or not declared, is NONE
    int64_t operation, row, column
    int32_t instruction, signature, element, is_store

# ---- What the code costs.

cdef struct LoopRow:  # followed by the loops inside it, which make `size` in all
    double copies, runs  # of its body, for one call of its function
    int64_t trips  # the most times that its body runs
    int32_t parent, size, depth
    int32_t header  # a block, counted through the module
    int32_t branch  # the instruction that leads back to it
    int32_t is_irreducible, is_tested_first, is_unrolled

cdef struct ChargeRow:  # an instruction pays a price so often in the machine code, and so often in a wave's run
    double copies, runs, insts, cycles
    int32_t instruction, loop, price  # the last is a place in `Rules.prices`
