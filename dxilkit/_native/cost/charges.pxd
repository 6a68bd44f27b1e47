# What each instruction is charged: its own price, or that of what the compiler makes of it in its place.
#
# The totals are sums of charges, and the prices are fitted to the same charges.

from dxilkit._native.cost.arrays cimport array_accessed, is_in_memory, pointer_of
from dxilkit._native.cost.calls cimport copies_of, refuse, runs_of
from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.placement cimport adjusted_value
from dxilkit._native.cost.resources cimport can_be_scalar, is_repeatable
from dxilkit._native.passes.access cimport is_unseen

cdef enum:  # as in data/machine_ops.tsv
    START = 64
    VERTEX_START, SCALAR_ARITHMETIC, SCALAR_LOAD, CONDITION_LOGIC, UNIFORM_BRANCH, DIVERGENT_BRANCH, LOOP, COPY
    RECIPROCAL, CONSTANT_DIVISION, WIDE_INTEGER, WIDE_FLOAT, FETCH, INDEXED_READ, INDEXED_WRITE, SCRATCH
    DIVERGENT_RESOURCE, FLAT_INPUT, NEXT_SCALAR_LOAD, NEXT_BUFFER_ACCESS, NEXT_SHARED_ACCESS

cdef struct Address:  # without its constant offset
    const Price* operation
    int32_t memory, index

cdef struct Bill:  # of one block
    ChargeRow each  # the present instruction, and how often it stands and runs
    Routine* routine
    Address last_address
    double vector_arithmetic


cdef inline void enter_charge(Analysis* a, Bill* bill, const ChargeRow* row) noexcept nogil:
    bill.routine.insts, bill.routine.cycles = bill.routine.insts + row.insts, bill.routine.cycles + row.cycles
    if a.wanted.charges:
        push(&a.decoder, &a.cost.charges, row, sizeof(ChargeRow))


cdef inline void charge(Analysis* a, Bill* bill, int32_t price, double amount) noexcept nogil:
    cdef ChargeRow row = bill.each
    if not amount:
        return
    row.copies, row.runs, row.price = amount * row.copies, amount * row.runs, price
    row.insts, row.cycles = row.copies * a.rules.prices[price].insts, row.runs * a.rules.prices[price].cycles
    a.cost.insts, a.cost.cycles = a.cost.insts + row.insts, a.cost.cycles + row.cycles
    if a.rules.prices[price].unit == ARITHMETIC and price != SCALAR_ARITHMETIC:
        bill.vector_arithmetic += row.copies
    enter_charge(a, bill, &row)


cdef inline void charge_branch(Analysis* a, Bill* bill, const InstructionRow* row) noexcept nogil:
    cdef int32_t block = block_of(a, row), loop = bill.each.loop
    if is_choice(a, block) and level_of(a, row, 0) != KNOWN and not block_at(a, block).is_flattened:
        charge(a, bill, DIVERGENT_BRANCH if level_of(a, row, 0) == DIVERGENT else UNIFORM_BRANCH, row.literal_count - 1)
    if loop != NONE and loop_at(a, loop).branch == bill.each.instruction and not loop_at(a, loop).is_unrolled:
        charge(a, bill, LOOP, 1)


cdef inline void charge_phi(Analysis* a, Bill* bill, const InstructionRow* row) noexcept nogil:
    """A phi is nearly free where each value is made in its register. Any other is copied on its way here."""
    cdef int32_t block = block_of(a, row), source, i
    cdef bint is_vector = fact_of(a, row.value).level >= UNIFORM
    if is_header(a, block) and loop_at(a, bill.each.loop).is_unrolled:
        return
    if is_vector and block_at(a, block_at(a, block).origin).is_flattened:
        charge(a, bill, OP_SELECT, max(row.operand_count - 1, 0))
        return
    charge(a, bill, OP_PHI, 1)
    for i in range(row.operand_count):
        source = named_block(a, row, i)
        if level_of(a, row, i) < UNIFORM and constant_code(a, input_of(a, row, i)) != CONSTANT_UNDEF:
            bill.each.runs = runs_of(a, source)
            charge(a, bill, COPY if is_vector else SCALAR_ARITHMETIC, is_taken(a, source, block))


