# What a function needs: the shader flags, shader model and stages that DXC's validator works out from its code.
#
# Unlike usage, this counts i64 indices and overlooks vectors. Some rules depend on the validator that the module names.

from dxilkit._native.passes.access cimport ResourceNote
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.declarations cimport blank_resource
from dxilkit._native.passes.handles cimport (
    DECLARED, HEAP, annotated_resource, origin_of, row_of, sole_resource, sources_of,
)
from dxilkit._native.passes.signatures cimport element_at
from dxilkit._native.passes.usage cimport IS_DOUBLE, IS_GROUP_SHARED, IS_HALF, IS_INT16, IS_INT64, call_usage, class_of

cdef enum:
    MODEL_6_0 = 0x60
    MODEL_6_6 = 0x66
    ANY_STAGE = 0xffff
    FEW_UAVS = 8
    BARYCENTRICS = 28  # kinds of signature element
    SHADING_RATE = 29

cdef enum:  # a barrier's arguments
    GLOBAL_FENCE = 2
    GROUP_MEMORY = 2
    ALL_MEMORY = 15
    GROUP_SEMANTICS = 3


cdef inline bint validator_is_before(const Analysis* a, int64_t minor) noexcept nogil:
    """Before 1.minor. A module that names none is for 1.0, and one that says 0.0 follows the newest rules."""
    if a.module.validator_major == NONE:
        return minor > 0
    return a.module.validator_major == 1 and a.module.validator_minor < minor


cdef inline uint64_t uav_flags(const Analysis* a, const ResourceRow* resource) noexcept nogil:
    if resource.class_ != UAV:
        return 0
    cdef bint is_multisampled = resource.kind == TEXTURE_2D_MS or resource.kind == TEXTURE_2D_MS_ARRAY
    return a.rules.flags.uavs_may_not_alias | a.rules.flags.writable_msaa * is_multisampled


cdef inline uint64_t declared_flags(const Analysis* a) noexcept nogil:
    """The flags that the module has for its resources alone."""
    cdef const FlagBits* bits = &a.rules.flags
    cdef const ResourceRow* resource
    cdef uint64_t flags = 0, slots = 0
    cdef size_t i
    for i in range(a.resources.count):
        resource = resource_of(a, i)
        flags |= bits.raw_buffers * (resource.kind == RAW_BUFFER or resource.kind == STRUCTURED_BUFFER)
        if resource.class_ == UAV:
            flags |= bits.uavs | bits.ordered_views * resource.rasterizer_ordered
            flags |= uav_flags(a, resource) * validator_is_before(a, 8)
            slots += 1 if validator_is_before(a, 6) else resource.count if resource.count > 0 else FEW_UAVS + 1
    return flags | bits.many_uavs * (slots > FEW_UAVS)


cdef inline uint64_t type_flags(const Analysis* a, const InstructionRow* row, bint extends_doubles) noexcept nogil:
    cdef const FlagBits* bits = &a.rules.flags
    cdef uint32_t classes = class_of(a, row.value)
    cdef uint64_t flags = 0
    cdef int32_t i
    for i in range(row.operand_count):
        classes |= class_of(a, operand(a, row, i))
    if classes & IS_DOUBLE:
        flags |= bits.doubles | bits.double_extensions * extends_doubles
    if classes & IS_INT64:
        flags |= bits.int64 | bits.groupshared_atomic64 * (row.opcode == OP_ATOMIC_RMW or row.opcode == OP_CMPXCHG)
    flags |= bits.low_precision if classes & (IS_HALF | IS_INT16) else 0
    return flags | (bits.group if classes & IS_GROUP_SHARED else 0)


cdef inline ResourceRow annotation_on(Analysis* a, int32_t handle) noexcept nogil:
    cdef const InstructionRow* call = definition(a, handle)
    cdef int64_t words[2]
    if operation_of(a, call).handle == ANNOTATE and read_fields(a, argument(a, call, 2), 2, words):
        return annotated_resource(words[0], words[1])
    return blank_resource(NONE)


