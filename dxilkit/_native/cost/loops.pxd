# The loops and how they nest, by Havlak's algorithm. It needs only the graph.
#
# A loop is a largest set of blocks that all reach each other, and its header is the one that a depth-first search
# meets first. Its inner loops are those that remain without the header. It is irreducible if it has other ways in.

from dxilkit._native.cost.blocks cimport number_tree
from dxilkit._native.cost.facts cimport *

cdef struct Member:  # a block. Once its loop is found, it has been merged into the header
    int32_t merged_into, header
    int32_t first_edge  # a list of the edges that enter it, or enter what has been merged into it
    bint is_header, is_irreducible


cdef inline int32_t outermost(Member* members, int32_t block) noexcept nogil:
    """Halves the path that it follows."""
    while members[block].merged_into != block:
        members[block].merged_into = members[members[block].merged_into].merged_into
        block = members[block].merged_into
    return block


cdef inline void gather_loop(Analysis* a, Member* members, int32_t* next_edges, int32_t header) noexcept nogil:
    """Walk back from the header through its descendants. The edges that come from elsewhere become its own."""
    cdef const Ordering* flow = &a.cost.flow
    cdef Vector* pending = &a.cost.targets
    cdef int32_t block = header, edge, following, source
    cdef uint64_t moves = 0
    while True:
        following, members[block].first_edge = members[block].first_edge, NONE
        while following != NONE:
            edge, following, moves = following, next_edges[following], moves + 1
            source = outermost(members, flow.graph.predecessors.nodes[edge])
            if not holds(flow.descendants[header], flow.descendants[source]):
                members[header].is_irreducible |= block != header
                next_edges[edge], members[header].first_edge = members[header].first_edge, edge
                continue
            members[header].is_header = True
            if source != header:
                members[source].merged_into = members[source].header = header
                append_index(&a.decoder, pending, source)
        if not pending.count:
            break
        pending.count -= 1
        block = index_at(pending, pending.count)
    spend_lightly(a, moves)


cdef inline void list_loops(Analysis* a, const Member* members) noexcept nogil:
    """Loops are numbered so that each is followed by all those inside it. Loop `count` stands for the module."""
    cdef const Ordering* flow = &a.cost.flow
    cdef int32_t root = flow.graph.size - 1, count = 0, block, place
    cdef int32_t* headers = <int32_t*>scratch(a, &a.cost.marks, 4 * <size_t>(root + 1), sizeof(int32_t))
    if headers == NULL:
        return
    cdef int32_t* parents = headers + root + 1
    cdef Subtree* tree = <Subtree*>(parents + root + 1)
    cdef LoopRow* loop
    headers[0] = root
    for block in flow.nodes[:flow.count]:
        if members[block].is_header:
            count += 1
            headers[count], parents[block] = block, members[block].header
    number_tree(headers, count + 1, parents, tree)
    if zeroed(&a.decoder, &a.cost.loops, count, sizeof(LoopRow)) == NULL:
        return
    for block in flow.nodes[:flow.count]:
        place = block_at(a, block).loop = tree[members[block].header].first - 1
        if members[block].is_header:
            block_at(a, block).loop = tree[block].first - 1
            loop = loop_at(a, block_at(a, block).loop)
            loop.header, loop.parent, loop.size, loop.trips = block, place, tree[block].size, NONE
            loop.depth = 1 if place == NONE else loop_at(a, place).depth + 1
            loop.is_irreducible, loop.branch = members[block].is_irreducible, block_at(a, block).last


cdef inline bint find_loops(Analysis* a) noexcept nogil:
    cdef const Ordering* flow = &a.cost.flow
    cdef const int32_t* starts = flow.graph.predecessors.starts
    cdef int32_t root = flow.graph.size - 1, block, edge, place, source
    cdef Member* members = <Member*>scratch(a, &a.cost.work, root + 1, sizeof(Member))
    cdef int32_t* next_edges = <int32_t*>scratch(a, &a.cost.marks, starts[root + 1], sizeof(int32_t))
    if failed(&a.decoder):
        return False
    for block in range(root + 1):
        members[block] = Member(block, root, NONE, False, False)
        for edge in range(starts[block], starts[block + 1]):
            source = flow.graph.predecessors.nodes[edge]
            if source == root or flow.ranks[source] != NONE:
                next_edges[edge], members[block].first_edge = members[block].first_edge, edge
    for place in range(flow.count - 1, -1, -1):
        if failed(&a.decoder):
            return False
        gather_loop(a, members, next_edges, flow.nodes[place])
    list_loops(a, members)
    return not failed(&a.decoder)
