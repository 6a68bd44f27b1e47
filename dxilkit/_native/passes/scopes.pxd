# Runs the passes over some functions together: the whole module, or one function with all that it calls.

from dxilkit._native.bitcode.layout cimport largest_size
from dxilkit._native.bitcode.types cimport type_at
from dxilkit._native.passes.access cimport ResourceNote, finish_access, list_heap, note_access, note_heap_handle
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.handles cimport index_module
from dxilkit._native.passes.notes cimport body_defining, note_extractions, take_notes
from dxilkit._native.passes.requirements cimport ANY_STAGE, declared_flags, find_requirements
from dxilkit._native.passes.signatures cimport begin_signatures, note_port, note_precision
from dxilkit._native.passes.usage cimport IS_GROUP_SHARED, class_of, find_usage


cdef inline void include_body(Analysis* a, int32_t body) noexcept nogil:
    if body != NONE and <int32_t>index_at(&a.body_stamps, body) != a.scope:
        (<int32_t*>a.body_stamps.items)[body] = a.scope
        add_pair(&a.decoder, &a.bodies, body, 0)


cdef inline int32_t nth_body(const Analysis* a, size_t position) noexcept nogil:
    return <int32_t>(<Pair*>a.bodies.items)[position].key


cdef inline void include_callees(Analysis* a, ScopeRow* scope) noexcept nogil:
    """Add all that the scope's bodies call, and add up what they use."""
    cdef const FunctionRow* function
    cdef size_t done = 0
    cdef int32_t value, i
    while done < a.bodies.count:
        function = function_of(a, nth_body(a, done))
        scope.usage, done = scope.usage | function.usage, done + 1
        for i in range(function.mention_count if spend(a, 1 + function.mention_count // 4) else 0):
            value = (<MentionRow*>a.mentions.items)[function.first_mention + i].value
            include_body(a, body_defining(a, value))
            if value_of(a, value).kind == VARIABLE and class_of(a, value) & IS_GROUP_SHARED:
                if note_of(a, value).counted != a.scope:
                    note_of(a, value).counted = a.scope
                    scope.groupshared_bytes += type_at(&a.decoder, type_of(a, value).element).row.size
                    scope.groupshared_bytes = min(scope.groupshared_bytes, <int64_t>largest_size())
    sort_index(&a.bodies)


cdef inline void walk_bodies(Analysis* a, ScopeRow* scope, bint for_heap) noexcept nogil:
    cdef const BodyRow* body
    cdef size_t position
    cdef int32_t i
    for position in range(a.bodies.count):
        body = body_of(a, nth_body(a, position))
        if not spend(a, body.instruction_count // 8):
            return
        for i in range(body.first_instruction, body.first_instruction + body.instruction_count):
            if instruction(a, i).opcode < OP_PHI:  # the opcodes from there on include select and call
                continue
            if for_heap:
                note_heap_handle(a, instruction(a, i))
                continue
            if a.wanted.access:
                note_access(a, instruction(a, i))
            if a.wanted.signatures:
                note_port(a, scope, instruction(a, i))


cdef inline void analyse_scope(Analysis* a, int32_t root) noexcept nogil:
    """Add the scope of one body, or with NONE of the whole module. A scope that meets a fault is taken back."""
    cdef ScopeRow* scope = <ScopeRow*>append(&a.decoder, &a.scopes, sizeof(ScopeRow))
    cdef const FunctionRow* function
    cdef size_t i
    if scope == NULL:
        return
    memset(scope, 0, sizeof(ScopeRow))
    scope.first_use, scope.first_pair = <int32_t>a.uses.count, <int32_t>a.pairs.count
    scope.first_span, scope.first_access = <int32_t>a.spans.count, <int32_t>a.accesses.count
    scope.first_component, scope.stages = <int32_t>a.components.count, ANY_STAGE
    a.scope += 1
    a.bodies.count = a.sources.count = a.scope_pairs.count = a.heap_sources.count = 0
    if root == NONE:
        scope.entry = 0 if a.entries.count and a.module.stage != LIBRARY else NONE
        for i in range(a.functions.count):
            include_body(a, <int32_t>i)
    else:
        scope.entry = function_of(a, root).entry
        include_body(a, root)
    include_callees(a, scope)
    if root == NONE and a.wanted.requirements:
        find_requirements(a)
        scope.flags = declared_flags(a)
    for i in range(a.bodies.count):
        function = function_of(a, nth_body(a, i))
        scope.flags |= function.flags
        scope.model, scope.stages = max(scope.model, function.model), scope.stages & function.stages
    # As in RDAT, a hull shader's needs leave out those of its patch constant function.
    if root != NONE and scope.entry != NONE and entry_of(a, scope.entry).function == function_of(a, root).value:
        include_body(a, body_defining(a, entry_of(a, scope.entry).patch_constant_function))
        include_callees(a, scope)
    if a.wanted.signatures and scope.entry != NONE:
        begin_signatures(a, entry_of(a, scope.entry))
    if a.wanted.ranges and scope.usage & (a.rules.usage.resource_heap | a.rules.usage.sampler_heap):
        walk_bodies(a, scope, True)
        list_heap(a)
    if a.wanted.access or a.wanted.signatures:
        walk_bodies(a, scope, False)
        finish_access(a, scope.first_use, scope.first_span)
    if failed(&a.decoder):
        a.uses.count, a.pairs.count, a.spans.count = scope.first_use, scope.first_pair, scope.first_span
        a.components.count, a.accesses.count = scope.first_component, scope.first_access
        a.scopes.count -= 1


cdef inline void find_entry_functions(Analysis* a) noexcept nogil:
    """A patch constant function has the signatures of its hull shader."""
    cdef const EntryRow* entry
    cdef int32_t i
    for i in range(<int32_t>a.entries.count):
        entry = entry_of(a, i)
        if body_defining(a, entry.patch_constant_function) != NONE:
            function_of(a, body_defining(a, entry.patch_constant_function)).entry = i
        if body_defining(a, entry.function) != NONE:
            function_of(a, body_defining(a, entry.function)).entry = i


cdef inline void analyse_code(Analysis* a) noexcept nogil:
    cdef Decoder* d = &a.decoder
    cdef int32_t body
    a.scope = a.search = a.bounds.count = 0
    zeroed(d, &a.body_stamps, a.functions.count, sizeof(int32_t))
    zeroed(d, &a.resource_notes, a.resources.count, sizeof(ResourceNote))
    if failed(d) or not take_notes(a):
        return
    find_entry_functions(a)
    find_usage(a)
    if failed(d):
        return
    if a.wanted.access or a.wanted.requirements:
        index_module(a)
    if a.wanted.ranges:
        note_extractions(a)
    if a.wanted.signatures:
        note_precision(a)
    for body in range(NONE, <int32_t>a.functions.count if a.wanted.functions else 0):
        if not failed(d):
            analyse_scope(a, body)
