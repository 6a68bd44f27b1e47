# How often each block runs. Nothing is known of the data, so each side of a branch is given the same chance.

from libc.math cimport ceil

from dxilkit._native.cost.facts cimport *
from dxilkit._native.passes.declarations cimport TAG_THREADS
from dxilkit._native.passes.nodes cimport item_of, listed_node, named_list, number_at, tagged

cdef enum:
    GUESSED_TRIPS = 8


cdef inline double entry_runs(Analysis* a) noexcept nogil:
    """How often a whole wave runs the shader for every 64 threads.

    A vertex shader is merged with primitive assembly, behind a divergent branch. A thread group takes whole waves, or
    half of one if that holds it.
    """
    cdef int32_t node = NONE
    if a.module.stage == COMPUTE:
        a.malformed = "dx.entryPoints: the size of the thread group is malformed"
        node = listed_node(a, named_list(a, "dx.entryPoints"), 0)
        node = NONE if node == NONE else tagged(a, item_of(a, node, 4), TAG_THREADS)
    if node == NONE:
        return 0.75 if a.module.stage == VERTEX else 1
    cdef double threads = max(<double>number_at(a, node, 0) * number_at(a, node, 1) * number_at(a, node, 2), 1.0)
    return (32 if threads <= 32 else 64 * ceil(threads / 64)) / threads


cdef inline int32_t outermost_left(Analysis* a, int32_t source, int32_t target) noexcept nogil:
    """Of the loops that hold one block and not the other. NONE if there are none."""
    cdef int32_t left = NONE, loop = block_at(a, source).loop
    cdef uint64_t moves = 0
    while not is_in_loop(a, target, loop):
        left, loop, moves = loop, loop_at(a, loop).parent, moves + 1
    spend_lightly(a, moves)
    return left


cdef inline void spread_flow(Analysis* a) noexcept nogil:
    """A trip is taken to run to its end, and all that enters a loop is shared among its exits."""
    cdef const Ordering* flow = &a.cost.flow
    cdef const Neighbours* targets = &flow.graph.successors
    cdef int32_t* exits = <int32_t*>scratch(a, &a.cost.marks, a.cost.loops.count, sizeof(int32_t))
    cdef BasicBlock* block
    cdef int32_t number, target, left, staying
    for number in flow.nodes[:flow.count]:
        for target in targets.nodes[targets.starts[number]:targets.starts[number + 1]]:
            left = NONE if failed(&a.decoder) else outermost_left(a, number, target)
            if left != NONE:
                exits[left] += 1
    for number in flow.nodes[:0 if failed(&a.decoder) else flow.count]:
        block, staying = block_at(a, number), 0
        if flow.dominators[number] == flow.graph.size - 1:
            block.origin, block.flow = number, 1
        else:
            left = outermost_left(a, flow.dominators[number], number)
            block.origin = flow.dominators[number] if left == NONE else loop_at(a, left).header
        for target in targets.nodes[targets.starts[number]:targets.starts[number + 1]]:
            staying += is_in_loop(a, target, block.loop)
        for target in targets.nodes[targets.starts[number]:targets.starts[number + 1]]:
            if failed(&a.decoder):
                return
            left = outermost_left(a, number, target)
            if flow.ranks[target] > flow.ranks[number] and left == NONE:
                block_at(a, target).flow += block.flow / staying
            elif flow.ranks[target] > flow.ranks[number]:
                block_at(a, target).flow += block_at(a, loop_at(a, left).header).flow / exits[left]


cdef inline double chance_of(const Analysis* a, int32_t number) noexcept nogil:
    """The chance that a lane which runs a block's origin runs the block. Each case of a switch is one side."""
    cdef double whole = block_at(a, block_at(a, number).origin).flow, part = block_at(a, number).flow
    return 1 if part >= 0.999 * whole else max(part / whole, 0.5)


cdef inline void share_waves(Analysis* a) noexcept nogil:
    """A wave skips one side of a divergent branch only if all of its lanes do. It is taken to have two."""
    cdef BasicBlock* block
    cdef LoopRow* loop
    cdef int32_t number
    cdef double chance
    for number in a.cost.flow.nodes[:a.cost.flow.count]:
        block, chance = block_at(a, number), chance_of(a, number)
        if block_at(a, block.origin).is_flattened:
            chance = 1
        elif block.divergent_branch >= a.cost.flow.ranks[block.origin]:
            chance = 1 - (1 - chance) * (1 - chance)
        block.share = 1 if block.origin == number else chance * block_at(a, block.origin).share
    for number in range(<int32_t>a.cost.loops.count):
        loop = loop_at(a, number)
        loop.copies = loop.trips if loop.is_unrolled else 1
        loop.runs = GUESSED_TRIPS if loop.trips == NONE else loop.trips
        if loop.parent != NONE:
            loop.copies *= loop_at(a, loop.parent).copies
            loop.runs *= loop_at(a, loop.parent).runs