cdef inline ResourceRow seen_resource(Analysis* a, int32_t handle) noexcept nogil:
    """The validator sees through neither a choice nor the indexing of a library's resource array."""
    cdef ResourceRow annotated = annotation_on(a, handle)
    cdef int made = operation_of(a, definition(a, handle)).handle
    cdef int32_t row = NONE if made == NO_HANDLE or annotated.class_ != NONE else sole_resource(a, handle)
    if row == NONE or (made == FROM_GLOBAL and resource_of(a, row).count != 1):
        return annotated
    return resource_of(a, row)[0]


cdef inline bint needs_group(const Analysis* a, const InstructionRow* call, const Operation* barrier) noexcept nogil:
    if barrier.barrier_mode:
        return constant(a, call, barrier.barrier_mode) not in (NONE, GLOBAL_FENCE)
    cdef int64_t memory = max(constant(a, call, 1), <int64_t>0), semantics = max(constant(a, call, 2), <int64_t>0)
    return (memory != ALL_MEMORY and memory & GROUP_MEMORY) or semantics & GROUP_SEMANTICS


cdef inline bint clamps_mips(const Analysis* a, int32_t clamp) noexcept nogil:
    if clamp == NONE or constant_code(a, clamp) == CONSTANT_UNDEF:
        return False
    return value_of(a, clamp).kind != CONSTANT or value_of(a, clamp).bits & 0x7fffffff


cdef inline uint64_t resource_flags(Analysis* a, const InstructionRow* call, const Operation* operation) noexcept nogil:
    cdef const FlagBits* bits = &a.rules.flags
    cdef int32_t handle = argument(a, call, 1)
    cdef ResourceRow resource
    if operation.handle == FROM_HEAP:
        return bits.sampler_heap if constant(a, call, 2) > 0 else bits.resource_heap
    if operation.handle in (BY_ID, FROM_GLOBAL, ANNOTATE) and not validator_is_before(a, 8):
        resource = seen_resource(a, call.value)
        return uav_flags(a, &resource)
    if operation.flags & bits.uav_load_formats:
        resource = seen_resource(a, handle)
        if (TEXTURE_1D <= resource.kind <= TYPED_BUFFER and resource.components != 1) or validator_is_before(a, 1):
            return bits.uav_load_formats * (resource.class_ == UAV)
    if call_usage(a, call) & a.rules.usage.atomics64:
        return (
            bits.typed_atomic64 * (TEXTURE_1D <= annotation_on(a, handle).kind <= TYPED_BUFFER)
            | bits.heap_atomic64 * (sole_resource(a, handle) == NONE)
        )
    return 0


cdef inline void require_operation(Analysis* a, FunctionRow* needs, const InstructionRow* call) noexcept nogil:
    cdef const Operation* operation = operation_of(a, call)
    cdef const FlagBits* bits = &a.rules.flags
    cdef bint is_old = validator_is_before(a, 8)
    cdef uint32_t stages = operation.stages if operation.stages else ANY_STAGE
    cdef int32_t model = MODEL_6_0 if operation.is_translatable else operation.model, i
    if operation.clamp:  # in the validator, the last such call alone decides this flag
        needs.flags &= ~bits.compare_gradient_or_bias
        needs.flags |= bits.tiled_resources * (not is_old and clamps_mips(a, argument(a, call, operation.clamp)))
    for i in range(operation.first_offset, operation.first_offset + operation.offset_count):
        if argument(a, call, i) != NONE and value_of(a, argument(a, call, i)).kind > CONSTANT:
            needs.flags |= bits.advanced_textures
    needs.flags |= operation.flags & ~(bits.double_extensions | bits.uav_load_formats)  # which depend on operands too
    needs.flags |= resource_flags(a, call, operation)
    if operation.is_barrier and needs_group(a, call, operation):
        needs.flags |= bits.group
        stages = stages if validator_is_before(a, 5) else a.rules.group_stages
    if call_usage(a, call) & a.rules.usage.atomics64 or (is_old and operation.handle in (ANNOTATE, BY_BINDING)):
        model = MODEL_6_6
    needs.stages &= a.rules.pixel_stages if is_old and operation.is_gradient else stages
    needs.model = max(needs.model, model)


