# A function's body as text: each block's heading and instructions.

from cpython.list cimport PyList_GetItem
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t
from libc.string cimport memset

from dxilkit._native.base.rows cimport NONE, InstructionRow
from dxilkit._native.bitcode.codes cimport OP_BR, OP_SWITCH
from dxilkit._native.printer.exported cimport Exported, exported, rows_of
from dxilkit._native.printer.instructions cimport FORM_BITS, Form, form_of, put_instruction
from dxilkit._native.printer.text cimport Text, put, put_bytes, put_item, put_name, room


cdef inline bint has_item(list items, int32_t row) except -1:
    return PyList_GetItem(items, row) != <PyObject*>None


cdef inline int put_heading(Text* text, int32_t block, list labels, list sources, list shuffle) except -1:
    """LLVM lists a block's uses from the newest, and then applies the order that the writer may have stored."""
    cdef bytes label = labels[block].encode()[1:]
    cdef bytes heading = b"\n" + label + b":" if not label.isdigit() else b"\n; <label>:" + label if sources else b""
    if block == 0:
        return put(text, heading)
    put(text, b"\n" + heading.ljust(50 if heading else 49))
    sources.reverse()
    if shuffle and len(shuffle) == len(sources):
        sources = [sources[place] for place in sorted(range(len(sources)), key=shuffle.__getitem__)]
    separator = b" ; preds = "
    for source in sources:
        put(text, separator)
        put_item(text, labels, source)
        separator = b", "
    return 0 if sources else put(text, b" ; No predecessors!")


cdef inline str body_text(object printer, int body, dict shuffles):
    loaded, values, budget, storage = printer.loaded, printer.values, printer.loaded.budget, bytearray()
    cdef Exported t = exported(loaded.module)
    cdef int32_t first = t.bodies[body].first_instruction, end = first + t.bodies[body].instruction_count, i, edge
    cdef const int32_t* slots = <int32_t*>rows_of(values.slots)
    cdef list types = values.types, names = values.names, labels = values.labels[body], sources = [[] for _ in labels]
    cdef list attachments = loaded.attachments, comments = loaded.comments, by_operation = loaded.operation_comments
    cdef dict dropped = None if loaded.has_debug_info else loaded.debug_calls, kept_forms = {}
    cdef const InstructionRow* row
    cdef Form forms[1 << FORM_BITS]
    cdef Text text = Text(<PyObject*>storage, <PyObject*>budget, NULL, 0, 0, 0)
    room(&text, 40 * (end - first))
    memset(forms, 0, sizeof(forms))
    for i in range(first, end):
        row = t.instructions + i
        for edge in range(row.literal_count if row.opcode == OP_BR or row.opcode == OP_SWITCH else 0):
            sources[t.words[row.first_literal + edge]].append(row.block)
    for i in range(first, end):
        row = t.instructions + i
        if i == first or row.block != t.instructions[i - 1].block:
            put_heading(&text, row.block, labels, sources[row.block], shuffles.get(row.block))
        if dropped and i in dropped:
            continue
        put_bytes(&text, b"\n  ", 3)
        if row.value != NONE:
            put_name(&text, names, slots, row.value)
            put_bytes(&text, b" = ", 3)
        form = form_of(&t, row, forms, kept_forms, printer)
        put_instruction(&text, &t, row, form, types, names, slots, labels, printer)
        if row.location != NONE or has_item(attachments, i):
            put(&text, printer.attached(i).encode())
        if has_item(comments, i):
            put(&text, comments[i].encode("utf-8", "surrogateescape"))
        elif row.operation != NONE and row.operation < len(by_operation):
            put_item(&text, by_operation, row.operation)
    budget.reserve(text.size - text.paid)
    return PyUnicode_DecodeUTF8(text.start + 1, text.size - 1, "surrogateescape")
