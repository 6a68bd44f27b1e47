# The fast lane: the commonest instructions and constants, in the forms that compilers write them.
#
# When counting, a shortcut reads only the operands that decide the opcode and the result's type, and skips the rest.
# When building, it also fills the rows. It gives the position after its record, or 0 to leave the record to
# the full rules, which alone report faults. Tests hold the two equal. A window starts at the record, with its 4-bit
# abbreviation number.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.abbreviations cimport find_abbreviation
from dxilkit._native.bitcode.bits cimport is_short, low_bits, peek, short_number, skip_numbers, stops_in, unrotate
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.tables cimport instruction_at, value_row
from dxilkit._native.bitcode.types cimport is_struct, member_of, type_at
from dxilkit._native.bitcode.values cimport value_at

cdef enum:  # the numbers that LLVM's writer gives these abbreviations of constants
    USUAL_SET_TYPE = 4
    USUAL_INTEGER

# For each abbreviation number, 0 unless it has the form that the shortcut reads.
cdef struct Shortcuts:
    uint8_t binary_tail[16]  # [binary, left, right, 4-bit operator, flags?]: the bits after the operands
    uint8_t cast_type_bits[16]  # [cast, value, type, 4-bit cast]


cdef inline bint is_number(const Field* field) noexcept nogil:
    return field.kind == VBR and field.value == 6


cdef inline unsigned fixed_bits(const Field* field) noexcept nogil:
    return <unsigned>field.value if field.kind == FIXED and field.value <= 24 else 0


cdef inline bint find_shortcuts(const Decoder* d, const Block* block, Shortcuts* found) noexcept nogil:
    cdef const Abbreviation* abbreviation
    cdef const Field* fields
    cdef int id
    for id in range(16):
        found.binary_tail[id] = found.cast_type_bits[id] = 0
        abbreviation = find_abbreviation(d, block, id) if id >= FIRST_ABBREVIATION else NULL
        if abbreviation == NULL or not 4 <= abbreviation.field_count <= 5:
            continue
        fields = <Field*>d.fields.items + abbreviation.first_field
        if fields[0].kind != LITERAL or not is_number(fields + 1) or fixed_bits(fields + 3) != 4:
            continue
        if fields[0].value == CODE_BINARY and is_number(fields + 2):
            if abbreviation.field_count == 4:
                found.binary_tail[id] = 4
            elif fixed_bits(fields + 4):
                found.binary_tail[id] = 4 + fixed_bits(fields + 4)
        elif fields[0].value == CODE_CAST and abbreviation.field_count == 4:
            found.cast_type_bits[id] = fixed_bits(fields + 2)
    return block.width == 4 and d.relative and not d.no_shortcuts


cdef inline size_t distance_in(const Decoder* d, uint64_t numbers) noexcept nogil:
    """How far the first of these numbers counts back, or 0 unless it is short and names an earlier value."""
    cdef size_t distance = short_number(numbers)
    return distance if is_short(numbers) and distance <= d.values.count else 0


cdef inline const Value* earlier_value(const Decoder* d, size_t distance) noexcept nogil:
    return value_at(d, 0) + (d.values.count - distance)


cdef inline unsigned length_of(uint64_t numbers) noexcept nogil:
    """The bits that a short number takes."""
    return lowest_bit(stops_in(numbers)) + 1


cdef inline void define(Decoder* d, unsigned opcode, uint32_t type) noexcept nogil:
    cdef Value* value = value_at(d, 0) + d.values.count
    value.type, value.role = type, PLAIN
    d.values.count += 1
    d.llvm[opcode] += 1


cdef inline bint has_room_for_row(const Tables* tables) noexcept nogil:
    return (
        tables.instructions.count < tables.instructions.capacity and tables.values.count < tables.values.capacity
        and tables.operands.count + 32 < tables.operands.capacity and tables.words.count + 2 < tables.words.capacity
    )