cdef inline void pass_on_call(Analysis* a, Bill* bill, const Routine* callee) noexcept nogil:
    """A call's row repeats its part of the callee's charges, for the loop and the function that hold it."""
    cdef ChargeRow row = bill.each
    row.price = OP_CALL
    row.insts = row.copies * callee.insts / callee.copies if callee.copies else 0
    row.cycles = row.runs * callee.cycles / callee.runs if callee.runs else 0
    enter_charge(a, bill, &row)


cdef inline void charge_access(Analysis* a, Bill* bill, const InstructionRow* row) noexcept nogil:
    """With an index that is not known, each element in registers is compared and chosen in turn."""
    cdef const Array* array = array_accessed(a, row)
    if is_in_memory(array):
        charge(a, bill, SCALAR_LOAD if fact_of(a, row.value).level == SCALAR else SCRATCH, 1)
    elif fact_of(a, pointer_of(a, row)).level != KNOWN:
        charge(a, bill, INDEXED_READ if row.opcode == OP_LOAD else INDEXED_WRITE, array.registers)


cdef inline void charge_arithmetic(Analysis* a, Bill* bill, const InstructionRow* row, int32_t price) noexcept nogil:
    cdef const TypeRow* type = type_of(a, operand(a, row, 0) if row.opcode in (OP_ICMP, OP_FCMP) else row.value)
    cdef Fact* divisor = fact_of(a, input_of(a, row, 1))
    cdef double lanes = registers_for(type) if type.kind == TYPE_VECTOR else 1
    cdef int level = max(fact_of(a, row.value).level, level_of(a, row, 0), level_of(a, row, 1))
    if row.opcode == OP_FDIV and divisor.level != KNOWN and not divisor.has_reciprocal:
        divisor.has_reciprocal = True
        charge(a, bill, RECIPROCAL, lanes)
    if placement_of(a, bill.each.instruction).is_fused or (row.opcode == OP_SELECT and level_of(a, row, 0) == KNOWN):
        return
    if row.opcode in (OP_UDIV, OP_SDIV, OP_UREM, OP_SREM) and divisor.level == KNOWN:
        price = CONSTANT_DIVISION if divisor.bits & (divisor.bits - 1) or row.opcode in (OP_SDIV, OP_SREM) else OP_LSHR
    elif type.kind == TYPE_INTEGER and type.length == 1 and row.opcode != OP_CALL:
        price = CONDITION_LOGIC
    elif level == SCALAR and a.rules.prices[price].result == AS_OPERANDS:
        price = SCALAR_ARITHMETIC
    charge(a, bill, price, lanes)
    if type.size == 8 and type.kind in (TYPE_INTEGER, TYPE_DOUBLE):
        charge(a, bill, WIDE_INTEGER if type.kind == TYPE_INTEGER else WIDE_FLOAT, 1)


cdef inline bint follows_last(const Analysis* a, Bill* bill, const InstructionRow* row) noexcept nogil:
    """Whether an access differs from the block's last one only by a constant offset, so that the two can merge."""
    cdef Address address = Address(price_of(a, row), input_of(a, row, 1), input_of(a, row, 2)), last = bill.last_address
    cdef const InstructionRow* step
    if row.opcode != OP_CALL:
        step = definition(a, pointer_of(a, row))
        address.memory = NONE if step == NULL else input_of(a, step, 0)
        address.index = NONE if step == NULL else input_of(a, step, step.operand_count - 1)
    step = definition(a, address.index)
    if fact_of(a, address.index).level == KNOWN:
        address.index = NONE
    elif adjusted_value(a, step) != NONE and step.opcode in (OP_ADD, OP_OR):
        address.index = adjusted_value(a, step)
    bill.last_address = address
    return address.operation == last.operation and address.memory == last.memory and address.index == last.index


cdef inline void charge_operation(Analysis* a, Bill* bill, const InstructionRow* row, int32_t price) noexcept nogil:
    cdef const Operation* operation = operation_of(a, row)
    if operation.port == LOADS_INPUT and a.module.stage != PIXEL:
        price = FETCH
    elif operation.port == LOADS_INPUT and row.value != NONE and type_of(a, row.value).kind == TYPE_INTEGER:
        price = FLAT_INPUT
    elif operation.accesses[0] == READ and fact_of(a, row.value).level == SCALAR and can_be_scalar(a, row):
        price = NEXT_SCALAR_LOAD if follows_last(a, bill, row) else SCALAR_LOAD
    elif operation.footprint in (LOADS_FIELDS, STORES_FIELDS) or row.opcode in (OP_LOAD, OP_STORE):
        if follows_last(a, bill, row):
            price = NEXT_BUFFER_ACCESS if row.opcode == OP_CALL else NEXT_SHARED_ACCESS
    if price == FETCH or (operation.accesses[0] == READ and fact_of(a, row.value).level >= UNIFORM):
        a.cost.reads += bill.each.copies
    if operation.resources[0] and level_of(a, row, operation.resources[0]) == DIVERGENT:
        charge(a, bill, DIVERGENT_RESOURCE, 1)
    charge(a, bill, price, 1)


