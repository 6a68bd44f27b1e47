# The record of each instruction of a draft (rewrite/writer/draft.py). It holds the GIL, and reads the draft's objects.

from libc.stdint cimport int64_t, uint32_t

from dxilkit._native.bitcode.codes cimport *

cdef enum:
    UNABBREVIATED_ID = 3
    PLAIN_MEMORY_LITERALS = 2  # an atomic load or store has an ordering and a scope too


cdef inline tuple instruction_records(list instructions, dict numbers, int64_t now, no_type, dict forms, locate):
    """`now` is the number of the next result. `locate` gives the code and fields for a place in the source."""
    cdef list out = [], starts = []
    last_location = None
    for instruction in instructions:
        start_record(out, starts)
        end_record(out, starts, put_fields(out, instruction, numbers, now, forms[instruction.opcode]))
        now += instruction.type is not no_type
        location = instruction.location
        if location is not None:
            code, fields = (CODE_SAME_LOCATION, []) if location == last_location else locate(location)
            start_record(out, starts)
            out.extend(fields)
            end_record(out, starts, code)
            last_location = location
    return out, starts


cdef inline int start_record(list out, list starts) except -1:
    starts.append(len(out))
    out.extend((UNABBREVIATED_ID, 0, 0))


cdef inline int end_record(list out, list starts, unsigned code) except -1:
    cdef Py_ssize_t start = starts[len(starts) - 1]
    out[start + 1], out[start + 2] = code, len(out) - start - 3


cdef inline int put_fields(list out, instruction, dict numbers, int64_t now, tuple form) except -1:
    """Append an instruction's fields, and give its record's code."""
    cdef int code
    cdef int64_t distance, typed
    cdef Py_ssize_t position = 0, fixed
    code, typed, constants = form
    operands, literals = instruction.operands, instruction.literals
    if code == CODE_CALL:  # [attributes, convention, signature, callee, arguments...]
        *arguments, callee = operands
        attributes, convention = literals
        signature = pointee(callee.type)
        fixed = len(signature.members)
        out.extend((attributes, convention | CALL_EXPLICIT_TYPE, numbers[signature]))
        put_operand(out, callee, numbers, now, True)
        for value in arguments:
            put_operand(out, value, numbers, now, position >= fixed)
            position += 1
        return code
    if code == CODE_PHI:  # [type, (signed distance, block)...]
        out.append(numbers[instruction.type])
        for value, block in zip(operands, instruction.targets):
            distance = now - <int64_t>numbers[value]
            out.extend((distance << 1 if distance >= 0 else -distance << 1 | 1, numbers[block]))
        return code
    if code == CODE_SWITCH:  # [type, condition, default block, (case, block)...]
        condition, *cases = operands
        default, *blocks = instruction.targets
        out.append(numbers[condition.type])
        put_operand(out, condition, numbers, now, False)
        out.append(numbers[default])
        for value, block in zip(cases, blocks):
            out.extend((numbers[value], numbers[block]))
        return code
    if code == CODE_ALLOCA:  # [type, count's type, count, alignment and flags]
        (count,), (flags,) = operands, literals
        out.extend((numbers[instruction.type.element], numbers[count.type], numbers[count]))
        out.append(flags | ALLOCA_EXPLICIT_TYPE)
        return code
    if code == CODE_GEP:  # [in bounds, type, pointer, indices...]
        pointer, *_ = operands
        out.extend((*literals, numbers[pointee(pointer.type)]))
        for value in operands:
            put_operand(out, value, numbers, now, True)
        return code
    if code == CODE_BR:  # [blocks..., condition?]
        out.extend([numbers[block] for block in instruction.targets])
    elif code == CODE_VA_ARG:  # [type, cursor, result's type]
        out.extend([numbers[value.type] for value in operands])
    elif code == CODE_SELECT:  # [if true, if false, condition]
        operands = operands[1:] + operands[:1]
    elif code == CODE_STORE:  # [pointer, value, literals...]
        operands = operands[::-1]
    for value in operands:
        put_operand(out, value, numbers, now, typed & 1)
        typed >>= 1
    if code in (CODE_CAST, CODE_LOAD, CODE_VA_ARG):
        out.append(numbers[instruction.type])
    out.extend(constants)
    out.extend(literals)
    if code in (CODE_LOAD, CODE_STORE) and len(literals) > PLAIN_MEMORY_LITERALS:
        return CODE_ATOMIC_LOAD if code == CODE_LOAD else CODE_ATOMIC_STORE
    return code


cdef inline int put_operand(list out, value, dict numbers, int64_t now, bint is_typed) except -1:
    """An operand's distance back from the next result. A typed one that comes later is followed by its type."""
    cdef int64_t distance = now - <int64_t>numbers[value]
    out.append(<uint32_t>distance)
    if is_typed and distance <= 0:
        out.append(numbers[value.type])


cdef inline object pointee(pointer):
    if pointer.code == TYPE_VECTOR:
        pointer = pointer.element or pointer
    return pointer.element or pointer