cdef inline void list_handle(Analysis* a, const InstructionRow* call) noexcept nogil:
    """Give a handle its row, and note the resources that its function names by making it."""
    cdef HandleRow row = HandleRow(call.value, sole_resource(a, call.value), False)
    cdef Matches sources = sources_of(a, call.value)
    cdef MentionRow named = MentionRow(call.body, NONE, NONE)
    cdef ResourceNote* notes = <ResourceNote*>a.resource_notes.items
    cdef size_t i
    for i in range(sources.count if spend(a, sources.count // 2) else 0):
        row.is_from_heap |= origin_of(sources.pairs[i].key) == HEAP
        if origin_of(sources.pairs[i].key) == DECLARED and operation_of(a, call).handle in (BY_ID, BY_BINDING):
            named.resource = row_of(sources.pairs[i].key)
            if notes[named.resource].mentioned != call.body + 1:
                notes[named.resource].mentioned = call.body + 1
                push(&a.decoder, &a.mentions, &named, sizeof(MentionRow))
    push(&a.decoder, &a.handles, &row, sizeof(HandleRow))


cdef inline void require_body(Analysis* a, FunctionRow* needs, const BodyRow* body) noexcept nogil:
    cdef const InstructionRow* row
    cdef const Operation* operation
    cdef bint extends_doubles
    cdef int32_t i
    for i in range(body.first_instruction, body.first_instruction + body.instruction_count):
        row = instruction(a, i)
        operation = operation_of(a, row)
        if operation.is_known:
            require_operation(a, needs, row)
        if operation.handle != NO_HANDLE and row.value != NONE:
            list_handle(a, row)
        if row.operation != NONE or row.opcode not in (OP_CALL, OP_EXTRACT_ELEMENT, OP_INSERT_ELEMENT):
            extends_doubles = row.opcode == OP_FDIV or OP_FP_TO_UI <= row.opcode <= OP_SI_TO_FP
            extends_doubles |= (operation.flags & a.rules.flags.double_extensions) != 0
            needs.flags |= type_flags(a, row, extends_doubles)


cdef inline void find_requirements(Analysis* a) noexcept nogil:
    """Fill in each function's own needs. The present scope must be the whole module."""
    cdef const FlagBits* bits = &a.rules.flags
    cdef uint64_t shared = declared_flags(a) & (bits.uavs_may_not_alias | bits.writable_msaa)  # only before 1.8
    cdef FunctionRow* needs
    cdef MentionRow* named
    cdef Matches resources
    cdef size_t i
    cdef int32_t first, end, element
    for i in range(a.mentions.count):
        named = <MentionRow*>a.mentions.items + i
        resources = look_up(&a.by_symbol, named.value)
        named.resource = <int32_t>resources.pairs[0].value if resources.count and spend(a, resources.count) else NONE
    for i in range(a.functions.count):
        needs = function_of(a, i)
        needs.flags, needs.model, needs.stages = shared, MODEL_6_0, ANY_STAGE
        require_body(a, needs, body_of(a, i))
        if needs.entry != NONE:
            first, end = entry_of(a, needs.entry).elements[0], entry_of(a, needs.entry).elements[2]
            for element in range(first, end if spend(a, (end - first) // 8) else first):
                needs.flags |= bits.barycentrics * (element_at(a, element).kind == BARYCENTRICS)
                needs.flags |= bits.shading_rate * (element_at(a, element).kind == SHADING_RATE)
