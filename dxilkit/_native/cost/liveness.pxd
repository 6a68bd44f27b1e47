# How many vector registers hold a live value at each point.
#
# Each variable is followed back from its uses to what defines it, so the work is the sum of the ranges' lengths in
# blocks. A range adds to `pressure` where it starts and takes away where it ends, and one pass sums that up.

from dxilkit._native.cost.arrays cimport array_accessed, is_in_memory, pointer_of
from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.placement cimport block_holding, end_of, point_of_use

cdef enum:
    DEEPEST_FUSION = 4  # instructions between a value and the use that they all become part of
    RAY_QUERY_REGISTERS = 40  # the ray, its hits and the state of the traversal

cdef struct Range:  # of one variable in one block
    int32_t variable, start, end
    bint is_settled  # it is defined here, or the blocks before are being followed

cdef struct Variable:
    int32_t number, registers
    int32_t first_rank  # it holds nothing in the blocks before that of its first definition
    uint64_t moves  # along lists of uses, which fused instructions can lead to many times


cdef inline void close_range(Analysis* a, const Variable* variable, const Range* range_) noexcept nogil:
    (<int64_t*>a.cost.pressure.items)[range_.start] += variable.registers
    (<int64_t*>a.cost.pressure.items)[range_.end] -= variable.registers


cdef inline Range* range_in(Analysis* a, const Variable* variable, int32_t block) noexcept nogil:
    cdef Range* range_ = <Range*>a.cost.marks.items + block
    if range_.variable != variable.number:
        range_[0] = Range(variable.number, 2 * block_at(a, block).first, 2 * block_at(a, block).first, False)
        append_index(&a.decoder, &a.cost.sources, block)
    return range_


cdef inline void define_at(Analysis* a, Variable* variable, int32_t point) noexcept nogil:
    """In one block, definitions and uses must be given in their order."""
    cdef Range* range_ = range_in(a, variable, block_holding(a, point))
    close_range(a, variable, range_)
    range_.start, range_.end, range_.is_settled = point, point, True
    variable.first_rank = min(variable.first_rank, a.cost.flow.ranks[block_holding(a, point)])


cdef inline void use_until(Analysis* a, const Variable* variable, int32_t block, int32_t point) noexcept nogil:
    cdef Range* range_ = range_in(a, variable, block)
    range_.end = max(range_.end, point)
    if not range_.is_settled:
        range_.is_settled = True
        append_index(&a.decoder, &a.cost.targets, block)


cdef inline void finish_variable(Analysis* a, Variable* variable) noexcept nogil:
    cdef const Neighbours* sources = &a.cost.flow.graph.predecessors
    cdef Vector* pending = &a.cost.targets
    cdef int32_t block, source
    cdef size_t moves = 0, i
    while pending.count:
        pending.count -= 1
        block = index_at(pending, pending.count)
        for source in sources.nodes[sources.starts[block]:sources.starts[block + 1]]:
            moves += 1
            if a.cost.flow.ranks[source] >= variable.first_rank:
                use_until(a, variable, source, end_of(a, source))
    for i in range(a.cost.sources.count):
        close_range(a, variable, <Range*>a.cost.marks.items + index_at(&a.cost.sources, i))
    spend_lightly(a, moves)
    a.cost.sources.count, variable.number, variable.first_rank = 0, variable.number + 1, a.cost.flow.count


cdef inline bint is_absorbed(const Analysis* a, int32_t number) noexcept nogil:
    """Whether an instruction's uses read its operands in its place."""
    return placement_of(a, number).is_fused or instruction(a, number).opcode == OP_GEP


cdef inline int32_t registers_held(const Analysis* a, int32_t value) noexcept nogil:
    """Conditions and handles are scalar. What an operation gives as a struct is held as the members taken from it."""
    cdef const TypeRow* type = type_of(a, value)
    cdef const InstructionRow* row = definition(a, value)
    if row != NULL and is_absorbed(a, value_of(a, value).source):
        return 0
    if row != NULL and price_of(a, row).is_ray_query:
        return RAY_QUERY_REGISTERS
    if fact_of(a, value).level < UNIFORM or type.kind in (TYPE_STRUCT, TYPE_NAMED_STRUCT):
        return 0
    return 0 if type.kind == TYPE_INTEGER and type.length == 1 else registers_for(type)


cdef inline void trace_uses(Analysis* a, Variable* variable, int32_t value, int depth) noexcept nogil:
    cdef const Use* use = first_use(a, value)
    cdef const InstructionRow* user
    cdef int32_t point
    while use != NULL and not failed(&a.decoder):
        point, user = point_of_use(a, use), instruction(a, use.instruction)
        use_until(a, variable, block_holding(a, point), point + (user.opcode == OP_PHI))
        if depth < DEEPEST_FUSION and is_absorbed(a, use.instruction):
            trace_uses(a, variable, user.value, depth + 1)
        use, variable.moves = next_use(a, use), variable.moves + 1
        if variable.moves % LIGHT_STEPS == 0:
            spend(a, 1)


