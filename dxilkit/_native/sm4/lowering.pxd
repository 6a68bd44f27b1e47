# Turns tokens into the module's rows, so that the passes serve shader models 4 and 5 too.
#
# Only what a pass looks at gets a row: operations on resources and signatures, control flow, and the integer
# arithmetic behind indices and loop counters. data/sm4_ops.tsv says what each opcode becomes, and what it reads.

from dxilkit._native.bitcode.bits cimport word_at
from dxilkit._native.passes.analysis cimport *
from dxilkit._native.passes.constants cimport add_constant
from dxilkit._native.sm4.flow cimport *
from dxilkit._native.sm4.rows cimport *
from dxilkit._native.sm4.signatures cimport note_index_range, pass_control_points, reach_signature, read_system_value
from dxilkit._native.sm4.tokens cimport *

cdef enum:
    CREATE_HANDLE = 57
    LOAD_ROW = 59
    NOT_EQUAL = 33
    MOST_TEMPS = 4096
    IS_SATURATED = 1 << 13
    TESTS_NONZERO = 1 << 18

cdef struct Statement:  # an instruction
    uint32_t token
    const Meaning* meaning
    Operand operands[8]
    uint32_t count, results  # of its operands
    uint32_t lanes  # those that it writes


cdef inline uint32_t component_in(const Operand* operand, uint32_t lane) noexcept nogil:
    """Four components are selected by a mask, by a swizzle, or as one for every lane."""
    cdef uint32_t selection = operand.token >> 2 & 3
    if operand.token & 3 != 2:
        return 0
    return operand.token >> (4 + 2 * lane) & 3 if selection == 1 else operand.token >> 4 & 3 if selection else lane


cdef inline uint32_t components_in(const Operand* operand, uint32_t lanes) noexcept nogil:
    cdef uint32_t mask = 0, lane
    for lane in range(4):
        mask |= (lanes >> lane & 1) << component_in(operand, lane)
    return mask


cdef inline uint32_t written_by(const Operand* result) noexcept nogil:
    return 0 if result.kind == REG_NULL else result.token >> 4 & 15 if result.token & 3 == 2 else 1


cdef inline int32_t value_in(Builder* b, const Operand* operand, uint32_t lane, int32_t type) noexcept nogil:
    """What one lane of an operand is, if that is known and of this type."""
    cdef int32_t value = NONE
    if not b.follows_values or operand.modifiers >> 6 & 3:
        return NONE
    if operand.kind == REG_IMMEDIATE32:
        lane *= operand.token & 3 == 2
        value = number(b, word_at(b.a.decoder.data + 4 * <size_t>(operand.first_number + lane)))
    elif operand.kind == REG_TEMP and operand.dimensions:
        value = held_value(b, 4 * <uint64_t>operand.indices[0] + component_in(operand, lane))
    return value if value != NONE and value_of(b.a, value).type == type else NONE


cdef inline int32_t index_of(Builder* b, const Operand* operand, unsigned dimension) noexcept nogil:
    cdef Operand added
    if not b.follows_values:
        return NONE
    if not operand.added[dimension]:
        return number(b, operand.indices[dimension])
    read_added(&b.a.decoder, operand, dimension, &added)
    return add_binary(b, OP_ADD, value_in(b, &added, 0, WORD), number(b, operand.indices[dimension]))


cdef inline int32_t class_in(const Operand* operand) noexcept nogil:
    if operand.kind == REG_RESOURCE or operand.kind == REG_UAV:
        return SRV if operand.kind == REG_RESOURCE else UAV
    return CBUFFER if operand.kind == REG_CBUFFER else SAMPLER if operand.kind == REG_SAMPLER else NONE


cdef inline int32_t handle_in(Builder* b, const Operand* operand) noexcept nogil:
    """A declared resource has one handle. The registers of a class instance are chosen at run time."""
    cdef int32_t class_ = class_in(operand)
    cdef Arguments arguments
    if class_ == NONE or not operand.dimensions:
        return NONE
    cdef Matches declared = look_up(&b.a.declared, <uint64_t>class_ << 32 | operand.indices[0])
    cdef bint is_non_uniform = operand.modifiers >> 17 & 1, is_known = declared.count and not operand.added[0]
    cdef int32_t* handle = <int32_t*>b.a.made_handles.items + (declared.pairs[0].value if is_known else 0)
    if is_known and handle[0] and not is_non_uniform:
        return handle[0]
    clear_arguments(arguments)
    arguments[1], arguments[4] = number(b, class_), number(b, is_non_uniform)
    if is_known:
        arguments[2] = number(b, <uint32_t>resource_of(b.a, declared.pairs[0].value).id)
    elif not operand.added[0]:
        arguments[2] = number(b, operand.indices[0])
    cdef int32_t made = add_call(b, CREATE_HANDLE, ROW, arguments, 4)
    if is_known:
        handle[0] = made
    return made


