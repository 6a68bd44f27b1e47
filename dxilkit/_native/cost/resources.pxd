# What a handle says about the reads that are made through it.

from dxilkit._native.cost.facts cimport *
from dxilkit._native.passes.declarations cimport blank_resource
from dxilkit._native.passes.handles cimport annotated_resource, index_module, sole_resource


cdef inline bint begin_resources(Analysis* a) noexcept nogil:
    """Handles are followed through the whole module."""
    a.scope, a.search, a.sources.count = 1, 0, 0
    if zeroed(&a.decoder, &a.body_stamps, a.cost.routines.count, sizeof(int32_t)) != NULL:
        index_module(a)
    return not failed(&a.decoder)


cdef inline ResourceRow resource_read(Analysis* a, const InstructionRow* call) noexcept nogil:
    """The resource that a call reads. Its class and kind are NONE if they are not known."""
    cdef int32_t handle = argument(a, call, operation_of(a, call).resources[0]), resource
    cdef const InstructionRow* maker = definition(a, handle)
    cdef int64_t words[2]
    if operation_of(a, maker).handle == ANNOTATE and read_fields(a, argument(a, maker, 2), 2, words):
        return annotated_resource(words[0], words[1])
    resource = sole_resource(a, handle)
    return blank_resource(NONE) if resource == NONE else resource_of(a, resource)[0]


cdef inline bint is_repeatable(Analysis* a, const InstructionRow* row) noexcept nogil:
    """Whether the same operands always give the same result."""
    if price_of(a, row).effect == READS and operation_of(a, row).resources[0]:
        return resource_read(a, row).class_ == SRV
    return price_of(a, row).effect == NO_EFFECT


cdef inline bint can_be_scalar(Analysis* a, const InstructionRow* row) noexcept nogil:
    """The scalar unit reads buffers that nothing writes, but converts no formats."""
    if price_of(a, row).result != AS_OPERANDS or price_of(a, row).effect != READS:
        return price_of(a, row).result == AS_OPERANDS
    cdef ResourceRow resource = resource_read(a, row) if operation_of(a, row).resources[0] else blank_resource(NONE)
    return resource.class_ == SRV and resource.kind != TYPED_BUFFER
