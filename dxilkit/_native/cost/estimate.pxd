# Runs the cost passes over a module. docs/cost.md gives the method, and how far to trust it.
#
# They imitate a GPU's compiler as far as it decides the totals, but change no code: each only adds what it knows.

from libc.math cimport log1p

from dxilkit._native.cost.arrays cimport find_arrays
from dxilkit._native.cost.blocks cimport link_blocks, list_blocks
from dxilkit._native.cost.calls cimport depth_of, order_calls, weigh_functions
from dxilkit._native.cost.charges cimport charge_module
from dxilkit._native.cost.duplicates cimport merge_duplicates
from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.flattening cimport flatten_branches
from dxilkit._native.cost.folding cimport begin_facts, fold_constants
from dxilkit._native.cost.frequency cimport entry_runs, share_waves, spread_flow
from dxilkit._native.cost.liveness cimport find_pressure
from dxilkit._native.cost.loops cimport find_loops
from dxilkit._native.cost.needs cimport find_needs
from dxilkit._native.cost.placement cimport place_instructions
from dxilkit._native.cost.resources cimport begin_resources
from dxilkit._native.cost.trips cimport count_trips
from dxilkit._native.cost.uniformity cimport find_levels
from dxilkit._native.cost.unrolling cimport unroll_loops
from dxilkit._native.passes.notes cimport take_notes


cdef inline bint begin_cost(Analysis* a) noexcept nogil:
    """Give the input its row, with every figure unknown."""
    a.cost.row = <CostRow*>append(&a.decoder, &a.costs, sizeof(CostRow))
    a.cost.loops.count = a.cost.charges.count = 0
    if a.cost.row != NULL:
        a.cost.row[0] = CostRow(NONE, NONE, NONE, NONE, NONE, NONE, NOT_READ, NONE, NONE, NONE)
    return a.cost.row != NULL


cdef inline bint count_loops(Analysis* a) noexcept nogil:
    """The loops as they are written. This needs only the blocks' last instructions and the calls."""
    cdef int32_t number, depth = 0
    if not (take_notes(a) and list_blocks(a) and find_loops(a) and order_calls(a)):
        return False
    weigh_functions(a, 1)
    for number in range(<int32_t>a.cost.loops.count):
        depth = max(depth, depth_of(a, loop_at(a, number).header))
    a.cost.row.loop_count, a.cost.row.loop_depth = a.cost.loops.count, depth
    return True


cdef inline bint simplify(Analysis* a) noexcept nogil:
    """Fold constants and merge duplicates. Afterwards the graph has only the blocks that can run."""
    cdef int32_t number
    if not begin_facts(a):
        return False
    fold_constants(a)
    if not link_blocks(a) or not begin_resources(a):
        return False
    for number in range(<int32_t>a.cost.blocks.count):
        block_at(a, number).can_run = a.cost.flow.ranks[number] != NONE
    merge_duplicates(a)
    return not failed(&a.decoder)


cdef inline void find_peak(Analysis* a, const int64_t* pressure) noexcept nogil:
    """At a call, the callee's own peak comes on top. Callees are visited first."""
    cdef const BodyRow* body
    cdef Routine* routine
    cdef int32_t place, number, callee
    cdef int64_t live
    for place in range(a.cost.calls.count - 1, -1, -1):
        body, routine = body_of(a, a.cost.calls.nodes[place]), routine_at(a, a.cost.calls.nodes[place])
        for number in range(body.first_instruction, body.first_instruction + body.instruction_count):
            live, callee = max(pressure[2 * number], pressure[2 * number + 1]), called_body(a, instruction(a, number))
            if callee != NONE and placement_of(a, number).is_needed:
                live = max(live, pressure[2 * number + 1] + routine_at(a, callee).peak)
            routine.peak = <int32_t>min(max(live, <int64_t>routine.peak), <int64_t>1 << 30)
            if live > a.cost.row.est_live and routine.copies:
                a.cost.row.est_live, a.cost.row.peak = live, number
                a.cost.row.peak_loop = block_at(a, block_of(a, instruction(a, number))).loop


cdef inline int64_t allocated_registers(const Analysis* a, int64_t live) noexcept nogil:
    """They come in eights. The scheduler takes more to hide loads behind a long block, up to the 32 that cost no wave.

    The factors were fitted once, and calibration/fit.py says how well they hold.
    """
    cdef double scheduled = 0.5 * live + 3.9 * log1p(a.cost.longest_block) + 1.5 * log1p(a.cost.reads)
    return max((live + live // 25 + 7) // 8 * 8, <int64_t>(max(scheduled, 8.0) + 0.5) if scheduled < 32 else 32)


cdef inline int64_t whole_number(double total) noexcept nogil:
    """A total, rounded. NONE if it is too large to be added up, or to pass through JSON."""
    return <int64_t>(total + 0.5) if total < 1e13 else NONE


cdef inline void estimate(Analysis* a) noexcept nogil:
    cdef CostRow* row = a.cost.row
    find_arrays(a)
    spread_flow(a)
    if failed(&a.decoder):
        return
    flatten_branches(a)
    unroll_loops(a)
    find_levels(a)
    find_needs(a)
    if failed(&a.decoder):
        return
    share_waves(a)
    weigh_functions(a, entry_runs(a))
    place_instructions(a)
    charge_module(a)
    cdef const int64_t* pressure = find_pressure(a)
    if pressure == NULL or row.reason:
        return
    row.est_live = 0
    find_peak(a, pressure)
    row.est_vgprs = allocated_registers(a, row.est_live)
    row.est_insts, row.est_cycles = whole_number(a.cost.insts), whole_number(a.cost.cycles)
    if NONE in (row.est_insts, row.est_cycles):
        row.reason = TOO_COSTLY


cdef inline void analyse_cost(Analysis* a, bint is_dxil) noexcept nogil:
    """Fill the input's `CostRow`. Its steps are its own, so that asking for it takes no other answer away."""
    cdef uint64_t steps = a.steps
    a.cost.row.reason = ESTIMATED if is_dxil else NOT_DXIL
    if count_loops(a) and simplify(a):
        count_trips(a)
        if is_dxil:
            estimate(a)
    if failed(&a.decoder):
        a.cost.row.reason = PAST_LIMIT if a.decoder.fault.past_limit else NOT_READ
    a.steps = steps
