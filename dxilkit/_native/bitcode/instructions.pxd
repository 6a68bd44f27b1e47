# The rule for each instruction's record: its operands, its opcode and the type of its result.
# Counting and building both use these. shortcuts.pxd only speeds up the commonest forms.

from dxilkit._native.base cimport *
from dxilkit._native.bitcode.codes cimport *
from dxilkit._native.bitcode.layout cimport count_array_bytes
from dxilkit._native.bitcode.operands cimport (
    take_absolute, take_block, take_literal, take_literals, take_metadata, take_signed, take_typed, take_value,
)
from dxilkit._native.bitcode.records cimport next_operand, operands_left
from dxilkit._native.bitcode.results cimport Result, count_operation, emit, emit_unnumbered
from dxilkit._native.bitcode.tables cimport keep_literal, move_operand_last
from dxilkit._native.bitcode.types cimport (
    derived_type, element_of, integer_type, is_struct, member_of, next_type, type_at,
)
from dxilkit._native.bitcode.values cimport count_access, value_at


cdef inline bint has_role(const Decoder* d, uint32_t number, Role role) noexcept nogil:
    return number < d.values.count and value_at(d, number).role == role


cdef inline void read_binary(Decoder* d, Result* result) noexcept nogil:
    """[left, right, operator, flags?]"""
    result.type = take_typed(d)
    take_value(d)
    cdef uint64_t code = next_operand(d)
    result.opcode = binary_opcode(<unsigned>code, type_at(d, result.type).is_float) if code < 16 else 0
    if not result.opcode:
        fail(d, "there is no binary operator {0} for type {1}", code, result.type)
    take_literals(d, 0, 1)


cdef inline void read_cast(Decoder* d, Result* result) noexcept nogil:
    """[value, type, cast]"""
    cdef const Type* source = type_at(d, take_typed(d))
    cdef uint32_t type = next_type(d)
    cdef const Type* target = type_at(d, type)
    cdef uint64_t code = next_operand(d)
    take_literals(d, 0, 0)
    if code > CAST_ADDRESS_SPACE:
        fail(d, "there is no cast {0}", code, 0)
    elif code == CAST_BITCAST and source.row.kind == target.row.kind == TYPE_POINTER and (
        source.row.length != target.row.length
    ):  # LLVM reads a bitcast between address spaces as two casts
        emit_unnumbered(d, result, OP_PTR_TO_INT, integer_type(d, 64))
        result.opcode = OP_INT_TO_PTR
    else:
        result.opcode = OP_FIRST_CAST + <unsigned>code
        if code >= CAST_BITCAST:
            result.role, result.payload = DERIVED, d.last_operand
    result.type = type


cdef inline void read_compare(Decoder* d, Result* result) noexcept nogil:
    """[left, right, predicate, flags?]"""
    cdef Type operand = type_at(d, take_typed(d))[0]
    take_value(d)
    take_literals(d, 1, 2)
    result.opcode, result.type = OP_FCMP if operand.is_float else OP_ICMP, integer_type(d, 1)
    if operand.row.kind == TYPE_VECTOR:
        result.type = derived_type(d, TYPE_VECTOR, result.type, operand.row.length)


cdef inline void read_select(Decoder* d, Result* result) noexcept nogil:
    """[true, false, condition]"""
    result.opcode, result.type = OP_SELECT, take_typed(d)
    take_value(d)
    if d.code == CODE_SELECT:
        take_typed(d)
    else:
        take_value(d)
    move_operand_last(d, 3)
    move_operand_last(d, 3)


cdef inline uint32_t step_into(Decoder* d, uint32_t number, uint64_t index) noexcept nogil:
    cdef const Type* type = type_at(d, number)
    if is_struct(type) and index < <uint64_t>type.row.member_count:
        return member_of(d, type, index)
    if type.row.kind == TYPE_ARRAY or type.row.kind == TYPE_VECTOR:
        return type.row.element
    return fail(d, "an index into type {0} is not a constant that names one of its parts", number, 0)


cdef inline void read_gep(Decoder* d, Result* result) noexcept nogil:
    """[inbounds, pointee, pointer, indices...]; the old forms start at the pointer."""
    cdef int32_t type = NONE
    cdef uint32_t pointer, index_type
    cdef uint64_t lanes = 0, index
    cdef bint is_first = True
    if d.code == CODE_GEP:
        take_literal(d)
        type = next_type(d)
    else:
        keep_literal(d, d.code == CODE_OLD_INBOUNDS_GEP)
    pointer = take_typed(d)
    result.opcode, result.role, result.payload = OP_GEP, DERIVED, d.last_operand
    if type_at(d, pointer).row.kind == TYPE_VECTOR:
        lanes, pointer = type_at(d, pointer).row.length, type_at(d, pointer).row.element
    cdef uint32_t pointee = element_of(d, pointer, TYPE_POINTER)
    type = pointee if type == NONE else type
    while operands_left(d):
        index_type = take_typed(d)
        if type_at(d, index_type).row.kind == TYPE_VECTOR:
            lanes = type_at(d, index_type).row.length
        index = value_at(d, d.last_operand).payload if has_role(d, d.last_operand, INTEGER) else <uint64_t>NONE
        if not is_first:  # the first index steps over whole pointees
            type = step_into(d, type, index)
        is_first = False
    result.type = derived_type(d, TYPE_POINTER, type, type_at(d, pointer).row.length)
    if lanes:
        result.type = derived_type(d, TYPE_VECTOR, result.type, lanes)


