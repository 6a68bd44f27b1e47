# What a scope does with each resource.

from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport without_arrays
from dxilkit._native.passes.handles cimport (
    DECLARED, HEAP, annotation_of, known_sources, may_hold_handle, origin_of, read_binding, row_of, sources_of,
)
from dxilkit._native.passes.heap cimport describe_heap_slot
from dxilkit._native.passes.notes cimport body_defining, callee_of
from dxilkit._native.passes.ranges cimport find_ranges, has_ranges, merge_spans, reach_everything, size_in_rows

cdef struct ResourceNote:
    int32_t scope, use  # its row in `uses`, while that scope is the present one
    int32_t mentioned


cdef inline UseRow* use_at(const Analysis* a, size_t use) noexcept nogil:
    """A row of `uses`. The pointer is valid until the next is added."""
    return <UseRow*>a.uses.items + use


cdef inline UseRow blank_use() noexcept nogil:
    cdef UseRow use
    memset(&use, NONE, sizeof(UseRow))
    use.is_from_heap = use.is_sampler_heap = use.access = use.is_non_uniform = False
    use.is_exact = True
    return use


cdef inline int32_t add_use(Analysis* a, const UseRow* use) noexcept nogil:
    return <int32_t>a.uses.count - 1 if push(&a.decoder, &a.uses, use, sizeof(UseRow)) else NONE


