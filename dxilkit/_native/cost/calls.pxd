# Calls between a library's functions. A function counts as if it were inlined at each call, and once if it has none.

from dxilkit._native.cost.blocks cimport add_edge, order_graph
from dxilkit._native.cost.facts cimport *


cdef inline bint order_calls(Analysis* a) noexcept nogil:
    """Callers come before their callees, unless there is recursion."""
    cdef int32_t count = <int32_t>a.cost.routines.count, number, callee
    cdef const InstructionRow* row
    for number in range(count):
        add_edge(a, count, number)
    for number in range(<int32_t>a.decoder.tables.instructions.count):
        row = instruction(a, number)
        callee = called_body(a, row)
        if callee != NONE:
            routine_at(a, callee).is_called = True
            add_edge(a, row.body, callee)
    return order_graph(a, &a.cost.calls, count)


cdef inline void refuse(Analysis* a, NoEstimate reason, int32_t number) noexcept nogil:
    if not a.cost.row.reason:
        a.cost.row.reason, a.cost.row.culprit = reason, number


cdef inline double copies_of(const Analysis* a, int32_t block) noexcept nogil:
    """How often a block stands in the machine code."""
    cdef const Routine* routine = routine_at(a, instruction(a, block_at(a, block).last).body)
    return routine.copies * (1 if block_at(a, block).loop == NONE else loop_at(a, block_at(a, block).loop).copies)


cdef inline double runs_of(const Analysis* a, int32_t block) noexcept nogil:
    """How often a wave runs a block."""
    cdef double runs = routine_at(a, instruction(a, block_at(a, block).last).body).runs * block_at(a, block).share
    return runs * (1 if block_at(a, block).loop == NONE else loop_at(a, block_at(a, block).loop).runs)


cdef inline int32_t depth_of(const Analysis* a, int32_t block) noexcept nogil:
    """The loops around a block, with those around the deepest call of its function."""
    cdef const Routine* routine = routine_at(a, instruction(a, block_at(a, block).last).body)
    return routine.loop_depth + (0 if block_at(a, block).loop == NONE else loop_at(a, block_at(a, block).loop).depth)


cdef inline void follow_call(Analysis* a, int32_t number) noexcept nogil:
    cdef int32_t block = block_of(a, instruction(a, number)), callee = called_body(a, instruction(a, number))
    cdef Routine* routine = routine_at(a, callee)
    if a.cost.calls.ranks[callee] <= a.cost.calls.ranks[instruction(a, number).body]:
        refuse(a, RECURSION, number)
    elif a.cost.flow.ranks[block] != NONE:
        routine.loop_depth = max(routine.loop_depth, depth_of(a, block))
        routine.copies += copies_of(a, block)
        routine.runs += runs_of(a, block)


cdef inline void weigh_functions(Analysis* a, double entry_runs) noexcept nogil:
    cdef const int32_t* starts = a.cost.calls.graph.successors.starts
    cdef const BodyRow* caller
    cdef Routine* routine
    cdef int32_t body, number
    for body in range(a.cost.calls.count):
        routine = routine_at(a, body)
        routine.copies = not routine.is_called
        routine.runs = routine.copies * entry_runs
    for body in a.cost.calls.nodes[:a.cost.calls.count]:
        caller = body_of(a, body)
        for number in range(caller.instruction_count if starts[body] != starts[body + 1] else 0):
            if called_body(a, instruction(a, caller.first_instruction + number)) != NONE:
                follow_call(a, caller.first_instruction + number)