cdef inline void note_constants(Builder* b, uint64_t first, uint64_t count, int32_t type) noexcept nogil:
    """A WORD may be either an integer or a float: only some opcodes say."""
    cdef const uint8_t* words = b.a.decoder.data + 4 * first
    cdef uint64_t i
    for i in range(count >> (type == DOUBLE_WORD) if b.a.wanted.constants else 0):
        if type == DOUBLE_WORD:
            add_constant(b.a, word_at(words + 8 * i) | <uint64_t>word_at(words + 8 * i + 4) << 32, 64, True)
        else:
            add_constant(b.a, word_at(words + 4 * i), 32, True)
        if type == WORD:
            add_constant(b.a, word_at(words + 4 * i), 32, False)


cdef inline void read_row(Builder* b, const Operand* operand, uint32_t mask) noexcept nogil:
    """Add a load of a constant buffer's row. Unless the bytes matter, a buffer's first read stands for all."""
    cdef Arguments arguments
    cdef size_t before = b.a.decoder.tables.instructions.count
    cdef int32_t handle = handle_in(b, operand)
    if b.follows_values or b.a.decoder.tables.instructions.count > before:
        clear_arguments(arguments)
        arguments[1], arguments[2] = handle, index_of(b, operand, operand.dimensions - 1)
        extract_members(b, add_call(b, LOAD_ROW, ROW, arguments, 2), mask if b.follows_values else 0)


cdef inline void reach_operand(Builder* b, const Statement* s, const Operand* operand, uint32_t mask) noexcept nogil:
    """All that reading or writing these components of an operand does by itself."""
    cdef unsigned kind = operand.kind, dimension
    cdef int32_t type
    cdef Operand added
    if precision_of(operand):
        b.types |= 1 << (SHORT_WORD if precision_of(operand) >= 4 else HALF_WORD)
    for dimension in range(operand.dimensions if operand.token >> 22 else 0):
        if operand.added[dimension] and not failed(&b.a.decoder):
            read_added(&b.a.decoder, operand, dimension, &added)
            reach_operand(b, s, &added, components_in(&added, 1))
    if kind == REG_TEMP:
        return
    if kind == REG_IMMEDIATE32:
        type = FLOAT_WORD if s.meaning.has_floats else WORD
        note_constants(b, operand.first_number, 4 if operand.token & 3 == 2 else 1, type)
    elif kind == REG_IMMEDIATE64:
        note_constants(b, operand.first_number, 4 if operand.token & 3 == 2 else 2, DOUBLE_WORD)
    elif kind == REG_CBUFFER and operand.dimensions:
        read_row(b, operand, mask)
    elif kind > REG_IMMEDIATE_BUFFER or kind < REG_SAMPLER:
        read_system_value(b, kind, mask)
        reach_signature(b, operand, mask, s.meaning.evaluates and operand == s.operands + 1, s.token >> 19 & mask)


cdef inline void lower_operation(Builder* b, const Statement* s) noexcept nogil:
    """Each operand goes where the DXIL operation takes it."""
    cdef const Operation* operation = &b.a.rules.operations[s.meaning.operation]
    cdef Arguments arguments
    cdef int32_t offset = NONE, footprint = operation.footprint
    cdef uint32_t members = 0, i
    cdef const Operand* operand
    clear_arguments(arguments)
    for i in range(s.count):
        operand = s.operands + i
        if operand.kind == REG_SAMPLER and operation.sampler:
            arguments[2] = handle_in(b, operand)
        elif operand.kind == REG_RESOURCE or operand.kind == REG_UAV:
            arguments[1] = handle_in(b, operand)
            members = written_by(operand) if i == 0 else components_in(operand, s.lanes)
        elif operand.kind == REG_STREAM and operand.dimensions:
            arguments[1] = number(b, operand.indices[0])
        elif s.meaning.roles[i] == OFFSET or s.meaning.roles[i] == ADDRESS:
            offset = value_in(b, operand, s.meaning.roles[i] == ADDRESS, WORD)
    if not b.follows_values or footprint == ANY_BYTES:
        add_call(b, s.meaning.operation, NONE, arguments, 1 + (operation.sampler != 0))
        return
    arguments[2] = arguments[3] = arguments[4] = arguments[6] = unless_unknown(b, offset, WORD)  # see `find_ranges`
    arguments[8] = number(b, members)
    extract_members(b, add_call(b, s.meaning.operation, LOADED, arguments, 8), members * (footprint == LOADS_FIELDS))