cdef inline bint stage_operands(Decoder* d, uint64_t position, size_t first, size_t count) noexcept nogil:
    """Write these numbers' values past the end of `operands`, if all are earlier ones. `keep_row` takes them in."""
    cdef int32_t* operands = <int32_t*>d.tables.operands.items + d.tables.operands.count + first
    cdef uint64_t numbers
    cdef size_t i
    for i in range(count):
        numbers = peek(d.data, position)
        if not distance_in(d, numbers):
            return False
        operands[i] = value_row(d, <uint32_t>d.values.count - short_number(numbers))
        position += length_of(numbers)
    return True


cdef inline InstructionRow* keep_row(
    Decoder* d, unsigned opcode, int32_t type, int32_t operands, int32_t literals, uint64_t first, uint64_t second
) noexcept nogil:
    """`first` and `second` are its literals, as far as it has any."""
    cdef Tables* tables = &d.tables
    cdef InstructionRow* row = instruction_at(d, tables.instructions.count)
    cdef uint64_t* words = <uint64_t*>tables.words.items + tables.words.count
    row[0] = InstructionRow(
        NONE, opcode, type, NONE if type == NONE else <int32_t>tables.values.count, d.body, <int32_t>d.blocks_ended,
        NONE, <int32_t>tables.operands.count, operands, <int32_t>tables.words.count, literals,
    )
    (<ValueRow*>tables.values.items)[tables.values.count] = ValueRow(
        0, INSTRUCTION, type, <int32_t>tables.instructions.count, NONE, False
    )
    words[0], words[1] = first, second
    tables.instructions.count += 1
    tables.values.count += type != NONE
    tables.operands.count += operands
    tables.words.count += literals
    return row


cdef inline uint64_t take_binary(
    Decoder* d, uint64_t position, uint64_t window, unsigned tail, bint building
) noexcept nogil:
    cdef uint64_t numbers = window >> 4, stops = stops_in(numbers)
    cdef size_t distance = distance_in(d, numbers)
    stops = low_bits(stops & (stops - 1), 48)
    if not distance or not stops:
        return 0
    cdef const Value* left = earlier_value(d, distance)
    cdef unsigned length = lowest_bit(stops) + 1
    cdef unsigned opcode = binary_opcode(numbers >> length & 15, type_at(d, left.type).is_float)
    if not opcode or (building and not stage_operands(d, position + 4, 0, 2)):
        return 0
    if building:
        keep_row(d, opcode, left.type, 2, tail > 4, low_bits(peek(d.data, position + 8 + length), tail - 4), 0)
    define(d, opcode, left.type)
    return position + 4 + length + tail


cdef inline uint64_t take_cast(
    Decoder* d, uint64_t position, uint64_t window, unsigned type_bits, bint building
) noexcept nogil:
    if not distance_in(d, window >> 4):
        return 0
    cdef unsigned length = 4 + length_of(window >> 4)
    cdef uint64_t type = low_bits(window >> length, type_bits), cast = window >> (length + type_bits) & 15
    if type >= d.listed_types or cast >= CAST_BITCAST:
        return 0
    if building and stage_operands(d, position + 4, 0, 1):
        keep_row(d, OP_FIRST_CAST + <unsigned>cast, <int32_t>type, 1, 0, 0, 0)
    define(d, OP_FIRST_CAST + <unsigned>cast, <uint32_t>type)
    return position + length + type_bits + 4


cdef inline bint is_usual_call(uint64_t window) noexcept nogil:
    """Unabbreviated, code 34, one chunk each of operand count and attributes, and an explicit type: 52 bits."""
    return window & 0xffffe0820ffffULL == 0x608200000623ULL


