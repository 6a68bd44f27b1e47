# The signature parts as rows of `elements`, and operands as loads and stores of those.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.container cimport Span, find_part
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.signatures cimport element_at
from dxilkit._native.sm4.rows cimport *
from dxilkit._native.sm4.tokens cimport *

cdef enum:  # DXIL's operations
    LOAD_INPUT = 4
    STORE_OUTPUT = 5
    EVALUATE = 89
    COVERAGE = 91
    INNER_COVERAGE, THREAD_ID, GROUP_ID, THREAD_ID_IN_GROUP, FLATTENED_THREAD_ID
    GS_INSTANCE_ID = 100
    LOAD_OUTPUT_POINT = 103
    LOAD_PATCH_CONSTANT, DOMAIN_LOCATION, STORE_PATCH_CONSTANT, OUTPUT_POINT_ID, PRIMITIVE_ID

cdef enum:
    SIGNATURE_REGISTERS = 32

cdef struct SignaturePart:
    const uint8_t* data
    const uint8_t* rows  # at the first one's name
    uint64_t size, count, row_size


cdef inline SignaturePart open_signature(Analysis* a, const uint8_t* container, uint64_t signature) noexcept nogil:
    """[count, offset], and rows of [stream?, name, index, system value, type, register, mask, precision?]."""
    cdef const char* names = "PSG1PCSG"
    if signature == INPUTS:
        names = "ISG1ISGN"
    elif signature == OUTPUTS:
        names = "OSG1OSG5OSGN"
    while names[0] and not find_part(container, names).start:
        names += 4
    cdef Span part = find_part(container, names) if names[0] else Span(0, 0)
    cdef const uint8_t* data = container + part.start
    cdef uint8_t version = names[3] if names[0] else 0
    cdef uint64_t size = 32 if version == b"1" else 28 if version == b"5" else 24
    cdef uint64_t count = word_at(data) if part.size >= 8 else 0, start = word_at(data + 4) if count else 0
    if (part.start and part.size < 8) or start + count * size > part.size or count > a.rules.limits.signature_elements:
        count = fail(&a.decoder, "a signature part is damaged", 0, 0)
    start = start + 4 * (size > 24) if count else 0
    return SignaturePart(data, data + start, part.size, count, size)


cdef inline void read_signature(Analysis* a, SignaturePart part) noexcept nogil:
    """A row with no register gets minus the letter after its SV_."""
    cdef const uint8_t* stored
    cdef uint64_t name, i
    cdef ElementRow row
    memset(&row, 0, sizeof(ElementRow))
    row.rows, row.index_count, row.name = 1, 1, NONE
    for i in range(part.count):
        stored = part.rows + i * part.row_size
        name, row.id, row.first_row = word_at(stored), i, <int32_t>a.elements.count
        row.start_row, row.start_column = word_at(stored + 16), lowest_bit(stored[20] | 8)
        while row.start_column + row.columns < 4 and stored[20] >> (row.start_column + row.columns) & 1:
            row.columns += 1
        if row.start_row == 0xffffffffLL:
            row.start_row = -(part.data[name + 3] | 0x20) if name + 3 < part.size else NONE
        push(&a.decoder, &a.elements, &row, sizeof(ElementRow))
        row.columns = 0


cdef inline void read_signatures(Analysis* a, const uint8_t* container) noexcept nogil:
    cdef EntryRow entry
    cdef int32_t signature
    entry.stage, entry.name, entry.function = a.module.stage, NONE, PROGRAM
    entry.patch_constant_function = entry.properties = NONE
    for signature in range(3):
        entry.elements[signature] = <int32_t>a.elements.count
        read_signature(a, open_signature(a, container, signature))
    entry.elements[3] = <int32_t>a.elements.count
    push(&a.decoder, &a.entries, &entry, sizeof(EntryRow))


cdef inline int32_t signature_of(const Builder* b, unsigned kind) noexcept nogil:
    """The signature that a kind of register belongs to, or NONE."""
    if kind in (REG_INPUT, REG_INPUT_CONTROL_POINT, REG_PRIMITIVE_ID):
        return INPUTS
    if kind == REG_PATCH_CONSTANT or (kind == REG_OUTPUT and b.writes_patch):
        return PATCH_CONSTANTS
    if kind in (REG_OUTPUT, REG_OUTPUT_CONTROL_POINT, REG_COVERAGE, REG_STENCIL_REF):
        return OUTPUTS
    return OUTPUTS if kind in (REG_DEPTH, REG_DEPTH_GE, REG_DEPTH_LE) else NONE


cdef inline void note_index_range(Builder* b, const Operand* first, uint64_t count) noexcept nogil:
    cdef int32_t signature = signature_of(b, first.kind)
    cdef uint64_t start = first.indices[first.dimensions - 1] if first.dimensions else <uint32_t>SIGNATURE_REGISTERS
    cdef uint64_t end = min(start + count, <uint64_t>SIGNATURE_REGISTERS), register
    for register in range(start, end if signature != NONE else 0):
        b.index_ranges[signature][register] |= <uint32_t>((<uint64_t>1 << end) - (<uint64_t>1 << start))


