# What the passes share: their state, and checked ways to read the module's rows.
#
# An operand that an instruction lacks is NONE, which every function here takes as a value.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.types cimport type_at
from dxilkit._native.cost.state cimport Costing

cdef enum:
    STEPS_PER_INSTRUCTION = 2  # allowed on top of the limit, so that size alone never reaches it

cdef enum:  # as DXIL numbers stages and kinds of resource
    PIXEL, VERTEX
    HULL = 3
    COMPUTE = 5
    LIBRARY = 6
    MESH = 13

cdef enum:
    TEXTURE_1D = 1
    TEXTURE_2D_MS = 3
    TEXTURE_2D_MS_ARRAY = 8
    TYPED_BUFFER = 10
    RAW_BUFFER, STRUCTURED_BUFFER, CONSTANT_BUFFER, SAMPLER_STATE, TEXTURE_BUFFER

# What the caller asks for. `analyse` adds whatever these depend on.
cdef struct Wanted:
    bint counters  # without this, the functions' bodies are skipped
    bint opcodes, hashes, digest_status, registers, constants, interface
    bint target  # the stage and model of bare bitcode, which has no header
    bint tables  # the module's rows
    bint declarations, usage, access, ranges, signatures, requirements
    bint functions  # each one's counters, and with `usage` its scope
    bint cost, charges  # the `cost` columns; and the loops and charges behind them
    bint as_bitcode, as_tokens  # the input is a program with no header
    bint no_shortcuts  # for tests, which hold the two ways equal

# What the passes know of one value. A stamp is valid while it equals the number of the present scope or search.
cdef struct Note:
    int32_t body  # one more than a function's own, or than an argument's
    int32_t mentioned, counted, traced, seen, seen_annotated  # stamps
    int32_t first_source, source_count, bounds
    uint8_t extracted  # a bit for each member that the code takes out
    uint8_t precision, attachments

cdef struct Analysis:
    Decoder decoder
    const Rules* rules
    Wanted wanted
    int32_t shader  # its position in the batch
    uint64_t steps, most_steps
    const char* malformed  # the fault for the metadata that is being read
    ModuleRow module

    Vector shaders, faults, opcodes, hashes, registers, costs, constants, interfaces, entry_names  # of the batch
    Vector resources, entries, elements, semantic_indices, functions, mentions, handles
    Vector scopes, uses, pairs, spans, components, accesses

    Vector notes, type_classes, resource_notes
    Vector by_id, by_register, by_symbol, call_sites, returned, stored  # indexes
    bint has_resources, has_rdef, knows_stores
    int32_t scope, search  # the present stamps
    Vector bodies, body_stamps  # of the present scope
    Vector pending, found, sources, heap_sources, scope_pairs, chosen, bounds, marks  # scratch
    Costing cost
    Vector declared, made_handles, frames, slots  # of the front end for shader models 4 and 5


cdef inline bint needs_rows(const Analysis* a) noexcept nogil:
    """Whether the instructions get rows, and are not just counted."""
    return a.wanted.usage or a.wanted.cost or a.wanted.constants or a.wanted.tables


cdef inline bint spend(Analysis* a, uint64_t steps) noexcept nogil:
    """Count work that a crafted module could make quadratic. False after any fault."""
    a.steps += steps
    within(&a.decoder, a.steps, a.most_steps, "following its code takes more than {1:,} steps")
    return not failed(&a.decoder)


cdef inline const InstructionRow* instruction(const Analysis* a, size_t row) noexcept nogil:
    return <InstructionRow*>a.decoder.tables.instructions.items + row


cdef inline const ValueRow* value_of(const Analysis* a, size_t row) noexcept nogil:
    return <ValueRow*>a.decoder.tables.values.items + row


cdef inline const RecordRow* record_of(const Analysis* a, size_t row) noexcept nogil:
    return <RecordRow*>a.decoder.tables.records.items + row


cdef inline const BodyRow* body_of(const Analysis* a, size_t row) noexcept nogil:
    return <BodyRow*>a.decoder.tables.bodies.items + row


cdef inline const ResourceRow* resource_of(const Analysis* a, size_t row) noexcept nogil:
    return <ResourceRow*>a.resources.items + row


cdef inline const EntryRow* entry_of(const Analysis* a, size_t row) noexcept nogil:
    return <EntryRow*>a.entries.items + row


cdef inline FunctionRow* function_of(const Analysis* a, size_t body) noexcept nogil:
    return <FunctionRow*>a.functions.items + body


cdef inline Note* note_of(const Analysis* a, size_t value) noexcept nogil:
    return <Note*>a.notes.items + value


cdef inline const uint64_t* words_at(const Analysis* a, size_t start) noexcept nogil:
    return <uint64_t*>a.decoder.tables.words.items + start


cdef inline const TypeRow* type_of(const Analysis* a, int32_t value) noexcept nogil:
    """A value's type. NULL for NONE."""
    return &type_at(&a.decoder, value_of(a, value).type).row if value >= 0 else NULL


