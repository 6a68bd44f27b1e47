# One input, from its bytes to its rows: the container, a front end, and then the passes that were asked for.

from dxilkit._native.bitcode.bits cimport load_stream
from dxilkit._native.bitcode.bodies cimport read_body
from dxilkit._native.bitcode.layout cimport lay_out
from dxilkit._native.bitcode.module cimport read_module
from dxilkit._native.container cimport Span, locate_program
from dxilkit._native.cost.estimate cimport analyse_cost, begin_cost
from dxilkit._native.interface.interface cimport find_interface
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.constants cimport list_constants
from dxilkit._native.passes.counters cimport count_function, list_opcodes, read_counters
from dxilkit._native.passes.declarations cimport read_entries, read_resources, read_target, read_validator
from dxilkit._native.passes.hashes cimport digest_status, find_hashes, shader_hash
from dxilkit._native.passes.registers cimport list_registers
from dxilkit._native.passes.scopes cimport analyse_code
from dxilkit._native.sm4.bindings cimport read_sm4_bindings
from dxilkit._native.sm4.lowering cimport lower_program
from dxilkit._native.sm4.signatures cimport read_signatures
from dxilkit._native.sm4.tokens cimport walk_tokens

cdef enum:
    SMALL_MODULE = 1 << 14  # bytes; a smaller one may decode to any multiple of its size

# A fault costs only what its step would have told, and the steps that build on that one.
cdef enum Step:
    COUNTING, DECODING, TARGET, VALIDATOR, RESOURCES, ENTRIES, COST, CONSTANTS, CODE_PASSES

cdef struct FaultRow:
    int32_t shader
    Step step
    Fault fault


cdef inline void complete(Wanted* wanted) noexcept nogil:
    """Add what the wishes depend on."""
    wanted.access |= wanted.ranges
    wanted.usage |= wanted.access or wanted.signatures or wanted.requirements
    wanted.cost |= wanted.charges
    wanted.counters |= wanted.usage or wanted.cost or wanted.constants or wanted.opcodes or wanted.functions


cdef inline bint needs_declarations(const Wanted* wanted) noexcept nogil:
    return wanted.declarations or wanted.registers or wanted.interface


cdef inline bint settle(Analysis* a, Step step, uint64_t start) noexcept nogil:
    """Whether a step ended well. If not, its fault is put aside, with its offset from the start of the input."""
    cdef Decoder* d = &a.decoder
    if not failed(d):
        return True
    cdef FaultRow* row = <FaultRow*>a.faults.items + a.faults.count  # `analyse_input` made room
    row.shader, row.step, row.fault = a.shader, step, d.fault
    row.fault.offset += start
    a.faults.count += 1
    d.fault.reason, d.fault.past_limit, d.fault.lacks_memory = NULL, False, False
    return False


cdef inline uint64_t table_bytes(const Decoder* d) noexcept nogil:
    cdef const Tables* t = &d.tables
    return (
        8 * t.words.count + 4 * (d.members.count + t.metadata.count + t.operands.count)
        + sizeof(RecordRow) * t.records.count + sizeof(TypeRow) * d.types.count + sizeof(ValueRow) * t.values.count
        + sizeof(BodyRow) * t.bodies.count + sizeof(InstructionRow) * t.instructions.count
    )


cdef inline void read_bitcode(Analysis* a, const uint8_t* bitcode, uint64_t size, bint building) noexcept nogil:
    """Count a module, and if `building`, fill its rows. For declarations alone, the bodies are only counted."""
    cdef Decoder* d = &a.decoder
    cdef size_t i
    a.functions.count, d.building = 0, building
    read_module(d, bitcode, size)
    d.building = building and needs_rows(a)
    for i in range(d.body_blocks.count if a.wanted.counters else 0):
        if failed(d):
            return
        if a.wanted.functions or a.wanted.usage:
            count_function(a, <int32_t>i)
        else:
            read_body(d, <int32_t>i)
    for i in range(d.types.count if building else 0):
        lay_out(d, <uint32_t>i, 0)
    d.entry = 0
    # Every row may become a Python object, so a small file must not hold many.
    cdef uint64_t times = (table_bytes(d) + SMALL_MODULE - 1) // max(size, <uint64_t>SMALL_MODULE)
    within(d, times, a.rules.limits.module_expansion, "it decodes to more than {1} times its size")


cdef inline void run_passes(Analysis* a, ShaderRow* row, uint64_t start) noexcept nogil:
    cdef Decoder* d = &a.decoder
    cdef Wanted asked = a.wanted
    a.module.types, a.module.values, a.module.metadata = d.listed_types, d.module_values, d.module_metadata
    a.most_steps += STEPS_PER_INSTRUCTION * d.tables.instructions.count
    read_target(a)
    cdef bint is_sound = settle(a, TARGET, start)
    if row.major == NONE and a.module.major != NONE:  # bare bitcode has no header to say
        row.stage, row.major, row.minor = <int32_t>a.module.stage, a.module.major & 0xffff, a.module.minor & 0xffff
    if asked.declarations or asked.requirements:
        read_validator(a)
        settle(a, VALIDATOR, start)
    if asked.declarations or asked.registers or asked.access or asked.requirements or asked.cost or asked.interface:
        read_resources(a)
        a.has_resources = settle(a, RESOURCES, start)
    if not a.has_resources:
        a.wanted.access = a.wanted.ranges = a.wanted.requirements = a.resources.count = 0
    if asked.declarations or asked.signatures or asked.requirements or asked.interface:
        read_entries(a)
        if not settle(a, ENTRIES, start):
            a.wanted.signatures = a.wanted.requirements = a.entries.count = 0
    if asked.cost and is_sound:
        analyse_cost(a, True)
        settle(a, COST, start)
    if asked.constants:
        list_constants(a)
        settle(a, CONSTANTS, start)
    if asked.usage and is_sound:
        analyse_code(a)
        settle(a, CODE_PASSES, start)
    a.wanted = asked


