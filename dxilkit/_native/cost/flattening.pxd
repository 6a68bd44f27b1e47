# Which branches the compiler turns into selects: those that guard only a little arithmetic.

from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.frequency cimport chance_of

cdef enum:
    MOST_FLATTENED = 8  # instructions, on all sides together

cdef struct Region:  # the sizes of the blocks that one is the origin of
    int64_t guarded, following  # those that may not run after it, and those that must


cdef inline int64_t size_if_flattened(Analysis* a, int32_t block) noexcept nogil:
    cdef const InstructionRow* row
    cdef int64_t size = 0
    cdef int32_t i
    for i in range(block_at(a, block).first, block_at(a, block).last):
        row = instruction(a, i)
        if not is_replaced(a, row) and not is_annotation(a, row):
            size += rough_size(a, row)
            if size > MOST_FLATTENED or price_of(a, row).unit > ARITHMETIC or price_of(a, row).effect == WRITES:
                return MOST_FLATTENED + 1
    return size


cdef inline bint controls_loop(const Analysis* a, int32_t block) noexcept nogil:
    cdef const Neighbours* targets = &a.cost.flow.graph.successors
    cdef int32_t target
    for target in targets.nodes[targets.starts[block]:targets.starts[block + 1]]:
        if block_at(a, target).loop != block_at(a, block).loop or is_header(a, target):
            return True
    return False


cdef inline void flatten_branches(Analysis* a) noexcept nogil:
    """Mark the branches that become selects, from the inside out."""
    cdef Region* regions = <Region*>scratch(a, &a.cost.work, a.cost.blocks.count, sizeof(Region))
    cdef BasicBlock* block
    cdef int32_t rank, number
    cdef int64_t size
    for rank in range(NONE if regions == NULL else a.cost.flow.count - 1, -1, -1):
        number = a.cost.flow.nodes[rank]
        block = block_at(a, number)
        size = size_if_flattened(a, number) + regions[number].guarded + regions[number].following
        if is_choice(a, number):
            block.is_flattened = regions[number].guarded <= MOST_FLATTENED and not controls_loop(a, number)
            size += 0 if block.is_flattened else MOST_FLATTENED + 1
        if chance_of(a, number) < 1:
            regions[block.origin].guarded += size
        else:
            regions[block.origin].following += size
