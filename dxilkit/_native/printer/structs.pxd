# Which structs a module's text declares, in the order in which a walk of the whole module first meets them.

from libc.stdint cimport int32_t

from dxilkit._native.base.rows cimport CONSTANT, NONE, BodyRow, InstructionRow, TypeRow
from dxilkit._native.bitcode.codes cimport CONSTANT_FLOAT, CONSTANT_INTEGER
from dxilkit._native.printer.exported cimport Exported, exported
from dxilkit._native.printer.types cimport is_identified

cdef struct Walk:
    Exported t
    char* met_types
    char* met_operands  # by entry of `tables.operands`, so metadata lies before it
    int32_t* pending_types
    int32_t pending_count


cdef inline void queue_type(Walk* w, int32_t row) noexcept:
    """A type counts as met when it is queued, not when it is visited, which changes the order."""
    if row != NONE and not w.met_types[row]:
        w.met_types[row], w.pending_types[w.pending_count] = True, row
        w.pending_count += 1


cdef inline int visit_type(Walk* w, int32_t row, list structs) except -1:
    cdef const TypeRow* type
    cdef int32_t i
    queue_type(w, row)
    while w.pending_count:
        w.pending_count -= 1
        type = w.t.types + w.pending_types[w.pending_count]
        if is_identified(type):
            structs.append(type - w.t.types)
        for i in reversed(range(type.member_count)):
            queue_type(w, w.t.members[type.first_member + i])
        queue_type(w, type.element)
    return 0


cdef inline int visit_operand(Walk* w, int32_t operand, object loaded, list structs) except -1:
    """Constants and metadata lead on to their parts. Other values are met where they are defined."""
    cdef list pending = [operand]
    while pending:
        operand = pending.pop()
        if w.met_operands[operand]:
            continue
        w.met_operands[operand] = True
        if operand >= 0:
            visit_type(w, w.t.values[operand].type, structs)
            if w.t.records[w.t.values[operand].source].count:
                pending += [part.row for part in reversed(loaded.module.value(operand).operands)]
        elif isinstance(item := loaded.metadata[~operand], int):
            pending.append(item)
        elif not isinstance(item, str):
            pending += [~row for row in reversed(item if isinstance(item, list) else item.operand_rows) if row != NONE]
    return 0


cdef inline int visit_body(Walk* w, const BodyRow* body, object loaded, list structs) except -1:
    cdef bint has_debug_info = loaded.has_debug_info
    cdef list attachments = loaded.attachments
    cdef const InstructionRow* row
    cdef int32_t i, operand
    for i in range(body.first_instruction, body.first_instruction + body.instruction_count):
        row = w.t.instructions + i
        visit_type(w, row.type, structs)
        for operand in w.t.operands[row.first_operand : row.first_operand + row.operand_count]:
            if not w.met_operands[operand] and (operand >= 0 or has_debug_info):
                visit_operand(w, operand, loaded, structs)
        if attachments[i] is not None:
            for _, node in attachments[i]:
                visit_operand(w, ~node.row, loaded, structs)
    return 0


cdef inline list used_structs(object loaded, list roots):
    tables = loaded.module.tables
    cdef bytearray met_types = bytearray(len(tables.types)), pending_types = bytearray(4 * len(tables.types))
    cdef bytearray met_operands = bytearray(len(tables.metadata) + len(tables.values))
    cdef Walk w = Walk(exported(loaded.module), met_types, met_operands, <int32_t*><char*>pending_types, 0)
    w.met_operands += len(tables.metadata)
    cdef int32_t i, value, operand, body
    cdef list structs = []
    for i in range(len(tables.values)):
        w.met_operands[i] = w.t.values[i].kind != CONSTANT or w.t.records[w.t.values[i].source].code in (
            CONSTANT_INTEGER, CONSTANT_FLOAT,
        )
    for value, operands, body in roots:
        visit_type(&w, NONE if value == NONE else w.t.values[value].type, structs)
        for operand in operands:
            visit_operand(&w, operand, loaded, structs)
        if body != NONE:
            visit_body(&w, w.t.bodies + body, loaded, structs)
    return structs