cdef inline bint analyse_bitcode(Analysis* a, ShaderRow* row, const uint8_t* data, Span span) noexcept nogil:
    """Analyse a DXIL module. False if it could not even be counted, which can succeed where decoding fails."""
    cdef const Wanted* wanted = &a.wanted
    cdef bint needs_target = wanted.target and row.major == NONE
    if needs_declarations(wanted) or needs_rows(a) or needs_target:
        read_bitcode(a, data + span.start, span.size, True)
        if settle(a, DECODING, span.start):
            run_passes(a, row, span.start)
            return True
    if wanted.counters:
        read_bitcode(a, data + span.start, span.size, False)
    return settle(a, COUNTING, span.start)


cdef inline bint analyse_tokens(
    Analysis* a, ShaderRow* row, const uint8_t* data, Span span, bint is_container
) noexcept nogil:
    """Analyse a program of model 4 or 5. False if it could not even be counted."""
    cdef const uint8_t* container = data if is_container else NULL
    a.decoder.building = needs_declarations(&a.wanted) or needs_rows(a)
    if (a.wanted.counters or a.decoder.building) and load_stream(&a.decoder, data + span.start, span.size):
        walk_tokens(&a.decoder)
    if not settle(a, COUNTING, span.start):
        return False
    if not a.decoder.building:
        return True
    cdef Wanted asked = a.wanted
    a.module.stage = row.stage
    read_sm4_bindings(a, container)
    a.has_resources = settle(a, RESOURCES, span.start)
    if asked.signatures and container != NULL:
        read_signatures(a, container)
    if not settle(a, ENTRIES, span.start) or not a.entries.count:
        a.wanted.signatures = a.entries.count = 0
    a.wanted.requirements = False
    if needs_rows(a) and a.has_resources:
        lower_program(a)
        if asked.cost and not failed(&a.decoder):
            analyse_cost(a, False)
            settle(a, COST, span.start)
        if asked.usage and not failed(&a.decoder):
            analyse_code(a)
        settle(a, CODE_PASSES, span.start)
    a.wanted = asked
    return True


cdef inline void forget_input(Analysis* a) noexcept nogil:
    """Drop the last input's rows, and keep their memory for the next."""
    a.resources.count = a.entries.count = a.elements.count = a.semantic_indices.count = a.functions.count = 0
    a.mentions.count = a.handles.count = a.scopes.count = a.uses.count = a.pairs.count = a.spans.count = 0
    a.components.count = a.accesses.count = a.decoder.declarations.count = a.steps = a.has_resources = 0
    a.module, a.most_steps = ModuleRow(0, NONE, NONE, NONE, NONE, NONE, 0, 0, 0), a.rules.limits.analysis_steps
    a.decoder.limits, a.decoder.no_shortcuts, a.decoder.entry = a.rules.limits, a.wanted.no_shortcuts, 0
    memset(&a.decoder.fault, 0, sizeof(Fault))


cdef inline bint analyse_input(Analysis* a, const uint8_t* data, uint64_t size) noexcept nogil:
    """Add an input's rows to the batch. False if there is no memory even for those."""
    cdef Decoder* d = &a.decoder
    cdef Span span = Span(0, size)
    forget_input(a)
    cdef ShaderRow* row = <ShaderRow*>append(d, &a.shaders, sizeof(ShaderRow))
    cdef HashRow* hashes = <HashRow*>append(d, &a.hashes, sizeof(HashRow)) if a.wanted.hashes else NULL
    if a.wanted.cost:
        begin_cost(a)
    if not reserve(d, &a.faults, a.faults.count + CODE_PASSES + 1, sizeof(FaultRow)) or failed(d):
        return False
    memset(row, 0, sizeof(ShaderRow))
    row.stage = row.major = row.minor = row.usage = row.groupshared_bytes = NONE
    if a.wanted.as_bitcode or a.wanted.as_tokens:
        row.format = FORMAT_DXIL if a.wanted.as_bitcode else FORMAT_DXBC
    else:
        locate_program(d, data, &span, row)
    cdef bint is_sound = settle(a, COUNTING, 0), is_container = is_sound and row.size and not memcmp(data, b"DXBC", 4)
    if is_container and shader_hash(data) != NULL:
        memcpy(&row.hash_key, shader_hash(data), sizeof(row.hash_key))
    if hashes != NULL:
        memset(hashes, 0, sizeof(HashRow))
        find_hashes(hashes, data, size, is_container)
    if is_container and a.wanted.digest_status:
        row.digest_status = digest_status(data, row.size)
    d.entry = 0
    if is_sound and row.format != NO_CODE:
        if row.format == FORMAT_DXIL:
            is_sound = analyse_bitcode(a, row, data, span)
        else:
            is_sound = analyse_tokens(a, row, data, span, is_container)
        if a.scopes.count:
            row.usage = (<ScopeRow*>a.scopes.items).usage
            row.groupshared_bytes = (<ScopeRow*>a.scopes.items).groupshared_bytes
        if is_sound and a.wanted.counters:
            read_counters(a, row.format, row.counters)
        if is_sound and a.wanted.opcodes:
            list_opcodes(a, row.format)
    if a.wanted.registers:
        list_registers(a, a.has_resources, a.has_resources and a.wanted.access and a.scopes.count)
    if a.wanted.interface and not failed(d):
        find_interface(a, row.format if is_sound else NO_CODE, data if is_container else NULL)
    return not failed(d)
