# Common subexpressions: an instruction is replaced by an equal one that dominates it.

from dxilkit._native.cost.facts cimport *
from dxilkit._native.cost.folding cimport are_equal
from dxilkit._native.cost.resources cimport is_repeatable


cdef inline int32_t input_count(const InstructionRow* row) noexcept nogil:
    """An instruction's operands, less a callee."""
    return row.operand_count - (row.opcode == OP_CALL)


cdef inline uint64_t variant_of(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """All that tells instructions apart, but for their operands. Loads of integers and of floats move the same bits."""
    cdef uint64_t literal = 0
    if row.opcode in (OP_ICMP, OP_FCMP, OP_EXTRACT_VALUE, OP_INSERT_VALUE) and row.literal_count:
        literal = words_at(a, row.first_literal)[0] if row.opcode < OP_PHI or row.literal_count == 1 else row.value
    cdef uint64_t type = type_of(a, row.value).size if row.opcode in (OP_CALL, OP_EXTRACT_VALUE) else row.type
    return row.opcode ^ literal << 8 ^ type << 40


cdef inline uint64_t hash_of(const Analysis* a, const InstructionRow* row) noexcept nogil:
    """A hash of an instruction, in which the order of the operands does not count."""
    cdef uint64_t total = variant_of(a, row), one
    cdef const Fact* fact
    cdef int32_t i
    for i in range(input_count(row)):
        fact = fact_of(a, input_of(a, row, i))
        one = (fact.bits if fact.is_constant else ~<uint64_t>fact.same) * 0x9e3779b97f4a7c15ULL
        total += one ^ one >> 29
    return total * 0x9e3779b97f4a7c15ULL >> 32


cdef inline bint are_alike(const Analysis* a, const InstructionRow* one, const InstructionRow* other) noexcept nogil:
    cdef int32_t count = input_count(one), i
    if count != input_count(other) or variant_of(a, one) != variant_of(a, other):
        return False
    if count == 2 and price_of(a, one).commutes and are_equal(a, input_of(a, one, 0), input_of(a, other, 1)):
        return are_equal(a, input_of(a, one, 1), input_of(a, other, 0))
    for i in range(count):
        if not are_equal(a, input_of(a, one, i), input_of(a, other, i)):
            return False
    return True


cdef inline void merge_duplicates(Analysis* a) noexcept nogil:
    """The table holds one more than the latest of each kind of instruction."""
    cdef size_t size = 2 * a.decoder.tables.instructions.count + 1, slot
    cdef int32_t* table = <int32_t*>scratch(a, &a.cost.marks, size, sizeof(int32_t))
    cdef const InstructionRow* row
    cdef uint64_t moves
    cdef int32_t block, i
    for block in a.cost.flow.nodes[:a.cost.flow.count]:
        for i in range(block_at(a, block).first, block_at(a, block).last):
            row = instruction(a, i)
            if failed(&a.decoder):
                return
            if is_replaced(a, row):
                fact_of(a, row.value).same = fact_of(a, fact_of(a, row.value).same).same
            elif row.value != NONE and row.opcode != OP_PHI and is_repeatable(a, row):
                slot, moves = hash_of(a, row) * size >> 32, 0
                while table[slot] and not are_alike(a, row, instruction(a, table[slot] - 1)):
                    slot, moves = (slot + 1) % size, moves + 1 + row.operand_count // 8
                spend_lightly(a, moves)
                if table[slot] and dominates(a, block_of(a, instruction(a, table[slot] - 1)), block):
                    fact_of(a, row.value).same = instruction(a, table[slot] - 1).value
                else:
                    table[slot] = i + 1
