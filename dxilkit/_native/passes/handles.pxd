# Follows a handle back to the resources that it may stand for: through choices, memory, calls and returns.
#
# A source is one number: its origin, a resource's row or the instruction that made the handle, and for a heap resource
# the value that annotates it. Fields of one object are not told apart.

from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport blank_resource
from dxilkit._native.passes.notes cimport body_defining, callee_of

cdef enum Origin:
    DECLARED, UNDECLARED, HEAP


cdef inline uint64_t make_source(Origin origin, int64_t row, int32_t annotation) noexcept nogil:
    return <uint64_t>origin << 60 | <uint64_t>row << 30 | <uint64_t>(annotation + 1)


cdef inline Origin origin_of(uint64_t source) noexcept nogil:
    return <Origin>(source >> 60)


cdef inline int32_t row_of(uint64_t source) noexcept nogil:
    return source >> 30 & 0x3fffffff


cdef inline int32_t annotation_of(uint64_t source) noexcept nogil:
    return <int32_t>(source & 0x3fffffff) - 1


cdef inline bint may_hold_handle(const Analysis* a, int32_t value) noexcept nogil:
    return value >= 0 and type_of(a, value).kind in (TYPE_STRUCT, TYPE_NAMED_STRUCT, TYPE_ARRAY, TYPE_POINTER)


cdef inline void index_module(Analysis* a) noexcept nogil:
    """File the resources under each way that code can name them, and the calls and returns under their function."""
    cdef Decoder* d = &a.decoder
    cdef const ResourceRow* resource
    cdef const InstructionRow* row
    cdef size_t i
    a.by_id.count = a.by_register.count = a.by_symbol.count = a.call_sites.count = a.returned.count = 0
    a.knows_stores = False
    for i in range(a.resources.count):
        resource = resource_of(a, i)
        add_pair(d, &a.by_id, resource.class_ << 32 | resource.id, i)
        if resource.space != NONE and resource.first_register != NONE:
            add_pair(d, &a.by_register, <uint64_t>resource.space << 32 | resource.first_register, i)
        if resource.symbol != NONE and constant_code(a, resource.symbol) != CONSTANT_UNDEF:
            add_pair(d, &a.by_symbol, resource.symbol, i)
    for i in range(d.tables.instructions.count):
        row = instruction(a, i)
        if row.opcode == OP_CALL and row.operation == NONE and body_defining(a, callee_of(a, row)) != NONE:
            add_pair(d, &a.call_sites, body_defining(a, callee_of(a, row)), i)
        elif row.opcode == OP_RET and may_hold_handle(a, operand(a, row, 0)):
            add_pair(d, &a.returned, row.body, operand(a, row, 0))
    sort_index(&a.by_id)
    sort_index(&a.by_register)
    sort_index(&a.by_symbol)
    sort_index(&a.call_sites)
    sort_index(&a.returned)


cdef inline void follow(Analysis* a, int64_t value, int32_t annotation) noexcept nogil:
    if value != NONE and spend(a, 1):
        add_pair(&a.decoder, &a.pending, value, annotation)


cdef inline void follow_all(Analysis* a, Matches values, int32_t annotation) noexcept nogil:
    cdef size_t i
    for i in range(values.count):
        follow(a, values.pairs[i].value, annotation)