cdef inline void charge_instruction(Analysis* a, Bill* bill, const InstructionRow* row) noexcept nogil:
    cdef int32_t price = <int32_t>(price_of(a, row) - a.rules.prices)
    if not a.rules.prices[price].is_priced:
        refuse(a, UNPRICED_OPERATION, bill.each.instruction)
    elif row.opcode == OP_CALL and is_unseen(a, row):
        refuse(a, OUTSIDE_CALL, bill.each.instruction)
    elif called_body(a, row) != NONE:
        pass_on_call(a, bill, routine_at(a, called_body(a, row)))
    elif row.opcode <= OP_UNREACHABLE:
        charge_branch(a, bill, row)
    elif row.opcode == OP_PHI:
        charge_phi(a, bill, row)
    elif array_accessed(a, row) != NULL:
        charge_access(a, bill, row)
    elif a.rules.prices[price].unit == ARITHMETIC and row.value != NONE:
        charge_arithmetic(a, bill, row, price)
    elif a.rules.prices[price].unit != NO_UNIT:
        charge_operation(a, bill, row, price)


cdef inline double count_repeats(Analysis* a, const InstructionRow* row, int32_t loop) noexcept nogil:
    """How many of an instruction's copies in unrolled loops are the same, so that one serves for all."""
    cdef int32_t changing = loop if row.opcode == OP_PHI or not is_repeatable(a, row) else NONE, i
    cdef double repeats = 1
    cdef uint64_t moves = 0
    for i in range(row.operand_count):
        changing = max(changing, fact_of(a, input_of(a, row, i)).loop)
    if row.value != NONE:
        fact_of(a, row.value).loop = changing
    while loop > changing and loop_at(a, loop).is_unrolled and not failed(&a.decoder):
        repeats, loop, moves = repeats * max(loop_at(a, loop).trips, <int64_t>1), loop_at(a, loop).parent, moves + 1
    spend_lightly(a, moves)
    return repeats


cdef inline void charge_block(Analysis* a, int32_t block) noexcept nogil:
    cdef int32_t loop = block_at(a, block).loop, number
    cdef double copies = copies_of(a, block), runs = runs_of(a, block), repeats
    cdef const InstructionRow* row = instruction(a, block_at(a, block).first)
    cdef Bill bill = Bill(ChargeRow(1, 1, 0, 0, NONE, NONE, 0), routine_at(a, row.body), Address(NULL, NONE, NONE), 0)
    if not row.block and not bill.routine.is_called:
        bill.each.runs = bill.routine.runs
        charge(a, &bill, VERTEX_START if a.module.stage == VERTEX else START, 1)
    for number in range(block_at(a, block).first, block_at(a, block).last + 1):
        row = instruction(a, number)
        repeats = 1 if loop == NONE or not loop_at(a, loop).is_unrolled else count_repeats(a, row, loop)
        if placement_of(a, number).is_needed:
            bill.each = ChargeRow(copies / repeats, runs / repeats, 0, 0, number, loop, 0)
            charge_instruction(a, &bill, row)
    a.cost.longest_block = max(a.cost.longest_block, bill.vector_arithmetic)


cdef inline void charge_module(Analysis* a) noexcept nogil:
    """Callees come first. A function's blocks follow its entry in the order of the graph."""
    cdef const Ordering* flow = &a.cost.flow
    cdef int32_t rank, entry, block
    a.cost.insts = a.cost.cycles = a.cost.reads = a.cost.longest_block = 0
    for rank in range(a.cost.calls.count - 1, -1, -1):
        entry = routine_at(a, a.cost.calls.nodes[rank]).first_block
        for block in flow.nodes[flow.ranks[entry]:flow.ranks[entry] + flow.descendants[entry].size]:
            charge_block(a, block)
