# An instruction as text: its form, which ir/printer/bodies.py gives and explains, filled in with its operands.

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp

from dxilkit._native.base.rows cimport NONE, InstructionRow
from dxilkit._native.bitcode.codes cimport OP_BR, OP_PHI, OP_SWITCH, TYPE_POINTER
from dxilkit._native.printer.exported cimport Exported
from dxilkit._native.printer.text cimport Text, put, put_item, put_name, room

cdef enum:
    FORM_BITS = 10

cdef struct Form:
    const InstructionRow* owner  # the last instruction that it was made for
    const char* start
    const char* end


cdef inline bint names_blocks(const InstructionRow* row) noexcept:
    return row.opcode == OP_BR or row.opcode == OP_SWITCH or row.opcode == OP_PHI


cdef inline Form* form_of(const Exported* t, const InstructionRow* row, Form* forms, dict kept, printer) except NULL:
    """Few forms differ, so Python is asked only when the last instruction with this one's hash had another."""
    cdef const uint64_t* literals = t.words + row.first_literal
    cdef int32_t count = 0 if names_blocks(row) else row.literal_count, i
    cdef uint64_t slot = <uint64_t>row.opcode << 32 | row.operand_count
    for i in range(count):
        slot = slot * 0x9e3779b97f4a7c15ULL + literals[i]
    slot = slot * 0x9e3779b97f4a7c15ULL >> 64 - FORM_BITS
    cdef const InstructionRow* owner = forms[slot].owner
    if (
        owner == NULL or owner.opcode != row.opcode or owner.operand_count != row.operand_count
        or owner.literal_count != row.literal_count or memcmp(t.words + owner.first_literal, literals, 8 * count)
    ):
        form = kept[slot] = printer.form(row.opcode, row.operand_count, tuple([literals[i] for i in range(count)]))
        forms[slot] = Form(row, form, <const char*>form + len(form))
    return forms + slot


cdef inline int32_t pointee(const Exported* t, int32_t row, printer) except -1:
    """A forward reference can claim another type than its value turns out to have, so this is not checked yet."""
    return t.types[row].element if t.types[row].kind == TYPE_POINTER else printer.pointee(row)


cdef inline int put_instruction(
    Text* text, const Exported* t, const InstructionRow* row, const Form* form, list types, list names,
    const int32_t* slots, list labels, printer,
) except -1:
    cdef const int32_t* operand = t.operands + row.first_operand
    cdef const uint64_t* block = t.words + row.first_literal
    cdef const char* at = form.start
    cdef const char* end = form.end
    cdef char* out
    cdef int32_t last = operand[row.operand_count - 1] if row.operand_count else NONE, signature, result
    while True:
        out = room(text, end - at)
        while at < end and at[0] != b"$":
            out[0] = at[0]
            out, at = out + 1, at + 1
        text.size = out - text.start
        if at == end:
            return 0
        if at[1] == b"t" and operand[0] < 0:
            put(text, b"metadata")
        elif at[1] == b"t":
            put_item(text, types, t.values[operand[0]].type)
        elif at[1] == b"v" and operand[0] < 0:
            put(text, printer.metadata.reference(~operand[0]).encode())
        elif at[1] == b"v":
            put_name(text, names, slots, operand[0])
        elif at[1] == b"c":
            signature = pointee(t, t.values[last].type, printer)
            result = t.types[signature].element
            put_item(text, types, signature if t.types[signature].flag or result == NONE else result)
        elif at[1] == b"f":
            put_name(text, names, slots, last)
        elif at[1] == b"b":
            put_item(text, labels, block[0])
        elif at[1] == b"r":
            put_item(text, types, row.type)
        elif at[1] == b"p":
            put_item(text, types, pointee(t, t.values[operand[0]].type, printer))
        elif at[1] == b"a":
            put_item(text, types, t.types[row.type].element)
            if types[t.values[last].type] != "i32" or names[last] != "1":
                put(text, f", {printer.values.typed(last)}".encode())
        else:
            put(text, b"$")
        operand += at[1] == b"v"
        block += at[1] == b"b"
        at += 2