cdef inline uint64_t take_call(
    Decoder* d, uint64_t position, uint64_t window, uint64_t end, bint building
) noexcept nogil:
    """After the 52 bits: [function type, callee, opcode, arguments...]"""
    cdef uint64_t count = window >> 16 & 31, numbers = peek(d.data, position + 52)
    cdef uint64_t stops = stops_in(numbers), later_stops = stops & (stops - 1)
    if not later_stops or not is_short(numbers):
        return 0
    cdef size_t distance = distance_in(d, numbers >> (lowest_bit(stops) + 1))
    cdef const Value* callee = earlier_value(d, distance)
    if not distance or callee.role != OPERATION or callee.payload != short_number(numbers):
        return 0
    distance = distance_in(d, numbers >> (lowest_bit(later_stops) + 1))
    cdef const Value* opcode = earlier_value(d, distance)
    if not distance or opcode.role != INTEGER:
        return 0
    cdef const Type* type = type_at(d, callee.payload)
    cdef int slot = dxil_slot(opcode.payload)
    if count < 5 or count - 4 != <uint64_t>type.row.member_count:
        return 0
    if slot == NONE or member_of(d, type, 0) != opcode.type:
        return 0
    cdef bint is_void = type_at(d, type.row.element).row.kind == TYPE_VOID
    cdef uint64_t attributes = window >> 22 & 31, flags = CALL_EXPLICIT_TYPE | window >> 28 & 31
    if building:
        if type.has_metadata or not stage_operands(d, position + 53 + lowest_bit(later_stops), 0, count - 4):
            return 0
        stage_operands(d, position + 53 + lowest_bit(stops), count - 4, 1)
        row = keep_row(d, OP_CALL, NONE if is_void else type.row.element, <int32_t>count - 3, 2, attributes, flags)
        row.operation = opcode.payload
    d.dxil[slot] += 1
    define(d, OP_CALL, type.row.element)
    d.values.count -= is_void
    return skip_numbers(d.data, position + 53 + lowest_bit(later_stops), end, count - 4)


cdef inline uint64_t take_extract_value(Decoder* d, uint64_t position, uint64_t window, bint building) noexcept nogil:
    """After 16 bits: [struct, field]"""
    cdef size_t distance = window >> 16 & 63
    cdef unsigned length = 22
    if distance >= 32:  # rare, since fields are mostly taken right after the struct is made
        distance = distance_in(d, window >> 16)
        length = 16 + length_of(window >> 16) if distance else 0
    if distance - 1 >= d.values.count:
        return 0
    cdef const Type* type = type_at(d, earlier_value(d, distance).type)
    cdef int32_t field = window >> length & 63
    if not is_struct(type) or field >= min(type.row.member_count, 32):
        return 0
    if building and stage_operands(d, position + 16, 0, 1):
        keep_row(d, OP_EXTRACT_VALUE, member_of(d, type, field), 1, 1, field, 0)
    define(d, OP_EXTRACT_VALUE, member_of(d, type, field))
    return position + length + 6


cdef inline uint64_t take_other(Decoder* d, uint64_t position, uint64_t window, uint64_t end) noexcept nogil:
    """For counting only: unabbreviated, with one chunk each of code and operand count."""
    cdef uint64_t code = window >> 4 & 63, count = window >> 10 & 63, numbers = window >> 16
    cdef size_t distance = distance_in(d, numbers)
    cdef const Value* first = earlier_value(d, distance)
    if code == CODE_PHI and count & 33 == 1 and is_short(numbers) and short_number(numbers) < d.listed_types:
        define(d, OP_PHI, short_number(numbers))
    elif code == CODE_BR and count | 2 == 3 and d.blocks_ended + 1 < d.blocks_declared:
        d.llvm[<int>OP_BR] += 1
        d.counters[<int>BRANCHES] += count >> 1
        d.blocks_ended += 1
    elif not distance or type_at(d, first.type).row.kind == TYPE_VECTOR:
        return 0
    elif code == CODE_COMPARE and 3 <= count <= 4 and d.integer_types[1] != NONE:
        define(d, OP_ICMP + type_at(d, first.type).is_float, d.integer_types[1])
    elif code == CODE_SELECT and count == 3:
        define(d, OP_SELECT, first.type)
    else:
        return 0
    return skip_numbers(d.data, position + 16, end, count)