cdef inline void trace_value(Analysis* a, Variable* variable, int32_t value, int32_t point) noexcept nogil:
    variable.registers = registers_held(a, value)
    if variable.registers:
        define_at(a, variable, point)
        trace_uses(a, variable, value, 0)
        finish_variable(a, variable)


cdef inline int32_t point_of_definition(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """A struct's member is in its register as soon as the struct is."""
    cdef int32_t whole = input_of(a, row, 0)
    if row.opcode == OP_EXTRACT_VALUE and definition(a, whole) != NULL:
        if placement_of(a, value_of(a, whole).source).is_needed:
            return placement_of(a, value_of(a, whole).source).point
    return placement_of(a, value_of(a, row.value).source).point


cdef inline void trace_values(Analysis* a, Variable* variable) noexcept nogil:
    cdef const BodyRow* body
    cdef int32_t number, value
    for number in range(<int32_t>a.cost.routines.count):
        body = body_of(a, number)
        for value in range(body.first_value, body.first_value + body.value_count):
            if failed(&a.decoder) or fact_of(a, value).first_use == NONE:
                continue
            if value_of(a, value).kind == ARGUMENT:
                trace_value(a, variable, value, 2 * body.first_instruction)
            elif value_of(a, value).kind == INSTRUCTION and placement_of(a, value_of(a, value).source).is_needed:
                trace_value(a, variable, value, point_of_definition(a, definition(a, value)))


cdef inline void trace_arrays(Analysis* a, Variable* variable) noexcept nogil:
    """Each element is a variable, or else the array is one, of which a store replaces only a part."""
    cdef const InstructionRow* row
    cdef const Array* array
    cdef const Fact* pointer
    cdef uint64_t key
    cdef int32_t number
    cdef size_t i
    a.cost.accesses.count = 0
    for number in range(<int32_t>a.cost.placements.count if a.cost.arrays.count else 0):
        array = array_accessed(a, instruction(a, number)) if placement_of(a, number).is_needed else NULL
        if array != NULL and array.level >= UNIFORM and not is_in_memory(array):
            pointer = fact_of(a, pointer_of(a, instruction(a, number)))
            key = <uint64_t>pointer.array << 32 | (0 if array.is_whole else pointer.element)
            add_pair(&a.decoder, &a.cost.accesses, key, number)
    sort_index(&a.cost.accesses)
    cdef const Pair* accesses = <Pair*>a.cost.accesses.items
    for i in range(a.cost.accesses.count):
        number, array = <int32_t>accesses[i].value, array_at(a, accesses[i].key >> 32)
        row, variable.registers = instruction(a, number), array.registers // (1 if array.is_whole else array.length)
        if row.opcode == OP_LOAD:
            use_until(a, variable, block_of(a, row), 2 * number + 1)
        elif not array.is_whole or a.cost.flow.ranks[block_of(a, row)] < variable.first_rank:
            define_at(a, variable, 2 * number + 1)
        if i + 1 == a.cost.accesses.count or accesses[i + 1].key != accesses[i].key:
            finish_variable(a, variable)
        if failed(&a.decoder):
            return


cdef inline void trace_inputs(Analysis* a, Variable* variable) noexcept nogil:
    """What inputs are read with, and which is kept until the last: two barycentrics, or a vertex's index."""
    cdef int32_t number, point
    if a.module.stage not in (PIXEL, VERTEX) or not a.cost.placements.count:
        return
    variable.registers = 2 if a.module.stage == PIXEL else 1
    define_at(a, variable, 0)
    for number in range(<int32_t>a.cost.placements.count):
        if placement_of(a, number).is_needed and operation_of(a, instruction(a, number)).port == LOADS_INPUT:
            point = placement_of(a, number).point
            use_until(a, variable, block_holding(a, point), point)
    finish_variable(a, variable)


cdef inline const int64_t* find_pressure(Analysis* a) noexcept nogil:
    """The live vector registers at each point. NULL after a fault."""
    cdef size_t points = 2 * a.cost.placements.count + 1, i
    cdef int64_t* pressure = <int64_t*>zeroed(&a.decoder, &a.cost.pressure, points, sizeof(int64_t))
    cdef Variable variable = Variable(1, 0, a.cost.flow.count, 0)
    if scratch(a, &a.cost.marks, a.cost.blocks.count, sizeof(Range)) == NULL or failed(&a.decoder):
        return NULL
    trace_values(a, &variable)
    trace_arrays(a, &variable)
    trace_inputs(a, &variable)
    for i in range(1, points):
        pressure[i] += pressure[i - 1]
    return NULL if failed(&a.decoder) else pressure