cdef inline void read_aggregate_access(Decoder* d, Result* result) noexcept nogil:
    """[aggregate, indices...] or [aggregate, value, indices...]"""
    cdef uint32_t aggregate = take_typed(d)
    if d.code == CODE_INSERT_VALUE:
        take_typed(d)
    cdef uint32_t part = step_into(d, aggregate, take_literal(d))
    while operands_left(d):
        part = step_into(d, part, take_literal(d))
    if d.code == CODE_INSERT_VALUE:
        result.opcode, result.type = OP_INSERT_VALUE, aggregate
    else:
        result.opcode, result.type = OP_EXTRACT_VALUE, part


cdef inline void read_vector_access(Decoder* d, Result* result) noexcept nogil:
    """[vector, index], [vector, element, index] or [left, right, mask]"""
    cdef uint32_t vector = take_typed(d)
    cdef uint32_t element = element_of(d, vector, TYPE_VECTOR)
    if d.code != CODE_EXTRACT_ELEMENT:
        take_value(d)
    cdef uint32_t last = take_typed(d)
    if d.code == CODE_EXTRACT_ELEMENT:
        result.opcode, result.type = OP_EXTRACT_ELEMENT, element
    elif d.code == CODE_INSERT_ELEMENT:
        result.opcode, result.type = OP_INSERT_ELEMENT, vector
    else:
        element_of(d, last, TYPE_VECTOR)
        result.opcode, result.type = OP_SHUFFLE, derived_type(d, TYPE_VECTOR, element, type_at(d, last).row.length)


cdef inline void read_phi(Decoder* d, Result* result) noexcept nogil:
    """[type, (value, block)...]"""
    result.opcode, result.type = OP_PHI, next_type(d)
    while operands_left(d):
        take_signed(d)
        take_block(d)


cdef inline void read_call(Decoder* d, Result* result) noexcept nogil:
    """[attributes, convention and flags, function type?, callee, arguments...]"""
    cdef size_t first_operand = d.tables.operands.count
    cdef int32_t number = NONE, i
    cdef uint32_t first_argument = <uint32_t>NONE
    take_literal(d)
    if take_literal(d) & CALL_EXPLICIT_TYPE:
        number = next_type(d)
    cdef uint32_t pointee = element_of(d, take_typed(d), TYPE_POINTER)
    cdef uint32_t callee = d.last_operand
    number = pointee if number == NONE else number
    cdef const Type* type = type_at(d, number)
    if type.row.kind != TYPE_FUNCTION:
        fail(d, "a call has type {0}, which is no function type", number, 0)
        return
    if operands_left(d) < <size_t>type.row.member_count or (
        operands_left(d) > <size_t>type.row.member_count and not type.row.flag
    ):
        fail(d, "a call has {0} arguments for {1} parameters", operands_left(d), type.row.member_count)
        return
    for i in range(type.row.member_count):
        if type_at(d, member_of(d, type, i)).row.kind == TYPE_METADATA:
            take_metadata(d)
        elif i == 0:
            first_argument = take_value(d)
        else:
            take_value(d)
    while operands_left(d):
        take_typed(d)
    move_operand_last(d, d.tables.operands.count - first_operand)
    result.opcode = OP_CALL
    result.type = NONE if type_at(d, type.row.element).row.kind == TYPE_VOID else type.row.element
    if has_role(d, callee, OPERATION) and has_role(d, first_argument, INTEGER):
        result.operation = value_at(d, first_argument).payload
        count_operation(d, value_at(d, first_argument).payload)


cdef inline void read_alloca(Decoder* d, Result* result) noexcept nogil:
    """[type or a pointer to it, the count's type, count, alignment and flags]"""
    cdef uint32_t content = next_type(d)
    next_type(d)
    take_absolute(d)
    if not take_literal(d) & ALLOCA_EXPLICIT_TYPE:
        content = element_of(d, content, TYPE_POINTER)
    take_literals(d, 0, 0)
    result.opcode, result.type = OP_ALLOCA, derived_type(d, TYPE_POINTER, content, 0)
    if type_at(d, content).row.kind == TYPE_ARRAY:
        count_array_bytes(d, ARRAY_LOCAL_BYTES, content)
        result.role, result.payload = IN_ARRAY, ARRAY_LOCAL_LDST


cdef inline void read_load(Decoder* d, Result* result) noexcept nogil:
    """[pointer, type?, alignment, volatile], and if atomic [ordering, scope]"""
    cdef size_t literals = 2 if d.code == CODE_LOAD else 4
    result.opcode, result.type = OP_LOAD, element_of(d, take_typed(d), TYPE_POINTER)
    count_access(d, d.last_operand)
    if operands_left(d) > literals:
        result.type = next_type(d)
    take_literals(d, literals, literals)