cdef inline int32_t computed(Builder* b, const Statement* s, uint32_t lane) noexcept nogil:
    """One lane of the last result, where something is known of it."""
    cdef const Meaning* meaning = s.meaning
    cdef Arguments inputs
    cdef int32_t count = min(s.count - s.results, <uint32_t>3), i
    clear_arguments(inputs)
    for i in range(count):
        inputs[1 + i] = value_in(b, s.operands + s.results + i, lane, WORD)
    if meaning.opcode == OP_BITCAST or (inputs[1] == inputs[2] == inputs[3] == NONE):
        return inputs[1]
    if meaning.opcode == OP_ICMP:
        return add_comparison(b, meaning.predicate, inputs[1], inputs[2])
    if meaning.opcode == OP_SELECT or meaning.opcode == OP_CALL:
        inputs[1] = unless_unknown(b, NONE, BIT) if meaning.opcode == OP_SELECT else inputs[1]
        for i in range(count):
            inputs[1 + i] = unless_unknown(b, inputs[1 + i], WORD)
        if meaning.opcode == OP_CALL:
            return add_call(b, meaning.operation, WORD, inputs, 2)
        return result_of(add_instruction(b, OP_SELECT, WORD, inputs + 1, 3))
    cdef int32_t value = add_binary(b, meaning.opcode, inputs[1], inputs[2])
    return add_binary(b, OP_ADD, value, inputs[3]) if count == 3 else value


cdef inline void write_results(Builder* b, const Statement* s) noexcept nogil:
    """Every lane is computed before any is written."""
    cdef const Operand* result = s.operands + s.results - 1
    cdef bint is_computed = s.meaning.opcode and not s.token & IS_SATURATED and not precision_of(result)
    cdef int32_t values[4]
    cdef int32_t value
    cdef uint32_t lane, i
    for lane in range(4):
        values[lane] = computed(b, s, lane) if is_computed and written_by(result) >> lane & 1 else NONE
    for i in range(s.results):
        for lane in range(4 if s.operands[i].kind == REG_TEMP and s.operands[i].dimensions else 0):
            if written_by(s.operands + i) >> lane & 1:
                value = values[lane] if i == s.results - 1 else NONE
                hold_value(b, 4 * <uint64_t>s.operands[i].indices[0] + lane, value)


cdef inline void leave(Builder* b, const Statement* s, int32_t* targets) noexcept nogil:
    """Jump if the instruction's test holds, or always if it has none. `if` jumps when it does not."""
    cdef int32_t condition
    if not s.count:
        jump(b, targets)
        return
    condition = value_in(b, s.operands, 0, BIT)
    if condition == NONE and value_in(b, s.operands, 0, WORD) != NONE:
        condition = add_comparison(b, NOT_EQUAL, value_in(b, s.operands, 0, WORD), number(b, 0))
    jump_if(b, condition, (s.token & TESTS_NONZERO != 0) != (s.token % SM4_OPCODES == OP_IF), targets)


cdef inline void lower_flow(Builder* b, const Statement* s) noexcept nogil:
    cdef unsigned opcode = s.token % SM4_OPCODES
    cdef Frame* frame = innermost(b)
    if opcode == OP_IF and open_frame(b, CONDITION):
        leave(b, s, &innermost(b).otherwise)
    elif opcode == OP_SWITCH_ON and open_frame(b, SWITCH):
        jump(b, &innermost(b).otherwise)
    elif opcode == OP_ELSE and is_inside(b, CONDITION):
        begin_else(b)
    elif opcode in (OP_END_IF, OP_END_SWITCH) and is_inside(b, CONDITION if opcode == OP_END_IF else SWITCH):
        jump_to(b, b.block + 1)
        close_frame(b)
    elif opcode == OP_LOOP:
        begin_loop(b)
    elif opcode == OP_END_LOOP and is_inside(b, LOOP):
        end_loop(b)
    elif opcode in (OP_CASE, OP_DEFAULT) and is_inside(b, SWITCH):
        begin_case(b)
    elif (opcode == OP_LABEL or OP_CONTROL_POINT_PHASE <= opcode <= OP_JOIN_PHASE) and is_inside(b, WHOLE_PROGRAM):
        b.writes_patch = b.writes_patch if opcode == OP_LABEL else opcode != OP_CONTROL_POINT_PHASE
        begin_case(b)
    elif opcode in (OP_BREAK, OP_BREAK_IF) and (frame.breakable != NONE or is_inside(b, LOOP)):
        leave(b, s, &frame_at(b, frame.breakable).exits)
    elif opcode in (OP_CONTINUE, OP_CONTINUE_IF) and (frame.loop != NONE or is_inside(b, LOOP)):
        leave(b, s, &frame_at(b, frame.loop).continues)
    elif opcode in (OP_RETURN, OP_RETURN_IF):
        leave(b, s, &frame_at(b, 0).exits)
    elif opcode in (OP_CALL_LABEL, OP_CALL_IF, OP_INTERFACE_CALL):
        b.called = <uint32_t>b.a.decoder.position


