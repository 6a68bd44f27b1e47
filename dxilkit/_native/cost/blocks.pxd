# The graph of the module's blocks, with an order in which to visit them and tests of ancestry in constant time.

from dxilkit._native.cost.facts cimport *
from dxilkit._native.passes.control_flow cimport Visit, find_dominators, make_graph


cdef inline void add_edge(Analysis* a, int32_t source, int32_t target) noexcept nogil:
    append_index(&a.decoder, &a.cost.sources, source)
    append_index(&a.decoder, &a.cost.targets, target)


cdef inline void number_tree(const int32_t* order, int32_t count, const int32_t* parents, Subtree* tree) noexcept nogil:
    """`order` starts at the root, and has parents before their children. `tree` starts as zeros."""
    cdef int32_t place, node
    for place in range(count - 1, 0, -1):  # `first` is at first the distance from the parent's
        node = order[place]
        tree[node].size += 1
        tree[node].first = tree[parents[node]].size + 1
        tree[parents[node]].size += tree[node].size
    tree[order[0]].size += 1
    for node in order[1:count]:
        tree[node].first += tree[parents[node]].first


cdef inline bint order_graph(Analysis* a, Ordering* ordering, int32_t size) noexcept nogil:
    """Take the edges that were added, between `size` nodes and a root that follows them."""
    cdef size_t edges = a.cost.targets.count, nodes = size + 1
    cdef int32_t* cells = <int32_t*>zeroed(&a.decoder, &ordering.memory, 11 * nodes + 2 * edges + 2, sizeof(int32_t))
    cdef Visit* visits = <Visit*>scratch(a, &a.cost.work, nodes, sizeof(Visit))
    a.cost.sources.count = a.cost.targets.count = 0
    if failed(&a.decoder):
        return False
    cdef int32_t* preorder = cells
    cdef int32_t* parents = cells + nodes
    cdef int32_t node
    ordering.nodes, ordering.ranks, ordering.dominators = cells + 2 * nodes, cells + 3 * nodes, cells + 4 * nodes
    ordering.descendants, ordering.dominated = <Subtree*>(cells + 5 * nodes), <Subtree*>(cells + 7 * nodes)
    ordering.graph = make_graph(
        size + 1, <int32_t*>a.cost.sources.items, <int32_t*>a.cost.targets.items, <int32_t>edges, cells + 9 * nodes
    )
    cdef int32_t count = find_dominators(&ordering.graph, size, preorder, visits, ordering.dominators)
    for node in range(size + 1):
        parents[node], ordering.ranks[node] = visits[node].parent, NONE
    number_tree(preorder, count, parents, ordering.descendants)
    number_tree(preorder, count, ordering.dominators, ordering.dominated)
    # `number_tree` takes children last to first, and such a preorder is the search's postorder in reverse.
    for node in preorder[1:count]:
        ordering.ranks[node] = ordering.descendants[node].first - 1
        ordering.nodes[ordering.ranks[node]] = node
    ordering.count = count - 1
    return True


cdef inline bint link_blocks(Analysis* a) noexcept nogil:
    """The root leads to each function's entry. A branch that is decided has one edge."""
    cdef int32_t count = <int32_t>a.cost.blocks.count, block, i
    cdef const InstructionRow* branch
    for block in range(count):
        branch = instruction(a, block_at(a, block).last)
        if not branch.block:
            add_edge(a, count, block)
        if block_at(a, block).taken != NONE:
            add_edge(a, block, block_at(a, block).taken)
            continue
        for i in range(branch.literal_count):
            add_edge(a, block, named_block(a, branch, i))
    return order_graph(a, &a.cost.flow, count)


cdef inline bint list_blocks(Analysis* a) noexcept nogil:
    cdef Decoder* d = &a.decoder
    cdef BasicBlock block
    cdef int32_t number
    memset(&block, 0, sizeof(BasicBlock))
    block.loop = block.taken = block.divergent_branch = NONE
    a.cost.blocks.count = a.cost.sources.count = a.cost.targets.count = 0
    if zeroed(d, &a.cost.routines, d.tables.bodies.count, sizeof(Routine)) == NULL:
        return False
    for number in range(<int32_t>d.tables.instructions.count):
        if instruction(a, number).opcode <= OP_UNREACHABLE:
            if not instruction(a, number).block:
                routine_at(a, instruction(a, number).body).first_block = <int32_t>a.cost.blocks.count
            block.last = number
            push(d, &a.cost.blocks, &block, sizeof(BasicBlock))
            block.first = number + 1
    return not failed(d) and link_blocks(a)