cdef inline int32_t unlisted_use(Analysis* a, uint64_t source) noexcept nogil:
    """The use of a heap resource, or of a binding that the module does not declare."""
    cdef const InstructionRow* call = instruction(a, row_of(source))
    cdef UseRow wanted = blank_use()
    cdef int64_t binding[4]
    if origin_of(source) == HEAP:
        describe_heap_slot(a, source, &wanted)
    elif read_binding(a, call, binding):
        wanted.class_, wanted.id = binding[3], constant(a, call, 2) if operation_of(a, call).handle == BY_ID else NONE
    cdef size_t use = (<ScopeRow*>a.scopes.items)[a.scopes.count - 1].first_use
    spend(a, 1 + (a.uses.count - use) // 64)
    while use < a.uses.count and memcmp(use_at(a, use), &wanted, <char*>&wanted.access - <char*>&wanted):
        use += 1
    if use == a.uses.count and add_use(a, &wanted) == NONE:
        return NONE
    use_at(a, use).is_non_uniform |= origin_of(source) == HEAP and constant(a, call, 3) != 0
    return <int32_t>use


cdef inline int32_t use_of(Analysis* a, uint64_t source) noexcept nogil:
    """The row of `uses` for a handle's source, added if it is new. NONE only after a fault."""
    if origin_of(source) != DECLARED:
        return unlisted_use(a, source)
    cdef ResourceNote* note = <ResourceNote*>a.resource_notes.items + row_of(source)
    cdef const ResourceRow* resource = resource_of(a, row_of(source))
    cdef UseRow use
    if note.scope != a.scope:
        use = blank_use()
        use.resource, use.class_, use.id, use.kind = row_of(source), resource.class_, resource.id, resource.kind
        use.size = max(resource.size, resource.stride)
        if a.wanted.ranges and resource.kind == TEXTURE_BUFFER and resource.type != NONE:
            use.size = size_in_rows(a, without_arrays(a, resource.type))
        note.scope, note.use = a.scope, add_use(a, &use)
    return note.use


cdef inline void choose_uses(Analysis* a, int32_t handle) noexcept nogil:
    """Add the uses that a handle may stand for to `chosen`. Finding one can trace another handle."""
    cdef size_t count = sources_of(a, handle).count, i
    cdef int32_t use
    for i in range(count if spend(a, count - (count > 0)) else 0):
        use = use_of(a, known_sources(a, note_of(a, handle)).pairs[i].key)
        if use != NONE:
            append_index(&a.decoder, &a.chosen, use)


cdef inline void pair_with_samplers(Analysis* a, int32_t use, size_t count) noexcept nogil:
    """The samplers are among the first `count` of `chosen`."""
    cdef size_t i
    for i in range(count if a.wanted.ranges and spend(a, count // 2) else 0):
        if use_at(a, index_at(&a.chosen, i)).class_ == SAMPLER:
            add_pair(&a.decoder, &a.scope_pairs, use, index_at(&a.chosen, i))


cdef inline void note_operation(Analysis* a, const InstructionRow* call, const Operation* operation) noexcept nogil:
    cdef size_t samplers, i
    cdef int32_t use, which
    a.chosen.count = 0
    if operation.sampler:
        choose_uses(a, argument(a, call, operation.sampler))
    samplers = a.chosen.count
    for i in range(samplers):
        use_at(a, index_at(&a.chosen, i)).access |= READ * (use_at(a, index_at(&a.chosen, i)).class_ == SAMPLER)
    for which in range(1 + (operation.resources[1] != 0)):
        a.chosen.count = samplers
        choose_uses(a, argument(a, call, operation.resources[which]))
        for i in range(samplers, a.chosen.count):
            use = index_at(&a.chosen, i)
            if use_at(a, use).class_ == SAMPLER:  # it only shares a struct with the resource
                continue
            use_at(a, use).access |= operation.accesses[which]
            pair_with_samplers(a, use, samplers)
            if a.wanted.ranges and has_ranges(use_at(a, use)) and operation.accesses[which] != QUERY:
                find_ranges(a, use, call, operation.accesses[which] == WRITE)


cdef inline void note_escapes(Analysis* a, const InstructionRow* call) noexcept nogil:
    """Code that cannot be seen may do all that a resource allows."""
    cdef UseRow* use
    cdef size_t i
    a.chosen.count = 0
    for i in range(<size_t>call.operand_count - 1):
        if may_hold_handle(a, argument(a, call, <int32_t>i)):
            choose_uses(a, argument(a, call, <int32_t>i))
    for i in range(a.chosen.count):
        use = use_at(a, index_at(&a.chosen, i))
        use.is_exact = False
        use.access |= READ | (QUERY if use.class_ == SRV else 0)
        use.access |= WRITE | MODIFY | QUERY if use.class_ == UAV or use.kind == NONE else 0
        if TEXTURE_1D <= use.kind < TYPED_BUFFER:
            pair_with_samplers(a, index_at(&a.chosen, i), a.chosen.count)
        if a.wanted.ranges and has_ranges(use):
            reach_everything(a, index_at(&a.chosen, i), False)


cdef inline bint is_unseen(Analysis* a, const InstructionRow* call) noexcept nogil:
    """Whether a call is of a function in another library, or of an operation that is newer than the table."""
    if call.operation != NONE:
        return not operation_of(a, call).is_known
    cdef int32_t callee = callee_of(a, call)
    cdef int32_t name = NONE if callee == NONE else value_of(a, callee).name
    return body_defining(a, callee) == NONE and not starts_with(a, name, 1, "llvm.")


cdef inline void note_access(Analysis* a, const InstructionRow* row) noexcept nogil:
    cdef const Operation* operation = operation_of(a, row)
    if row.opcode != OP_CALL:
        if first_choice(row) != NONE and may_hold_handle(a, row.value):
            sources_of(a, row.value)  # in the order of the code, each link of a chain ends at the one before
    elif operation.resources[0]:
        note_operation(a, row, operation)
    elif is_unseen(a, row):
        note_escapes(a, row)


cdef inline void note_heap_handle(Analysis* a, const InstructionRow* row) noexcept nogil:
    cdef int handle = operation_of(a, row).handle
    cdef Matches sources = sources_of(a, row.value if handle == FROM_HEAP or handle == ANNOTATE else NONE)
    cdef size_t i
    for i in range(sources.count if spend(a, sources.count // 2) else 0):
        if origin_of(sources.pairs[i].key) == HEAP:
            add_pair(&a.decoder, &a.heap_sources, sources.pairs[i].key, 0)


cdef inline void list_heap(Analysis* a) noexcept nogil:
    """Enter heap resources in the order of the code, those that it never touches too."""
    sort_index(&a.heap_sources)
    cdef const Pair* sources = <Pair*>a.heap_sources.items
    cdef size_t i
    for i in range(a.heap_sources.count):
        if annotation_of(sources[i].key) == NONE and i + 1 < a.heap_sources.count:
            if row_of(sources[i + 1].key) == row_of(sources[i].key):  # the same handle, annotated
                continue
        if not failed(&a.decoder):
            use_of(a, sources[i].key)


cdef inline void finish_access(Analysis* a, size_t first_use, size_t first_span) noexcept nogil:
    cdef size_t use = first_use, i
    cdef int32_t field_use
    cdef PairRow pair
    while use < a.uses.count and not failed(&a.decoder):
        if use_at(a, use).is_from_heap and use_at(a, use).field_source != NONE:
            field_use = use_of(a, use_at(a, use).field_source)
            use_at(a, use).field_use = field_use
        use += 1
    sort_index(&a.scope_pairs)
    for i in range(a.scope_pairs.count):
        pair = PairRow(<int32_t>(<Pair*>a.scope_pairs.items)[i].key, <int32_t>(<Pair*>a.scope_pairs.items)[i].value)
        push(&a.decoder, &a.pairs, &pair, sizeof(PairRow))
    merge_spans(a, first_span)