cdef inline void reach_element(
    Builder* b, int32_t operation, const ElementRow* element, uint32_t mask, int32_t* arguments
) noexcept nogil:
    cdef int64_t column
    for column in range(element.columns):
        if mask >> (element.start_column + column) & 1:
            arguments[1], arguments[3] = number(b, <uint32_t>element.id), number(b, <uint32_t>column)
            add_call(b, operation, NONE, arguments, 4)


cdef inline void reach_signature(
    Builder* b, const Operand* operand, uint32_t mask, bint evaluates, bint is_precise
) noexcept nogil:
    """Load or store some components of a register. A geometry shader's output is that of every stream."""
    cdef int32_t signature = signature_of(b, operand.kind), i
    cdef Arguments arguments
    cdef bint is_output = signature != INPUTS and operand.kind not in (REG_OUTPUT_CONTROL_POINT, REG_PATCH_CONSTANT)
    b.writes_outputs |= is_output and signature == OUTPUTS
    if signature == NONE or not b.a.wanted.signatures:
        return
    cdef int32_t operation = EVALUATE if evaluates else LOAD_INPUT
    if signature == OUTPUTS:
        operation = STORE_OUTPUT if is_output else LOAD_OUTPUT_POINT
    elif signature == PATCH_CONSTANTS:
        operation = STORE_PATCH_CONSTANT if is_output else LOAD_PATCH_CONSTANT
    cdef unsigned last = operand.dimensions - 1
    cdef int64_t register = -(<int64_t>special_letter(operand.kind))
    cdef uint32_t indexed = 0
    if operand.dimensions:
        register = operand.indices[last]
        if operand.added[last]:
            indexed = b.index_ranges[signature][register] if register < SIGNATURE_REGISTERS else 0
            indexed = indexed or 0xffffffffU
    clear_arguments(arguments)
    arguments[2] = NONE if indexed else number(b, 0)
    if is_output and is_precise:  # a sum with no fast-math flags
        arguments[4] = result_of(add_instruction(b, OP_FADD, FLOAT_WORD, arguments, 0))
    cdef const EntryRow* entry = entry_of(b.a, 0)
    cdef const ElementRow* element
    cdef bint is_declared = operand.kind == REG_PRIMITIVE_ID  # only a geometry shader has a row for that
    cdef int32_t first = entry.elements[signature], end = entry.elements[signature + 1]
    for i in range(first, end if spend(b.a, (end - first) // 64) else first):
        element = element_at(b.a, i)
        if element.start_row == register or (0 <= element.start_row < 32 and indexed >> element.start_row & 1):
            is_declared = True
            reach_element(b, operation, element, mask, arguments)
    if not is_declared:
        arguments[1] = number(b, 0xffffffffU)
        add_call(b, operation, NONE, arguments, 4)


cdef inline char special_letter(unsigned kind) noexcept nogil:
    """The letter after SV_ in SV_PrimitiveID, SV_Coverage, SV_StencilRef or SV_Depth, whose rows have no register."""
    if kind == REG_PRIMITIVE_ID:
        return b"p"
    return b"c" if kind == REG_COVERAGE else b"s" if kind == REG_STENCIL_REF else b"d"


cdef inline void pass_control_points(Builder* b) noexcept nogil:
    """A hull shader with no code for its control points copies them."""
    cdef Arguments arguments
    cdef int32_t i
    clear_arguments(arguments)
    arguments[2] = number(b, 0)
    cdef const EntryRow* entry = entry_of(b.a, 0)
    cdef int32_t first_output = entry.elements[<int>OUTPUTS], end = entry.elements[<int>PATCH_CONSTANTS]
    for i in range(end if first_output < end else 0):
        reach_element(b, LOAD_INPUT if i < first_output else STORE_OUTPUT, element_at(b.a, i), 15, arguments)


cdef inline void read_system_value(Builder* b, unsigned kind, uint32_t mask) noexcept nogil:
    """Add the reads of a system value, if DXIL has an operation of its own for it."""
    cdef Arguments arguments
    cdef int32_t operation, component
    if kind in (REG_THREAD_ID, REG_GROUP_ID, REG_THREAD_ID_IN_GROUP):
        operation = THREAD_ID + kind - REG_THREAD_ID
    elif kind == REG_DOMAIN_POINT:
        operation = DOMAIN_LOCATION
    elif kind in (REG_PRIMITIVE_ID, REG_OUTPUT_POINT_ID):
        operation, mask = PRIMITIVE_ID if kind == REG_PRIMITIVE_ID else OUTPUT_POINT_ID, 1
    elif kind in (REG_INPUT_COVERAGE, REG_INNER_COVERAGE):
        operation, mask = COVERAGE if kind == REG_INPUT_COVERAGE else INNER_COVERAGE, 1
    elif kind in (REG_FLATTENED_THREAD_ID, REG_GS_INSTANCE_ID):
        operation, mask = FLATTENED_THREAD_ID if kind == REG_FLATTENED_THREAD_ID else GS_INSTANCE_ID, 1
    else:
        return
    clear_arguments(arguments)
    for component in range(4):
        if mask >> component & 1:
            arguments[1] = number(b, component)
            add_call(b, operation, WORD, arguments, 1)
