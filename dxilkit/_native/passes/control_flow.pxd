# A directed graph and its dominators, in int32 arrays that the caller provides. Nothing here recurses or allocates.
#
# Nodes are numbered from 0, as a body's blocks are. For post-dominators, add a node that every exit leads to, and
# make it the root of the `reverse`.

from dxilkit._native.base cimport *

# The neighbours of node n are nodes[starts[n]:starts[n + 1]]: one for each edge, in the order of the edges.
cdef struct Neighbours:
    int32_t* starts
    int32_t* nodes

cdef struct Graph:
    int32_t size
    Neighbours successors, predecessors

# What the searches keep for each node. `place` and `semi` are positions in the depth-first order.
cdef struct Visit:
    int32_t place, parent, next_edge
    int32_t semi, lowest, ancestor, below, first_waiting, next_waiting


cdef inline Graph make_graph(
    int32_t size, const int32_t* sources, const int32_t* targets, int32_t edges, int32_t* cells
) noexcept nogil:
    """`cells` has room for 2 * (size + 1 + edges). The caller has checked that each edge's ends are below `size`."""
    cdef Neighbours successors = neighbours(size, sources, targets, edges, cells)
    return Graph(size, successors, neighbours(size, targets, sources, edges, successors.nodes + edges))


cdef inline Neighbours neighbours(
    int32_t size, const int32_t* sources, const int32_t* targets, int32_t edges, int32_t* starts
) noexcept nogil:
    """A counting sort: each start is first its node's end, and moves down as the edges are placed."""
    cdef int32_t* nodes = starts + size + 1
    cdef int32_t edge, node
    for node in range(size + 1):
        starts[node] = 0
    for edge in range(edges):
        starts[sources[edge]] += 1
    for node in range(size):
        starts[node + 1] += starts[node]
    for edge in range(edges - 1, -1, -1):
        starts[sources[edge]] -= 1
        nodes[starts[sources[edge]]] = targets[edge]
    return Neighbours(starts, nodes)


cdef inline Graph reverse(Graph graph) noexcept nogil:
    return Graph(graph.size, graph.predecessors, graph.successors)


cdef inline int32_t walk(const Graph* graph, int32_t root, int32_t* order, Visit* visits) noexcept nogil:
    """List the nodes that `root` reaches in depth-first preorder, and give their number. The others' place is NONE."""
    cdef int32_t node, following, count = 1
    for node in range(graph.size):
        visits[node] = Visit(NONE, NONE, graph.successors.starts[node], NONE, node, NONE, NONE, NONE, NONE)
    node = order[0] = root
    visits[root].place = visits[root].semi = 0
    while node != NONE:
        if visits[node].next_edge == graph.successors.starts[node + 1]:
            node = visits[node].parent
            continue
        following = graph.successors.nodes[visits[node].next_edge]
        visits[node].next_edge += 1
        if visits[following].place == NONE:
            visits[following].place = visits[following].semi = count
            visits[following].parent = node
            node = order[count] = following
            count += 1
    return count


cdef inline int32_t find_dominators(
    const Graph* graph, int32_t root, int32_t* order, Visit* visits, int32_t* dominators
) noexcept nogil:
    """`walk`, and give each node its immediate dominator: the root for the root, and NONE for a node not reached.

    This is Lengauer and Tarjan's algorithm with path compression. Each array has an item for each node.
    """
    cdef int32_t count = walk(graph, root, order, visits), place, node, edge, other, lowest
    cdef Visit* visit
    for node in range(graph.size):
        dominators[node] = root if node == root else NONE
    for place in range(count - 1, 0, -1):
        node, visit = order[place], visits + order[place]
        for edge in range(graph.predecessors.starts[node], graph.predecessors.starts[node + 1]):
            other = graph.predecessors.nodes[edge]
            if visits[other].place != NONE:
                visit.semi = min(visit.semi, visits[lowest_above(visits, other)].semi)
        visit.next_waiting, visits[order[visit.semi]].first_waiting = visits[order[visit.semi]].first_waiting, node
        visit.ancestor = visit.parent
        other, visits[visit.parent].first_waiting = visits[visit.parent].first_waiting, NONE
        while other != NONE:
            lowest = lowest_above(visits, other)
            dominators[other] = lowest if visits[lowest].semi < visits[other].semi else visit.parent
            other = visits[other].next_waiting
    for node in order[1:count]:
        if dominators[node] != order[visits[node].semi]:
            dominators[node] = dominators[dominators[node]]
    return count


cdef inline int32_t lowest_above(Visit* visits, int32_t start) noexcept nogil:
    """The node with the least semi-dominator on the path up the ancestors linked so far. Shortens that path."""
    cdef int32_t node = start
    cdef Visit* above
    while visits[node].ancestor != NONE and visits[visits[node].ancestor].ancestor != NONE:
        visits[visits[node].ancestor].below = node
        node = visits[node].ancestor
    while node != start:
        above, node = visits + node, visits[node].below
        if visits[above.lowest].semi < visits[visits[node].lowest].semi:
            visits[node].lowest = above.lowest
        visits[node].ancestor = above.ancestor
    return visits[start].lowest
