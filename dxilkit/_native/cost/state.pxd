# What the cost passes know. Blocks are numbered through the whole module, so all of its functions are one graph.

from dxilkit._native.base cimport *
from dxilkit._native.passes.control_flow cimport Graph, Neighbours

cdef enum Level:  # how much a value varies. A result varies at least as much as its operands
    KNOWN  # when the shader is compiled, if only once a loop is unrolled
    SCALAR  # the same in every lane, in a scalar register
    UNIFORM  # the same in every lane, but made by the vector unit
    DIVERGENT

cdef struct Subtree:  # a node's number in a preorder of its tree, and the count of nodes from there down
    int32_t first, size

cdef struct Ordering:  # of the nodes that a graph's last node, its root, reaches
    Graph graph
    int32_t count
    int32_t* nodes  # in reverse postorder, without the root
    int32_t* ranks  # each node's place in `nodes`, or NONE
    int32_t* dominators
    Subtree* descendants  # in the depth-first tree
    Subtree* dominated
    Vector memory

cdef struct BasicBlock:
    int32_t first, last  # instructions
    int32_t loop  # the innermost
    int32_t taken  # its only successor, if its branch is decided
    int32_t divergent_branch  # the rank of the last branch before it at which lanes part, and have not met again
    bint can_run, is_flattened
    int32_t origin  # the block that decides whether it runs: its dominator, or the header of a loop that it follows
    double flow  # the part of its function's entries that reach it, if each branch splits them evenly
    double share  # the part of the waves that run it, in one trip of its loops

cdef struct Fact:  # about a value
    uint64_t bits  # of a constant
    int32_t same  # the value that stands for it
    int32_t array, element  # where a pointer leads, if to a thread's own memory and to a constant place in it
    int32_t first_use
    int32_t loop  # the innermost in which it changes
    uint8_t is_constant, level
    uint8_t has_reciprocal  # which all divisions by it share

cdef struct Placement:  # of an instruction
    int32_t point  # see placement.pxd
    uint8_t is_needed, is_address
    uint8_t is_fused, has_fused  # it is part of the instructions that use it, or one of its operands is part of it

cdef struct Use:
    int32_t instruction, position, next

cdef struct Array:  # a local or static variable
    int32_t value, registers, length
    uint8_t level, index_level, is_read_only, escapes, is_needed
    uint8_t is_whole  # some access is not to one constant element

cdef struct Routine:  # a body
    int32_t first_block, loop_depth, peak
    bint is_called
    double copies, runs  # how often it is inlined, and run
    double insts, cycles  # of all those, with its callees

cdef struct Costing:
    Ordering flow, calls
    Vector blocks, routines, facts, placements, uses, arrays
    Vector sources, targets, work, marks, accesses, pressure  # scratch
    Vector loops, charges  # rows of the present input
    CostRow* row
    double insts, cycles
    double reads, longest_block  # of textures and buffers, and in vector arithmetic
