# The values that a module has many of, and that need no views: results, arguments, plain constants and declarations.

from libc.stdint cimport int32_t, int64_t, uint64_t

from dxilkit._native.base.rows cimport ARGUMENT, CONSTANT, FUNCTION, NONE, BodyRow, InstructionRow, RecordRow, ValueRow
from dxilkit._native.bitcode.codes cimport CONSTANT_UNDEF
from dxilkit._native.printer.exported cimport Exported, exported, rows_of
from dxilkit._native.printer.metadata cimport text_of


cdef inline int name_local(const Exported* t, int32_t row, int32_t* slots, int32_t slot, object texts) except -1:
    """A value with no name takes this slot. Gives the next free one."""
    if t.values[row].name != NONE and (name := texts.symbol(t.values[row].name)):
        texts.names[row] = name
        return slot
    slots[row] = slot
    return slot + 1


cdef inline list name_locals(object module, int body, dict block_symbols, object texts):
    cdef Exported t = exported(module)
    cdef const BodyRow* spans = t.bodies + body
    cdef int32_t* slots = <int32_t*>rows_of(texts.slots)
    cdef int32_t slot = 0, i
    cdef list labels = []
    for i in range(spans.first_value, spans.first_value + spans.value_count):
        if t.values[i].kind == ARGUMENT:
            slot = name_local(&t, i, slots, slot, texts)
    for i in range(spans.first_instruction, spans.first_instruction + spans.instruction_count):
        if i == spans.first_instruction or t.instructions[i].block != t.instructions[i - 1].block:
            name = len(labels) in block_symbols and texts.symbol(block_symbols[len(labels)])
            labels.append(name or f"%{slot}")
            slot += not name
        if t.instructions[i].value != NONE:
            slot = name_local(&t, t.instructions[i].value, slots, slot, texts)
    return labels


cdef inline list name_plain_constants(object module, list names, list types, object spell_number):
    cdef Exported t = exported(module)
    cdef const ValueRow* value
    cdef int32_t row
    cdef list others = []
    for row in range(len(module.tables.values)):
        value = t.values + row
        if value.kind != CONSTANT:
            continue
        if value.is_integer or (value.bits and types[value.type] in ("half", "float", "double")):
            names[row] = spell_number(value.bits, types[value.type])
        elif t.records[value.source].code == CONSTANT_UNDEF:
            names[row] = "undef"
        else:
            others.append(row)
    return others


cdef inline list list_functions(object module):
    """A function's record is [type, convention, is a declaration, linkage, attributes, ...]."""
    cdef Exported t = exported(module)
    cdef bytearray storage = bytearray(b"\xff") * (8 * t.module_values)
    cdef int64_t* operations = <int64_t*><char*>storage
    cdef const InstructionRow* call
    cdef const RecordRow* record
    cdef const uint64_t* words
    cdef int32_t row, i
    cdef list functions = []
    cdef bint is_plain
    for i in range(<int32_t>len(module.tables.instructions)):
        call = t.instructions + i
        if call.operation != NONE:
            operations[t.operands[call.first_operand + call.operand_count - 1]] = call.operation
    for row in range(<int32_t>t.module_values):
        if t.values[row].kind == FUNCTION:
            record = t.records + t.values[row].source
            words = t.words + record.start
            is_plain = words[2] != 0 and not any([words[i] for i in range(1, record.count) if i != 2 and i != 4])
            signature, attributes = t.types[t.values[row].type].element, words[4] if record.count > 4 else 0
            name = None
            if t.values[row].name != NONE:  # [value, characters...]
                record = t.records + t.values[row].name
                name = text_of(t.words + record.start + 1, record.count - 1) or None
            functions.append((row, name, signature, attributes, is_plain, operations[row]))
    return functions
