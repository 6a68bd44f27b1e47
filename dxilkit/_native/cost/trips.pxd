# The most times that each loop's body runs, where a counter that starts at a constant is compared with a constant.
#
# A count is kept only once the exit's condition has been computed for that trip, so it is never too low.

from dxilkit._native.cost.arithmetic cimport (
    Number, all_ones, compute, is_computable, number_of, signed_value, target_for, width_of,
)
from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.folding cimport are_equal

cdef enum:
    DEEPEST_TEST = 6  # operations between a counter and a branch
    MOST_TRIAL_MOVES = 1 << 15  # for a counter that has to be stepped: some thousands of trips

cdef struct Trial:
    int32_t loop, counter
    const InstructionRow* branch
    Number value  # of the counter
    uint64_t moves


cdef inline Number evaluate(const Analysis* a, Trial* trial, int32_t value, int depth) noexcept nogil:
    cdef const InstructionRow* row = definition(a, value)
    cdef Number first
    trial.moves += 1
    if value == trial.counter:
        return trial.value
    if row == NULL or fact_of(a, value).is_constant or depth == DEEPEST_TEST:
        return number_of(a, value)
    if not is_computable(row) and row.opcode != OP_SELECT:
        return Number(0, False)
    first = evaluate(a, trial, input_of(a, row, 0), depth + 1)
    if row.opcode == OP_SELECT:
        return evaluate(a, trial, input_of(a, row, 1 if first.bits else 2), depth + 1) if first.is_known else first
    return compute(a, row, first, evaluate(a, trial, input_of(a, row, 1), depth + 1))


cdef inline bint leaves(const Analysis* a, Trial* trial, uint64_t bits) noexcept nogil:
    """Whether the loop is sure to end when its counter is this."""
    trial.value = Number(bits & all_ones(width_of(a, trial.counter)), True)
    trial.moves += trial.branch.operand_count
    cdef int32_t target = target_for(a, trial.branch, evaluate(a, trial, input_of(a, trial.branch, 0), 0))
    return target != NONE and not is_in_loop(a, target, trial.loop)


cdef inline int32_t counter_behind(const Analysis* a, int32_t value, int32_t header) noexcept nogil:
    """The header's phi from which constants alone make this value, or NONE."""
    cdef const InstructionRow* row
    for _ in range(<int>DEEPEST_TEST):
        row = definition(a, value)
        if row == NULL or not is_computable(row) or row.opcode in (OP_ICMP, OP_FCMP):
            return value if row != NULL and row.opcode == OP_PHI and block_of(a, row) == header else NONE
        value = input_of(a, row, fact_of(a, input_of(a, row, 0)).is_constant)
    return NONE


cdef inline int32_t incoming(const Analysis* a, Trial* trial, bint from_inside) noexcept nogil:
    """The counter's first value or its next one, if it is the same on each edge."""
    cdef const InstructionRow* phi = definition(a, trial.counter)
    cdef int32_t chosen = NONE, source, i
    trial.moves += phi.operand_count
    for i in range(phi.operand_count):
        source = named_block(a, phi, i)
        if is_taken(a, source, block_of(a, phi)) and is_in_loop(a, source, trial.loop) == from_inside:
            if chosen != NONE and not are_equal(a, chosen, input_of(a, phi, i)):
                return NONE
            chosen = input_of(a, phi, i)
    return chosen


cdef inline int64_t constant_step(const Analysis* a, int32_t counter, int32_t following) noexcept nogil:
    """What is added to an integer counter, or 0."""
    cdef const InstructionRow* row = definition(a, following)
    if row == NULL or row.opcode not in (OP_ADD, OP_SUB):
        return 0
    cdef bint is_swapped = row.opcode == OP_ADD and input_of(a, row, 1) == counter
    cdef Number step = number_of(a, input_of(a, row, not is_swapped))
    if input_of(a, row, is_swapped) != counter or not step.is_known:
        return 0
    cdef unsigned width = width_of(a, counter)
    return signed_value((step.bits if row.opcode == OP_ADD else 0 - step.bits) & all_ones(width), width)


cdef inline int64_t count_passes(const Analysis* a, Trial* trial, uint64_t bound) noexcept nogil:
    """How often the test lets the loop go on at most, or NONE."""
    cdef Number first = number_of(a, incoming(a, trial, False))
    cdef int32_t following = incoming(a, trial, True)
    cdef uint64_t step = constant_step(a, trial.counter, following), passes = 0, near
    if not first.is_known or not width_of(a, trial.counter):
        return NONE
    if step and not leaves(a, trial, first.bits):
        near = (first.bits - bound if <int64_t>step < 0 else bound - first.bits) & all_ones(width_of(a, trial.counter))
        near //= 0 - step if <int64_t>step < 0 else step
        for passes in range(max(near, <uint64_t>3) - 2, near + 3 if near < <uint64_t>1 << 31 else 0):
            if leaves(a, trial, first.bits + passes * step) and not leaves(a, trial, first.bits + (passes - 1) * step):
                return passes
    passes = 0
    while first.is_known and trial.moves < MOST_TRIAL_MOVES:
        if leaves(a, trial, first.bits):
            return passes
        first, passes = evaluate(a, trial, following, 0), passes + 1
    return NONE