cdef inline void follow_parameter(Analysis* a, int32_t value, int32_t annotation, bint in_scope) noexcept nogil:
    """A parameter is what the scope's own calls pass for it, or if it has none, what any call passes."""
    cdef Matches sites = look_up(&a.call_sites, note_of(a, value).body - 1)
    cdef size_t before = a.pending.count, i
    cdef const InstructionRow* call
    for i in range(sites.count if spend(a, sites.count // 8) else 0):
        call = instruction(a, sites.pairs[i].value)
        if not in_scope or <int32_t>index_at(&a.body_stamps, call.body) == a.scope:
            follow(a, argument(a, call, value_of(a, value).source), annotation)
    if in_scope and a.pending.count == before:
        follow_parameter(a, value, annotation, False)


cdef inline void follow_inputs(Analysis* a, int32_t value, int32_t annotation, bint in_scope) noexcept nogil:
    """Queue the values that this one is a copy of, a part of, or loaded through."""
    cdef const InstructionRow* row = definition(a, value)
    cdef int32_t i = 0
    if value_of(a, value).kind == ARGUMENT:
        follow_parameter(a, value, annotation, in_scope)
    elif row == NULL:
        while constant_operand(a, value, i) != NONE:
            follow(a, constant_operand(a, value, i), annotation)
            i += 1
    elif row.opcode == OP_CALL:
        follow_all(a, look_up(&a.returned, body_defining(a, callee_of(a, row))), annotation)
    elif row.opcode in (OP_LOAD, OP_GEP, OP_BITCAST, OP_ADDRESS_SPACE_CAST, OP_EXTRACT_VALUE):
        follow(a, operand(a, row, 0), annotation)
    elif row.opcode == OP_INSERT_VALUE or first_choice(row) != NONE:
        for i in range(max(first_choice(row), 0), row.operand_count):
            follow(a, operand(a, row, i), annotation)


cdef inline Pair next_pending(Analysis* a) noexcept nogil:
    a.pending.count -= 1
    return (<Pair*>a.pending.items)[a.pending.count]


cdef inline void index_stores(Analysis* a) noexcept nogil:
    """File what is stored, anywhere in the module, under each variable, alloca or parameter that it may go into."""
    cdef const InstructionRow* row
    cdef int32_t value
    cdef size_t i
    a.knows_stores, a.stored.count, a.pending.count = True, 0, 0
    for i in range(a.decoder.tables.instructions.count):
        row = instruction(a, i)
        if row.opcode == OP_STORE and may_hold_handle(a, operand(a, row, 0)):
            a.search += 1
            follow(a, operand(a, row, 1), NONE)
        while a.pending.count:
            value = <int32_t>next_pending(a).key
            if note_of(a, value).seen != a.search:
                note_of(a, value).seen = a.search
                add_pair(&a.decoder, &a.stored, value, operand(a, row, 0))
                follow_inputs(a, value, NONE, False)
    sort_index(&a.stored)


cdef inline void add_source(Analysis* a, Origin origin, int64_t row, int32_t annotation) noexcept nogil:
    if spend(a, 1):
        add_pair(&a.decoder, &a.found, make_source(origin, row, annotation if origin == HEAP else NONE), 0)


cdef inline bint read_binding(Analysis* a, const InstructionRow* call, int64_t* binding) noexcept nogil:
    """[first register, last register, space, class], of which a handle that is made by id has only the class."""
    if operation_of(a, call).handle == BY_BINDING:
        return read_fields(a, argument(a, call, 1), 4, binding)
    binding[3] = constant(a, call, 1)
    return binding[3] != NONE and constant(a, call, 2) != NONE


cdef inline void add_bound_sources(Analysis* a, const InstructionRow* call) noexcept nogil:
    cdef int64_t binding[4]
    cdef size_t before = a.found.count, i
    cdef Matches matches
    if not read_binding(a, call, binding):  # what is not a constant may be any
        binding[3] = constant(a, call, 1) if operation_of(a, call).handle == BY_ID else NONE
        for i in range(a.resources.count):
            if binding[3] == NONE or binding[3] == resource_of(a, i).class_:
                add_source(a, DECLARED, i, NONE)
        return
    if operation_of(a, call).handle == BY_ID:
        matches = look_up(&a.by_id, <uint64_t>binding[3] << 32 | constant(a, call, 2))
    else:
        matches = look_up(&a.by_register, <uint64_t>binding[2] << 32 | binding[0])
    for i in range(matches.count if spend(a, matches.count // 8) else 0):
        if resource_of(a, matches.pairs[i].value).class_ == binding[3]:
            add_source(a, DECLARED, matches.pairs[i].value, NONE)
    if a.found.count == before:
        add_source(a, UNDECLARED, call - instruction(a, 0), NONE)


cdef inline Matches known_sources(const Analysis* a, const Note* note) noexcept nogil:
    cdef const Pair* sources = <Pair*>a.sources.items
    if note.source_count:
        sources += note.first_source
    return Matches(sources, note.source_count)


cdef inline void visit(Analysis* a, int32_t value, int32_t annotation) noexcept nogil:
    """Add what a value is known to be, or else queue the values to follow from it. The outermost annotation counts."""
    cdef const InstructionRow* row = definition(a, value)
    cdef int handle = operation_of(a, row).handle
    cdef Matches matches = look_up(&a.by_symbol, value)
    cdef uint64_t source
    cdef size_t i
    if note_of(a, value).traced == a.scope:
        matches = known_sources(a, note_of(a, value))
        for i in range(matches.count):
            source = matches.pairs[i].key
            add_source(a, origin_of(source), row_of(source), annotation if annotation >= 0 else annotation_of(source))
    elif matches.count:
        for i in range(matches.count):
            add_source(a, DECLARED, matches.pairs[i].value, NONE)
    elif handle == BY_ID or handle == BY_BINDING:
        add_bound_sources(a, row)
    elif handle == FROM_HEAP:
        add_source(a, HEAP, value_of(a, value).source, annotation)
    elif handle != NO_HANDLE:
        follow(a, argument(a, row, 1), argument(a, row, 2) if handle == ANNOTATE and annotation == NONE else annotation)
    elif row == NULL or row.operation == NONE:
        follow_inputs(a, value, annotation, True)
        if row == NULL or row.opcode == OP_ALLOCA:
            follow_all(a, look_up(&a.stored, value), annotation)


cdef inline Matches sources_of(Analysis* a, int32_t start) noexcept nogil:
    """The sources of a value in the present scope, as sorted keys. They are valid until the next call."""
    cdef Pair step
    cdef Note* note
    cdef int32_t plain, annotated = 0
    cdef size_t i
    if start == NONE or failed(&a.decoder):
        return Matches(NULL, 0)
    if note_of(a, start).traced != a.scope:
        if not a.knows_stores:
            index_stores(a)
        a.search += 1
        plain, a.found.count, a.pending.count = a.search, 0, 0
        follow(a, start, NONE)
        # All that lies behind one annotation is searched in one run, under a stamp of its own.
        while a.pending.count:
            step = next_pending(a)
            note = note_of(a, step.key)
            if step.value == NONE and note.seen != plain:
                a.search += 1
                note.seen, annotated = plain, a.search
                visit(a, <int32_t>step.key, NONE)
            elif step.value != NONE and note.seen_annotated != annotated:
                note.seen_annotated = annotated
                visit(a, <int32_t>step.key, <int32_t>step.value)
        sort_index(&a.found)
        note = note_of(a, start)
        note.traced, note.first_source = a.scope, <int32_t>a.sources.count
        for i in range(a.found.count):
            push(&a.decoder, &a.sources, <Pair*>a.found.items + i, sizeof(Pair))
        note.source_count = <int32_t>a.sources.count - note.first_source
    return known_sources(a, note_of(a, start))


cdef inline int32_t sole_resource(Analysis* a, int32_t value) noexcept nogil:
    """The declared resource that a handle must be, or NONE."""
    cdef Matches sources = sources_of(a, value)
    return row_of(sources.pairs[0].key) if sources.count == 1 and origin_of(sources.pairs[0].key) == DECLARED else NONE


cdef inline ResourceRow annotated_resource(int64_t basic, int64_t extra) noexcept nogil:
    """What the passes need of an annotation's two words. reflection/resources.py names all of it."""
    cdef int64_t kind = basic & 0xff
    cdef ResourceRow row = blank_resource(
        CBUFFER if kind == CONSTANT_BUFFER else SAMPLER if kind == SAMPLER_STATE else UAV if basic & 0x1000 else SRV
    )
    row.kind, row.components = kind, extra >> 8 & 0xff
    return row
