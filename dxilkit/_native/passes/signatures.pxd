# Ties each load of an input and store of an output to its signature element, row and component.

from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport rows_of
from dxilkit._native.passes.notes cimport MARKED_PRECISE

cdef enum:  # in `Note.precision`: how the values that this one may be were computed
    PRECISELY = 1
    FREELY = 2


cdef inline uint8_t own_precision(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """How precise the instruction behind a value is: compilers mark the computation, and not the element."""
    if row.opcode in (OP_FADD, OP_FSUB, OP_FMUL, OP_FDIV, OP_FREM):
        return FREELY if row.literal_count and words_at(a, row.first_literal)[0] else PRECISELY
    return PRECISELY if row.opcode == OP_CALL and note_of(a, row.value).attachments & MARKED_PRECISE else FREELY


cdef inline void note_precision(Analysis* a) noexcept nogil:
    """A phi or select has the bits of its operands. Loops take a further sweep for each level."""
    cdef const InstructionRow* row
    cdef size_t count = a.decoder.tables.instructions.count, number
    cdef uint8_t bits, every = 0
    cdef bint changed = True
    cdef int32_t i
    while changed and spend(a, count // 32):
        changed = False
        for number in range(count):
            row, bits = instruction(a, number), 0
            if row.value == NONE:
                continue
            if first_choice(row) == NONE:
                bits = own_precision(a, row)
            else:
                for i in range(first_choice(row), row.operand_count):
                    bits |= 0 if operand(a, row, i) == NONE else note_of(a, operand(a, row, i)).precision
            changed |= bits != note_of(a, row.value).precision
            note_of(a, row.value).precision, every = bits, every | bits
        changed = changed and every & PRECISELY


cdef inline const ElementRow* element_at(const Analysis* a, size_t row) noexcept nogil:
    return <ElementRow*>a.elements.items + row


cdef inline void begin_signatures(Analysis* a, const EntryRow* entry) noexcept nogil:
    """Give each row of the entry point's signatures its masks."""
    cdef ComponentRow unused = ComponentRow(0, 0, 0, 0, 0)
    cdef int32_t element
    for element in range(entry.elements[0], entry.elements[3]):
        for _ in range(rows_of(element_at(a, element)) if spend(a, 1) else 0):
            push(&a.decoder, &a.components, &unused, sizeof(ComponentRow))


cdef inline void mark_element(
    Analysis* a, const ScopeRow* scope, const ElementRow* element, const AccessRow* access, ComponentRow marks
) noexcept nogil:
    """A row or column that is not a constant stands for all of them."""
    cdef int32_t shift = <int32_t>max(element.start_column, <int64_t>0), mask = ((1 << element.columns) - 1) << shift
    cdef int64_t first = max(access.row, <int64_t>0), end = element.index_count if access.row == NONE else first + 1, i
    cdef ComponentRow* row
    if 0 <= access.column <= 3:
        mask &= 1 << (shift + access.column)
    for i in range(first, min(end, <int64_t>rows_of(element)) if spend(a, max(end - first, 0) // 8) else 0):
        row = <ComponentRow*>a.components.items + scope.first_component + element.first_row + i
        row.used |= mask * marks.used
        row.evaluated |= mask * marks.evaluated
        row.per_vertex |= mask * marks.per_vertex
        row.read_back |= mask * marks.read_back
        row.precise |= mask * marks.precise


cdef inline void note_element(Analysis* a, const ScopeRow* scope, const InstructionRow* call, int port) noexcept nogil:
    """[element, row, column, value?]. A hull shader reads back its outputs as a domain shader reads its inputs."""
    cdef const EntryRow* entry = entry_of(a, scope.entry)
    cdef bint is_store = port == STORES_OUTPUT or port == STORES_PATCH
    cdef bint reads_back = entry.stage == HULL and (port == LOADS_CONTROL_POINT or port == LOADS_PATCH)
    cdef int32_t signature = OUTPUTS if port == STORES_OUTPUT or reads_back else INPUTS, i
    if port == LOADS_PATCH or port == STORES_PATCH:
        signature = PATCH_CONSTANTS
    cdef int32_t stored = argument(a, call, 4)
    cdef bint precise = is_store and stored != NONE and note_of(a, stored).precision == PRECISELY
    cdef ComponentRow marks = ComponentRow(not reads_back, port == EVALUATES, port == LOADS_VERTEX, reads_back, precise)
    cdef AccessRow access = AccessRow(
        call.operation, constant(a, call, 2), constant(a, call, 3), <int32_t>(call - instruction(a, 0)), signature,
        NONE, is_store,
    )
    cdef int64_t id = constant(a, call, 1)
    cdef int32_t first = entry.elements[signature], end = entry.elements[signature + 1]
    for i in range(first, end if spend(a, (end - first) // (1 if id == NONE else 64)) else first):
        if id == NONE or element_at(a, i).id == id:
            access.element = NONE if id == NONE else i
            mark_element(a, scope, element_at(a, i), &access, marks)
    push(&a.decoder, &a.accesses, &access, sizeof(AccessRow))


cdef inline void note_port(Analysis* a, ScopeRow* scope, const InstructionRow* call) noexcept nogil:
    cdef const Operation* operation = operation_of(a, call)
    if operation.port == NO_PORT or failed(&a.decoder):
        return
    cdef int64_t number = 0 if argument(a, call, 1) == NONE else constant(a, call, 1)  # a component, or a stream
    if operation.port == READS_SYSTEM_VALUE:
        scope.system_values[operation.system_value] |= 7 if number == NONE else 1 << min(number, <int64_t>3)
    elif operation.port < EMITS:
        if scope.entry != NONE:
            note_element(a, scope, call, operation.port)
    elif number > 3:
        fail(&a.decoder, "the code emits to stream {0}, and there are 4", number, 0)
    else:
        scope.emits[max(number, <int64_t>0)] += operation.port != CUTS
        scope.cuts[max(number, <int64_t>0)] += operation.port != EMITS
