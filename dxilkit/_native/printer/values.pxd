# The names of the values that a module has thousands of: results, arguments and plain constants.

from libc.stdint cimport int32_t

from dxilkit._native.base.rows cimport ARGUMENT, CONSTANT, NONE, BodyRow, ValueRow
from dxilkit._native.bitcode.codes cimport CONSTANT_UNDEF
from dxilkit._native.printer.exported cimport Exported, exported, rows_of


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