cdef inline void take_shortcuts(Decoder* d, const Block* block, const Shortcuts* forms, bint building) noexcept nogil:
    """Read on until a record needs the full rules."""
    cdef uint64_t position = d.position, end = block.end, window, after
    cdef unsigned id
    if d.blocks_ended >= d.blocks_declared:
        return
    while position < end and d.values.count < d.values.capacity and (not building or has_room_for_row(&d.tables)):
        window = peek(d.data, position)
        id = window & 15
        if forms.binary_tail[id]:
            after = take_binary(d, position, window, forms.binary_tail[id], building)
        elif window & 0xffff == UNABBREVIATED | CODE_EXTRACT_VALUE << 4 | 2 << 10:
            after = take_extract_value(d, position, window, building)
        elif is_usual_call(window):
            after = take_call(d, position, window, end, building)
        elif id == UNABBREVIATED and not building:
            after = take_other(d, position, window, end)
        elif forms.cast_type_bits[id]:
            after = take_cast(d, position, window, forms.cast_type_bits[id], building)
        else:
            break
        if not after:
            break
        position = after
    d.position = position


# Each of these gets a loop of its own, which does not test `building`.

cdef inline Flattened count_by_shortcuts(Decoder* d, const Block* block, const Shortcuts* forms) noexcept nogil:
    take_shortcuts(d, block, forms, False)


cdef inline Flattened build_by_shortcuts(Decoder* d, const Block* block, const Shortcuts* forms) noexcept nogil:
    take_shortcuts(d, block, forms, True)


cdef inline const Field* only_field(const Decoder* d, const Block* block, unsigned id, uint64_t code) noexcept nogil:
    """The second field of an abbreviation that has this code and one operand, or NULL."""
    cdef const Abbreviation* abbreviation = find_abbreviation(d, block, id)
    if abbreviation == NULL or abbreviation.field_count != 2:
        return NULL
    cdef const Field* fields = <Field*>d.fields.items + abbreviation.first_field
    return fields + 1 if fields.kind == LITERAL and fields.value == code else NULL


cdef inline unsigned constant_type_bits(const Decoder* d, const Block* block) noexcept nogil:
    """For `count_constants`: the width of a type's number, or 0 unless the abbreviations are those that it reads."""
    cdef const Field* type = only_field(d, block, USUAL_SET_TYPE, CONSTANT_SET_TYPE)
    cdef const Field* integer = only_field(d, block, USUAL_INTEGER, CONSTANT_INTEGER)
    if type == NULL or integer == NULL or block.width != 4 or d.building or d.no_shortcuts:
        return 0
    return fixed_bits(type) if integer.kind == VBR and integer.value == 8 else 0


cdef inline int32_t count_constants(Decoder* d, const Block* block, unsigned type_bits, int32_t type) noexcept nogil:
    """Read on until a constant needs the full rules. Takes and gives the type that is set."""
    cdef uint64_t position = d.position, window, after, number
    cdef Value value
    while d.values.count < d.values.capacity and d.total_values + d.values.count < d.limits.values:
        window, value = peek(d.data, position), Value(type, 0, PLAIN)
        if window & 15 == USUAL_SET_TYPE:
            number, after = low_bits(window >> 4, type_bits), position + 4 + type_bits
            if number >= d.listed_types or after > block.end:
                break
            type, position = <int32_t>number, after
            continue
        if type == NONE:
            break
        if window & 15 == USUAL_INTEGER and type == d.integer_types[32] and window & 0x80800 != 0x80800:
            number = window >> 4 & 0x7f | (window >> 5 & 0x3f80 if window & 0x800 else 0)  # one or two chunks
            value, after = Value(type, <uint32_t>unrotate(number), INTEGER), position + (20 if window & 0x800 else 12)
        elif window & 0xffff == UNABBREVIATED | CONSTANT_FLOAT << 4 | 1 << 10:
            after = skip_numbers(d.data, position + 16, block.end, 1)
        elif window & 0xffff == UNABBREVIATED | CONSTANT_UNDEF << 4:
            after = position + 16
        else:
            break
        if after > block.end:
            break
        value_at(d, 0)[d.values.count], position = value, after
        d.values.count += 1
    d.position = position
    return type