cdef inline void lower_declaration(Builder* b, uint32_t token, uint64_t end) noexcept nogil:
    cdef Decoder* d = &b.a.decoder
    cdef Operand operand
    cdef uint64_t count
    if token == OP_CUSTOM_DATA | IMMEDIATE_CONSTANTS << 11:
        note_constants(b, d.position + 2, end - d.position - 2, WORD)
    elif token % SM4_OPCODES == OP_DCL_INDEX_RANGE:
        take_extended(d, end)
        read_operand(d, end, &operand)
        note_index_range(b, &operand, take_token(d, end))
    elif token % SM4_OPCODES == OP_DCL_TEMPS and b.follows_values:
        take_extended(d, end)
        count = min(take_token(d, end), <uint32_t>MOST_TEMPS)
        zeroed(d, &b.a.slots, 4 * count if spend(b.a, count // 8) else 0, sizeof(Slot))


cdef inline void lower_instruction(Builder* b, uint32_t token, uint64_t end) noexcept nogil:
    cdef Decoder* d = &b.a.decoder
    cdef Statement s
    cdef uint32_t i, role
    cdef size_t rows = d.tables.instructions.count
    s.meaning = &b.a.rules.meanings[0] + token % SM4_OPCODES
    s.token, s.count, s.results, s.lanes = token, 0, 0, 0
    take_extended(d, end)
    skip_tokens(d, token % SM4_OPCODES == OP_INTERFACE_CALL, end)
    while s.count < s.meaning.count and d.position < end:
        read_operand(d, end, s.operands + s.count)
        if s.meaning.roles[s.count] == RESULT:
            s.lanes |= 0 if s.results and s.meaning.operation else written_by(s.operands + s.count)  # not a status's
            s.results += 1
        s.count += 1
    if failed(d):
        return
    for i in range(s.count):
        role = s.meaning.roles[i]
        if s.operands[i].kind == REG_TEMP and not s.operands[i].modifiers:
            continue
        if role == RESULT:
            reach_operand(b, &s, s.operands + i, written_by(s.operands + i))
        else:
            role = s.lanes if role == EACH_LANE else 15 if role > EACH_LANE else role
            reach_operand(b, &s, s.operands + i, components_in(s.operands + i, role))
    b.types |= s.meaning.has_doubles << DOUBLE_WORD
    if s.meaning.operation and not s.meaning.opcode:
        lower_operation(b, &s)
    if not s.results:
        lower_flow(b, &s)
    elif b.follows_values:
        write_results(b, &s)
        if b.a.wanted.cost and d.tables.instructions.count == rows:  # work before a loop's test counts as a trip
            add_binary(b, OP_ADD, NONE, NONE)


cdef inline void lower_program(Analysis* a) noexcept nogil:
    """Fill the module's rows, once the tokens have been counted and the resources and signatures read."""
    cdef Decoder* d = &a.decoder
    cdef Builder b
    cdef uint64_t total = word_at(d.data + 4), end
    cdef uint32_t token
    memset(&b, 0, sizeof(Builder))
    a.most_steps += total
    b.a, b.follows_values = a, a.wanted.ranges or a.wanted.cost
    d.position, a.frames.count, a.slots.count = 2, 0, 0
    begin_rows(&b)
    if zeroed(d, &a.made_handles, a.resources.count, sizeof(int32_t)) == NULL or not open_frame(&b, WHOLE_PROGRAM):
        return
    jump_if(&b, NONE, False, &innermost(&b).otherwise)
    while d.position < total and not failed(d):
        token, end = word_at(d.data + 4 * d.position), instruction_end(d, total)
        if token % SM4_OPCODES > OP_LAST_KNOWN:
            fail(d, "opcode {0} is unknown, so there is no telling what the code uses", token % SM4_OPCODES, 0)
        elif is_long(token) or is_declaration(token % SM4_OPCODES):
            lower_declaration(&b, token, end)
        else:
            lower_instruction(&b, token, end)
        d.position = end
    if failed(d) or not is_inside(&b, WHOLE_PROGRAM):
        return
    jump_to(&b, b.block + 1)
    close_frame(&b)
    if a.module.stage == HULL and a.wanted.signatures and not b.writes_outputs:
        pass_control_points(&b)
    end_rows(&b)