cdef inline int64_t fewer(int64_t one, int64_t other) noexcept nogil:
    return max(one, other) if NONE in (one, other) else min(one, other)


cdef inline int64_t search_test(const Analysis* a, Trial* trial, int32_t value, int depth) noexcept nogil:
    """The fewest passes that any comparison in a condition allows."""
    cdef const InstructionRow* row = definition(a, value)
    cdef int64_t passes = NONE
    cdef int32_t side
    if row == NULL or depth == DEEPEST_TEST or not (is_computable(row) or row.opcode == OP_SELECT):
        return NONE
    trial.moves += 1
    for side in range(2 if row.opcode in (OP_ICMP, OP_FCMP) else 0):
        trial.counter = counter_behind(a, input_of(a, row, 1 - side), loop_at(a, trial.loop).header)
        if trial.counter != NONE and fact_of(a, input_of(a, row, side)).is_constant:
            return count_passes(a, trial, fact_of(a, input_of(a, row, side)).bits)
    for side in range(row.operand_count):
        passes = fewer(passes, search_test(a, trial, input_of(a, row, side), depth + 1))
    return passes


cdef inline bint only_tests(Analysis* a, int32_t header) noexcept nogil:
    """Whether a header holds nothing of the body, as in a `for` loop that no optimiser has turned around."""
    cdef const InstructionRow* row = instruction(a, block_at(a, header).last)
    cdef int32_t i
    for i in range(row.literal_count):
        if named_block(a, row, i) == header:
            return False
    for i in range(block_at(a, header).first, block_at(a, header).last):
        row = instruction(a, i)
        if OP_TRUNC <= row.opcode <= OP_PHI or (row.opcode != OP_CALL and width_of(a, row.value) == 1):
            continue
        if not is_replaced(a, row) and not is_annotation(a, row):
            return False
    return True


cdef inline void try_exit(Analysis* a, int32_t block) noexcept nogil:
    """Only a test that every trip meets can bound them."""
    cdef const Neighbours* sources = &a.cost.flow.graph.predecessors
    cdef const InstructionRow* branch = instruction(a, block_at(a, block).last)
    cdef Trial trial = Trial(block_at(a, block).loop, NONE, branch, Number(0, False), 0)
    cdef LoopRow* loop = loop_at(a, trial.loop)
    cdef int32_t source, i
    cdef bint is_exit = False, is_first
    cdef int64_t passes
    for i in range(branch.literal_count):
        is_exit |= not is_in_loop(a, named_block(a, branch, i), trial.loop)
    if not is_exit or not spend_lightly(a, sources.starts[loop.header + 1] - sources.starts[loop.header]):
        return
    for source in sources.nodes[sources.starts[loop.header]:sources.starts[loop.header + 1]]:
        if source < <int32_t>a.cost.blocks.count and block_at(a, source).can_run:
            if is_in_loop(a, source, trial.loop) and not dominates(a, block, source):
                return
    trial.counter = counter_behind(a, input_of(a, branch, 0), loop.header)
    if branch.opcode == OP_SWITCH and trial.counter != NONE:
        passes = count_passes(a, &trial, fact_of(a, input_of(a, branch, 1)).bits)
    else:
        passes = search_test(a, &trial, input_of(a, branch, 0), 0)
    if spend_lightly(a, trial.moves) and passes != NONE:
        is_first = block == loop.header and only_tests(a, block)
        loop.trips, loop.is_tested_first = fewer(loop.trips, passes + (not is_first)), loop.is_tested_first or is_first


cdef inline void count_trips(Analysis* a) noexcept nogil:
    cdef const Neighbours* targets = &a.cost.flow.graph.successors
    cdef const BasicBlock* block
    cdef LoopRow* loop
    cdef int32_t number, target
    for number in range(<int32_t>a.cost.loops.count):  # until a way back to its header is found
        loop = loop_at(a, number)
        loop.trips = NONE if loop.is_irreducible else block_at(a, loop.header).can_run
    for number in a.cost.flow.nodes[:a.cost.flow.count]:
        for target in targets.nodes[targets.starts[number]:targets.starts[number + 1]]:
            if is_header(a, target) and is_in_loop(a, number, block_at(a, target).loop):
                loop = loop_at(a, block_at(a, target).loop)
                loop.trips, loop.branch = NONE, block_at(a, number).last
    for number in a.cost.flow.nodes[:a.cost.flow.count]:
        block = block_at(a, number)
        if block.loop != NONE and not loop_at(a, block.loop).is_irreducible and not failed(&a.decoder):
            if instruction(a, block.last).literal_count > 1:
                try_exit(a, number)