cdef inline const Operation* operation_of(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """An instruction's row of dxil_ops.tsv. All zeros for anything but a known DXIL operation."""
    cdef int slot = NONE if row == NULL or row.operation == NONE else dxil_slot(<uint32_t>row.operation)
    return &a.rules.operations[2 * DXIL_RANGE if slot == NONE else slot]


cdef inline int32_t operand(const Analysis* a, const InstructionRow* row, int32_t position) noexcept nogil:
    if not 0 <= position < row.operand_count:
        return NONE
    return max((<int32_t*>a.decoder.tables.operands.items)[row.first_operand + position], <int32_t>NONE)


cdef inline int32_t argument(const Analysis* a, const InstructionRow* call, int32_t position) noexcept nogil:
    """A call's argument, or NONE. A DXIL operation's first is its opcode."""
    return operand(a, call, position) if position < call.operand_count - 1 else NONE


cdef inline int64_t integer_of(const Analysis* a, int32_t value) noexcept nogil:
    """A constant of up to 32 bits, or NONE."""
    if value < 0 or not value_of(a, value).is_integer or value_of(a, value).bits >> 32:
        return NONE
    return value_of(a, value).bits


cdef inline int64_t constant(const Analysis* a, const InstructionRow* call, int32_t position) noexcept nogil:
    return integer_of(a, argument(a, call, position))


cdef inline const InstructionRow* definition(const Analysis* a, int32_t value) noexcept nogil:
    """The instruction that gives a value, or NULL."""
    return instruction(a, value_of(a, value).source) if value >= 0 and value_of(a, value).kind == INSTRUCTION else NULL


cdef inline int32_t first_choice(const InstructionRow* row) noexcept nogil:
    """Where the operands start that a phi's or select's result is one of. NONE for anything else."""
    return NONE if row == NULL else 0 if row.opcode == OP_PHI else 1 if row.opcode == OP_SELECT else NONE


cdef inline int32_t constant_code(const Analysis* a, int32_t value) noexcept nogil:
    return record_of(a, value_of(a, value).source).code if value >= 0 and value_of(a, value).kind == CONSTANT else NONE


cdef inline int32_t constant_operand(Analysis* a, int32_t value, int32_t position) noexcept nogil:
    """A member of a constant aggregate, or an operand of a constant cast or address. NONE past the last."""
    cdef int32_t code = constant_code(a, value), shared = a.decoder.module_values
    if code not in (CONSTANT_AGGREGATE, CONSTANT_CAST, CONSTANT_GEP, CONSTANT_INBOUNDS_GEP):
        return NONE
    cdef const RecordRow* record = record_of(a, value_of(a, value).source)
    if code != CONSTANT_AGGREGATE:  # [cast or pointee?, (type, value)...]
        position = record.count % 2 + 2 * position + 1
    if position >= record.count:
        return NONE
    cdef uint64_t number = words_at(a, record.start)[position]
    if number < <uint64_t>shared:
        return <int32_t>number
    if record.body != NONE and number - shared < <uint64_t>body_of(a, record.body).value_count:
        return <int32_t>number - shared + body_of(a, record.body).first_value
    fail(&a.decoder, "a constant refers to value {0}, which is not there", number, 0)
    return NONE


cdef inline int32_t base_of(Analysis* a, int32_t value) noexcept nogil:
    """What a constant cast or address starts from."""
    for _ in range(a.rules.limits.constant_depth):
        if constant_code(a, value) not in (CONSTANT_CAST, CONSTANT_GEP, CONSTANT_INBOUNDS_GEP):
            break
        value = constant_operand(a, value, 0)
    return value


cdef inline bint read_fields(Analysis* a, int32_t value, int32_t count, int64_t* fields) noexcept nogil:
    """Fill in the members of a constant struct of `count` integers, if this is one."""
    cdef int32_t code = constant_code(a, value), i
    for i in range(count):
        fields[i] = integer_of(a, constant_operand(a, value, i)) if code == CONSTANT_AGGREGATE else 0
        if fields[i] == NONE:
            return False
    return code == CONSTANT_NULL or (code == CONSTANT_AGGREGATE and constant_operand(a, value, count) == NONE)


cdef inline bint starts_with(const Analysis* a, int32_t record, int32_t skip, const char* text) noexcept nogil:
    """Whether a record's operands, after the first `skip`, start with this text."""
    cdef int32_t length = <int32_t>strlen(text), i
    if record == NONE or record_of(a, record).count - skip < length:
        return False
    for i in range(length):
        if words_at(a, record_of(a, record).start)[skip + i] != <uint64_t>text[i]:
            return False
    return True


cdef inline bint spells(const Analysis* a, int32_t record, int32_t skip, const char* text) noexcept nogil:
    return starts_with(a, record, skip, text) and <size_t>(record_of(a, record).count - skip) == strlen(text)