cdef inline void read_store(Decoder* d, Result* result) noexcept nogil:
    """[pointer, value, alignment, volatile], and if atomic [ordering, scope]"""
    cdef size_t literals = 2 if d.code == CODE_STORE or d.code == CODE_OLD_STORE else 4
    element_of(d, take_typed(d), TYPE_POINTER)
    count_access(d, d.last_operand)
    if d.code == CODE_STORE or d.code == CODE_ATOMIC_STORE:
        take_typed(d)
    else:
        take_value(d)
    move_operand_last(d, 2)
    take_literals(d, literals, literals)
    result.opcode = OP_STORE


cdef inline void read_atomic_rmw(Decoder* d, Result* result) noexcept nogil:
    """[pointer, value, operation, volatile, ordering, scope]"""
    result.opcode, result.type = OP_ATOMIC_RMW, element_of(d, take_typed(d), TYPE_POINTER)
    take_value(d)
    take_literals(d, 4, 4)


cdef inline void read_cmpxchg(Decoder* d, Result* result) noexcept nogil:
    """[pointer, expected, new, volatile, ordering, scope, failure ordering?, weak?]"""
    cdef uint32_t type = element_of(d, take_typed(d), TYPE_POINTER)
    if d.code == CODE_CMPXCHG:
        type = take_typed(d)
    else:
        take_value(d)
    take_value(d)
    take_literals(d, 3, 5)
    cdef uint32_t pair = derived_type(d, TYPE_STRUCT, type, integer_type(d, 1))
    if d.operands.count >= 8:
        result.opcode, result.type = OP_CMPXCHG, pair
    else:  # the short form, which Mesa writes, gives the old value alone: LLVM reads it as two instructions
        emit_unnumbered(d, result, OP_CMPXCHG, pair)
        keep_literal(d, 0)
        result.opcode, result.type = OP_EXTRACT_VALUE, type


cdef inline void read_terminator(Decoder* d, Result* result) noexcept nogil:
    if d.code == CODE_RET:  # [value?]
        result.opcode = OP_RET
        if operands_left(d):
            take_typed(d)
    elif d.code == CODE_BR:  # [block] or [block, block if false, condition]
        result.opcode = OP_BR
        take_block(d)
        if operands_left(d):
            take_block(d)
            take_value(d)
            d.counters[<int>BRANCHES] += 1
    elif d.code == CODE_SWITCH:  # [type, condition, default block, (constant, block)...]
        result.opcode = OP_SWITCH
        next_type(d)
        take_value(d)
        take_block(d)
        while operands_left(d):
            take_absolute(d)
            take_block(d)
    else:
        result.opcode = OP_UNREACHABLE
    take_literals(d, 0, 0)


cdef inline void read_instruction(Decoder* d, Result* result) noexcept nogil:
    cdef uint64_t code = d.code
    if code == CODE_BINARY:
        read_binary(d, result)
    elif code == CODE_CALL:
        read_call(d, result)
    elif code in (CODE_EXTRACT_VALUE, CODE_INSERT_VALUE):
        read_aggregate_access(d, result)
    elif code == CODE_CAST:
        read_cast(d, result)
    elif code in (CODE_COMPARE, CODE_OLD_COMPARE):
        read_compare(d, result)
    elif code in (CODE_SELECT, CODE_OLD_SELECT):
        read_select(d, result)
    elif code == CODE_PHI:
        read_phi(d, result)
    elif code in (CODE_RET, CODE_BR, CODE_SWITCH, CODE_UNREACHABLE):
        read_terminator(d, result)
    elif code in (CODE_GEP, CODE_OLD_GEP, CODE_OLD_INBOUNDS_GEP):
        read_gep(d, result)
    elif code in (CODE_LOAD, CODE_ATOMIC_LOAD):
        read_load(d, result)
    elif code in (CODE_STORE, CODE_OLD_STORE, CODE_ATOMIC_STORE, CODE_OLD_ATOMIC_STORE):
        read_store(d, result)
    elif code in (CODE_EXTRACT_ELEMENT, CODE_INSERT_ELEMENT, CODE_SHUFFLE):
        read_vector_access(d, result)
    elif code == CODE_ALLOCA:
        read_alloca(d, result)
    elif code == CODE_ATOMIC_RMW:
        read_atomic_rmw(d, result)
    elif code in (CODE_CMPXCHG, CODE_OLD_CMPXCHG):
        read_cmpxchg(d, result)
    elif code == CODE_FENCE:  # [ordering, scope]
        result.opcode = OP_FENCE
        take_literals(d, 2, 2)
    elif code == CODE_VA_ARG:  # [the list's type, list, type]
        next_type(d)
        take_value(d)
        result.opcode, result.type = OP_VA_ARG, next_type(d)
    else:
        fail(d, "instruction code {0} is not part of DXIL", code, 0)
    if not failed(d):
        emit(d, result)
